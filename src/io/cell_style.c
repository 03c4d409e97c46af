#include "io/cell_style.h"

#include "base/text.h"
#include "io/number.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { MOST_FORMATS = 1 << 16, MOST_PADDING = 30, EXACT_DIGITS = 15 };
enum { DAY_MS = 86400000, FALSE_LEAP_DAY = 60, DAY_OF_1970 = 25569, DAYS_TO_1904 = 1462 };
enum { DAY_OF_YEAR_10000 = 2958466 };

typedef struct {
    frm_cell_style *formats; /* by their numbers */
    frm_buffer *styles;
    bool in_formats, in_styles;
} style_reading;

/* The formats that ECMA-376 fixes, the East Asian and Thai ones included. */
static void set_built_in_formats(frm_cell_style *formats) {
    static const struct {
        int first, last;
        frm_cell_style style;
    } ranges[] = {{14, 17, {FRM_STYLE_DATE}},  {18, 21, {FRM_STYLE_CLOCK}},
                  {22, 22, {FRM_STYLE_DATE}},  {27, 31, {FRM_STYLE_DATE}},
                  {32, 35, {FRM_STYLE_CLOCK}}, {36, 36, {FRM_STYLE_DATE}},
                  {45, 47, {FRM_STYLE_CLOCK}}, {46, 46, {FRM_STYLE_DURATION}},
                  {50, 58, {FRM_STYLE_DATE}},  {71, 81, {FRM_STYLE_DATE}}};
    for (int i = 0; i < FRM_COUNT(ranges); i++)
        for (int number = ranges[i].first; number <= ranges[i].last; number++)
            formats[number] = ranges[i].style;
}

/* The last character of the literal text, colour or condition that starts here. */
static const char *end_of_literal(const char *at) {
    if (*at == '\\' || *at == '_' || *at == '*')
        return at[1] ? at + 1 : at;
    const char *end = at + 1 + strcspn(at + 1, *at == '[' ? "]" : "\"");
    return *end ? end : end - 1;
}

static frm_cell_style style_of_code(const char *code) {
    size_t zeros = strspn(code, "0");
    if (!code[zeros])
        return (frm_cell_style){FRM_STYLE_NUMBER, (int)FRM_MIN(zeros, (size_t)MOST_PADDING)};
    bool has_day = false, has_clock = false, has_m = false, has_digit = false;
    for (const char *at = code; *at && *at != ';'; at++) {
        if (*at == '[' && at[1] && at[1 + strspn(at + 1, "hHmMsS")] == ']' && at[1] != ']')
            return (frm_cell_style){FRM_STYLE_DURATION};
        int letter = tolower((unsigned char)*at);
        has_day |= letter == 'y' || letter == 'd';
        has_clock |= letter == 'h' || letter == 's';
        has_m |= letter == 'm';
        has_digit |= letter == '#' || (letter == '0' && !has_clock); /* as in 0.0 m */
        if (strchr("\"[\\_*", *at))
            at = end_of_literal(at);
    }
    if (has_digit || !(has_day || has_clock || has_m))
        return (frm_cell_style){FRM_STYLE_NUMBER};
    return (frm_cell_style){has_clock && !has_day ? FRM_STYLE_CLOCK : FRM_STYLE_DATE};
}

static frm_status open_element(void *state, const char *name, const char **attributes) {
    style_reading *r = state;
    r->in_formats |= strcmp(name, "numFmts") == 0;
    r->in_styles |= strcmp(name, "cellXfs") == 0;
    int number = frm_xml_count(frm_xml_attribute(attributes, "numFmtId"));
    bool is_known = number >= 0 && number < MOST_FORMATS;
    if (r->in_formats && is_known)
        r->formats[number] = style_of_code(frm_xml_attribute(attributes, "formatCode"));
    if (r->in_styles && strcmp(name, "xf") == 0)
        frm_buffer_append(r->styles, &r->formats[is_known ? number : 0], sizeof *r->formats);
    return r->styles->failed ? FRM_ERROR_MEMORY : FRM_OK;
}

