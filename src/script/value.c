/* The tensor userdata. Lua code adds its operators and methods to the tables made here. */
#include "script/binding.h"

#include "tensor/shape.h"

static const char metatable_key = 0;

frm_value *frm_push_value(lua_State *L) {
    frm_pace_collector(L);
    frm_value *value = lua_newuserdatauv(L, sizeof *value, 0);
    *value = (frm_value){0};
    lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key);
    lua_setmetatable(L, -2);
    return value;
}

void frm_push_node(lua_State *L, frm_node *node) {
    frm_require(L, node);
    *frm_push_value(L) = (frm_value){.node = node, .trace = frm_host_of(L)->trace};
}

void frm_push_copy(lua_State *L, const frm_array *array) {
    frm_value *value = frm_push_value(L);
    for (int attempt = 0; !value->tensor && frm_worth_trying(L, attempt); attempt++)
        value->tensor = frm_tensor_copy(frm_context_of(L), array);
    frm_require(L, value->tensor);
}

const frm_array *frm_push_new_tensor(lua_State *L, frm_dtype dtype, const frm_shape *shape) {
    frm_value *value = frm_push_value(L);
    for (int attempt = 0; !value->tensor && frm_worth_trying(L, attempt); attempt++)
        value->tensor = frm_tensor_new(frm_context_of(L), dtype, shape);
    frm_require(L, value->tensor);
    return frm_tensor_array(value->tensor);
}

static frm_value *as_value(lua_State *L, int index) {
    frm_value *value = lua_touserdata(L, index);
    if (!value || !lua_getmetatable(L, index))
        return NULL;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key);
    bool ours = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return ours ? value : NULL;
}

frm_value *frm_test_value(lua_State *L, int index) {
    frm_value *value = as_value(L, index);
    if (value && !value->tensor && (!value->node || value->trace != frm_host_of(L)->trace))
        frm_raise(L, "this tensor was made while a function was traced, and has no value outside "
                     "it: return it from that function instead of storing it");
    return value;
}

const frm_array *frm_value_array(const frm_value *value) {
    return value->tensor ? frm_tensor_array(value->tensor) : frm_node_array(value->node);
}

static const frm_array *self_array(lua_State *L) {
    return frm_value_array(frm_check_value(L, 1, FRM_F64));
}

static int finalize(lua_State *L) {
    frm_value *value = as_value(L, 1);
    if (value) {
        frm_tensor_release(value->tensor);
        *value = (frm_value){0};
    }
    return 0;
}

static int is_tensor(lua_State *L) {
    frm_limit_arguments(L, 1);
    lua_pushboolean(L, as_value(L, 1) != NULL);
    return 1;
}

static int is_traced(lua_State *L) {
    const frm_value *value = as_value(L, 1);
    lua_pushboolean(L, value && value->node);
    return 1;
}

static int shape(lua_State *L) {
    frm_limit_arguments(L, 1);
    const frm_shape *own = &self_array(L)->shape;
    lua_createtable(L, own->rank, 0);
    for (int axis = 0; axis < own->rank; axis++) {
        lua_pushinteger(L, own->dims[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
    return 1;
}

static int rank(lua_State *L) {
    frm_limit_arguments(L, 1);
    lua_pushinteger(L, self_array(L)->shape.rank);
    return 1;
}

static int size(lua_State *L) {
    frm_limit_arguments(L, 1);
    lua_pushinteger(L, frm_shape_count(&self_array(L)->shape));
    return 1;
}

static int dtype(lua_State *L) {
    frm_limit_arguments(L, 1);
    lua_pushstring(L, self_array(L)->dtype == FRM_F32 ? "f32" : "f64");
    return 1;
}

/* Bytes that stand for the dtypes and shapes of a list of tensors, as a key to compiled code. */
static int signature(lua_State *L) {
    int count = frm_check_list(L, 1);
    luaL_Buffer bytes;
    luaL_buffinit(L, &bytes);
    for (int i = 1; i <= count; i++) {
        lua_rawgeti(L, 1, i);
        const frm_value *value = frm_test_value(L, -1);
        if (!value)
            frm_raise(L, "expected a tensor, but got %s", luaL_typename(L, -1));
        lua_pop(L, 1);
        const frm_array *array = frm_value_array(value);
        luaL_addlstring(&bytes, (const char[]){(char)array->dtype, (char)array->shape.rank}, 2);
        luaL_addlstring(&bytes, (const char *)array->shape.dims,
                        (size_t)array->shape.rank * sizeof *array->shape.dims);
    }
    luaL_pushresult(&bytes);
    return 1;
}

static int length(lua_State *L) {
    const frm_shape *own = &self_array(L)->shape;
    if (own->rank == 0)
        frm_raise(L, "a tensor of shape [] has no length");
    lua_pushinteger(L, own->dims[0]);
    return 1;
}

/* Upvalue 1 holds the methods; all other keys go to the metatable's `lookup`. */
static int index_value(lua_State *L) {
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL || !luaL_getmetafield(L, 1, "lookup"))
        return 1;
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    lua_call(L, 2, 1);
    return 1;
}

void frm_open_values(lua_State *L) {
    static const luaL_Reg functions[] = {{"is_tensor", is_tensor}, {"is_traced", is_traced},
                                         {"shape", shape},         {"rank", rank},
                                         {"size", size},           {"dtype", dtype},
                                         {"signature", signature}, {NULL, NULL}};
    static const luaL_Reg metamethods[] = {{"__gc", finalize}, {"__len", length}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
    luaL_newlib(L, metamethods);
    lua_pushliteral(L, "tensor");
    lua_setfield(L, -2, "__name");
    lua_pushliteral(L, "tensor");
    lua_setfield(L, -2, "__metatable");
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setfield(L, -4, "tensor_methods");
    lua_pushcclosure(L, index_value, 1);
    lua_setfield(L, -2, "__index");
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &metatable_key);
    lua_setfield(L, -2, "tensor_metatable");
}
