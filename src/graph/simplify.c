/* Rewrites applied as each node is added. None changes a value, NaN and infinity included, but for
 * the sign of a zero and the order in which a product adds its terms. */
#include "graph/node.h"

#include <math.h>

/* Folding may grow a constant up to this many elements. */
enum { SMALL_CONSTANT = 1024 };

static bool equals(const frm_node *node, double value) {
    return node->constant && frm_shape_count(frm_shape_of(node)) == 1 &&
           frm_array_get(&node->array, 0) == value;
}

static bool fold_constants(const frm_node *draft, frm_node **result) {
    frm_tensor *inputs[FRM_MAX_ARITY] = {NULL};
    int64_t size = SMALL_CONSTANT;
    if (draft->op->arity == 0 || draft->op == &frm_op_broadcast)
        return false;
    for (int i = 0; i < draft->op->arity; i++) {
        inputs[i] = draft->inputs[i]->constant;
        if (!inputs[i])
            return false;
        size += frm_shape_count(frm_shape_of(draft->inputs[i]));
    }
    if (frm_shape_count(frm_shape_of(draft)) > size)
        return false;
    frm_tensor *value = frm_evaluate(draft->graph->ctx, draft->op, &draft->attributes, inputs);
    *result = value ? frm_constant(draft->graph, value) : NULL;
    frm_tensor_release(value);
    return true;
}

/* Element-wise kernels broadcast by themselves, so an explicit broadcast moves after them. */
static bool delay_broadcast(const frm_node *draft, frm_node **result) {
    frm_node *inputs[FRM_MAX_ARITY] = {NULL};
    bool found = false;
    for (int i = 0; i < draft->op->arity; i++) {
        bool broadcast = draft->inputs[i]->op == &frm_op_broadcast;
        inputs[i] = broadcast ? draft->inputs[i]->inputs[0] : draft->inputs[i];
        found |= broadcast;
    }
    if (found)
        *result = frm_broadcast(frm_apply(draft->graph, draft->op, &draft->attributes, inputs),
                                frm_shape_of(draft));
    return found;
}

static bool simplify_arithmetic(const frm_node *draft, frm_node **result) {
    const frm_op *op = draft->op;
    frm_node *a = draft->inputs[0], *b = draft->inputs[1], *value = NULL;
    if (op->arity != 2)
        return false;
    bool additive = op == &frm_op_add || op == &frm_op_sub;
    bool scaling = op == &frm_op_mul || op == &frm_op_div || op == &frm_op_pow;
    if ((additive && equals(b, 0)) || (scaling && equals(b, 1)))
        value = a;
    else if ((op == &frm_op_add && equals(a, 0)) || (op == &frm_op_mul && equals(a, 1)))
        value = b;
    else if (op == &frm_op_pow && equals(b, 2))
        value = frm_mul(a, a);
    else if (op == &frm_op_pow && equals(b, 0))
        value = frm_number(a, 1);
    else
        return false;
    *result = frm_broadcast(value, frm_shape_of(draft));
    return true;
}

/* A constant of which no element is 0, infinite or NaN. */
static bool is_ordinary(const frm_node *node) {
    if (!node->constant || frm_shape_count(frm_shape_of(node)) > SMALL_CONSTANT)
        return false;
    for (int64_t i = frm_shape_count(frm_shape_of(node)) - 1; i >= 0; i--)
        if (!isnormal(frm_array_get(&node->array, i)))
            return false;
    return true;
}

/* Where 0 cannot meet an infinity, the chain rule's product is the plain one. */
static bool simplify_chain(const frm_node *draft, frm_node **result) {
    frm_node *a = draft->inputs[0], *b = draft->inputs[1];
    if (draft->op == &frm_op_chain_mul && (a == b || is_ordinary(a) || is_ordinary(b)))
        *result = frm_mul(a, b);
    else if (draft->op == &frm_op_chain_div && (is_ordinary(a) || is_ordinary(b)))
        *result = frm_div(a, b);
    else
        return false;
    return true;
}

