#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

#include <math.h>
#include <stdlib.h>

static void walk_reduction(frm_walk *walk, const frm_array *in, const frm_array *out) {
    int64_t strides[2][FRM_MAX_RANK];
    frm_shape_strides(&in->shape, in->shape.rank, strides[0]);
    frm_shape_strides(&out->shape, in->shape.rank, strides[1]);
    frm_walk_start(walk, &in->shape, 2, strides);
}

/* A run that collapses into one element is added up in f64 anyway, and counts as one term. */
static bool needs_wide_totals(const frm_walk *walk, const frm_array *out) {
    if (out->dtype != FRM_F32 || walk->runs <= FRM_LONG_SUM)
        return false;
    int64_t terms = walk->step[1] == 0 ? walk->runs : walk->runs * walk->run_length;
    return terms > FRM_LONG_SUM * frm_shape_count(&out->shape);
}

size_t frm_sum_workspace(const frm_array *in, const frm_array *out) {
    frm_walk walk;
    walk_reduction(&walk, in, out);
    return needs_wide_totals(&walk, out) ? 2 * frm_array_bytes(out) : 0;
}

/* Each run of the walk goes into one total. */
static void collapse_runs(const frm_context *ctx, const frm_array *in, frm_walk walk,
                          const frm_array *totals) {
    const frm_loops *loops = frm_loops_for(ctx, in->dtype);
    int64_t size = (int64_t)frm_dtype_size(in->dtype);
    for (int64_t run = 0; run < walk.runs && !frm_stopping(ctx); run++, frm_walk_next(&walk)) {
        double total = 0;
        for (int64_t i = 0; i < walk.run_length && !frm_stopping(ctx); i += FRM_STINT)
            total += loops->sum(FRM_MIN(walk.run_length - i, FRM_STINT),
                                (const char *)in->data + (walk.offset[0] + i) * size);
        frm_array_set(totals, walk.offset[1], frm_array_get(totals, walk.offset[1]) + total);
    }
}

/* Each run of the walk is added to as many totals. */
static void stack_runs(const frm_context *ctx, const frm_array *in, frm_walk walk,
                       const frm_array *totals) {
    const frm_loops *loops = frm_loops_for(ctx, in->dtype);
    void (*add)(int64_t, void *, const void *) =
        totals->dtype == in->dtype ? loops->accumulate : loops->accumulate_wide;
    int64_t size = (int64_t)frm_dtype_size(in->dtype);
    int64_t total_size = (int64_t)frm_dtype_size(totals->dtype);
    for (int64_t run = 0; run < walk.runs && !frm_stopping(ctx); run++, frm_walk_next(&walk))
        for (int64_t i = 0; i < walk.run_length && !frm_stopping(ctx); i += FRM_STINT)
            add(FRM_MIN(walk.run_length - i, FRM_STINT),
                (char *)totals->data + (walk.offset[1] + i) * total_size,
                (const char *)in->data + (walk.offset[0] + i) * size);
}

void frm_kernel_sum(const frm_context *ctx, const frm_array *in, void *workspace,
                    const frm_array *out) {
    frm_walk walk;
    walk_reduction(&walk, in, out);
    bool wide = needs_wide_totals(&walk, out);
    const frm_array totals = wide ? (frm_array){FRM_F64, out->shape, workspace} : *out;
    frm_zero_bytes(ctx, totals.data, frm_array_bytes(&totals));
    if (walk.step[1] == 0)
        collapse_runs(ctx, in, walk, &totals);
    else
        stack_runs(ctx, in, walk, &totals);
    if (wide)
        frm_kernel_cast(ctx, &totals, out);
}

/* NaN beats everything, so that it is passed on. */
static bool beats(double value, double best) {
    return value > best || (isnan(value) && !isnan(best));
}

static double greatest(const frm_array *in, int64_t first, int64_t count, double best) {
    for (int64_t i = first; i < first + count; i++)
        best = beats(frm_array_get(in, i), best) ? frm_array_get(in, i) : best;
    return best;
}

