/* The store of nodes. An operation that is already in the graph is never added twice. */
#include "graph/node.h"

#include <string.h>

frm_graph *frm_graph_new(frm_context *ctx) {
    frm_graph *graph = frm_allocate_zeroed(ctx, 1, sizeof *graph);
    if (graph)
        graph->ctx = graph->arena.ctx = ctx;
    return graph;
}

void frm_graph_free(frm_graph *graph) {
    if (!graph)
        return;
    for (int i = 0; i < graph->count; i++)
        frm_tensor_release(graph->nodes[i]->constant);
    frm_arena_clear(&graph->arena);
    frm_free(graph->nodes);
    frm_free(graph);
}

const frm_array *frm_node_array(const frm_node *node) {
    return &node->array;
}

static frm_node *append(const frm_node *draft) {
    frm_graph *graph = draft->graph;
    if (graph->count == graph->capacity) {
        int capacity = 2 * graph->capacity + 64;
        frm_node **nodes =
            frm_reallocate(graph->ctx, graph->nodes, (size_t)capacity, sizeof(frm_node *));
        if (!nodes)
            return NULL;
        graph->nodes = nodes;
        graph->capacity = capacity;
    }
    frm_node *node = frm_arena_take(&graph->arena, 1, sizeof *node);
    if (!node)
        return NULL;
    *node = *draft;
    node->id = graph->count;
    if (node->constant)
        frm_tensor_retain(node->constant);
    graph->nodes[graph->count++] = node;
    return node;
}

static bool same_node(const frm_node *a, const frm_node *b) {
    const frm_attributes *x = &a->attributes, *y = &b->attributes;
    return a->op == b->op && a->inputs[0] == b->inputs[0] && a->inputs[1] == b->inputs[1] &&
           a->inputs[2] == b->inputs[2] && a->array.dtype == b->array.dtype && x->axis == y->axis &&
           x->start == y->start && x->flags[0] == y->flags[0] && x->flags[1] == y->flags[1] &&
           x->key == y->key && frm_shape_equal(&x->shape, &y->shape) &&
           memcmp(&x->window, &y->window, sizeof x->window) == 0;
}

static frm_node *intern(const frm_node *draft) {
    uint64_t hash = (uintptr_t)draft->op ^ draft->attributes.key;
    for (int i = 0; i < draft->op->arity; i++)
        hash = hash * 1000003 + (uint64_t)draft->inputs[i]->id;
    frm_node **bucket =
        &draft->graph->buckets[(hash * 0x9E3779B97F4A7C15U >> 40) % FRM_GRAPH_BUCKETS];
    for (frm_node *node = *bucket; node; node = node->next_in_bucket)
        if (same_node(node, draft))
            return node;
    frm_node *node = append(draft);
    if (node) {
        node->next_in_bucket = *bucket;
        *bucket = node;
    }
    return node;
}

frm_node *frm_input(frm_graph *graph, frm_dtype dtype, const frm_shape *shape) {
    if (frm_shape_check(graph->ctx, shape))
        return NULL;
    return append(&(frm_node){.graph = graph, .op = &frm_op_input, .array = {dtype, *shape, NULL}});
}

frm_node *frm_constant(frm_graph *graph, frm_tensor *tensor) {
    const frm_array *array = frm_tensor_array(tensor);
    frm_node draft = {.graph = graph, .op = &frm_op_constant, .array = *array, .constant = tensor};
    /* Single numbers are the same by value, larger constants by storage. */
    draft.attributes.shape = array->shape;
    if (frm_shape_count(&array->shape) == 1)
        memcpy(&draft.attributes.key, array->data, frm_dtype_size(array->dtype));
    else
        draft.attributes.key = (uintptr_t)array->data;
    return intern(&draft);
}

frm_node *frm_scalar(frm_graph *graph, frm_dtype dtype, double value) {
    frm_tensor *tensor = frm_tensor_scalar(graph->ctx, dtype, value);
    frm_node *node = tensor ? frm_constant(graph, tensor) : NULL;
    frm_tensor_release(tensor);
    return node;
}

frm_node *frm_apply(frm_graph *graph, const frm_op *op, const frm_attributes *attributes,
                    frm_node *const *inputs) {
    frm_node draft = {.graph = graph, .op = op}, *simpler = NULL;
    frm_array in[FRM_MAX_ARITY];
    if (attributes)
        draft.attributes = *attributes;
    for (int i = 0; i < op->arity; i++) {
        if (!inputs[i])
            return NULL;
        if (inputs[i]->graph != graph) {
            frm_set_error(graph->ctx, FRM_ERROR_ARGUMENT, "%s: an input is from another graph",
                          op->name);
            return NULL;
        }
        draft.inputs[i] = inputs[i];
        in[i] = inputs[i]->array;
    }
    if (frm_op_infer(&(frm_call){graph->ctx, op, &draft.attributes, in, &draft.array, NULL, 0}))
        return NULL;
    /* Each differentiation gets variables of its own, so nested derivatives never mix. */
    if (op == &frm_op_variable)
        return append(&draft);
    return frm_simplify(&draft, &simpler) ? simpler : intern(&draft);
}

void *frm_graph_table(const frm_graph *graph, size_t entry_size) {
    return frm_allocate_zeroed(graph->ctx, (size_t)graph->count, entry_size);
}

bool *frm_graph_reach(const frm_graph *graph, int count, frm_node *const *outputs) {
    bool *reached = frm_graph_table(graph, sizeof(bool));
    if (!reached)
        return NULL;
    for (int i = 0; i < count; i++)
        reached[outputs[i]->id] = true;
    for (int id = graph->count - 1; id >= 0; id--) {
        const frm_node *node = graph->nodes[id];
        for (int i = 0; reached[id] && i < node->op->arity; i++)
            reached[node->inputs[i]->id] = true;
    }
    return reached;
}

frm_status frm_depends(frm_node *node, int count, frm_node *const *sources, bool *depends) {
    bool *reached = frm_graph_reach(node->graph, 1, &node);
    if (!reached)
        return FRM_ERROR_MEMORY;
    *depends = false;
    for (int i = 0; i < count; i++)
        *depends |= reached[sources[i]->id];
    frm_free(reached);
    return FRM_OK;
}
