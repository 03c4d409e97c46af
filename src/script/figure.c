/* Figures, from the tables that frm.figure has checked. */
#include "script/binding.h"

#include "base/text.h"
#include "figure/style.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Each in the order of its enum. A solid line comes before the patterns of frm_dash. */
static const char *const line_styles[] = {"solid", "dashed", "dotted", "dash-dot", NULL};
static const char *const alignments[] = {"left", "center", "right", NULL};
static const char *const legends[] = {
    "auto", "none", "below", "right", "top-left", "top-right", "bottom-left", "bottom-right", NULL};

/* The place of a field's value among `names`, and 0 without one. */
static int choice_field(lua_State *L, int index, const char *name, const char *const *names) {
    lua_getfield(L, index, name);
    int choice = luaL_checkoption(L, -1, names[0], names);
    lua_pop(L, 1);
    return choice;
}

static const char *copy_text(lua_State *L, int index, const char *name, frm_arena *arena) {
    const char *text = frm_text_field(L, index, name, NULL);
    const char *copy = text ? frm_arena_text(arena, text, strlen(text)) : NULL;
    frm_require(L, copy || !text);
    return copy;
}

static frm_numbers copy_numbers(lua_State *L, int index, const char *name, frm_arena *arena) {
    frm_numbers numbers = {0};
    if (lua_getfield(L, index, name) != LUA_TNIL) {
        const frm_array *array = frm_tensor_array(frm_check_tensor(L, -1));
        numbers.count = (size_t)frm_shape_count(&array->shape);
        double *values = frm_arena_take(arena, numbers.count, sizeof *values);
        frm_require(L, values);
        if (array->dtype == FRM_F64 && numbers.count > 0)
            memcpy(values, array->data, numbers.count * sizeof *values);
        for (size_t i = 0; array->dtype == FRM_F32 && i < numbers.count; i++)
            values[i] = ((const float *)array->data)[i];
        numbers.values = values;
    }
    lua_pop(L, 1);
    return numbers;
}

static frm_color read_color(lua_State *L, int index) {
    frm_color color = FRM_COLOR_TEXT;
    int type = lua_getfield(L, index, "color");
    if (type == LUA_TNUMBER)
        color = frm_series_color(lua_tonumber(L, -1));
    if (type == LUA_TSTRING && *lua_tostring(L, -1) == '#')
        color = FRM_COLOR_RGB | (strtoul(lua_tostring(L, -1) + 1, NULL, 16) & 0xFFFFFF);
    for (frm_color i = 0; type == LUA_TSTRING && i < FRM_COLOR_SERIES; i++)
        if (strcmp(frm_color_styles[i].name, lua_tostring(L, -1)) == 0)
            color = i;
    lua_pop(L, 1);
    return color;
}

/* A method's lines and points get its marker unless they ask for another. */
static frm_marker read_marker(lua_State *L, int index, const frm_layer *layer) {
    const char *name = frm_text_field(L, index, "marker", "");
    for (int i = 0; i < FRM_MARKERS; i++)
        if (strcmp(frm_marker_styles[i].name, name) == 0)
            return (frm_marker)i;
    bool marked = layer->kind == FRM_LAYER_LINE || layer->kind == FRM_LAYER_POINTS;
    bool named = !(layer->color & FRM_COLOR_RGB);
    return marked && named && !layer->arrow ? frm_color_styles[layer->color].marker
                                            : FRM_MARKER_NONE;
}

static void read_style(lua_State *L, int index, frm_layer *layer) {
    int line_style = choice_field(L, index, "style", line_styles);
    layer->dashed = line_style > 0 || frm_flag_field(L, index, "dashed");
    layer->dash = line_style > 0 ? (frm_dash)(line_style - 1) : FRM_DASH_DASHES;
    layer->width = frm_number_field(L, index, "width", 0);
    layer->size = frm_number_field(L, index, "size", 0);
    layer->arrow = frm_flag_field(L, index, "arrow");
    layer->align = (frm_text_align)choice_field(L, index, "align", alignments);
    layer->background = frm_flag_field(L, index, "background");
    layer->filled = frm_flag_field(L, index, "filled");
    layer->detail = frm_flag_field(L, index, "detail");
    layer->color = read_color(L, index);
    layer->marker = read_marker(L, index, layer);
}

