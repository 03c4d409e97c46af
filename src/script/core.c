/* The module frm.core, put together from its parts. */
#include "script/binding.h"

#include "base/platform.h"

static const char host_key = 0;

frm_host *frm_host_of(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &host_key);
    frm_host *host = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return host;
}

static int open_core(lua_State *L) {
    static void (*const parts[])(lua_State *) = {
        frm_open_errors,  frm_open_entry,  frm_open_values,  frm_open_convert, frm_open_ops,
        frm_open_trace,   frm_open_random, frm_open_linalg,  frm_open_stats,   frm_open_embed,
        frm_open_trainer, frm_open_table,  frm_open_storage, frm_open_json,    frm_open_figure,
        frm_open_view,    frm_open_system, frm_open_text,    frm_open_gnuplot, frm_open_window};
    lua_newtable(L);
    for (int i = 0; i < FRM_COUNT(parts); i++)
        parts[i](L);
    frm_set_text(L, "root", frm_host_of(L)->root);
    frm_set_text(L, "program", frm_program_name());
    frm_set_text(L, "sha256_command", FRM_SHA256_COMMAND);
    frm_set_text(L, "version", frm_version());
    return 1;
}

void frm_open_core(lua_State *L, frm_host *host) {
    lua_pushlightuserdata(L, host);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &host_key);
    frm_keep_decimal_point(L);
    luaL_requiref(L, "frm.core", open_core, false);
    lua_pop(L, 1);
}
