/* `require "frm"` for a stock Lua: the module lib/lua/5.4/frm.so, which finds share/frmlab from its
 * own place. */
#include "script/binding.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

int luaopen_frm(lua_State *L);

typedef struct {
    frm_host host;
    char root[PATH_MAX];
} guest;

/* Made before every other object of the module, so finalized after them. */
static int release(lua_State *L) {
    frm_context_free(((guest *)lua_touserdata(L, 1))->host.ctx);
    return 0;
}

static void find_root(lua_State *L, char *root) {
    static const char marker = 0;
    char own[PATH_MAX];
    Dl_info found;
    if (!dladdr(&marker, &found) || !realpath(found.dli_fname, own))
        luaL_error(L, "frm: cannot tell where this module is");
    *strrchr(own, '/') = '\0';
    if (!realpath(lua_pushfstring(L, "%s/../../../share/frmlab", own), root))
        luaL_error(L, "frm: cannot find %s", lua_tostring(L, -1));
}

int luaopen_frm(lua_State *L) {
    guest *self = lua_newuserdatauv(L, sizeof *self, 0);
    *self = (guest){.host = {.L = L, .root = self->root}};
    find_root(L, self->root);
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushcfunction(L, release);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_setfield(L, LUA_REGISTRYINDEX, "frm.guest");
    self->host.ctx = frm_context_new();
    if (!self->host.ctx)
        return luaL_error(L, "frm: out of memory");

    lua_getglobal(L, "package");
    lua_pushfstring(L, "%s/lua/?.lua;%s/lua/?/init.lua;", self->root, self->root);
    lua_getfield(L, -2, "path");
    lua_concat(L, 2);
    lua_setfield(L, -2, "path");
    frm_open_core(L, &self->host);
    if (luaL_loadfilex(L, lua_pushfstring(L, "%s/lua/frm/init.lua", self->root), "t") != LUA_OK)
        return lua_error(L);
    lua_call(L, 0, 1);
    return 1;
}
