/* Lines, markers and words in a text plot. A cell holds 2 x 4 dots but only one colour, so markers
 * outrank solid dots, which outrank faint ones. Among equals the later layer wins, but methods take
 * turns. */
#include "figure/cells.h"

#include "base/context.h"
#include "base/text.h"
#include "figure/style.h"

#include <string.h>

enum { MARKER_GAP = 24 };
enum { CELLS_PER_CIRCLE = 8, BULLET = 0x2022 }; /* with less room, points are bullets */
#define THICK_WIDTH 1.5 /* from this multiple of the usual width, a line has two rows of dots */

static frm_cells *cells_of(frm_surface *surface) {
    return (frm_cells *)surface;
}

static int dot_x(const frm_cells *cells, frm_point at) {
    return frm_among(at.x, cells->surface.width);
}

static int dot_y(const frm_cells *cells, frm_point at) {
    return cells->surface.height - 1 - frm_among(at.y, cells->surface.height);
}

static bool is_dotted(const frm_glyph *cell) {
    return cell->code >> 8 == FRM_BRAILLE >> 8;
}

static bool is_method(frm_color color) {
    return color >= FRM_COLOR_ERM && color <= FRM_COLOR_ADAPTIVE;
}

/* Whether the dots of another colour keep the cell. Where two methods run together, each gets
 * every other cell along the way, so that neither is hidden. */
static bool outranks(const frm_glyph *cell, const frm_cells *cells, int column, int row) {
    if (cell->faint != cells->faint)
        return cells->faint;
    bool both_methods = is_method(cell->ink.color) && is_method(cells->ink.color);
    return both_methods && (cells->steep ? row : column) % 2;
}

static void put_dot(const frm_cells *cells, int x, int y) {
    static const unsigned bits[4][2] = {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    frm_glyph *cell = frm_canvas_cell(cells->canvas, cells->area.x + x / 2, cells->area.y + y / 4);
    if (!cell)
        return;
    bool dotted = is_dotted(cell);
    bool joins = dotted && cell->ink.color == cells->ink.color;
    if (dotted ? !joins && outranks(cell, cells, x / 2, y / 4) : !cell->faint)
        return;
    cell->code = (joins ? cell->code : FRM_BRAILLE) | bits[y % 4][x % 2];
    cell->ink.color = cells->ink.color;
    cell->ink.dim = cells->ink.dim && (!joins || cell->ink.dim);
    cell->faint = cells->faint && (!joins || cell->faint);
}

static void advance(frm_cells *cells, int x, int y) {
    if (x == cells->last_x && y == cells->last_y)
        return;
    cells->last_x = x;
    cells->last_y = y;
    if (cells->dashes[(size_t)cells->dots++ % strlen(cells->dashes)] != '#')
        return;
    put_dot(cells, x, y);
    /* A thick line's second dot stays in the same cell. */
    if (cells->thick && cells->steep)
        put_dot(cells, x ^ 1, y);
    else if (cells->thick)
        put_dot(cells, x, y % 4 == 3 ? y - 1 : y + 1);
}

static bool is_thick(const frm_cells *cells, frm_pen pen) {
    if (pen.role != FRM_STROKE_LINE || pen.dashed || cells->canvas->plain || pen.width < 1)
        return false;
    if (pen.width >= THICK_WIDTH)
        return true;
    if (cells->canvas->contrast)
        return pen.color != FRM_COLOR_DIM;
    return is_method(pen.color);
}

static bool pen_down(frm_surface *surface, frm_pen pen) {
    static const char *const patterns[] = {[FRM_DASH_DASHES] = "##  ",
                                           [FRM_DASH_DOTS] = "#  ",
                                           [FRM_DASH_DASHES_AND_DOTS] = "###  #  "};
    frm_cells *cells = cells_of(surface);
    bool background = pen.role == FRM_STROKE_BACKGROUND;
    cells->ink = (frm_ink){.color = pen.color, .dim = background};
    cells->faint = background || (pen.dashed && is_method(pen.color));
    cells->thick = is_thick(cells, pen);
    cells->dashes = pen.dashed ? patterns[pen.dash] : "#";
    cells->dots = 0;
    cells->last_x = -1;
    return pen.role != FRM_STROKE_EDGE;
}

static void pen_up(frm_surface *surface) {
    (void)surface;
}

/* One dot for each column or row crossed, taken at its middle: short segments of a smooth curve
 * then join without doubling up. */
static void segment(frm_surface *surface, frm_point a, frm_point b) {
    frm_cells *cells = cells_of(surface);
    double width = surface->width, height = surface->height;
    bool flat = fabs(b.x - a.x) * width >= fabs(b.y - a.y) * height;
    cells->steep = fabs(b.y - a.y) * height > 2 * fabs(b.x - a.x) * width;
    double start = (flat ? a.x * width : a.y * height) - 0.5;
    double end = (flat ? b.x * width : b.y * height) - 0.5;
    int direction = end >= start ? 1 : -1;
    int first = (int)(direction > 0 ? ceil(start) : floor(start));
    for (int i = first; (end - i) * direction >= 0 && end != start; i += direction) {
        double t = (i - start) / (end - start);
        frm_point at = {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)};
        advance(cells, dot_x(cells, at), dot_y(cells, at));
    }
}

