#include "tensor/linalg.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

#include <cblas.h>
#include <string.h>

/* Multiply-adds between checks for cancellation: a few tens of milliseconds. */
#define SLICE_WORK 4e8

typedef struct {
    frm_dtype dtype;
    bool transpose_a, transpose_b;
    int rows, columns, depth, pitch_a, pitch_b;
} product;

static enum CBLAS_TRANSPOSE flag(bool transpose) {
    return transpose ? CblasTrans : CblasNoTrans;
}

static void multiply_vector(const product *p, bool transpose, int count, const void *matrix,
                            int pitch, const void *vector, int stride, void *out) {
    int rows = transpose ? p->depth : count, columns = transpose ? count : p->depth;
    memset(out, 0, (size_t)count * frm_dtype_size(p->dtype)); /* gemv scales what is there */
    if (p->dtype == FRM_F32)
        cblas_sgemv(CblasRowMajor, flag(transpose), rows, columns, 1, matrix, pitch, vector, stride,
                    1, out, 1);
    else
        cblas_dgemv(CblasRowMajor, flag(transpose), rows, columns, 1, matrix, pitch, vector, stride,
                    1, out, 1);
}

static void multiply(const product *p, int rows, const void *a, const void *b, void *out) {
    if (p->columns == 1)
        multiply_vector(p, p->transpose_a, rows, a, p->pitch_a, b, 1, out);
    else if (rows == 1)
        multiply_vector(p, !p->transpose_b, p->columns, b, p->pitch_b, a,
                        p->transpose_a ? p->pitch_a : 1, out);
    else if (p->dtype == FRM_F32)
        cblas_sgemm(CblasRowMajor, flag(p->transpose_a), flag(p->transpose_b), rows, p->columns,
                    p->depth, 1, a, p->pitch_a, b, p->pitch_b, 0, out, p->columns);
    else
        cblas_dgemm(CblasRowMajor, flag(p->transpose_a), flag(p->transpose_b), rows, p->columns,
                    p->depth, 1, a, p->pitch_a, b, p->pitch_b, 0, out, p->columns);
}

static frm_status multiply_in_slices(frm_context *ctx, const product *p, const char *a,
                                     const char *b, char *out) {
    int64_t size = (int64_t)frm_dtype_size(p->dtype);
    int64_t slice = 32 + (int64_t)(SLICE_WORK / p->columns / p->depth);
    for (int64_t row = 0; row < p->rows; row += slice) {
        if (frm_check_cancel(ctx))
            return FRM_CANCELLED;
        multiply(p, (int)FRM_MIN(slice, p->rows - row),
                 a + row * (p->transpose_a ? 1 : p->pitch_a) * size, b,
                 out + row * p->columns * size);
    }
    return FRM_OK;
}

frm_status frm_kernel_matmul(frm_context *ctx, const frm_array *a, bool transpose_a,
                             const frm_array *b, bool transpose_b, const frm_array *out) {
    int rank = out->shape.rank;
    const int64_t *last_a = a->shape.dims + a->shape.rank - 2;
    product p = {.dtype = out->dtype,
                 .transpose_a = transpose_a,
                 .transpose_b = transpose_b,
                 .rows = (int)out->shape.dims[rank - 2],
                 .columns = (int)out->shape.dims[rank - 1],
                 .depth = (int)last_a[!transpose_a],
                 .pitch_a = (int)last_a[1],
                 .pitch_b = (int)b->shape.dims[b->shape.rank - 1]};
    if (p.depth == 0 || frm_shape_count(&out->shape) == 0) {
        memset(out->data, 0, frm_array_bytes(out));
        return FRM_OK;
    }

    frm_shape batch = out->shape;
    batch.rank -= 2;
    int64_t strides[2][FRM_MAX_RANK], size = (int64_t)frm_dtype_size(p.dtype), done = 0;
    frm_shape_strides(&a->shape, rank, strides[0]);
    frm_shape_strides(&b->shape, rank, strides[1]);
    frm_walk walk;
    frm_walk_start(&walk, &batch, 2, strides);
    const frm_loops *loops = frm_loops_for(ctx, p.dtype);
    for (int64_t run = 0; run < walk.runs; run++, frm_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.run_length; i++, done += (int64_t)p.rows * p.columns) {
            const char *left = (const char *)a->data + (walk.offset[0] + i * walk.step[0]) * size;
            const char *right = (const char *)b->data + (walk.offset[1] + i * walk.step[1]) * size;
            if (p.rows == 1 && p.columns == 1)
                frm_array_set(out, done, loops->dot(p.depth, left, right));
            else if (multiply_in_slices(ctx, &p, left, right, (char *)out->data + done * size))
                return FRM_CANCELLED;
        }
    }
    return FRM_OK;
}

const char *frm_blas_config(void) {
    return openblas_get_config();
}

const char *frm_blas_kernel(void) {
    return openblas_get_corename();
}

int frm_blas_threads(void) {
    return openblas_get_num_threads();
}
