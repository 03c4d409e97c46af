/* The memory plan: each value takes the first gap that is free for as long as it is needed. Large
 * values choose first, from the largest down, so that small ones fill the gaps and do not make
 * them. */
#include "graph/program.h"

#include <stdlib.h>
#include <string.h>

enum { LARGE = 1 << 18 };

/* Memory for a workspace, or for values that replace one another. */
typedef struct {
    size_t bytes, offset;
    int first_step, last_step;
} lease;

typedef struct {
    int last_step; /* that reads the node's value */
    lease *value, *workspace;
} tenant;

typedef struct {
    tenant *tenants; /* by node */
    lease *leases;
    lease *
        *order; /* in which they choose; its start is reused for those placed, by rising offset */
    int count;
} plan;

static lease *add_lease(plan *memory, size_t bytes, int step) {
    lease *added = &memory->leases[memory->count];
    *added = (lease){(bytes / FRM_ALIGNMENT + 1) * FRM_ALIGNMENT, 0, step, step};
    memory->order[memory->count++] = added;
    return added;
}

/* A chain writes over an operand of its size that no later step reads, which spares both memory and
 * the cache. Returns that operand's lease, or NULL. */
static lease *find_spent(const plan *memory, const frm_step *step, int number) {
    for (int i = 0; step->map && !step->terms && i < step->operand_count; i++) {
        const frm_node *operand = frm_storage_of(step->operands[i]);
        const tenant *holder = &memory->tenants[operand->id];
        bool fits = holder->value && holder->last_step == number &&
                    frm_array_bytes(&operand->array) == frm_array_bytes(&step->node->array);
        for (int j = 0; j < step->operand_count; j++) /* it may be there in several shapes */
            if (frm_storage_of(step->operands[j]) == operand &&
                !frm_map_may_overwrite(step->map, j))
                fits = false;
        if (fits)
            return holder->value;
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

static void draw_up_leases(plan *memory, const frm_program *program) {
    for (int i = 0; i < program->step_count; i++)
        for (int j = 0; j < program->steps[i].operand_count; j++)
            memory->tenants[frm_storage_of(program->steps[i].operands[j])->id].last_step = i;
    for (int i = 0; i < program->output_count; i++)
        memory->tenants[frm_storage_of(program->outputs[i])->id].last_step = program->step_count;

    for (int i = 0; i < program->step_count; i++) {
        const frm_step *step = &program->steps[i];
        tenant *own = &memory->tenants[step->node->id];
        own->value = find_spent(memory, step, i);
        if (!own->value)
            own->value = add_lease(memory, frm_array_bytes(&step->node->array), i);
        own->value->last_step = FRM_MAX(own->last_step, i);
        if (step->node->op->workspace)
            own->workspace = add_lease(memory, workspace_bytes(step), i);
    }
}

static int compare_leases(const void *left, const void *right) {
    const lease *a = *(lease *const *)left, *b = *(lease *const *)right;
    if (a->bytes != b->bytes && FRM_MAX(a->bytes, b->bytes) >= LARGE)
        return a->bytes > b->bytes ? -1 : 1;
    return (a > b) - (a < b);
}

/* Returns how many are left. */
static int forget_ended(lease **placed, int count, int step) {
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (placed[i]->last_step >= step)
            placed[kept++] = placed[i];
    return kept;
}

static void place(lease **placed, int count, lease *next) {
    int at = 0;
    for (; at < count && placed[at]->offset < next->offset + next->bytes; at++)
        if (placed[at]->first_step <= next->last_step && placed[at]->last_step >= next->first_step)
            next->offset = FRM_MAX(next->offset, placed[at]->offset + placed[at]->bytes);
    while (at > 0 && placed[at - 1]->offset > next->offset)
        at--;
    memmove((void *)(placed + at + 1), (void *)(placed + at),
            (size_t)(count - at) * sizeof(lease *));
    placed[at] = next;
}

/* Returns the bytes that the leases span. */
static size_t place_leases(const plan *memory) {
    qsort((void *)memory->order, (size_t)memory->count, sizeof(lease *), compare_leases);
    size_t extent = 0;
    for (int i = 0, placed = 0; i < memory->count; i++, placed++) {
        lease *next = memory->order[i];
        if (next->bytes < LARGE) /* these come in the order of their steps */
            placed = forget_ended(memory->order, placed, next->first_step);
        place(memory->order, placed, next);
        extent = FRM_MAX(extent, next->offset + next->bytes);
    }
    return extent;
}

static void move_in(frm_program *program, const plan *memory) {
    char *start = frm_align(program->memory);
    for (int i = 0; i < program->step_count; i++) {
        frm_step *step = &program->steps[i];
        const tenant *own = &memory->tenants[step->node->id];
        step->node->array.data = start + own->value->offset;
        step->workspace = own->workspace ? start + own->workspace->offset : start;
    }
    for (int i = 0; i < program->output_count; i++)
        program->outputs[i]->array.data = frm_storage_of(program->outputs[i])->array.data;
}

static bool reserve(frm_program *program) {
    size_t needed = program->bytes + FRM_ALIGNMENT;
    if (program->capacity >= needed)
        return true;
    frm_free(program->memory);
    program->memory = frm_allocate(program->graph->ctx, 1, needed);
    program->capacity = program->memory ? needed : 0;
    return program->memory != NULL;
}

frm_status frm_program_plan_memory(frm_program *program) {
    frm_context *ctx = program->graph->ctx;
    program->threads = 0;
    size_t most = 2 * (size_t)program->step_count;
    plan memory = {frm_graph_table(program->graph, sizeof(tenant)),
                   frm_allocate(ctx, most, sizeof(lease)),
                   (lease **)frm_allocate(ctx, most, sizeof(lease *))};
    bool planned = memory.tenants && memory.leases && memory.order;
    if (planned) {
        draw_up_leases(&memory, program);
        program->bytes = place_leases(&memory);
        planned = reserve(program);
    }
    if (planned) {
        move_in(program, &memory);
        program->threads = frm_threads(ctx);
    }
    frm_free(memory.tenants);
    frm_free(memory.leases);
    frm_free((void *)memory.order);
    return planned ? FRM_OK : FRM_ERROR_MEMORY;
}

void frm_program_hand_over(frm_program *from, frm_program *to) {
    if (from == to)
        return;
    if (from->capacity > to->capacity) {
        frm_free(to->memory);
        to->memory = from->memory;
        to->capacity = from->capacity;
        to->threads = 0;
    } else {
        frm_free(from->memory);
    }
    from->memory = NULL;
    from->capacity = 0;
    from->threads = 0;
}
