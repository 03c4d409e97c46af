/* LAPACK is column-major, so it sees each of our matrices transposed: our lower triangle is its
 * upper one. Its _work entry points allocate nothing. */
#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/linalg.h"
#include "tensor/shape.h"

#include <cblas.h>
#include <inttypes.h>
#include <lapacke.h>

typedef struct {
    int64_t count;
    int rows, columns;
} matrices;

static matrices matrices_of(const frm_shape *shape) {
    int rank = shape->rank;
    int64_t count = frm_shape_count(shape) ? frm_shape_span(shape, 0, rank - 2) : 0;
    return (matrices){count, (int)shape->dims[rank - 2], (int)shape->dims[rank - 1]};
}

static void *matrix_at(const frm_array *array, int64_t index) {
    int64_t area = frm_shape_span(&array->shape, array->shape.rank - 2, array->shape.rank);
    return (char *)array->data + (size_t)(index * area) * frm_dtype_size(array->dtype);
}

static frm_status reject(frm_context *ctx, const char *operation, const matrices *all,
                         int64_t index, const char *fault) {
    if (all->count == 1)
        return frm_fail_numeric(ctx, FRM_FAULT_SINGULAR, 0, "%s: the matrix is %s", operation,
                                fault);
    return frm_fail_numeric(ctx, FRM_FAULT_SINGULAR, index + 1,
                            "%s: matrix %" PRId64 " of %" PRId64 " is %s", operation, index + 1,
                            all->count, fault);
}

/* The arguments of one call to LAPACK. */
typedef struct {
    frm_dtype dtype;
    int rows, columns;
    void *square, *right;
    bool transpose;
    lapack_int *pivots;
} problem;

static int run_cholesky(void *argument) {
    const problem *p = argument;
    return p->dtype == FRM_F32
               ? LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'U', p->rows, p->square, p->rows)
               : LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', p->rows, p->square, p->rows);
}

frm_status frm_kernel_cholesky(frm_context *ctx, const frm_array *in, const frm_array *out) {
    matrices all = matrices_of(&in->shape);
    size_t size = frm_dtype_size(in->dtype), n = (size_t)all.rows;
    frm_zero_bytes(ctx, out->data, frm_array_bytes(out));
    frm_status status = FRM_OK;
    for (int64_t i = 0; !status && i < all.count; i++) {
        char *factor = matrix_at(out, i);
        for (size_t row = 0; row < n; row++)
            frm_copy_bytes(ctx, factor + row * n * size, (char *)matrix_at(in, i) + row * n * size,
                           (row + 1) * size);
        const frm_blind_call call = {run_cholesky,
                                     &(problem){in->dtype, all.rows, .square = factor},
                                     (double)(n * n) * (double)n / 6,
                                     {{factor, n * n * size}}};
        int failed = 0;
        status = frm_call_stoppably(ctx, &call, &failed);
        if (!status && failed)
            return reject(ctx, "cholesky", &all, i, "not positive definite");
    }
    return status;
}

void frm_blas_reserve(void) {
    run_cholesky(&(problem){FRM_F64, 1, .square = &(double){1}});
}

static int run_solve_lower(void *argument) {
    const problem *p = argument;
    enum CBLAS_TRANSPOSE flag = p->transpose ? CblasTrans : CblasNoTrans;
    if (p->dtype == FRM_F32)
        cblas_strsm(CblasRowMajor, CblasLeft, CblasLower, flag, CblasNonUnit, p->rows, p->columns,
                    1, p->square, p->rows, p->right, p->columns);
    else
        cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, flag, CblasNonUnit, p->rows, p->columns,
                    1, p->square, p->rows, p->right, p->columns);
    return 0;
}

