#include "base/text.h"

#include "base/context.h"

#include <ctype.h>
#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { INVALID = 0x110000, LONGEST_NAME = 64 };

static uint32_t decode(const char **text, const char *end) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)*text;
    *text += 1;
    if (bytes[0] < 0x80)
        return bytes[0];
    int extra = bytes[0] >= 0xF0 ? 3 : bytes[0] >= 0xE0 ? 2 : 1;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || end - *text < extra)
        return INVALID;
    uint32_t code = bytes[0] & (0x3FU >> extra);
    for (int i = 1; i <= extra; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return INVALID;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    if (code < smallest[extra] || code >= INVALID || (code >= 0xD800 && code <= 0xDFFF))
        return INVALID;
    *text += extra;
    return code;
}

uint32_t frm_utf8_next(const char **text, const char *end) {
    uint32_t code = decode(text, end);
    return code == INVALID ? FRM_REPLACEMENT : code;
}

int frm_utf8_encode(uint32_t code, char out[4]) {
    static const unsigned lead[] = {0, 0xC0, 0xE0, 0xF0};
    int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    out[0] = (char)(lead[extra] | code >> (6 * extra));
    for (int i = 1; i <= extra; i++)
        out[i] = (char)(0x80 | (code >> (6 * (extra - i)) & 0x3F));
    return extra + 1;
}

bool frm_utf8_valid(const char *text, size_t length) {
    for (const char *end = text + length; text < end;)
        if (decode(&text, end) == INVALID)
            return false;
    return true;
}

uint32_t frm_printable(uint32_t code) {
    bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
    bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return control || reorders ? FRM_REPLACEMENT : code;
}

void frm_append_printable(frm_buffer *out, const char *text, size_t length, bool keep_layout) {
    for (const char *end = text + length; text < end;) {
        uint32_t code = frm_utf8_next(&text, end);
        if (code != '\n' && code != '\t')
            code = frm_printable(code);
        else if (!keep_layout)
            code = ' ';
        char bytes[4];
        frm_buffer_append(out, bytes, (size_t)frm_utf8_encode(code, bytes));
    }
}

int frm_character_width(uint32_t code) {
    int width = wcwidth((wchar_t)code);
    return width < 0 ? 1 : width;
}

int frm_text_width(const char *text) {
    int width = 0;
    for (const char *end = text + strlen(text); text < end;)
        width += frm_character_width(frm_printable(frm_utf8_next(&text, end)));
    return width;
}

int frm_print_list(char *text, size_t size, const char *format, va_list arguments) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), earlier = uselocale(plain);
    int length = vsnprintf(text, size, format, arguments);
    uselocale(earlier);
    if (plain)
        freelocale(plain);
    return length;
}

void frm_print_text(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    frm_print_list(text, size, format, arguments);
    va_end(arguments);
}

bool frm_locale_is_utf8(void) {
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

bool frm_color_allowed(void) {
    const char *refusal = getenv("NO_COLOR");
    return !refusal || !*refusal;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

int frm_edit_distance(const char *a, const char *b) {
    int rows = (int)strnlen(a, LONGEST_NAME), columns = (int)strnlen(b, LONGEST_NAME);
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = FRM_MIN(best, FRM_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = FRM_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

bool frm_near_miss(const char *typed, int distance) {
    int length = (int)strnlen(typed, LONGEST_NAME);
    return distance < length && distance <= 1 + length / 3;
}

void frm_append_base64(frm_buffer *out, const unsigned char *bytes, size_t length) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < length; at += 3) {
        size_t count = FRM_MIN(length - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        char text[] = "====";
        for (size_t i = 0; i <= count; i++)
            text[i] = digits[group >> (18 - 6 * i) & 63];
        frm_buffer_append(out, text, 4);
    }
}
