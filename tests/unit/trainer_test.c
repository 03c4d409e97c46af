/* The optimizers against their textbook recurrences, on the loss sum((p - x)^2) / 2. */
#include "support.h"

#include "graph/node.h"

#include <math.h>
#include <string.h>

enum { SIZE = 11, STEPS = 25 };

typedef struct {
    frm_program *program;
    frm_tensor *start, *target;
    frm_trainer *trainer;
} bowl;

static bowl open_bowl(frm_context *ctx, frm_optimizer optimizer) {
    frm_shape shape = {2, {1, SIZE}};
    frm_graph *graph = frm_graph_new(ctx);
    frm_node *inputs[] = {frm_input(graph, FRM_F64, &shape), frm_input(graph, FRM_F64, &shape)};
    frm_node *gap = frm_sub(inputs[0], inputs[1]);
    frm_node *outputs[2] = {
        frm_mul(frm_sum_to(frm_mul(gap, gap), &(frm_shape){0}), frm_number(gap, 0.5))};
    frm_gradients(outputs[0], frm_number(gap, 1), 1, inputs, outputs + 1);
    bowl b = {frm_compile(graph, 2, inputs, 2, outputs),
              random_tensor(ctx, FRM_F64, shape, 1, -1, 1),
              random_tensor(ctx, FRM_F64, shape, 2, -1, 1), NULL};
    frm_graph_free(graph);
    b.trainer = frm_trainer_new(ctx, &(frm_training){b.program, NULL, 1, 1, &b.start,
                                                     &(frm_feed){b.target, 0}, optimizer, 0});
    assert_non_null(b.trainer);
    return b;
}

static void close_bowl(bowl *b) {
    frm_trainer_free(b->trainer);
    frm_program_free(b->program);
    frm_tensor_release(b->start);
    frm_tensor_release(b->target);
}

static void check_against_recurrence(frm_context *ctx, frm_optimizer o) {
    const double rate = 0.05;
    bowl b = open_bowl(ctx, o);
    const double *x = frm_tensor_array(b.target)->data;
    double p[SIZE], m[SIZE] = {0}, v[SIZE] = {0}, loss = 0;
    memcpy(p, frm_tensor_array(b.start)->data, sizeof p);
    size_t allocations = frm_memory_allocations(ctx);
    for (int t = 1; t <= STEPS; t++) {
        double squares = 0;
        for (int i = 0; i < SIZE; i++)
            squares += pow(p[i] - x[i], 2);
        assert_int_equal(frm_trainer_step(b.trainer, rate, &loss), FRM_OK);
        assert_near(loss, squares / 2, 1e-12);
        for (int i = 0; i < SIZE; i++) {
            double g = (p[i] - x[i]) * (o.clip > 0 ? fmin(1, o.clip / sqrt(squares)) : 1);
            m[i] = o.momentum * m[i] + (o.method == FRM_ADAM ? 1 - o.momentum : 1) * g;
            v[i] = o.beta2 * v[i] + (1 - o.beta2) * g * g;
            double adam =
                m[i] / (1 - pow(o.momentum, t)) / (sqrt(v[i] / (1 - pow(o.beta2, t))) + o.epsilon);
            p[i] -= rate * ((o.method == FRM_ADAM ? adam : m[i]) + o.weight_decay * p[i]);
            assert_near(frm_array_get(frm_trainer_parameter(b.trainer, 0), i), p[i], 1e-12);
        }
    }
    assert_int_equal(frm_memory_allocations(ctx), allocations);
    close_bowl(&b);
}

static void optimizers_follow_their_recurrences_without_allocating(void **state) {
    for (int portable = 0; portable < 2; portable++) {
        frm_use_portable_kernels(*state, portable);
        check_against_recurrence(*state, (frm_optimizer){FRM_SGD, 0.9});
        check_against_recurrence(*state, (frm_optimizer){FRM_SGD, 0, .weight_decay = 0.1, 0.5});
        check_against_recurrence(*state, (frm_optimizer){FRM_ADAM, 0.9, 0.999, 1e-8});
        check_against_recurrence(*state, (frm_optimizer){FRM_ADAM, 0.8, 0.99, 1e-3, 0.1, 0.5});
    }
}

static void divergence_names_its_step_and_keeps_finite_parameters(void **state) {
    bowl b = open_bowl(*state, (frm_optimizer){FRM_SGD});
    double loss = 0;
    assert_int_equal(frm_trainer_step(b.trainer, 1e200, &loss), FRM_OK);
    assert_int_equal(frm_trainer_step(b.trainer, 1e200, &loss), FRM_ERROR_NUMERIC);
    assert_non_null(strstr(frm_error_text(*state), "diverged at step 2"));
    assert_int_equal(frm_array_find_nonfinite(frm_trainer_parameter(b.trainer, 0)), -1);
    close_bowl(&b);
}

static void a_cancelled_step_changes_nothing(void **state) {
    bowl b = open_bowl(*state, (frm_optimizer){FRM_SGD});
    double loss = 0;
    frm_cancel(*state);
    assert_int_equal(frm_trainer_step(b.trainer, 0.1, &loss), FRM_CANCELLED);
    assert_memory_equal(frm_trainer_parameter(b.trainer, 0)->data, frm_tensor_array(b.start)->data,
                        SIZE * sizeof(double));
    close_bowl(&b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(optimizers_follow_their_recurrences_without_allocating),
        CONTEXT_TEST(divergence_names_its_step_and_keeps_finite_parameters),
        CONTEXT_TEST(a_cancelled_step_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
