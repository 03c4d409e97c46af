#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/linalg.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

#include <cblas.h>
#include <math.h>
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

/* The distances, in elements, between the terms of one sum and between neighbouring sums. */
typedef struct {
    int64_t along, across;
} spacing;

static spacing spacing_of_a(const frm_product *s) {
    return s->transpose_a ? (spacing){s->pitch_a, 1} : (spacing){1, s->pitch_a};
}

static spacing spacing_of_b(const frm_product *s) {
    return s->transpose_b ? (spacing){1, s->pitch_b} : (spacing){s->pitch_b, 1};
}

static int64_t area_of(const product *p) {
    return (int64_t)p->shape.rows * p->shape.columns;
}

static bool is_dot(const product *p) {
    return area_of(p) == 1;
}

static bool needs_wide_totals(const product *p) {
    return p->dtype == FRM_F32 && p->shape.depth > FRM_LONG_SUM && !is_dot(p);
}

/* A long f32 product is taken a stretch of its depth at a time, and added up in f64. */
static frm_status multiply_in_stretches(frm_context *ctx, const product *p, const float *a,
                                        const float *b, double *totals, float *out) {
    int64_t area = area_of(p);
    frm_zero_bytes(ctx, totals, (size_t)area * sizeof *totals);
    for (int first = 0; first < p->shape.depth; first += FRM_LONG_SUM) {
        product stretch = *p;
        stretch.shape.depth = FRM_MIN(FRM_LONG_SUM, p->shape.depth - first);
        const float *left = a + first * spacing_of_a(&p->shape).along;
        const float *right = b + first * spacing_of_b(&p->shape).along;
        if (multiply_in_panels(ctx, &stretch, (const char *)left, (const char *)right, (char *)out))
            return FRM_CANCELLED;
        p->loops->accumulate_wide(area, totals, out);
    }
    const frm_shape flat = {1, {area}};
    frm_kernel_cast(ctx, &(frm_array){FRM_F64, flat, totals}, &(frm_array){FRM_F32, flat, out});
    return FRM_OK;
}

static double element(const product *p, const void *values, int64_t index) {
    return p->dtype == FRM_F32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

static void set_element(const product *p, void *values, int64_t index, double value) {
    if (p->dtype == FRM_F32)
        ((float *)values)[index] = (float)value;
    else
        ((double *)values)[index] = value;
}

static frm_status multiply_pair(frm_context *ctx, const product *p, const void *a, const void *b,
                                void *workspace, void *out) {
    if (needs_wide_totals(p))
        return multiply_in_stretches(ctx, p, a, b, workspace, out);
    if (!is_dot(p))
        return multiply_in_panels(ctx, p, a, b, out);
    set_element(p, out, 0, p->loops->dot(p->shape.depth, a, b));
    return FRM_OK;
}

/* An infinity or a NaN in a factor spoils a whole row or column of the product. So it shows in the
 * first column or the first row, and a wide result need not be read to its end. */
static bool may_be_spoilt(const product *p, const void *out) {
    enum { NARROW = 16 }; /* columns that are read as fast as one */
    if (p->shape.columns <= NARROW)
        return !isfinite(p->loops->sum(area_of(p), out));
    double total = p->loops->sum(p->shape.columns, out);
    for (int64_t row = 1; row < p->shape.rows; row++)
        total += element(p, out, row * p->shape.columns);
    return !isfinite(total);
}

static double sum_without_zero_terms(const product *p, const void *a, int64_t row, const void *b,
                                     int64_t column) {
    spacing in_a = spacing_of_a(&p->shape), in_b = spacing_of_b(&p->shape);
    double total = 0;
    for (int64_t k = 0; k < p->shape.depth && !isnan(total); k++) {
        double left = element(p, a, row * in_a.across + k * in_a.along);
        double right = element(p, b, column * in_b.across + k * in_b.along);
        if (left != 0 && right != 0)
            total += left * right;
    }
    return total;
}

/* Takes each sum again that came out as NaN, which 0 times infinity may have caused. */
static void drop_zero_terms(const frm_context *ctx, const product *p, const void *a, const void *b,
                            void *out) {
    int64_t columns = p->shape.columns;
    for (int64_t i = 0; i < area_of(p) && !frm_stopping(ctx); i++)
        if (isnan(element(p, out, i)))
            set_element(p, out, i, sum_without_zero_terms(p, a, i / columns, b, i % columns));
}

static product product_of(const frm_factors *factors, const frm_array *out) {
    const int64_t *last_a = factors->a->shape.dims + factors->a->shape.rank - 2;
    const int64_t *last_b = factors->b->shape.dims + factors->b->shape.rank - 2;
    const int64_t *last_out = out->shape.dims + out->shape.rank - 2;
    return (product){.dtype = out->dtype,
                     .pitch_out = (int)last_out[1],
                     .shape = {.transpose_a = factors->transpose_a,
                               .transpose_b = factors->transpose_b,
                               .rows = (int)last_out[0],
                               .columns = (int)last_out[1],
                               .depth = (int)last_a[!factors->transpose_a],
                               .pitch_a = (int)last_a[1],
                               .pitch_b = (int)last_b[1]}};
}

size_t frm_matmul_workspace(const frm_factors *factors, const frm_array *out) {
    product p = product_of(factors, out);
    return needs_wide_totals(&p) ? (size_t)area_of(&p) * sizeof(double) : 0;
}

frm_status frm_kernel_matmul(frm_context *ctx, const frm_factors *factors, void *workspace,
                             const frm_array *out) {
    product p = product_of(factors, out);
    p.loops = frm_loops_for(ctx, out->dtype);
    if (p.shape.depth == 0 || frm_shape_count(&out->shape) == 0) {
        frm_zero_bytes(ctx, out->data, frm_array_bytes(out));
        return FRM_OK;
    }

    frm_shape batch = out->shape;
    batch.rank -= 2;
    int64_t strides[2][FRM_MAX_RANK], size = (int64_t)frm_dtype_size(p.dtype);
    frm_shape_strides(&factors->a->shape, out->shape.rank, strides[0]);
    frm_shape_strides(&factors->b->shape, out->shape.rank, strides[1]);
    frm_walk walk;
    frm_walk_start(&walk, &batch, 2, strides);
    const char *all_a = factors->a->data, *all_b = factors->b->data;
    char *result = out->data;
    for (int64_t run = 0; run < walk.runs; run++, frm_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.run_length && !frm_stopping(ctx); i++) {
            const char *a = all_a + (walk.offset[0] + i * walk.step[0]) * size;
            const char *b = all_b + (walk.offset[1] + i * walk.step[1]) * size;
            if (multiply_pair(ctx, &p, a, b, workspace, result))
                return FRM_CANCELLED;
            if (factors->chain && may_be_spoilt(&p, result))
                drop_zero_terms(ctx, &p, a, b, result);
            result += area_of(&p) * size;
        }
    }
    return FRM_OK;
}
