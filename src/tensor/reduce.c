#include "base/parallel.h"
#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/loops.h"
#include "tensor/routines.h"
#include "tensor/shape.h"

#include <math.h>
#include <stdlib.h>

/* NaN beats everything, so that it is passed on. */
static bool beats(double value, double best) {
    return value > best || (isnan(value) && !isnan(best));
}

static double greatest(const frm_array *in, int64_t first, int64_t count, double best) {
    for (int64_t i = first; i < first + count; i++)
        best = beats(frm_array_get(in, i), best) ? frm_array_get(in, i) : best;
    return best;
}

typedef struct {
    const frm_context *ctx;
    const frm_array *in, *out;
    frm_walk walk;
} maximum;

static void keep_greatest(void *argument, int64_t first_run, int64_t end, int worker) {
    (void)worker;
    const maximum *m = argument;
    const frm_array *in = m->in, *out = m->out;
    const frm_loops *loops = frm_loops_for(m->ctx, in->dtype);
    int64_t size = (int64_t)frm_dtype_size(in->dtype);
    frm_walk walk = m->walk;
    frm_walk_seek(&walk, first_run);
    for (int64_t run = first_run; run < end; run++, frm_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.run_length; i += FRM_STINT) {
            int64_t first = walk.offset[0] + i, at = walk.offset[1];
            int64_t count = FRM_MIN(walk.run_length - i, FRM_STINT);
            if (frm_stopping(m->ctx))
                return;
            if (walk.step[1] == 0)
                frm_array_set(out, at, greatest(in, first, count, frm_array_get(out, at)));
            else
                loops->keep_greater(count, (char *)out->data + (at + i) * size,
                                    (const char *)in->data + first * size);
        }
    }
}

/* Threads share the first axis, if the result keeps it. */
void frm_kernel_max(const frm_context *ctx, const frm_array *in, const frm_array *out) {
    maximum m = {ctx, in, out};
    frm_walk_reduction(&m.walk, &in->shape, &out->shape);
    for (int64_t i = frm_shape_count(&out->shape) - 1; i >= 0 && !frm_stopping(ctx); i--)
        frm_array_set(out, i, -INFINITY);
    int64_t grain = m.walk.runs;
    if (grain > 1 && m.walk.strides[1][0] != 0) {
        int64_t runs_each = m.walk.runs / m.walk.dims[0];
        grain = runs_each * frm_grain_for(runs_each * m.walk.run_length);
    }
    frm_parallel_ranges(ctx, m.walk.runs, grain, keep_greatest, &m);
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

const frm_routine frm_routine_sort = {"sort", sort_ranking, sizeof(ranking)};

frm_status frm_kernel_argsort(frm_context *ctx, const frm_array *in, int axis, void *workspace,
                              const frm_array *out) {
    enum { WORK_PER_ITEM = 3000 };
    lines all = lines_along(&in->shape, axis);
    ranked *items = workspace;
    const frm_blind_call sorting = {
        &frm_routine_sort,
        &(ranking){items, (size_t)all.length},
        (double)all.length * WORK_PER_ITEM,
        {{offsetof(ranking, items), frm_argsort_workspace(all.length), FRM_CHANGED}}};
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
