/* Compiling a graph, and running the result. */
#include "graph/program.h"

#include "tensor/sum.h"

#include <math.h>

static bool is_zero(const frm_node *node) {
    return node->constant && frm_shape_count(frm_shape_of(node)) == 1 &&
           frm_array_get(&node->array, 0) == 0 && !signbit(frm_array_get(&node->array, 0));
}

/* A ReLU and its derivative are both where(x <= 0, 0, value). The ReLU is at most 0 just where x
 * is, so the derivative asks the ReLU, and neither x nor the comparison is stored. */
static frm_node *apply_elementwise(const frm_op *op, frm_node **inputs) {
    const frm_node *test = inputs[0];
    if (op != &frm_op_where || test->op != &frm_op_le || !is_zero(test->inputs[1]) ||
        !is_zero(inputs[1]))
        return frm_apply(test->graph, op, NULL, inputs);
    frm_node *x = test->inputs[0], *rectified = frm_binary(&frm_op_gate, x, x);
    return inputs[2] == x ? rectified : frm_binary(&frm_op_gate, rectified, inputs[2]);
}

/* Applies an element-wise operation without the axes along which `shape`, its result's, has length
 * 1. Reshapes that only add or drop such axes then cancel, and no longer keep neighbours from
 * fusing. */
static frm_node *apply_squeezed(const frm_op *op, frm_node **inputs, const frm_shape *shape) {
    for (int i = 0; i < op->arity; i++) {
        if (!inputs[i])
            return NULL;
        frm_shape padded = frm_shape_padded(frm_shape_of(inputs[i]), shape->rank), squeezed = {0};
        for (int axis = 0; axis < shape->rank; axis++)
            if (shape->dims[axis] != 1 && (squeezed.rank > 0 || padded.dims[axis] != 1))
                squeezed.dims[squeezed.rank++] = padded.dims[axis];
        inputs[i] = frm_reshape(inputs[i], &squeezed);
        if (!inputs[i])
            return NULL;
    }
    return inputs[0] ? frm_reshape(apply_elementwise(op, inputs), shape) : NULL;
}

/* A product of depth 1 is a broadcast multiplication, which can fuse with its neighbours. */
static frm_node *lower_matmul(const frm_node *node, frm_node **inputs) {
    const frm_shape *left = frm_shape_of(inputs[0]);
    const bool *transposed = node->attributes.flags;
    if (left->dims[left->rank - 1 - transposed[0]] != 1)
        return frm_product_of(node->op, inputs[0], transposed[0], inputs[1], transposed[1]);
    for (int i = 0; i < 2; i++)
        inputs[i] = transposed[i] ? frm_swap_last_axes(inputs[i]) : inputs[i];
    const frm_op *multiply = node->op == &frm_op_matmul ? &frm_op_mul : &frm_op_chain_mul;
    return apply_squeezed(multiply, inputs, frm_shape_of(node));
}

/* Without the markers that only differentiation needs, equal nodes meet and merge. */
static frm_node *copy_node(frm_graph *graph, const frm_node *node, frm_node *const *copies) {
    if (node->constant)
        return frm_constant(graph, node->constant);
    if (node->op == &frm_op_input) {
        frm_set_error(graph->ctx, FRM_ERROR_ARGUMENT,
                      "compile: the result uses a value from inside a per-row function");
        return NULL;
    }
    frm_node *inputs[FRM_MAX_ARITY] = {NULL};
    for (int i = 0; i < node->op->arity; i++)
        inputs[i] = copies[node->inputs[i]->id];
    if (node->op == &frm_op_variable || node->op == &frm_op_stop_gradient)
        return inputs[0];
    if (frm_op_multiplies_matrices(node->op) && inputs[0] && inputs[1])
        return lower_matmul(node, inputs);
    if (node->op->elementwise && node->op != &frm_op_broadcast)
        return apply_squeezed(node->op, inputs, frm_shape_of(node));
    return frm_apply(graph, node->op, &node->attributes, inputs);
}

