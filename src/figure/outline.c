/* The regions of a filled contour as closed outlines, for pictures that are not made of samples. */
#include "figure/contour.h"

#include "base/context.h"

#include <math.h>

typedef struct {
    ptrdiff_t column, row;
} node;

/* A place on an outline: between a node inside the region, and its neighbour outside. */
typedef struct {
    node inside, outwards;
} crossing;

static node plus(node a, node b) {
    return (node){a.column + b.column, a.row + b.row};
}

static bool same(node a, node b) {
    return a.column == b.column && a.row == b.row;
}

static size_t index_of(const frm_layer *layer, node at) {
    return (size_t)at.row * layer->x.count + (size_t)at.column;
}

/* NaN off the grid, and where it has no finite value. */
static double height_at(const frm_layer *layer, node at) {
    bool on_grid = (size_t)at.column < layer->x.count && (size_t)at.row < layer->y.count;
    double z = on_grid ? layer->z.values[index_of(layer, at)] : NAN;
    return isfinite(z) ? z : NAN;
}

static frm_point point_of(const frm_layer *layer, double level, crossing at) {
    const double *x = layer->x.values, *y = layer->y.values;
    node in = at.inside, out = plus(in, at.outwards);
    double part = (level - height_at(layer, in)) / (height_at(layer, out) - height_at(layer, in));
    if (isnan(part))
        return (frm_point){x[in.column], y[in.row]};
    return (frm_point){x[in.column] + part * (x[out.column] - x[in.column]),
                       y[in.row] + part * (y[out.row] - y[in.row])};
}

/* One cell further round. At a saddle the centre decides, as it does for the contour's lines. */
static crossing next(const frm_layer *layer, double level, crossing at) {
    node ahead = {-at.outwards.row, at.outwards.column};
    node beside = plus(at.inside, ahead), across = plus(beside, at.outwards);
    /* By diagonals, so that it rounds alike from every side: or an outline might never close. */
    double one_diagonal = height_at(layer, at.inside) + height_at(layer, across);
    double other = height_at(layer, beside) + height_at(layer, plus(at.inside, at.outwards));
    double centre = (one_diagonal + other) / 4;
    bool beside_is_inside = height_at(layer, beside) < level;
    if (height_at(layer, across) < level && (beside_is_inside || centre < level))
        return (crossing){across, {-ahead.column, -ahead.row}};
    return beside_is_inside ? (crossing){beside, at.outwards} : (crossing){at.inside, ahead};
}

static const node leftwards = {-1, 0}; /* every outline has such a crossing, so they start there */

static void follow(const frm_layer *layer, double level, crossing start, bool *seen,
                   frm_point_visitor *visit, void *user) {
    crossing at = start;
    do {
        if (same(at.outwards, leftwards))
            seen[index_of(layer, at.inside)] = true;
        visit(user, point_of(layer, level, at));
        at = next(layer, level, at);
    } while (!same(at.inside, start.inside) || !same(at.outwards, start.outwards));
    visit(user, point_of(layer, level, start));
}

frm_status frm_trace_region(frm_context *ctx, const frm_layer *layer, double level,
                            frm_point_visitor *visit, void *user) {
    bool *seen = frm_allocate_zeroed(ctx, layer->z.count + 1, sizeof *seen);
    if (!seen)
        return FRM_ERROR_MEMORY;
    frm_point home = {NAN, NAN};
    for (size_t i = 0; i < layer->z.count; i++) {
        crossing start = {{(ptrdiff_t)(i % layer->x.count), (ptrdiff_t)(i / layer->x.count)},
                          leftwards};
        bool crosses = height_at(layer, start.inside) < level &&
                       !(height_at(layer, plus(start.inside, leftwards)) < level);
        if (!crosses || seen[i])
            continue;
        follow(layer, level, start, seen, visit, user);
        if (isnan(home.x))
            home = point_of(layer, level, start);
        else
            visit(user, home);
    }
    frm_free(seen);
    return FRM_OK;
}
