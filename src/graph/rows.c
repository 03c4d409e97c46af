/* The per-row transform: a computation on one row becomes the same on many. */
#include "graph/node.h"

static frm_shape with_rows(int64_t rows, const frm_shape *shape) {
    frm_shape result = frm_shape_padded(shape, shape->rank + 1);
    result.dims[0] = rows;
    return result;
}

static frm_attributes shifted_attributes(const frm_node *node, int64_t rows) {
    frm_attributes shifted = node->attributes;
    if (node->op->rows == FRM_ROWS_BROADCAST && node->op != &frm_op_broadcast)
        return shifted;
    shifted.shape = with_rows(rows, frm_shape_of(node));
    if (node->op == &frm_op_transpose) {
        shifted.shape.dims[0] = 0;
        for (int i = 0; i < node->attributes.shape.rank; i++)
            shifted.shape.dims[i + 1] = node->attributes.shape.dims[i] + 1;
    }
    shifted.axis++;
    return shifted;
}

static frm_node *lined_up(const frm_node *node, frm_node *input, frm_node *mapped, int64_t rows) {
    const frm_shape *shape = frm_shape_of(input);
    if (node->op->rows == FRM_ROWS_BROADCAST) {
        frm_shape padded = frm_shape_padded(shape, frm_shape_of(node)->rank);
        frm_shape target = with_rows(rows, &padded);
        return mapped ? frm_reshape(mapped, &target) : input;
    }
    frm_shape target = with_rows(node->op->rows == FRM_ROWS_EXPAND ? rows : 1, shape);
    return mapped ? mapped : frm_broadcast(input, &target);
}

static frm_status check_rank(const frm_node *node) {
    if (frm_shape_of(node)->rank == FRM_MAX_RANK)
        return frm_fail(node->graph->ctx, FRM_ERROR_SHAPE,
                        "shape %s has no room for a row axis: the most is %d axes",
                        frm_shape_text(frm_shape_of(node)).text, FRM_MAX_RANK);
    return FRM_OK;
}

static frm_node *map_node(const frm_node *node, frm_node *const *mapped, int64_t rows) {
    if (node->op->rows == FRM_ROWS_UNSUPPORTED) {
        frm_set_error(node->graph->ctx, FRM_ERROR_ARGUMENT, "%s cannot be applied row by row",
                      node->op->name);
        return NULL;
    }
    if (check_rank(node))
        return NULL;
    frm_node *inputs[FRM_MAX_ARITY] = {NULL};
    for (int i = 0; i < node->op->arity; i++)
        inputs[i] = lined_up(node, node->inputs[i], mapped[node->inputs[i]->id], rows);
    frm_attributes attributes = shifted_attributes(node, rows);
    return frm_apply(node->graph, node->op, &attributes, inputs);
}

static frm_status check_values(int count, frm_node *const *placeholders, frm_node *const *values) {
    for (int i = 0; i < count; i++) {
        if (check_rank(placeholders[i]))
            return FRM_ERROR_SHAPE;
        frm_shape expected =
            with_rows(frm_shape_of(values[0])->dims[0], frm_shape_of(placeholders[i]));
        if (!frm_shape_equal(&expected, frm_shape_of(values[i])))
            return frm_fail(values[0]->graph->ctx, FRM_ERROR_SHAPE,
                            "per-row values: shapes %s and %s have different numbers of rows",
                            frm_shape_text(frm_shape_of(values[0])).text,
                            frm_shape_text(frm_shape_of(values[i])).text);
    }
    return FRM_OK;
}

static bool map_nodes(frm_graph *graph, int first, const bool *needed, frm_node **mapped,
                      int64_t rows) {
    for (int id = first, end = graph->count; id < end; id++) {
        const frm_node *node = graph->nodes[id];
        bool varies = frm_op_draws(node->op);
        for (int i = 0; i < node->op->arity; i++)
            varies |= mapped[node->inputs[i]->id] != NULL;
        if (!needed[id] || !varies)
            continue;
        mapped[id] = map_node(node, mapped, rows);
        if (!mapped[id])
            return false;
    }
    return true;
}

frm_status frm_map_rows(int count, frm_node *const *placeholders, frm_node *const *values,
                        int output_count, frm_node **outputs) {
    if (count < 1 || check_values(count, placeholders, values))
        return FRM_ERROR_SHAPE;
    frm_graph *graph = values[0]->graph;
    int64_t rows = frm_shape_of(values[0])->dims[0];
    bool *needed = frm_graph_reach(graph, output_count, outputs);
    frm_node **mapped = frm_graph_table(graph, sizeof(frm_node *));
    bool ok = needed && mapped;
    int first = graph->count;
    for (int i = 0; ok && i < count; i++) {
        mapped[placeholders[i]->id] = values[i];
        first = FRM_MIN(first, placeholders[i]->id);
    }
    ok = ok && map_nodes(graph, first, needed, mapped, rows);
    for (int i = 0; ok && i < output_count; i++) {
        frm_node *result = mapped[outputs[i]->id];
        if (!result && !check_rank(outputs[i])) {
            frm_shape repeated = with_rows(rows, frm_shape_of(outputs[i]));
            result = frm_broadcast(outputs[i], &repeated);
        }
        outputs[i] = result;
        ok = result != NULL;
    }
    frm_free(needed);
    frm_free(mapped);
    return ok ? FRM_OK : frm_error_status(graph->ctx);
}
