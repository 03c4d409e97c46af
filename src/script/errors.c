/* Errors point at the user's line, however deep in the library they arise. */
#include "script/binding.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool in_library(lua_State *L, const lua_Debug *frame) {
    const char *root = frm_host_of(L)->root;
    size_t length = strlen(root);
    return frame->source[0] == '@' && strncmp(frame->source + 1, root, length) == 0 &&
           frame->source[length + 1] == '/';
}

/* Pushes "file:line: " for the innermost frame that is the user's, or nothing but "". */
static const char *push_location(lua_State *L) {
    lua_Debug frame;
    for (int level = 0; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.currentline > 0 && !in_library(L, &frame))
            return lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
    }
    return lua_pushliteral(L, "");
}

void frm_raise(lua_State *L, const char *format, ...) {
    char text[FRM_ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    lua_pushfstring(L, "%s%s", push_location(L), text);
    lua_error(L);
    __builtin_unreachable();
}

static int fail(lua_State *L) {
    const char *text = luaL_checkstring(L, 1);
    lua_pushfstring(L, "%s%s", push_location(L), text);
    return lua_error(L);
}

/* Whether the message starts with a place outside the library. */
static bool names_a_user_line(const char *message) {
    const char *colon = strchr(message, ':');
    bool located = colon && colon[1] >= '0' && colon[1] <= '9';
    const char *library = strstr(message, "lua/frm/");
    return located && !(library && library < colon);
}

int frm_message_handler(lua_State *L) {
    if (lua_istable(L, 1) && lua_getfield(L, 1, "usage") == LUA_TBOOLEAN) {
        lua_settop(L, 1);
        return 1;
    }
    const char *message = luaL_tolstring(L, 1, NULL);
    if (!names_a_user_line(message))
        lua_pushfstring(L, "%s%s", push_location(L), message);
    return 1;
}

static int finish_entry(lua_State *L, int status, lua_KContext context) {
    (void)status, (void)context;
    return lua_gettop(L);
}

static void check_receiver(lua_State *L, int class) {
    if (lua_getmetatable(L, 1) && lua_rawequal(L, -1, class)) {
        lua_pop(L, 1);
        return;
    }
    lua_Debug frame;
    lua_getstack(L, 0, &frame);
    lua_getinfo(L, "n", &frame);
    lua_getfield(L, class, "__name");
    frm_raise(L, "call methods with a colon, as in %s:%s(...)", lua_tostring(L, -1),
              frame.name ? frame.name : "method");
}

static int run_entry(lua_State *L) {
    if (lua_istable(L, lua_upvalueindex(2)))
        check_receiver(L, lua_upvalueindex(2));
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, finish_entry);
    return lua_gettop(L);
}

/* `return frm.mse(a, b)` is a tail call, which drops the user's frame unless the callee is C.
 * Given a class too, the function is a method, and takes only an object of that class. */
static int entry(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, lua_iscfunction(L, 1) ? 1 : 2);
    if (lua_gettop(L) == 2)
        lua_pushcclosure(L, run_entry, 2);
    return 1;
}

void frm_open_errors(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"fail", fail}, {"entry", entry}, {"locate", frm_message_handler}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
