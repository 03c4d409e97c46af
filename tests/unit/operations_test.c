/* Every operation: its first and second derivatives against finite differences, and its per-row
 * form against a loop over rows. */
#include "support.h"

#include "graph/node.h"

#include <math.h>
#include <string.h>

typedef enum { SIGNED, POSITIVE, DOMINANT, INDICES } domain;

typedef struct {
    const char *op;
    frm_shape shapes[FRM_MAX_ARITY];
    frm_attributes attributes;
    domain domains[FRM_MAX_ARITY];
} example;

/* clang-format off */
#define V(a) {1, {a}}
#define M(a, b) {2, {a, b}}
#define T(a, b, c) {3, {a, b, c}}
#define Q(a, b, c, d) {4, {a, b, c, d}}
#define STRIDED {.window = {{2, 2, 1, 3, 2}, {3, 1, 1, 2, 2}}}
#define UNARY(name, domain) {name, {M(2, 3)}, .domains = {domain}}
#define BINARY(name, domain) {name, {M(2, 1), V(3)}, .domains = {domain, domain}}

static const example examples[] = {
    UNARY("variable", SIGNED), UNARY("neg", SIGNED), UNARY("abs", SIGNED), UNARY("sign", SIGNED),
    UNARY("floor", SIGNED), UNARY("sqrt", POSITIVE), UNARY("exp", SIGNED), UNARY("expm1", SIGNED),
    UNARY("log", POSITIVE), UNARY("log1p", POSITIVE), UNARY("sin", SIGNED), UNARY("cos", SIGNED),
    UNARY("atan", SIGNED), UNARY("tanh", SIGNED), UNARY("sigmoid", SIGNED), UNARY("erf", SIGNED),
    UNARY("erfcx", SIGNED), UNARY("cast", SIGNED),
    BINARY("add", SIGNED), BINARY("sub", SIGNED), BINARY("mul", SIGNED), BINARY("div", POSITIVE),
    BINARY("pow", POSITIVE), BINARY("maximum", SIGNED), BINARY("minimum", SIGNED),
    BINARY("lt", SIGNED), BINARY("le", SIGNED), BINARY("eq", SIGNED),
    BINARY("chain_mul", SIGNED), BINARY("chain_div", POSITIVE),
    {"where", {M(2, 3), V(3), M(2, 1)}, .domains = {INDICES}},
    {"broadcast", {M(3, 1)}, {T(2, 3, 2)}},
    {"reshape", {M(2, 3)}, {M(3, 2)}},
    {"transpose", {T(2, 3, 4)}, {T(2, 0, 1)}},
    {"slice", {M(2, 4)}, {M(2, 2), .axis = 1, .start = 1}},
    {"pad", {M(2, 2)}, {M(5, 2), .start = 2}},
    {"concat", {M(2, 1), M(2, 3)}, {.axis = 1}},
    {"gather", {M(2, 3), M(4, 1)}, .domains = {SIGNED, INDICES}},
    {"gather", {M(3, 2), M(3, 4)}, {.axis = 1}, {SIGNED, INDICES}},
    {"scatter", {M(4, 3), M(4, 1)}, {M(2, 3)}, {SIGNED, INDICES}},
    {"sum", {T(2, 3, 2)}, {T(1, 3, 1)}},
    {"max", {T(2, 3, 2)}, {T(2, 1, 2)}},
    {"argmax", {M(2, 3)}, {.axis = 1}},
    {"argsort", {M(2, 3)}, {.axis = 1}},
    {"cumsum", {M(3, 2)}},
    {"cumsum", {M(2, 3)}, {.axis = 1, .flags = {true}}},
    {"matmul", {M(2, 3), M(3, 4)}},
    {"matmul", {M(2, 1), M(1, 4)}},
    {"matmul", {T(2, 3, 2), M(3, 4)}, {.flags = {true, false}}},
    {"matmul", {M(2, 3), T(2, 4, 3)}, {.flags = {false, true}}},
    {"matmul", {M(3, 2), M(4, 3)}, {.flags = {true, true}}},
    {"chain_matmul", {M(2, 1), M(1, 4)}},
    {"chain_matmul", {T(2, 3, 2), M(3, 4)}, {.flags = {true, false}}},
    {"conv", {Q(2, 3, 2, 2), Q(2, 3, 2, 3)}, STRIDED},
    {"conv", {Q(1, 3, 2, 2), {5, {2, 2, 3, 2, 1}}}, STRIDED},
    {"conv_input", {Q(2, 2, 2, 3), Q(2, 3, 2, 3)}, STRIDED},
    {"conv_weight", {Q(2, 3, 2, 2), Q(2, 2, 2, 3)}, STRIDED},
    {"max_pool", {Q(2, 3, 2, 5)}, STRIDED},
    {"max_spread", {T(3, 2, 5), T(2, 2, 5)}, STRIDED},
    {"max_pick", {T(3, 2, 5), T(3, 2, 5)}, STRIDED},
    {"sum_pool", {Q(2, 3, 2, 5)}, STRIDED},
    {"sum_spread", {T(2, 2, 5)}, STRIDED},
    {"cholesky", {M(3, 3)}, {.flags = {true}}, {DOMINANT}},
    {"solve", {M(3, 3), M(3, 2)}, {.flags = {true}}, {DOMINANT}},
    {"cholesky", {T(2, 3, 3)}, .domains = {DOMINANT}},
    {"solve_lower", {M(3, 3), M(3, 2)}, .domains = {DOMINANT}},
    {"solve_lower", {T(2, 3, 3), T(2, 3, 1)}, {.flags = {true}}, {DOMINANT}},
    {"solve", {T(2, 3, 3), T(2, 3, 2)}, .domains = {DOMINANT}},
};
/* clang-format on */

