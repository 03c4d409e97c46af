/* Gather and scatter pair the same elements: each of `picked` with the one of `table` that its
 * index names. A scatter may add f32 values into an f64 table. */
#include "base/parallel.h"
#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

#include <inttypes.h>

enum { TABLE, INDEX, PICKED };

typedef struct {
    const frm_context *ctx;
    const frm_array *table, *indices, *picked;
    bool scatter;
    frm_walk walk;
    int64_t limit, pitch; /* the table's length and stride along the indexed axis */
    int64_t block;        /* neighbours that share an index */
    atomic_bool failed;
} pairing;

static void *element(const frm_array *array, int64_t index) {
    return (char *)array->data + index * (int64_t)frm_dtype_size(array->dtype);
}

static bool is_index(double index, int64_t limit) {
    return index >= 1 && index <= (double)limit && index == (double)(int64_t)index;
}

static void exchange_block(const pairing *p, const frm_loops *loops, int64_t cell, int64_t own) {
    const frm_array *table = p->table, *picked = p->picked;
    if (p->block == 1 && p->scatter)
        frm_array_set(table, cell, frm_array_get(table, cell) + frm_array_get(picked, own));
    else if (p->block == 1)
        frm_array_set(picked, own, frm_array_get(table, cell));
    else if (!p->scatter)
        frm_copy_bytes(p->ctx, element(picked, own), element(table, cell),
                       (size_t)p->block * frm_dtype_size(table->dtype));
    else if (table->dtype == FRM_F64)
        loops->accumulate_wide(p->block, element(table, cell), element(picked, own));
    else
        loops->accumulate(p->block, element(table, cell), element(picked, own));
}

static void exchange_blocks(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    pairing *p = argument;
    const frm_loops *loops = frm_loops_for(p->ctx, p->picked->dtype);
    frm_walk walk = p->walk;
    frm_walk_seek(&walk, first * p->block / walk.run_length);
    int64_t i = first * p->block % walk.run_length;
    for (int64_t left = end - first; left > 0 && !frm_stopping(p->ctx); left--, i += p->block) {
        if (i == walk.run_length) {
            frm_walk_next(&walk);
            i = 0;
        }
        double index = frm_array_get(p->indices, walk.offset[INDEX] + i * walk.step[INDEX]);
        if (!is_index(index, p->limit)) {
            p->failed = true;
            return;
        }
        int64_t cell = walk.offset[TABLE] + i * walk.step[TABLE] + ((int64_t)index - 1) * p->pitch;
        exchange_block(p, loops, cell, walk.offset[PICKED] + i);
    }
}

/* Names the first bad index, whichever thread met one. */
static frm_status refuse(frm_context *ctx, const pairing *p, int axis) {
    int64_t place = 0;
    while (is_index(frm_array_get(p->indices, place), p->limit))
        place++;
    return frm_fail(ctx, FRM_ERROR_ARGUMENT,
                    "%s: index %g is not one of 1 to %" PRId64 ", along axis %d of %s",
                    p->scatter ? "scatter" : "gather", frm_array_get(p->indices, place), p->limit,
                    axis + 1, frm_shape_text(&p->table->shape).text);
}

/* A scatter keeps to one thread, as any two of its values may go to the same cell. */
static frm_status exchange(frm_context *ctx, const frm_array *table, const frm_array *indices,
                           int axis, const frm_array *picked, bool scatter) {
    pairing p = {ctx, table, indices, picked, scatter, .limit = table->shape.dims[axis]};
    int64_t strides[3][FRM_MAX_RANK];
    frm_shape_strides(&table->shape, picked->shape.rank, strides[TABLE]);
    frm_shape_strides(&indices->shape, picked->shape.rank, strides[INDEX]);
    frm_shape_strides(&picked->shape, picked->shape.rank, strides[PICKED]);
    p.pitch = strides[TABLE][axis];
    strides[TABLE][axis] = 0;
    frm_walk_start(&p.walk, &picked->shape, 3, strides);
    if (p.walk.runs == 0)
        return FRM_OK;
    p.block = p.walk.step[INDEX] == 0 && p.walk.step[TABLE] == 1 ? p.walk.run_length : 1;
    int64_t blocks = frm_shape_count(&picked->shape) / p.block;
    frm_parallel_ranges(ctx, blocks, scatter ? blocks : frm_grain_for(p.block), exchange_blocks,
                        &p);
    return p.failed ? refuse(ctx, &p, axis) : FRM_OK;
}

frm_status frm_kernel_gather(frm_context *ctx, const frm_array *in, const frm_array *indices,
                             int axis, const frm_array *out) {
    return exchange(ctx, in, indices, axis, out, false);
}

/* Whether, by the shapes alone, one f32 cell could get the terms of a long sum. */
static bool may_crowd(const frm_array *values, int axis, const frm_array *out) {
    int64_t cells = frm_shape_count(&out->shape);
    if (out->dtype != FRM_F32 || cells == 0)
        return false;
    int64_t lines = cells / out->shape.dims[axis];
    return frm_shape_count(&values->shape) / lines > FRM_LONG_SUM;
}

/* Whether some index does occur that often. `uses` has room for `limit` counts. */
static bool crowds(const frm_context *ctx, const frm_array *indices, int64_t limit, int *uses) {
    int64_t count = frm_shape_count(&indices->shape);
    frm_zero_bytes(ctx, uses, (size_t)limit * sizeof *uses);
    for (int64_t i = 0; i < count && !frm_stopping(ctx); i++) {
        double index = frm_array_get(indices, i);
        if (index >= 1 && index <= (double)limit && ++uses[(int64_t)index - 1] > FRM_LONG_SUM)
            return true;
    }
    return false;
}

size_t frm_scatter_workspace(const frm_array *values, int axis, const frm_array *out) {
    return may_crowd(values, axis, out) ? 2 * frm_array_bytes(out) : 0;
}

frm_status frm_kernel_scatter(frm_context *ctx, const frm_array *values, const frm_array *indices,
                              int axis, void *workspace, const frm_array *out) {
    bool wide =
        may_crowd(values, axis, out) && crowds(ctx, indices, out->shape.dims[axis], workspace);
    const frm_array totals = wide ? (frm_array){FRM_F64, out->shape, workspace} : *out;
    frm_zero_bytes(ctx, totals.data, frm_array_bytes(&totals));
    frm_status status = exchange(ctx, &totals, indices, axis, values, true);
    if (!status && wide)
        frm_kernel_cast(ctx, &totals, out);
    return status;
}