static frm_status close_element(void *state, const char *name) {
    style_reading *r = state;
    r->in_formats &= strcmp(name, "numFmts") != 0;
    r->in_styles &= strcmp(name, "cellXfs") != 0;
    return FRM_OK;
}

frm_status frm_read_cell_styles(frm_archive *archive, const char *part, frm_buffer *styles) {
    static const frm_xml_handlers handlers = {open_element, close_element};
    style_reading r = {frm_allocate_zeroed(archive->ctx, MOST_FORMATS, sizeof *r.formats), styles};
    if (!r.formats)
        return FRM_ERROR_MEMORY;
    set_built_in_formats(r.formats);
    frm_status status = frm_archive_parse(archive, part, &handlers, &r);
    frm_free(r.formats);
    return status;
}

static void write_clock(char *text, size_t size, long long ms) {
    int length =
        snprintf(text, size, "%02lld:%02lld:%02lld", ms / 3600000, ms / 60000 % 60, ms / 1000 % 60);
    if (ms % 1000)
        snprintf(text + length, size - (size_t)length, ".%03lld", ms % 1000);
}

static void write_date(char *text, long long ms, bool counts_from_1904) {
    long long day = ms / DAY_MS + (counts_from_1904 ? DAYS_TO_1904 : 0);
    /* Excel counts a 29 February 1900, which never was. */
    time_t midnight = (day + (day < FALSE_LEAP_DAY) - DAY_OF_1970) * (DAY_MS / 1000);
    struct tm date;
    gmtime_r(&midnight, &date);
    date.tm_mday += day == FALSE_LEAP_DAY;
    size_t length = strftime(text, FRM_STYLED_SIZE, "%Y-%m-%d", &date);
    if (ms % DAY_MS) {
        text[length++] = ' ';
        write_clock(text + length, FRM_STYLED_SIZE - length, ms % DAY_MS);
    }
}

static bool read_value(const char *text, double *value) {
    frm_cell cell = {0};
    bool is_number = frm_read_number((frm_field){text, strlen(text)}, '.', &cell);
    *value = cell.value;
    return is_number && !cell.unit;
}

/* Excel stores 2.3 as 2.2999999999999998, and others store 7 as 7.0. As labels, those would differ
 * from what the user sees. */
static const char *shortest(const char *stored, char *room) {
    size_t length = strlen(stored);
    bool ends_in_zeros = length > 0 && stored[length - 1] == '0' && strchr(stored, '.');
    bool is_long = length > EXACT_DIGITS && strchr(stored, '.');
    double value = 0, again = 0;
    if (!(is_long || ends_in_zeros || strchr(stored, 'E')) || !read_value(stored, &value))
        return stored;
    frm_print_text(room, FRM_STYLED_SIZE, "%.*g", EXACT_DIGITS, value);
    return read_value(room, &again) && again == value ? room : stored;
}

const char *frm_styled_number(const char *stored, frm_cell_style style, bool counts_from_1904,
                              char room[FRM_STYLED_SIZE]) {
    double value = 0;
    bool is_plain = style.kind == FRM_STYLE_NUMBER && style.least_digits < 2;
    if (is_plain || !read_value(stored, &value) || value < 0)
        return shortest(stored, room);
    if (style.kind == FRM_STYLE_NUMBER && value == trunc(value) && value < 0x1p53) {
        snprintf(room, FRM_STYLED_SIZE, "%0*lld", style.least_digits, (long long)value);
        return room;
    }
    if (style.kind == FRM_STYLE_NUMBER || value >= DAY_OF_YEAR_10000)
        return shortest(stored, room);
    long long ms = llround(value * DAY_MS);
    if (style.kind == FRM_STYLE_DURATION || (style.kind == FRM_STYLE_CLOCK && value < 1))
        write_clock(room, FRM_STYLED_SIZE, ms);
    else
        write_date(room, ms, counts_from_1904);
    return room;
}
