#include "base/stoppable.h"
#include "tensor/linalg.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

#include <cblas.h>
#include <string.h>

/* Multiply-adds between checks for cancellation: a few tens of milliseconds. */
#define SLICE_WORK 4e8
enum { THICK = 96 }; /* thinner slices are slow */

/* From this many multiply-adds, OpenBLAS's threads are worth waking, if it has been given any. */
#define THREADED_WORK 4e6

typedef struct {
    frm_dtype dtype;
    frm_product shape;
    int pitch_out;
    const frm_loops *loops;
} product;

static enum CBLAS_TRANSPOSE flag(bool transpose) {
    return transpose ? CblasTrans : CblasNoTrans;
}

static void multiply_vector(const product *p, bool transpose, int count, const void *matrix,
                            int pitch, const void *vector, int stride, void *out) {
    int rows = transpose ? p->shape.depth : count, columns = transpose ? count : p->shape.depth;
    memset(out, 0, (size_t)count * frm_dtype_size(p->dtype)); /* gemv scales what is there */
    if (p->dtype == FRM_F32)
        cblas_sgemv(CblasRowMajor, flag(transpose), rows, columns, 1, matrix, pitch, vector, stride,
                    1, out, 1);
    else
        cblas_dgemv(CblasRowMajor, flag(transpose), rows, columns, 1, matrix, pitch, vector, stride,
                    1, out, 1);
}

static bool suits_own_kernel(const product *p, const frm_product *s) {
    return p->loops->product && s->columns >= 8 &&
           ((double)s->rows * s->columns * s->depth < THREADED_WORK ||
            frm_blas_threads() <= p->loops->product_worth);
}

static void multiply(const product *p, int rows, const void *a, const void *b, void *out) {
    frm_product s = p->shape;
    s.rows = rows;
    if (p->pitch_out == 1)
        multiply_vector(p, s.transpose_a, rows, a, s.pitch_a, b, 1, out);
    else if (rows == 1)
        multiply_vector(p, !s.transpose_b, s.columns, b, s.pitch_b, a,
                        s.transpose_a ? s.pitch_a : 1, out);
    else if (suits_own_kernel(p, &s))
        p->loops->product(&s, a, b, out);
    else if (p->dtype == FRM_F32)
        cblas_sgemm(CblasRowMajor, flag(s.transpose_a), flag(s.transpose_b), rows, s.columns,
                    s.depth, 1, a, s.pitch_a, b, s.pitch_b, 0, out, p->pitch_out);
    else
        cblas_dgemm(CblasRowMajor, flag(s.transpose_a), flag(s.transpose_b), rows, s.columns,
                    s.depth, 1, a, s.pitch_a, b, s.pitch_b, 0, out, p->pitch_out);
}

static frm_status multiply_in_slices(frm_context *ctx, const product *p, const char *a,
                                     const char *b, char *out) {
    int64_t size = (int64_t)frm_dtype_size(p->dtype);
    int64_t fitting = (int64_t)(SLICE_WORK / p->shape.columns / p->shape.depth);
    int64_t slice = fitting + FRM_MIN(THICK, 1 + 3 * fitting);
    for (int64_t row = 0; row < p->shape.rows; row += slice) {
        if (frm_check_cancel(ctx))
            return FRM_CANCELLED;
        multiply(p, (int)FRM_MIN(slice, p->shape.rows - row),
                 a + row * (p->shape.transpose_a ? 1 : p->shape.pitch_a) * size, b,
                 out + row * p->pitch_out * size);
    }
    return FRM_OK;
}

/* Each slice reads all of `b`, so a huge one goes a panel of columns at a time. Our own kernel
 * cannot write part of a row. */
static frm_status multiply_in_panels(frm_context *ctx, const product *p, const char *a,
                                     const char *b, char *out) {
    int64_t size = (int64_t)frm_dtype_size(p->dtype), columns = p->shape.columns;
    int64_t width =
        p->loops->product ? columns : THICK + (int64_t)SLICE_WORK / THICK / p->shape.depth;
    frm_status status = FRM_OK;
    for (int64_t first = 0; !status && first < columns; first += width) {
        product panel = *p;
        panel.shape.columns = (int)FRM_MIN(width, columns - first);
        status = multiply_in_slices(
            ctx, &panel, a, b + first * (p->shape.transpose_b ? p->shape.pitch_b : 1) * size,
            out + first * size);
    }
    return status;
}

frm_status frm_kernel_matmul(frm_context *ctx, const frm_array *a, bool transpose_a,
                             const frm_array *b, bool transpose_b, const frm_array *out) {
    int rank = out->shape.rank;
    const int64_t *last_a = a->shape.dims + a->shape.rank - 2;
    product p = {.dtype = out->dtype,
                 .loops = frm_loops_for(ctx, out->dtype),
                 .pitch_out = (int)out->shape.dims[rank - 1],
                 .shape = {.transpose_a = transpose_a,
                           .transpose_b = transpose_b,
                           .rows = (int)out->shape.dims[rank - 2],
                           .columns = (int)out->shape.dims[rank - 1],
                           .depth = (int)last_a[!transpose_a],
                           .pitch_a = (int)last_a[1],
                           .pitch_b = (int)b->shape.dims[b->shape.rank - 1]}};
    if (p.shape.depth == 0 || frm_shape_count(&out->shape) == 0) {
        frm_zero_bytes(ctx, out->data, frm_array_bytes(out));
        return FRM_OK;
    }

    frm_shape batch = out->shape;
    batch.rank -= 2;
    int64_t strides[2][FRM_MAX_RANK], size = (int64_t)frm_dtype_size(p.dtype), done = 0;
    frm_shape_strides(&a->shape, rank, strides[0]);
    frm_shape_strides(&b->shape, rank, strides[1]);
    frm_walk walk;
    frm_walk_start(&walk, &batch, 2, strides);
    for (int64_t run = 0; run < walk.runs; run++, frm_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.run_length && !frm_stopping(ctx);
             i++, done += (int64_t)p.shape.rows * p.shape.columns) {
            const char *left = (const char *)a->data + (walk.offset[0] + i * walk.step[0]) * size;
            const char *right = (const char *)b->data + (walk.offset[1] + i * walk.step[1]) * size;
            if (p.shape.rows == 1 && p.shape.columns == 1)
                frm_array_set(out, done, p.loops->dot(p.shape.depth, left, right));
            else if (multiply_in_panels(ctx, &p, left, right, (char *)out->data + done * size))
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
