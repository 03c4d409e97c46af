/* From records to rows of numbers, written straight into the tensors that the caller gets. */
#include "frm/table.h"

#include "io/csv.h"
#include "io/date.h"
#include "io/number.h"
#include "io/survey.h"

#include <string.h>

/* The tail is as long as fits in TAIL_CELLS, within these bounds. */
enum { SHORTEST_TAIL = 64, LONGEST_TAIL = 1024, TAIL_CELLS = 16384 };
/* Rows leave it so many at a time, which keeps their sums in registers. */
enum { LEAVING_ROWS = 32 };

typedef struct {
    frm_table table; /* first, so that the public pointer leads back here */
    frm_arena arena;
} owned_table;

typedef struct {
    frm_table *table;
    frm_arena *arena;
    frm_csv *csv;
    const frm_table_plan *plan;
    frm_level_index *indexes;
    frm_level **row_levels; /* the levels met in the current row */
    int row_level_count;
    bool complete, recognized; /* the current row: no value is missing, no label is unseen */
    int64_t stored, capacity;
    int64_t widths[FRM_TARGET + 1]; /* by use */
    double *cells[FRM_TARGET + 1];  /* the current row of x and of y */
    size_t tail_start;              /* of the current row, among the tail's cells */
    frm_buffer scratch;
    frm_buffer blank_lines; /* int64_t; they are rows only if another follows */
    int footnote_fields, first_row_fields;
} reading;

static double *elements(const frm_tensor *tensor) {
    return frm_tensor_array(tensor)->data;
}

static bool holds_labels(const frm_column_plan *plan) {
    return plan->level_count || plan->grouping;
}

static frm_status resize(reading *r, int64_t rows) {
    frm_table *table = r->table;
    frm_context *ctx = r->arena->ctx;
    r->capacity = rows;
    if (frm_tensor_resize(ctx, &table->x, rows) || frm_tensor_resize(ctx, &table->y, rows) ||
        frm_tensor_resize(ctx, &table->lines, rows) ||
        frm_tensor_resize(ctx, &table->usable, r->plan->keep_every_row ? rows : 0) ||
        frm_tensor_resize(ctx, &table->weights, r->plan->weight_column ? rows : 0) ||
        frm_tensor_resize(ctx, &table->times, r->plan->time_column ? rows : 0))
        return frm_error_status(ctx);
    return FRM_OK;
}

static frm_status prepare_column(reading *r, int i) {
    const frm_column_plan *plan = &r->plan->columns[i];
    frm_column *column = &r->table->columns[i];
    column->before_tail.least = INFINITY;
    column->before_tail.greatest = -INFINITY;
    column->last_value = NAN;
    r->indexes[i].most_levels = plan->grouping ? FRM_MOST_GROUPS : FRM_MOST_LEVELS;
    int64_t end = plan->position + (plan->level_count && !plan->coded ? plan->level_count - 1 : 1);
    r->widths[plan->use] = FRM_MAX(r->widths[plan->use], end);
    for (int j = 0, level = 0; j < plan->level_count; j++) {
        if (frm_find_level(r->arena, column, &r->indexes[i], plan->levels[j], false, &level))
            return FRM_ERROR_MEMORY;
        if (level != j)
            return frm_fail(r->arena->ctx, FRM_ERROR_ARGUMENT,
                            "a column's levels must differ, and be at most %d", FRM_MOST_LEVELS);
    }
    return FRM_OK;
}

static frm_status prepare_tail(reading *r) {
    frm_tail *tail = &r->table->tail;
    size_t columns = (size_t)r->plan->column_count;
    size_t rows = LONGEST_TAIL;
    while (rows > SHORTEST_TAIL && rows * columns > TAIL_CELLS)
        rows /= 2;
    tail->capacity = (int)rows;
    tail->lines = frm_arena_take(r->arena, rows, sizeof *tail->lines);
    tail->values = frm_arena_take(r->arena, rows * columns, sizeof *tail->values);
    tail->labels = frm_arena_take(r->arena, rows * columns, sizeof *tail->labels);
    return tail->lines && tail->values && tail->labels ? FRM_OK : FRM_ERROR_MEMORY;
}

