/* Text to words, as BERT does it before WordPiece. */
#include "frm/io.h"

#include "base/context.h"
#include "base/text.h"

#include <utf8proc.h>

enum { MOST_PARTS = 8, BYTES_BETWEEN_CHECKS = 1 << 20 };
enum { DOTTED_CAPITAL_I = 0x130, DOT_ABOVE = 0x307 };

static bool is_space(int32_t code, utf8proc_category_t category) {
    return code == '\t' || code == '\n' || code == '\r' || category == UTF8PROC_CATEGORY_ZS ||
           category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

static bool is_invisible(int32_t code, utf8proc_category_t category) {
    return code == FRM_REPLACEMENT || category == UTF8PROC_CATEGORY_CC ||
           category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_CO;
}

static bool is_ideograph(int32_t code) {
    static const int32_t ranges[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                        {0x20000, 0x2A6DF}, {0x2A700, 0x2CEAF}, {0x2F800, 0x2FA1F}};
    for (int i = 0; i < FRM_COUNT(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}

/* In ASCII, symbols such as $ and + count too. */
static bool is_punctuation(int32_t code, utf8proc_category_t category) {
    return category >= UTF8PROC_CATEGORY_PC &&
           category <= (code < 0x80 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO);
}

static void end_word(frm_buffer *out) {
    if (out->length > 0 && out->data[out->length - 1] != ' ')
        frm_buffer_append(out, " ", 1);
}

static void append_character(frm_buffer *out, int32_t code, frm_word_rules rules) {
    bool alone = is_punctuation(code, utf8proc_category(code)) ||
                 (rules.split_ideographs && is_ideograph(code));
    char bytes[4];
    if (alone)
        end_word(out);
    frm_buffer_append(out, bytes, (size_t)frm_utf8_encode((uint32_t)code, bytes));
    if (alone)
        end_word(out);
}

/* One letter alone becomes two characters in lower case. */
static void append_in_case(frm_buffer *out, int32_t code, frm_word_rules rules) {
    append_character(out, rules.lower_case ? utf8proc_tolower(code) : code, rules);
    if (rules.lower_case && code == DOTTED_CAPITAL_I)
        append_character(out, DOT_ABOVE, rules);
}

static void append_unaccented(frm_buffer *out, int32_t code, frm_word_rules rules) {
    utf8proc_int32_t parts[MOST_PARTS];
    utf8proc_ssize_t count =
        utf8proc_decompose_char(code, parts, MOST_PARTS, UTF8PROC_DECOMPOSE, NULL);
    for (utf8proc_ssize_t i = 0; i < count && i < MOST_PARTS; i++)
        if (utf8proc_category(parts[i]) != UTF8PROC_CATEGORY_MN)
            append_in_case(out, parts[i], rules);
}

frm_status frm_split_words(frm_buffer *out, const char *text, size_t length, bool uncased) {
    return frm_split_words_by(out, text, length, (frm_word_rules){uncased, uncased, true});
}

frm_status frm_split_words_by(frm_buffer *out, const char *text, size_t length,
                              frm_word_rules rules) {
    for (const char *at = text, *end = text + length, *checked = text; at < end;) {
        int32_t code = (int32_t)frm_utf8_next(&at, end);
        utf8proc_category_t category = utf8proc_category(code);
        if (is_space(code, category))
            end_word(out);
        else if (!is_invisible(code, category))
            (rules.strip_accents ? append_unaccented : append_in_case)(out, code, rules);
        if (at - checked > BYTES_BETWEEN_CHECKS && frm_check_cancel(out->ctx))
            return FRM_CANCELLED;
        checked = at - checked > BYTES_BETWEEN_CHECKS ? at : checked;
    }
    return out->failed ? FRM_ERROR_MEMORY : FRM_OK;
}
