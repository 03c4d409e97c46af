#include "frm/learn.h"

#include "base/arena.h"
#include "base/parallel.h"
#include "learn/batches.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    frm_array value;
    void *mean, *square; /* the optimizer's running moments */
} parameter;

/* Part of a parameter, which one thread updates. */
typedef struct {
    int parameter;
    int64_t first, count;
    double squares; /* of its gradient */
    bool is_due;    /* for this step's update */
} slice;

enum { SLICE_LENGTH = 8192 };

struct frm_trainer {
    frm_context *ctx;
    frm_arena arena;
    frm_program *objective, *projection;
    frm_optimizer optimizer;
    parameter *parameters;
    frm_batches *feeds;
    int parameter_count, trained_count, feed_count;
    slice *slices;
    int64_t slice_count, grain;
    frm_update update;
    int64_t steps;
    double rate; /* the input of an FRM_PROGRAM */
};

static bool alike(const frm_array *a, const frm_array *b) {
    return a->dtype == b->dtype && frm_shape_equal(&a->shape, &b->shape);
}

/* Whether the program's outputs from `first` on look like the parameters. */
static bool returns_parameters(const frm_training *training, const frm_program *program,
                               int first) {
    if (frm_program_output_count(program) != first + training->parameter_count)
        return false;
    for (int i = 0; i < training->parameter_count; i++)
        if (!alike(frm_program_output(program, first + i),
                   frm_tensor_array(training->parameters[i])))
            return false;
    return true;
}

static frm_status check_programs(frm_context *ctx, const frm_training *training) {
    const frm_program *objective = training->objective, *projection = training->projection;
    bool takes_rate = training->optimizer.method == FRM_PROGRAM;
    int input_count = training->parameter_count + training->feed_count + takes_rate;
    if (frm_program_input_count(objective) != input_count || training->carried_count < 0 ||
        training->carried_count > training->parameter_count ||
        !returns_parameters(training, objective, 1) ||
        frm_shape_count(&frm_program_output(objective, 0)->shape) != 1)
        return frm_fail(ctx, FRM_ERROR_SHAPE,
                        "the objective must return one number and a gradient for each parameter");
    if (projection && (frm_program_input_count(projection) != training->parameter_count ||
                       !returns_parameters(training, projection, 0)))
        return frm_fail(ctx, FRM_ERROR_SHAPE,
                        "the projection must return parameters of the shapes that it was given");
    return FRM_OK;
}

static void *take_like(frm_trainer *trainer, const frm_array *array) {
    void *block = frm_arena_take(&trainer->arena, 1, frm_array_bytes(array) + FRM_ALIGNMENT);
    return block ? frm_align(block) : NULL;
}

static bool cut_slices(frm_trainer *trainer) {
    int64_t total = 0;
    for (int i = 0; i < trainer->parameter_count; i++)
        total += frm_shape_count(&trainer->parameters[i].value.shape);
    int64_t most = total / SLICE_LENGTH + trainer->parameter_count;
    trainer->slices = frm_arena_take(&trainer->arena, (size_t)most, sizeof(slice));
    if (!trainer->slices)
        return false;
    for (int i = 0; i < trainer->parameter_count; i++) {
        int64_t count = frm_shape_count(&trainer->parameters[i].value.shape);
        for (int64_t first = 0; first < count; first += SLICE_LENGTH)
            trainer->slices[trainer->slice_count++] =
                (slice){i, first, FRM_MIN(count - first, SLICE_LENGTH)};
    }
    trainer->grain = frm_grain_for(2 * total / FRM_MAX(trainer->slice_count, 1));
    return true;
}

static bool set_up(frm_trainer *trainer, const frm_training *training) {
    trainer->parameters =
        frm_arena_take(&trainer->arena, (size_t)training->parameter_count, sizeof(parameter));
    trainer->feeds =
        frm_arena_take(&trainer->arena, (size_t)training->feed_count, sizeof(frm_batches));
    if (!trainer->parameters || !trainer->feeds)
        return false;
    for (int i = 0; i < training->parameter_count; i++) {
        const frm_array *start = frm_tensor_array(training->parameters[i]);
        parameter *p = &trainer->parameters[i];
        p->value = (frm_array){start->dtype, start->shape, take_like(trainer, start)};
        p->mean = take_like(trainer, start);
        p->square = training->optimizer.method == FRM_ADAM ? take_like(trainer, start) : p->mean;
        if (!p->value.data || !p->mean || !p->square)
            return false;
        memcpy(p->value.data, start->data, frm_array_bytes(start));
    }
    for (int i = 0; i < training->feed_count; i++) {
        const frm_array *input =
            frm_program_input(trainer->objective, trainer->parameter_count + i);
        trainer->feed_count++;
        if (frm_batches_start(trainer->ctx, &trainer->feeds[i], &training->feeds[i], input,
                              training->key))
            return false;
    }
    return cut_slices(trainer);
}