static bool copy_graph(frm_program *program, const frm_graph *source, frm_node *const *inputs,
                       frm_node *const *outputs) {
    bool *needed = frm_graph_reach(source, program->output_count, outputs);
    frm_node **copies = frm_graph_table(source, sizeof(frm_node *));
    bool ok = needed && copies;
    for (int i = 0; ok && i < program->input_count; i++) {
        const frm_array *array = &inputs[i]->array;
        program->inputs[i] = frm_input(program->graph, array->dtype, &array->shape);
        copies[inputs[i]->id] = program->inputs[i];
        ok = program->inputs[i] != NULL;
    }
    for (int id = 0; ok && id < source->count; id++) {
        if (!needed[id] || copies[id])
            continue;
        copies[id] = copy_node(program->graph, source->nodes[id], copies);
        ok = copies[id] != NULL;
    }
    for (int i = 0; ok && i < program->output_count; i++) {
        frm_node *output = copies[outputs[i]->id];
        if (output && frm_storage_of(output)->op == &frm_op_input)
            output = frm_unary(&frm_op_variable, output); /* an optimizer changes inputs in place */
        program->outputs[i] = output;
        ok = output != NULL;
    }
    frm_free(needed);
    frm_free(copies);
    return ok;
}

frm_program *frm_compile(frm_graph *graph, int input_count, frm_node *const *inputs,
                         int output_count, frm_node *const *outputs) {
    frm_program *program = frm_allocate_zeroed(graph->ctx, 1, sizeof *program);
    if (!program)
        return NULL;
    program->input_count = input_count;
    program->output_count = output_count;
    program->graph = frm_graph_new(graph->ctx);
    if (program->graph) {
        frm_arena *arena = &program->graph->arena;
        program->inputs = frm_arena_take(arena, (size_t)input_count, sizeof(frm_node *));
        program->outputs = frm_arena_take(arena, (size_t)output_count, sizeof(frm_node *));
    }
    if (!program->graph || !program->inputs || !program->outputs ||
        !copy_graph(program, graph, inputs, outputs) || frm_program_schedule(program) ||
        frm_program_plan_memory(program)) {
        frm_program_free(program);
        return NULL;
    }
    return program;
}

void frm_program_free(frm_program *program) {
    if (!program)
        return;
    frm_graph_free(program->graph);
    frm_free(program->memory);
    frm_free(program);
}

int frm_program_input_count(const frm_program *program) {
    return program->input_count;
}

int frm_program_output_count(const frm_program *program) {
    return program->output_count;
}

const frm_array *frm_program_input(const frm_program *program, int index) {
    return &program->inputs[index]->array;
}

const frm_array *frm_program_output(const frm_program *program, int index) {
    return &program->outputs[index]->array;
}

int frm_program_length(const frm_program *program) {
    return program->step_count;
}

size_t frm_program_bytes(const frm_program *program) {
    return program->bytes;
}

frm_status frm_program_bind(frm_program *program, int index, const frm_array *value) {
    frm_array *input = &program->inputs[index]->array;
    if (value->dtype != input->dtype || !frm_shape_equal(&value->shape, &input->shape))
        return frm_fail(
            program->graph->ctx, FRM_ERROR_SHAPE, "input %d was compiled as %s %s, but is %s %s",
            index + 1, input->dtype == FRM_F32 ? "f32" : "f64", frm_shape_text(&input->shape).text,
            value->dtype == FRM_F32 ? "f32" : "f64", frm_shape_text(&value->shape).text);
    input->data = value->data;
    return FRM_OK;
}

static frm_status run_step(frm_context *ctx, const frm_step *step, uint64_t number) {
    frm_node *node = step->node;
    frm_array in[FRM_MAP_INPUTS];
    for (int i = 0; i < step->operand_count; i++) {
        in[i] = step->operands[i]->array;
        in[i].data = frm_storage_of(step->operands[i])->array.data;
    }
    if (step->terms) {
        frm_sum_terms(ctx, &(frm_terms){step->map, in, frm_shape_of(step->terms)},
                      frm_shape_of(node->inputs[0]), step->workspace, &node->array);
        return FRM_OK;
    }
    if (step->map) {
        frm_map_run(ctx, step->map, in, &node->array);
        return FRM_OK;
    }
    return node->op->run(
        &(frm_call){ctx, node->op, &node->attributes, in, &node->array, step->workspace, number});
}

frm_status frm_program_run(frm_program *program, uint64_t step) {
    frm_context *ctx = program->graph->ctx;
    for (int i = 0; i < program->input_count; i++)
        if (!program->inputs[i]->array.data)
            return frm_fail(ctx, FRM_ERROR_ARGUMENT, "input %d was never bound", i + 1);
    frm_status status =
        program->threads == frm_threads(ctx) ? FRM_OK : frm_program_plan_memory(program);
    for (int i = 0; !status && !ctx->cancelled && i < program->step_count; i++)
        status = run_step(ctx, &program->steps[i], step);
    return ctx->cancelled ? frm_check_cancel(ctx) : status;
}
