/* core.op: every operation as a Lua function of its inputs and then a table of attributes. It
 * runs at once on concrete tensors, and adds a node if any input is traced. */
#include "script/binding.h"

#include "graph/op.h"

void frm_push_applied(lua_State *L, const frm_op *op, const frm_attributes *attributes, int first) {
    frm_tensor *tensors[FRM_MAX_ARITY] = {NULL};
    frm_node *nodes[FRM_MAX_ARITY] = {NULL};
    bool traced = frm_host_of(L)->graph && (op == &frm_op_variable || frm_op_draws(op));
    for (int i = 0; i < op->arity; i++) {
        tensors[i] = frm_check_value(L, first + i, FRM_F64)->tensor;
        traced |= !tensors[i];
    }
    if (traced) {
        for (int i = 0; i < op->arity; i++)
            nodes[i] = frm_check_node(L, first + i);
        frm_push_node(L, frm_apply(frm_host_of(L)->graph, op, attributes, nodes));
        return;
    }
    frm_value *result = frm_push_value(L);
    for (int attempt = 0; !result->tensor && frm_worth_trying(L, attempt); attempt++)
        result->tensor = frm_evaluate(frm_context_of(L), op, attributes, tensors);
    frm_require(L, result->tensor);
}

/* Numbers and lists take the type of the tensors beside them; f32 meeting f64 becomes f64. A
 * condition has no say unless it is the only tensor, and indices keep their own type. */
static void unify_types(lua_State *L, const frm_op *op) {
    int count = op->indexed ? 1 : op->arity;
    bool seen = false, wide = false;
    for (int i = count; i >= 1; i--) {
        const frm_value *value = frm_test_value(L, i);
        if (value && !(op == &frm_op_where && i == 1 && seen)) {
            wide |= frm_value_array(value)->dtype == FRM_F64;
            seen = true;
        }
    }
    frm_attributes cast = {.dtype = wide || !seen ? FRM_F64 : FRM_F32};
    for (int i = 1; i <= count; i++) {
        if (!lua_isuserdata(L, i) && lua_type(L, i) != LUA_TNUMBER && !lua_istable(L, i))
            frm_raise(L, "%s: argument %d is %s, not a tensor or a number%s", op->name, i,
                      lua_isnoneornil(L, i) ? "nil" : luaL_typename(L, i),
                      lua_isboolean(L, i) ? "; compare tensors with frm.lt, frm.eq and so on" : "");
        if (frm_value_array(frm_check_value(L, i, cast.dtype))->dtype != cast.dtype) {
            frm_push_applied(L, &frm_op_cast, &cast, i);
            lua_replace(L, i);
        }
    }
}

static int64_t position_field(lua_State *L, int index, const char *name) {
    double value = frm_number_field(L, index, name, 1);
    if (!(value > -1e15 && value < 1e15) || value != (double)(int64_t)value)
        frm_raise(L, "%s must be a whole number, not %g", name, value);
    return (int64_t)value - 1;
}

static void read_pair(lua_State *L, int index, const char *name, int64_t *down, int64_t *across) {
    if (lua_getfield(L, index, name) != LUA_TNIL) {
        frm_shape pair = frm_check_shape(L, lua_gettop(L));
        if (pair.rank != 2)
            frm_raise(L, "a window's %s must be two numbers, not %d", name, pair.rank);
        *down = pair.dims[0];
        *across = pair.dims[1];
    }
    lua_pop(L, 1);
}

static frm_sliding read_window(lua_State *L, int index) {
    frm_sliding window = {0};
    read_pair(L, index, "size", &window.down.size, &window.across.size);
    if (window.down.size == 0)
        return window;
    read_pair(L, index, "stride", &window.down.stride, &window.across.stride);
    read_pair(L, index, "padding", &window.down.padding, &window.across.padding);
    read_pair(L, index, "image", &window.down.image, &window.across.image);
    read_pair(L, index, "places", &window.down.places, &window.across.places);
    return window;
}

static frm_attributes read_attributes(lua_State *L, int index) {
    int64_t axis = position_field(L, index, "axis");
    frm_attributes attributes = {
        .axis = (int)FRM_MAX(FRM_MIN(axis, 999), -999),
        .start = position_field(L, index, "start"),
        .flags = {frm_flag_field(L, index, "first"), frm_flag_field(L, index, "second")},
        .window = read_window(L, index)};
    if (lua_getfield(L, index, "shape") != LUA_TNIL)
        attributes.shape = frm_check_shape(L, lua_gettop(L));
    lua_getfield(L, index, "dtype");
    attributes.dtype = frm_check_dtype(L, -1);
    lua_pop(L, 2);
    return attributes;
}

static int apply(lua_State *L) {
    const frm_op *op = lua_touserdata(L, lua_upvalueindex(1));
    frm_attributes attributes = {0};
    frm_limit_arguments(L, op->arity); /* attributes come only from the library */
    lua_settop(L, op->arity + 1);
    if (lua_istable(L, -1))
        attributes = read_attributes(L, op->arity + 1);
    unify_types(L, op);
    frm_push_applied(L, op, &attributes, 1);
    return 1;
}

void frm_open_ops(lua_State *L) {
    lua_newtable(L);
    for (int i = 0; frm_op_at(i); i++) {
        if (frm_op_draws(frm_op_at(i)))
            continue; /* streams make those */
        lua_pushlightuserdata(L, (void *)frm_op_at(i));
        lua_pushcclosure(L, apply, 1);
        lua_setfield(L, -2, frm_op_at(i)->name);
    }
    lua_setfield(L, -2, "op");
}
