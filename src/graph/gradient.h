/* What reverse mode keeps for each node, in a table by the node's id. */
#ifndef FRM_GRAPH_GRADIENT_H
#define FRM_GRAPH_GRADIENT_H

#include "graph/node.h"

typedef enum { FRM_ANY_SIGN, FRM_NOT_NEGATIVE, FRM_POSITIVE } frm_sign;

typedef struct {
    bool varies; /* a derivative can flow from here to a variable */
    frm_node *cotangent;

    /* These are edges.c's. */
    frm_sign sign;     /* what is sure of it, whatever the inputs */
    bool steep;        /* its slope by a variable may be infinite */
    frm_node *support; /* of a steep value: 0 only where a factor that is not steep is 0 */
    bool under_edge;   /* its cotangent may be infinite */
    bool doubted;      /* a slope between here and the output depends on a steep value */
    frm_node *reach; /* like the cotangent but without such slopes: 0 only where that is surely 0 */
} frm_adjoint;

static inline bool frm_carries(const frm_node *node, int input, const frm_adjoint *table) {
    return node->op->derivative && !(node->op->constant_inputs >> input & 1) &&
           table[node->inputs[input]->id].varies;
}

/* edges.c. Marks a node, after its inputs; false on failure. */
bool frm_mark_steep(frm_node *node, frm_adjoint *table);
/* `part` is what the node's derivative rule gave for this input. Returns it with NaN wherever it
 * is a 0 that cannot be trusted, or NULL on failure. */
frm_node *frm_doubt_edges(frm_node *node, int input, frm_node *part, frm_adjoint *table);

#endif
