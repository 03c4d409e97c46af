/* A compiled graph: a list of kernel calls over one planned block of memory. */
#ifndef FRM_GRAPH_PROGRAM_H
#define FRM_GRAPH_PROGRAM_H

#include "graph/node.h"
#include "tensor/map.h"

typedef struct {
    frm_node *node;
    frm_map *map;    /* a fused chain that ends in `node`, or NULL for its own kernel */
    frm_node *terms; /* if `node` is a sum with a chain: where that ends instead */
    int operand_count;
    frm_node *operands[FRM_MAP_INPUTS];
    void *workspace; /* in the program's memory */
} frm_step;

struct frm_program {
    /* A private copy. The `array.data` of its nodes say where their values lie. */
    frm_graph *graph;
    frm_node **inputs, **outputs;
    int input_count, output_count;
    frm_step *steps;
    int step_count;
    void *memory;
    size_t bytes, capacity; /* that the plan needs, and that `memory` has */
    int threads; /* that the workspaces were planned for; 0 if the next run must plan again */
};

/* where(a <= 0, 0, b), which only the compiler makes. */
extern const frm_op frm_op_gate;

/* The node that holds a node's elements: itself, unless it is a reshape. */
static inline frm_node *frm_storage_of(frm_node *node) {
    return node->op == &frm_op_reshape ? node->inputs[0] : node;
}

/* The stages after copying, in order. */
frm_status frm_program_schedule(frm_program *program);
frm_status frm_program_plan_memory(frm_program *program);

#endif