static void read_layer(lua_State *L, int index, frm_arena *arena, frm_layer *layer) {
    static const char *const kinds[] = {"line",  "points", "band",      "bars", "contour",
                                        "image", "text",   "paragraph", NULL};
    lua_getfield(L, index, "kind");
    layer->kind = (frm_layer_kind)luaL_checkoption(L, -1, NULL, kinds);
    lua_pop(L, 1);
    bool band = layer->kind == FRM_LAYER_BAND;
    layer->x = copy_numbers(L, index, "x", arena);
    layer->y = copy_numbers(L, index, band ? "low" : "y", arena);
    layer->z = copy_numbers(L, index, band ? "high" : "z", arena);
    layer->levels = copy_numbers(L, index, "levels", arena);
    layer->series = copy_numbers(L, index, "colors", arena);
    layer->label = copy_text(L, index, "label", arena);
    layer->text = copy_text(L, index, "text", arena);
    layer->tag = copy_text(L, index, "tag", arena);
    if (!band) {
        layer->y_low = copy_numbers(L, index, "low", arena);
        layer->y_high = copy_numbers(L, index, "high", arena);
    }
    layer->x_low = copy_numbers(L, index, "left", arena);
    layer->x_high = copy_numbers(L, index, "right", arena);
    read_style(L, index, layer);
}

const char *const *frm_check_names(lua_State *L, int index, frm_arena *arena, int *count) {
    index = lua_absindex(L, index);
    *count = frm_check_list(L, index);
    const char **names = (const char **)frm_arena_take(arena, (size_t)*count + 1, sizeof *names);
    if (!names)
        frm_raise(L, "%s", frm_error_text(arena->ctx));
    for (int i = 0; i < *count; i++) {
        lua_rawgeti(L, index, i + 1);
        const char *text = luaL_tolstring(L, -1, NULL);
        names[i] = frm_arena_text(arena, text, strlen(text));
        frm_require(L, names[i]);
        lua_pop(L, 2);
    }
    return names;
}

