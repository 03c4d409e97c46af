#include "io/worksheet.h"

#include "base/text.h"
#include "io/cell_style.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 1 << 20, MOST_COLUMNS = 1 << 14, LETTERS = 26 };

typedef enum { NUMBER, SHARED_STRING, BOOLEAN, FORMULA_TEXT, OTHER_TEXT } cell_type;

typedef struct {
    frm_worksheet *sheet;
    const char *name; /* NULL for the shared strings */
    frm_buffer value; /* of the current cell or string */
    bool in_data, in_value, in_phonetics;
    frm_sheet_cell cell, previous;
    cell_type type;
    int style;
    bool has_formula, has_value, row_is_hidden;
    frm_sheet_cell first_formula; /* its row is 0 if there is none */
    bool has_computed_formula;    /* one whose result is not 0 */
} cell_reading;

/* Most names have one letter, and a sheet has millions of them. */
static bool is(const char *name, const char *wanted) {
    return *name == *wanted && (wanted[1] ? strcmp(name, wanted) == 0 : !name[1]);
}

static frm_status refuse_cell(const cell_reading *r, frm_sheet_cell cell, const char *fault) {
    char letters[4] = "";
    char *first = letters + 3;
    for (int rest = cell.column + 1; rest > 0; rest = (rest - 1) / LETTERS)
        *--first = (char)('A' + (rest - 1) % LETTERS);
    const frm_archive *archive = r->sheet->archive;
    return frm_fail(archive->ctx, FRM_ERROR_FORMAT, "%s, sheet '%s': cell %s%d %s", archive->path,
                    r->name, first, cell.row, fault);
}

static frm_status refuse_formula(const cell_reading *r, frm_sheet_cell cell) {
    return refuse_cell(r, cell,
                       "holds a formula whose result was never computed; open the workbook in a "
                       "spreadsheet, recalculate it and save it");
}

/* The character that an escape such as _x000D_ stands for, or -1. */
static long escaped_character(const char *at) {
    if (at[0] != '_' || at[1] != 'x' || strspn(at + 2, "0123456789abcdefABCDEF") != 4 ||
        at[6] != '_')
        return -1;
    long code = strtol(at + 2, NULL, 16);
    return code >= 0xD800 && code < 0xE000 ? FRM_REPLACEMENT : code;
}

static frm_text_span store_text(frm_buffer *store, const char *text) {
    size_t start = store->length;
    while (*text) {
        size_t plain = 1 + strcspn(text + 1, "_");
        long code = escaped_character(text);
        char bytes[4];
        if (code < 0)
            frm_buffer_append(store, text, plain);
        else
            frm_buffer_append(store, bytes, (size_t)frm_utf8_encode((uint32_t)code, bytes));
        text += code < 0 ? plain : sizeof "_x0000_" - 1;
    }
    return (frm_text_span){(uint32_t)start, (uint32_t)(store->length - start)};
}

static frm_status add_text(void *state, const char *text, size_t length) {
    cell_reading *r = state;
    if (!r->in_value || r->in_phonetics)
        return FRM_OK;
    frm_buffer_append(&r->value, text, length);
    if (r->value.length > FRM_LONGEST_FIELD)
        return frm_fail(r->value.ctx, FRM_ERROR_FORMAT,
                        "%s: a cell is longer than the limit of %d MiB", r->sheet->archive->path,
                        FRM_LONGEST_FIELD >> 20);
    return r->value.failed ? FRM_ERROR_MEMORY : FRM_OK;
}

/* A string is the text of its runs, without the hints for pronouncing it. */
static void follow_text(cell_reading *r, const char *name, bool opens) {
    if (is(name, "t") || is(name, "v"))
        r->in_value = opens;
    else if (is(name, "rPh"))
        r->in_phonetics = opens;
}

static frm_status open_in_strings(void *state, const char *name, const char **attributes) {
    (void)attributes;
    follow_text(state, name, true);
    return FRM_OK;
}

