/* Tensors in files. */
#include "script/binding.h"

static void release_set(void *set) {
    frm_named_tensors_free(set);
}

/* A tensor, or a table of them by name. */
static int read_tensors(lua_State *L) {
    static const frm_class class = {"tensors", sizeof(frm_named_tensors), release_set, NULL};
    frm_context *ctx = frm_context_of(L);
    const char *path = luaL_checkstring(L, 1);
    frm_buffer *file = frm_push_buffer(L);
    frm_require(L, !frm_read_file(path, file));
    frm_named_tensors *set = frm_push_object(L, &class);
    bool single = frm_npy_recognize(file->data, file->length), ok = false;
    if (single) {
        frm_value *value = frm_push_value(L);
        value->tensor = frm_npy_decode(ctx, file->data, file->length);
        ok = value->tensor != NULL;
    } else {
        bool is_npz = frm_npz_recognize(file->data, file->length);
        ok =
            !(is_npz ? frm_npz_decode : frm_safetensors_decode)(ctx, file->data, file->length, set);
        lua_newtable(L);
    }
    frm_buffer_free(file);
    if (!ok)
        frm_raise(L, "%s: %s", path, frm_error_text(ctx));
    for (int i = 0; i < set->count; i++) {
        frm_push_value(L)->tensor = frm_tensor_retain(set->items[i].tensor);
        lua_setfield(L, -2, set->items[i].name);
    }
    frm_named_tensors_free(set);
    return 1;
}

/* (path, "idx" or "cifar", the most rows) */
static int read_images(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    int cifar = luaL_checkoption(L, 2, NULL, (const char *const[]){"idx", "cifar", NULL});
    int64_t most = luaL_checkinteger(L, 3);
    frm_buffer *file = frm_push_buffer(L);
    frm_require(L, !frm_read_file(path, file));
    frm_value *value = frm_push_value(L);
    value->tensor =
        (cifar ? frm_cifar_decode : frm_idx_decode)(file->ctx, file->data, file->length, most);
    frm_buffer_free(file);
    if (!value->tensor)
        frm_raise(L, "%s: %s", path, frm_error_text(frm_context_of(L)));
    return 1;
}

static int write_buffer(lua_State *L, const char *path, frm_buffer *bytes) {
    frm_status status = frm_write_file(bytes->ctx, path, bytes->data, bytes->length);
    frm_buffer_free(bytes);
    frm_require(L, !status);
    return 0;
}

static int write_npy(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    const frm_array *array = frm_tensor_array(frm_check_tensor(L, 2));
    frm_buffer *bytes = frm_push_buffer(L);
    frm_require(L, !frm_npy_encode(bytes, array));
    return write_buffer(L, path, bytes);
}

/* (path, names, tensors) */
static int write_safetensors(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    frm_named_tensors set = {.count = frm_check_list(L, 2)};
    luaL_argcheck(L, frm_check_list(L, 3) == set.count, 3, "one tensor for each name");
    set.items = frm_push_scratch(L, (size_t)set.count, sizeof *set.items);
    luaL_checkstack(L, 2 * set.count + LUA_MINSTACK, NULL);
    for (int i = 0; i < set.count; i++) {
        lua_rawgeti(L, 2, i + 1);
        lua_rawgeti(L, 3, i + 1);
        set.items[i].name = luaL_checkstring(L, -2);
        set.items[i].tensor = frm_check_tensor(L, -1);
    }
    frm_buffer *bytes = frm_push_buffer(L);
    frm_require(L, !frm_safetensors_encode(bytes, &set));
    return write_buffer(L, path, bytes);
}

void frm_open_storage(lua_State *L) {
    static const luaL_Reg functions[] = {{"read_tensors", read_tensors},
                                         {"read_images", read_images},
                                         {"write_npy", write_npy},
                                         {"write_safetensors", write_safetensors},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