/* Their derivative is zero by definition, whatever finite differences would say. */
static const char *const held_constant[] = {"stop_gradient", "whitener", "uniform", "normal"};

static frm_tensor *make_input(frm_context *ctx, const example *e, frm_shape shape, int input) {
    domain kind = e->domains[input];
    frm_tensor *tensor =
        random_tensor(ctx, FRM_F64, shape, (uint64_t)input + 1, kind == POSITIVE ? 0.3 : -1, 1);
    double *values = frm_tensor_array(tensor)->data;
    int64_t side = shape.dims[shape.rank - 1];
    for (int64_t i = 0; i < frm_shape_count(&shape); i++) {
        if (kind == INDICES)
            values[i] = (values[i] > 0) + (strcmp(e->op, "where") != 0);
        if (kind == DOMINANT && i % side == i / side % side)
            values[i] += 4;
    }
    return tensor;
}

static frm_node *weighted_sum(frm_node *node, uint64_t seed) {
    frm_tensor *weights = random_tensor(node->graph->ctx, FRM_F64, node->array.shape, seed, 1, 2);
    frm_node *product = frm_mul(node, frm_constant(node->graph, weights));
    frm_tensor_release(weights);
    return frm_sum_to(product, &(frm_shape){0});
}

/* Sets gradients[0 .. count - 1], with zeros for an input that `value` ignores. */
static void differentiate(frm_node *value, int count, frm_node **inputs, frm_node **gradients) {
    assert_int_equal(frm_gradients(value, frm_number(value, 1), count, inputs, gradients), FRM_OK);
    for (int i = 0; i < count; i++)
        if (!gradients[i])
            gradients[i] = frm_broadcast(frm_number(value, 0), frm_shape_of(inputs[i]));
}

static double output_at(frm_program *program, int output, int64_t index) {
    assert_int_equal(frm_program_run(program, 0), FRM_OK);
    return frm_array_get(frm_program_output(program, output), index);
}

