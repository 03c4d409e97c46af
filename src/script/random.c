/* Random streams. Each call on a stream draws under a key of its own. */
#include "script/binding.h"

#include "graph/op.h"

#include <string.h>

typedef struct {
    frm_key key;
    uint64_t calls;
} stream;

static const frm_class stream_class;

static int push_stream(lua_State *L, frm_key key) {
    ((stream *)frm_push_object(L, &stream_class))->key = key;
    return 1;
}

frm_key frm_next_key(lua_State *L, int index) {
    stream *self = frm_check_object(L, index, &stream_class);
    return frm_key_child(frm_key_named(self->key, "", 0), self->calls++);
}

static int child(lua_State *L) {
    const stream *self = frm_check_object(L, 1, &stream_class);
    size_t length = 0;
    if (lua_type(L, 2) == LUA_TNUMBER)
        return push_stream(L, frm_key_child(self->key, (uint64_t)luaL_checkinteger(L, 2)));
    const char *name = luaL_checklstring(L, 2, &length);
    /* With its NUL, so that no name is the empty one that draws use. */
    return push_stream(L, frm_key_named(self->key, name, length + 1));
}

static int draw(lua_State *L, const frm_op *op) {
    frm_attributes attributes = {.shape = frm_check_shape(L, 2), .dtype = frm_check_dtype(L, 3)};
    attributes.key = frm_next_key(L, 1);
    frm_push_applied(L, op, &attributes, 1);
    return 1;
}

static int uniform(lua_State *L) {
    return draw(L, &frm_op_uniform);
}

static int normal(lua_State *L) {
    return draw(L, &frm_op_normal);
}

static int permutation(lua_State *L) {
    frm_shape shape = {1, {luaL_checkinteger(L, 2)}};
    frm_key key = frm_next_key(L, 1);
    frm_context *ctx = frm_context_of(L);
    char *elements = frm_push_new_tensor(L, FRM_F64, &shape)->data; /* first as integers */
    frm_require(L, !frm_random_permutation(ctx, key, 0, shape.dims[0], (int64_t *)elements));
    for (int64_t i = 0, position = 0; i < shape.dims[0]; i++, elements += sizeof position) {
        memcpy(&position, elements, sizeof position);
        memcpy(elements, &(double){(double)position + 1}, sizeof(double));
    }
    return 1;
}

static const frm_class stream_class = {"random stream", sizeof(stream), NULL,
                                       (const luaL_Reg[]){{"child", child},
                                                          {"uniform", uniform},
                                                          {"normal", normal},
                                                          {"permutation", permutation},
                                                          {NULL, NULL}}};

static int from_seed(lua_State *L) {
    return push_stream(L, frm_key_from_seed((uint64_t)luaL_checkinteger(L, 1)));
}

void frm_open_random(lua_State *L) {
    lua_pushcfunction(L, from_seed);
    lua_setfield(L, -2, "stream");
}