static frm_status close_in_strings(void *state, const char *name) {
    cell_reading *r = state;
    follow_text(r, name, false);
    if (!is(name, "si"))
        return FRM_OK;
    frm_text_span span = store_text(&r->sheet->text, frm_buffer_text(&r->value));
    frm_buffer_append(&r->sheet->strings, &span, sizeof span);
    frm_buffer_truncate(&r->value, 0);
    return r->sheet->text.failed || r->sheet->strings.failed ? FRM_ERROR_MEMORY : FRM_OK;
}

frm_status frm_read_shared_strings(frm_worksheet *sheet, const char *part) {
    static const frm_xml_handlers handlers = {open_in_strings, close_in_strings, add_text};
    cell_reading r = {.sheet = sheet, .value.ctx = sheet->archive->ctx};
    frm_status status = frm_archive_parse(sheet->archive, part, &handlers, &r);
    frm_buffer_free(&r.value);
    return status;
}

static frm_status move_to(cell_reading *r, int row, int column) {
    if (row < 1 || row > MOST_ROWS || column >= MOST_COLUMNS)
        return frm_archive_damaged(r->sheet->archive, "a cell lies outside sheet '%s'", r->name);
    r->cell = (frm_sheet_cell){.row = row, .column = (int16_t)column};
    return FRM_OK;
}

/* A row or a cell that does not say where it is follows the one before. */
static frm_status open_row(cell_reading *r, const char **attributes) {
    const char *number = frm_xml_attribute(attributes, "r");
    r->row_is_hidden = frm_xml_flag(attributes, "hidden");
    return move_to(r, *number ? frm_xml_count(number) : r->cell.row + 1, -1);
}

static cell_type type_of(const char *name) {
    if (!*name || is(name, "n"))
        return NUMBER;
    if (is(name, "s"))
        return SHARED_STRING;
    if (is(name, "b"))
        return BOOLEAN;
    return is(name, "str") ? FORMULA_TEXT : OTHER_TEXT;
}

static frm_status open_cell(cell_reading *r, const char **attributes) {
    r->type = type_of(frm_xml_attribute(attributes, "t"));
    r->style = frm_xml_count(frm_xml_attribute(attributes, "s"));
    r->has_formula = r->has_value = false;
    frm_buffer_truncate(&r->value, 0);
    const char *place = frm_xml_attribute(attributes, "r");
    if (!*place)
        return move_to(r, r->cell.row, r->cell.column + 1);
    int column = 0;
    for (; *place >= 'A' && *place <= 'Z' && column <= MOST_COLUMNS; place++)
        column = LETTERS * column + (*place - 'A' + 1);
    return move_to(r, column ? frm_xml_count(place) : 0, column - 1);
}

static frm_status open_in_sheet(void *state, const char *name, const char **attributes) {
    cell_reading *r = state;
    r->in_data |= is(name, "sheetData");
    if (!r->in_data)
        return FRM_OK;
    if (is(name, "c"))
        return open_cell(r, attributes);
    if (is(name, "row"))
        return open_row(r, attributes);
    r->has_formula |= is(name, "f");
    r->has_value |= is(name, "v");
    follow_text(r, name, true);
    return FRM_OK;
}

static frm_status find_shared_string(cell_reading *r) {
    frm_worksheet *sheet = r->sheet;
    int index = frm_xml_count(r->value.data);
    if (index < 0 || (size_t)index >= sheet->strings.length / sizeof(frm_text_span))
        return frm_archive_damaged(sheet->archive,
                                   "row %d of sheet '%s' names a text that it lacks", r->cell.row,
                                   r->name);
    memcpy(&r->cell.span, sheet->strings.data + (size_t)index * sizeof(frm_text_span),
           sizeof(frm_text_span));
    /* Each use is read anew, so a long string that is used often counts as large. */
    return frm_archive_spend(sheet->archive, r->cell.span.length);
}

