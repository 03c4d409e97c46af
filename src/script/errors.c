/* Errors point at the user's line, however deep in the library they arise, and have kinds. */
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

/* Errors are strings, as scripts expect. The registry keeps the kind of the latest that has one. */
static const char failure_key = 0;
enum { FAILURE_MESSAGE = 1, FAILURE_KIND, FAILURE_ITEM, FAILURE_TEXT };

/* (message, kind, item, text) */
static int remember_failure(lua_State *L) {
    luaL_checktype(L, FAILURE_KIND, LUA_TSTRING);
    lua_settop(L, FAILURE_TEXT);
    lua_createtable(L, FAILURE_TEXT, 0);
    for (int field = FAILURE_MESSAGE; field <= FAILURE_TEXT; field++) {
        lua_pushvalue(L, field);
        lua_rawseti(L, -2, field);
    }
    lua_rawsetp(L, LUA_REGISTRYINDEX, &failure_key);
    return 0;
}

static _Noreturn void raise_kind(lua_State *L, const char *text, const char *kind, int64_t item) {
    luaL_checkstack(L, FAILURE_TEXT + 4, NULL);
    lua_pushfstring(L, "%s%s", push_location(L), text);
    if (kind) {
        lua_pushcfunction(L, remember_failure);
        lua_pushvalue(L, -2);
        lua_pushstring(L, kind);
        if (item)
            lua_pushinteger(L, item);
        else
            lua_pushnil(L);
        lua_pushstring(L, text);
        lua_call(L, FAILURE_TEXT, 0);
    }
    lua_error(L);
    __builtin_unreachable();
}

void frm_raise_context(lua_State *L) {
    static const char *const faults[] = {[FRM_FAULT_SINGULAR] = "singular",
                                         [FRM_FAULT_NOT_FINITE] = "not_finite",
                                         [FRM_FAULT_DIVERGED] = "diverged"};
    const frm_context *ctx = frm_context_of(L);
    const char *kind = faults[ctx->fault.kind];
    if (ctx->status == FRM_ERROR_MEMORY)
        kind = "memory";
    if (ctx->status == FRM_CANCELLED)
        kind = "cancelled";
    char text[FRM_ERROR_SIZE]; /* a finalizer may set another error meanwhile */
    memcpy(text, ctx->error, sizeof text);
    raise_kind(L, text, kind, ctx->fault.item);
}

void frm_raise_no_memory(lua_State *L, const char *doing) {
    frm_set_error(frm_context_of(L), FRM_ERROR_MEMORY, "out of memory %s", doing);
    frm_raise_context(L);
}

/* (text, kind or nil) */
static int fail(lua_State *L) {
    raise_kind(L, luaL_checkstring(L, 1), luaL_optstring(L, 2, NULL), 0);
}

/* Pushes the record of the error at `index`, if it is the one remembered; else nothing. */
static bool push_failure(lua_State *L, int index) {
    int message = lua_absindex(L, index);
    bool same = false;
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &failure_key) == LUA_TTABLE) {
        lua_rawgeti(L, -1, FAILURE_MESSAGE);
        same = lua_rawequal(L, -1, message);
        lua_pop(L, 1);
    }
    if (!same)
        lua_pop(L, 1);
    return same;
}

/* Lua gives its own lack of memory no mark but this one fixed value. */
static bool is_lua_memory_error(lua_State *L, int index) {
    return lua_type(L, index) == LUA_TSTRING &&
           strcmp(lua_tostring(L, index), "not enough memory") == 0;
}

bool frm_is_memory_error(lua_State *L, int index) {
    if (!push_failure(L, index))
        return is_lua_memory_error(L, index);
    lua_rawgeti(L, -1, FAILURE_KIND);
    bool memory = strcmp(lua_tostring(L, -1), "memory") == 0;
    lua_pop(L, 2);
    return memory;
}

/* (message) gives its kind, item and text, or nil. */
static int failure(lua_State *L) {
    lua_settop(L, 1);
    if (!push_failure(L, 1)) {
        lua_pushstring(L, is_lua_memory_error(L, 1) ? "memory" : NULL);
        return 1;
    }
    for (int field = FAILURE_KIND; field <= FAILURE_TEXT; field++)
        lua_rawgeti(L, 2, field);
    return FAILURE_TEXT - FAILURE_MESSAGE;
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
    if (push_failure(L, 1) || is_lua_memory_error(L, 1)) { /* rewording would lose its kind */
        lua_settop(L, 1);
        return 1;
    }
    const char *message = luaL_tolstring(L, 1, NULL);
    if (!names_a_user_line(message))
        lua_pushfstring(L, "%s%s", push_location(L), message);
    return 1;
}

void frm_open_errors(lua_State *L) {
    static const luaL_Reg functions[] = {{"fail", fail},
                                         {"failure", failure},
                                         {"remember_failure", remember_failure},
                                         {"locate", frm_message_handler},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
