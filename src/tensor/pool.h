/* Pooling over the axes [height, width, channels] that end a shape. The caller has checked shapes,
 * and that every window meets the image. A cancelled kernel stops early. */
#ifndef FRM_TENSOR_POOL_H
#define FRM_TENSOR_POOL_H

#include "base/context.h"
#include "frm/tensor.h"

/* A window's winners are those that equal its greatest. NaN is the greatest and has no winner, so
 * a window that holds one gives NaN, unless what it shares out is 0. */
typedef enum {
    FRM_POOL_MAX,        /* of each window of x */
    FRM_POOL_MAX_SPREAD, /* shares each value among the winners of its window of x */
    FRM_POOL_MAX_PICK,   /* the mean of the values at the winners of each window of x */
    FRM_POOL_SUM,        /* of each window of values */
    FRM_POOL_SUM_SPREAD, /* adds each value to all of its window */
} frm_pool_kind;

/* `x` and `values` are NULL where the kind has none. */
typedef struct {
    frm_pool_kind kind;
    const frm_sliding *window;
    const frm_array *x, *values, *out;
} frm_pooling;

static inline bool frm_pool_spreads(frm_pool_kind kind) {
    return kind == FRM_POOL_MAX_SPREAD || kind == FRM_POOL_SUM_SPREAD;
}

void frm_kernel_pool(const frm_context *ctx, const frm_pooling *pooling);

#endif
