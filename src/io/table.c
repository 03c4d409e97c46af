/* From records to named columns of numbers. */
#include "frm/io.h"

#include "base/arena.h"
#include "io/cell.h"
#include "io/csv.h"
#include "io/encoding.h"

#include <inttypes.h>
#include <string.h>

enum { SAMPLE_RECORDS = 50, QUOTED_TEXT = 60 };

typedef struct {
    frm_table table; /* first, so that the public pointer leads back here */
    frm_arena arena;
    int64_t capacity;
} owned_table;

typedef struct {
    char delimiter;
    int fields, votes; /* the commonest number of fields in the first records, and how common */
} dialect;

/* The trimmed field at *cursor, which moves to the next one. */
static char *take_field(char **cursor) {
    char *field = *cursor;
    *cursor += strlen(field) + 1;
    return frm_cell_trim(field);
}

static int filled_fields(const frm_csv *csv) {
    int filled = 0;
    const char *field = csv->fields.data;
    for (int i = 0; i < csv->count; i++, field += strlen(field) + 1)
        filled += field[strspn(field, " \t")] != '\0';
    return filled;
}

static dialect try_delimiter(frm_context *ctx, const char *text, char delimiter) {
    int counts[SAMPLE_RECORDS], records = 0;
    frm_csv csv = frm_csv_start(ctx, text, delimiter);
    while (*csv.next && records < SAMPLE_RECORDS && !frm_csv_next(&csv))
        if (filled_fields(&csv) > 0)
            counts[records++] = csv.count;
    frm_csv_free(&csv);

    dialect best = {delimiter, 1, 0};
    for (int i = 0; i < records; i++) {
        int votes = 0;
        for (int j = 0; j < records; j++)
            votes += counts[j] == counts[i];
        if (counts[i] > 1 && votes > best.votes)
            best = (dialect){delimiter, counts[i], votes};
    }
    return best;
}

/* The comma is tried last: it also turns up inside numbers. */
static dialect find_dialect(frm_context *ctx, const char *text) {
    dialect best = {',', 1, 0};
    for (const char *delimiter = "\t;|,"; *delimiter; delimiter++) {
        dialect candidate = try_delimiter(ctx, text, *delimiter);
        if (candidate.votes > best.votes)
            best = candidate;
    }
    return best;
}

/* Titles, with or without delimiters after them, are passed over. */
static frm_status find_header(frm_csv *csv, int fields) {
    while (*csv->next) {
        frm_status status = frm_csv_next(csv);
        if (status || (filled_fields(csv) > fields / 2 && *csv->fields.data != '#'))
            return status;
    }
    return frm_fail(csv->fields.ctx, FRM_ERROR_FORMAT, "the file holds no table");
}

static frm_status read_header(owned_table *owner, frm_csv *csv, int fields) {
    frm_table *table = &owner->table;
    frm_status status = find_header(csv, fields);
    if (status)
        return status;
    table->columns = frm_arena_take(&owner->arena, (size_t)csv->count, sizeof(frm_column));
    if (!table->columns)
        return FRM_ERROR_MEMORY;
    table->column_count = csv->count;
    char *cursor = csv->fields.data;
    int numbers = 0;
    for (int i = 0; i < csv->count; i++) {
        const char *name = take_field(&cursor);
        double value = 0;
        numbers += frm_cell_parse(name, '.', &value) == FRM_CELL_NUMBER;
        table->columns[i].name = frm_arena_text(&owner->arena, name, strlen(name));
        if (!table->columns[i].name)
            return FRM_ERROR_MEMORY;
    }
    if (numbers == csv->count)
        return frm_fail(owner->arena.ctx, FRM_ERROR_FORMAT,
                        "line %" PRId64
                        ": expected column names but found numbers; add a header row",
                        csv->line);
    return FRM_OK;
}

