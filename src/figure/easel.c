#include "figure/easel.h"

#include "base/context.h"
#include "figure/style.h"

/* Cairo's time grows with the square of the pieces that cross, so it gets them in batches. */
enum { MOST_PIECES = 128 };
enum { LARGE_MARKERS = 40, FEW_MARKERS = 300, MOST_STAMPED = 50000 };

#define DASHED_WIDTH 0.75
#define SMALLER_MARKER 0.8 /* on a line, or among many */
#define TAG_DISTANCE 8.0   /* in hairlines */
#define MARK_CONTRAST 0.4  /* of brightness */
#define MARK_WEIGHT 3.0    /* a line spoils more of a word than the pixels that it covers */

/* Widths are in hairlines. */
static const struct {
    double width, opacity;
} strokes[] = {
    [FRM_STROKE_LINE] = {2.4, 1},
    [FRM_STROKE_BACKGROUND] = {1.1, 0.7},
    [FRM_STROKE_THIN] = {1.3, 1},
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
    frm_cairo.set_source_rgba(easel->cairo, (rgb >> 16 & 0xFF) / 255.0, (rgb >> 8 & 0xFF) / 255.0,
                              (rgb & 0xFF) / 255.0, opacity);
}

static double width_of(const frm_easel *easel, frm_pen pen) {
    bool thinner = pen.dashed && pen.role == FRM_STROKE_LINE;
    return strokes[pen.role].width * easel->unit * pen.width * (thinner ? DASHED_WIDTH : 1);
}

static void start_dashes(const frm_easel *easel) {
    /* Ink and gap in turn, in line widths. The round ends add one to the ink, and Cairo loses some
     * dots that have no length. */
    static const double patterns[][4] = {[FRM_DASH_DASHES] = {3, 3, 3, 3},
                                         [FRM_DASH_DOTS] = {0.05, 2.4, 0.05, 2.4},
                                         [FRM_DASH_DASHES_AND_DOTS] = {4, 2.6, 0.05, 2.6}};
    double width = fmax(width_of(easel, easel->pen), fmax(1.5 * easel->unit, 1)), lengths[4];
    for (int i = 0; i < 4; i++)
        lengths[i] = patterns[easel->pen.dash][i] * width;
    frm_cairo.set_dash(easel->cairo, lengths, 4, easel->drawn_length);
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
    frm_cairo.set_line_width(cairo, width_of(easel, pen));
    frm_cairo.stroke(cairo);
    frm_cairo.set_dash(cairo, NULL, 0, 0);
    easel->pieces = 0;
}

static void segment(frm_surface *surface, frm_point from, frm_point to) {
    frm_easel *easel = easel_of(surface);
    from = pixel_of(easel, from);
    to = pixel_of(easel, to);
    if (easel->pieces == 0 && easel->pen.dashed)
        start_dashes(easel);
    if (easel->pieces == 0 || from.x != easel->end.x || from.y != easel->end.y)
        frm_cairo.move_to(easel->cairo, from.x, from.y);
    frm_cairo.line_to(easel->cairo, to.x, to.y);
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
    bool smaller =
        layer->kind != FRM_LAYER_POINTS || (count > LARGE_MARKERS && shape != FRM_MARKER_DOT);
    double size = frm_multiple(layer->size) * (smaller ? SMALLER_MARKER : 1);
    if (count <= FEW_MARKERS)
        frm_easel_marker(easel, pixel_of(easel, at), shape, size, rgb);
    else if (count <= MOST_STAMPED)
        frm_easel_stamp(easel, pixel_of(easel, at), shape, size, rgb);
    else
        speck(surface, at, color);
}

static void arrowhead(frm_surface *surface, frm_point from, frm_point to, frm_pen pen) {
    const double spread = 0.4; /* radians to each side */
    frm_easel *easel = easel_of(surface);
    from = pixel_of(easel, from);
    to = pixel_of(easel, to);
    double heading = atan2(to.y - from.y, to.x - from.x), width = width_of(easel, pen);
    double length = 6 * easel->unit + 3 * width;
    frm_point tip = {to.x + width * cos(heading), to.y + width * sin(heading)}; /* past its cap */
    frm_cairo.move_to(easel->cairo, tip.x, tip.y);
    for (int side = -1; side <= 1; side += 2)
        frm_cairo.line_to(easel->cairo, tip.x - length * cos(heading + side * spread),
                          tip.y - length * sin(heading + side * spread));
    frm_easel_use(easel, frm_picture_color(&easel->style, pen.color), 1);
    frm_cairo.fill(easel->cairo);
}

static void text(frm_surface *surface, frm_point at, const frm_layer *layer) {
    frm_easel *easel = easel_of(surface);
    frm_easel_font(easel, frm_multiple(layer->size), easel->style.bold);
    frm_point anchor = pixel_of(easel, at);
    int x = frm_text_start((int)anchor.x, frm_easel_text_width(easel, layer->text), layer->align);
    frm_box box = {x, (int)anchor.y, easel->picture->width - x, 0};
    frm_easel_text(easel, box, layer->text, frm_picture_color(&easel->style, layer->color), true);
    frm_easel_font(easel, 1, easel->style.bold);
}

static frm_tag_room tag_room(frm_surface *surface, frm_point at, const char *words) {
    frm_easel *easel = easel_of(surface);
    frm_point middle = pixel_of(easel, at);
    int reach = (int)ceil(TAG_DISTANCE * easel->unit);
    frm_box point = {(int)middle.x - reach, (int)middle.y - reach, 2 * reach, 2 * reach};
    return (frm_tag_room){easel->area, point, frm_easel_text_width(easel, words),
                          (int)easel->font_size};
}

/* Tints and the grid are too near the background to count. */
static double clutter(frm_surface *surface, frm_box box) {
    const frm_easel *easel = easel_of(surface);
    double background = frm_brightness(easel->style.background);
    int covered = 0;
    for (int y = box.y; y < box.y + box.height; y++) {
        const uint32_t *row = easel->picture->pixels + (size_t)y * (size_t)easel->picture->width;
        for (int x = box.x; x < box.x + box.width; x++)
            covered += fabs(frm_brightness(row[x]) - background) > MARK_CONTRAST;
    }
    return MARK_WEIGHT * covered / (box.width * box.height);
}

static void tag(frm_surface *surface, frm_box box, const frm_layer *layer) {
    frm_easel *easel = easel_of(surface);
    frm_easel_text(easel, box, layer->tag, frm_picture_color(&easel->style, layer->color), true);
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
        .cap = (int)ceil(3 * easel->unit),
        .pen_down = pen_down,
        .segment = segment,
        .pen_up = pen_up,
        .speck = speck,
        .marker = marker,
        .arrowhead = arrowhead,
        .shade = shade,
        .text = text,
        .tag_room = tag_room,
        .clutter = clutter,
        .tag = tag,
    };
}
