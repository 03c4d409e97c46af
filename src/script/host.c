#include "script/binding.h"

#include "base/text.h"

#include <lualib.h>
#include <math.h>
#include <string.h>

enum { HOOK_PERIOD = 1000 };

/* Installed from the start, so that coroutines inherit it. Once tripped it raises at every
 * instruction, so that no pcall loop can outlast it. */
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

/* The stock os.exit would leave the terminal in curses mode. */
static int exit_through_host(lua_State *L) {
    frm_host *host = frm_host_of(L);
    host->exit_status = lua_isboolean(L, 1) ? !lua_toboolean(L, 1) : (int)luaL_optinteger(L, 1, 0);
    host->exiting = true;
    check_interrupt(L, NULL);
    return 0;
}

static int open_core(lua_State *L) {
    static void (*const parts[])(lua_State *) = {
        frm_open_errors, frm_open_values,  frm_open_convert, frm_open_ops,    frm_open_trace,
        frm_open_random, frm_open_linalg,  frm_open_stats,   frm_open_embed,  frm_open_trainer,
        frm_open_table,  frm_open_storage, frm_open_json,    frm_open_figure, frm_open_view,
        frm_open_system, frm_open_text};
    lua_newtable(L);
    for (int i = 0; i < FRM_COUNT(parts); i++)
        parts[i](L);
    lua_pushstring(L, frm_host_of(L)->root);
    lua_setfield(L, -2, "root");
    lua_pushstring(L, frm_version());
    lua_setfield(L, -2, "version");
    return 1;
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

static int set_up(lua_State *L) {
    const char *root = frm_host_of(L)->root;
    luaL_openlibs(L);
    const char *own = lua_pushfstring(L, "%s/lua/?.lua;%s/lua/?/init.lua", root, root);
    lua_getglobal(L, "package");
    set_search_path(L, "path", own);
    set_search_path(L, "cpath", "");
    lua_getglobal(L, "os");
    lua_pushcfunction(L, exit_through_host);
    lua_setfield(L, -2, "exit");
    luaL_requiref(L, "frm.core", open_core, false);
    lua_getglobal(L, "require");
    lua_pushliteral(L, "frm");
    lua_call(L, 1, 1);
    lua_setglobal(L, "frm");
    return 0;
}

frm_host *frm_host_new(frm_context *ctx, const char *root) {
    frm_host *host = frm_allocate(ctx, 1, sizeof *host);
    if (!host)
        return NULL;
    *host = (frm_host){.ctx = ctx, .L = luaL_newstate(), .root = root};
    if (host->L) {
        *(frm_host **)lua_getextraspace(host->L) = host;
        lua_sethook(host->L, check_interrupt, LUA_MASKCOUNT, HOOK_PERIOD);
        lua_pushcfunction(host->L, set_up);
        if (lua_pcall(host->L, 0, 0, 0) == LUA_OK)
            return host;
    }
    frm_set_error(ctx, FRM_ERROR_SYSTEM, "cannot load the Lua library: %s",
                  host->L ? lua_tostring(host->L, -1) : "out of memory");
    frm_host_free(host);
    return NULL;
}

void frm_host_free(frm_host *host) {
    if (host && host->L)
        lua_close(host->L);
    frm_free(host);
}

frm_context *frm_host_context(const frm_host *host) {
    return host->ctx;
}

void frm_host_listen(frm_host *host, frm_listener listener) {
    host->listener = listener;
}

const char *frm_lua_version(void) {
    return LUA_VERSION_MAJOR "." LUA_VERSION_MINOR "." LUA_VERSION_RELEASE;
}

static int dispatch(lua_State *L) {
    const frm_request *request = lua_touserdata(L, 1);
    frm_require(L, !frm_check_cancel(frm_context_of(L)));
    luaL_checkstack(L, request->count + 4, "too many arguments");
    lua_getglobal(L, "require");
    lua_pushstring(L, request->module);
    lua_call(L, 1, 1);
    lua_getfield(L, -1, request->function);
    for (int i = 0; i < request->count; i++)
        lua_pushstring(L, request->arguments[i]);
    lua_call(L, request->count, 1);
    return 1;
}

frm_reply frm_host_call(frm_host *host, frm_request request) {
    lua_State *L = host->L;
    frm_reply reply = {FRM_CALL_DONE, NAN, {.ctx = host->ctx}};
    lua_settop(L, 0);
    lua_pushcfunction(L, frm_message_handler);
    lua_pushcfunction(L, dispatch);
    lua_pushlightuserdata(L, &request);
    if (lua_pcall(L, 1, 1, 1) != LUA_OK) {
        reply.outcome = frm_cancelled(host->ctx) ? FRM_CALL_INTERRUPTED : FRM_CALL_FAILED;
        if (lua_istable(L, -1)) { /* the handler lets only usage errors through as tables */
            reply.outcome = FRM_CALL_MISUSED;
            lua_rawgeti(L, -1, 1);
        }
    }
    if (host->exiting) {
        host->exiting = false;
        return (frm_reply){FRM_CALL_EXITED, host->exit_status, reply.text};
    }
    if (lua_type(L, -1) == LUA_TSTRING) {
        size_t length = 0;
        const char *text = lua_tolstring(L, -1, &length);
        frm_append_printable(&reply.text, text, length, true);
    } else if (lua_isboolean(L, -1) || lua_isnumber(L, -1)) {
        reply.number = lua_isboolean(L, -1) ? lua_toboolean(L, -1) : lua_tonumber(L, -1);
    }
    lua_settop(L, 0);
    return reply;
}
