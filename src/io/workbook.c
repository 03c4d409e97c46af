#include "io/workbook.h"

#include "base/arena.h"
#include "io/cell_style.h"
#include "io/worksheet.h"

#include <string.h>

enum { MOST_RELATIONS = 10 * FRM_MOST_SHEETS };

static const char zip_signature[] = "PK\3\4";
static const char compound_signature[] = "\xD0\xCF\x11\xE0";

struct frm_workbook {
    frm_arena arena;
    frm_archive archive;
    const char *folder; /* that the relations being read start from, with its slash */
    int relation_count;
    const char *main_part, *strings_part, *styles_part;
    bool has_workbook_element;
    int sheet_count;
    frm_sheet_entry sheets[FRM_MOST_SHEETS];
    const char *relation_ids[FRM_MOST_SHEETS], *sheet_parts[FRM_MOST_SHEETS];
    size_t shared_length; /* of the worksheet's text */
    frm_worksheet worksheet;
    size_t next_cell;
};

bool frm_may_be_workbook(const frm_buffer *start) {
    return start->length >= 4 && (memcmp(start->data, zip_signature, 4) == 0 ||
                                  memcmp(start->data, compound_signature, 4) == 0);
}

static frm_status refuse(const frm_archive *archive, const char *format) {
    return frm_fail(archive->ctx, FRM_ERROR_FORMAT, "%s is %s", archive->path, format);
}

/* Excel wraps a workbook with a password in the container of its old format. */
static frm_status refuse_compound_file(const frm_archive *archive, const frm_buffer *bytes) {
    static const char encrypted[] = "E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e";
    if (memmem(bytes->data, bytes->length, encrypted, sizeof encrypted))
        return refuse(archive, "protected by a password: save a copy without one");
    return refuse(archive, "an old Excel workbook (.xls), or another old Office file: save it as "
                           ".xlsx, or save the sheet as CSV");
}

static bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text), wanted = strlen(ending);
    return length >= wanted && strcmp(text + length - wanted, ending) == 0;
}

/* NULL if out of memory. */
static const char *joined(frm_workbook *book, const char *first, const char *second) {
    char *text = frm_arena_take(&book->arena, strlen(first) + strlen(second) + 1, 1);
    if (text)
        stpcpy(stpcpy(text, first), second);
    return text;
}

/* Where the workbook notes the part that a relation leads to, or NULL if it has no use for it. */
static const char **place_for(frm_workbook *book, const char *type, const char *id) {
    if (ends_with(type, "/officeDocument"))
        return &book->main_part;
    if (ends_with(type, "/sharedStrings"))
        return &book->strings_part;
    if (ends_with(type, "/styles"))
        return &book->styles_part;
    for (int i = 0; i < book->sheet_count; i++) {
        if (strcmp(book->relation_ids[i], id) == 0) {
            book->sheets[i].has_cells = ends_with(type, "/worksheet");
            return &book->sheet_parts[i];
        }
    }
    return NULL;
}

static frm_status open_relation(void *state, const char *name, const char **attributes) {
    frm_workbook *book = state;
    if (strcmp(name, "Relationship") != 0)
        return FRM_OK;
    if (++book->relation_count > MOST_RELATIONS)
        return frm_archive_damaged(&book->archive, "it lists over %d parts", MOST_RELATIONS);
    const char *target = frm_xml_attribute(attributes, "Target");
    const char **place =
        place_for(book, frm_xml_attribute(attributes, "Type"), frm_xml_attribute(attributes, "Id"));
    if (!place || *place)
        return FRM_OK;
    *place = *target == '/' ? joined(book, "", target + 1) : joined(book, book->folder, target);
    return *place ? FRM_OK : FRM_ERROR_MEMORY;
}

