/* LAPACK is column-major, so it sees each of our matrices transposed: our lower triangle is its
 * upper one. Its _work entry points allocate nothing. */
#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/linalg.h"
#include "tensor/routines.h"
#include "tensor/shape.h"
#include "tensor/singular.h"
#include "tensor/triangle.h"

#include <inttypes.h>
#include <lapacke.h>
#include <math.h>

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
    int rows, columns;
    void *square, *right;
    lapack_int *pivots;
    double *scratch;    /* for the test of singularity; NULL to go without */
    frm_array original; /* the matrix that `square` was copied from */
} problem;

/* What a factorization returns, beside 0 and LAPACK's position of a bad pivot. */
enum { SINGULAR_BUT_FOR_ROUNDING = -1 };

#define NEARLY_SINGULAR "singular, to within rounding"

size_t frm_cholesky_workspace(const frm_shape *shape, bool strict) {
    size_t n = (size_t)matrices_of(shape).rows;
    return strict ? (FRM_SINGULAR_SCRATCH + n) * n * sizeof(double) : 0;
}

frm_status frm_kernel_cholesky(frm_context *ctx, const frm_array *in, bool strict, void *workspace,
                               const frm_array *out) {
    matrices all = matrices_of(&in->shape);
    size_t size = frm_dtype_size(in->dtype), n = (size_t)all.rows;
    frm_zero_bytes(ctx, out->data, frm_array_bytes(out));
    for (int64_t i = 0; i < all.count; i++) {
        const frm_array factor = square_at(out, i);
        for (size_t row = 0; row < n; row++)
            frm_copy_bytes(ctx, (char *)factor.data + row * n * size,
                           (char *)matrix_at(in, i) + row * n * size, (row + 1) * size);
        bool is_definite = frm_triangle_factor(ctx, &factor), is_singular = false;
        frm_status status = frm_check_cancel(ctx);
        if (!status && is_definite && strict)
            status = frm_cholesky_is_singular(ctx, &factor, workspace, &is_singular);
        if (status)
            return status;
        if (!is_definite || is_singular)
            return reject(ctx, "cholesky", &all, i,
                          is_singular ? NEARLY_SINGULAR : "not positive definite");
    }
    return FRM_OK;
}

