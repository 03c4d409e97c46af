/* Operations on each element, with NumPy's broadcasting. In the derivatives, x and y are the
 * node's inputs, `node` its value and g its cotangent. */
#include "graph/program.h"
#include "tensor/map.h"

#include <math.h>

static frm_status broadcast_inputs(const frm_call *call) {
    frm_shape *shape = &call->out->shape;
    for (int i = 0; i < call->op->arity; i++)
        if (!frm_shape_broadcast(shape, &call->in[i].shape, shape))
            return frm_shapes_clash(call, shape, &call->in[i].shape, "do not broadcast");
    return FRM_OK;
}

static frm_status broadcast_to_attribute(const frm_call *call) {
    const frm_shape *target = &call->attributes->shape;
    if (!frm_shape_broadcast(&call->in[0].shape, target, &call->out->shape) ||
        !frm_shape_equal(&call->out->shape, target))
        return frm_shapes_clash(call, &call->in[0].shape, target,
                                "do not fit: the first must stretch to the second");
    return FRM_OK;
}

static frm_status run(const frm_call *call) {
    frm_map map = {call->op->arity, 1, {{call->op->function, {0, 1, 2}}}};
    frm_map_run(call->ctx, &map, call->in, call->out);
    return FRM_OK;
}

static frm_node *negate(frm_node *a) {
    return frm_unary(&frm_op_neg, a);
}

static frm_node *one_plus(frm_node *a) {
    return frm_add(frm_number(a, 1), a);
}

static frm_node *one_minus(frm_node *a) {
    return frm_sub(frm_number(a, 1), a);
}

static frm_node *is_zero(frm_node *a) {
    return frm_equals(a, 0);
}

static frm_node *derive_product(frm_node *node, frm_node *g, int input) {
    return frm_chain_mul(g, node->inputs[1 - input]);
}

static frm_node *derive_quotient(frm_node *node, frm_node *g, int input) {
    frm_node *by_numerator = frm_chain_div(g, node->inputs[1]);
    return input == 0 ? by_numerator : negate(frm_chain_mul(by_numerator, node));
}

/* 0^y is flat in y, so 0 may stand for log 0. But for y in (0, 1] the mixed derivative by x and y
 * is infinite there, and the infinity must stay. */
static frm_node *log_of_base(frm_node *x, frm_node *y) {
    frm_node *is_root = frm_mul(frm_binary(&frm_op_lt, frm_number(y, 0), y),
                                frm_binary(&frm_op_le, y, frm_number(y, 1)));
    return frm_unary(&frm_op_log, frm_add(x, frm_mul(is_zero(x), one_minus(is_root))));
}

/* At 0 a power above 1 is flat. Under a root, an even one makes a minimum, for which 0 is a fair
 * slope. Any other leaves a limit, as in (x^3)^(1/3), so its 0 must not cancel the infinity. */
static frm_node *is_flat_but_no_minimum(frm_node *x, frm_node *y) {
    frm_node *half = frm_mul(y, frm_number(y, 0.5));
    frm_node *uneven = frm_binary(&frm_op_lt, frm_unary(&frm_op_floor, half), half);
    frm_node *above_one = frm_binary(&frm_op_lt, frm_number(y, 1), y);
    return frm_mul(is_zero(x), frm_mul(uneven, above_one));
}

static frm_node *derive_pow(frm_node *node, frm_node *g, int input) {
    frm_node *x = node->inputs[0], *y = node->inputs[1];
    if (input == 1)
        return frm_chain_mul(g, frm_chain_mul(node, log_of_base(x, y)));
    /* The slope of x^0 at 0 is 0 * 0^0, not 0 * 0^-1. A varying y needs y - 1 elsewhere. */
    frm_node *flat = y->constant ? is_zero(y) : frm_mul(is_zero(y), is_zero(x));
    frm_node *exponent = frm_sub(y, one_minus(flat));
    frm_node *slope = frm_chain_mul(y, frm_binary(&frm_op_pow, x, exponent));
    return frm_where(is_flat_but_no_minimum(x, y), frm_mul(g, slope), frm_chain_mul(g, slope));
}

/* The winner takes the cotangent, and a tie splits it. Beside a NaN nothing loses, so that the
 * NaN's own derivative is not hidden. */
static frm_node *share_if_above(frm_node *g, frm_node *high, frm_node *low) {
    frm_node *losses =
        frm_add(frm_binary(&frm_op_lt, high, low), frm_binary(&frm_op_le, high, low));
    return frm_chain_mul(g, one_minus(frm_mul(losses, frm_number(g, 0.5))));
}