static frm_status prepare(reading *r) {
    frm_table *table = r->table;
    frm_context *ctx = r->arena->ctx;
    size_t count = (size_t)r->plan->column_count;
    table->column_count = r->plan->column_count;
    table->columns = frm_arena_take(r->arena, count, sizeof(frm_column));
    r->indexes = frm_arena_take(r->arena, count, sizeof(frm_level_index));
    r->row_levels = frm_arena_take(r->arena, count, sizeof(frm_level *));
    if (!table->columns || !r->indexes || !r->row_levels || prepare_tail(r))
        return FRM_ERROR_MEMORY;
    for (int i = 0; i < table->column_count; i++)
        if (prepare_column(r, i))
            return frm_error_status(ctx);
    table->x = frm_tensor_new(ctx, FRM_F64, &(frm_shape){2, {0, r->widths[FRM_INPUT]}});
    table->y = frm_tensor_new(ctx, FRM_F64, &(frm_shape){2, {0, r->widths[FRM_TARGET]}});
    table->lines = frm_tensor_new(ctx, FRM_F64, &(frm_shape){1, {0}});
    table->usable = frm_tensor_new(ctx, FRM_F64, &(frm_shape){1, {0}});
    table->weights = frm_tensor_new(ctx, FRM_F64, &(frm_shape){1, {0}});
    table->times = frm_tensor_new(ctx, FRM_F64, &(frm_shape){1, {0}});
    if (!table->x || !table->y || !table->lines || !table->usable || !table->weights ||
        !table->times)
        return frm_error_status(ctx);
    frm_status status = frm_csv_start(r->csv, r->plan->delimiter, r->plan->first_line);
    frm_csv_set_decimal(r->csv, r->plan->notation.decimal);
    return status;
}

/* `index` is the label's level, or -1 if the column has too many. */
static void add_level(reading *r, int i, int index, frm_field text, int64_t line) {
    const frm_column_plan *plan = &r->plan->columns[i];
    frm_column *column = &r->table->columns[i];
    if (index >= 0) {
        frm_level *level = r->row_levels[r->row_level_count++] = &column->levels[index];
        if (level->count++ == 0)
            level->line = line;
    }
    if (plan->use && plan->grouping)
        r->cells[plan->use][plan->position] = FRM_MAX(index, 0);
    if (!plan->use || !plan->level_count)
        return;
    if (index < 0 || index >= plan->level_count) {
        frm_tally_add(&column->unseen, text, line);
        r->recognized = false;
    }
    if (plan->coded)
        r->cells[plan->use][plan->position] = index < plan->level_count ? FRM_MAX(index, 0) : 0;
    for (int j = 1; !plan->coded && j < plan->level_count; j++)
        r->cells[plan->use][plan->position + j - 1] = j == index;
}

static frm_status add_label(reading *r, int i, const frm_cell *cell, int64_t line) {
    frm_column *column = &r->table->columns[i];
    int index = -1;
    if (!column->too_many_levels || r->plan->columns[i].level_count) {
        frm_field name = frm_level_name(cell, &r->scratch);
        bool is_text = cell->kind == FRM_CELL_TEXT && name.text == cell->text.text;
        if (r->scratch.failed ||
            frm_find_level(r->arena, column, &r->indexes[i], name, is_text, &index))
            return FRM_ERROR_MEMORY;
    }
    add_level(r, i, index, cell->text, line);
    return FRM_OK;
}

/* Most text repeats, and need not be tried as a number and as a missing value again. */
static bool add_known_text(reading *r, int i, frm_field field, int64_t line) {
    const frm_column_plan *plan = &r->plan->columns[i];
    frm_column *column = &r->table->columns[i];
    bool wants_number = plan->use && !holds_labels(plan);
    if (wants_number || column->too_many_levels)
        return false;
    int index = frm_known_text(column, &r->indexes[i], field);
    if (index < 0)
        return false;
    column->kinds[FRM_CELL_TEXT].count++;
    r->table->tail.values[r->tail_start + (size_t)i] = NAN;
    frm_tally_set(&r->table->tail.labels[r->tail_start + (size_t)i], field, line);
    add_level(r, i, index, field, line);
    return true;
}