static double worst_gap(frm_program *program, int input, const frm_array *array) {
    const double step = 1e-5;
    double worst = 0, *values = array->data;
    for (int64_t i = 0; i < frm_shape_count(&array->shape); i++) {
        double exact = output_at(program, 1 + input, i), at = values[i];
        values[i] = at + step;
        double above = output_at(program, 0, 0);
        values[i] = at - step;
        double below = output_at(program, 0, 0);
        values[i] = at;
        double gap = fabs((above - below) / (2 * step) - exact) / fmax(1, fabs(exact));
        worst = isnan(gap) ? INFINITY : fmax(worst, gap);
    }
    return worst;
}

/* The largest relative gap between a derivative of the given order and finite differences of the
 * order below. The sine makes the cotangent vary, so linear operations reach second order too. */
static double derivative_error(frm_context *ctx, const frm_op *op, const example *e, int order) {
    frm_graph *graph = frm_graph_new(ctx);
    frm_node *inputs[FRM_MAX_ARITY] = {NULL}, *outputs[1 + FRM_MAX_ARITY];
    int count = op->arity;
    for (int i = 0; i < count; i++)
        inputs[i] = frm_input(graph, FRM_F64, &e->shapes[i]);
    frm_node *result = frm_apply(graph, op, &e->attributes, inputs);
    assert_non_null(result);
    outputs[0] = weighted_sum(frm_unary(&frm_op_sin, result), 10);
    differentiate(outputs[0], count, inputs, outputs + 1);
    if (order == 2) {
        outputs[0] = frm_number(result, 0);
        for (int i = 0; i < count; i++)
            outputs[0] = frm_add(outputs[0], weighted_sum(outputs[1 + i], 11 + (uint64_t)i));
        differentiate(outputs[0], count, inputs, outputs + 1);
    }
    frm_program *program = frm_compile(graph, count, inputs, 1 + count, outputs);
    assert_non_null(program);
    frm_tensor *values[FRM_MAX_ARITY] = {NULL};
    for (int i = 0; i < count; i++) {
        values[i] = make_input(ctx, e, e->shapes[i], i);
        frm_program_bind(program, i, frm_tensor_array(values[i]));
    }
    double worst = 0;
    for (int i = 0; i < count; i++)
        if (e->domains[i] != INDICES)
            worst = fmax(worst, worst_gap(program, i, frm_tensor_array(values[i])));
    for (int i = 0; i < count; i++)
        frm_tensor_release(values[i]);
    frm_program_free(program);
    frm_graph_free(graph);
    return worst;
}

static const double TOLERANCE = 1e-7;

static void every_operation_has_an_example(void **state) {
    (void)state;
    for (int index = 0; frm_op_at(index); index++) {
        bool found = false;
        for (int i = 0; i < FRM_COUNT(examples); i++)
            found |= frm_op_find(examples[i].op) == frm_op_at(index);
        for (int i = 0; i < FRM_COUNT(held_constant); i++)
            found |=
                frm_op_find(held_constant[i]) == frm_op_at(index) && !frm_op_at(index)->derivative;
        if (!found)
            fail_msg("%s has no example", frm_op_name(frm_op_at(index)));
    }
}

static void derivatives_match_finite_differences(void **state) {
    for (int i = 0; i < FRM_COUNT(examples); i++) {
        for (int order = 1; order <= 2; order++) {
            double error =
                derivative_error(*state, frm_op_find(examples[i].op), &examples[i], order);
            if (error > TOLERANCE)
                fail_msg("%s, order %d: off by %g", examples[i].op, order, error);
        }
    }
}

static frm_node *slightly_wrong(frm_node *node, frm_node *g, int input) {
    return frm_mul(frm_op_tanh.derivative(node, g, input), frm_number(g, 1.0001));
}