static frm_node *derive_where(frm_node *node, frm_node *g, int input) {
    frm_node *zero = frm_number(g, 0);
    return frm_where(node->inputs[0], input == 1 ? g : zero, input == 1 ? zero : g);
}

#define OP(id, inputs, FUNCTION, rule)                                                             \
    const frm_op frm_op_##id = {.name = #id,                                                       \
                                .arity = (inputs),                                                 \
                                .shape = broadcast_inputs,                                         \
                                .run = run,                                                        \
                                .derivative = (rule),                                              \
                                .elementwise = true,                                               \
                                .function = FRM_FN_##FUNCTION}

#define SMOOTH_OP(id, count, FUNCTION, cotangent)                                                  \
    static frm_node *derive_##id(frm_node *node, frm_node *g, int input) {                         \
        frm_node *x = node->inputs[0], *y = node->inputs[1];                                       \
        (void)x, (void)y, (void)input;                                                             \
        return cotangent;                                                                          \
    }                                                                                              \
    OP(id, count, FUNCTION, derive_##id)

SMOOTH_OP(variable, 1, COPY, g);
OP(stop_gradient, 1, COPY, NULL);
SMOOTH_OP(neg, 1, NEG, negate(g));
SMOOTH_OP(abs, 1, ABS, frm_chain_mul(g, frm_unary(&frm_op_sign, x)));
OP(sign, 1, SIGN, NULL);
OP(floor, 1, FLOOR, NULL);
SMOOTH_OP(sqrt, 1, SQRT, frm_chain_div(frm_mul(g, frm_number(g, 0.5)), node));
SMOOTH_OP(exp, 1, EXP, frm_chain_mul(g, node));
SMOOTH_OP(expm1, 1, EXPM1, frm_chain_mul(g, frm_unary(&frm_op_exp, x)));
SMOOTH_OP(log, 1, LOG, frm_chain_div(g, x));
SMOOTH_OP(log1p, 1, LOG1P, frm_chain_div(g, one_plus(x)));
SMOOTH_OP(sin, 1, SIN, frm_chain_mul(g, frm_unary(&frm_op_cos, x)));
SMOOTH_OP(cos, 1, COS, negate(frm_chain_mul(g, frm_unary(&frm_op_sin, x))));
SMOOTH_OP(atan, 1, ATAN, frm_chain_div(g, one_plus(frm_mul(x, x))));
SMOOTH_OP(tanh, 1, TANH, frm_chain_mul(g, one_minus(frm_mul(node, node))));
SMOOTH_OP(sigmoid, 1, SIGMOID, frm_chain_mul(g, frm_mul(node, one_minus(node))));
SMOOTH_OP(erf, 1, ERF,
          frm_chain_mul(frm_mul(g, frm_number(g, M_2_SQRTPI)),
                        frm_unary(&frm_op_exp, negate(frm_mul(x, x)))));
SMOOTH_OP(erfcx, 1, ERFCX,
          frm_chain_mul(g, frm_sub(frm_mul(frm_add(x, x), node), frm_number(g, M_2_SQRTPI))));
SMOOTH_OP(add, 2, ADD, g);
SMOOTH_OP(sub, 2, SUB, input == 0 ? g : negate(g));
OP(mul, 2, MUL, derive_product);
OP(chain_mul, 2, CHAIN_MUL, derive_product);
OP(div, 2, DIV, derive_quotient);
OP(chain_div, 2, CHAIN_DIV, derive_quotient);
OP(pow, 2, POW, derive_pow);
SMOOTH_OP(maximum, 2, MAXIMUM, input == 0 ? share_if_above(g, x, y) : share_if_above(g, y, x));
SMOOTH_OP(minimum, 2, MINIMUM, input == 0 ? share_if_above(g, y, x) : share_if_above(g, x, y));
OP(lt, 2, LT, NULL);
OP(le, 2, LE, NULL);
OP(eq, 2, EQ, NULL);
OP(gate, 2, GATE, NULL);

const frm_op frm_op_where = {.name = "where",
                             .arity = 3,
                             .shape = broadcast_inputs,
                             .run = run,
                             .derivative = derive_where,
                             .constant_inputs = 1U << 0,
                             .elementwise = true,
                             .function = FRM_FN_WHERE};

const frm_op frm_op_broadcast = {.name = "broadcast",
                                 .arity = 1,
                                 .shape = broadcast_to_attribute,
                                 .run = run,
                                 .derivative = derive_variable,
                                 .elementwise = true,
                                 .function = FRM_FN_COPY};