frm_trainer *frm_trainer_new(frm_context *ctx, const frm_training *training) {
    if (check_programs(ctx, training))
        return NULL;
    frm_trainer *trainer = frm_allocate(ctx, 1, sizeof *trainer);
    if (!trainer)
        return NULL;
    *trainer = (frm_trainer){.ctx = ctx,
                             .arena = {.ctx = ctx},
                             .objective = training->objective,
                             .projection = training->projection,
                             .optimizer = training->optimizer,
                             .parameter_count = training->parameter_count,
                             .trained_count = training->parameter_count - training->carried_count};
    if (!set_up(trainer, training)) {
        frm_trainer_free(trainer);
        return NULL;
    }
    return trainer;
}

void frm_trainer_free(frm_trainer *trainer) {
    if (!trainer)
        return;
    for (int i = 0; i < trainer->feed_count; i++)
        frm_batches_free(&trainer->feeds[i]);
    frm_arena_clear(&trainer->arena);
    frm_free(trainer);
}

static frm_status run_on_parameters(const frm_trainer *trainer, frm_program *program) {
    for (int i = 0; i < trainer->parameter_count; i++)
        if (frm_program_bind(program, i, &trainer->parameters[i].value))
            return FRM_ERROR_SHAPE;
    return frm_program_run(program, (uint64_t)trainer->steps);
}

static void *part_of(const frm_trainer *trainer, const slice *part, void *whole) {
    frm_dtype dtype = trainer->parameters[part->parameter].value.dtype;
    return (char *)whole + (size_t)part->first * frm_dtype_size(dtype);
}

static void measure_slices(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const frm_trainer *trainer = argument;
    for (slice *part = trainer->slices + first; part < trainer->slices + end; part++) {
        const frm_array *gradient = frm_program_output(trainer->objective, 1 + part->parameter);
        const frm_loops *loops = frm_loops_for(trainer->ctx, gradient->dtype);
        if (part->parameter < trainer->trained_count)
            part->squares = loops->squares(part->count, part_of(trainer, part, gradient->data));
    }
}

static double gradient_norm(frm_trainer *trainer) {
    frm_parallel_ranges(trainer->ctx, trainer->slice_count, trainer->grain, measure_slices,
                        trainer);
    double total = 0;
    for (int64_t i = 0; i < trainer->slice_count; i++)
        total += trainer->slices[i].squares;
    return sqrt(total);
}

static void update_slice(const frm_trainer *trainer, slice *part) {
    const parameter *p = &trainer->parameters[part->parameter];
    const frm_loops *loops = frm_loops_for(trainer->ctx, p->value.dtype);
    const frm_array *output = frm_program_output(trainer->objective, 1 + part->parameter);
    const void *gradient = part_of(trainer, part, output->data);
    void *value = part_of(trainer, part, p->value.data), *mean = part_of(trainer, part, p->mean);
    if (part->parameter >= trainer->trained_count || trainer->optimizer.method == FRM_PROGRAM)
        memcpy(value, gradient, (size_t)part->count * frm_dtype_size(p->value.dtype));
    else if (trainer->optimizer.method == FRM_ADAM)
        loops->adam(part->count, value, gradient, mean, part_of(trainer, part, p->square),
                    &trainer->update);
    else
        loops->momentum(part->count, value, gradient, mean, &trainer->update);
    part->is_due = false;
}

static void update_slices(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const frm_trainer *trainer = argument;
    for (slice *part = trainer->slices + first; part < trainer->slices + end; part++)
        if (part->is_due)
            update_slice(trainer, part);
}

static void update_parameters(frm_trainer *trainer, double rate, double norm) {
    const frm_optimizer *o = &trainer->optimizer;
    frm_update update = {rate,
                         o->momentum,
                         o->beta2,
                         o->epsilon,
                         .gradient_scale = o->clip > 0 && norm > o->clip ? o->clip / norm : 1,
                         .shrink = 1 - rate * o->weight_decay};
    if (o->method == FRM_ADAM) {
        double t = (double)trainer->steps + 1, root = sqrt(1 - pow(o->beta2, t));
        update.rate *= root / (1 - pow(o->momentum, t));
        update.epsilon *= root;
    }
    trainer->update = update;
    for (int64_t i = 0; i < trainer->slice_count; i++)
        trainer->slices[i].is_due = true;
    frm_parallel_ranges(trainer->ctx, trainer->slice_count, trainer->grain, update_slices, trainer);
    if (frm_cancelled(trainer->ctx)) /* slices were skipped, and a step must be whole */
        update_slices(trainer, 0, trainer->slice_count, 0);
}

static frm_status project(frm_trainer *trainer) {
    frm_status status = run_on_parameters(trainer, trainer->projection);
    for (int i = 0; !status && i < trainer->parameter_count; i++) {
        const frm_array *projected = frm_program_output(trainer->projection, i);
        memcpy(trainer->parameters[i].value.data, projected->data, frm_array_bytes(projected));
    }
    return status;
}