static frm_node *right_only_once(frm_node *node, frm_node *g, int input) {
    (void)input;
    frm_node *slope = frm_sub(frm_number(g, 1), frm_mul(node, node));
    return frm_mul(g, frm_unary(&frm_op_stop_gradient, slope));
}

static void the_checker_rejects_wrong_rules(void **state) {
    const example e = UNARY("tanh", SIGNED);
    frm_op wrong = frm_op_tanh;
    wrong.derivative = slightly_wrong;
    assert_true(derivative_error(*state, &wrong, &e, 1) > TOLERANCE);
    wrong.derivative = right_only_once;
    assert_true(derivative_error(*state, &wrong, &e, 1) <= TOLERANCE);
    assert_true(derivative_error(*state, &wrong, &e, 2) > TOLERANCE);
}

enum { ROWS = 3 };

static frm_tensor *row_of(frm_context *ctx, const frm_tensor *rows, frm_shape shape, int row) {
    double *values = frm_tensor_array(rows)->data;
    return frm_tensor_copy(ctx,
                           &(frm_array){FRM_F64, shape, values + row * frm_shape_count(&shape)});
}

/* Bit i of `mapped`: input i has a row axis. The others are shared, and equal to their first row.
 */
static void check_rows(frm_context *ctx, const example *e, unsigned mapped) {
    const frm_op *op = frm_op_find(e->op);
    frm_graph *graph = frm_graph_new(ctx);
    frm_node *inputs[FRM_MAX_ARITY], *placeholders[FRM_MAX_ARITY], *values[FRM_MAX_ARITY];
    frm_tensor *all[FRM_MAX_ARITY] = {NULL}, *one[FRM_MAX_ARITY] = {NULL};
    int count = 0;
    for (int i = 0; i < op->arity; i++) {
        frm_shape shape = frm_shape_padded(&e->shapes[i], e->shapes[i].rank + 1);
        shape.dims[0] = ROWS;
        all[i] = make_input(ctx, e, shape, i);
        one[i] = row_of(ctx, all[i], e->shapes[i], 0);
        inputs[i] = frm_constant(graph, one[i]);
        if (mapped >> i & 1) {
            inputs[i] = placeholders[count] = frm_input(graph, FRM_F64, &e->shapes[i]);
            values[count++] = frm_constant(graph, all[i]);
        }
    }
    frm_node *output = frm_apply(graph, op, &e->attributes, inputs);
    assert_int_equal(frm_map_rows(count, placeholders, values, 1, &output), FRM_OK);
    frm_program *program = frm_compile(graph, 0, NULL, 1, &output);
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < op->arity; i++) {
            frm_tensor_release(one[i]);
            one[i] = row_of(ctx, all[i], e->shapes[i], mapped >> i & 1 ? row : 0);
        }
        frm_tensor *expected = frm_evaluate(ctx, op, &e->attributes, one);
        const frm_array *array = frm_tensor_array(expected);
        int64_t size = frm_shape_count(&array->shape);
        assert_int_equal(frm_shape_count(frm_shape_of(output)), ROWS * size);
        for (int64_t i = 0; i < size; i++)
            assert_near(output_at(program, 0, row * size + i), frm_array_get(array, i), 1e-13);
        frm_tensor_release(expected);
    }
    for (int i = 0; i < op->arity; i++) {
        frm_tensor_release(all[i]);
        frm_tensor_release(one[i]);
    }
    frm_program_free(program);
    frm_graph_free(graph);
}

static void the_per_row_form_equals_a_loop(void **state) {
    for (int i = 0; i < FRM_COUNT(examples); i++)
        for (unsigned mapped = 1; mapped < 1U << frm_op_find(examples[i].op)->arity; mapped++)
            check_rows(*state, &examples[i], mapped);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_has_an_example),
        CONTEXT_TEST(derivatives_match_finite_differences),
        CONTEXT_TEST(the_checker_rejects_wrong_rules),
        CONTEXT_TEST(the_per_row_form_equals_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