/* Whether a cell that reads as missing is a label in column i. */
static bool spells_label(reading *r, int i, const frm_cell *cell, int64_t line) {
    const frm_column_plan *plan = &r->plan->columns[i];
    if (!cell->text.length || frm_cell_is_declared_missing(cell, &r->plan->notation))
        return false;
    if (frm_cell_is_none(cell))
        return true;
    frm_survey_spelling(&r->table->columns[i], cell->text, line);
    for (int j = 0; j < plan->label_count; j++)
        if (frm_same_field(plan->labels[j], cell->text))
            return true;
    return false;
}

/* A cell that is no number, or whose column takes numbers as labels. */
static frm_status add_other_cell(reading *r, int i, const frm_cell *cell, int64_t line) {
    const frm_column_plan *plan = &r->plan->columns[i];
    bool is_label = cell->kind != FRM_CELL_MISSING || spells_label(r, i, cell, line);
    bool is_text = cell->kind == FRM_CELL_TEXT || (is_label && holds_labels(plan));
    frm_tally_set(&r->table->tail.labels[r->tail_start + (size_t)i],
                  is_text ? cell->text : (frm_field){""}, line);
    if (is_label)
        return add_label(r, i, cell, line);
    r->complete &= !plan->use;
    return FRM_OK;
}

static frm_cell read_dated_cell(reading *r, int i, frm_field field, int64_t line) {
    frm_cell cell = frm_cell_read(field, &r->plan->notation);
    if (cell.kind == FRM_CELL_TEXT && frm_read_date(cell.text, &cell.value)) {
        cell.kind = FRM_CELL_PLAIN;
        cell.unit = NULL;
        frm_tally_add(&r->table->columns[i].dates, cell.text, line);
    }
    return cell;
}

static frm_status add_cell(reading *r, int i, frm_field field, int64_t line) {
    const frm_column_plan *plan = &r->plan->columns[i];
    const frm_notation *notation = &r->plan->notation;
    frm_column *column = &r->table->columns[i];
    frm_cell cell = {.text = field};
    if (!field.length || notation->missing_count ||
        !frm_read_short_number(field, notation->decimal, &cell)) {
        if (column->kinds[FRM_CELL_TEXT].count && add_known_text(r, i, field, line))
            return FRM_OK;
        cell = plan->dates ? read_dated_cell(r, i, field, line) : frm_cell_read(field, notation);
    }
    frm_survey_cell(column, &cell, line);
    bool is_number = frm_is_number(cell.kind);
    r->table->tail.values[r->tail_start + (size_t)i] = is_number ? cell.value : NAN;
    if (plan->use && !holds_labels(plan)) {
        r->cells[plan->use][plan->position] = cell.value;
        r->complete &= is_number;
    }
    if (is_number && !plan->numbers_are_labels && !holds_labels(plan))
        return FRM_OK;
    frm_cell other = cell; /* a copy, which lets `cell` stay in registers */
    return add_other_cell(r, i, &other, line);
}

/* Copies the current row's number in a column, which counts from 1. */
static void store_aside(reading *r, int column, frm_tensor *values) {
    if (!column)
        return;
    double value = r->table->tail.values[r->tail_start + (size_t)column - 1];
    r->complete &= !isnan(value);
    elements(values)[r->stored] = isnan(value) ? 0 : value;
}

static void store_row(reading *r, int64_t line) {
    frm_table *table = r->table;
    store_aside(r, r->plan->weight_column, table->weights);
    store_aside(r, r->plan->time_column, table->times);
    bool usable = r->complete && r->recognized;
    for (int i = 0; i < r->row_level_count; i++)
        r->row_levels[i]->complete += r->complete;
    table->rows++;
    if (!usable) {
        if (table->unusable < FRM_LINES_LISTED)
            table->unusable_lines[table->unusable] = line;
        table->unusable++;
        for (int use = FRM_INPUT; use <= FRM_TARGET; use++)
            memset(r->cells[use], 0, (size_t)r->widths[use] * sizeof(double));
    }
    if (r->plan->keep_every_row)
        elements(table->usable)[r->stored] = usable;
    if (r->plan->keep_every_row || usable)
        elements(table->lines)[r->stored++] = (double)line;
}

