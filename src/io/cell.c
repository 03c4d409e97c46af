#include "io/cell.h"

#include "base/context.h"
#include "io/number.h"

#include <string.h>
#include <strings.h>

#define WORD(text)                                                                                 \
    { text, sizeof(text) - 1 }

/* The no-break, narrow, zero-width and ideographic spaces, and a stray byte-order mark. */
static const frm_field wide_spaces[] = {WORD("\xC2\xA0"), WORD("\xE2\x80\xAF"),
                                        WORD("\xE2\x80\x8B"), WORD("\xE3\x80\x80"),
                                        WORD("\xEF\xBB\xBF")};

static const frm_field missing_words[] = {
    WORD(""),       WORD("NA"),    WORD("N/A"),    WORD("n.a."),    WORD("<NA>"),
    WORD("NaN"),    WORD("-NaN"),  WORD("null"),   WORD("\\N"),     WORD("missing"),
    WORD("-"),      WORD("--"),    WORD("–"),      WORD("—"),       WORD("?"),
    WORD("."),      WORD(".."),    WORD("#N/A"),   WORD("#DIV/0!"), WORD("#NUM!"),
    WORD("#NULL!"), WORD("#REF!"), WORD("#NAME?"), WORD("#VALUE!")};

static const frm_field none = WORD("None");

static const frm_field infinite_words[] = {WORD("inf"), WORD("infinity"), WORD("∞")};

/* The length of the space at one end of a field that is not empty, or 0. */
static size_t space_at(frm_field field, bool at_end) {
    unsigned char c = (unsigned char)field.text[at_end ? field.length - 1 : 0];
    if (c < 0x80) /* NUL pads fixed-width exports, and Ctrl-Z ends old ones */
        return c == ' ' || (c >= '\t' && c <= '\r') || c == '\0' || c == 0x1A;
    for (int i = 0; i < FRM_COUNT(wide_spaces); i++) {
        frm_field space = wide_spaces[i];
        if (field.length >= space.length &&
            !memcmp(field.text + (at_end ? field.length - space.length : 0), space.text,
                    space.length))
            return space.length;
    }
    return 0;
}

frm_field frm_cell_trim(frm_field field) {
    for (size_t space = 1; space && field.length; field.length -= space) {
        space = space_at(field, false);
        field.text += space;
    }
    for (size_t space = 1; space && field.length; field.length -= space)
        space = space_at(field, true);
    return field;
}

static bool is_among(frm_field field, const frm_field *words, int count) {
    for (int i = 0; i < count; i++)
        if (field.length == words[i].length &&
            strncasecmp(field.text, words[i].text, field.length) == 0)
            return true;
    return false;
}

/* -999 stands for -999.0 too. */
bool frm_cell_is_declared_missing(const frm_cell *cell, const frm_notation *notation) {
    for (int i = 0; frm_is_number(cell->kind) && i < notation->missing_count; i++) {
        frm_cell code;
        if (frm_read_number(notation->missing[i], notation->decimal, &code) &&
            code.value == cell->value)
            return true;
    }
    return is_among(cell->text, notation->missing, notation->missing_count);
}

static frm_cell_kind kind_of_other(frm_field text, char decimal) {
    if (is_among(text, missing_words, FRM_COUNT(missing_words)) || is_among(text, &none, 1))
        return FRM_CELL_MISSING;
    size_t sign = *text.text == '-' || *text.text == '+';
    if (is_among((frm_field){text.text + sign, text.length - sign}, infinite_words,
                 FRM_COUNT(infinite_words)))
        return FRM_CELL_INFINITE;
    frm_cell other;
    return frm_read_number(text, decimal == '.' ? ',' : '.', &other) ? FRM_CELL_OTHER_MARK
                                                                     : FRM_CELL_TEXT;
}

frm_cell frm_cell_read(frm_field field, const frm_notation *notation) {
    frm_cell cell = {.text = frm_cell_trim(field)};
    if (!frm_read_number(cell.text, notation->decimal, &cell))
        cell.kind = kind_of_other(cell.text, notation->decimal);
    if (frm_cell_is_declared_missing(&cell, notation))
        cell.kind = FRM_CELL_MISSING;
    return cell;
}

bool frm_cell_is_none(const frm_cell *cell) {
    return is_among(cell->text, &none, 1);
}
