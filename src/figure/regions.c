/* Bands and bars, as boxes of shaded samples. The time they take is bounded by the data
 * and the samples, whatever the coordinates. */
#include "figure/surface.h"

#include "base/context.h"
#include "figure/style.h"

enum { MOST_COATS = 64 };

/* The number of samples whose middles lie below the fraction. */
static int samples_below(double fraction, int count) {
    return (int)lround(fmin(fmax(fraction, 0), 1) * count);
}

/* How far a region reaches in each column of samples. */
typedef struct {
    double low, high;
} extent;

static extent *new_extents(const frm_surface *surface) {
    extent *extents = frm_allocate(surface->ctx, (size_t)surface->columns, sizeof *extents);
    for (int i = 0; extents && i < surface->columns; i++)
        extents[i] = (extent){INFINITY, -INFINITY};
    return extents;
}

static void widen(extent *column, double a, double b) {
    column->low = fmin(column->low, fmin(a, b));
    column->high = fmax(column->high, fmax(a, b));
}

/* Shades and frees them. A solid region is never too thin to see. */
static void shade_extents(frm_surface *surface, extent *extents, frm_color color, double opacity,
                          bool solid) {
    int rows = surface->rows;
    for (int column = 0; column < surface->columns; column++) {
        if (extents[column].low >= 1 || extents[column].high <= 0)
            continue;
        int bottom = samples_below(extents[column].low, rows);
        int top = samples_below(extents[column].high, rows);
        if (solid && top == bottom) {
            top = FRM_MIN(top + 1, rows);
            bottom = top - 1;
        }
        if (top > bottom)
            surface->shade(surface, (frm_box){column, rows - top, 1, top - bottom}, color, opacity);
    }
    frm_free(extents);
}

/* Measured from the nearer end, which has the more digits to spare. */
static double height_at(frm_point a, frm_point b, double x) {
    frm_point near = fabs(a.x) < fabs(b.x) ? a : b;
    return near.y + (x - near.x) / (b.x - a.x) * (b.y - a.y);
}

frm_status frm_shade_band(frm_surface *surface, const frm_layer *layer) {
    extent *extents = new_extents(surface);
    if (!extents)
        return FRM_ERROR_MEMORY;
    const double *x = layer->x.values, *low = layer->y.values, *high = layer->z.values;
    int columns = surface->columns;
    size_t budget = layer->x.count + (size_t)columns * (size_t)surface->rows * MOST_COATS;
    for (size_t i = 1, spent = 0; i < layer->x.count && spent < budget; i++) {
        if (surface->x.log && (x[i - 1] <= 0 || x[i] <= 0))
            continue;
        frm_point floor[] = {frm_surface_reach(surface, x[i - 1], low[i - 1]),
                             frm_surface_reach(surface, x[i], low[i])};
        frm_point roof[] = {frm_surface_reach(surface, x[i - 1], high[i - 1]),
                            frm_surface_reach(surface, x[i], high[i])};
        if (!isfinite(floor[0].x + floor[1].x + floor[0].y + floor[1].y + roof[0].y + roof[1].y))
            continue;
        int first = samples_below(fmin(floor[0].x, floor[1].x), columns);
        int end = samples_below(fmax(floor[0].x, floor[1].x), columns);
        for (int column = first; column < end; column++, spent++) {
            double middle = (column + 0.5) / columns;
            widen(&extents[column], height_at(floor[0], floor[1], middle),
                  height_at(roof[0], roof[1], middle));
        }
    }
    shade_extents(surface, extents, layer->color, FRM_BAND_OPACITY, false);
    return FRM_OK;
}

frm_status frm_shade_bars(frm_surface *surface, const frm_layer *layer) {
    enum { WIDE_BAR = 4, GAP_PER_WIDTH = 10 }; /* in samples */
    extent *extents = new_extents(surface);
    if (!extents)
        return FRM_ERROR_MEMORY;
    double reach = frm_spacing(&layer->x) / 2;
    double zero = surface->y.log ? 0 : frm_ruler_fraction(&surface->y, 0);
    int columns = surface->columns;
    size_t budget = layer->x.count + (size_t)columns * (size_t)surface->rows * MOST_COATS;
    for (size_t i = 0, spent = 0; i < layer->x.count && spent < budget; i++) {
        double x = layer->x.values[i], y = layer->y.values[i];
        frm_point left = frm_surface_place(surface, x - reach, y);
        frm_point right = frm_surface_place(surface, x + reach, y);
        if (!(left.x < 1 && right.x > 0) || isnan(left.y) || y == 0)
            continue;
        int first = FRM_MIN(samples_below(left.x, columns), columns - 1);
        int width = FRM_MAX(samples_below(right.x, columns) - first, 1);
        int gap = width >= WIDE_BAR ? FRM_MAX(width / GAP_PER_WIDTH, 1) : 0;
        for (int column = first + gap / 2; column < first + width - (gap + 1) / 2;
             column++, spent++)
            widen(&extents[column], zero, left.y);
    }
    shade_extents(surface, extents, layer->color, FRM_BAR_OPACITY, true);
    return FRM_OK;
}
