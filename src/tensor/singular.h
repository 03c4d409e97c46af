/* Whether a matrix that LAPACK has factored is singular but for rounding. Rounding leaves such a
 * matrix a tiny pivot in place of 0, and what is computed from that is noise. Neither verdict
 * depends on the units of rows and columns, and a matrix that is not finite is let through. */
#ifndef FRM_TENSOR_SINGULAR_H
#define FRM_TENSOR_SINGULAR_H

#include "frm/tensor.h"

#include <lapacke.h>

/* The scratch that either takes, in doubles for each row of the matrix. */
enum { FRM_SINGULAR_SCRATCH = 5 };

/* From the Cholesky factor [n, n]. The scratch also has room for a copy of it in f64. */
frm_status frm_cholesky_is_singular(frm_context *ctx, const frm_array *lower, double *scratch,
                                    bool *is_singular);

/* From the matrix [n, n] and its column-major LU factors, which are overwritten. */
bool frm_lu_is_singular(const frm_array *matrix, double *factors, const lapack_int *pivots,
                        double *scratch);

#endif
