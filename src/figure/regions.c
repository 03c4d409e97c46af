/* Bands, bars and images, as boxes of shaded samples. The time they take is bounded by the data
 * and the samples, whatever the coordinates. */
#include "figure/surface.h"

#include "base/context.h"
#include "figure/style.h"

enum { MOST_COATS = 64, MOST_AVERAGED = 4 };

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

/* A band that reaches zero on a log axis goes on to the bottom of the plot. */
static frm_point band_place(const frm_surface *surface, double x, double y) {
    frm_point at = frm_surface_place(surface, x, y);
    if (surface->y.log && y <= 0)
        at.y = -1;
    return at;
}

frm_status frm_shade_band(frm_surface *surface, const frm_layer *layer) {
    extent *extents = new_extents(surface);
    if (!extents)
        return FRM_ERROR_MEMORY;
    const double *x = layer->x.values, *low = layer->y.values, *high = layer->z.values;
    int columns = surface->columns;
    size_t budget = layer->x.count + (size_t)columns * (size_t)surface->rows * MOST_COATS;
    for (size_t i = 1, spent = 0; i < layer->x.count && spent < budget; i++) {
        frm_point floor[] = {band_place(surface, x[i - 1], low[i - 1]),
                             band_place(surface, x[i], low[i])};
        frm_point roof[] = {band_place(surface, x[i - 1], high[i - 1]),
                            band_place(surface, x[i], high[i])};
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

/* The positions of an even grid that one sample covers: `count` of them, `stride` apart. */
typedef struct {
    size_t first, stride;
    int count; /* 0 off the grid */
} footprint;

static footprint footprint_of(const frm_numbers *grid, const frm_ruler *ruler, int sample,
                              int samples) {
    double step = frm_spacing(grid) * (grid->values[grid->count - 1] < grid->values[0] ? -1 : 1);
    double places[3]; /* the sample's two ends and its middle; position i spans i to i + 1 */
    for (int i = 0; i < 3; i++)
        places[i] =
            (frm_ruler_value(ruler, (sample + i / 2.0) / samples) - grid->values[0]) / step + 0.5;
    if (!(places[1] >= 0 && places[1] < (double)grid->count))
        return (footprint){0};
    double first = round(fmax(fmin(places[0], places[2]), 0));
    double end = round(fmin(fmax(places[0], places[2]), (double)grid->count));
    if (end - first < 2)
        return (footprint){(size_t)places[1], 1, 1};
    size_t covered = (size_t)(end - first), count = FRM_MIN(covered, MOST_AVERAGED);
    return (footprint){(size_t)first + covered % count / 2, covered / count, (int)count};
}

static bool same_footprint(footprint a, footprint b) {
    return a.first == b.first && a.count == b.count;
}

/* The mean colour, so that a picture finer than the samples does not turn to noise. Where there
 * are only holes it is FRM_COLOR_TEXT. */
static frm_color mean_color(const frm_layer *layer, const frm_scale *range, footprint across,
                            footprint down) {
    uint32_t sums[3] = {0}, count = 0;
    for (size_t row = 0; row < (size_t)down.count; row++) {
        size_t start = (down.first + row * down.stride) * layer->x.count + across.first;
        for (size_t column = 0; column < (size_t)across.count; column++) {
            frm_pixel pixel = frm_image_pixel(layer, range, start + column * across.stride);
            if (isnan(pixel.shade))
                continue;
            for (int channel = 0; channel < 3; channel++)
                sums[channel] += pixel.rgb >> 8 * channel & 0xFF;
            count++;
        }
    }
    if (count == 0)
        return FRM_COLOR_TEXT;
    return FRM_COLOR_RGB | sums[0] / count | sums[1] / count << 8 | sums[2] / count << 16;
}

/* How many of the footprints from `first` on are the same. */
static int run_length(const footprint *footprints, int first, int count) {
    int end = first + 1;
    while (end < count && same_footprint(footprints[end], footprints[first]))
        end++;
    return end - first;
}

frm_status frm_shade_image(frm_surface *surface, const frm_layer *layer) {
    if (layer->z.count == 0)
        return FRM_OK;
    int columns = surface->columns, rows = surface->rows;
    footprint *across = frm_allocate(surface->ctx, (size_t)columns + (size_t)rows, sizeof *across);
    if (!across)
        return FRM_ERROR_MEMORY;
    footprint *down = across + columns;
    for (int column = 0; column < columns; column++)
        across[column] = footprint_of(&layer->x, &surface->x, column, columns);
    for (int row = 0; row < rows; row++)
        down[row] = footprint_of(&layer->y, &surface->y, rows - 1 - row, rows);
    frm_scale range = frm_scale_of(&layer->z);
    for (frm_box box = {0}; box.y < rows; box.y += box.height) {
        box.height = run_length(down, box.y, rows);
        for (box.x = 0; box.x < columns; box.x += box.width) {
            box.width = run_length(across, box.x, columns);
            frm_color color = mean_color(layer, &range, across[box.x], down[box.y]);
            if (color != FRM_COLOR_TEXT)
                surface->shade(surface, box, color, 1);
        }
    }
    frm_free(across);
    return FRM_OK;
}
