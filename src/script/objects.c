/* Userdata that own C resources, and the fields of tables. */
#include "script/binding.h"

#include <limits.h>
#include <string.h>

enum { COLLECTOR_SLACK = 2 << 20 };

static int finalize(lua_State *L) {
    const frm_class *class = lua_touserdata(L, lua_upvalueindex(1));
    void *object = frm_check_object(L, 1, class);
    if (class->release)
        class->release(object);
    memset(object, 0, class->size);
    return 0;
}

void *frm_push_object(lua_State *L, const frm_class *class) {
    void *object = memset(lua_newuserdatauv(L, class->size, 1), 0, class->size);
    if (luaL_newmetatable(L, class->name)) {
        lua_pushlightuserdata(L, (void *)class);
        lua_pushcclosure(L, finalize, 1);
        lua_setfield(L, -2, "__gc");
        lua_pushstring(L, class->name);
        lua_setfield(L, -2, "__metatable");
        lua_newtable(L);
        if (class->methods)
            luaL_setfuncs(L, class->methods, 0);
        lua_setfield(L, -2, "__index");
    }
    lua_setmetatable(L, -2);
    return object;
}

void *frm_check_object(lua_State *L, int index, const frm_class *class) {
    void *object = luaL_testudata(L, index, class->name);
    if (!object)
        frm_raise(L, "expected a %s, but got %s (call methods with a colon)", class->name,
                  luaL_typename(L, index));
    return object;
}

static void release_buffer(void *buffer) {
    frm_buffer_free(buffer);
}

frm_buffer *frm_push_buffer(lua_State *L) {
    static const frm_class class = {"buffer", sizeof(frm_buffer), release_buffer, NULL};
    frm_buffer *buffer = frm_push_object(L, &class);
    buffer->ctx = frm_context_of(L);
    return buffer;
}

void frm_push_buffer_text(lua_State *L, frm_buffer *buffer) {
    frm_require(L, !buffer->failed);
    lua_pushlstring(L, frm_buffer_text(buffer), buffer->length);
    frm_buffer_free(buffer);
}

void *frm_push_scratch(lua_State *L, size_t count, size_t size) {
    if (count > frm_memory_limit(frm_context_of(L)) / size)
        frm_require(L, !frm_fail(frm_context_of(L), FRM_ERROR_MEMORY,
                                 "out of memory: %zu items are too many", count));
    return memset(lua_newuserdatauv(L, count * size, 0), 0, count * size);
}

void frm_pace_collector(lua_State *L) {
    frm_host *host = frm_host_of(L);
    if (frm_memory_used(host->ctx) <= host->collect_at)
        return;
    lua_gc(L, LUA_GCSTEP, 0); /* the young objects alone, which is usually enough */
    if (frm_memory_used(host->ctx) <= host->collected_enough)
        return;
    lua_gc(L, LUA_GCCOLLECT);
    size_t used = frm_memory_used(host->ctx), heap = (size_t)lua_gc(L, LUA_GCCOUNT) << 10;
    size_t limit = frm_memory_limit(host->ctx), room = limit - FRM_MIN(limit, used + heap);
    size_t allowance = FRM_MIN((used + heap) / 2 + COLLECTOR_SLACK, room / 4);
    host->collect_at = used + allowance;
    host->collected_enough = used + allowance / 2;
}

bool frm_worth_trying(lua_State *L, int attempt) {
    if (attempt != 1 || frm_error_status(frm_context_of(L)) != FRM_ERROR_MEMORY)
        return attempt == 0;
    lua_gc(L, LUA_GCCOLLECT);
    return true;
}

static bool push_field(lua_State *L, int index, const char *name, int type) {
    int found = lua_getfield(L, index, name);
    if (found != type && found != LUA_TNIL)
        frm_raise(L, "%s must be a %s, not a %s", name, lua_typename(L, type),
                  lua_typename(L, found));
    return found == type;
}

double frm_number_field(lua_State *L, int index, const char *name, double fallback) {
    double value = push_field(L, index, name, LUA_TNUMBER) ? lua_tonumber(L, -1) : fallback;
    lua_pop(L, 1);
    return value;
}

const char *frm_text_field(lua_State *L, int index, const char *name, const char *fallback) {
    const char *text = push_field(L, index, name, LUA_TSTRING) ? lua_tostring(L, -1) : fallback;
    lua_pop(L, 1);
    return text;
}

bool frm_flag_field(lua_State *L, int index, const char *name) {
    bool flag = push_field(L, index, name, LUA_TBOOLEAN) && lua_toboolean(L, -1);
    lua_pop(L, 1);
    return flag;
}

void frm_set_integer(lua_State *L, const char *name, int64_t value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, name);
}

void frm_set_number(lua_State *L, const char *name, double value) {
    lua_pushnumber(L, value);
    lua_setfield(L, -2, name);
}

void frm_set_flag(lua_State *L, const char *name, bool value) {
    lua_pushboolean(L, value);
    lua_setfield(L, -2, name);
}

void frm_set_text(lua_State *L, const char *name, const char *text) {
    lua_pushstring(L, text);
    lua_setfield(L, -2, name);
}

int frm_check_list(lua_State *L, int index) {
    if (!lua_istable(L, index) || lua_rawlen(L, index) > INT_MAX)
        frm_raise(L, "expected a list, but got %s", luaL_typename(L, index));
    return (int)lua_rawlen(L, index);
}
