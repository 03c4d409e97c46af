/* core.open_table and core.read_cell. lua/frm/meta/table.lua describes what goes in and out. */
#include "script/binding.h"

#include "io/survey.h"

#include <string.h>

enum { SAMPLE_BYTES = 1 << 20 };

typedef struct {
    frm_csv *csv;
    frm_table *table; /* the last pass */
    frm_arena plan;
    char delimiter; /* of that pass */
    int64_t first_line;
} reader;

static const frm_class reader_class;

static const char *const kind_names[FRM_CELL_KINDS] = {
    "plain",      "marked",   "maybe_grouped", "maybe_decimal",
    "other_mark", "infinite", "missing",       "text"};

static void drop_pass(reader *self) {
    frm_table_free(self->table);
    self->table = NULL;
    frm_arena_clear(&self->plan);
}

static void release_reader(void *object) {
    reader *self = object;
    drop_pass(self);
    frm_csv_close(self->csv);
    self->csv = NULL;
}

static reader *check_reader(lua_State *L) {
    reader *self = frm_check_object(L, 1, &reader_class);
    if (!self->csv)
        frm_raise(L, "the table is closed");
    return self;
}

static void push_tally(lua_State *L, const frm_tally *tally) {
    lua_newtable(L);
    frm_set_integer(L, "count", tally->count);
    frm_set_integer(L, "line", tally->line);
    frm_set_text(L, "text", tally->text);
}

static void set_tally(lua_State *L, const char *name, const frm_tally *tally) {
    push_tally(L, tally);
    lua_setfield(L, -2, name);
}

/* Returns the records, and the fault that ended them early, if it was one of format. */
static int sample(lua_State *L) {
    reader *self = check_reader(L);
    lua_Integer most = luaL_checkinteger(L, 4);
    frm_status status = frm_csv_start(self->csv, *luaL_checkstring(L, 2), luaL_checkinteger(L, 3));
    lua_newtable(L);
    size_t bytes = 0;
    for (lua_Integer i = 1; !status && i <= most && (bytes < SAMPLE_BYTES || i <= 10); i++) {
        frm_record record;
        status = frm_csv_next(self->csv, &record);
        if (status || !record.count)
            break;
        lua_createtable(L, record.count, 3);
        for (int j = 0; j < record.count; j++) {
            lua_pushlstring(L, record.fields[j].text, record.fields[j].length);
            lua_rawseti(L, -2, j + 1);
            bytes += record.fields[j].length + 1;
        }
        frm_set_integer(L, "line", record.line);
        frm_set_integer(L, "next_line", record.next_line);
        frm_set_flag(L, "quoted", record.quoted);
        lua_rawseti(L, -2, i);
    }
    frm_require(L, !status || status == FRM_ERROR_FORMAT);
    lua_pushstring(L, status ? frm_error_text(frm_context_of(L)) : NULL);
    return 2;
}

