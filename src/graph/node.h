/* Graphs from the inside, and shorthand for building them. Every builder passes NULL through. */
#ifndef FRM_GRAPH_NODE_H
#define FRM_GRAPH_NODE_H

#include "base/arena.h"
#include "graph/op.h"

enum { FRM_GRAPH_BUCKETS = 1024 };

struct frm_node {
    frm_graph *graph;
    const frm_op *op;
    int id; /* its place in graph->nodes: always after its inputs */
    frm_node *inputs[FRM_MAX_ARITY];
    frm_attributes attributes;
    frm_array array;
    frm_tensor *constant;
    frm_node *next_in_bucket;
};

struct frm_graph {
    frm_context *ctx;
    frm_arena arena;
    frm_node **nodes;
    int count, capacity;
    frm_node *buckets[FRM_GRAPH_BUCKETS]; /* to find a node that is already there */
};

/* Zeroed scratch with an entry for each node that the graph has now; the caller frees it. */
void *frm_graph_table(const frm_graph *graph, size_t entry_size);
/* Such a table, marking `outputs` and all that they are computed from. */
bool *frm_graph_reach(const frm_graph *graph, int count, frm_node *const *outputs);

/* simplify.c: true if `draft`, whose shape is checked, has a cheaper equal. That is then in
 * *result, or NULL if building it failed. */
bool frm_simplify(const frm_node *draft, frm_node **result);

static inline const frm_shape *frm_shape_of(const frm_node *node) {
    return &node->array.shape;
}

frm_node *frm_unary(const frm_op *op, frm_node *a);
frm_node *frm_binary(const frm_op *op, frm_node *a, frm_node *b);
frm_node *frm_unary_with(const frm_op *op, frm_node *a, frm_attributes attributes);
frm_node *frm_binary_with(const frm_op *op, frm_node *a, frm_node *b, frm_attributes attributes);

/* A scalar in the graph and element type of `like`. */
frm_node *frm_number(frm_node *like, double value);
frm_node *frm_add(frm_node *a, frm_node *b);
frm_node *frm_sub(frm_node *a, frm_node *b);
frm_node *frm_mul(frm_node *a, frm_node *b);
frm_node *frm_div(frm_node *a, frm_node *b);
frm_node *frm_reshape(frm_node *a, const frm_shape *shape);
frm_node *frm_broadcast(frm_node *a, const frm_shape *shape);
/* The adjoint of broadcasting from `shape`. */
frm_node *frm_sum_to(frm_node *a, const frm_shape *shape);
/* `op` is matmul or chain_matmul. */
frm_node *frm_product_of(const frm_op *op, frm_node *a, bool transpose_a, frm_node *b,
                         bool transpose_b);
frm_node *frm_swap_last_axes(frm_node *a);
frm_node *frm_where(frm_node *condition, frm_node *yes, frm_node *no);
frm_node *frm_equals(frm_node *a, double value);

/* The products of the chain rule, in which a factor of 0 makes 0 even if the other is infinite or
 * NaN. Every derivative rule applies its slope to the cotangent with one of these. edges.c finds
 * where such a 0 cannot be trusted. */
frm_node *frm_chain_mul(frm_node *a, frm_node *b);
frm_node *frm_chain_div(frm_node *a, frm_node *b);
frm_node *frm_chain_matmul(frm_node *a, bool transpose_a, frm_node *b, bool transpose_b);

#endif
