/* Matrix kernels over OpenBLAS and LAPACK. Matrices are the last two axes; the axes before them
 * are a batch. The caller has checked shapes, and allocated `out` and the workspace. */
#ifndef FRM_TENSOR_LINALG_H
#define FRM_TENSOR_LINALG_H

#include "base/parallel.h"
#include "frm/tensor.h"

typedef struct {
    const frm_array *a, *b;
    bool transpose_a, transpose_b;
    bool chain; /* the chain rule's product: a term with a factor of 0 is 0, whatever the other */
} frm_factors;

/* matmul.c. Batch axes broadcast. */
size_t frm_matmul_workspace(const frm_factors *factors, const frm_array *out);
frm_status frm_kernel_matmul(frm_context *ctx, const frm_factors *factors, void *workspace,
                             const frm_array *out);

/* factor.c. Batch axes are equal. Cholesky and the triangular solve read lower triangles only.
 * All refuse a matrix on which they break down. If `strict`, they also refuse one that is singular
 * but for rounding, however its rows and columns are scaled. */
size_t frm_cholesky_workspace(const frm_shape *shape, bool strict);
frm_status frm_kernel_cholesky(frm_context *ctx, const frm_array *in, bool strict, void *workspace,
                               const frm_array *out);
frm_status frm_kernel_solve_lower(frm_context *ctx, const frm_array *lower, bool transpose,
                                  const frm_array *right, const frm_array *out);
size_t frm_solve_workspace(const frm_shape *right);
frm_status frm_kernel_solve(frm_context *ctx, const frm_array *matrix, const frm_array *right,
                            bool strict, void *workspace, const frm_array *out);
/* Of one symmetric matrix [n, n], in f64: values [n], rising, and vectors [n, n] as columns. */
frm_status frm_kernel_eigh(frm_context *ctx, const frm_array *in, double *values, double *vectors);

typedef struct {
    int n;
    double least_pivot;
    double *gram;    /* [n, n], column-major */
    int *pivots;     /* [n], from 1 */
    double *scratch; /* [2 n] */
} frm_pivoting;

/* Replaces the upper triangle of a Gram matrix with the inverse of its pivoted Cholesky factor, in
 * which an identity stands for the part from `rank` on. */
frm_status frm_pivoted_inverse_root(frm_context *ctx, frm_pivoting *pivoting, int *rank);

/* Makes OpenBLAS map its working memory now, which it then keeps. */
void frm_blas_reserve(void);

/* blas.c. Whether this build of OpenBLAS gets its threads from OpenMP. It may be asked before
 * the libraries have started. */
bool frm_blas_uses_openmp(void);
/* Whether several threads may call it at once: it has locks, and no threads of its own at work. */
bool frm_blas_is_shareable(void);
/* frm_parallel_for, for tasks that call OpenBLAS. */
void frm_blas_for(const frm_context *ctx, int64_t pieces, frm_task *task, void *argument);

/* qr.c. For A [rows, n], the upper-triangular T [n, n] for which A T has orthonormal columns,
 * apart from a zero column wherever A's column depends on earlier ones. */
size_t frm_whitener_workspace(const frm_shape *shape);
frm_status frm_kernel_whitener(frm_context *ctx, const frm_array *in, void *workspace,
                               const frm_array *out);

/* Of a column's length in f64: with no more than this outside the span of others, it is dropped. */
#define FRM_DEPENDENT 1e-12
/* frm_solve_design for columns that are what is left of longer ones. Each is judged against its
 * entry in `judged_by`, not its own length. */
frm_status frm_solve_remainders(frm_context *ctx, const frm_design *design, const double *judged_by,
                                frm_solution *solution);

#endif