/* Whether only axes of length 1 change places. */
static bool keeps_layout(const frm_node *transpose) {
    int64_t last = -1;
    for (int axis = 0; axis < transpose->attributes.shape.rank; axis++) {
        if (frm_shape_of(transpose)->dims[axis] == 1)
            continue;
        if (transpose->attributes.shape.dims[axis] < last)
            return false;
        last = transpose->attributes.shape.dims[axis];
    }
    return true;
}

static bool simplify_layout(const frm_node *draft, frm_node **result) {
    const frm_op *op = draft->op;
    const frm_shape *shape = frm_shape_of(draft);
    if (op->arity != 1)
        return false;
    frm_node *a = draft->inputs[0];
    bool resizes = op == &frm_op_broadcast || op == &frm_op_sum || op == &frm_op_max ||
                   op == &frm_op_slice || op == &frm_op_pad;
    if ((op == &frm_op_reshape && frm_shape_equal(shape, frm_shape_of(a))) ||
        (op == &frm_op_cast && draft->array.dtype == a->array.dtype))
        *result = a;
    else if ((resizes && frm_shape_count(shape) == frm_shape_count(frm_shape_of(a))) ||
             (op == &frm_op_transpose && keeps_layout(draft)))
        *result = frm_reshape(a, shape);
    else if (op == &frm_op_reshape && a->op == &frm_op_reshape)
        *result = frm_reshape(a->inputs[0], shape);
    else if (op == &frm_op_reshape && a->op == &frm_op_broadcast &&
             frm_shape_count(frm_shape_of(a->inputs[0])) == 1)
        *result = frm_broadcast(frm_reshape(a->inputs[0], &(frm_shape){0}), shape);
    else
        return false;
    return true;
}

static bool swaps_last_axes(const frm_node *node) {
    const frm_shape *order = &node->attributes.shape;
    if (node->op != &frm_op_transpose)
        return false;
    for (int axis = 0; axis < order->rank - 2; axis++)
        if (order->dims[axis] != axis)
            return false;
    return true; /* had the last two stayed as well, it would have become a reshape */
}

static bool simplify_matmul(const frm_node *draft, frm_node **result) {
    frm_node *a = draft->inputs[0], *b = draft->inputs[1];
    const bool *flags = draft->attributes.flags;
    const frm_shape *left = frm_shape_of(a);
    if (swaps_last_axes(a)) {
        *result = frm_product_of(draft->op, a->inputs[0], !flags[0], b, flags[1]);
    } else if (swaps_last_axes(b)) {
        *result = frm_product_of(draft->op, a, flags[0], b->inputs[0], !flags[1]);
    } else if (left->rank > 2 && frm_shape_of(b)->rank == 2 && !flags[0]) {
        /* A batch that shares its right factor is one tall product. */
        frm_shape tall = {2, {frm_shape_span(left, 0, left->rank - 1), left->dims[left->rank - 1]}};
        *result = frm_reshape(frm_product_of(draft->op, frm_reshape(a, &tall), false, b, flags[1]),
                              frm_shape_of(draft));
    } else {
        return false;
    }
    return true;
}

/* Images that share their weights are one long list, so that the weights' gradient is one sum. */
static bool simplify_conv(const frm_node *draft, frm_node **result) {
    frm_node *images = draft->inputs[0], *weights = draft->inputs[1];
    const frm_shape *shape = frm_shape_of(images);
    if (shape->rank == 4 || frm_shape_of(weights)->rank > 4)
        return false;
    const int64_t *last = shape->dims + shape->rank - 3;
    frm_shape list = {4, {frm_shape_span(shape, 0, shape->rank - 3), last[0], last[1], last[2]}};
    frm_node *joined =
        frm_binary_with(draft->op, frm_reshape(images, &list), weights, draft->attributes);
    *result = frm_reshape(joined, frm_shape_of(draft));
    return true;
}

bool frm_simplify(const frm_node *draft, frm_node **result) {
    if (fold_constants(draft, result) || simplify_layout(draft, result))
        return true;
    if (draft->op->elementwise)
        return delay_broadcast(draft, result) || simplify_arithmetic(draft, result) ||
               simplify_chain(draft, result);
    if (draft->op == &frm_op_conv || draft->op == &frm_op_conv_input)
        return simplify_conv(draft, result);
    return frm_op_multiplies_matrices(draft->op) && simplify_matmul(draft, result);
}
