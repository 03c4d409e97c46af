#include "graph/node.h"

frm_node *frm_unary(const frm_op *op, frm_node *a) {
    return frm_binary(op, a, NULL);
}

frm_node *frm_binary(const frm_op *op, frm_node *a, frm_node *b) {
    return frm_binary_with(op, a, b, (frm_attributes){0});
}

frm_node *frm_unary_with(const frm_op *op, frm_node *a, frm_attributes attributes) {
    return frm_binary_with(op, a, NULL, attributes);
}

frm_node *frm_binary_with(const frm_op *op, frm_node *a, frm_node *b, frm_attributes attributes) {
    return a ? frm_apply(a->graph, op, &attributes, (frm_node *[]){a, b, NULL}) : NULL;
}

frm_node *frm_number(frm_node *like, double value) {
    return like ? frm_scalar(like->graph, like->array.dtype, value) : NULL;
}

frm_node *frm_add(frm_node *a, frm_node *b) {
    return frm_binary(&frm_op_add, a, b);
}

frm_node *frm_sub(frm_node *a, frm_node *b) {
    return frm_binary(&frm_op_sub, a, b);
}

frm_node *frm_mul(frm_node *a, frm_node *b) {
    return frm_binary(&frm_op_mul, a, b);
}

frm_node *frm_div(frm_node *a, frm_node *b) {
    return frm_binary(&frm_op_div, a, b);
}

frm_node *frm_reshape(frm_node *a, const frm_shape *shape) {
    return frm_unary_with(&frm_op_reshape, a, (frm_attributes){.shape = *shape});
}

frm_node *frm_broadcast(frm_node *a, const frm_shape *shape) {
    return frm_unary_with(&frm_op_broadcast, a, (frm_attributes){.shape = *shape});
}

frm_node *frm_sum_to(frm_node *a, const frm_shape *shape) {
    if (!a)
        return NULL;
    frm_shape kept = frm_shape_padded(shape, frm_shape_of(a)->rank);
    return frm_reshape(frm_unary_with(&frm_op_sum, a, (frm_attributes){.shape = kept}), shape);
}

frm_node *frm_product_of(const frm_op *op, frm_node *a, bool transpose_a, frm_node *b,
                         bool transpose_b) {
    return frm_binary_with(op, a, b, (frm_attributes){.flags = {transpose_a, transpose_b}});
}

frm_node *frm_swap_last_axes(frm_node *a) {
    if (!a)
        return NULL;
    frm_shape order = {.rank = frm_shape_of(a)->rank};
    for (int axis = 0; axis < order.rank; axis++)
        order.dims[axis] = axis < order.rank - 2 ? axis : 2 * order.rank - 3 - axis;
    return frm_unary_with(&frm_op_transpose, a, (frm_attributes){.shape = order});
}

frm_node *frm_where(frm_node *condition, frm_node *yes, frm_node *no) {
    frm_node *inputs[] = {condition, yes, no};
    return condition ? frm_apply(condition->graph, &frm_op_where, NULL, inputs) : NULL;
}

frm_node *frm_equals(frm_node *a, double value) {
    return frm_binary(&frm_op_eq, a, frm_number(a, value));
}

frm_node *frm_chain_mul(frm_node *a, frm_node *b) {
    return frm_binary(&frm_op_chain_mul, a, b);
}

frm_node *frm_chain_div(frm_node *a, frm_node *b) {
    return frm_binary(&frm_op_chain_div, a, b);
}

frm_node *frm_chain_matmul(frm_node *a, bool transpose_a, frm_node *b, bool transpose_b) {
    return frm_product_of(&frm_op_chain_matmul, a, transpose_a, b, transpose_b);
}
