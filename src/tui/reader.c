/* A cursor that reads a pane's values, and zooms and pans it. Lua keeps the ranges, so that they
 * reach exports and saved states; they are also set here, so that the next key starts from them. */
#include "tui/explorer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { FAST_CELLS = 5 };
#define ZOOM 1.5
#define PAN 0.1

static frm_placed_pane *placed_of(frm_explorer *explorer) {
    for (int i = 0; i < explorer->placed_count; i++) {
        frm_placed_pane *placed = &explorer->placed[i];
        if (placed->pane == explorer->reader.pane && placed->pane < explorer->view->pane_count &&
            placed->plot.area.width > 0 && placed->plot.area.height > 0)
            return placed;
    }
    return NULL;
}

void frm_open_reader(frm_explorer *explorer) {
    const frm_view *view = explorer->view;
    int pane = explorer->zoomed >= 0  ? explorer->zoomed
               : view->highlight >= 0 ? view->highlight
                                      : explorer->reader.pane;
    if (view->pane_count == 0)
        return;
    explorer->reader = (frm_reader){pane < view->pane_count ? pane : 0, 0.5, 0.5};
    explorer->zoomed = explorer->zoomed == FRM_KNOB_PANE ? FRM_NO_PANE : explorer->zoomed;
    explorer->mode = FRM_MODE_READER;
}

/* The new range, in fractions of the old one. */
static void set_range(frm_axis *axis, frm_scale *scale, double low, double high) {
    double min = frm_scale_value(scale, low), max = frm_scale_value(scale, high);
    bool distinct = max / 2 - min / 2 > 1e-12 * fmax(fabs(min), fabs(max));
    scale->min = axis->min = distinct ? min : scale->min;
    scale->max = axis->max = distinct ? max : scale->max;
}

static void reframe(frm_explorer *explorer, frm_placed_pane *placed, double factor, double right,
                    double up) {
    frm_figure *figure = &explorer->view->panes[placed->pane];
    double x = explorer->reader.x, y = explorer->reader.y;
    set_range(&figure->x, &placed->plot.x, x - x * factor + right, x + (1 - x) * factor + right);
    set_range(&figure->y, &placed->plot.y, y - y * factor + up, y + (1 - y) * factor + up);
    frm_send_numbers(
        explorer, "frame", "range", 5,
        (double[]){placed->pane + 1, figure->x.min, figure->x.max, figure->y.min, figure->y.max});
}

/* Returns how far the picture must pan, once the cursor is at its edge. */
static double move(double *fraction, double length, int steps) {
    int cells = FRM_MAX((int)lround(length), 1);
    int from = FRM_MIN((int)(*fraction * cells), cells - 1),
        to = FRM_MAX(FRM_MIN(from + steps, cells - 1), 0);
    *fraction = (to + 0.5) / cells;
    return steps && to == from ? copysign(PAN, steps) : 0;
}

static bool handle_motion(frm_explorer *explorer, frm_placed_pane *placed, const char *name) {
    static const char *const names[] = {"right", "left", "up", "down"};
    bool fast = strncmp(name, "shift-", 6) == 0;
    for (int i = 0; i < FRM_COUNT(names); i++) {
        if (strcmp(name + (fast ? 6 : 0), names[i]) != 0)
            continue;
        int steps = (i % 2 ? -1 : 1) * (fast ? FAST_CELLS : 1);
        double right = move(&explorer->reader.x, placed->plot.edges.width, i < 2 ? steps : 0);
        double up = move(&explorer->reader.y, placed->plot.edges.height, i < 2 ? 0 : steps);
        if (right != 0 || up != 0)
            reframe(explorer, placed, 1, right, up);
        return true;
    }
    return false;
}

static void follow_mouse(frm_explorer *explorer, const frm_event *event) {
    for (int i = 0; i < explorer->placed_count; i++) {
        frm_box area = explorer->placed[i].plot.area;
        if (frm_box_holds(area, event->x, event->y))
            explorer->reader = frm_locate(&explorer->placed[i], event->x + 0.5, event->y + 0.5);
    }
}

