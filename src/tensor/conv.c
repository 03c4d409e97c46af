/* Chooses a method for a convolution, and shares its tasks among threads. */
#include "base/parallel.h"
#include "tensor/conv_plan.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

enum {
    MOST_SHARES = 16,
    PARTIAL_BYTES = 2 << 20, /* for all the shares of the weights' gradient */
    WORTH_SHARING = 400000,  /* multiply-adds */
    SUM_GRAIN = 1 << 13,
};

/* A task is an item of the batch, a share of its pieces and a group of columns. Each share of the
 * weights' gradient is a partial sum; the first lies in the result, and the rest in `partials`. */
typedef struct {
    const frm_conv *conv;
    frm_conv_plan plan;
    int64_t items, shares, groups, item_bytes;
    int64_t strides[2][FRM_MAX_RANK];
    char *partials, *scratch;
    size_t workspace_bytes;
    atomic_bool spoilt;
} job;

static int64_t from_end(const frm_array *array, int axis) {
    return array->shape.dims[array->shape.rank - axis];
}

frm_conv_sizes frm_conv_sizes_of(const frm_conv *conv) {
    int64_t inputs = conv->kind == FRM_CONV_INPUT ? from_end(conv->b, 2) : from_end(conv->a, 1);
    return (frm_conv_sizes){from_end(conv->a, 4), inputs, from_end(conv->b, 1)};
}

static bool is_empty(const frm_conv *conv) {
    return frm_shape_count(&conv->a->shape) == 0 || frm_shape_count(&conv->b->shape) == 0;
}

static frm_conv_plan plan_of(const frm_context *ctx, const frm_conv *conv) {
    const frm_conv_sizes n = frm_conv_sizes_of(conv);
    frm_conv_plan plan = {.ctx = ctx,
                          .loops = frm_conv_loops_for(ctx, conv->out->dtype),
                          .kind = conv->kind,
                          .down = conv->window->down,
                          .across = conv->window->across,
                          .images = n.images,
                          .inputs = n.inputs,
                          .outputs = n.outputs,
                          .columns = from_end(conv->out, 1),
                          .depth = from_end(conv->a, 1),
                          .size = (int64_t)frm_dtype_size(conv->out->dtype)};
    if (frm_plan_winograd(&plan))
        return plan;
    if (conv->kind == FRM_CONV_WEIGHT)
        frm_plan_direct_weights(&plan);
    else
        frm_plan_direct(&plan);
    return plan;
}

/* These decide how sums are rounded, so the number of threads has no say. */
static int64_t count_shares(const job *j) {
    if (j->plan.kind != FRM_CONV_WEIGHT)
        return j->plan.pieces;
    int64_t most = FRM_MIN(FRM_MIN(j->plan.pieces, MOST_SHARES), PARTIAL_BYTES / j->item_bytes);
    int64_t shares = 1;
    while (j->items == 1 && 2 * shares <= most)
        shares *= 2;
    return shares;
}

static int64_t count_panels(const frm_conv_plan *plan) {
    return frm_divide_up(plan->columns, plan->loops->panel_width);
}

/* Columns never meet, so they may be cut further until the threads have equal work. */
static int64_t count_groups(const job *j) {
    const int64_t threads = frm_threads(j->plan.ctx), others = j->items * j->shares;
    int64_t groups = frm_divide_up(j->plan.columns, j->plan.most_columns);
    while (groups < count_panels(&j->plan) && others * groups % threads != 0 &&
           others * groups < 6 * threads)
        groups++;
    return groups;
}

