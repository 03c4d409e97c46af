#include "script/binding.h"

static void release_table(void *table) {
    frm_table_free(*(frm_table **)table);
}

static void push_column(lua_State *L, const frm_column *column, const frm_shape *shape) {
    lua_newtable(L);
    lua_pushstring(L, column->name);
    lua_setfield(L, -2, "name");
    frm_push_copy(L, &(frm_array){FRM_F64, *shape, column->values});
    lua_setfield(L, -2, "values");
    lua_pushinteger(L, column->numbers);
    lua_setfield(L, -2, "numbers");
    if (column->text) {
        lua_pushstring(L, column->text);
        lua_setfield(L, -2, "text");
        lua_pushinteger(L, column->text_line);
        lua_setfield(L, -2, "text_line");
    }
}

/* Returns the list of columns, and each row's line in the file. */
static int read_table(lua_State *L) {
    static const frm_class class = {"table", sizeof(frm_table *), release_table, NULL};
    const char *path = luaL_checkstring(L, 1);
    frm_table **owner = frm_push_object(L, &class);
    const frm_table *table = *owner = frm_table_read(frm_context_of(L), path);
    frm_require(L, table);
    if (table->rows == 0)
        frm_raise(L, "%s has a header but no rows", path);

    frm_shape shape = {2, {table->rows, 1}};
    lua_newtable(L);
    for (int i = 0; i < table->column_count; i++) {
        push_column(L, &table->columns[i], &shape);
        lua_rawseti(L, -2, i + 1);
    }
    const frm_array *lines = frm_push_new_tensor(L, FRM_F64, &(frm_shape){1, {table->rows}});
    for (int64_t i = 0; i < table->rows; i++)
        frm_array_set(lines, i, (double)table->lines[i]);
    frm_table_free(*owner);
    *owner = NULL;
    return 2;
}

void frm_open_table(lua_State *L) {
    lua_pushcfunction(L, read_table);
    lua_setfield(L, -2, "read_table");
}
