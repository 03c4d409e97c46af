/* Operations on matrices: the last two axes, with any others as a batch. */
#include "graph/node.h"
#include "tensor/linalg.h"

#include <limits.h>

static int64_t rows_of(const frm_shape *shape, bool transposed) {
    return shape->dims[shape->rank - 2 + transposed];
}

static int64_t columns_of(const frm_shape *shape, bool transposed) {
    return rows_of(shape, !transposed);
}

static frm_shape batch_of(const frm_shape *shape) {
    frm_shape batch = *shape;
    batch.rank -= 2;
    return batch;
}

static frm_status check_matrices(const frm_call *call) {
    for (int i = 0; i < call->op->arity; i++) {
        const frm_shape *shape = &call->in[i].shape;
        if (shape->rank < 2 && call->op->arity == 2)
            return frm_shapes_clash(call, &call->in[0].shape, &call->in[1].shape,
                                    "must both be matrices");
        if (shape->rank < 2 || rows_of(shape, false) > INT_MAX / 64 ||
            columns_of(shape, false) > INT_MAX / 64)
            return frm_fail(call->ctx, FRM_ERROR_SHAPE, "%s: shape %s is %s", call->op->name,
                            frm_shape_text(shape).text,
                            shape->rank < 2 ? "not a matrix" : "too large for BLAS");
    }
    return FRM_OK;
}

static frm_status shape_matmul(const frm_call *call) {
    const frm_shape *a = &call->in[0].shape, *b = &call->in[1].shape;
    const bool *transposed = call->attributes->flags;
    if (check_matrices(call))
        return FRM_ERROR_SHAPE;
    if (columns_of(a, transposed[0]) != rows_of(b, transposed[1]))
        return frm_shapes_clash(call, a, b,
                                "do not fit: the first's columns must match the second's rows");
    frm_shape left = batch_of(a), right = batch_of(b), *out = &call->out->shape;
    if (!frm_shape_broadcast(&left, &right, out))
        return frm_shapes_clash(call, a, b, "have leading axes that do not broadcast");
    out->dims[out->rank++] = rows_of(a, transposed[0]);
    out->dims[out->rank++] = columns_of(b, transposed[1]);
    return FRM_OK;
}

static frm_factors factors_of(const frm_call *call) {
    const bool *transposed = call->attributes->flags;
    return (frm_factors){&call->in[0], &call->in[1], transposed[0], transposed[1],
                         .chain = call->op == &frm_op_chain_matmul};
}

static size_t workspace_matmul(const frm_call *call) {
    frm_factors factors = factors_of(call);
    return frm_matmul_workspace(&factors, call->out);
}

static frm_status run_matmul(const frm_call *call) {
    frm_factors factors = factors_of(call);
    return frm_kernel_matmul(call->ctx, &factors, call->workspace, call->out);
}

static frm_node *derive_matmul(frm_node *node, frm_node *g, int input) {
    frm_node *a = node->inputs[0], *b = node->inputs[1];
    bool ta = node->attributes.flags[0], tb = node->attributes.flags[1];
    if (a == b && ta != tb) { /* both inputs then share one product */
        g = frm_mul(frm_add(g, frm_swap_last_axes(g)), frm_number(g, 0.5));
        input = 0;
    }
    if (input == 0)
        return ta ? frm_chain_matmul(b, tb, g, true) : frm_chain_matmul(g, false, b, !tb);
    return tb ? frm_chain_matmul(g, true, a, ta) : frm_chain_matmul(a, !ta, g, false);
}

const frm_op frm_op_matmul = {"matmul",     2, shape_matmul, run_matmul, workspace_matmul,
                              derive_matmul};
const frm_op frm_op_chain_matmul = {"chain_matmul", 2, shape_matmul, run_matmul, workspace_matmul,
                                    derive_matmul};

static frm_status shape_square(const frm_call *call) {
    const frm_shape *shape = &call->in[0].shape;
    if (check_matrices(call))
        return FRM_ERROR_SHAPE;
    if (rows_of(shape, false) != columns_of(shape, false))
        return frm_fail(call->ctx, FRM_ERROR_SHAPE, "%s: shape %s is not square", call->op->name,
                        frm_shape_text(shape).text);
    return frm_same_shape(call);
}

static frm_status shape_system(const frm_call *call) {
    const frm_shape *a = &call->in[0].shape, *b = &call->in[1].shape;
    if (shape_square(call))
        return FRM_ERROR_SHAPE;
    frm_shape left = batch_of(a), right = batch_of(b);
    if (!frm_shape_equal(&left, &right) || rows_of(a, false) != rows_of(b, false))
        return frm_shapes_clash(call, a, b, "may differ only in the last axis");
    call->out->shape = *b;
    return FRM_OK;
}