/* Those of xl/workbook.xml are in xl/_rels/workbook.xml.rels, and the archive's in _rels/.rels. */
static frm_status read_relations(frm_workbook *book, const char *part) {
    static const frm_xml_handlers handlers = {open_relation};
    const char *slash = strrchr(part, '/');
    const char *name = slash ? slash + 1 : part;
    book->folder = frm_arena_text(&book->arena, part, (size_t)(name - part));
    if (!book->folder)
        return FRM_ERROR_MEMORY;
    frm_buffer path = {book->arena.ctx};
    frm_buffer_print(&path, "%s_rels/%s.rels", book->folder, name);
    frm_status status = path.failed ? FRM_ERROR_MEMORY
                                    : frm_archive_parse(&book->archive, path.data, &handlers, book);
    frm_buffer_free(&path);
    return status;
}

static frm_status add_sheet(frm_workbook *book, const char **attributes) {
    if (book->sheet_count == FRM_MOST_SHEETS)
        return frm_fail(book->arena.ctx, FRM_ERROR_FORMAT,
                        "%s has more than the limit of %d sheets", book->archive.path,
                        FRM_MOST_SHEETS);
    const char *name = joined(book, "", frm_xml_attribute(attributes, "name"));
    const char *id = joined(book, "", frm_xml_attribute(attributes, "id"));
    if (!name || !id)
        return FRM_ERROR_MEMORY;
    bool is_hidden = ends_with(frm_xml_attribute(attributes, "state"), "idden"); /* or veryHidden */
    book->relation_ids[book->sheet_count] = id;
    book->sheets[book->sheet_count++] = (frm_sheet_entry){name, is_hidden, true};
    return FRM_OK;
}

static frm_status open_in_main_part(void *state, const char *name, const char **attributes) {
    frm_workbook *book = state;
    book->has_workbook_element |= strcmp(name, "workbook") == 0;
    if (!book->has_workbook_element)
        return refuse(&book->archive, "an Office document, but no workbook: copy its table into a "
                                      "spreadsheet, and save that");
    if (strcmp(name, "workbookPr") == 0)
        book->worksheet.counts_from_1904 |= frm_xml_flag(attributes, "date1904");
    if (strcmp(name, "calcPr") == 0)
        book->worksheet.asks_to_compute = frm_xml_flag(attributes, "fullCalcOnLoad");
    return strcmp(name, "sheet") == 0 ? add_sheet(book, attributes) : FRM_OK;
}

static frm_status find_main_part(frm_workbook *book) {
    const frm_archive *archive = &book->archive;
    if (frm_archive_has(archive, "mimetype") && frm_archive_has(archive, "content.xml"))
        return refuse(archive, "an OpenDocument file (.ods): save it as .xlsx, or save the sheet "
                               "as CSV");
    frm_status status = frm_archive_has(archive, "_rels/.rels") ? read_relations(book, "") : FRM_OK;
    if (status)
        return status;
    if (!book->main_part)
        return refuse(archive, "a zip archive, but no Excel workbook: unpack it, or if it comes "
                               "from a spreadsheet, save the sheet as CSV");
    if (ends_with(book->main_part, ".bin"))
        return refuse(archive, "a binary Excel workbook (.xlsb): save it as .xlsx, or save the "
                               "sheet as CSV");
    return FRM_OK;
}

static frm_status read_bytes(frm_workbook *book, frm_stream *stream, frm_buffer *bytes) {
    stream->remembers = false; /* it will not be read again */
    while (!stream->ended) {
        frm_status status = frm_stream_read(stream, bytes);
        if (status)
            return status;
        if (bytes->length > FRM_LARGEST_WORKBOOK)
            return frm_archive_spend(&book->archive, bytes->length);
    }
    if (memcmp(bytes->data, compound_signature, 4) == 0)
        return refuse_compound_file(&book->archive, bytes);
    return frm_archive_open(&book->archive, stream->path, bytes);
}

/* Everything but the sheets' cells. */
static frm_status read_shared_parts(frm_workbook *book) {
    static const frm_xml_handlers handlers = {open_in_main_part};
    frm_status status = find_main_part(book);
    if (!status)
        status = frm_archive_parse(&book->archive, book->main_part, &handlers, book);
    if (!status)
        status = read_relations(book, book->main_part);
    if (!status && book->styles_part)
        status = frm_read_cell_styles(&book->archive, book->styles_part, &book->worksheet.styles);
    /* Some writers name this part without writing it. A cell that needs it is refused. */
    if (!status && book->strings_part && frm_archive_has(&book->archive, book->strings_part))
        status = frm_read_shared_strings(&book->worksheet, book->strings_part);
    book->shared_length = book->worksheet.text.length;
    return status;
}

