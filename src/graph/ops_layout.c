/* Operations that make or move elements without arithmetic. Most come in adjoint pairs. */
#include "graph/node.h"

#include "base/stoppable.h"
#include "tensor/kernels.h"

static frm_status attribute_shape(const frm_call *call) {
    call->out->shape = call->attributes->shape;
    return FRM_OK;
}

/* Whether the shapes agree on every axis but `axis`; with `stretch`, a length of 1 agrees too. */
static bool agree_off_axis(const frm_shape *a, const frm_shape *b, int axis, bool stretch) {
    if (a->rank != b->rank)
        return false;
    for (int i = 0; i < a->rank; i++)
        if (i != axis && a->dims[i] != b->dims[i] &&
            !(stretch && (a->dims[i] == 1 || b->dims[i] == 1)))
            return false;
    return true;
}

static frm_status shape_cast(const frm_call *call) {
    call->out->dtype = call->attributes->dtype;
    return frm_same_shape(call);
}

static frm_status run_cast(const frm_call *call) {
    frm_kernel_cast(call->ctx, call->in, call->out);
    return FRM_OK;
}

static frm_node *derive_cast(frm_node *node, frm_node *g, int input) {
    return frm_unary_with(&frm_op_cast, g,
                          (frm_attributes){.dtype = node->inputs[input]->array.dtype});
}

const frm_op frm_op_cast = {"cast", 1, shape_cast, run_cast, .derivative = derive_cast};

static frm_status shape_reshape(const frm_call *call) {
    const frm_shape *from = &call->in[0].shape, *to = &call->attributes->shape;
    if (frm_shape_check(call->ctx, to))
        return frm_error_status(call->ctx);
    if (frm_shape_count(from) != frm_shape_count(to))
        return frm_shapes_clash(call, from, to, "hold different numbers of elements");
    return attribute_shape(call);
}

static frm_node *derive_reshape(frm_node *node, frm_node *g, int input) {
    return frm_reshape(g, frm_shape_of(node->inputs[input]));
}

/* No kernel: the result shares its input's storage. */
const frm_op frm_op_reshape = {"reshape", 1, shape_reshape, .derivative = derive_reshape,
                               .rows = FRM_ROWS_SHIFT};

static frm_status shape_transpose(const frm_call *call) {
    const frm_shape *from = &call->in[0].shape, *order = &call->attributes->shape;
    unsigned seen = 0;
    call->out->shape.rank = from->rank;
    for (int i = 0; i < order->rank; i++) {
        int64_t axis = order->dims[i];
        if (axis >= 0 && axis < from->rank) {
            seen |= 1U << axis;
            call->out->shape.dims[i] = from->dims[axis];
        }
    }
    if (order->rank != from->rank || seen + 1 != 1U << from->rank)
        return frm_fail(call->ctx, FRM_ERROR_SHAPE,
                        "transpose: the order must name each axis of shape %s once",
                        frm_shape_text(from).text);
    return FRM_OK;
}

static frm_status run_transpose(const frm_call *call) {
    int order[FRM_MAX_RANK] = {0};
    for (int i = 0; i < call->out->shape.rank; i++)
        order[i] = (int)call->attributes->shape.dims[i];
    frm_kernel_transpose(call->ctx, call->in, order, call->out);
    return FRM_OK;
}

static frm_node *derive_transpose(frm_node *node, frm_node *g, int input) {
    frm_shape inverse = {.rank = frm_shape_of(node->inputs[input])->rank};
    for (int i = 0; i < inverse.rank; i++)
        inverse.dims[node->attributes.shape.dims[i]] = i;
    return frm_unary_with(&frm_op_transpose, g, (frm_attributes){.shape = inverse});
}

const frm_op frm_op_transpose = {
    "transpose",           1, shape_transpose, run_transpose, .derivative = derive_transpose,
    .rows = FRM_ROWS_SHIFT};

static frm_status shape_range(const frm_call *call) {
    const frm_attributes *a = call->attributes;
    bool slicing = call->op == &frm_op_slice;
    const frm_shape *whole = slicing ? &call->in[0].shape : &a->shape;
    const frm_shape *part = slicing ? &a->shape : &call->in[0].shape;
    if (frm_check_axis(call))
        return FRM_ERROR_SHAPE;
    if (!agree_off_axis(whole, part, a->axis, false) || a->start < 0 || part->dims[a->axis] < 0 ||
        whole->dims[a->axis] < 0 || a->start > whole->dims[a->axis] - part->dims[a->axis])
        return frm_fail(call->ctx, FRM_ERROR_SHAPE,
                        "%s: shape %s does not fit into %s from position %lld of axis %d",
                        call->op->name, frm_shape_text(part).text, frm_shape_text(whole).text,
                        (long long)a->start + 1, a->axis + 1);
    return attribute_shape(call);
}

static frm_status run_slice(const frm_call *call) {
    int axis = call->attributes->axis;
    frm_kernel_copy_range(call->ctx, call->in, axis, call->attributes->start, 0,
                          call->out->shape.dims[axis], call->out);
    return FRM_OK;
}

static frm_status run_pad(const frm_call *call) {
    int axis = call->attributes->axis;
    frm_zero_bytes(call->ctx, call->out->data, frm_array_bytes(call->out));
    frm_kernel_copy_range(call->ctx, call->in, axis, 0, call->attributes->start,
                          call->in->shape.dims[axis], call->out);
    return FRM_OK;
}