static void speck(frm_surface *surface, frm_point at, frm_color color) {
    frm_cells *cells = cells_of(surface);
    cells->ink.color = color;
    put_dot(cells, dot_x(cells, at), dot_y(cells, at));
}

static void put_glyph(const frm_cells *cells, frm_point at, uint32_t glyph, frm_ink ink) {
    frm_canvas_put(cells->canvas, cells->area.x + dot_x(cells, at) / 2,
                   cells->area.y + dot_y(cells, at) / 4, glyph, ink);
}

static void marker(frm_surface *surface, frm_point at, frm_marker shape, frm_color color,
                   const frm_layer *layer) {
    frm_cells *cells = cells_of(surface);
    cells->ink = (frm_ink){.color = color, .dim = layer->background};
    cells->faint = true; /* lines stay readable through a crowd */
    size_t room = (size_t)cells->area.width * (size_t)cells->area.height;
    bool crowded = layer->marker == FRM_MARKER_NONE && layer->x.count * CELLS_PER_CIRCLE > room;
    if (shape == FRM_MARKER_DOT)
        speck(surface, at, color);
    else
        put_glyph(cells, at, crowded ? BULLET : frm_marker_styles[shape].glyph, cells->ink);
}

static void arrowhead(frm_surface *surface, frm_point from, frm_point to, frm_pen pen) {
    enum { LEFT = 0x2190, UP, RIGHT, DOWN };
    double across = (to.x - from.x) * surface->width, up = (to.y - from.y) * surface->height;
    uint32_t glyph = fabs(across) >= fabs(up) ? (across > 0 ? RIGHT : LEFT) : (up > 0 ? UP : DOWN);
    put_glyph(cells_of(surface), to, glyph, (frm_ink){.color = pen.color});
}

static void text(frm_surface *surface, frm_point at, const frm_layer *layer) {
    frm_cells *cells = cells_of(surface);
    frm_box area = cells->area;
    int x = frm_text_start(dot_x(cells, at) / 2, frm_text_width(layer->text) - 1, layer->align);
    frm_ink ink = {.color = layer->color, .dim = layer->background, .bold = layer->size > 1};
    frm_canvas_text(cells->canvas, area.x + x, area.y + dot_y(cells, at) / 4, area.width - x,
                    layer->text, ink);
}

static frm_tag_room tag_room(frm_surface *surface, frm_point at, const char *words) {
    const frm_cells *cells = cells_of(surface);
    frm_box area = cells->area;
    frm_box point = {area.x + dot_x(cells, at) / 2, area.y + dot_y(cells, at) / 4, 1, 1};
    return (frm_tag_room){area, point, frm_text_width(words), 1};
}

static double clutter(frm_surface *surface, frm_box box) {
    double covered = 0;
    for (int x = box.x; x < box.x + box.width; x++) {
        const frm_glyph *cell = frm_canvas_cell(cells_of(surface)->canvas, x, box.y);
        if (cell && is_dotted(cell))
            covered += cell->faint ? 0.2 : 1;
        else if (!cell || !cell->faint)
            return INFINITY;
    }
    return covered / box.width;
}

static void tag(frm_surface *surface, frm_box box, const frm_layer *layer) {
    frm_canvas_text(cells_of(surface)->canvas, box.x, box.y, box.width, layer->tag,
                    (frm_ink){.color = layer->color, .bold = is_method(layer->color)});
}

void frm_cells_start(frm_cells *cells, frm_context *ctx, frm_canvas *canvas, frm_box area,
                     const frm_scale *x, const frm_scale *y) {
    *cells = (frm_cells){.canvas = canvas, .area = area};
    cells->surface = (frm_surface){
        .ctx = ctx,
        .x = frm_ruler_of(x),
        .y = frm_ruler_of(y),
        .width = 2 * area.width,
        .height = 4 * area.height,
        .columns = area.width,
        .rows = FRM_EIGHTHS * area.height,
        .marker_gap = MARKER_GAP,
        .cap = 1,
        .few_colors = true,
        .pen_down = pen_down,
        .segment = segment,
        .pen_up = pen_up,
        .speck = speck,
        .marker = marker,
        .arrowhead = arrowhead,
        .shade = frm_cells_shade,
        .text = text,
        .tag_room = tag_room,
        .clutter = clutter,
        .tag = tag,
    };
    for (int row = area.y; row < area.y + area.height; row++) {
        for (int column = area.x; column < area.x + area.width; column++) {
            frm_glyph *cell = frm_canvas_cell(canvas, column, row);
            if (cell)
                *cell = (frm_glyph){' ', .faint = true};
        }
    }
}