/* The strings stay Lua's, and last as long as the list does. */
static const frm_field *check_words(lua_State *L, frm_arena *arena, int index, const char *name,
                                    int *count) {
    *count = lua_getfield(L, index, name) == LUA_TNIL ? 0 : frm_check_list(L, -1);
    frm_field *words = frm_arena_take(arena, (size_t)*count, sizeof *words);
    frm_require(L, words);
    for (int i = 0; i < *count; i++) {
        if (lua_rawgeti(L, -1, i + 1) != LUA_TSTRING)
            frm_raise(L, "%s must be a list of strings", name);
        words[i].text = lua_tolstring(L, -1, &words[i].length);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return words;
}

static int64_t count_field(lua_State *L, int index, const char *name, double most) {
    double value = frm_number_field(L, index, name, 0);
    if (!(value >= 0 && value <= most))
        frm_raise(L, "%s is out of range", name);
    return (int64_t)value;
}

static frm_column_plan check_column(lua_State *L, frm_arena *arena, int index) {
    luaL_checktype(L, index, LUA_TTABLE);
    const char *use = frm_text_field(L, index, "use", "");
    frm_column_plan column = {
        .use = !*use ? FRM_UNUSED : (strcmp(use, "y") == 0 ? FRM_TARGET : FRM_INPUT),
        .position = (int)count_field(L, index, "offset", FRM_MOST_COLUMNS * FRM_MOST_LEVELS),
        .numbers_are_labels = frm_flag_field(L, index, "numbers_are_labels"),
        .coded = frm_flag_field(L, index, "coded"),
        .grouping = frm_flag_field(L, index, "grouping"),
        .dates = frm_flag_field(L, index, "dates")};
    column.levels = check_words(L, arena, index, "levels", &column.level_count);
    column.labels = check_words(L, arena, index, "labels", &column.label_count);
    return column;
}

static frm_table_plan check_plan(lua_State *L, frm_arena *arena, int index) {
    const double any = 0x1p62;
    luaL_checktype(L, index, LUA_TTABLE);
    frm_table_plan plan = {.delimiter = *frm_text_field(L, index, "delimiter", ","),
                           .first_line = count_field(L, index, "first_line", any),
                           .end_line = count_field(L, index, "end_line", any),
                           .most_rows = count_field(L, index, "most_rows", any),
                           .least_fields =
                               (int)count_field(L, index, "least_fields", FRM_MOST_COLUMNS),
                           .notation.decimal = *frm_text_field(L, index, "decimal", "."),
                           .keep_every_row = frm_flag_field(L, index, "keep_every_row")};
    plan.notation.missing = check_words(L, arena, index, "missing", &plan.notation.missing_count);
    lua_getfield(L, index, "columns");
    plan.column_count = frm_check_list(L, -1);
    frm_column_plan *columns = frm_arena_take(arena, (size_t)plan.column_count, sizeof *columns);
    frm_require(L, columns);
    for (int i = 0; i < plan.column_count; i++) {
        lua_rawgeti(L, -1, i + 1);
        columns[i] = check_column(L, arena, lua_gettop(L));
        lua_pop(L, 1);
    }
    plan.columns = columns;
    plan.weight_column = (int)count_field(L, index, "weight_column", plan.column_count);
    plan.time_column = (int)count_field(L, index, "time_column", plan.column_count);
    return plan;
}

static void push_column(lua_State *L, const frm_column *column) {
    lua_newtable(L);
    for (int kind = 0; kind < FRM_CELL_KINDS; kind++)
        set_tally(L, kind_names[kind], &column->kinds[kind]);
    set_tally(L, "unseen", &column->unseen);
    set_tally(L, "zero_padded", &column->zero_padded);
    set_tally(L, "dates", &column->dates);
    set_tally(L, "with_unit", &column->with_unit);
    set_tally(L, "other_unit", &column->other_unit);
    frm_set_text(L, "unit", column->unit);
    frm_set_number(L, "least", column->least);
    frm_set_number(L, "greatest", column->greatest);
    frm_set_integer(L, "steps_of_one", column->steps_of_one);
    frm_set_flag(L, "fractional", column->fractional);
    frm_set_flag(L, "too_many_levels", column->too_many_levels);
    lua_newtable(L);
    for (int i = 0; i < column->level_count; i++) {
        const frm_level *level = &column->levels[i];
        lua_newtable(L);
        lua_pushlstring(L, level->name.text, level->name.length);
        lua_setfield(L, -2, "text");
        frm_set_integer(L, "line", level->line);
        frm_set_integer(L, "count", level->count);
        frm_set_integer(L, "complete", level->complete);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "levels");
    lua_newtable(L);
    for (int i = 0; i < FRM_SPELLINGS_LISTED && column->spellings[i].count; i++) {
        push_tally(L, &column->spellings[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "spellings");
}

/* Returns the survey. The tensors wait in the reader, so that another pass frees them at once. */
static int scan(lua_State *L) {
    reader *self = check_reader(L);
    drop_pass(self);
    frm_table_plan plan = check_plan(L, &self->plan, 2);
    const frm_table *table = self->table = frm_table_read(frm_context_of(L), self->csv, &plan);
    frm_require(L, table);
    self->delimiter = plan.delimiter;
    self->first_line = plan.first_line;
    lua_newtable(L);
    frm_set_text(L, "encoding", frm_csv_encoding(self->csv));
    frm_set_integer(L, "rows", table->rows);
    frm_set_integer(L, "unusable", table->unusable);
    set_tally(L, "footnote", &table->footnote);
    set_tally(L, "overlong", &table->overlong);
    set_tally(L, "weightless", &table->weightless);
    set_tally(L, "negative_weights", &table->negative_weights);
    lua_newtable(L);
    for (int i = 0; i < FRM_MIN(table->unusable, FRM_LINES_LISTED); i++) {
        lua_pushinteger(L, table->unusable_lines[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "unusable_lines");
    lua_newtable(L);
    for (int i = 0; i < table->column_count; i++) {
        push_column(L, &table->columns[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "columns");
    return 1;
}

static const frm_table *check_table(lua_State *L) {
    const frm_table *table = check_reader(L)->table;
    if (!table)
        frm_raise(L, "the table has not been read");
    return table;
}

static int tail_lines(lua_State *L) {
    const frm_table *table = check_table(L);
    int64_t first = table->tail.first;
    lua_createtable(L, (int)(table->tail.end - first), 0);
    for (int64_t row = first; row < table->tail.end; row++) {
        lua_pushinteger(L, table->tail.lines[row % table->tail.capacity]);
        lua_rawseti(L, -2, row - first + 1);
    }
    return 1;
}

/* Returns one column's last cells, and the moments of its numbers before them. */
static int tail_cells(lua_State *L) {
    const frm_table *table = check_table(L);
    lua_Integer position = luaL_checkinteger(L, 2);
    luaL_argcheck(L, position >= 1 && position <= table->column_count, 2, "no such column");
    int64_t first = table->tail.first;
    lua_createtable(L, (int)(table->tail.end - first), 0);
    for (int64_t row = first; row < table->tail.end; row++) {
        int64_t cell = row % table->tail.capacity * table->column_count + position - 1;
        if (isnan(table->tail.values[cell]))
            lua_pushstring(L, table->tail.labels[cell].text);
        else
            lua_pushnumber(L, table->tail.values[cell]);
        lua_rawseti(L, -2, row - first + 1);
    }
    const frm_moments *moments = &table->columns[position - 1].before_tail;
    lua_newtable(L);
    frm_set_integer(L, "count", moments->count);
    frm_set_number(L, "origin", moments->origin);
    frm_set_number(L, "sum", moments->sum);
    frm_set_number(L, "squares", moments->squares);
    frm_set_number(L, "least", moments->least);
    frm_set_number(L, "greatest", moments->greatest);
    return 2;
}

static int tensors(lua_State *L) {
    const frm_table *table = check_table(L);
    frm_tensor *results[] = {table->x,      table->y,       table->lines,
                             table->usable, table->weights, table->times};
    for (int i = 0; i < FRM_COUNT(results); i++) {
        frm_value *value = frm_push_value(L);
        value->tensor = frm_tensor_retain(results[i]);
    }
    return FRM_COUNT(results);
}

/* Returns one column's cells, untouched, in the rows of the last scan. */
static int texts(lua_State *L) {
    const frm_table *table = check_table(L);
    const reader *self = check_reader(L);
    lua_Integer position = luaL_checkinteger(L, 2);
    luaL_argcheck(L, position >= 1 && position <= table->column_count, 2, "no such column");
    const frm_array *lines = frm_tensor_array(table->lines);
    frm_require(L, !frm_csv_start(self->csv, self->delimiter, self->first_line));
    lua_newtable(L);
    for (int64_t row = 0; row < lines->shape.dims[0];) {
        frm_record record;
        frm_require(L, !frm_csv_next(self->csv, &record));
        if (!record.count)
            frm_raise(L, "the file changed while it was read");
        if ((double)record.line != ((const double *)lines->data)[row])
            continue;
        frm_field field = position <= record.count ? record.fields[position - 1] : (frm_field){""};
        lua_pushlstring(L, field.text, field.length);
        lua_rawseti(L, -2, ++row);
    }
    return 1;
}

/* Returns nothing for a file that is no workbook. */
static int sheets(lua_State *L) {
    int count = 0;
    const frm_sheet_entry *entries = frm_csv_sheets(check_reader(L)->csv, &count);
    if (!entries)
        return 0;
    lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        lua_newtable(L);
        frm_set_text(L, "name", entries[i].name);
        frm_set_flag(L, "hidden", entries[i].hidden);
        frm_set_flag(L, "has_cells", entries[i].has_cells);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int choose_sheet(lua_State *L) {
    reader *self = check_reader(L);
    lua_Integer position = luaL_checkinteger(L, 2);
    luaL_argcheck(L, position >= 1 && position <= FRM_MOST_SHEETS, 2, "no such sheet");
    frm_sheet_size size = {0};
    frm_require(L, !frm_csv_choose_sheet(self->csv, (int)position - 1, &size));
    lua_pushinteger(L, size.rows);
    lua_pushinteger(L, size.hidden_rows);
    return 2;
}

static int close_reader(lua_State *L) {
    release_reader(frm_check_object(L, 1, &reader_class));
    return 0;
}

static const luaL_Reg reader_methods[] = {{"sample", sample},
                                          {"scan", scan},
                                          {"tail_lines", tail_lines},
                                          {"tail_cells", tail_cells},
                                          {"tensors", tensors},
                                          {"texts", texts},
                                          {"sheets", sheets},
                                          {"choose_sheet", choose_sheet},
                                          {NULL, NULL}};
static const frm_class reader_class = {"table reader", sizeof(reader), release_reader,
                                       reader_methods};

static int open_table(lua_State *L) {
    const char *path = luaL_checkstring(L, 1), *encoding = luaL_optstring(L, 2, NULL);
    reader *self = frm_push_object(L, &reader_class);
    luaL_getmetatable(L, reader_class.name);
    lua_pushcfunction(L, close_reader);
    lua_setfield(L, -2, "__close");
    lua_pop(L, 1);
    self->plan.ctx = frm_context_of(L);
    self->csv = frm_csv_open(frm_context_of(L), path, encoding);
    frm_require(L, self->csv);
    return 1;
}

/* Returns the text, trimmed and with its accents composed, and its kind with a decimal point. */
static int read_cell(lua_State *L) {
    frm_field field = {0};
    field.text = luaL_checklstring(L, 1, &field.length);
    frm_cell cell = frm_cell_read(field, &(frm_notation){'.'});
    if (cell.kind == FRM_CELL_TEXT) {
        frm_buffer *scratch = frm_push_buffer(L);
        cell.text = frm_level_name(&cell, scratch);
        frm_require(L, !scratch->failed);
    }
    lua_pushlstring(L, cell.text.text, cell.text.length);
    lua_pushstring(L, kind_names[cell.kind]);
    return 2;
}

void frm_open_table(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"open_table", open_table}, {"read_cell", read_cell}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