static frm_node *derive_range(frm_node *node, frm_node *g, int input) {
    frm_attributes adjoint = node->attributes;
    adjoint.shape = *frm_shape_of(node->inputs[input]);
    return frm_unary_with(node->op == &frm_op_slice ? &frm_op_pad : &frm_op_slice, g, adjoint);
}

const frm_op frm_op_slice = {
    "slice", 1, shape_range, run_slice, .derivative = derive_range, .rows = FRM_ROWS_SHIFT};
const frm_op frm_op_pad = {
    "pad", 1, shape_range, run_pad, .derivative = derive_range, .rows = FRM_ROWS_SHIFT};

static frm_status shape_concat(const frm_call *call) {
    const frm_shape *a = &call->in[0].shape, *b = &call->in[1].shape;
    int axis = call->attributes->axis;
    if (frm_check_axis(call))
        return FRM_ERROR_SHAPE;
    if (!agree_off_axis(a, b, axis, false))
        return frm_shapes_clash(call, a, b, "may differ only along the axis that is joined");
    call->out->shape = *a;
    call->out->shape.dims[axis] += b->dims[axis];
    return FRM_OK;
}

static frm_status run_concat(const frm_call *call) {
    int axis = call->attributes->axis;
    int64_t first = call->in[0].shape.dims[axis];
    frm_kernel_copy_range(call->ctx, &call->in[0], axis, 0, 0, first, call->out);
    frm_kernel_copy_range(call->ctx, &call->in[1], axis, 0, first, call->in[1].shape.dims[axis],
                          call->out);
    return FRM_OK;
}

static frm_node *derive_concat(frm_node *node, frm_node *g, int input) {
    frm_attributes part = {.shape = *frm_shape_of(node->inputs[input]),
                           .axis = node->attributes.axis};
    part.start = input == 0 ? 0 : frm_shape_of(node->inputs[0])->dims[part.axis];
    return frm_unary_with(&frm_op_slice, g, part);
}

const frm_op frm_op_concat = {
    "concat", 2, shape_concat, run_concat, .derivative = derive_concat, .rows = FRM_ROWS_EXPAND};

/* The shape of what `indices` pick from `table`. */
static frm_status picked_shape(const frm_call *call, const frm_shape *table, frm_shape *picked) {
    const frm_shape *indices = &call->in[1].shape;
    int axis = call->attributes->axis;
    if (frm_check_axis(call))
        return FRM_ERROR_SHAPE;
    if (!agree_off_axis(table, indices, axis, true) || axis >= table->rank)
        return frm_shapes_clash(call, table, indices, "must broadcast along the other axes");
    *picked = *table;
    picked->dims[axis] = 1;
    frm_shape_broadcast(picked, indices, picked);
    return FRM_OK;
}

static frm_status shape_gather(const frm_call *call) {
    return picked_shape(call, &call->in[0].shape, &call->out->shape);
}

static frm_status run_gather(const frm_call *call) {
    return frm_kernel_gather(call->ctx, &call->in[0], &call->in[1], call->attributes->axis,
                             call->out);
}

static frm_node *derive_gather(frm_node *node, frm_node *g, int input) {
    frm_attributes table = {.shape = *frm_shape_of(node->inputs[input]),
                            .axis = node->attributes.axis};
    return frm_binary_with(&frm_op_scatter, g, node->inputs[1], table);
}

const frm_op frm_op_gather = {"gather",
                              2,
                              shape_gather,
                              run_gather,
                              .derivative = derive_gather,
                              .constant_inputs = 1U << 1,
                              .rows = FRM_ROWS_SHIFT,
                              .indexed = true};

static frm_status shape_scatter(const frm_call *call) {
    frm_shape picked;
    if (picked_shape(call, &call->attributes->shape, &picked))
        return FRM_ERROR_SHAPE;
    if (!frm_shape_equal(&picked, &call->in[0].shape))
        return frm_shapes_clash(call, &call->in[0].shape, &picked,
                                "differ: the values must be the shape that the indices pick");
    return attribute_shape(call);
}

static size_t workspace_scatter(const frm_call *call) {
    return frm_scatter_workspace(call->in, call->attributes->axis, call->out);
}

static frm_status run_scatter(const frm_call *call) {
    return frm_kernel_scatter(call->ctx, &call->in[0], &call->in[1], call->attributes->axis,
                              call->workspace, call->out);
}

static frm_node *derive_scatter(frm_node *node, frm_node *g, int input) {
    (void)input;
    return frm_binary_with(&frm_op_gather, g, node->inputs[1],
                           (frm_attributes){.axis = node->attributes.axis});
}

const frm_op frm_op_scatter = {"scatter",
                               2,
                               shape_scatter,
                               run_scatter,
                               workspace_scatter,
                               .derivative = derive_scatter,
                               .constant_inputs = 1U << 1,
                               .rows = FRM_ROWS_EXPAND,
                               .indexed = true};

static frm_status run_draw(const frm_call *call) {
    frm_kernel_draw(call->ctx, call->op == &frm_op_normal, call->attributes->key, call->step,
                    call->out);
    return FRM_OK;
}

const frm_op frm_op_uniform = {"uniform", 0, attribute_shape, run_draw, .rows = FRM_ROWS_SHIFT};
const frm_op frm_op_normal = {"normal", 0, attribute_shape, run_draw, .rows = FRM_ROWS_SHIFT};
