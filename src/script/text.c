#include "script/binding.h"

#include "base/text.h"
#include "frm/io.h"

#include <limits.h>
#include <string.h>

static int printable(lua_State *L) {
    size_t length = 0;
    const char *text = luaL_checklstring(L, 1, &length);
    bool keep_layout = lua_toboolean(L, 2);
    frm_buffer *clean = frm_push_buffer(L);
    frm_append_printable(clean, text, length, keep_layout);
    frm_push_buffer_text(L, clean);
    return 1;
}

static int base64(lua_State *L) {
    size_t length = 0;
    const char *bytes = luaL_checklstring(L, 1, &length);
    frm_buffer *digits = frm_push_buffer(L);
    frm_append_base64(digits, (const unsigned char *)bytes, length);
    frm_push_buffer_text(L, digits);
    return 1;
}

/* (text, uncased) */
static int split_words(lua_State *L) {
    size_t length = 0;
    const char *text = luaL_checklstring(L, 1, &length);
    frm_word_rules rules = {.lower_case = lua_toboolean(L, 2),
                            .strip_accents = lua_toboolean(L, 3),
                            .split_ideographs = lua_toboolean(L, 4)};
    frm_buffer *words = frm_push_buffer(L);
    frm_require(L, !frm_split_words_by(words, text, length, rules));
    frm_push_buffer_text(L, words);
    return 1;
}

static int width(lua_State *L) {
    lua_pushinteger(L, frm_text_width(luaL_checkstring(L, 1)));
    return 1;
}

/* The name in a list that `typed` most likely meant, or nil. */
static int nearest(lua_State *L) {
    const char *typed = luaL_checkstring(L, 1);
    int count = frm_check_list(L, 2), best = INT_MAX;
    lua_settop(L, 2);
    lua_pushnil(L);
    for (int i = 1; i <= count; i++, lua_settop(L, 3)) {
        if (lua_rawgeti(L, 2, i) != LUA_TSTRING)
            continue;
        int distance = frm_edit_distance(typed, lua_tostring(L, -1));
        if (distance < best && frm_near_miss(typed, distance)) {
            best = distance;
            lua_replace(L, 3);
        }
    }
    return 1;
}

/* An order for the keys of a table. Lua's own `<` would order strings by the locale. */
static int precedes(lua_State *L) {
    lua_settop(L, 2);
    if (lua_type(L, 1) != lua_type(L, 2))
        lua_pushboolean(L, strcmp(luaL_typename(L, 1), luaL_typename(L, 2)) < 0);
    else if (lua_type(L, 1) != LUA_TSTRING)
        lua_pushboolean(L, lua_compare(L, 1, 2, LUA_OPLT));
    else {
        size_t first = lua_rawlen(L, 1), second = lua_rawlen(L, 2);
        int order = memcmp(lua_tostring(L, 1), lua_tostring(L, 2), FRM_MIN(first, second));
        lua_pushboolean(L, order ? order < 0 : first < second);
    }
    return 1;
}

void frm_open_text(lua_State *L) {
    static const luaL_Reg functions[] = {{"printable", printable},
                                         {"split_words", split_words},
                                         {"width", width},
                                         {"nearest", nearest},
                                         {"precedes", precedes},
                                         {"base64", base64},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
