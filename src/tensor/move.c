#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

#include <inttypes.h>
#include <math.h>

void frm_kernel_cast(const frm_context *ctx, const frm_array *in, const frm_array *out) {
    int64_t count = frm_shape_count(&in->shape);
    for (int64_t start = 0; start < count && !frm_stopping(ctx); start += FRM_STINT)
        for (int64_t i = start, end = FRM_MIN(count, start + FRM_STINT); i < end; i++)
            frm_array_set(out, i, frm_array_get(in, i));
}

static void copy_strided(const frm_context *ctx, int64_t count, frm_dtype dtype, void *to,
                         const void *from, int64_t stride) {
    if (stride == 1) {
        frm_copy_bytes(ctx, to, from, (size_t)count * frm_dtype_size(dtype));
    } else if (dtype == FRM_F32) {
        for (int64_t i = 0; i < count && !frm_stopping(ctx); i++)
            ((float *)to)[i] = ((const float *)from)[i * stride];
    } else {
        for (int64_t i = 0; i < count && !frm_stopping(ctx); i++)
            ((double *)to)[i] = ((const double *)from)[i * stride];
    }
}

static void transpose_tiles(const frm_context *ctx, const frm_loops *loops, int64_t rows,
                            int64_t columns, const float *from, float *to) {
    enum { SIDE = 1024 };
    for (int64_t i = 0; i < rows; i += SIDE)
        for (int64_t j = 0; j < columns && !frm_stopping(ctx); j += SIDE)
            loops->transpose(FRM_MIN(rows - i, SIDE), FRM_MIN(columns - j, SIDE),
                             from + i * columns + j, columns, to + j * rows + i, rows);
}

static void *element(const frm_array *array, int64_t index) {
    return (char *)array->data + index * (int64_t)frm_dtype_size(array->dtype);
}

void frm_kernel_transpose(const frm_context *ctx, const frm_array *in, const int *order,
                          const frm_array *out) {
    int64_t own[FRM_MAX_RANK], strides[1][FRM_MAX_RANK];
    frm_shape_strides(&in->shape, in->shape.rank, own);
    for (int axis = 0; axis < in->shape.rank; axis++)
        strides[0][axis] = own[order[axis]];
    frm_walk walk;
    frm_walk_start(&walk, &out->shape, 1, strides);
    const frm_loops *loops = frm_loops_for(ctx, in->dtype);
    if (loops->transpose && walk.rank == 2 && walk.strides[0][0] == 1) {
        transpose_tiles(ctx, loops, walk.run_length, walk.runs, in->data, out->data);
        return;
    }
    for (int64_t run = 0; run < walk.runs && !frm_stopping(ctx); run++, frm_walk_next(&walk))
        copy_strided(ctx, walk.run_length, in->dtype, element(out, run * walk.run_length),
                     element(in, walk.offset[0]), walk.step[0]);
}

void frm_kernel_copy_range(const frm_context *ctx, const frm_array *in, int axis, int64_t from,
                           int64_t to, int64_t length, const frm_array *out) {
    int64_t outer = frm_shape_span(&in->shape, 0, axis);
    int64_t inner = frm_shape_span(&in->shape, axis + 1, in->shape.rank);
    for (int64_t i = 0; i < outer && !frm_stopping(ctx); i++)
        frm_copy_bytes(ctx, element(out, (i * out->shape.dims[axis] + to) * inner),
                       element(in, (i * in->shape.dims[axis] + from) * inner),
                       (size_t)(length * inner) * frm_dtype_size(in->dtype));
}

/* Gather and scatter pair the same elements: each of `picked` with the one of `table` that its
 * index names. A scatter may add f32 values into an f64 table. */
static frm_status exchange(frm_context *ctx, const frm_array *table, const frm_array *indices,
                           int axis, const frm_array *picked, bool scatter) {
    enum { TABLE, INDEX, PICKED };
    int64_t strides[3][FRM_MAX_RANK], limit = table->shape.dims[axis];
    frm_shape_strides(&table->shape, picked->shape.rank, strides[TABLE]);
    frm_shape_strides(&indices->shape, picked->shape.rank, strides[INDEX]);
    frm_shape_strides(&picked->shape, picked->shape.rank, strides[PICKED]);
    int64_t pitch = strides[TABLE][axis];
    strides[TABLE][axis] = 0;

    const frm_loops *loops = frm_loops_for(ctx, picked->dtype);
    frm_walk walk;
    frm_walk_start(&walk, &picked->shape, 3, strides);
    int64_t block = walk.step[INDEX] == 0 && walk.step[TABLE] == 1 ? walk.run_length : 1;
    for (int64_t run = 0; run < walk.runs && !frm_stopping(ctx); run++, frm_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.run_length && !frm_stopping(ctx); i += block) {
            double index = frm_array_get(indices, walk.offset[INDEX] + i * walk.step[INDEX]);
            if (!(index >= 1 && index <= (double)limit) || index != (double)(int64_t)index)
                return frm_fail(ctx, FRM_ERROR_ARGUMENT,
                                "%s: index %g is not one of 1 to %" PRId64 ", along axis %d of %s",
                                scatter ? "scatter" : "gather", index, limit, axis + 1,
                                frm_shape_text(&table->shape).text);
            int64_t cell = walk.offset[TABLE] + i * walk.step[TABLE] + ((int64_t)index - 1) * pitch;
            int64_t own = walk.offset[PICKED] + i;
            if (block > 1 && scatter && table->dtype == FRM_F64)
                loops->accumulate_wide(block, element(table, cell), element(picked, own));
            else if (block > 1 && scatter)
                loops->accumulate(block, element(table, cell), element(picked, own));
            else if (block > 1)
                copy_strided(ctx, block, table->dtype, element(picked, own), element(table, cell),
                             1);
            else if (scatter)
                frm_array_set(table, cell, frm_array_get(table, cell) + frm_array_get(picked, own));
            else
                frm_array_set(picked, own, frm_array_get(table, cell));
        }
    }
    return FRM_OK;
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