frm_status frm_kernel_solve_lower(frm_context *ctx, const frm_array *lower, bool transpose,
                                  const frm_array *right, const frm_array *out) {
    matrices all = matrices_of(&right->shape);
    size_t area = (size_t)all.rows * (size_t)all.columns;
    frm_copy_bytes(ctx, out->data, right->data, frm_array_bytes(out));
    frm_status status = FRM_OK;
    for (int64_t i = 0; !status && i < all.count; i++) {
        problem p = {out->dtype,          all.rows,          all.columns,
                     matrix_at(lower, i), matrix_at(out, i), transpose};
        const frm_blind_call call = {run_solve_lower,
                                     &p,
                                     (double)area * all.rows / 2,
                                     {{p.right, area * frm_dtype_size(out->dtype)}}};
        status = frm_call_stoppably(ctx, &call, &(int){0});
    }
    return status;
}

size_t frm_solve_workspace(const frm_shape *right) {
    matrices all = matrices_of(right);
    size_t n = (size_t)all.rows;
    return (n * n + n * (size_t)all.columns + n) * sizeof(double);
}

static int run_solve(void *argument) {
    const problem *p = argument;
    return LAPACKE_dgesv_work(LAPACK_COL_MAJOR, p->rows, p->columns, p->square, p->rows, p->pivots,
                              p->right, p->rows);
}

frm_status frm_kernel_solve(frm_context *ctx, const frm_array *matrix, const frm_array *right,
                            void *workspace, const frm_array *out) {
    matrices all = matrices_of(&right->shape);
    int64_t n = all.rows, k = all.columns;
    double *factors = workspace, *sides = factors + n * n;
    problem p = {FRM_F64, all.rows, all.columns,
                 factors, sides,    .pivots = (lapack_int *)(sides + n * k)};
    const frm_blind_call call = {run_solve,
                                 &p,
                                 (double)(n * n) * ((double)n / 3 + (double)k),
                                 {{sides, (size_t)(n * k) * sizeof *sides}}};
    for (int64_t i = 0; i < all.count; i++) {
        for (int64_t j = 0; j < n * n && !frm_stopping(ctx); j++)
            factors[j % n * n + j / n] = frm_array_get(matrix, i * n * n + j);
        for (int64_t j = 0; j < n * k && !frm_stopping(ctx); j++)
            sides[j % k * n + j / k] = frm_array_get(right, i * n * k + j);
        int failed = 0;
        frm_status status = frm_call_stoppably(ctx, &call, &failed);
        if (status || failed)
            return status ? status : reject(ctx, "solve", &all, i, "singular");
        for (int64_t j = 0; j < n * k && !frm_stopping(ctx); j++)
            frm_array_set(out, i * n * k + j, sides[j % k * n + j / k]);
    }
    return FRM_OK;
}

static int run_eigh(void *argument) {
    const problem *p = argument;
    return LAPACKE_dsyevd(LAPACK_ROW_MAJOR, 'V', 'L', p->rows, p->square, p->rows, p->right);
}

frm_status frm_kernel_eigh(frm_context *ctx, const frm_array *in, double *values, double *vectors) {
    size_t n = (size_t)in->shape.dims[0];
    if (frm_array_find_nonfinite(in) >= 0)
        return frm_fail_numeric(ctx, FRM_FAULT_NOT_FINITE, 0,
                                "eigh: the matrix holds a NaN or an infinity");
    frm_kernel_cast(ctx, in, &(frm_array){FRM_F64, in->shape, vectors});
    const frm_blind_call call = {
        run_eigh,
        &(problem){FRM_F64, (int)n, 1, vectors, values},
        8 * (double)(n * n) * (double)n,
        {{values, n * sizeof *values}, {vectors, n * n * sizeof *vectors}}};
    int failed = 0;
    frm_status status = n > 0 ? frm_call_stoppably(ctx, &call, &failed) : FRM_OK;
    if (status || !failed)
        return status;
    if (failed == LAPACK_WORK_MEMORY_ERROR || failed == LAPACK_TRANSPOSE_MEMORY_ERROR)
        return frm_fail(ctx, FRM_ERROR_MEMORY, "out of memory: eigh needs more");
    return frm_fail(ctx, FRM_ERROR_NUMERIC, "eigh: the eigenvalues did not converge");
}
