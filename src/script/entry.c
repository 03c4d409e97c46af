/* The way into every public function: the receiver of a method, and arguments too many. */
#include "script/binding.h"

#include <limits.h>
#include <string.h>

enum { ENTRY_FUNCTION = 1, ENTRY_CLASS, ENTRY_MOST }; /* upvalues */

/* The library offers its callbacks more than they need: an index, or a random stream. */
static bool called_by_library(lua_State *L) {
    lua_Debug caller;
    if (!lua_getstack(L, 1, &caller) || !lua_getinfo(L, "S", &caller) || *caller.source != '@')
        return false;
    const char *root = frm_host_of(L)->root, *path = caller.source + 1;
    size_t length = strlen(root);
    return strncmp(path, root, length) == 0 && strncmp(path + length, "/lua/", 5) == 0;
}

static bool is_random_stream(lua_State *L, int index) {
    if (luaL_getmetafield(L, index, "__name") == LUA_TNIL)
        return false;
    bool is_stream = lua_type(L, -1) == LUA_TSTRING && strcmp(lua_tostring(L, -1), "rng") == 0;
    lua_pop(L, 1);
    return is_stream;
}

void frm_refuse_surplus(lua_State *L, int most) {
    int given = lua_gettop(L);
    while (given > most && lua_isnil(L, given))
        given--;
    if (given == most || called_by_library(L))
        return;
    lua_Debug frame;
    lua_getstack(L, 0, &frame);
    lua_getinfo(L, "n", &frame);
    bool is_method = strcmp(frame.namewhat, "method") == 0;
    if (most == 1 && given == 2 && !is_method) {
        /* Lua repeats the operand of a unary operator, and any layer may be called as f(x, rng). */
        bool is_operator = strcmp(frame.namewhat, "metamethod") == 0 ||
                           (lua_istable(L, 1) && lua_rawequal(L, 1, 2));
        if (is_operator || is_random_stream(L, 2))
            return;
    }
    const char *name = frame.name ? frame.name : "this function";
    int taken = most - is_method;
    if (taken <= 0)
        frm_raise(L, "%s takes no arguments, but was given %d", name, given - is_method);
    frm_raise(L, "%s takes at most %d argument%s, but was given %d", name, taken,
              taken == 1 ? "" : "s", given - is_method);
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
    if (lua_istable(L, lua_upvalueindex(ENTRY_CLASS)))
        check_receiver(L, lua_upvalueindex(ENTRY_CLASS));
    frm_limit_arguments(L, (int)lua_tointeger(L, lua_upvalueindex(ENTRY_MOST)));
    lua_pushvalue(L, lua_upvalueindex(ENTRY_FUNCTION));
    lua_insert(L, 1);
    lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, finish_entry);
    return lua_gettop(L);
}

/* `return frm.mse(a, b)` is a tail call, which drops the user's frame unless the callee is C.
 * Given a class too, the function is a method, and takes only an object of that class. A function
 * that is in C already limits its own arguments. */
static int entry(lua_State *L) {
    luaL_checktype(L, ENTRY_FUNCTION, LUA_TFUNCTION);
    if (lua_iscfunction(L, ENTRY_FUNCTION)) {
        lua_settop(L, ENTRY_FUNCTION);
        return 1;
    }
    lua_settop(L, ENTRY_CLASS);
    lua_Debug definition;
    lua_pushvalue(L, ENTRY_FUNCTION);
    lua_getinfo(L, ">u", &definition);
    lua_pushinteger(L, definition.isvararg ? INT_MAX : definition.nparams);
    lua_pushcclosure(L, run_entry, ENTRY_MOST);
    return 1;
}

void frm_open_entry(lua_State *L) {
    lua_pushcfunction(L, entry);
    lua_setfield(L, -2, "entry");
}
