/* The layers of a text plot. A cell holds 2 x 4 dots but only one colour, so markers outrank
 * solid dots, which outrank faint ones; among equals the later layer wins, but methods take turns.
 */
#include "figure/plot.h"

#include "base/context.h"
#include "figure/contour.h"
#include "figure/style.h"

#include <math.h>

enum { MOST_COATS = 8, MOST_MARKED_POINTS = 100000 };

typedef struct {
    frm_canvas *canvas;
    const frm_plot *plot;
    frm_ruler x, y;
    frm_ink ink;
    bool faint, thick;
    bool steep;         /* the segment crosses more rows of cells than columns */
    int dash, period;   /* `dash` dots on in every `period` */
    int dots;           /* drawn so far, along the line */
    int last_x, last_y; /* the previous dot, which the next segment starts on */
    bool dry;           /* only count dots */
    uint32_t marker;    /* placed at dot `next_marker`, and every `marker_gap` after */
    int next_marker, marker_gap;
} pen;

/* Fractions of the plot's area, from its lower left corner. */
static frm_point place(const pen *p, double x, double y) {
    return (frm_point){frm_ruler_fraction(&p->x, x), frm_ruler_fraction(&p->y, y)};
}

static bool inside(frm_point at) {
    return at.x >= 0 && at.x <= 1 && at.y >= 0 && at.y <= 1;
}

static int among(double fraction, int count) {
    return FRM_MAX(FRM_MIN((int)(fraction * count), count - 1), 0);
}

static int dot_x(const pen *p, frm_point at) {
    return among(at.x, 2 * p->plot->area.width);
}

static int dot_y(const pen *p, frm_point at) {
    return 4 * p->plot->area.height - 1 - among(at.y, 4 * p->plot->area.height);
}

static void put_glyph(const pen *p, int x, int y, uint32_t glyph) {
    frm_canvas_put(p->canvas, p->plot->area.x + x / 2, p->plot->area.y + y / 4, glyph, p->ink);
}

static bool is_method(frm_color color) {
    return color >= FRM_COLOR_ERM && color <= FRM_COLOR_ADAPTIVE;
}

/* Whether the dots of another colour keep the cell. Where two methods run together, each gets
 * every other cell along the way, so that neither is hidden. */
static bool outranks(const frm_glyph *cell, const pen *p, int column, int row) {
    if (cell->faint != p->faint)
        return p->faint;
    return is_method(cell->ink.color) && is_method(p->ink.color) && (p->steep ? row : column) % 2;
}

