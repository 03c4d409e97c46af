/* One matrix product, cut into tiles of its result for the threads. */
#ifndef FRM_TENSOR_MATMUL_TILES_H
#define FRM_TENSOR_MATMUL_TILES_H

#include "tensor/loops.h"

/* Multiply-adds that are worth a thread's while: some tens of microseconds. */
#define FRM_PRODUCT_PIECE 1e6

static inline double frm_product_work(const frm_product *shape) {
    return (double)shape->rows * shape->columns * shape->depth;
}

/* Whether several threads may each work on a product of this shape at once. */
bool frm_product_is_shareable(const frm_loops *loops, const frm_product *shape);

/* `out` is contiguous and is overwritten. Stops early if cancelled, and may be called in a task. */
void frm_multiply_in_tiles(const frm_context *ctx, frm_dtype dtype, const frm_product *shape,
                           const void *a, const void *b, void *out);

#endif
