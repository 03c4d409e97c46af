/* What each kind of layer is made of. */
#include "figure/surface.h"

#include "base/context.h"
#include "figure/style.h"

enum { MOST_MARKED_POINTS = 100000 };

static frm_pen pen_of(const frm_layer *layer, frm_stroke_role role) {
    bool recedes = layer->background && role != FRM_STROKE_EDGE;
    frm_dash dash = layer->dash <= FRM_DASH_DASHES_AND_DOTS ? layer->dash : FRM_DASH_DASHES;
    return (frm_pen){layer->color, recedes ? FRM_STROKE_BACKGROUND : role, layer->dashed, dash,
                     frm_multiple(layer->width)};
}

static void draw_curve(frm_surface *surface, frm_pen pen, const frm_numbers *x,
                       const frm_numbers *y) {
    if (!surface->pen_down(surface, pen))
        return;
    frm_path path = {surface, .color = pen.color};
    frm_path_curve(&path, x, y);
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

static void draw_arrowhead(frm_surface *surface, const frm_layer *layer) {
    const double *x = layer->x.values, *y = layer->y.values;
    size_t last = layer->x.count - 1;
    frm_point tip = frm_surface_place(surface, x[last], y[last]);
    for (size_t i = last; i-- > 0 && frm_place_inside(tip);) {
        frm_point from = frm_surface_place(surface, x[i], y[i]);
        if (from.x == tip.x && from.y == tip.y)
            continue;
        if (frm_clip(&from, &tip))
            surface->arrowhead(surface, from, tip, pen_of(layer, FRM_STROKE_LINE));
        return;
    }
}

/* From `low` to `high`, with a cap that reaches `cap` to each side of both. */
static void add_error_bar(frm_path *path, frm_point low, frm_point high, frm_point cap) {
    frm_path_segment(path, low, high);
    for (int i = 0; i < 2; i++) {
        frm_point end = i == 0 ? low : high;
        frm_path_segment(path, (frm_point){end.x - cap.x, end.y - cap.y},
                         (frm_point){end.x + cap.x, end.y + cap.y});
    }
}

static void draw_error_bars(frm_surface *surface, const frm_layer *layer) {
    frm_pen pen = pen_of(layer, FRM_STROKE_THIN);
    pen.dashed = false;
    if (layer->kind == FRM_LAYER_BARS) /* they would not show on their own colour */
        pen.color = FRM_COLOR_TEXT;
    if (layer->y_low.count + layer->x_low.count == 0 || !surface->pen_down(surface, pen))
        return;
    frm_path path = {surface, .color = pen.color};
    frm_point across = {(double)surface->cap / surface->width, 0};
    frm_point upright = {0, (double)surface->cap / surface->height};
    for (size_t i = 0; i < layer->x.count; i++) {
        double x = layer->x.values[i], y = layer->y.values[i];
        if (!isfinite(x) || !isfinite(y))
            continue;
        if (layer->y_low.count)
            add_error_bar(&path, frm_surface_reach(surface, x, layer->y_low.values[i]),
                          frm_surface_reach(surface, x, layer->y_high.values[i]), across);
        if (layer->x_low.count)
            add_error_bar(&path, frm_surface_reach(surface, layer->x_low.values[i], y),
                          frm_surface_reach(surface, layer->x_high.values[i], y), upright);
    }
    surface->pen_up(surface);
}

/* A line carries a marker or two, which name it where colour cannot. */
static void draw_line(frm_surface *surface, const frm_layer *layer, int index) {
    draw_curve(surface, pen_of(layer, FRM_STROKE_LINE), &layer->x, &layer->y);
    draw_error_bars(surface, layer);
    if (layer->arrow && layer->x.count > 0)
        draw_arrowhead(surface, layer);
    if (layer->marker == FRM_MARKER_NONE || layer->x.count > MOST_MARKED_POINTS)
        return;
    marker_row row = {surface, layer, .next = INFINITY}; /* the first pass only measures */
    frm_path measured = {surface, mark_piece, &row};
    frm_path_curve(&measured, &layer->x, &layer->y);
    double gap = fmax(measured.length / 2, surface->marker_gap);
    double stagger = 0.5 + 0.2 * (index % 3);
    row = (marker_row){surface, layer, fmin(gap, measured.length) * stagger, gap};
    frm_path marked = {surface, mark_piece, &row};
    frm_path_curve(&marked, &layer->x, &layer->y);
}

static void draw_points(frm_surface *surface, const frm_layer *layer) {
    frm_marker marker = frm_points_marker(layer);
    draw_error_bars(surface, layer);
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
    frm_pen edge = pen_of(layer, FRM_STROKE_EDGE);
    draw_curve(surface, edge, &layer->x, &layer->y);
    draw_curve(surface, edge, &layer->x, &layer->z);
    return status;
}

static frm_status draw_bars(frm_surface *surface, const frm_layer *layer) {
    frm_status status = frm_shade_bars(surface, layer);
    draw_error_bars(surface, layer);
    return status;
}

static void add_contour_piece(void *user, frm_point from, frm_point to) {
    frm_path *path = user;
    frm_path_segment(path, frm_surface_place(path->surface, from.x, from.y),
                     frm_surface_place(path->surface, to.x, to.y));
}

static frm_status draw_contours(frm_surface *surface, const frm_layer *layer) {
    frm_status status = layer->filled ? frm_shade_contours(surface, layer) : FRM_OK;
    if (!surface->pen_down(surface,
                           pen_of(layer, layer->filled ? FRM_STROKE_EDGE : FRM_STROKE_THIN)))
        return status;
    frm_path path = {surface, .color = layer->color};
    frm_trace_contours(layer, add_contour_piece, &path);
    surface->pen_up(surface);
    return status;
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
    case FRM_LAYER_BARS: return draw_bars(surface, layer);
    case FRM_LAYER_CONTOUR: return draw_contours(surface, layer);
    case FRM_LAYER_IMAGE: return frm_shade_image(surface, layer);
    case FRM_LAYER_TEXT: draw_text(surface, layer); break;
    case FRM_LAYER_PARAGRAPH: break; /* it has no place in a plot: see prose.c */
    }
    return FRM_OK;
}

frm_status frm_draw_layers(frm_surface *surface, const frm_figure *figure, bool brief) {
    frm_status status = FRM_OK;
    for (int i = 0; i < figure->layer_count && !status; i++)
        if (!(brief && figure->layers[i].detail))
            status = frm_draw_layer(surface, &figure->layers[i], i);
    for (int i = figure->layer_count - 1; i >= 0; i--) /* the top layer has the first choice */
        if (!(brief && figure->layers[i].detail))
            frm_draw_tag(surface, &figure->layers[i]);
    return status;
}
