/* Where the chain rule's "0 times infinity is 0" would give a wrong slope.
 *
 * At the edge of its domain a root, a logarithm or a quotient has an infinite slope. A cotangent of
 * 0 rightly cancels that if it comes from a branch not taken, or from a factor that stays 0. But in
 * sqrt(x)^2 it is 0 only because the root is, and the product is a limit that first derivatives
 * cannot tell. That becomes NaN, which a later factor of 0 still cancels, as in sqrt(k * 0)^2.
 *
 * Steep values are not followed through operations on matrices, which would take a second backward
 * pass through every network that has a softmax. */
#include "graph/gradient.h"

#include <math.h>

static bool is_product(const frm_op *op) {
    return op == &frm_op_mul || op == &frm_op_chain_mul;
}

static bool is_quotient(const frm_op *op) {
    return op == &frm_op_div || op == &frm_op_chain_div;
}

static bool only_moves(const frm_op *op) {
    return op == &frm_op_reshape || op == &frm_op_broadcast || op == &frm_op_cast ||
           op == &frm_op_variable;
}

static bool is_number(const frm_node *node) {
    return node->constant && frm_shape_count(frm_shape_of(node)) == 1;
}

static frm_sign sign_of(const frm_node *node, const frm_adjoint *table) {
    if (is_number(node))
        return frm_array_get(&node->array, 0) > 0 ? FRM_POSITIVE : FRM_ANY_SIGN;
    return table[node->id].sign;
}

/* Enough to see that 1 + exp(x), or a variance plus a small number, is never at an edge. */
static frm_sign infer_sign(const frm_node *node, const frm_adjoint *table) {
    const frm_op *op = node->op;
    bool is_square = is_product(op) && node->inputs[0] == node->inputs[1];
    if (is_square || op == &frm_op_exp || op == &frm_op_abs)
        return FRM_NOT_NEGATIVE;
    if (only_moves(op) || op == &frm_op_sum || op == &frm_op_sqrt)
        return sign_of(node->inputs[0], table);
    if (op != &frm_op_add && !is_product(op) && !is_quotient(op))
        return FRM_ANY_SIGN;
    frm_sign a = sign_of(node->inputs[0], table), b = sign_of(node->inputs[1], table);
    if (a == FRM_ANY_SIGN || b == FRM_ANY_SIGN)
        return FRM_ANY_SIGN;
    return op == &frm_op_add ? FRM_MAX(a, b) : FRM_NOT_NEGATIVE; /* a product may underflow */
}

/* Whether the slope by this input is infinite at some value that the input may take. */
static bool has_edge(const frm_node *node, int input, const frm_adjoint *table) {
    const frm_op *op = node->op;
    frm_sign sign = sign_of(node->inputs[input], table);
    if (op == &frm_op_log1p)
        return sign == FRM_ANY_SIGN;
    if (sign == FRM_POSITIVE)
        return false;
    if (op == &frm_op_pow) {
        const frm_node *exponent = node->inputs[1];
        return input == 0 && !(is_number(exponent) && frm_array_get(&exponent->array, 0) >= 1);
    }
    return op == &frm_op_sqrt || op == &frm_op_log || (is_quotient(op) && input == 1);
}

/* 1 where the input has that value. */
static frm_node *at_edge(const frm_node *node, int input) {
    frm_node *at = frm_equals(node->inputs[input], node->op == &frm_op_log1p ? -1 : 0);
    if (node->op != &frm_op_pow)
        return at;
    frm_node *exponent = node->inputs[1];
    frm_node *below_one = frm_binary(&frm_op_lt, exponent, frm_number(exponent, 1));
    return frm_mul(at, frm_sub(below_one, frm_equals(exponent, 0)));
}

/* Operations that only pick, move and add the elements of their inputs. */
static bool rearranges(const frm_op *op) {
    return only_moves(op) || op == &frm_op_add || op == &frm_op_where || op == &frm_op_transpose ||
           op == &frm_op_slice || op == &frm_op_pad || op == &frm_op_concat ||
           op == &frm_op_gather || op == &frm_op_scatter || op == &frm_op_sum ||
           op == &frm_op_cumsum || op == &frm_op_sum_pool || op == &frm_op_sum_spread;
}

static bool has_piecewise_constant_slope(const frm_op *op) {
    return rearranges(op) || op == &frm_op_neg || op == &frm_op_sub || op == &frm_op_abs ||
           op == &frm_op_maximum || op == &frm_op_minimum || op == &frm_op_max ||
           op == &frm_op_max_pool || op == &frm_op_max_spread || op == &frm_op_max_pick;
}

static bool passes_steepness(const frm_op *op) {
    return op->elementwise || has_piecewise_constant_slope(op);
}

static frm_node *size_of(frm_node *a) {
    return frm_unary(&frm_op_abs, a);
}

static frm_node *support_of(frm_node *node, const frm_adjoint *table) {
    return table[node->id].steep ? table[node->id].support : size_of(node);
}