static bool make_room(owned_table *owner) {
    frm_table *table = &owner->table;
    if (table->rows < owner->capacity)
        return true;
    owner->capacity = 2 * owner->capacity + 16;
    size_t capacity = (size_t)owner->capacity;
    for (int i = 0; i < table->column_count; i++) {
        double *values =
            frm_reallocate(owner->arena.ctx, table->columns[i].values, capacity, sizeof(double));
        if (!values)
            return false;
        table->columns[i].values = values;
    }
    int64_t *lines = frm_reallocate(owner->arena.ctx, table->lines, capacity, sizeof(int64_t));
    if (lines)
        table->lines = lines;
    return lines != NULL;
}

static frm_status add_row(owned_table *owner, frm_csv *csv, char decimal_mark) {
    frm_table *table = &owner->table;
    if (!make_room(owner))
        return FRM_ERROR_MEMORY;
    char *cursor = csv->fields.data;
    bool fits = csv->count >= table->column_count;
    for (int i = 0; fits && i < csv->count; i++) {
        const char *cell = take_field(&cursor);
        if (i >= table->column_count) {
            fits = !*cell; /* delimiters may trail */
            continue;
        }
        frm_column *column = &table->columns[i];
        frm_cell_kind kind = frm_cell_parse(cell, decimal_mark, &column->values[table->rows]);
        column->numbers += kind == FRM_CELL_NUMBER;
        if (kind == FRM_CELL_TEXT && !column->text) {
            column->text_line = csv->line;
            column->text = frm_arena_text(&owner->arena, cell, strnlen(cell, QUOTED_TEXT));
            if (!column->text)
                return FRM_ERROR_MEMORY;
        }
    }
    if (!fits)
        return frm_fail(owner->arena.ctx, FRM_ERROR_FORMAT,
                        "line %" PRId64 ": %d field%s, but the header has %d", csv->line,
                        csv->count, csv->count == 1 ? "" : "s", table->column_count);
    table->lines[table->rows++] = csv->line;
    return frm_check_cancel(owner->arena.ctx);
}

/* Semicolons are what spreadsheets write where the decimal mark is a comma. */
static char find_decimal_mark(const char *text, char delimiter) {
    for (const char *at = text; delimiter == ';' && (at = strchr(at + 1, ','));)
        if (at[-1] >= '0' && at[-1] <= '9' && at[1] >= '0' && at[1] <= '9')
            return ',';
    return '.';
}

static frm_status parse(owned_table *owner, const char *text) {
    frm_context *ctx = owner->arena.ctx;
    dialect found = find_dialect(ctx, text);
    owner->table.delimiter = found.delimiter;
    frm_csv csv = frm_csv_start(ctx, text, found.delimiter);
    frm_status status = read_header(owner, &csv, found.fields);
    char decimal_mark = find_decimal_mark(text, found.delimiter);
    while (!status && *csv.next) {
        status = frm_csv_next(&csv);
        if (!status && filled_fields(&csv) > 0)
            status = add_row(owner, &csv, decimal_mark);
    }
    frm_csv_free(&csv);
    return status;
}

frm_table *frm_table_read(frm_context *ctx, const char *path) {
    owned_table *owner = frm_allocate_zeroed(ctx, 1, sizeof *owner);
    if (!owner)
        return NULL;
    owner->arena.ctx = ctx;
    frm_buffer text = {.ctx = ctx};
    frm_status status = frm_read_file(path, &text);
    if (!status)
        status = frm_decode_text(&text, path);
    if (!status) {
        status = parse(owner, frm_buffer_text(&text));
        if (status == FRM_ERROR_FORMAT)
            frm_set_error(ctx, status, "%s: %s", path, frm_error_text(ctx));
    }
    frm_buffer_free(&text);
    if (status) {
        frm_table_free(&owner->table);
        return NULL;
    }
    return &owner->table;
}

void frm_table_free(frm_table *table) {
    if (!table)
        return;
    for (int i = 0; i < table->column_count; i++)
        frm_free(table->columns[i].values);
    frm_free(table->lines);
    frm_arena_clear(&((owned_table *)table)->arena);
    frm_free(table);
}