frm_workbook *frm_workbook_open(frm_stream *stream, frm_buffer *bytes) {
    frm_context *ctx = stream->ctx;
    frm_workbook *book = frm_allocate_zeroed(ctx, 1, sizeof *book);
    if (!book)
        return NULL;
    book->arena.ctx = ctx;
    book->archive = (frm_archive){ctx, stream->path};
    book->worksheet = (frm_worksheet){.archive = &book->archive,
                                      .styles.ctx = ctx,
                                      .text.ctx = ctx,
                                      .strings.ctx = ctx,
                                      .cells.ctx = ctx};
    if (!read_bytes(book, stream, bytes) && !read_shared_parts(book))
        return book;
    frm_workbook_close(book);
    return NULL;
}

const frm_sheet_entry *frm_workbook_sheets(const frm_workbook *book, int *count) {
    *count = book->sheet_count;
    return book->sheets;
}

static frm_status read_sheet(frm_workbook *book, int index) {
    static const char padding[sizeof(uint64_t)]; /* fields are read a word at a time */
    frm_worksheet *sheet = &book->worksheet;
    if (index < 0 || index >= book->sheet_count || !book->sheets[index].has_cells)
        return frm_fail(book->arena.ctx, FRM_ERROR_ARGUMENT, "%s has no such sheet of cells",
                        book->archive.path);
    const char *name = book->sheets[index].name;
    if (!book->sheet_parts[index])
        return frm_archive_damaged(&book->archive, "it does not say where sheet '%s' is", name);
    frm_buffer_truncate(&sheet->text, book->shared_length);
    frm_status status = frm_read_worksheet(sheet, book->sheet_parts[index], name);
    if (status)
        return status;
    frm_buffer_append(&sheet->text, padding, sizeof padding);
    return sheet->text.failed ? FRM_ERROR_MEMORY : FRM_OK;
}

frm_status frm_workbook_choose(frm_workbook *book, int index, frm_sheet_size *size) {
    frm_status status = read_sheet(book, index);
    if (status)
        book->worksheet.size = (frm_sheet_size){0};
    book->next_cell = 0;
    *size = book->worksheet.size;
    return status;
}

static frm_field field_of(frm_worksheet *sheet, const frm_sheet_cell *cell, char decimal) {
    char *text = sheet->text.data + cell->span.start;
    for (size_t i = 0; cell->is_number && i < cell->span.length; i++)
        if (text[i] == '.' || text[i] == ',')
            text[i] = decimal;
    return (frm_field){text, cell->span.length};
}

int frm_workbook_row(frm_workbook *book, int64_t row, char decimal, frm_field *fields) {
    frm_worksheet *sheet = &book->worksheet;
    if (row > sheet->size.rows)
        return 0;
    const frm_sheet_cell *cells = (const void *)sheet->cells.data;
    size_t count = sheet->cells.length / sizeof *cells;
    if (book->next_cell > 0 && cells[book->next_cell - 1].row >= row)
        book->next_cell = 0;
    for (int i = 0; i < sheet->size.columns; i++)
        fields[i] = (frm_field){""};
    for (; book->next_cell < count && cells[book->next_cell].row <= row; book->next_cell++) {
        const frm_sheet_cell *cell = &cells[book->next_cell];
        if (cell->row == row)
            fields[cell->column] = field_of(sheet, cell, decimal);
    }
    return sheet->size.columns;
}

void frm_workbook_close(frm_workbook *book) {
    if (!book)
        return;
    frm_archive_close(&book->archive);
    frm_buffer_free(&book->worksheet.styles);
    frm_buffer_free(&book->worksheet.text);
    frm_buffer_free(&book->worksheet.strings);
    frm_buffer_free(&book->worksheet.cells);
    frm_arena_clear(&book->arena);
    frm_free(book);
}
