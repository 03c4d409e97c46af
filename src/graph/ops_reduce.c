/* Operations along axes. All keep the rank. */
#include "graph/node.h"
#include "tensor/kernels.h"

static frm_status refuse_empty(const frm_call *call) {
    return frm_fail(call->ctx, FRM_ERROR_SHAPE, "%s: shape %s has nothing to choose from",
                    call->op->name, frm_shape_text(&call->in[0].shape).text);
}

static frm_status shape_sum(const frm_call *call) {
    const frm_shape *from = &call->in[0].shape, *to = &call->attributes->shape;
    frm_shape both;
    if (from->rank != to->rank || !frm_shape_broadcast(from, to, &both) ||
        !frm_shape_equal(&both, from))
        return frm_shapes_clash(call, from, to, "may differ only where the second has length 1");
    call->out->shape = *to;
    return FRM_OK;
}

static size_t workspace_sum(const frm_call *call) {
    return frm_sum_workspace(call->in, call->out);
}

static frm_status run_sum(const frm_call *call) {
    frm_kernel_sum(call->ctx, call->in, call->workspace, call->out);
    return FRM_OK;
}

static frm_node *derive_sum(frm_node *node, frm_node *g, int input) {
    return frm_broadcast(g, frm_shape_of(node->inputs[input]));
}

const frm_op frm_op_sum = {
    "sum", 1, shape_sum, run_sum, workspace_sum, derive_sum, .rows = FRM_ROWS_SHIFT};

static frm_status shape_max(const frm_call *call) {
    if (shape_sum(call))
        return FRM_ERROR_SHAPE;
    bool empty = frm_shape_count(&call->in[0].shape) < frm_shape_count(&call->out->shape);
    return empty ? refuse_empty(call) : FRM_OK;
}

static frm_status run_max(const frm_call *call) {
    frm_kernel_max(call->ctx, call->in, call->out);
    return FRM_OK;
}

static frm_node *derive_max(frm_node *node, frm_node *g, int input) {
    frm_node *winners = frm_binary(&frm_op_eq, node->inputs[input], node);
    frm_node *count = frm_sum_to(winners, frm_shape_of(node));
    frm_node *one_unless_nan = frm_div(count, count); /* a NaN has no winner */
    return frm_chain_mul(frm_mul(winners, one_unless_nan), frm_chain_div(g, count));
}

const frm_op frm_op_max = {
    "max", 1, shape_max, run_max, .derivative = derive_max, .rows = FRM_ROWS_SHIFT};

static frm_status shape_along_axis(const frm_call *call) {
    return frm_check_axis(call) ? FRM_ERROR_SHAPE : frm_same_shape(call);
}

static frm_status shape_indices(const frm_call *call) {
    if (shape_along_axis(call))
        return FRM_ERROR_SHAPE;
    if (call->in[0].shape.dims[call->attributes->axis] > 1 << 24)
        call->out->dtype = FRM_F64; /* f32 cannot count this far */
    return FRM_OK;
}

static frm_status shape_argmax(const frm_call *call) {
    if (shape_indices(call))
        return FRM_ERROR_SHAPE;
    call->out->shape.dims[call->attributes->axis] = 1;
    return call->in[0].shape.dims[call->attributes->axis] ? FRM_OK : refuse_empty(call);
}

static frm_status run_argmax(const frm_call *call) {
    frm_kernel_argmax(call->ctx, call->in, call->attributes->axis, call->out);
    return FRM_OK;
}

const frm_op frm_op_argmax = {"argmax", 1, shape_argmax, run_argmax, .rows = FRM_ROWS_SHIFT};

static size_t workspace_argsort(const frm_call *call) {
    return frm_argsort_workspace(call->in[0].shape.dims[call->attributes->axis]);
}

static frm_status run_argsort(const frm_call *call) {
    return frm_kernel_argsort(call->ctx, call->in, call->attributes->axis, call->workspace,
                              call->out);
}

const frm_op frm_op_argsort = {
    "argsort", 1, shape_indices, run_argsort, workspace_argsort, .rows = FRM_ROWS_SHIFT};

static frm_status run_cumsum(const frm_call *call) {
    frm_kernel_cumsum(call->ctx, call->in, call->attributes->axis, call->attributes->flags[0],
                      call->out);
    return FRM_OK;
}

static frm_node *derive_cumsum(frm_node *node, frm_node *g, int input) {
    (void)input;
    frm_attributes reversed = node->attributes;
    reversed.flags[0] = !reversed.flags[0];
    return frm_unary_with(&frm_op_cumsum, g, reversed);
}

const frm_op frm_op_cumsum = {
    "cumsum", 1, shape_along_axis, run_cumsum, .derivative = derive_cumsum, .rows = FRM_ROWS_SHIFT};