static frm_node *infer_support(frm_node *node, const frm_adjoint *table) {
    const frm_op *op = node->op;
    if (is_quotient(op) || op == &frm_op_neg || op == &frm_op_abs)
        return support_of(node->inputs[0], table);
    if (!is_product(op) && !rearranges(op) && op != &frm_op_sub)
        return frm_number(node, 1);
    frm_node *inputs[FRM_MAX_ARITY] = {NULL};
    for (int i = 0; i < op->arity; i++) {
        bool only_selects = op->constant_inputs >> i & 1;
        inputs[i] = only_selects ? node->inputs[i] : support_of(node->inputs[i], table);
    }
    if (is_product(op))
        return frm_chain_mul(inputs[0], inputs[1]);
    if (op == &frm_op_variable)
        return inputs[0];
    return frm_apply(node->graph, op == &frm_op_sub ? &frm_op_add : op, &node->attributes, inputs);
}

bool frm_mark_steep(frm_node *node, frm_adjoint *table) {
    frm_adjoint *entry = &table[node->id];
    entry->sign = infer_sign(node, table);
    for (int i = 0; i < node->op->arity; i++)
        if (frm_carries(node, i, table) && passes_steepness(node->op))
            entry->steep |= table[node->inputs[i]->id].steep || has_edge(node, i, table);
    if (entry->steep)
        entry->support = frm_broadcast(infer_support(node, table), frm_shape_of(node));
    return !entry->steep || entry->support;
}

/* Of the slope by an input that is itself steep. */
static bool slope_is_steep(const frm_node *node, int input, const frm_adjoint *table) {
    if (!passes_steepness(node->op) || has_piecewise_constant_slope(node->op))
        return false;
    bool is_linear_in_input = is_product(node->op) || (is_quotient(node->op) && input == 0);
    return !is_linear_in_input || table[node->inputs[1 - input]->id].steep;
}

/* What stands in for a steep slope: 0 only where a factor of it that is not steep is 0. */
static frm_node *support_of_slope(frm_node *node, int input, const frm_adjoint *table) {
    if (is_product(node->op) || (is_quotient(node->op) && input == 1))
        return support_of(node->inputs[1 - input], table);
    return frm_number(node, 1);
}

/* Sizes are added, so that two paths never cancel. */
static bool pass_reach(frm_node *node, int input, frm_node *part, frm_adjoint *table) {
    const frm_adjoint *from = &table[node->id];
    frm_adjoint *to = &table[node->inputs[input]->id];
    frm_node *reach = part;
    if (slope_is_steep(node, input, table)) {
        reach = frm_chain_mul(from->doubted ? from->reach : from->cotangent,
                              support_of_slope(node, input, table));
        to->doubted = true;
    } else if (from->doubted) {
        reach = node->op->derivative(node, from->reach, input);
        to->doubted = true;
    }
    reach = frm_sum_to(size_of(reach), frm_shape_of(node->inputs[input]));
    to->reach = to->reach ? frm_add(to->reach, reach) : reach;
    return to->reach != NULL;
}

/* The other order: an infinite cotangent meets a product whose factors vanish together, as in
 * (x * x * x)^(1/3). A square is exempt, as its root has a minimum, for which 0 is a fair slope. */
static frm_node *doubt_product(frm_node *node, int input, frm_node *part,
                               const frm_adjoint *table) {
    frm_node *a = node->inputs[input], *b = node->inputs[1 - input];
    if (a == b || !table[b->id].varies)
        return part;
    frm_node *both_vanish = frm_mul(frm_equals(a, 0), frm_equals(b, 0));
    return frm_where(both_vanish, frm_mul(table[node->id].cotangent, b), part);
}

frm_node *frm_doubt_edges(frm_node *node, int input, frm_node *part, frm_adjoint *table) {
    const frm_adjoint *entry = &table[node->id];
    frm_adjoint *below = &table[node->inputs[input]->id];
    if (!part || (below->steep && !pass_reach(node, input, part, table)))
        return NULL;
    bool is_edge = has_edge(node, input, table);
    bool is_elementwise = node->op->elementwise || only_moves(node->op);
    below->under_edge |= is_edge || (entry->under_edge && is_elementwise);
    if (entry->under_edge && node->op == &frm_op_mul)
        return doubt_product(node, input, part, table);
    if (!entry->doubted || !is_edge)
        return part;
    frm_node *cancelled = frm_mul(at_edge(node, input), frm_equals(entry->cotangent, 0));
    frm_node *unknown = frm_where(cancelled, frm_number(part, NAN), frm_number(part, 0));
    /* As a product with the reach it is linear in the cotangent, which forward mode relies on. */
    frm_node *reach = frm_chain_mul(entry->reach, support_of_slope(node, input, table));
    return frm_sub(part, frm_chain_mul(reach, unknown));
}
