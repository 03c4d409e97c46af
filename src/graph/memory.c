/* The memory plan: each value takes the first gap that is free for as long as it is needed. */
#include "graph/program.h"

#include <string.h>

typedef struct {
    size_t offset, end;
    int last_step;
} lease;

typedef struct {
    lease *leases; /* by rising offset */
    int count;
    size_t extent;
} plan;

static size_t take(plan *memory, size_t bytes, int last_step) {
    bytes = (bytes / FRM_ALIGNMENT + 1) * FRM_ALIGNMENT;
    size_t offset = 0;
    int at = 0;
    for (; at < memory->count && offset + bytes > memory->leases[at].offset; at++)
        offset = memory->leases[at].end;
    memmove(memory->leases + at + 1, memory->leases + at,
            (size_t)(memory->count++ - at) * sizeof(lease));
    memory->leases[at] = (lease){offset, offset + bytes, last_step};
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
        step->offset =
            take(&memory, frm_array_bytes(&step->node->array), last_step[step->node->id]);
        if (step->node->op->workspace)
            step->workspace_offset = take(&memory, workspace_bytes(step), i);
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