static void put_dot(const pen *p, int x, int y) {
    static const unsigned bits[4][2] = {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    frm_glyph *cell = frm_canvas_cell(p->canvas, p->plot->area.x + x / 2, p->plot->area.y + y / 4);
    if (!cell)
        return;
    bool dotted = cell->code >> 8 == FRM_BRAILLE >> 8;
    bool joins = dotted && cell->ink.color == p->ink.color;
    if (dotted ? !joins && outranks(cell, p, x / 2, y / 4) : cell->code != ' ' && !cell->faint)
        return;
    cell->code = (joins ? cell->code : FRM_BRAILLE) | bits[y % 4][x % 2];
    cell->ink.color = p->ink.color;
    cell->ink.dim = p->ink.dim && (!joins || cell->ink.dim);
    cell->faint = p->faint && (!joins || cell->faint);
}

/* Liang and Barsky's clipping to the unit square. False if nothing is left. */
static bool clip(frm_point *a, frm_point *b) {
    double dx = b->x - a->x, dy = b->y - a->y, enter = 0, leave = 1;
    double speed[] = {-dx, dx, -dy, dy}, room[] = {a->x, 1 - a->x, a->y, 1 - a->y};
    if (!isfinite(dx) || !isfinite(dy))
        return false;
    for (int side = 0; side < 4; side++) {
        if (speed[side] < 0)
            enter = fmax(enter, room[side] / speed[side]);
        else if (speed[side] > 0)
            leave = fmin(leave, room[side] / speed[side]);
        else if (room[side] < 0)
            return false;
    }
    *b = (frm_point){a->x + leave * dx, a->y + leave * dy};
    *a = (frm_point){a->x + enter * dx, a->y + enter * dy};
    return enter <= leave && fabs(a->x) + fabs(a->y) + fabs(b->x) + fabs(b->y) < 5;
}

static void advance(pen *p, int x, int y) {
    if (x == p->last_x && y == p->last_y)
        return;
    p->last_x = x;
    p->last_y = y;
    if (!p->dry && p->marker && p->dots == p->next_marker) {
        put_glyph(p, x, y, p->marker);
        p->next_marker += p->marker_gap;
    } else if (!p->dry && p->dots % p->period < p->dash) {
        put_dot(p, x, y);
        if (p->thick) /* the second dot stays in the same cell */
            put_dot(p, p->steep ? x ^ 1 : x, p->steep ? y : y % 4 == 3 ? y - 1 : y + 1);
    }
    p->dots++;
}

/* Between two places. */
static void stroke(pen *p, frm_point a, frm_point b) {
    if (!(inside(a) && inside(b)) && !clip(&a, &b))
        return;
    /* One dot for each column or row crossed, taken at its middle: short segments of a smooth
     * curve then join without doubling up. */
    double width = 2 * p->plot->area.width, height = 4 * p->plot->area.height;
    bool flat = fabs(b.x - a.x) * width >= fabs(b.y - a.y) * height;
    p->steep = fabs(b.y - a.y) * height > 2 * fabs(b.x - a.x) * width;
    double start = (flat ? a.x * width : a.y * height) - 0.5;
    double end = (flat ? b.x * width : b.y * height) - 0.5;
    int direction = end >= start ? 1 : -1;
    int first = (int)(direction > 0 ? ceil(start) : floor(start));
    for (int i = first; (end - i) * direction >= 0 && end != start; i += direction) {
        double t = (i - start) / (end - start);
        frm_point at = {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)};
        advance(p, dot_x(p, at), dot_y(p, at));
    }
}

static void draw_segment(void *user, frm_point from, frm_point to) {
    stroke(user, place(user, from.x, from.y), place(user, to.x, to.y));
}

/* A run of points within one column of dots, of which only the extremes show. */
typedef struct {
    frm_point first, last;
    double low, high;
    int count;
} column_run;

static void end_run(pen *p, const column_run *run) {
    if (run->count > 2) {
        stroke(p, (frm_point){run->first.x, run->low}, (frm_point){run->first.x, run->high});
    } else if (run->count == 2) {
        stroke(p, run->first, run->last);
    }
}

static void draw_curve(pen *p, const frm_numbers *x, const frm_numbers *y) {
    p->dots = 0;
    p->last_x = -1;
    frm_point start = x->count ? place(p, x->values[0], y->values[0]) : (frm_point){NAN, NAN};
    bool crowded = x->count > 16 * (size_t)p->plot->area.width;
    /* A line that has covered the plot many times over adds only its points from then on. */
    int scribbled = 8 * MOST_COATS * p->plot->area.width * p->plot->area.height;
    column_run run = {start, start, start.y, start.y, 1};
    for (size_t i = 1; i < x->count; i++) {
        frm_point at = place(p, x->values[i], y->values[i]);
        if (crowded && at.x >= 0 && at.x <= 1 && run.first.x >= 0 && run.first.x <= 1 &&
            isfinite(at.y + run.first.y) && dot_x(p, at) == dot_x(p, run.first)) {
            run = (column_run){run.first, at, FRM_MIN(run.low, at.y), FRM_MAX(run.high, at.y),
                               run.count + 1};
            continue;
        }
        end_run(p, &run);
        if (p->dots < scribbled)
            stroke(p, run.last, at);
        else if (inside(at) && !p->dry)
            put_dot(p, dot_x(p, at), dot_y(p, at));
        run = (column_run){at, at, at.y, at.y, 1};
    }
    end_run(p, &run);
    if (p->dots == 0 && inside(start)) /* shorter than a dot */
        advance(p, dot_x(p, start), dot_y(p, start));
}

