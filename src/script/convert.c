/* Between Lua's numbers and lists, and tensors. */
#include "script/binding.h"

#include "tensor/shape.h"

#include <limits.h>
#include <string.h>

typedef struct {
    const frm_array *array;
    frm_shape path; /* the position being read, from 1 */
    int64_t written;
} filling;

/* As in {1, 2, dtype = "f32"}, on top of the stack, where it would be ignored. */
static void refuse_type_inside(lua_State *L) {
    if (!lua_istable(L, -1) || lua_rawlen(L, -1) == 0)
        return;
    lua_pushliteral(L, "dtype");
    if (lua_rawget(L, -2) != LUA_TNIL)
        frm_raise(L, "the element type goes after the list, as in frm.tensor({1, 2}, \"f32\")");
    lua_pop(L, 1);
}

/* The shape that the first entry at each depth suggests. */
static frm_shape guess_shape(lua_State *L, int index) {
    frm_shape shape = {0};
    lua_pushvalue(L, index);
    refuse_type_inside(L);
    while (lua_istable(L, -1)) {
        if (shape.rank == FRM_MAX_RANK)
            frm_raise(L, "tensor: lists are nested more than %d deep", FRM_MAX_RANK);
        shape.dims[shape.rank++] = (int64_t)lua_rawlen(L, -1);
        lua_pushnil(L);
        if (shape.dims[shape.rank - 1] == 0 && lua_next(L, -2))
            frm_raise(L, "expected a tensor, a number or a list, but got a table of named fields");
        lua_settop(L, lua_gettop(L) - (shape.dims[shape.rank - 1] != 0));
        lua_rawgeti(L, -1, 1);
        lua_remove(L, -2);
    }
    lua_pop(L, 1);
    return shape;
}

static void fill(lua_State *L, filling *state) {
    int depth = state->path.rank;
    if (depth == state->array->shape.rank) {
        const frm_value *entry = frm_test_value(L, -1);
        bool single = entry && entry->tensor && frm_value_array(entry)->shape.rank == 0;
        if (lua_type(L, -1) != LUA_TNUMBER && !single)
            frm_raise(L, "tensor: entry %s is a %s, not a number%s",
                      frm_shape_text(&state->path).text, entry ? "tensor" : luaL_typename(L, -1),
                      entry ? "; join tensors with frm.stack" : "");
        frm_array_set(state->array, state->written++,
                      single ? frm_array_get(frm_value_array(entry), 0) : lua_tonumber(L, -1));
        return;
    }
    int64_t length = state->array->shape.dims[depth];
    if (!lua_istable(L, -1) || (int64_t)lua_rawlen(L, -1) != length)
        frm_raise(L, "tensor: entry %s is not a list of %lld, as the first one is",
                  frm_shape_text(&state->path).text, (long long)length);
    state->path.rank++;
    for (int64_t i = 1; i <= length; i++) {
        frm_heed_interrupt(L, state->written);
        state->path.dims[depth] = i;
        lua_rawgeti(L, -1, i);
        fill(L, state);
        lua_pop(L, 1);
    }
    state->path.rank--;
}

frm_value *frm_check_value(lua_State *L, int index, frm_dtype dtype) {
    frm_value *value = frm_test_value(L, index);
    if (value)
        return value;
    if (lua_type(L, index) != LUA_TNUMBER && !lua_istable(L, index))
        frm_raise(L, "expected a tensor, a number or a list, but got %s", luaL_typename(L, index));
    index = lua_absindex(L, index);
    luaL_checkstack(L, FRM_MAX_RANK + 8, NULL);
    frm_shape shape = guess_shape(L, index);
    filling state = {.array = frm_push_new_tensor(L, dtype, &shape)};
    lua_pushvalue(L, index);
    fill(L, &state);
    lua_pop(L, 1);
    lua_replace(L, index);
    return lua_touserdata(L, index);
}

