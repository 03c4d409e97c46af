/* Runs the parsers that are written in Lua, and tells libFuzzer which of their lines ran. */
#include "fuzz.h"

#include "script/binding.h"

__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t counters[1 << 16];

static void count_line(lua_State *L, lua_Debug *frame) {
    static unsigned previous;
    unsigned line = (unsigned)frame->currentline;
    (void)L;
    counters[(previous * 509 + line) % sizeof counters]++;
    previous = line;
}

void fuzz_in_lua(frm_context *ctx, const char *name, const char *bytes, size_t length) {
    static frm_host *host;
    if (!host) {
        host = frm_host_new(ctx, SOURCE_FOLDER);
        EXPECT(host);
        if (luaL_dofile(host->L, SOURCE_FOLDER "/tests/fuzz/targets.lua"))
            fuzz_fail(lua_tostring(host->L, -1));
        lua_sethook(host->L, count_line, LUA_MASKLINE, 0);
    }
    lua_getfield(host->L, -1, name);
    lua_pushlstring(host->L, bytes, length);
    if (lua_pcall(host->L, 1, 0, 0) != LUA_OK)
        fuzz_fail(lua_tostring(host->L, -1));
}