void frm_kernel_max(const frm_context *ctx, const frm_array *in, const frm_array *out) {
    const frm_loops *loops = frm_loops_for(ctx, in->dtype);
    int64_t size = (int64_t)frm_dtype_size(in->dtype);
    frm_walk walk;
    walk_reduction(&walk, in, out);
    for (int64_t i = frm_shape_count(&out->shape) - 1; i >= 0 && !frm_stopping(ctx); i--)
        frm_array_set(out, i, -INFINITY);
    for (int64_t run = 0; run < walk.runs && !frm_stopping(ctx); run++, frm_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.run_length && !frm_stopping(ctx); i += FRM_STINT) {
            int64_t first = walk.offset[0] + i, at = walk.offset[1];
            int64_t count = FRM_MIN(walk.run_length - i, FRM_STINT);
            if (walk.step[1] == 0)
                frm_array_set(out, at, greatest(in, first, count, frm_array_get(out, at)));
            else
                loops->keep_greater(count, (char *)out->data + (at + i) * size,
                                    (const char *)in->data + first * size);
        }
    }
}

/* The one-dimensional lines of an array along an axis. */
typedef struct {
    int64_t count, length, stride;
} lines;

static lines lines_along(const frm_shape *shape, int axis) {
    int64_t stride = frm_shape_span(shape, axis + 1, shape->rank);
    return (lines){frm_shape_span(shape, 0, axis) * stride, shape->dims[axis], stride};
}

static int64_t position(const lines *all, int64_t line, int64_t i) {
    return (line / all->stride * all->length + i) * all->stride + line % all->stride;
}

void frm_kernel_argmax(const frm_context *ctx, const frm_array *in, int axis,
                       const frm_array *out) {
    lines all = lines_along(&in->shape, axis);
    for (int64_t line = 0; line < all.count && !frm_stopping(ctx); line++) {
        int64_t start = position(&all, line, 0), place = 0;
        double best = -INFINITY;
        for (int64_t i = 0; i < all.length && !frm_stopping(ctx); i++) {
            double value = frm_array_get(in, start + i * all.stride);
            if (beats(value, best))
                best = value, place = i;
        }
        frm_array_set(out, line, (double)(place + 1));
    }
}

void frm_kernel_cumsum(const frm_context *ctx, const frm_array *in, int axis, bool reverse,
                       const frm_array *out) {
    lines all = lines_along(&in->shape, axis);
    for (int64_t line = 0; line < all.count && !frm_stopping(ctx); line++) {
        int64_t start = position(&all, line, 0);
        double total = 0;
        for (int64_t i = 0; i < all.length && !frm_stopping(ctx); i++) {
            int64_t at = start + (reverse ? all.length - 1 - i : i) * all.stride;
            total += frm_array_get(in, at);
            frm_array_set(out, at, total);
        }
    }
}

typedef struct {
    double value;
    int64_t index;
} ranked;

static int compare_ranked(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    int order = beats(a->value, b->value) - beats(b->value, a->value);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

size_t frm_argsort_workspace(int64_t length) {
    return (size_t)length * sizeof(ranked);
}

typedef struct {
    ranked *items;
    size_t count;
} ranking;

static int sort_ranking(void *argument) {
    const ranking *line = argument;
    qsort(line->items, line->count, sizeof(ranked), compare_ranked);
    return 0;
}

frm_status frm_kernel_argsort(frm_context *ctx, const frm_array *in, int axis, void *workspace,
                              const frm_array *out) {
    enum { WORK_PER_ITEM = 3000 };
    lines all = lines_along(&in->shape, axis);
    ranked *items = workspace;
    const frm_blind_call sorting = {sort_ranking,
                                    &(ranking){items, (size_t)all.length},
                                    (double)all.length * WORK_PER_ITEM,
                                    {{items, frm_argsort_workspace(all.length)}}};
    frm_status status = FRM_OK;
    for (int64_t line = 0; !status && line < all.count && all.length > 0; line++) {
        int64_t start = position(&all, line, 0);
        for (int64_t i = 0; i < all.length && !frm_stopping(ctx); i++)
            items[i] = (ranked){frm_array_get(in, start + i * all.stride), i};
        status = frm_call_stoppably(ctx, &sorting, &(int){0});
        for (int64_t i = 0; !status && i < all.length && !frm_stopping(ctx); i++)
            frm_array_set(out, start + i * all.stride, (double)(items[i].index + 1));
    }
    return status;
}
