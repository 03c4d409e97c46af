/* The memory plan: each value takes the first gap that is free for as long as it is needed. */
#include "graph/program.h"

#include <string.h>

typedef struct {
    size_t offset, end;
    int last_step;
    const frm_node *value; /* NULL for a workspace */
} lease;

typedef struct {
    lease *leases; /* by rising offset */
    int count;
    size_t extent;
} plan;

static size_t take(plan *memory, size_t bytes, int last_step, const frm_node *value) {
    bytes = (bytes / FRM_ALIGNMENT + 1) * FRM_ALIGNMENT;
    size_t offset = 0;
    int at = 0;
    for (; at < memory->count && offset + bytes > memory->leases[at].offset; at++)
        offset = memory->leases[at].end;
    memmove(memory->leases + at + 1, memory->leases + at,
            (size_t)(memory->count++ - at) * sizeof(lease));
    memory->leases[at] = (lease){offset, offset + bytes, last_step, value};
    memory->extent = FRM_MAX(memory->extent, offset + bytes);
    return offset;
}

static void expire(plan *memory, int step) {
    int kept = 0;
    for (int i = 0; i < memory->count; i++)
        if (memory->leases[i].last_step > step)
            memory->leases[kept++] = memory->leases[i];
    memory->count = kept;
}

/* A chain writes over an operand of its size that no later step reads, which spares both memory and
 * the cache. Returns that operand's lease, or NULL. */
static lease *find_spent(const plan *memory, const frm_step *step, int number) {
    for (int i = 0; step->map && !step->terms && i < step->operand_count; i++) {
        const frm_node *value = frm_storage_of(step->operands[i]);
        bool fits = frm_array_bytes(&value->array) == frm_array_bytes(&step->node->array);
        for (int j = 0; j < step->operand_count; j++) /* it may be there in several shapes */
            fits &=
                frm_storage_of(step->operands[j]) != value || frm_map_may_overwrite(step->map, j);
        for (lease *at = memory->leases; fits && at < memory->leases + memory->count; at++)
            if (at->value == value && at->last_step == number)
                return at;
    }
    return NULL;
}

static size_t workspace_bytes(const frm_step *step) {
    frm_node *node = step->node;
    frm_array in[FRM_MAX_ARITY];
    for (int i = 0; i < node->op->arity; i++)
        in[i] = node->inputs[i]->array;
    return node->op->workspace(
        &(frm_call){node->graph->ctx, node->op, &node->attributes, in, &node->array, NULL, 0});
}

static size_t assign_offsets(frm_program *program, int *last_step, lease *leases) {
    for (int i = 0; i < program->step_count; i++)
        for (int j = 0; j < program->steps[i].operand_count; j++)
            last_step[frm_storage_of(program->steps[i].operands[j])->id] = i;
    for (int i = 0; i < program->output_count; i++)
        last_step[frm_storage_of(program->outputs[i])->id] = program->step_count;

    plan memory = {.leases = leases};
    for (int i = 0; i < program->step_count; i++) {
        frm_step *step = &program->steps[i];
        const frm_node *value = step->node;
        lease *spent = find_spent(&memory, step, i);
        if (spent)
            *spent = (lease){spent->offset, spent->end, last_step[value->id], value};
        step->offset =
            spent ? spent->offset
                  : take(&memory, frm_array_bytes(&value->array), last_step[value->id], value);
        if (step->node->op->workspace)
            step->workspace_offset = take(&memory, workspace_bytes(step), i, NULL);
        expire(&memory, i);
    }
    return memory.extent;
}

frm_status frm_program_plan_memory(frm_program *program) {
    frm_context *ctx = program->graph->ctx;
    int *last_step = frm_graph_table(program->graph, sizeof(int));
    lease *leases = frm_allocate(ctx, (size_t)program->step_count + 1, sizeof *leases);
    frm_free(program->memory);
    program->memory = NULL;
    program->threads = 0;
    if (last_step && leases) {
        program->bytes = assign_offsets(program, last_step, leases);
        program->memory = frm_allocate(ctx, 1, program->bytes + FRM_ALIGNMENT);
    }
    frm_free(last_step);
    frm_free(leases);
    if (!program->memory)
        return FRM_ERROR_MEMORY;
    program->threads = frm_threads(ctx);
    for (int i = 0; i < program->step_count; i++)
        program->steps[i].node->array.data =
            (char *)frm_align(program->memory) + program->steps[i].offset;
    for (int i = 0; i < program->output_count; i++)
        program->outputs[i]->array.data = frm_storage_of(program->outputs[i])->array.data;
    return FRM_OK;
}