/* A column's moments down to the tail's first `rows` rows. */
static frm_moments moments_with(const frm_table *table, int column, int64_t rows) {
    const frm_tail *tail = &table->tail;
    frm_moments moments = table->columns[column].before_tail;
    for (int64_t row = tail->first; row < tail->first + rows; row++) {
        int64_t slot = row & (tail->capacity - 1);
        frm_moments_add(&moments, tail->values[slot * table->column_count + column]);
    }
    return moments;
}

static void enter_tail(reading *r, int64_t line) {
    frm_table *table = r->table;
    frm_tail *tail = &table->tail;
    if (tail->end - tail->first == tail->capacity) {
        for (int i = 0; i < table->column_count; i++)
            table->columns[i].before_tail = moments_with(table, i, LEAVING_ROWS);
        tail->first += LEAVING_ROWS;
    }
    size_t slot = (size_t)(tail->end++ & (tail->capacity - 1));
    tail->lines[slot] = line;
    r->tail_start = slot * (size_t)table->column_count;
}

static frm_field field_of(const frm_record *record, int i) {
    return i < record->count ? record->fields[i] : (frm_field){""};
}

/* Whether the row's weight is 0. */
static bool survey_weight(reading *r, const frm_record *record) {
    frm_field field = field_of(record, r->plan->weight_column - 1);
    frm_cell weight = frm_cell_read(field, &r->plan->notation);
    if (!frm_is_number(weight.kind) || weight.value > 0)
        return false;
    frm_tally *tally = weight.value < 0 ? &r->table->negative_weights : &r->table->weightless;
    frm_tally_add(tally, weight.text, record->line);
    return weight.value == 0;
}

static void add_weightless_row(reading *r, const frm_record *record) {
    frm_tail *tail = &r->table->tail;
    enter_tail(r, record->line);
    for (int i = 0; i < r->plan->column_count; i++) {
        frm_cell cell = frm_cell_read(field_of(record, i), &r->plan->notation);
        size_t place = r->tail_start + (size_t)i;
        bool is_text = cell.kind == FRM_CELL_TEXT;
        tail->values[place] = frm_is_number(cell.kind) ? cell.value : NAN;
        frm_tally_set(&tail->labels[place], is_text ? cell.text : (frm_field){""}, record->line);
        frm_column *column = &r->table->columns[i];
        if (tail->values[place] == column->last_value + 1) /* row numbers stay row numbers */
            column->last_value++;
    }
}

static frm_status add_row(reading *r, const frm_record *record) {
    if (r->plan->weight_column && survey_weight(r, record)) {
        add_weightless_row(r, record);
        return FRM_OK;
    }
    if (r->stored == r->capacity && resize(r, r->capacity + r->capacity / 2 + 16))
        return frm_error_status(r->arena->ctx);
    r->cells[FRM_INPUT] = elements(r->table->x) + r->stored * r->widths[FRM_INPUT];
    r->cells[FRM_TARGET] = elements(r->table->y) + r->stored * r->widths[FRM_TARGET];
    r->complete = r->recognized = true;
    r->row_level_count = 0;
    enter_tail(r, record->line);
    for (int i = 0; i < r->plan->column_count; i++)
        if (add_cell(r, i, field_of(record, i), record->line))
            return FRM_ERROR_MEMORY;
    store_row(r, record->line);
    return FRM_OK;
}

static frm_status add_blank_rows(reading *r) {
    frm_status status = r->blank_lines.failed ? FRM_ERROR_MEMORY : FRM_OK;
    for (size_t i = 0; !status && i < r->blank_lines.length; i += sizeof(int64_t)) {
        frm_record blank = {0};
        memcpy(&blank.line, r->blank_lines.data + i, sizeof blank.line);
        status = add_row(r, &blank);
    }
    frm_buffer_truncate(&r->blank_lines, 0);
    return status;
}

static bool is_blank(frm_field field) {
    bool starts_visibly = field.length && *field.text > ' ' && *field.text <= '~';
    return !starts_visibly && frm_cell_trim(field).length == 0;
}

/* Up to the last one that is not blank: delimiters may trail. */
static int fields_in_use(const frm_record *record) {
    int count = record->count;
    while (count > 0 && is_blank(record->fields[count - 1]))
        count--;
    return count;
}

