/* A Lua state of our own: its memory, and calls into it. */
#include "script/binding.h"

#include "base/text.h"

#include <lualib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Most objects die young, so the collector is generational: it seldom walks the whole library. It
 * looks at the young ones whenever the heap has grown by this much. */
enum { YOUNG_PERCENT = 10 };

static int set_up(lua_State *L) {
    frm_host *host = lua_touserdata(L, 1);
    lua_gc(L, LUA_GCGEN, YOUNG_PERCENT, 0);
    luaL_openlibs(L);
    frm_open_core(L, host);
    frm_adapt_standard_library(L);
    lua_getglobal(L, "require");
    lua_pushliteral(L, "frm");
    lua_call(L, 1, 1);
    lua_setglobal(L, "frm");
    return 0;
}

/* Lua's heap counts against the context's limit. Shrinking must never fail. */
static void *allocate(void *user, void *block, size_t old_size, size_t size) {
    frm_context *ctx = user;
    size_t before = block ? old_size : 0,
           heap = atomic_load_explicit(&ctx->heap, memory_order_relaxed);
    if (size > before && (size > ctx->limit || ctx->used + heap - before + size > ctx->limit))
        return NULL;
    void *moved = size ? realloc(block, size) : NULL;
    if (size == 0)
        free(block);
    if (moved || size == 0)
        atomic_store_explicit(&ctx->heap, heap - before + size, memory_order_relaxed);
    return moved;
}

frm_host *frm_host_new(frm_context *ctx, const char *root) {
    frm_host *host = frm_allocate(ctx, 1, sizeof *host);
    if (!host)
        return NULL;
    *host = (frm_host){.ctx = ctx, .L = luaL_newstate(), .root = root};
    if (host->L) {
        ctx->heap +=
            (size_t)lua_gc(host->L, LUA_GCCOUNT) * 1024 + (size_t)lua_gc(host->L, LUA_GCCOUNTB);
        lua_setallocf(host->L, allocate, ctx);
        lua_pushcfunction(host->L, set_up);
        lua_pushlightuserdata(host->L, host);
        if (lua_pcall(host->L, 1, 0, 0) == LUA_OK)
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

void frm_host_plot_with(frm_host *host, frm_plotter *plotter) {
    host->plotter = plotter;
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
    if (reply.outcome == FRM_CALL_FAILED) /* if memory ran out, the message needs some */
        lua_gc(L, LUA_GCCOLLECT);
    if (lua_type(L, -1) == LUA_TSTRING) {
        size_t length = 0;
        const char *text = lua_tolstring(L, -1, &length);
        frm_append_printable(&reply.text, text, length, true);
        if (reply.outcome == FRM_CALL_FAILED && frm_is_memory_error(L, -1))
            frm_buffer_print(&reply.text, " (--max-memory is %zu MiB)",
                             frm_memory_limit(host->ctx) >> 20);
    } else if (lua_isboolean(L, -1) || lua_isnumber(L, -1)) {
        reply.number = lua_isboolean(L, -1) ? lua_toboolean(L, -1) : lua_tonumber(L, -1);
    }
    lua_settop(L, 0);
    return reply;
}