void frm_blas_reserve(void) {
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', 1, &(double){1}, 1);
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
    frm_copy_bytes(ctx, out->data, right->data, frm_array_bytes(out));
    frm_status status = FRM_OK;
    for (int64_t i = 0; !status && i < all.count; i++) {
        const frm_array triangle = square_at(lower, i);
        if (has_zero_on_diagonal(&triangle))
            return reject(ctx, "solve_lower", &all, i, "singular: its diagonal holds a 0");
        frm_triangle_solve(
            ctx, &triangle, transpose,
            &(frm_array){out->dtype, {2, {all.rows, all.columns}}, matrix_at(out, i)});
        status = frm_check_cancel(ctx);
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
    bool singular = frm_lu_is_singular(&p->original, p->square, p->pivots, p->scratch);
    return singular ? SINGULAR_BUT_FOR_ROUNDING : 0;
}

const frm_routine frm_routine_solve = {"solve", run_solve, sizeof(problem)};

frm_status frm_kernel_solve(frm_context *ctx, const frm_array *matrix, const frm_array *right,
                            bool strict, void *workspace, const frm_array *out) {
    matrices all = matrices_of(&right->shape);
    int64_t n = all.rows, k = all.columns;
    double *factors = workspace, *sides = factors + n * n, *scratch = sides + n * k;
    problem p = {all.rows,
                 all.columns,
                 factors,
                 sides,
                 .pivots = (lapack_int *)(scratch + FRM_SINGULAR_SCRATCH * n),
                 .scratch = strict ? scratch : NULL};
    size_t line = (size_t)n * sizeof(double), area = (size_t)(n * n);
    const frm_blind_call call = {
        &frm_routine_solve,
        &p,
        (double)area * ((double)n / 3 + (double)k),
        {{offsetof(problem, square), (size_t)n * line, FRM_READ},
         {offsetof(problem, right), (size_t)k * line, FRM_CHANGED},
         {offsetof(problem, pivots), line, FRM_SCRATCH},
         {offsetof(problem, scratch), strict ? FRM_SINGULAR_SCRATCH * line : 0, FRM_SCRATCH},
         {offsetof(problem, original.data), strict ? area * frm_dtype_size(matrix->dtype) : 0,
          FRM_READ}}};
    for (int64_t i = 0; i < all.count; i++) {
        p.original = square_at(matrix, i);
        bool has_nan = false; /* which some versions of OpenBLAS would lose on the way */
        for (int64_t j = 0; j < n * n && !frm_stopping(ctx); j++) {
            double element = frm_array_get(&p.original, j);
            factors[j % n * n + j / n] = element;
            has_nan |= isnan(element);
        }
        for (int64_t j = 0; j < n * k && !frm_stopping(ctx); j++)
            sides[j % k * n + j / k] = has_nan ? NAN : frm_array_get(right, i * n * k + j);
        int failed = 0;
        frm_status status = has_nan ? FRM_OK : frm_call_stoppably(ctx, &call, &failed);
        if (status || failed)
            return status
                       ? status
                       : reject(ctx, "solve", &all, i,
                                failed == SINGULAR_BUT_FOR_ROUNDING ? NEARLY_SINGULAR : "singular");
        for (int64_t j = 0; j < n * k && !frm_stopping(ctx); j++)
            frm_array_set(out, i * n * k + j, sides[j % k * n + j / k]);
    }
    return FRM_OK;
}

static int run_eigh(void *argument) {
    const problem *p = argument;
    return LAPACKE_dsyevd(LAPACK_ROW_MAJOR, 'V', 'L', p->rows, p->square, p->rows, p->right);
}

const frm_routine frm_routine_eigh = {"eigh", run_eigh, sizeof(problem)};

frm_status frm_kernel_eigh(frm_context *ctx, const frm_array *in, double *values, double *vectors) {
    size_t n = (size_t)in->shape.dims[0];
    if (frm_array_find_nonfinite(in) >= 0)
        return frm_fail_numeric(ctx, FRM_FAULT_NOT_FINITE, 0,
                                "eigh: the matrix holds a NaN or an infinity");
    frm_kernel_cast(ctx, in, &(frm_array){FRM_F64, in->shape, vectors});
    const frm_blind_call call = {&frm_routine_eigh,
                                 &(problem){(int)n, 1, vectors, values},
                                 8 * (double)(n * n) * (double)n,
                                 {{offsetof(problem, square), n * n * sizeof *vectors, FRM_CHANGED},
                                  {offsetof(problem, right), n * sizeof *values, FRM_WRITTEN}}};
    int failed = 0;
    frm_status status = n > 0 ? frm_call_stoppably(ctx, &call, &failed) : FRM_OK;
    if (status || !failed)
        return status;
    if (failed == LAPACK_WORK_MEMORY_ERROR || failed == LAPACK_TRANSPOSE_MEMORY_ERROR)
        return frm_fail(ctx, FRM_ERROR_MEMORY, "out of memory: eigh needs more");
    return frm_fail(ctx, FRM_ERROR_NUMERIC, "eigh: the eigenvalues did not converge");
}

static int run_inverse_root(void *argument) {
    const frm_pivoting *p = argument;
    lapack_int rank = 0;
    LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'U', p->n, p->gram, p->n, p->pivots, &rank,
                        p->least_pivot, p->scratch);
    if (p->gram[0] * p->gram[0] <= p->least_pivot) /* LAPACK accepts any first pivot above 0 */
        rank = 0;
    for (int64_t column = rank; column < p->n; column++)
        for (int64_t row = rank; row <= column; row++)
            p->gram[column * p->n + row] = row == column;
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', p->n, p->gram, p->n);
    return rank;
}

const frm_routine frm_routine_inverse_root = {"inverse root", run_inverse_root,
                                              sizeof(frm_pivoting)};

frm_status frm_pivoted_inverse_root(frm_context *ctx, frm_pivoting *pivoting, int *rank) {
    size_t n = (size_t)pivoting->n;
    const frm_blind_call call = {
        &frm_routine_inverse_root,
        pivoting,
        (double)(n * n) * (double)n / 3,
        {{offsetof(frm_pivoting, gram), n * n * sizeof(double), FRM_CHANGED},
         {offsetof(frm_pivoting, pivots), n * sizeof(int), FRM_WRITTEN},
         {offsetof(frm_pivoting, scratch), 2 * n * sizeof(double), FRM_SCRATCH}}};
    return frm_call_stoppably(ctx, &call, rank);
}