static void draw_line(pen *p, const frm_layer *layer, int index) {
    p->thick =
        (is_method(layer->color) || (p->canvas->contrast && layer->color != FRM_COLOR_DIM)) &&
        !layer->dashed && !p->faint && !p->canvas->plain;
    if (layer->marker != FRM_MARKER_NONE && layer->x.count <= MOST_MARKED_POINTS) {
        p->dry = true;
        draw_curve(p, &layer->x, &layer->y);
        p->dry = false;
        p->marker = frm_marker_styles[layer->marker].glyph;
        p->marker_gap = FRM_MAX(p->dots / 2, 24);
        p->next_marker = FRM_MIN(p->marker_gap, p->dots) * (5 + index % 3 * 2) / 10;
    }
    draw_curve(p, &layer->x, &layer->y);
}

static void draw_points(pen *p, const frm_layer *layer) {
    frm_marker marker = frm_points_marker(layer);
    p->faint = true; /* lines stay readable through a crowd */
    for (size_t i = 0; i < layer->x.count; i++) {
        frm_point at = place(p, layer->x.values[i], layer->y.values[i]);
        if (!inside(at))
            continue;
        if (layer->series.count)
            p->ink.color = frm_series_color(layer->series.values[i]);
        if (marker == FRM_MARKER_DOT)
            put_dot(p, dot_x(p, at), dot_y(p, at));
        else
            put_glyph(p, dot_x(p, at), dot_y(p, at), frm_marker_styles[marker].glyph);
    }
}

static void draw_bars(const pen *p, const frm_layer *layer) {
    double reach = frm_spacing(&layer->x) / 2;
    double zero = p->plot->y.log ? 0 : fmin(fmax(place(p, 0, 0).y, 0), 1);
    int columns = 2 * p->plot->area.width;
    for (size_t i = 0; i < layer->x.count; i++) {
        double x = layer->x.values[i], y = layer->y.values[i];
        frm_point left = place(p, x - reach, y), right = place(p, x + reach, y);
        if (!(left.x < 1 && right.x > 0) || isnan(left.y) || y == 0)
            continue;
        int base = dot_y(p, (frm_point){0, zero});
        int tip = dot_y(p, (frm_point){0, fmin(fmax(left.y, 0), 1)});
        int first = among(fmax(left.x, 0), columns), end = (int)(fmin(right.x, 1) * columns);
        for (int column = first; column < FRM_MAX(end, first + 1); column++)
            for (int row = FRM_MIN(base, tip); row <= FRM_MAX(base, tip); row++)
                put_dot(p, column, row);
    }
}

/* The grid position nearest to `value`, or -1 off the grid. */
static double nearest(const frm_numbers *grid, double value) {
    double step = frm_spacing(grid) * (grid->values[grid->count - 1] < grid->values[0] ? -1 : 1);
    double index = round((value - grid->values[0]) / step);
    return index >= 0 && index < (double)grid->count ? index : -1;
}

static frm_pixel pixel_at(const pen *p, const frm_layer *layer, const frm_scale *range, double x,
                          double y) {
    double column = nearest(&layer->x, frm_scale_value(&p->plot->x, x / p->plot->area.width));
    double row = nearest(&layer->y, frm_scale_value(&p->plot->y, 1 - y / p->plot->area.height));
    if (column < 0 || row < 0)
        return (frm_pixel){NAN, 0};
    return frm_image_pixel(layer, range, (size_t)row * layer->x.count + (size_t)column);
}

/* The mean of a few samples over a half cell, so that a picture finer than the cells does not turn
 * to noise. */