frm_tensor *frm_check_tensor(lua_State *L, int index) {
    frm_value *value = frm_check_value(L, index, FRM_F64);
    if (!value->tensor)
        frm_raise(L, "a traced tensor has no value yet: inside a model or loss, compute with "
                     "tensor operations, and choose with frm.where");
    return value->tensor;
}

frm_node *frm_check_node(lua_State *L, int index) {
    frm_value *value = frm_check_value(L, index, FRM_F64);
    frm_node *node = value->node ? value->node : frm_constant(frm_check_tracing(L), value->tensor);
    frm_require(L, node);
    return node;
}

frm_shape frm_check_shape(lua_State *L, int index) {
    if (!lua_istable(L, index) || lua_rawlen(L, index) > FRM_MAX_RANK)
        frm_raise(L, "a shape is a list of at most %d lengths, such as {3, 2}", FRM_MAX_RANK);
    frm_shape shape = {.rank = (int)lua_rawlen(L, index)};
    for (int axis = 0; axis < shape.rank; axis++) {
        int whole = 0;
        lua_rawgeti(L, index, axis + 1);
        shape.dims[axis] = lua_tointegerx(L, -1, &whole);
        if (!whole)
            frm_raise(L, "a shape holds whole numbers, not %s", luaL_tolstring(L, -1, NULL));
        lua_pop(L, 1);
    }
    return shape;
}

frm_dtype frm_check_dtype(lua_State *L, int index) {
    bool number = lua_type(L, index) == LUA_TNUMBER;
    const char *name = lua_isnoneornil(L, index) ? "f64" : lua_tostring(L, index);
    if (!name || (strcmp(name, "f64") != 0 && strcmp(name, "f32") != 0))
        frm_raise(L, "the element type is \"f64\" or \"f32\", not %s%s",
                  luaL_tolstring(L, index, NULL),
                  number ? "; a shape is one list, as in {2, 3}" : "");
    return name[1] == '3' ? FRM_F32 : FRM_F64;
}

static int tensor(lua_State *L) {
    frm_limit_arguments(L, 2);
    lua_settop(L, 2);
    frm_attributes cast = {.dtype = frm_check_dtype(L, 2)};
    const frm_value *value = frm_check_value(L, 1, cast.dtype);
    if (lua_isnil(L, 2) || frm_value_array(value)->dtype == cast.dtype)
        lua_settop(L, 1);
    else
        frm_push_applied(L, frm_op_find("cast"), &cast, 1);
    return 1;
}

static void push_nested(lua_State *L, const frm_array *array, int depth, int64_t *read) {
    if (depth == array->shape.rank) {
        lua_pushnumber(L, frm_array_get(array, (*read)++));
        return;
    }
    lua_createtable(L, (int)FRM_MIN(array->shape.dims[depth], INT_MAX), 0);
    for (int64_t i = 1; i <= array->shape.dims[depth]; i++) {
        frm_heed_interrupt(L, *read);
        push_nested(L, array, depth + 1, read);
        lua_rawseti(L, -2, i);
    }
}

static int totable(lua_State *L) {
    frm_limit_arguments(L, 1);
    int64_t read = 0;
    push_nested(L, frm_tensor_array(frm_check_tensor(L, 1)), 0, &read);
    return 1;
}

static int item(lua_State *L) {
    frm_limit_arguments(L, 1);
    const frm_array *array = frm_tensor_array(frm_check_tensor(L, 1));
    if (frm_shape_count(&array->shape) != 1)
        frm_raise(L, "item: shape %s is not a single number", frm_shape_text(&array->shape).text);
    lua_pushnumber(L, frm_array_get(array, 0));
    return 1;
}

static int find_nonfinite(lua_State *L) {
    int64_t index = frm_array_find_nonfinite(frm_tensor_array(frm_check_tensor(L, 1)));
    if (index >= 0)
        lua_pushinteger(L, index + 1);
    else
        lua_pushnil(L);
    return 1;
}

void frm_open_convert(lua_State *L) {
    static const luaL_Reg functions[] = {{"tensor", tensor},
                                         {"totable", totable},
                                         {"item", item},
                                         {"find_nonfinite", find_nonfinite},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
