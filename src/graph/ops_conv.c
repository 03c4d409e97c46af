/* Convolutions. The three are the derivatives of one sum of products of the images x, the weights w
 * and the result's cotangent g, so each one's derivatives are the other two. */
#include "graph/node.h"
#include "tensor/conv.h"

static frm_conv conv_of(const frm_call *call) {
    frm_conv_kind kind = call->op == &frm_op_conv         ? FRM_CONV_FORWARD
                         : call->op == &frm_op_conv_input ? FRM_CONV_INPUT
                                                          : FRM_CONV_WEIGHT;
    return (frm_conv){kind,      &call->attributes->window, &call->in[0], &call->in[1],
                      call->out, call->attributes->flags[0]};
}

static frm_shape batch_of(const frm_shape *shape) {
    frm_shape batch = *shape;
    batch.rank -= 4;
    return batch;
}

static bool ends_with(const frm_shape *shape, const frm_shape *end) {
    for (int i = 1; i <= end->rank; i++)
        if (shape->dims[shape->rank - i] != end->dims[end->rank - i])
            return false;
    return true;
}

static frm_status shape_conv(const frm_call *call) {
    const frm_shape *a = &call->in[0].shape, *b = &call->in[1].shape;
    if (frm_check_window(call))
        return FRM_ERROR_SHAPE;
    if (a->rank < 4 || b->rank < 4)
        return frm_shapes_clash(call, a, b, "must both have at least 4 axes");
    const frm_conv conv = conv_of(call);
    const frm_conv_sizes n = frm_conv_sizes_of(&conv);
    const frm_slide *down = &conv.window->down, *across = &conv.window->across;
    const frm_shape x = {4, {n.images, down->image, across->image, n.inputs}};
    const frm_shape w = {4, {down->size, across->size, n.inputs, n.outputs}};
    const frm_shape g = {4, {n.images, down->places, across->places, n.outputs}};
    const frm_shape *const roles[][3] = {[FRM_CONV_FORWARD] = {&x, &w, &g},
                                         [FRM_CONV_INPUT] = {&g, &w, &x},
                                         [FRM_CONV_WEIGHT] = {&x, &g, &w}};
    if (!ends_with(a, roles[conv.kind][0]) || !ends_with(b, roles[conv.kind][1]))
        return frm_shapes_clash(call, a, b, "do not fit each other and the window");
    frm_shape left = batch_of(a), right = batch_of(b), *out = &call->out->shape;
    if (!frm_shape_broadcast(&left, &right, out))
        return frm_shapes_clash(call, a, b, "have leading axes that do not broadcast");
    for (int axis = 0; axis < 4; axis++)
        out->dims[out->rank++] = roles[conv.kind][2]->dims[axis];
    return FRM_OK;
}

static size_t workspace_conv(const frm_call *call) {
    frm_conv conv = conv_of(call);
    return frm_conv_workspace(call->ctx, &conv);
}

static frm_status run_conv(const frm_call *call) {
    frm_conv conv = conv_of(call);
    frm_kernel_conv(call->ctx, &conv, call->workspace);
    return FRM_OK;
}

static frm_node *chained(const frm_op *op, const frm_node *node, frm_node *a, frm_node *b) {
    return frm_binary_with(op, a, b,
                           (frm_attributes){.flags = {true}, .window = node->attributes.window});
}

static frm_node *derive_conv(frm_node *node, frm_node *g, int input) {
    frm_node *x = node->inputs[0], *w = node->inputs[1];
    return input == 0 ? chained(&frm_op_conv_input, node, g, w)
                      : chained(&frm_op_conv_weight, node, x, g);
}

static frm_node *derive_conv_input(frm_node *node, frm_node *x, int input) {
    frm_node *g = node->inputs[0], *w = node->inputs[1];
    return input == 0 ? chained(&frm_op_conv, node, x, w)
                      : chained(&frm_op_conv_weight, node, x, g);
}

static frm_node *derive_conv_weight(frm_node *node, frm_node *w, int input) {
    frm_node *x = node->inputs[0], *g = node->inputs[1];
    return input == 0 ? chained(&frm_op_conv_input, node, g, w) : chained(&frm_op_conv, node, x, w);
}

const frm_op frm_op_conv = {"conv", 2, shape_conv, run_conv, workspace_conv, derive_conv};
const frm_op frm_op_conv_input = {"conv_input",     2, shape_conv, run_conv, workspace_conv,
                                  derive_conv_input};
const frm_op frm_op_conv_weight = {"conv_weight",     2, shape_conv, run_conv, workspace_conv,
                                   derive_conv_weight};