bool frm_handle_reader(frm_explorer *explorer, const frm_event *event) {
    if (event->kind == FRM_EVENT_MOUSE)
        follow_mouse(explorer, event);
    frm_placed_pane *placed = placed_of(explorer);
    int *pane = &explorer->reader.pane, count = FRM_MAX(explorer->view->pane_count, 1);
    bool closer = frm_is_key(event, "+") || frm_is_key(event, "=") || frm_is_key(event, "wheel-up");
    if (frm_is_key(event, "escape") || frm_is_key(event, "z")) {
        explorer->mode = FRM_MODE_KEYS;
    } else if (frm_is_key(event, "tab")) {
        *pane = (*pane + 1) % count;
        explorer->zoomed = explorer->zoomed >= 0 ? *pane : FRM_NO_PANE;
    } else if (frm_is_key(event, "f")) {
        explorer->zoomed = explorer->zoomed >= 0 ? FRM_NO_PANE : *pane;
    } else if (frm_is_key(event, "x") || frm_is_key(event, "y") || frm_is_key(event, "0")) {
        frm_send_numbers(explorer, "frame", event->name, 1, (double[]){*pane + 1});
    } else if (placed && (closer || frm_is_key(event, "-") || frm_is_key(event, "wheel-down"))) {
        reframe(explorer, placed, closer ? 1 / ZOOM : ZOOM, 0, 0);
    } else {
        return event->kind == FRM_EVENT_MOUSE ||
               (placed && handle_motion(explorer, placed, event->name));
    }
    return true;
}

/* A line's height where it first crosses x; NaN if it never does. */
static double height_at(const frm_layer *layer, const frm_plot *plot, double x) {
    const double *xs = layer->x.values, *ys = layer->y.values;
    for (size_t i = 1; i < layer->x.count; i++) {
        if (!((xs[i - 1] <= x && x < xs[i]) || (xs[i] <= x && x < xs[i - 1])))
            continue;
        double start = frm_scale_fraction(&plot->x, xs[i - 1]),
               low = frm_scale_fraction(&plot->y, ys[i - 1]);
        double share = (frm_scale_fraction(&plot->x, x) - start) /
                       (frm_scale_fraction(&plot->x, xs[i]) - start);
        double height = low + share * (frm_scale_fraction(&plot->y, ys[i]) - low);
        return isnan(height) ? NAN : frm_scale_value(&plot->y, height);
    }
    return NAN;
}

/* With as many digits as tell neighbouring cells apart. */
static int draw_value(frm_canvas *canvas, int x, int y, const char *name, const frm_scale *scale,
                      double value, frm_color color) {
    char number[40];
    double digits = log10(fabs(value) / (scale->max - scale->min)) + 4;
    snprintf(number, sizeof number, "%.*g", digits > 4 ? (int)fmin(digits, 15) : 4, value);
    x += frm_canvas_text(canvas, x, y, canvas->width / 4, name, (frm_ink){.color = color}) + 1;
    return x +
           frm_canvas_text(canvas, x, y, canvas->width, number,
                           (frm_ink){.color = color, .bold = true}) +
           2;
}

static void draw_cursor(frm_explorer *explorer, const frm_plot *plot) {
    frm_canvas *canvas = &explorer->canvas;
    frm_box area = plot->area;
    int column = (int)(plot->edges.x + explorer->reader.x * plot->edges.width);
    int line = (int)(plot->edges.y + (1 - explorer->reader.y) * plot->edges.height);
    for (int y = area.y; y < area.y + area.height; y++) {
        const frm_glyph *cell = frm_canvas_cell(canvas, column, y);
        if (cell && cell->code == ' ')
            frm_canvas_put(canvas, column, y, 0x2502,
                           (frm_ink){FRM_COLOR_DIM, cell->ink.background});
    }
    frm_canvas_put(canvas, column, line, '+', (frm_ink){.bold = true, .reverse = true});
}

void frm_draw_reader(frm_explorer *explorer, int row) {
    const frm_placed_pane *placed = placed_of(explorer);
    if (!placed)
        return;
    frm_canvas *canvas = &explorer->canvas;
    const frm_figure *figure = &explorer->view->panes[placed->pane];
    const frm_plot *plot = &placed->plot;
    if (!placed->pictured) /* the studio draws a picture's */
        draw_cursor(explorer, plot);

    double x = frm_scale_value(&plot->x, explorer->reader.x);
    int at = draw_value(canvas, 1, row, figure->x.label ? figure->x.label : "x", &plot->x, x,
                        FRM_COLOR_TEXT);
    at = draw_value(canvas, at, row, figure->y.label ? figure->y.label : "y", &plot->y,
                    frm_scale_value(&plot->y, explorer->reader.y), FRM_COLOR_TEXT);
    for (int i = 0; i < figure->layer_count; i++) {
        const frm_layer *layer = &figure->layers[i];
        double height =
            layer->label && layer->kind == FRM_LAYER_LINE ? height_at(layer, plot, x) : NAN;
        if (!isnan(height))
            at = draw_value(canvas, at, row, layer->label, &plot->y, height, layer->color);
    }
}
