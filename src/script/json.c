/* JSON through Jansson. frm/json.lua decides what is an array and in what order keys come. */
#include "script/binding.h"

#include "base/text.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum { DEEPEST = 100 };

static void release_document(void *root) {
    json_decref(*(json_t **)root);
}

static const frm_class document_class = {"JSON document", sizeof(json_t *), release_document, NULL};

static json_t *new_json(lua_State *L) {
    switch (lua_type(L, -1)) {
    case LUA_TBOOLEAN: return json_boolean(lua_toboolean(L, -1));
    case LUA_TSTRING: return json_stringn(lua_tostring(L, -1), lua_rawlen(L, -1));
    case LUA_TTABLE: return frm_flag_field(L, -1, "object") ? json_object() : json_array();
    case LUA_TNUMBER:
        if (lua_isinteger(L, -1))
            return json_integer(lua_tointeger(L, -1));
        return isfinite(lua_tonumber(L, -1)) ? json_real(lua_tonumber(L, -1)) : json_null();
    default: return json_null();
    }
}

/* An object is a list of keys and values in turn, with `object` set. Each value joins its parent
 * before it is filled, so the root owns everything when an error unwinds. */
static void attach(lua_State *L, json_t *parent, const char *key, int depth) {
    if (depth > DEEPEST)
        frm_raise(L, "json: tables are nested too deeply");
    luaL_checkstack(L, 4, NULL);
    frm_heed_interrupt(L, (int64_t)json_array_size(parent));
    if ((key && !frm_utf8_valid(key, strlen(key))) ||
        (lua_type(L, -1) == LUA_TSTRING && !frm_utf8_valid(lua_tostring(L, -1), lua_rawlen(L, -1))))
        frm_raise(L, "json: a text is not valid UTF-8");
    json_t *value = new_json(L);
    if (key ? json_object_set_new(parent, key, value) : json_array_append_new(parent, value))
        frm_raise_no_memory(L, "writing JSON");
    int count = lua_istable(L, -1) ? frm_check_list(L, -1) : 0, top = lua_gettop(L);
    for (int i = 1; i <= count; i++, lua_settop(L, top)) {
        const char *name = NULL;
        if (json_is_object(value) && lua_rawgeti(L, top, i++) == LUA_TSTRING)
            name = lua_tostring(L, -1);
        lua_rawgeti(L, top, i);
        attach(L, value, name, depth + 1);
    }
}

static int write_part(const char *bytes, size_t length, void *user) {
    frm_buffer *text = user;
    frm_buffer_append(text, bytes, length);
    return text->failed || frm_cancelled(text->ctx) ? -1 : 0;
}

static int encode(lua_State *L) {
    size_t digits = (size_t)luaL_optinteger(L, 2, 17);
    lua_settop(L, 1);
    json_t **root = frm_push_object(L, &document_class);
    frm_buffer *text = frm_push_buffer(L);
    *root = json_array();
    lua_pushvalue(L, 1);
    attach(L, *root, NULL, 0);
    size_t flags =
        JSON_ENCODE_ANY | JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(digits);
    if (json_dump_callback(json_array_get(*root, 0), write_part, text, flags) != 0) {
        frm_heed_interrupt(L, 0);
        frm_raise_no_memory(L, "writing JSON");
    }
    json_array_clear(*root);
    frm_push_buffer_text(L, text);
    return 1;
}

static void push_json(lua_State *L, json_t *value) {
    luaL_checkstack(L, 4, NULL);
    if (json_is_object(value)) {
        lua_newtable(L);
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
            push_json(L, json_object_iter_value(at));
            lua_setfield(L, -2, json_object_iter_key(at));
        }
    } else if (json_is_array(value)) {
        lua_newtable(L);
        for (size_t i = 0; i < json_array_size(value); i++) {
            frm_heed_interrupt(L, (int64_t)i + 1);
            push_json(L, json_array_get(value, i));
            lua_rawseti(L, -2, (lua_Integer)i + 1);
        }
    } else if (json_is_string(value)) {
        lua_pushlstring(L, json_string_value(value), json_string_length(value));
    } else if (json_is_integer(value)) {
        lua_pushinteger(L, json_integer_value(value));
    } else if (json_is_real(value)) {
        lua_pushnumber(L, json_real_value(value));
    } else if (json_is_boolean(value)) {
        lua_pushboolean(L, json_is_true(value));
    } else {
        lua_pushnil(L);
    }
}

typedef struct {
    const frm_context *ctx;
    const char *text;
    size_t left;
} source;

static size_t read_part(void *part, size_t room, void *user) {
    source *from = user;
    size_t length = frm_cancelled(from->ctx) ? 0 : FRM_MIN(room, from->left);
    memcpy(part, from->text, length);
    from->text += length;
    from->left -= length;
    return length;
}

/* (text, the name of its file or nil) */
static int decode(lua_State *L) {
    const char *name = luaL_optstring(L, 2, "");
    source from = {frm_context_of(L)};
    from.text = luaL_checklstring(L, 1, &from.left);
    source again = from;
    const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
    json_t **root = frm_push_object(L, &document_class);
    json_error_t error;
    errno = 0; /* Jansson reports a failed allocation as bad syntax */
    *root = json_load_callback(read_part, &from, flags, &error);
    if (!*root && json_error_code(&error) == json_error_numeric_overflow) /* an integer of 1e30 */
        *root = json_load_callback(read_part, &again, flags | JSON_DECODE_INT_AS_REAL, &error);
    if (errno == ENOMEM)
        frm_raise_no_memory(L, "reading JSON");
    frm_heed_interrupt(L, 0);
    if (!*root)
        frm_raise(L, "%s%sjson: line %d, column %d: %s", name, *name ? ": " : "", error.line,
                  error.column, error.text);
    push_json(L, *root);
    release_document(root); /* the collector does not know its size */
    *root = NULL;
    return 1;
}

void frm_open_json(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"json_encode", encode}, {"json_decode", decode}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