static double number_at(lua_State *L, int list, int position) {
    lua_rawgeti(L, list, position);
    double number = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

static frm_axis read_axis(lua_State *L, int index, const char *name, frm_arena *arena) {
    frm_axis axis = {.min = NAN, .max = NAN};
    if (lua_getfield(L, index, name) == LUA_TTABLE) {
        axis = (frm_axis){.label = copy_text(L, -1, "label", arena),
                          .min = frm_number_field(L, -1, "min", NAN),
                          .max = frm_number_field(L, -1, "max", NAN),
                          .log = frm_flag_field(L, -1, "log")};
        if (lua_getfield(L, -1, "names") == LUA_TTABLE)
            axis.names = frm_check_names(L, -1, arena, &axis.name_count);
        lua_pop(L, 1);
        if (lua_getfield(L, -1, "within") == LUA_TTABLE) {
            axis.least = number_at(L, -1, 1);
            axis.most = number_at(L, -1, 2);
        }
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return axis;
}

void frm_check_figure(lua_State *L, int index, frm_arena *arena, frm_figure *figure) {
    index = lua_absindex(L, index);
    figure->layer_count = frm_check_list(L, index);
    figure->title = copy_text(L, index, "title", arena);
    figure->note = copy_text(L, index, "note", arena);
    figure->x = read_axis(L, index, "x", arena);
    figure->y = read_axis(L, index, "y", arena);
    figure->legend = (frm_legend_place)choice_field(L, index, "legend", legends);
    frm_layer *layers = frm_arena_take(arena, (size_t)figure->layer_count, sizeof *layers);
    frm_require(L, layers);
    for (int i = 0; i < figure->layer_count; i++) {
        lua_rawgeti(L, index, i + 1);
        read_layer(L, lua_gettop(L), arena, &layers[i]);
        lua_pop(L, 1);
    }
    figure->layers = layers;
    frm_require(L, !frm_figure_check(arena->ctx, figure));
}

static void release_arena(void *arena) {
    frm_arena_clear(arena);
}

frm_figure *frm_push_figures(lua_State *L, frm_arena **arena, int *count) {
    static const frm_class class = {"arena", sizeof(frm_arena), release_arena, NULL};
    *count = frm_check_list(L, 1);
    *arena = frm_push_object(L, &class);
    (*arena)->ctx = frm_context_of(L);
    frm_figure *figures = frm_push_scratch(L, (size_t)*count, sizeof *figures);
    for (int i = 0; i < *count; i++) {
        lua_rawgeti(L, 1, i + 1);
        frm_check_figure(L, -1, *arena, &figures[i]);
        lua_pop(L, 1);
    }
    return figures;
}

/* (figures) gives for each the least and the greatest x, and then y. */
static int figure_ranges(lua_State *L) {
    frm_arena *arena = NULL;
    int count = 0;
    const frm_figure *figures = frm_push_figures(L, &arena, &count);
    double *ranges = frm_push_new_tensor(L, FRM_F64, &(frm_shape){2, {count, 4}})->data;
    for (int i = 0; i < count; i++, ranges += 4) {
        frm_scale x, y;
        frm_figure_scales(&figures[i], &x, &y);
        memcpy(ranges, (double[]){x.min, x.max, y.min, y.max}, 4 * sizeof *ranges);
    }
    frm_arena_clear(arena);
    return 1;
}

/* (figures, { width, height }) as standard output can show them. */
static int figure_text(lua_State *L) {
    struct winsize size = {0};
    bool terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    const char *kind = getenv("TERM");
    luaL_checktype(L, 2, LUA_TTABLE);
    frm_text_style style = {
        (int)fmin(frm_number_field(L, 2, "width",
                                   terminal ? FRM_MIN(FRM_MAX(size.ws_col - 1, 20), 120) : 79),
                  INT_MAX),
        (int)fmin(frm_number_field(L, 2, "height",
                                   terminal ? FRM_MIN(FRM_MAX(size.ws_row - 4, 6), 24) : 20),
                  INT_MAX),
        frm_locale_is_utf8(), terminal && frm_color_allowed() && kind && strcmp(kind, "dumb") != 0};
    frm_arena *arena = NULL;
    int count = 0;
    const frm_figure *figures = frm_push_figures(L, &arena, &count);
    frm_buffer *text = frm_push_buffer(L);
    frm_plotter *plotter = frm_host_of(L)->plotter ? frm_host_of(L)->plotter : frm_figure_print;
    for (int i = 0; i < count; i++)
        frm_require(L, !plotter(text, &figures[i], style));
    frm_arena_clear(arena);
    frm_push_buffer_text(L, text);
    return 1;
}

static void set_names(lua_State *L, const char *field, const char *const *names) {
    lua_newtable(L);
    for (int i = 0; names[i]; i++) {
        lua_pushstring(L, names[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, field);
}

void frm_open_figure(lua_State *L) {
    set_names(L, "line_styles", line_styles);
    set_names(L, "alignments", alignments);
    set_names(L, "legends", legends);
    lua_newtable(L);
    for (int i = 0; i < FRM_COLOR_SERIES; i++) {
        lua_pushstring(L, frm_color_styles[i].name);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "colors");
    lua_newtable(L);
    for (int i = 0; i < FRM_MARKERS; i++) {
        lua_pushstring(L, frm_marker_styles[i].name);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "markers");
    static const luaL_Reg functions[] = {
        {"figure_ranges", figure_ranges}, {"figure_text", figure_text}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
