/* Kernels that reduce, move or draw elements. The caller has checked shapes and allocated `out`,
 * which overlaps no input. Indices stored in tensors count from 1. Once the context is cancelled
 * they stop early, which the caller must check. */
#ifndef FRM_TENSOR_KERNELS_H
#define FRM_TENSOR_KERNELS_H

#include "base/context.h"
#include "frm/random.h"
#include "frm/tensor.h"

/* tensor.c. Releases a new tensor that may be unfinished. NULL stays NULL. */
frm_tensor *frm_tensor_unless_cancelled(frm_context *ctx, frm_tensor *tensor);

/* sum.c and reduce.c. Reductions keep the rank: they run over the axes where `out` has length 1. */
size_t frm_sum_workspace(const frm_array *in, const frm_array *out);
void frm_kernel_sum(const frm_context *ctx, const frm_array *in, void *workspace,
                    const frm_array *out);
void frm_kernel_max(const frm_context *ctx, const frm_array *in, const frm_array *out);
void frm_kernel_argmax(const frm_context *ctx, const frm_array *in, int axis, const frm_array *out);
void frm_kernel_cumsum(const frm_context *ctx, const frm_array *in, int axis, bool reverse,
                       const frm_array *out);
/* Stable, NaN last. */
size_t frm_argsort_workspace(int64_t length);
frm_status frm_kernel_argsort(frm_context *ctx, const frm_array *in, int axis, void *workspace,
                              const frm_array *out);

/* move.c */
void frm_kernel_cast(const frm_context *ctx, const frm_array *in, const frm_array *out);
/* Axis i of `out` is axis order[i] of `in`. */
void frm_kernel_transpose(const frm_context *ctx, const frm_array *in, const int *order,
                          const frm_array *out);
/* Copies `length` positions along `axis`, from `from` in `in` to `to` in `out`. */
void frm_kernel_copy_range(const frm_context *ctx, const frm_array *in, int axis, int64_t from,
                           int64_t to, int64_t length, const frm_array *out);

/* gather.c. out[.., i, ..] = in[.., indices[.., i, ..], ..], broadcasting over the other axes. */
frm_status frm_kernel_gather(frm_context *ctx, const frm_array *in, const frm_array *indices,
                             int axis, const frm_array *out);
/* The adjoint of gather: adds `values` into zeros. */
size_t frm_scatter_workspace(const frm_array *values, int axis, const frm_array *out);
frm_status frm_kernel_scatter(frm_context *ctx, const frm_array *values, const frm_array *indices,
                              int axis, void *workspace, const frm_array *out);

/* draw.c */
void frm_kernel_draw(const frm_context *ctx, bool normal, frm_key key, uint64_t step,
                     const frm_array *out);

#endif
