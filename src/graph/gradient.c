#include "graph/gradient.h"

static bool pull_back(frm_node *node, frm_adjoint *entries) {
    for (int i = 0; i < node->op->arity; i++) {
        if (!frm_carries(node, i, entries))
            continue;
        frm_node *input = node->inputs[i], **total = &entries[input->id].cotangent;
        frm_node *part = node->op->derivative(node, entries[node->id].cotangent, i);
        part = frm_sum_to(frm_doubt_edges(node, i, part, entries), frm_shape_of(input));
        *total = *total ? frm_add(*total, part) : part;
        if (!*total)
            return false;
    }
    return true;
}

frm_status frm_gradients(frm_node *output, frm_node *cotangent, int count,
                         frm_node *const *variables, frm_node **gradients) {
    frm_graph *graph = output->graph;
    if (!frm_shape_equal(frm_shape_of(output), frm_shape_of(cotangent)))
        return frm_fail(graph->ctx, FRM_ERROR_SHAPE,
                        "gradient: the output has shape %s, but its cotangent %s",
                        frm_shape_text(frm_shape_of(output)).text,
                        frm_shape_text(frm_shape_of(cotangent)).text);
    frm_adjoint *entries = frm_graph_table(graph, sizeof *entries);
    if (!entries)
        return FRM_ERROR_MEMORY;

    int first = output->id;
    for (int i = 0; i < count; i++) {
        entries[variables[i]->id].varies = true;
        first = FRM_MIN(first, variables[i]->id);
    }
    bool ok = true;
    for (int id = first; ok && id <= output->id; id++) {
        for (int i = 0; i < graph->nodes[id]->op->arity; i++)
            entries[id].varies |= frm_carries(graph->nodes[id], i, entries);
        ok = frm_mark_steep(graph->nodes[id], entries);
    }

    entries[output->id].cotangent = cotangent;
    for (int id = output->id; ok && id >= first; id--)
        if (entries[id].cotangent)
            ok = pull_back(graph->nodes[id], entries);
    for (int i = 0; i < count; i++)
        gradients[i] = entries[variables[i]->id].cotangent;
    frm_free(entries);
    return ok ? FRM_OK : frm_error_status(graph->ctx);
}