static frm_pixel half_cell(const pen *p, const frm_layer *layer, const frm_scale *range, double x,
                           double y) {
    frm_pixel middle = pixel_at(p, layer, range, x + 0.5, y + 0.25);
    int across = layer->x.count > (size_t)p->plot->area.width ? 3 : 1,
        down = layer->y.count > 2 * (size_t)p->plot->area.height ? 3 : 1;
    uint32_t sums[3] = {0}, count = 0;
    double shade = 0;
    for (int row = 0; row < down; row++) {
        for (int column = 0; column < across; column++) {
            frm_pixel pixel = pixel_at(p, layer, range, x + (column + 0.5) / across,
                                       y + (row + 0.5) / (2 * down));
            if (isnan(pixel.shade))
                return middle;
            for (int channel = 0; channel < 3; channel++)
                sums[channel] += pixel.rgb >> 8 * channel & 0xFF;
            shade += pixel.shade;
            count++;
        }
    }
    return (frm_pixel){shade / count,
                       sums[0] / count | sums[1] / count << 8 | sums[2] / count << 16};
}

/* Half blocks give each cell two pixels. */
static void draw_image(const pen *p, const frm_layer *layer) {
    static const char ramp[] = " .:-=+*#%@";
    frm_scale range = frm_scale_of(&layer->z);
    for (int y = 0; y < p->plot->area.height && layer->z.count; y++) {
        for (int x = 0; x < p->plot->area.width; x++) {
            frm_pixel upper = half_cell(p, layer, &range, x, y);
            frm_pixel lower = half_cell(p, layer, &range, x, y + 0.5);
            frm_glyph *cell = frm_canvas_cell(p->canvas, p->plot->area.x + x, p->plot->area.y + y);
            if (!cell || isnan(upper.shade + lower.shade))
                continue;
            *cell = (frm_glyph){
                (uint32_t)ramp[among((upper.shade + lower.shade) / 2, (int)sizeof ramp - 1)],
                .faint = true};
            if (!p->canvas->plain) {
                cell->code = 0x2584;
                cell->ink.color = FRM_COLOR_RGB | lower.rgb;
                cell->ink.background = FRM_COLOR_RGB | upper.rgb;
            }
        }
    }
}

static void draw_text(const pen *p, const frm_layer *layer) {
    frm_point at = place(p, layer->x.values[0], layer->y.values[0]);
    frm_box area = p->plot->area;
    if (inside(at))
        frm_canvas_text(p->canvas, area.x + dot_x(p, at) / 2, area.y + dot_y(p, at) / 4,
                        area.width - dot_x(p, at) / 2, layer->text, p->ink);
}

void frm_plot_layer(frm_canvas *canvas, const frm_plot *plot, const frm_layer *layer, int index) {
    bool band = layer->kind == FRM_LAYER_BAND;
    pen p = {canvas,
             plot,
             frm_ruler_of(&plot->x),
             frm_ruler_of(&plot->y),
             {.color = layer->color, .dim = layer->background},
             .faint = band || layer->background || (layer->dashed && is_method(layer->color)),
             .dash = band ? 1 : 2,
             .period = band            ? 3
                       : layer->dashed ? 4
                                       : 1,
             .last_x = -1};
    switch (layer->kind) {
    case FRM_LAYER_LINE: draw_line(&p, layer, index); break;
    case FRM_LAYER_POINTS: draw_points(&p, layer); break;
    case FRM_LAYER_BAND:
        draw_curve(&p, &layer->x, &layer->y);
        draw_curve(&p, &layer->x, &layer->z);
        break;
    case FRM_LAYER_BARS: draw_bars(&p, layer); break;
    case FRM_LAYER_CONTOUR: frm_trace_contours(layer, draw_segment, &p); break;
    case FRM_LAYER_IMAGE: draw_image(&p, layer); break;
    case FRM_LAYER_TEXT: draw_text(&p, layer); break;
    }
}
