/* Images and filled contours, as boxes of shaded samples. */
#include "figure/surface.h"

#include "base/context.h"
#include "figure/style.h"

enum { MOST_AVERAGED = 4 };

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
    double shades = 0;
    for (size_t row = 0; row < (size_t)down.count; row++) {
        size_t start = (down.first + row * down.stride) * layer->x.count + across.first;
        for (size_t column = 0; column < (size_t)across.count; column++) {
            frm_pixel pixel = frm_image_pixel(layer, range, start + column * across.stride);
            if (isnan(pixel.shade))
                continue;
            for (int channel = 0; channel < 3; channel++)
                sums[channel] += pixel.rgb >> 8 * channel & 0xFF;
            shades += pixel.shade;
            count++;
        }
    }
    if (count == 0)
        return FRM_COLOR_TEXT;
    bool is_heat = layer->z.count == layer->x.count * layer->y.count;
    if (is_heat && count > 1)
        return FRM_COLOR_RGB | frm_heat_rgb(shades / count);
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

/* Where a sample lies in a grid that rises or falls: `part` of the way from `index` to the next. */
typedef struct {
    size_t index;
    double part; /* NaN off the grid */
} grid_place;

static grid_place locate(const frm_numbers *grid, double value) {
    const double *at = grid->values;
    size_t low = 0, high = grid->count - 1;
    bool rises = at[high] > at[low];
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if ((at[middle] <= value) == rises)
            low = middle;
        else
            high = middle;
    }
    double part = (value - at[low]) / (at[high] - at[low]);
    return (grid_place){low, part >= 0 && part <= 1 ? part : NAN};
}

/* How many of every `stride`-th level lie above the surface z, which is bilinear. */
static int depth_at(const frm_layer *layer, grid_place across, grid_place up, size_t stride) {
    const double *near = layer->z.values + up.index * layer->x.count + across.index;
    const double *far = near + layer->x.count;
    double z = (1 - up.part) * (near[0] + across.part * (near[1] - near[0])) +
               up.part * (far[0] + across.part * (far[1] - far[0]));
    int depth = 0;
    for (size_t i = 0; i < layer->levels.count && isfinite(z); i += stride)
        depth += z < layer->levels.values[i];
    return depth;
}

frm_status frm_shade_contours(frm_surface *surface, const frm_layer *layer) {
    if (layer->x.count < 2 || layer->y.count < 2 || layer->levels.count == 0)
        return FRM_OK;
    int columns = surface->columns, rows = surface->rows;
    grid_place *across = frm_allocate(surface->ctx, (size_t)columns, sizeof *across);
    if (!across)
        return FRM_ERROR_MEMORY;
    for (int column = 0; column < columns; column++)
        across[column] = locate(&layer->x, frm_ruler_value(&surface->x, (column + 0.5) / columns));
    frm_shades shades = frm_shades_of(layer);
    frm_color color = surface->few_colors && shades.count > 1 ? FRM_COLOR_DIM : layer->color;
    for (int row = 0; row < rows; row++) {
        grid_place up = locate(&layer->y, frm_ruler_value(&surface->y, 1 - (row + 0.5) / rows));
        for (int column = 0, start = 0, depth = 0; column <= columns; column++) {
            int next = column < columns ? depth_at(layer, across[column], up, shades.stride) : 0;
            if (next == depth)
                continue;
            if (depth > 0)
                surface->shade(surface, (frm_box){start, row, column - start, 1}, color,
                               depth * shades.opacity);
            start = column;
            depth = next;
        }
    }
    frm_free(across);
    return FRM_OK;
}