static void prepare(job *j, const frm_context *ctx, const frm_conv *conv, char *workspace) {
    const frm_shape *out = &conv->out->shape;
    j->conv = conv;
    j->plan = plan_of(ctx, conv);
    j->items = frm_shape_span(out, 0, out->rank - 4);
    j->item_bytes = frm_shape_span(out, out->rank - 4, out->rank) * j->plan.size;
    j->shares = count_shares(j);
    j->groups = count_groups(j);
    frm_shape_strides(&conv->a->shape, out->rank, j->strides[0]);
    frm_shape_strides(&conv->b->shape, out->rank, j->strides[1]);
    int64_t partials = conv->kind == FRM_CONV_WEIGHT ? j->shares - 1 : 0;
    j->partials = frm_carve(workspace, &j->workspace_bytes, partials * j->item_bytes);
    j->scratch = frm_carve(workspace, &j->workspace_bytes,
                           frm_threads(ctx) * (int64_t)j->plan.scratch_bytes);
}

size_t frm_conv_workspace(const frm_context *ctx, const frm_conv *conv) {
    if (is_empty(conv))
        return 0;
    job j = {0};
    prepare(&j, ctx, conv, NULL);
    return j.workspace_bytes + FRM_ALIGNMENT;
}

static frm_conv_task item_at(const job *j, int64_t item) {
    const frm_conv *conv = j->conv;
    frm_conv_task task = {&j->plan, conv->a->data, conv->b->data,
                          (char *)conv->out->data + item * j->item_bytes};
    for (int axis = conv->out->shape.rank - 5; axis >= 0; axis--) {
        int64_t index = item % conv->out->shape.dims[axis];
        task.a += index * j->strides[0][axis] * j->plan.size;
        task.b += index * j->strides[1][axis] * j->plan.size;
        item /= conv->out->shape.dims[axis];
    }
    return task;
}

static void run_tasks(void *argument, int64_t first, int64_t end, int worker) {
    job *j = argument;
    const frm_conv_plan *plan = &j->plan;
    for (int64_t index = first; index < end; index++) {
        int64_t share = index / j->groups % j->shares, width = plan->loops->panel_width;
        frm_range panels = frm_part_of(count_panels(plan), j->groups, index % j->groups);
        frm_conv_task task = item_at(j, index / j->groups / j->shares);
        task.pieces = frm_part_of(plan->pieces, j->shares, share);
        task.columns =
            (frm_range){panels.first * width, FRM_MIN(panels.end * width, plan->columns)};
        task.scratch = j->scratch + (size_t)worker * plan->scratch_bytes;
        if (plan->kind == FRM_CONV_WEIGHT && share > 0)
            task.out = j->partials + (share - 1) * j->item_bytes;
        if (!plan->run(&task))
            j->spoilt = true;
    }
}

static void add_partials(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const job *j = argument;
    const frm_loops *loops = frm_loops_for(j->plan.ctx, j->conv->out->dtype);
    const int64_t start = first * j->plan.size;
    for (int64_t i = 0; i < j->shares - 1; i++)
        loops->accumulate(end - first, (char *)j->conv->out->data + start,
                          j->partials + i * j->item_bytes + start);
}

static double work_of_item(const frm_conv_plan *p) {
    double places = (double)p->images * (double)p->down.places * (double)p->across.places;
    return places * (double)(p->down.size * p->across.size * p->inputs * p->outputs);
}

void frm_kernel_conv(frm_context *ctx, const frm_conv *conv, void *workspace) {
    if (is_empty(conv)) {
        frm_zero_bytes(ctx, conv->out->data, frm_array_bytes(conv->out));
        return;
    }
    job j = {0};
    prepare(&j, ctx, conv, frm_align(workspace));
    const int64_t tasks = j.shares * j.groups, item_length = j.item_bytes / j.plan.size;
    const int64_t grain = 1 + (int64_t)(WORTH_SHARING * (double)tasks / work_of_item(&j.plan));
    frm_parallel_ranges(ctx, j.items * tasks, grain, run_tasks, &j);
    if (conv->kind == FRM_CONV_WEIGHT && j.shares > 1)
        frm_parallel_ranges(ctx, item_length, SUM_GRAIN, add_partials, &j);
    if (!j.spoilt || !(conv->chain || j.plan.mixes_terms))
        return;
    for (int64_t i = 0; i < j.items; i++) {
        frm_conv_task item = item_at(&j, i);
        frm_conv_mend(&item, item_length, conv->chain);
    }
}
