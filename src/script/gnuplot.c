/* Scripts for gnuplot, and the last touches to its pictures. */
#include "script/binding.h"

#include "figure/gnuplot.h"
#include "figure/raster.h"

#include <limits.h>

/* The font's name lasts as long as the table at `index`, which may be nil. */
static frm_page read_page(lua_State *L, int index) {
    if (lua_isnil(L, index))
        return (frm_page){0};
    luaL_checktype(L, index, LUA_TTABLE);
    return (frm_page){.width = frm_number_field(L, index, "width", 0),
                      .height = frm_number_field(L, index, "height", 0),
                      .dpi = frm_number_field(L, index, "dpi", 0),
                      .font_size = frm_number_field(L, index, "font_size", 0),
                      .font = frm_text_field(L, index, "font", NULL),
                      .columns =
                          (int)fmax(fmin(frm_number_field(L, index, "columns", 0), INT_MAX), 0)};
}

/* (figures, title or nil, format, output name or nil, page or nil) */
static int gnuplot_script(lua_State *L) {
    static const char *const formats[] = {"png", "svg", "pdf", NULL};
    lua_settop(L, 5);
    const char *title = luaL_optstring(L, 2, NULL), *output = luaL_optstring(L, 4, NULL);
    frm_format format = (frm_format)luaL_checkoption(L, 3, NULL, formats);
    frm_page page = read_page(L, 5);
    frm_arena *arena = NULL;
    int count = 0;
    const frm_figure *figures = frm_push_figures(L, &arena, &count);
    frm_buffer *script = frm_push_buffer(L);
    frm_require(L, !frm_gnuplot_page(script, figures, count, title, format, output, page));
    frm_arena_clear(arena);
    frm_push_buffer_text(L, script);
    return 1;
}

/* (the figures of all frames in turn, a title for each frame, page or nil) */
static int gnuplot_frames(lua_State *L) {
    lua_settop(L, 3);
    frm_page page = read_page(L, 3);
    frm_arena *arena = NULL;
    int count = 0, frames = 0;
    const frm_figure *figures = frm_push_figures(L, &arena, &count);
    const char *const *titles = frm_check_names(L, 2, arena, &frames);
    luaL_argcheck(L, frames > 0 && count % frames == 0, 2, "the frames must have as many panels");
    frm_buffer *script = frm_push_buffer(L);
    frm_require(L, !frm_gnuplot_frames(script, figures, count / frames, frames, titles, page));
    frm_arena_clear(arena);
    frm_push_buffer_text(L, script);
    return 1;
}

static int png_with_resolution(lua_State *L) {
    size_t length = 0;
    const char *png = luaL_checklstring(L, 1, &length);
    double dpi = luaL_checknumber(L, 2);
    frm_buffer *out = frm_push_buffer(L);
    frm_require(L, !frm_png_with_resolution(out, png, length, dpi));
    frm_push_buffer_text(L, out);
    return 1;
}

/* (pictures, the hundredths of a second that each stays, and that the last one does) */
static int gif_of_pngs(lua_State *L) {
    size_t length = 0;
    const char *pngs = luaL_checklstring(L, 1, &length);
    int delay = (int)luaL_checkinteger(L, 2), last_delay = (int)luaL_checkinteger(L, 3);
    frm_buffer *out = frm_push_buffer(L);
    frm_require(L, !frm_gif_of_pngs(out, pngs, length, delay, last_delay));
    frm_push_buffer_text(L, out);
    return 1;
}

void frm_open_gnuplot(lua_State *L) {
    static const luaL_Reg functions[] = {{"gnuplot_script", gnuplot_script},
                                         {"gnuplot_frames", gnuplot_frames},
                                         {"png_with_resolution", png_with_resolution},
                                         {"gif_of_pngs", gif_of_pngs},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
