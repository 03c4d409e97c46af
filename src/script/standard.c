/* Where stock Lua would not suit a program that owns the terminal and must be interruptible. */
#include "script/binding.h"

#include "base/platform.h"

#include <errno.h>
#include <locale.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HOOK_PERIOD = 1000 };

/* Once tripped it raises at every instruction, so that no pcall loop can outlast it. Any hook slows
 * all of Lua, so it is installed only when needed. */
static void check_interrupt(lua_State *L, lua_Debug *unused) {
    (void)unused;
    frm_host *host = frm_host_of(L);
    bool stop = frm_cancelled(host->ctx) || host->exiting;
    int period = stop ? 1 : HOOK_PERIOD;
    if (lua_gethookcount(L) != period) {
        lua_sethook(L, check_interrupt, LUA_MASKCOUNT, period);
        lua_sethook(host->L, check_interrupt, LUA_MASKCOUNT, period);
    }
    if (stop) {
        lua_pushliteral(L, "interrupted");
        lua_error(L);
    }
}

void frm_host_interrupt(frm_host *host) {
    frm_cancel(host->ctx);
    lua_sethook(host->L, check_interrupt, LUA_MASKCOUNT, 1);
}

void frm_host_watch_cancel(frm_host *host) {
    lua_sethook(host->L, check_interrupt, LUA_MASKCOUNT, HOOK_PERIOD);
}

/* A signal handler cannot tell which coroutine runs, so each inherits the hook from its maker. */
static int make_watched_coroutine(lua_State *L) {
    if (!lua_gethook(L))
        lua_sethook(L, check_interrupt, LUA_MASKCOUNT, HOOK_PERIOD);
    return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

static void watch_coroutines_of(lua_State *L, const char *maker) {
    lua_getfield(L, -1, maker);
    lua_pushcclosure(L, make_watched_coroutine, 1);
    lua_setfield(L, -2, maker);
}

/* The stock os.exit would leave the terminal in curses mode. */
static int exit_through_host(lua_State *L) {
    frm_host *host = frm_host_of(L);
    host->exit_status = lua_isboolean(L, 1) ? !lua_toboolean(L, 1) : (int)luaL_optinteger(L, 1, 0);
    host->exiting = true;
    check_interrupt(L, NULL);
    return 0;
}

/* The stock os.execute ignores Ctrl-C while it waits, so a loop over it could never be left. */
static int execute(lua_State *L) {
    char *arguments[] = {"sh", "-c", (char *)luaL_optstring(L, 1, "true"), NULL};
    pid_t child = 0;
    int status = -1,
        error = posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, frm_environment());
    while (!error && waitpid(child, &status, 0) < 0)
        error = errno == EINTR ? 0 : errno;
    frm_heed_interrupt(L, 0);
    errno = error;
    return luaL_execresult(L, status);
}

static int set_locale_but_numbers(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, 1);
    setlocale(LC_NUMERIC, "C");
    return 1;
}

/* Lua formats numbers by the locale, and a decimal comma would spoil every CSV file and script. */
void frm_keep_decimal_point(lua_State *L) {
    int top = lua_gettop(L);
    setlocale(LC_NUMERIC, "C");
    if (lua_getglobal(L, "os") == LUA_TTABLE && lua_getfield(L, -1, "setlocale") == LUA_TFUNCTION) {
        lua_pushcclosure(L, set_locale_but_numbers, 1);
        lua_setfield(L, -2, "setlocale");
    }
    lua_settop(L, top);
}

/* Keeps the system's folders of a search path, but none that is relative to the current one. */
static void set_search_path(lua_State *L, const char *name, const char *own) {
    lua_getfield(L, -1, name);
    luaL_Buffer path;
    const char *entry = lua_tostring(L, -1);
    luaL_buffinit(L, &path);
    luaL_addstring(&path, own);
    for (size_t length = 0; *entry; entry += length + (entry[length] == ';')) {
        length = strcspn(entry, ";");
        if (*entry == '/') {
            luaL_addstring(&path, luaL_bufflen(&path) ? ";" : "");
            luaL_addlstring(&path, entry, length);
        }
    }
    luaL_pushresult(&path);
    lua_setfield(L, -3, name);
    lua_pop(L, 1);
}

void frm_adapt_standard_library(lua_State *L) {
    const char *root = frm_host_of(L)->root;
    int top = lua_gettop(L);
    lua_getglobal(L, "coroutine");
    watch_coroutines_of(L, "create");
    watch_coroutines_of(L, "wrap");
    const char *own = lua_pushfstring(L, "%s/lua/?.lua;%s/lua/?/init.lua", root, root);
    lua_getglobal(L, "package");
    set_search_path(L, "path", own);
    set_search_path(L, "cpath", "");
    lua_getglobal(L, "os");
    lua_pushcfunction(L, exit_through_host);
    lua_setfield(L, -2, "exit");
    lua_pushcfunction(L, execute);
    lua_setfield(L, -2, "execute");
    lua_settop(L, top);
}
