/* Turns nodes into steps, fusing element-wise nodes whose values nothing else reads, with one
 * another and with a sum of them. */
#include "graph/program.h"

#include "tensor/sum.h"

#include <stdlib.h>

typedef struct {
    int uses;
    bool fused; /* computed inside a later node's step */
} entry;

typedef struct {
    frm_node *members[FRM_MAP_LENGTH], *operands[FRM_MAP_INPUTS + FRM_MAX_ARITY];
    int member_count, operand_count;
} chain;

static int find(frm_node *const *nodes, int count, const frm_node *node) {
    for (int i = 0; i < count; i++)
        if (nodes[i] == node)
            return i;
    return -1;
}

static void add_member(chain *group, frm_node *node) {
    group->members[group->member_count++] = node;
    for (int i = 0; i < node->op->arity; i++)
        if (find(group->operands, group->operand_count, node->inputs[i]) < 0)
            group->operands[group->operand_count++] = node->inputs[i];
}

static int uses_within(const chain *group, const frm_node *node) {
    int uses = 0;
    for (int i = 0; i < group->member_count; i++)
        for (int j = 0; j < group->members[i]->op->arity; j++)
            uses += group->members[i]->inputs[j] == node;
    return uses;
}

static bool absorb(chain *group, int index, entry *entries) {
    frm_node *node = group->operands[index];
    if (!node->op->elementwise || group->member_count == FRM_MAP_LENGTH ||
        uses_within(group, node) != entries[node->id].uses ||
        frm_shape_count(frm_shape_of(node)) != frm_shape_count(frm_shape_of(group->members[0])))
        return false;
    chain grown = *group;
    grown.operands[index] = grown.operands[--grown.operand_count];
    add_member(&grown, node);
    if (grown.operand_count > FRM_MAP_INPUTS)
        return false;
    *group = grown;
    entries[node->id].fused = true;
    return true;
}

static int compare_ids(const void *a, const void *b) {
    return (*(frm_node *const *)a)->id - (*(frm_node *const *)b)->id;
}

static void encode(chain *group, frm_map *map) {
    qsort(group->members, (size_t)group->member_count, sizeof(frm_node *), compare_ids);
    map->inputs = group->operand_count;
    map->length = group->member_count;
    for (int i = 0; i < group->member_count; i++) {
        const frm_node *node = group->members[i];
        map->code[i].function = node->op->function;
        for (int j = 0; j < node->op->arity; j++) {
            int member = find(group->members, i, node->inputs[j]);
            map->code[i].arguments[j] =
                member >= 0 ? FRM_MAP_INPUTS + member
                            : find(group->operands, group->operand_count, node->inputs[j]);
        }
    }
}

/* The element-wise node that this one is the sum of, if nothing else reads it. */
static frm_node *fusable_terms(const frm_node *node, const entry *entries) {
    if (node->op != &frm_op_sum)
        return NULL;
    frm_node *input = node->inputs[0], *terms = frm_storage_of(input);
    bool is_private = entries[input->id].uses == 1 && entries[terms->id].uses == 1;
    bool is_regular = frm_sum_is_regular(frm_shape_of(input), frm_shape_of(node));
    return terms->op->elementwise && is_private && is_regular ? terms : NULL;
}

static bool make_step(frm_step *step, frm_node *node, entry *entries) {
    chain group = {0};
    *step = (frm_step){.node = node, .operand_count = node->op->arity};
    step->terms = fusable_terms(node, entries);
    if (step->terms)
        entries[step->terms->id].fused = true;
    if (node->op->elementwise || step->terms) {
        add_member(&group, step->terms ? step->terms : node);
        for (int i = 0; i < group.operand_count;)
            i = absorb(&group, i, entries) ? 0 : i + 1;
        step->map = frm_arena_take(&node->graph->arena, 1, sizeof *step->map);
        if (!step->map)
            return false;
        encode(&group, step->map);
        step->operand_count = group.operand_count;
    }
    for (int i = 0; i < step->operand_count; i++)
        step->operands[i] = step->map ? group.operands[i] : node->inputs[i];
    return true;
}

frm_status frm_program_schedule(frm_program *program) {
    frm_graph *graph = program->graph;
    entry *entries = frm_graph_table(graph, sizeof *entries);
    frm_step *steps = frm_arena_take(&graph->arena, (size_t)graph->count, sizeof *steps);
    bool ok = entries && steps;
    for (int i = 0; ok && i < program->output_count; i++)
        entries[program->outputs[i]->id].uses++;
    for (int id = graph->count - 1; ok && id >= 0; id--)
        for (int i = 0; entries[id].uses && i < graph->nodes[id]->op->arity; i++)
            entries[graph->nodes[id]->inputs[i]->id].uses++;

    int first = graph->count; /* steps are written backwards */
    for (int id = graph->count - 1; ok && id >= 0; id--)
        if (entries[id].uses && !entries[id].fused && graph->nodes[id]->op->run)
            ok = make_step(&steps[--first], graph->nodes[id], entries);
    frm_free(entries);
    if (!ok)
        return FRM_ERROR_MEMORY;
    program->steps = steps + first;
    program->step_count = graph->count - first;
    return FRM_OK;
}
