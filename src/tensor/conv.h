/* Convolutions with channels last. The last four axes are
 *     x [images, height, width, inputs]
 *     w [window's height, window's width, inputs, outputs]
 *     g [images, places down, places across, outputs]
 * and any axes before them broadcast. The caller has checked shapes, and allocated the result and
 * the workspace. A cancelled kernel stops early. */
#ifndef FRM_TENSOR_CONV_H
#define FRM_TENSOR_CONV_H

#include "base/context.h"
#include "frm/tensor.h"

typedef enum {
    FRM_CONV_FORWARD, /* x and w give g's shape */
    FRM_CONV_INPUT,   /* g and w give x's */
    FRM_CONV_WEIGHT,  /* x and g give w's */
} frm_conv_kind;

typedef struct {
    frm_conv_kind kind;
    const frm_sliding *window;
    const frm_array *a, *b, *out;
    bool chain; /* the chain rule's product: a term with a factor of 0 is 0, whatever the other */
} frm_conv;

typedef struct {
    int64_t images, inputs, outputs;
} frm_conv_sizes;

/* Reads only the shapes of the factors. */
frm_conv_sizes frm_conv_sizes_of(const frm_conv *conv);

size_t frm_conv_workspace(const frm_context *ctx, const frm_conv *conv);
void frm_kernel_conv(frm_context *ctx, const frm_conv *conv, void *workspace);

#endif