static frm_status store_value(cell_reading *r) {
    frm_worksheet *sheet = r->sheet;
    const char *text = r->value.data;
    char room[FRM_STYLED_SIZE];
    if (r->type == SHARED_STRING)
        return find_shared_string(r);
    if (r->type == BOOLEAN)
        text = is(text, "0") || is(text, "false") ? "FALSE" : "TRUE";
    if (r->type == NUMBER) {
        frm_cell_style style = {FRM_STYLE_NUMBER};
        size_t offset = (size_t)FRM_MAX(r->style, 0) * sizeof style;
        if (offset < sheet->styles.length)
            memcpy(&style, sheet->styles.data + offset, sizeof style);
        text = frm_styled_number(text, style, sheet->counts_from_1904, room);
        r->cell.is_number = style.kind == FRM_STYLE_NUMBER;
    }
    r->cell.span = store_text(&sheet->text, text);
    return sheet->text.failed ? FRM_ERROR_MEMORY : FRM_OK;
}

static frm_status add_cell(cell_reading *r) {
    frm_worksheet *sheet = r->sheet;
    frm_sheet_cell cell = r->cell;
    bool starts_row = cell.row > r->previous.row;
    bool follows = cell.row == r->previous.row && cell.column > r->previous.column;
    if (cell.column < 0 || cell.row < 1 || !(starts_row || follows))
        return frm_archive_damaged(sheet->archive, "row %d of sheet '%s' is out of order", cell.row,
                                   r->name);
    r->previous = cell;
    sheet->size.rows = cell.row;
    sheet->size.columns = FRM_MAX(sheet->size.columns, cell.column + 1);
    sheet->size.hidden_rows += starts_row && r->row_is_hidden;
    char fault[128];
    if (cell.column >= FRM_MOST_COLUMNS) {
        snprintf(fault, sizeof fault, "lies past the limit of %d columns", FRM_MOST_COLUMNS);
        return refuse_cell(r, cell, fault);
    }
    if ((int64_t)sheet->size.rows * sheet->size.columns > FRM_MOST_SHEET_CELLS) {
        snprintf(fault, sizeof fault,
                 "takes the table past the limit of %d million cells, blank ones included",
                 FRM_MOST_SHEET_CELLS / 1000000);
        return refuse_cell(r, cell, fault);
    }
    frm_buffer_append(&sheet->cells, &cell, sizeof cell);
    return sheet->cells.failed ? FRM_ERROR_MEMORY : FRM_OK;
}

static frm_status close_cell(cell_reading *r) {
    if (r->has_formula) {
        bool gave_empty_text = r->type == FORMULA_TEXT && r->has_value;
        if (!r->value.length && !gave_empty_text)
            return refuse_formula(r, r->cell);
        if (!r->first_formula.row)
            r->first_formula = r->cell;
        r->has_computed_formula |= r->type != NUMBER || !is(r->value.data, "0");
    }
    if (!r->value.length)
        return FRM_OK;
    frm_status status = store_value(r);
    return status || !r->cell.span.length ? status : add_cell(r);
}

static frm_status close_in_sheet(void *state, const char *name) {
    cell_reading *r = state;
    follow_text(r, name, false);
    r->in_data &= !is(name, "sheetData");
    return r->in_data && is(name, "c") ? close_cell(r) : FRM_OK;
}

frm_status frm_read_worksheet(frm_worksheet *sheet, const char *part, const char *name) {
    static const frm_xml_handlers handlers = {open_in_sheet, close_in_sheet, add_text};
    cell_reading r = {.sheet = sheet, .name = name, .value.ctx = sheet->archive->ctx};
    frm_buffer_truncate(&sheet->cells, 0);
    sheet->size = (frm_sheet_size){0};
    frm_status status = frm_archive_parse(sheet->archive, part, &handlers, &r);
    frm_buffer_free(&r.value);
    /* Some libraries store 0 for every formula, and leave the computing to the spreadsheet. */
    if (!status && sheet->asks_to_compute && r.first_formula.row && !r.has_computed_formula)
        return refuse_formula(&r, r.first_formula);
    return status;
}
