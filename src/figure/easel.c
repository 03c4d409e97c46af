#include "figure/easel.h"

#include "base/context.h"
#include "figure/style.h"

/* Cairo's time grows with the square of the pieces that cross, so it gets them in batches. */
enum { MOST_PIECES = 128 };
enum { FEW_MARKERS = 300, MOST_STAMPED = 50000 };

/* Widths are in hairlines. */
static const struct {
    double width, opacity;
} strokes[] = {
    [FRM_STROKE_LINE] = {2.4, 1},
    [FRM_STROKE_BACKGROUND] = {1.1, 0.7},
    [FRM_STROKE_CONTOUR] = {1.3, 1},
    [FRM_STROKE_EDGE] = {1, 0.45},
};

static frm_easel *easel_of(frm_surface *surface) {
    return (frm_easel *)surface;
}

static frm_point pixel_of(const frm_easel *easel, frm_point at) {
    frm_box area = easel->area;
    return (frm_point){area.x + at.x * area.width, area.y + (1 - at.y) * area.height};
}

void frm_easel_use(const frm_easel *easel, uint32_t rgb, double opacity) {
    cairo_set_source_rgba(easel->cairo, (rgb >> 16 & 0xFF) / 255.0, (rgb >> 8 & 0xFF) / 255.0,
                          (rgb & 0xFF) / 255.0, opacity);
}

static bool pen_down(frm_surface *surface, frm_pen pen) {
    frm_easel *easel = easel_of(surface);
    easel->pen = pen;
    easel->pieces = 0;
    easel->drawn_length = 0;
    return true;
}

static void pen_up(frm_surface *surface) {
    frm_easel *easel = easel_of(surface);
    cairo_t *cairo = easel->cairo;
    frm_pen pen = easel->pen;
    frm_easel_use(easel, frm_picture_color(&easel->style, pen.color), strokes[pen.role].opacity);
    cairo_set_line_width(cairo, strokes[pen.role].width * easel->unit * (pen.dashed ? 0.75 : 1));
    cairo_stroke(cairo);
    cairo_set_dash(cairo, NULL, 0, 0);
    easel->pieces = 0;
}

static void segment(frm_surface *surface, frm_point from, frm_point to) {
    frm_easel *easel = easel_of(surface);
    from = pixel_of(easel, from);
    to = pixel_of(easel, to);
    if (easel->pieces == 0 && easel->pen.dashed)
        cairo_set_dash(easel->cairo, (double[]){6 * easel->unit, 6 * easel->unit}, 2,
                       easel->drawn_length);
    if (easel->pieces == 0 || from.x != easel->end.x || from.y != easel->end.y)
        cairo_move_to(easel->cairo, from.x, from.y);
    cairo_line_to(easel->cairo, to.x, to.y);
    easel->end = to;
    easel->drawn_length += hypot(to.x - from.x, to.y - from.y);
    if (++easel->pieces == MOST_PIECES)
        pen_up(surface);
}

/* Straight into the pixels: an image may have a box for each. */
static void shade(frm_surface *surface, frm_box samples, frm_color color, double opacity) {
    frm_easel *easel = easel_of(surface);
    uint32_t rgb = frm_picture_color(&easel->style, color);
    int stride = easel->picture->width;
    uint32_t *row = easel->picture->pixels + (size_t)(easel->area.y + samples.y) * (size_t)stride +
                    easel->area.x + samples.x;
    for (int y = 0; y < samples.height; y++, row += stride)
        for (int x = 0; x < samples.width; x++)
            row[x] = frm_blend(row[x], rgb, opacity);
}

static void speck(frm_surface *surface, frm_point at, frm_color color) {
    int side = FRM_MIN(2, FRM_MIN(surface->columns, surface->rows));
    frm_box box = {frm_among(at.x, surface->columns - side + 1),
                   frm_among(1 - at.y, surface->rows - side + 1), side, side};
    shade(surface, box, color, 1);
}

static void marker(frm_surface *surface, frm_point at, frm_marker shape, frm_color color,
                   const frm_layer *layer) {
    frm_easel *easel = easel_of(surface);
    size_t count = layer->kind == FRM_LAYER_POINTS ? layer->x.count : 1;
    uint32_t rgb = frm_picture_color(&easel->style, color);
    if (layer->background)
        rgb = frm_blend(easel->style.background, rgb, strokes[FRM_STROKE_BACKGROUND].opacity);
    if (count <= FEW_MARKERS)
        frm_easel_marker(easel, pixel_of(easel, at), shape, rgb);
    else if (count <= MOST_STAMPED)
        frm_easel_stamp(easel, pixel_of(easel, at), shape, rgb);
    else
        speck(surface, at, color);
}

static void text(frm_surface *surface, frm_point at, const frm_layer *layer) {
    frm_easel *easel = easel_of(surface);
    frm_point start = pixel_of(easel, at);
    frm_box box = {(int)start.x, (int)start.y, easel->picture->width - (int)start.x, 0};
    frm_easel_text(easel, box, layer->text, frm_picture_color(&easel->style, layer->color), true);
}

void frm_easel_aim(frm_easel *easel, frm_box area, const frm_scale *x, const frm_scale *y) {
    easel->area = area;
    easel->surface = (frm_surface){
        .ctx = easel->surface.ctx,
        .x = frm_ruler_of(x),
        .y = frm_ruler_of(y),
        .width = area.width,
        .height = area.height,
        .columns = area.width,
        .rows = area.height,
        .marker_gap = (int)(100 * easel->unit),
        .pen_down = pen_down,
        .segment = segment,
        .pen_up = pen_up,
        .speck = speck,
        .marker = marker,
        .shade = shade,
        .text = text,
    };
}
