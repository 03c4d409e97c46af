/* LAPACK is column-major, so it sees each of our matrices transposed: our lower triangle is its
 * upper one. Its _work entry points allocate nothing. */
#include "tensor/linalg.h"
#include "tensor/shape.h"

#include <cblas.h>
#include <inttypes.h>
#include <lapacke.h>
#include <string.h>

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
        return frm_fail(ctx, FRM_ERROR_NUMERIC, "%s: the matrix is %s", operation, fault);
    return frm_fail(ctx, FRM_ERROR_NUMERIC, "%s: matrix %" PRId64 " of %" PRId64 " is %s",
                    operation, index + 1, all->count, fault);
}

frm_status frm_kernel_cholesky(frm_context *ctx, const frm_array *in, const frm_array *out) {
    matrices all = matrices_of(&in->shape);
    size_t size = frm_dtype_size(in->dtype), n = (size_t)all.rows;
    memset(out->data, 0, frm_array_bytes(out));
    for (int64_t i = 0; i < all.count; i++) {
        void *factor = matrix_at(out, i);
        for (size_t row = 0; row < n; row++)
            memcpy((char *)factor + row * n * size, (char *)matrix_at(in, i) + row * n * size,
                   (row + 1) * size);
        int failed = in->dtype == FRM_F32
                         ? LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'U', all.rows, factor, all.rows)
                         : LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', all.rows, factor, all.rows);
        if (failed)
            return reject(ctx, "cholesky", &all, i, "not positive definite");
    }
    return FRM_OK;
}

void frm_kernel_solve_lower(const frm_array *lower, bool transpose, const frm_array *right,
                            const frm_array *out) {
    matrices all = matrices_of(&right->shape);
    enum CBLAS_TRANSPOSE flag = transpose ? CblasTrans : CblasNoTrans;
    memcpy(out->data, right->data, frm_array_bytes(out));
    for (int64_t i = 0; i < all.count; i++) {
        if (out->dtype == FRM_F32)
            cblas_strsm(CblasRowMajor, CblasLeft, CblasLower, flag, CblasNonUnit, all.rows,
                        all.columns, 1, matrix_at(lower, i), all.rows, matrix_at(out, i),
                        all.columns);
        else
            cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, flag, CblasNonUnit, all.rows,
                        all.columns, 1, matrix_at(lower, i), all.rows, matrix_at(out, i),
                        all.columns);
    }
}

size_t frm_solve_workspace(const frm_shape *right) {
    matrices all = matrices_of(right);
    size_t n = (size_t)all.rows;
    return (n * n + n * (size_t)all.columns + n) * sizeof(double);
}

frm_status frm_kernel_solve(frm_context *ctx, const frm_array *matrix, const frm_array *right,
                            void *workspace, const frm_array *out) {
    matrices all = matrices_of(&right->shape);
    int64_t n = all.rows, k = all.columns;
    double *factors = workspace, *sides = factors + n * n;
    lapack_int *pivots = (lapack_int *)(sides + n * k);
    for (int64_t i = 0; i < all.count; i++) {
        for (int64_t j = 0; j < n * n; j++)
            factors[j % n * n + j / n] = frm_array_get(matrix, i * n * n + j);
        for (int64_t j = 0; j < n * k; j++)
            sides[j % k * n + j / k] = frm_array_get(right, i * n * k + j);
        if (LAPACKE_dgesv_work(LAPACK_COL_MAJOR, all.rows, all.columns, factors, all.rows, pivots,
                               sides, all.rows))
            return reject(ctx, "solve", &all, i, "singular");
        for (int64_t j = 0; j < n * k; j++)
            frm_array_set(out, i * n * k + j, sides[j % k * n + j / k]);
    }
    return FRM_OK;
}

frm_status frm_kernel_eigh(frm_context *ctx, const frm_array *in, double *values, double *vectors) {
    int n = (int)in->shape.dims[0];
    if (frm_array_find_nonfinite(in) >= 0)
        return frm_fail(ctx, FRM_ERROR_NUMERIC, "eigh: the matrix holds a NaN or an infinity");
    for (int64_t i = 0; i < (int64_t)n * n; i++)
        vectors[i] = frm_array_get(in, i);
    if (n > 0 && LAPACKE_dsyevd(LAPACK_ROW_MAJOR, 'V', 'L', n, vectors, n, values))
        return frm_fail(ctx, FRM_ERROR_NUMERIC, "eigh: the eigenvalues did not converge");
    return FRM_OK;
}