/* The strict lower triangle of `a`, plus its diagonal times `diagonal`. */
static frm_node *lower_part(frm_node *a, double diagonal) {
    if (!a)
        return NULL;
    int64_t n = rows_of(frm_shape_of(a), false);
    frm_tensor *mask = frm_tensor_new(a->graph->ctx, a->array.dtype, &(frm_shape){2, {n, n}});
    if (!mask)
        return NULL;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            frm_array_set(frm_tensor_array(mask), i * n + j, i == j ? diagonal : i > j);
    frm_node *part = frm_chain_mul(a, frm_constant(a->graph, mask));
    frm_tensor_release(mask);
    return part;
}

static frm_node *solve_lower(frm_node *lower, bool transposed, frm_node *right) {
    return frm_binary_with(&frm_op_solve_lower, lower, right,
                           (frm_attributes){.flags = {transposed}});
}

static bool is_strict(const frm_call *call) {
    return call->attributes->flags[0];
}

static size_t workspace_cholesky(const frm_call *call) {
    return frm_cholesky_workspace(&call->in[0].shape, is_strict(call));
}

static frm_status run_cholesky(const frm_call *call) {
    return frm_kernel_cholesky(call->ctx, call->in, is_strict(call), call->workspace, call->out);
}

/* With Phi the lower triangle with its diagonal halved, S = L^-T Phi(L' g) L^-1. The kernel
 * reads one triangle, so both halves of S land there. */
static frm_node *derive_cholesky(frm_node *node, frm_node *g, int input) {
    (void)input;
    frm_node *half =
        solve_lower(node, true, lower_part(frm_chain_matmul(node, true, g, false), 0.5));
    frm_node *s = solve_lower(node, true, frm_swap_last_axes(half));
    return lower_part(frm_add(s, frm_swap_last_axes(s)), 0.5);
}

const frm_op frm_op_cholesky = {"cholesky",
                                1,
                                shape_square,
                                run_cholesky,
                                workspace_cholesky,
                                derive_cholesky,
                                .rows = FRM_ROWS_SHIFT};

static frm_status run_solve_lower(const frm_call *call) {
    return frm_kernel_solve_lower(call->ctx, &call->in[0], call->attributes->flags[0], &call->in[1],
                                  call->out);
}

static frm_node *derive_solve_lower(frm_node *node, frm_node *g, int input) {
    bool transposed = node->attributes.flags[0];
    frm_node *back = solve_lower(node->inputs[0], !transposed, g);
    if (input == 1)
        return back;
    frm_node *outer = transposed ? frm_chain_matmul(node, false, back, true)
                                 : frm_chain_matmul(back, false, node, true);
    return frm_unary(&frm_op_neg, lower_part(outer, 1));
}

const frm_op frm_op_solve_lower = {
    "solve_lower",          2, shape_system, run_solve_lower, .derivative = derive_solve_lower,
    .rows = FRM_ROWS_EXPAND};

static size_t workspace_solve(const frm_call *call) {
    return frm_solve_workspace(&call->in[1].shape);
}

static frm_status run_solve(const frm_call *call) {
    return frm_kernel_solve(call->ctx, &call->in[0], &call->in[1], is_strict(call), call->workspace,
                            call->out);
}

static frm_node *derive_solve(frm_node *node, frm_node *g, int input) {
    frm_node *back =
        frm_binary_with(&frm_op_solve, frm_swap_last_axes(node->inputs[0]), g, node->attributes);
    return input == 1 ? back : frm_unary(&frm_op_neg, frm_chain_matmul(back, false, node, true));
}

const frm_op frm_op_solve = {
    "solve", 2, shape_system, run_solve, workspace_solve, derive_solve, .rows = FRM_ROWS_EXPAND};

static frm_status shape_whitener(const frm_call *call) {
    const frm_shape *shape = &call->in[0].shape;
    if (check_matrices(call))
        return FRM_ERROR_SHAPE;
    if (shape->rank != 2)
        return frm_fail(call->ctx, FRM_ERROR_SHAPE, "whitener: shape %s is not one matrix",
                        frm_shape_text(shape).text);
    call->out->shape = (frm_shape){2, {shape->dims[1], shape->dims[1]}};
    return FRM_OK;
}

static size_t workspace_whitener(const frm_call *call) {
    return frm_whitener_workspace(&call->in[0].shape);
}

static frm_status run_whitener(const frm_call *call) {
    return frm_kernel_whitener(call->ctx, call->in, call->workspace, call->out);
}

/* A change of coordinates for results that do not depend on it, so it has no derivative. */
const frm_op frm_op_whitener = {
    "whitener", 1, shape_whitener, run_whitener, workspace_whitener, .rows = FRM_ROWS_UNSUPPORTED};
