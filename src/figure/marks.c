/* What each kind of layer is made of. */
#include "figure/surface.h"

#include "base/context.h"
#include "figure/style.h"

enum { MOST_MARKED_POINTS = 100000 };

static frm_pen pen_of(const frm_layer *layer, frm_stroke_role role) {
    return (frm_pen){layer->color, layer->background ? FRM_STROKE_BACKGROUND : role, layer->dashed};
}

static void draw_curve(frm_surface *surface, frm_pen pen, const frm_numbers *x,
                       const frm_numbers *y) {
    if (!surface->pen_down(surface, pen))
        return;
    frm_path path = frm_path_on(surface);
    frm_path_curve(&path, x, y, pen.color);
    surface->pen_up(surface);
}

typedef struct {
    frm_surface *surface;
    const frm_layer *layer;
    double next, gap; /* in dots along the line */
} marker_row;

static void mark_piece(void *user, frm_point from, frm_point to, double start, double length) {
    marker_row *row = user;
    while (length > 0 && row->next <= start + length) {
        double t = (row->next - start) / length;
        frm_point at = {from.x + t * (to.x - from.x), from.y + t * (to.y - from.y)};
        row->surface->marker(row->surface, at, row->layer->marker, row->layer->color, row->layer);
        row->next += row->gap;
    }
}

/* A line carries a marker or two, which name it where colour cannot. */
static void draw_line(frm_surface *surface, const frm_layer *layer, int index) {
    draw_curve(surface, pen_of(layer, FRM_STROKE_LINE), &layer->x, &layer->y);
    if (layer->marker == FRM_MARKER_NONE || layer->x.count > MOST_MARKED_POINTS)
        return;
    frm_path measured = {surface};
    frm_path_curve(&measured, &layer->x, &layer->y, layer->color);
    double gap = fmax(measured.length / 2, surface->marker_gap);
    double stagger = 0.5 + 0.2 * (index % 3);
    marker_row row = {surface, layer, fmin(gap, measured.length) * stagger, gap};
    frm_path marked = {surface, .visit = mark_piece, .user = &row};
    frm_path_curve(&marked, &layer->x, &layer->y, layer->color);
}

static void draw_points(frm_surface *surface, const frm_layer *layer) {
    frm_marker marker = frm_points_marker(layer);
    for (size_t i = 0; i < layer->x.count; i++) {
        frm_point at = frm_surface_place(surface, layer->x.values[i], layer->y.values[i]);
        if (!frm_place_inside(at))
            continue;
        frm_color color =
            layer->series.count ? frm_series_color(layer->series.values[i]) : layer->color;
        surface->marker(surface, at, marker, color, layer);
    }
}

static frm_status draw_band(frm_surface *surface, const frm_layer *layer) {
    frm_status status = frm_shade_band(surface, layer);
    frm_pen edge = {layer->color, FRM_STROKE_EDGE};
    draw_curve(surface, edge, &layer->x, &layer->y);
    draw_curve(surface, edge, &layer->x, &layer->z);
    return status;
}

static void add_contour_piece(void *user, frm_point from, frm_point to) {
    frm_path *path = user;
    if (!frm_path_is_scribble(path))
        frm_path_segment(path, frm_surface_place(path->surface, from.x, from.y),
                         frm_surface_place(path->surface, to.x, to.y));
}

static void draw_contours(frm_surface *surface, const frm_layer *layer) {
    if (!surface->pen_down(surface, pen_of(layer, FRM_STROKE_CONTOUR)))
        return;
    frm_path path = frm_path_on(surface);
    frm_trace_contours(layer, add_contour_piece, &path);
    surface->pen_up(surface);
}

static void draw_text(frm_surface *surface, const frm_layer *layer) {
    frm_point at = frm_surface_place(surface, layer->x.values[0], layer->y.values[0]);
    if (frm_place_inside(at))
        surface->text(surface, at, layer);
}

frm_status frm_draw_layer(frm_surface *surface, const frm_layer *layer, int index) {
    switch (layer->kind) {
    case FRM_LAYER_LINE: draw_line(surface, layer, index); break;
    case FRM_LAYER_POINTS: draw_points(surface, layer); break;
    case FRM_LAYER_BAND: return draw_band(surface, layer);
    case FRM_LAYER_BARS: return frm_shade_bars(surface, layer);
    case FRM_LAYER_CONTOUR: draw_contours(surface, layer); break;
    case FRM_LAYER_IMAGE: return frm_shade_image(surface, layer);
    case FRM_LAYER_TEXT: draw_text(surface, layer); break;
    }
    return FRM_OK;
}
