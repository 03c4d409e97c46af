#include "base/parallel.h"
#include "base/stoppable.h"
#include "tensor/conv_loops.h"
#include "tensor/shape.h"

enum { WORTH_SHARING = 1 << 16 }; /* elements */

typedef struct {
    const frm_context *ctx;
    const frm_pooling *pooling;
    int64_t channels;
} job;

static char *image_of(const frm_array *array, int64_t index) {
    if (!array)
        return NULL;
    int64_t length = frm_shape_span(&array->shape, array->shape.rank - 3, array->shape.rank);
    return (char *)array->data + index * length * (int64_t)frm_dtype_size(array->dtype);
}

static void pool_images(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const job *j = argument;
    const frm_pooling *p = j->pooling;
    const frm_conv_loops *loops = frm_conv_loops_for(j->ctx, p->out->dtype);
    for (int64_t i = first; i < end; i++) {
        frm_pooled_image image = {j->ctx,
                                  p->kind,
                                  *p->window,
                                  j->channels,
                                  image_of(p->x, i),
                                  image_of(p->values, i),
                                  image_of(p->out, i)};
        if (frm_pool_spreads(p->kind))
            frm_zero_bytes(j->ctx, image.out,
                           (size_t)(image_of(p->out, i + 1) - image_of(p->out, i)));
        loops->pool(&image);
    }
}

void frm_kernel_pool(const frm_context *ctx, const frm_pooling *pooling) {
    const frm_shape *shape = &pooling->out->shape;
    if (frm_shape_count(shape) == 0)
        return;
    job j = {ctx, pooling, shape->dims[shape->rank - 1]};
    int64_t length = pooling->window->down.image * pooling->window->across.image * j.channels;
    frm_parallel_ranges(ctx, frm_shape_span(shape, 0, shape->rank - 3), 1 + WORTH_SHARING / length,
                        pool_images, &j);
}