frm_status frm_trainer_step(frm_trainer *trainer, double rate, double *loss) {
    frm_context *ctx = trainer->ctx;
    for (int i = 0; i < trainer->feed_count; i++) {
        const frm_array *batch = frm_batches_at(ctx, &trainer->feeds[i], trainer->steps);
        if (!batch || frm_program_bind(trainer->objective, trainer->parameter_count + i, batch))
            return frm_error_status(ctx);
    }
    bool is_program = trainer->optimizer.method == FRM_PROGRAM;
    trainer->rate = rate;
    if (is_program &&
        frm_program_bind(trainer->objective, trainer->parameter_count + trainer->feed_count,
                         &(frm_array){FRM_F64, {0}, &trainer->rate}))
        return frm_error_status(ctx);
    frm_status status = run_on_parameters(trainer, trainer->objective);
    if (status == FRM_ERROR_NUMERIC) {
        frm_fault fault = ctx->fault;
        return frm_fail_numeric(ctx, fault.kind, fault.item,
                                "training failed at step %" PRId64 ": %s", trainer->steps + 1,
                                frm_error_text(ctx));
    }
    if (status)
        return status;

    *loss = frm_array_get(frm_program_output(trainer->objective, 0), 0);
    double norm = gradient_norm(trainer);
    if (frm_check_cancel(ctx))
        return FRM_CANCELLED;
    const char *change = is_program ? "optimizer's step" : "gradient";
    if (!isfinite(*loss) || !isfinite(norm))
        return frm_fail_numeric(ctx, FRM_FAULT_DIVERGED, trainer->steps + 1,
                                "training diverged at step %" PRId64 ": the %s is not finite",
                                trainer->steps + 1, isfinite(*loss) ? change : "loss");
    update_parameters(trainer, rate, norm);
    trainer->steps++;
    return trainer->projection ? project(trainer) : FRM_OK;
}

frm_status frm_trainer_replace_feed(frm_trainer *trainer, int index, frm_tensor *rows) {
    if (index < 0 || index >= trainer->feed_count ||
        !alike(frm_tensor_array(rows), frm_tensor_array(trainer->feeds[index].rows)))
        return frm_fail(trainer->ctx, FRM_ERROR_SHAPE, "feed %d is not of shape %s", index + 1,
                        frm_shape_text(&frm_tensor_array(rows)->shape).text);
    frm_tensor *old = trainer->feeds[index].rows;
    trainer->feeds[index].rows = frm_tensor_retain(rows);
    frm_tensor_release(old);
    return FRM_OK;
}

static bool can_switch(const frm_trainer *trainer, const frm_program *objective,
                       frm_tensor *const *batches) {
    const frm_program *last = trainer->objective;
    if (frm_program_input_count(objective) != frm_program_input_count(last) ||
        frm_program_output_count(objective) != frm_program_output_count(last))
        return false;
    for (int i = 0; i < frm_program_output_count(last); i++)
        if (!alike(frm_program_output(objective, i), frm_program_output(last, i)))
            return false;
    for (int i = 0; i < trainer->feed_count; i++) {
        const frm_array *input = frm_program_input(objective, trainer->parameter_count + i);
        if (batches[i] && !alike(frm_tensor_array(batches[i]), input))
            return false;
    }
    return true;
}

frm_status frm_trainer_switch(frm_trainer *trainer, frm_program *objective,
                              frm_tensor *const *batches) {
    if (!can_switch(trainer, objective, batches))
        return frm_fail(trainer->ctx, FRM_ERROR_SHAPE,
                        "the new objective must suit the same parameters, and the given batches");
    for (int i = 0; i < trainer->feed_count; i++) {
        if (!batches[i])
            continue;
        frm_batches whole = {.rows = frm_tensor_retain(batches[i])};
        frm_batches_free(&trainer->feeds[i]);
        trainer->feeds[i] = whole;
    }
    frm_program_hand_over(trainer->objective, objective);
    trainer->objective = objective;
    return FRM_OK;
}

int64_t frm_trainer_steps(const frm_trainer *trainer) {
    return trainer->steps;
}

int frm_trainer_parameter_count(const frm_trainer *trainer) {
    return trainer->parameter_count;
}

const frm_array *frm_trainer_parameter(const frm_trainer *trainer, int index) {
    return &trainer->parameters[index].value;
}

frm_array frm_trainer_moment(const frm_trainer *trainer, int index, bool square) {
    const parameter *p = &trainer->parameters[index];
    return (frm_array){p->value.dtype, p->value.shape, square ? p->square : p->mean};
}

frm_status frm_trainer_restore(frm_trainer *trainer, int64_t steps, int index,
                               const frm_array *value, const frm_array *mean,
                               const frm_array *square) {
    if (steps < 0 || index < 0 || index >= trainer->parameter_count)
        return frm_fail(trainer->ctx, FRM_ERROR_ARGUMENT, "no such step or parameter");
    parameter *p = &trainer->parameters[index];
    if (!alike(value, &p->value) || !alike(mean, value) || !alike(square, value))
        return frm_fail(trainer->ctx, FRM_ERROR_SHAPE,
                        "parameter %d and its moments must have shape %s, and its element type",
                        index + 1, frm_shape_text(&p->value.shape).text);
    memcpy(p->value.data, value->data, frm_array_bytes(value));
    memcpy(p->square, square->data, frm_array_bytes(value));
    memcpy(p->mean, mean->data, frm_array_bytes(value));
    trainer->steps = steps;
    return FRM_OK;
}
