/* One frm_op holds an operation's shape rule, kernel and derivative. Derivatives are built from
 * other operations, so every order comes free. */
#ifndef FRM_GRAPH_OP_H
#define FRM_GRAPH_OP_H

#include "frm/graph.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

typedef struct {
    frm_context *ctx;
    const frm_op *op;
    const frm_attributes *attributes;
    const frm_array *in;
    frm_array *out;
    void *workspace;
    uint64_t step;
} frm_call;

/* How the per-row transform lines up an operation's inputs. */
typedef enum {
    FRM_ROWS_BROADCAST, /* axes are matched from the right: shared inputs stay as they are */
    FRM_ROWS_SHIFT,     /* axes move up by one; shared inputs get a leading axis of length 1 */
    FRM_ROWS_EXPAND,    /* likewise, but shared inputs are repeated for each row */
    FRM_ROWS_UNSUPPORTED,
} frm_row_rule;

struct frm_op {
    const char *name;
    int arity;
    /* Checks the inputs and sets out's shape; out's type starts as the first input's. */
    frm_status (*shape)(const frm_call *call);
    frm_status (*run)(const frm_call *call);
    size_t (*workspace)(const frm_call *call); /* bytes; NULL for none */
    /* The cotangent of an input, given the node's, before summing over broadcast axes. NULL for
     * a result that is piecewise constant. */
    frm_node *(*derivative)(frm_node *node, frm_node *cotangent, int input);
    unsigned constant_inputs; /* bit i: input i has no derivative */
    frm_row_rule rows;
    bool elementwise; /* it applies `function`, and can be fused */
    frm_function function;
    bool indexed; /* the second input holds indices, of either type */
};

/* clang-format off */
#define FRM_OPS(X) \
    X(variable) X(stop_gradient) X(neg) X(abs) X(sign) X(floor) X(sqrt) X(exp) X(expm1) X(log) \
    X(log1p) X(sin) X(cos) X(atan) X(tanh) X(sigmoid) X(erf) X(erfcx) X(add) X(sub) X(mul) \
    X(div) X(pow) X(maximum) X(minimum) X(lt) X(le) X(eq) X(where) X(broadcast) \
    X(cast) X(reshape) X(transpose) X(slice) X(pad) X(concat) X(gather) X(scatter) X(uniform) \
    X(normal) \
    X(sum) X(max) X(argmax) X(argsort) X(cumsum) \
    X(matmul) X(cholesky) X(solve_lower) X(solve) X(whitener) \
    X(chain_mul) X(chain_div) X(chain_matmul) \
    X(conv) X(conv_input) X(conv_weight) \
    X(max_pool) X(max_spread) X(max_pick) X(sum_pool) X(sum_spread)
/* clang-format on */

#define FRM_DECLARE_OP(name) extern const frm_op frm_op_##name;
FRM_OPS(FRM_DECLARE_OP)
#undef FRM_DECLARE_OP

/* Leaves: they have nothing to run. */
extern const frm_op frm_op_input, frm_op_constant;

static inline bool frm_op_draws(const frm_op *op) {
    return op == &frm_op_uniform || op == &frm_op_normal;
}

static inline bool frm_op_multiplies_matrices(const frm_op *op) {
    return op == &frm_op_matmul || op == &frm_op_chain_matmul;
}

/* Checks element types, then runs the shape rule. */
frm_status frm_op_infer(const frm_call *call);

/* For shape rules. */
frm_status frm_same_shape(const frm_call *call);
frm_status frm_check_axis(const frm_call *call);
frm_status frm_check_window(const frm_call *call);
/* "name: shapes A and B <problem>" */
frm_status frm_shapes_clash(const frm_call *call, const frm_shape *a, const frm_shape *b,
                            const char *problem);

#endif
