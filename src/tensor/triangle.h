/* Cholesky's factor and solves with it, on row-major matrices whose lower triangles count. Large
 * ones go in blocks, by their shape alone, which the threads share and cancelling cuts short. */
#ifndef FRM_TENSOR_TRIANGLE_H
#define FRM_TENSOR_TRIANGLE_H

#include "base/context.h"
#include "frm/tensor.h"

/* In place. False if the matrix [n, n] is not positive definite. */
bool frm_triangle_factor(const frm_context *ctx, const frm_array *matrix);

/* Replaces `right` [n, columns] with the solution for `lower` [n, n], or for its transpose. */
void frm_triangle_solve(const frm_context *ctx, const frm_array *lower, bool transpose,
                        const frm_array *right);

#endif
