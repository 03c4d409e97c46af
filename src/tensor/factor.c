/* LAPACK is column-major, so it sees each of our matrices transposed: our lower triangle is its
 * upper one. Its _work entry points allocate nothing. */
#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/linalg.h"
#include "tensor/shape.h"
#include "tensor/singular.h"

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

static frm_array square_at(const frm_array *array, int64_t index) {
    int64_t n = array->shape.dims[array->shape.rank - 1];
    return (frm_array){array->dtype, {2, {n, n}}, matrix_at(array, index)};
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
    double *scratch;           /* for the test of singularity; NULL to go without */
    const frm_array *original; /* the matrix that `square` was copied from */
} problem;

/* What a factorization returns, beside 0 and LAPACK's position of a bad pivot. */
enum { SINGULAR_BUT_FOR_ROUNDING = -1 };

static const char *describe_failure(int returned, const char *bad_pivot) {
    return returned == SINGULAR_BUT_FOR_ROUNDING ? "singular, to within rounding" : bad_pivot;
}

static int run_cholesky(void *argument) {
    const problem *p = argument;
    int n = p->rows;
    int failed = p->dtype == FRM_F32 ? LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'U', n, p->square, n)
                                     : LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', n, p->square, n);
    if (failed || !p->scratch)
        return failed;
    const frm_array lower = {p->dtype, {2, {n, n}}, p->square};
    double *copy = p->scratch + (size_t)FRM_SINGULAR_SCRATCH * (size_t)n;
    return frm_cholesky_is_singular(&lower, copy, p->scratch) ? SINGULAR_BUT_FOR_ROUNDING : 0;
}

size_t frm_cholesky_workspace(const frm_shape *shape, bool strict) {
    size_t n = (size_t)matrices_of(shape).rows;
    return strict ? (FRM_SINGULAR_SCRATCH + n) * n * sizeof(double) : 0;
}

frm_status frm_kernel_cholesky(frm_context *ctx, const frm_array *in, bool strict, void *workspace,
                               const frm_array *out) {
    matrices all = matrices_of(&in->shape);
    size_t size = frm_dtype_size(in->dtype), n = (size_t)all.rows;
    problem p = {in->dtype, all.rows, .scratch = strict ? workspace : NULL};
    frm_zero_bytes(ctx, out->data, frm_array_bytes(out));
    frm_status status = FRM_OK;
    for (int64_t i = 0; !status && i < all.count; i++) {
        char *factor = matrix_at(out, i);
        for (size_t row = 0; row < n; row++)
            frm_copy_bytes(ctx, factor + row * n * size, (char *)matrix_at(in, i) + row * n * size,
                           (row + 1) * size);
        p.square = factor;
        const frm_blind_call call = {
            run_cholesky, &p, (double)(n * n) * (double)n / 6, {{factor, n * n * size}}};
        int failed = 0;
        status = frm_call_stoppably(ctx, &call, &failed);
        if (!status && failed)
            return reject(ctx, "cholesky", &all, i,
                          describe_failure(failed, "not positive definite"));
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

static bool has_zero_on_diagonal(const frm_array *square) {
    int64_t n = square->shape.dims[0];
    for (int64_t i = 0; i < n; i++)
        if (frm_array_get(square, i * n + i) == 0)
            return true;
    return false;
}

frm_status frm_kernel_solve_lower(frm_context *ctx, const frm_array *lower, bool transpose,
                                  const frm_array *right, const frm_array *out) {
    matrices all = matrices_of(&right->shape);
    size_t area = (size_t)all.rows * (size_t)all.columns;
    frm_copy_bytes(ctx, out->data, right->data, frm_array_bytes(out));
    frm_status status = FRM_OK;
    for (int64_t i = 0; !status && i < all.count; i++) {
        const frm_array triangle = square_at(lower, i);
        if (has_zero_on_diagonal(&triangle))
            return reject(ctx, "solve_lower", &all, i, "singular: its diagonal holds a 0");
        problem p = {out->dtype,    all.rows,          all.columns,
                     triangle.data, matrix_at(out, i), transpose};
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
    return (n + (size_t)all.columns + FRM_SINGULAR_SCRATCH + 1) * n * sizeof(double);
}

static int run_solve(void *argument) {
    const problem *p = argument;
    int failed = LAPACKE_dgesv_work(LAPACK_COL_MAJOR, p->rows, p->columns, p->square, p->rows,
                                    p->pivots, p->right, p->rows);
    if (failed || !p->scratch)
        return failed;
    bool singular = frm_lu_is_singular(p->original, p->square, p->pivots, p->scratch);
    return singular ? SINGULAR_BUT_FOR_ROUNDING : 0;
}

frm_status frm_kernel_solve(frm_context *ctx, const frm_array *matrix, const frm_array *right,
                            bool strict, void *workspace, const frm_array *out) {
    matrices all = matrices_of(&right->shape);
    int64_t n = all.rows, k = all.columns;
    double *factors = workspace, *sides = factors + n * n, *scratch = sides + n * k;
    frm_array original;
    problem p = {FRM_F64,
                 all.rows,
                 all.columns,
                 factors,
                 sides,
                 .pivots = (lapack_int *)(scratch + FRM_SINGULAR_SCRATCH * n),
                 .scratch = strict ? scratch : NULL,
                 .original = &original};
    const frm_blind_call call = {run_solve,
                                 &p,
                                 (double)(n * n) * ((double)n / 3 + (double)k),
                                 {{sides, (size_t)(n * k) * sizeof *sides}}};
    for (int64_t i = 0; i < all.count; i++) {
        original = square_at(matrix, i);
        for (int64_t j = 0; j < n * n && !frm_stopping(ctx); j++)
            factors[j % n * n + j / n] = frm_array_get(&original, j);
        for (int64_t j = 0; j < n * k && !frm_stopping(ctx); j++)
            sides[j % k * n + j / k] = frm_array_get(right, i * n * k + j);
        int failed = 0;
        frm_status status = frm_call_stoppably(ctx, &call, &failed);
        if (status || failed)
            return status ? status
                          : reject(ctx, "solve", &all, i, describe_failure(failed, "singular"));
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
