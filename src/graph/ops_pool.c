/* Pooling, over the last three axes. A `_spread` is the derivative of its pool, and goes from the
 * places back to the image. max_pick is in turn the derivative of max_spread. */
#include "graph/node.h"
#include "tensor/pool.h"

static frm_pooling pooling_of(const frm_call *call) {
    const frm_op *op = call->op;
    const frm_sliding *window = &call->attributes->window;
    if (op == &frm_op_max_pool)
        return (frm_pooling){FRM_POOL_MAX, window, call->in, NULL, call->out};
    if (op->arity == 2) {
        frm_pool_kind kind = op == &frm_op_max_spread ? FRM_POOL_MAX_SPREAD : FRM_POOL_MAX_PICK;
        return (frm_pooling){kind, window, &call->in[0], &call->in[1], call->out};
    }
    frm_pool_kind kind = op == &frm_op_sum_pool ? FRM_POOL_SUM : FRM_POOL_SUM_SPREAD;
    return (frm_pooling){kind, window, NULL, call->in, call->out};
}

static bool always_meets_image(const frm_slide *slide) {
    return slide->padding < slide->size &&
           (slide->places - 1) * slide->stride - slide->padding < slide->image;
}

static frm_shape resized(frm_shape shape, int64_t height, int64_t width) {
    shape.dims[shape.rank - 3] = height;
    shape.dims[shape.rank - 2] = width;
    return shape;
}

static frm_status shape_pool(const frm_call *call) {
    const frm_pooling p = pooling_of(call);
    const frm_slide *down = &p.window->down, *across = &p.window->across;
    const frm_shape *first = &call->in[0].shape;
    if (frm_check_window(call))
        return FRM_ERROR_SHAPE;
    if (first->rank < 3 || !always_meets_image(down) || !always_meets_image(across))
        return frm_fail(call->ctx, FRM_ERROR_SHAPE, "%s: a window lies outside shape %s",
                        call->op->name, frm_shape_text(first).text);
    const frm_shape image = resized(*first, down->image, across->image);
    const frm_shape places = resized(*first, down->places, across->places);
    const frm_shape *values = frm_pool_spreads(p.kind) ? &places : &image;
    if (p.x && !frm_shape_equal(&p.x->shape, &image))
        return frm_shapes_clash(call, &p.x->shape, &image, "must be equal for this window");
    if (p.values && !frm_shape_equal(&p.values->shape, values))
        return frm_shapes_clash(call, &p.values->shape, values, "must be equal for this window");
    call->out->shape = frm_pool_spreads(p.kind) ? image : places;
    return FRM_OK;
}

static frm_status run_pool(const frm_call *call) {
    frm_pooling pooling = pooling_of(call);
    frm_kernel_pool(call->ctx, &pooling);
    return FRM_OK;
}

static frm_node *derive_max(frm_node *node, frm_node *g, int input) {
    (void)input;
    const frm_op *op = node->op == &frm_op_max_spread ? &frm_op_max_pick : &frm_op_max_spread;
    return frm_binary_with(op, node->inputs[0], g,
                           (frm_attributes){.window = node->attributes.window});
}

static frm_node *derive_sum(frm_node *node, frm_node *g, int input) {
    (void)input;
    const frm_op *op = node->op == &frm_op_sum_pool ? &frm_op_sum_spread : &frm_op_sum_pool;
    return frm_unary_with(op, g, (frm_attributes){.window = node->attributes.window});
}

/* Of two inputs, the first only says who wins. */
#define POOL_OP(name, arity, rule)                                                                 \
    const frm_op frm_op_##name = {#name,                                                           \
                                  arity,                                                           \
                                  shape_pool,                                                      \
                                  run_pool,                                                        \
                                  .derivative = (rule),                                            \
                                  .constant_inputs = (arity)-1,                                    \
                                  .rows = FRM_ROWS_EXPAND}

POOL_OP(max_pool, 1, derive_max);
POOL_OP(max_spread, 2, derive_max);
POOL_OP(max_pick, 2, derive_max);
POOL_OP(sum_pool, 1, derive_sum);
POOL_OP(sum_spread, 1, derive_sum);