/* A number suggests a row cut short, unless it is one word in a long sentence. */
static bool is_prose(const reading *r, const frm_record *record, int fields) {
    for (int i = 0; i < fields; i++)
        if (frm_cell_read(record->fields[i], &r->plan->notation).kind < FRM_CELL_MISSING)
            return r->plan->delimiter == FRM_SPACES && i > 0 && fields > r->plan->column_count + 1;
    return true;
}

static bool is_comment(const reading *r, const frm_record *record) {
    frm_cell first = frm_cell_read(record->fields[0], &r->plan->notation);
    return first.kind == FRM_CELL_TEXT && *first.text.text == '#' &&
           (first.text.length == 1 || first.text.text[1] == ' ' || record->count == 1);
}

static frm_status refuse_width(const reading *r, int64_t line, int fields) {
    bool surplus = fields > r->plan->column_count;
    return frm_csv_fail(r->csv, line,
                        "%d field%s, but the table has %d columns; %s, or set --delimiter or "
                        "--header (options delimiter, header)",
                        fields, fields == 1 ? "" : "s", r->plan->column_count,
                        surplus ? "quote cells that hold the delimiter" : "complete the row");
}

static frm_status add_record(reading *r, const frm_record *record) {
    const frm_table_plan *plan = r->plan;
    frm_tally *footnote = &r->table->footnote;
    int fields = fields_in_use(record);
    bool fits = record->count >= plan->least_fields && fields <= plan->column_count;
    if (fields == 0 && !(plan->column_count == 1 && record->quoted)) {
        if (fits && plan->keep_every_row)
            frm_buffer_append(&r->blank_lines, &record->line, sizeof record->line);
        return FRM_OK;
    }
    if (!fits) {
        if (is_comment(r, record))
            return FRM_OK;
        if (r->table->rows == 0 || !is_prose(r, record, fields))
            return refuse_width(r, record->line, record->count);
        if (!footnote->count)
            r->footnote_fields = record->count;
        frm_tally_add(footnote, record->fields[0], record->line);
        return FRM_OK;
    }
    if (footnote->count)
        return refuse_width(r, footnote->line, r->footnote_fields);
    if (!r->first_row_fields)
        r->first_row_fields = record->count;
    if (record->count > FRM_MAX(plan->column_count, r->first_row_fields))
        frm_tally_add(&r->table->overlong, record->fields[0], record->line);
    frm_status status = add_blank_rows(r);
    return status ? status : add_row(r, record);
}

static void find_extremes(frm_table *table) {
    for (int i = 0; i < table->column_count; i++) {
        frm_column *column = &table->columns[i];
        frm_moments all = moments_with(table, i, table->tail.end - table->tail.first);
        column->least = all.least;
        column->greatest = all.greatest;
    }
}

static frm_status read_rows(reading *r) {
    const frm_table_plan *plan = r->plan;
    frm_status status = prepare(r);
    while (!status && (!plan->most_rows || r->table->rows < plan->most_rows)) {
        frm_record record;
        status = frm_csv_next(r->csv, &record);
        if (status || !record.count || (plan->end_line && record.line >= plan->end_line))
            break;
        status = add_record(r, &record);
    }
    if (status)
        return status;
    find_extremes(r->table);
    return resize(r, r->stored);
}

frm_table *frm_table_read(frm_context *ctx, frm_csv *csv, const frm_table_plan *plan) {
    owned_table *owner = frm_allocate_zeroed(ctx, 1, sizeof *owner);
    if (!owner)
        return NULL;
    owner->arena.ctx = ctx;
    reading r = {&owner->table, &owner->arena, csv, plan};
    r.scratch.ctx = r.blank_lines.ctx = ctx;
    frm_status status = read_rows(&r);
    frm_buffer_free(&r.scratch);
    frm_buffer_free(&r.blank_lines);
    if (!status)
        return &owner->table;
    frm_table_free(&owner->table);
    return NULL;
}

void frm_table_free(frm_table *table) {
    if (!table)
        return;
    frm_tensor_release(table->x);
    frm_tensor_release(table->y);
    frm_tensor_release(table->lines);
    frm_tensor_release(table->usable);
    frm_tensor_release(table->weights);
    frm_tensor_release(table->times);
    frm_arena_clear(&((owned_table *)table)->arena);
    frm_free(table);
}
