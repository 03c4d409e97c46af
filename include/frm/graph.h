/* Operations, applied at once to tensors or recorded in a graph that can be differentiated, given
 * a row axis and compiled. docs/architecture.md lists the operations and their attributes. */
#ifndef FRM_GRAPH_H
#define FRM_GRAPH_H

#include "frm/random.h"
#include "frm/tensor.h"

enum { FRM_MAX_ARITY = 3 };

typedef struct frm_op frm_op;
typedef struct frm_graph frm_graph;
typedef struct frm_node frm_node; /* owned by its graph */
typedef struct frm_program frm_program;

/* What an operation needs besides its inputs. Leave the unused fields zero. Axes count from 0. */
typedef struct {
    frm_shape shape; /* the result's; for transpose, the order of axes */
    frm_dtype dtype; /* cast and draws */
    int axis;
    int64_t start; /* slice and pad */
    /* Transpose each input (matmul, solve_lower); run backwards (cumsum); refuse a matrix that is
     * singular but for rounding (cholesky, solve); take 0 times anything as 0 (convolutions). */
    bool flags[2];
    frm_key key;        /* draws */
    frm_sliding window; /* convolutions and pools */
} frm_attributes;

/* NULL for an unknown name, and past the last operation. */
const frm_op *frm_op_find(const char *name);
const frm_op *frm_op_at(int index);
const char *frm_op_name(const frm_op *op);
int frm_op_arity(const frm_op *op);

/* Applies an operation now. `attributes` may be NULL. */
frm_tensor *frm_evaluate(frm_context *ctx, const frm_op *op, const frm_attributes *attributes,
                         frm_tensor *const *inputs);

frm_graph *frm_graph_new(frm_context *ctx);
void frm_graph_free(frm_graph *graph);

/* These return NULL on failure, and when given a NULL node, so an expression is checked once. */
frm_node *frm_input(frm_graph *graph, frm_dtype dtype, const frm_shape *shape);
frm_node *frm_constant(frm_graph *graph, frm_tensor *tensor);
frm_node *frm_scalar(frm_graph *graph, frm_dtype dtype, double value);
frm_node *frm_apply(frm_graph *graph, const frm_op *op, const frm_attributes *attributes,
                    frm_node *const *inputs);

/* The element type and shape. `data` is NULL unless the node is a constant. */
const frm_array *frm_node_array(const frm_node *node);

/* Reverse-mode differentiation, recorded in the same graph and so open to another round. Each of
 * `variables` is an input, or a "variable" node that stands for a value inside the graph. The
 * cotangent has the shape of `output`. A variable that the output ignores gets NULL. */
frm_status frm_gradients(frm_node *output, frm_node *cotangent, int count,
                         frm_node *const *variables, frm_node **gradients);

/* Whether the value of `node` is computed from any of `sources`. */
frm_status frm_depends(frm_node *node, int count, frm_node *const *sources, bool *depends);

/* The per-row transform. `outputs` were built from the inputs `placeholders`; each is replaced by
 * the same computation on every row of `values`, whose shapes are [rows, placeholder's shape].
 * Draws made after the placeholders are made afresh for each row. */
frm_status frm_map_rows(int count, frm_node *const *placeholders, frm_node *const *values,
                        int output_count, frm_node **outputs);

/* A program owns all the memory that it needs, and outlives the graph. */
frm_program *frm_compile(frm_graph *graph, int input_count, frm_node *const *inputs,
                         int output_count, frm_node *const *outputs);
void frm_program_free(frm_program *program);

int frm_program_input_count(const frm_program *program);
int frm_program_output_count(const frm_program *program);
const frm_array *frm_program_input(const frm_program *program, int index);
/* The elements must stay valid until the last run that reads them. */
frm_status frm_program_bind(frm_program *program, int index, const frm_array *value);
/* Allocates nothing. Draws are keyed by `step`. */
frm_status frm_program_run(frm_program *program, uint64_t step);
/* Valid until the next run; never overlaps an input. */
const frm_array *frm_program_output(const frm_program *program, int index);

/* For programs that run in turns: `to` keeps the larger of their two blocks of memory, and the
 * other is freed. The outputs of both are lost, and the next run of either may allocate. */
void frm_program_hand_over(frm_program *from, frm_program *to);

/* Kernel calls in one run, and the bytes that hold intermediate values. */
int frm_program_length(const frm_program *program);
size_t frm_program_bytes(const frm_program *program);

#endif
