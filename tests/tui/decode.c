/* A Lua module: the pictures of kitty's protocol and of sixel, back as three bytes a pixel. It
 * follows the two specifications, and shares no code with the encoders. */
#include <lauxlib.h>
#include <lua.h>
#include <zlib.h>

#include <stdlib.h>
#include <string.h>

enum { REGISTERS = 256, BAND = 6, RGB_SYSTEM = 2 };

int luaopen_decode(lua_State *L);

/* (base64 of deflated bytes, their number) */
static int kitty(lua_State *L) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = 0, count = 0;
    const char *text = luaL_checklstring(L, 1, &length);
    uLongf expected = (uLongf)luaL_checkinteger(L, 2), size = expected;
    luaL_argcheck(L, length % 4 == 0, 1, "base64 comes in fours");
    unsigned char *deflated = lua_newuserdatauv(L, length + size, 0), *bytes = deflated + length;
    for (unsigned bits = 0, held = 0; *text && *text != '='; text++) {
        const char *digit = strchr(digits, *text);
        luaL_argcheck(L, digit, 1, "not base64");
        bits = (bits & 0xFF) << 6 | (unsigned)(digit - digits);
        held += 6;
        if (held >= 8)
            deflated[count++] = (unsigned char)(bits >> (held -= 8));
    }
    luaL_argcheck(L, uncompress(bytes, &size, deflated, count) == Z_OK && size == expected, 1,
                  "it does not inflate to its size");
    lua_pushlstring(L, (const char *)bytes, size);
    return 1;
}

typedef struct {
    long width, height, x, y, color, painted;
    char registers[REGISTERS][3], defined[REGISTERS];
    char *pixels;
} easel;

static const char *read_color(lua_State *L, easel *self, const char *text) {
    char *end = NULL;
    self->color = strtol(text, &end, 10);
    luaL_argcheck(L, self->color >= 0 && self->color < REGISTERS, 1, "no such register");
    if (*end != ';')
        return end;
    luaL_argcheck(L, strtol(end + 1, &end, 10) == RGB_SYSTEM, 1, "not RGB");
    for (int i = 0; i < 3; i++)
        self->registers[self->color][i] = (char)((strtol(end + 1, &end, 10) * 255 + 50) / 100);
    self->defined[self->color] = 1;
    return end;
}

static void paint_column(lua_State *L, easel *self, int bits) {
    for (int i = 0; i < BAND; i++) {
        if (!(bits >> i & 1))
            continue;
        luaL_argcheck(L, self->x < self->width && self->y + i < self->height, 1, "it spills over");
        luaL_argcheck(L, self->defined[self->color], 1, "a colour is not defined");
        long pixel = (self->y + i) * self->width + self->x;
        memcpy(self->pixels + 3 * pixel, self->registers[self->color], 3);
        self->painted++;
    }
    self->x++;
}

/* (what follows the raster attributes, width, height) */
static int sixel(lua_State *L) {
    const char *text = luaL_checkstring(L, 1);
    easel self = {luaL_checkinteger(L, 2), luaL_checkinteger(L, 3)};
    size_t size = 3 * (size_t)self.width * (size_t)self.height;
    self.pixels = lua_newuserdatauv(L, size, 0);
    for (long repeats = 1; *text;) {
        char code = *text++, *end = NULL;
        if (code == '#') {
            text = read_color(L, &self, text);
        } else if (code == '!') {
            repeats = strtol(text, &end, 10);
            text = end;
        } else if (code == '$' || code == '-') {
            self.x = 0;
            self.y += code == '-' ? BAND : 0;
        } else {
            luaL_argcheck(L, code >= '?' && code <= '~', 1, "not a sixel");
            for (; repeats > 0; repeats--)
                paint_column(L, &self, code - '?');
            repeats = 1;
        }
    }
    luaL_argcheck(L, self.painted == self.width * self.height, 1, "not each pixel is painted once");
    lua_pushlstring(L, self.pixels, size);
    return 1;
}

int luaopen_decode(lua_State *L) {
    static const luaL_Reg functions[] = {{"kitty", kitty}, {"sixel", sixel}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
