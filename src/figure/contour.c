#include "figure/contour.h"

#include "figure/style.h"

#include <math.h>

enum { MOST_SHADES = 32 };
#define DEEPEST_OPACITY 0.42

/* Corners go round the cell; edge i joins corners i and i + 1. */
static void trace_cell(const frm_point corner[4], const double z[4], double level,
                       frm_segment_visitor *visit, void *user) {
    frm_point crossing[4];
    int count = 0;
    for (int i = 0; i < 4; i++) {
        int j = (i + 1) % 4;
        if ((z[i] < level) == (z[j] < level))
            continue;
        double t = (level - z[i]) / (z[j] - z[i]);
        crossing[count++] = (frm_point){corner[i].x + t * (corner[j].x - corner[i].x),
                                        corner[i].y + t * (corner[j].y - corner[i].y)};
    }
    if (count == 2)
        visit(user, crossing[0], crossing[1]);
    if (count == 4) { /* a saddle: the centre decides which corners are joined */
        int turn = ((z[0] + z[1] + z[2] + z[3]) / 4 < level) != (z[0] < level);
        visit(user, crossing[turn], crossing[turn + 1]);
        visit(user, crossing[turn + 2], crossing[(turn + 3) % 4]);
    }
}

void frm_trace_contours(const frm_layer *layer, frm_segment_visitor *visit, void *user) {
    const double *x = layer->x.values, *y = layer->y.values;
    size_t width = layer->x.count;
    for (size_t row = 0; row + 1 < layer->y.count; row++) {
        for (size_t column = 0; column + 1 < width; column++) {
            const double *at = layer->z.values + row * width + column;
            double z[4] = {at[0], at[1], at[width + 1], at[width]};
            frm_point corner[4] = {{x[column], y[row]},
                                   {x[column + 1], y[row]},
                                   {x[column + 1], y[row + 1]},
                                   {x[column], y[row + 1]}};
            if (!isfinite(z[0] + z[1] + z[2] + z[3]))
                continue;
            for (size_t i = 0; i < layer->levels.count; i++)
                trace_cell(corner, z, layer->levels.values[i], visit, user);
        }
    }
}

frm_shades frm_shades_of(const frm_layer *layer) {
    if (layer->levels.count == 0)
        return (frm_shades){0};
    size_t stride = (layer->levels.count - 1) / MOST_SHADES + 1;
    size_t count = (layer->levels.count - 1) / stride + 1;
    return (frm_shades){count, stride, fmin(FRM_BAND_OPACITY, DEEPEST_OPACITY / (double)count)};
}
