/* A long sum is cut into stretches by its shape alone. Each has totals of its own, in f64, and
 * those are added in order, so the number of threads does not matter. */
#include "tensor/sum.h"

#include "base/parallel.h"
#include "base/stoppable.h"
#include "tensor/kernels.h"

#include <string.h>

enum { BLOCK = 1024, PIECE = 1 << 16, LEAST_ROWS = 256 };

/* The terms as [outer, length, inner], to be summed along `length`. */
typedef struct {
    int64_t outer, length, inner;
    int64_t stretch, stretches; /* `length` is cut into these */
    int64_t width, strips;      /* and `inner` into these */
} layout;

static bool find_layout(const frm_shape *in, const frm_shape *out, layout *l) {
    *l = (layout){1, 1, 1};
    for (int axis = 0; axis < in->rank; axis++) {
        bool is_summed = in->dims[axis] != out->dims[axis];
        if (in->dims[axis] == 0 || (is_summed && l->inner > 1))
            return false;
        *(is_summed ? &l->length : l->length > 1 ? &l->inner : &l->outer) *= in->dims[axis];
    }
    l->width = FRM_MIN(l->inner, BLOCK);
    l->strips = (l->inner + BLOCK - 1) / BLOCK;
    l->stretch = FRM_MIN(l->length, FRM_MAX(PIECE / l->width, LEAST_ROWS));
    l->stretches = (l->length + l->stretch - 1) / l->stretch;
    return true;
}

bool frm_sum_is_regular(const frm_shape *in, const frm_shape *out) {
    layout l;
    return find_layout(in, out, &l);
}

typedef struct {
    const frm_context *ctx;
    const frm_terms *terms;
    const frm_loops *loops;
    layout l;
    frm_array totals; /* [outer, stretches, inner] */
} summation;

/* One thread's view of the terms. */
typedef struct {
    frm_map_reader reader;
    _Alignas(FRM_ALIGNMENT) double block[BLOCK];
} source;

static const char *read_terms(const summation *s, source *from, int64_t first, int64_t count) {
    const frm_array *stored = s->terms->inputs;
    if (!s->terms->map)
        return (const char *)stored->data + (size_t)first * frm_dtype_size(stored->dtype);
    frm_map_read(&from->reader, first, count, from->block);
    return (const char *)from->block;
}

/* Whole lines that are shorter than a block, several to a read. */
static void sum_short_lines(const summation *s, source *from, int64_t first, int64_t end) {
    const int64_t length = s->l.length, at_once = BLOCK / length;
    const int64_t line_bytes = length * (int64_t)frm_dtype_size(s->terms->inputs->dtype);
    for (int64_t line = first; line < end; line += at_once) {
        int64_t count = FRM_MIN(at_once, end - line);
        const char *terms = read_terms(s, from, line * length, count * length);
        for (int64_t i = 0; i < count; i++)
            frm_array_set(&s->totals, line + i, s->loops->sum(length, terms + i * line_bytes));
    }
}

static double sum_line(const summation *s, source *from, int64_t first, int64_t count) {
    double total = 0;
    for (int64_t done = 0; done < count; done += BLOCK) {
        int64_t length = FRM_MIN(BLOCK, count - done);
        total += s->loops->sum(length, read_terms(s, from, first + done, length));
    }
    return total;
}

static void sum_rows(const summation *s, source *from, int64_t first, int64_t rows, int64_t width,
                     int64_t place) {
    const int64_t inner = s->l.inner, at_once = inner <= BLOCK ? BLOCK / inner : 1;
    const size_t size = frm_dtype_size(s->totals.dtype);
    bool is_wide = s->totals.dtype == FRM_F64 && s->l.length > FRM_LONG_SUM;
    _Alignas(FRM_ALIGNMENT) double room[BLOCK];
    frm_array own = {is_wide ? FRM_F64 : s->terms->inputs->dtype, {1, {width}}, room};
    memset(room, 0, frm_array_bytes(&own));
    for (int64_t row = 0; row < rows; row += at_once) {
        int64_t count = FRM_MIN(at_once, rows - row);
        const char *terms = read_terms(s, from, first + row * inner, count * width);
        (is_wide ? s->loops->stack_wide : s->loops->stack)(count, width, room, terms);
    }
    frm_kernel_cast(
        s->ctx, &own,
        &(frm_array){s->totals.dtype, own.shape, (char *)s->totals.data + (size_t)place * size});
}

/* An item is one strip of one stretch. */
static void sum_items(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const summation *s = argument;
    const layout *l = &s->l;
    source from;
    if (s->terms->map)
        frm_map_start(s->ctx, &from.reader, s->terms->map, s->terms->inputs, s->terms->shape);
    if (l->inner == 1 && l->length <= BLOCK) {
        sum_short_lines(s, &from, first, end);
        return;
    }
    for (int64_t item = first; item < end; item++) {
        int64_t line = item / l->strips, column = item % l->strips * BLOCK;
        int64_t row = line % l->stretches * l->stretch, rows = FRM_MIN(l->stretch, l->length - row);
        int64_t start = (line / l->stretches * l->length + row) * l->inner + column;
        if (l->inner == 1)
            frm_array_set(&s->totals, line, sum_line(s, &from, start, rows));
        else
            sum_rows(s, &from, start, rows, FRM_MIN(BLOCK, l->inner - column),
                     line * l->inner + column);
    }
}

static void join_stretches(const summation *s, const frm_array *out) {
    const layout *l = &s->l;
    const frm_loops *wide = frm_loops_for(s->ctx, FRM_F64);
    for (int64_t i = 0; i < l->outer && !frm_stopping(s->ctx); i++) {
        double *totals = (double *)s->totals.data + i * l->stretches * l->inner;
        wide->stack(l->stretches - 1, l->inner, totals, totals + l->inner);
        for (int64_t j = 0; j < l->inner; j++)
            frm_array_set(out, i * l->inner + j, totals[j]);
    }
}

void frm_sum_terms(const frm_context *ctx, const frm_terms *terms, const frm_shape *in,
                   void *workspace, const frm_array *out) {
    summation s = {ctx, terms, frm_loops_for(ctx, out->dtype), .totals = *out};
    const layout *l = &s.l;
    if (!find_layout(in, &out->shape, &s.l))
        return;
    if (l->stretches > 1)
        s.totals = (frm_array){FRM_F64, .data = workspace};
    int64_t grain = FRM_MAX(PIECE / (l->stretch * l->width), 1);
    frm_parallel_ranges(ctx, l->outer * l->stretches * l->strips, grain, sum_items, &s);
    if (l->stretches > 1)
        join_stretches(&s, out);
}

/* Any other sum walks through its terms, on one thread. */

/* A run that collapses into one element is added up in f64 anyway, and counts as one term. */
static bool needs_wide_totals(const frm_walk *walk, const frm_array *out) {
    if (out->dtype != FRM_F32 || walk->runs <= FRM_LONG_SUM)
        return false;
    int64_t terms = walk->step[1] == 0 ? walk->runs : walk->runs * walk->run_length;
    return terms > FRM_LONG_SUM * frm_shape_count(&out->shape);
}

size_t frm_sum_workspace(const frm_array *in, const frm_array *out) {
    layout l;
    if (find_layout(&in->shape, &out->shape, &l))
        return l.stretches > 1 ? (size_t)(l.outer * l.stretches * l.inner) * sizeof(double) : 0;
    frm_walk walk;
    frm_walk_reduction(&walk, &in->shape, &out->shape);
    return needs_wide_totals(&walk, out) ? 2 * frm_array_bytes(out) : 0;
}

/* Each run of the walk goes into one total. */
static void collapse_runs(const frm_context *ctx, const frm_array *in, frm_walk walk,
                          const frm_array *totals) {
    const frm_loops *loops = frm_loops_for(ctx, in->dtype);
    int64_t size = (int64_t)frm_dtype_size(in->dtype);
    for (int64_t run = 0; run < walk.runs && !frm_stopping(ctx); run++, frm_walk_next(&walk)) {
        double total = 0;
        for (int64_t i = 0; i < walk.run_length && !frm_stopping(ctx); i += FRM_STINT)
            total += loops->sum(FRM_MIN(walk.run_length - i, FRM_STINT),
                                (const char *)in->data + (walk.offset[0] + i) * size);
        frm_array_set(totals, walk.offset[1], frm_array_get(totals, walk.offset[1]) + total);
    }
}

/* Each run of the walk is added to as many totals. */
static void stack_runs(const frm_context *ctx, const frm_array *in, frm_walk walk,
                       const frm_array *totals) {
    const frm_loops *loops = frm_loops_for(ctx, in->dtype);
    void (*add)(int64_t, void *, const void *) =
        totals->dtype == in->dtype ? loops->accumulate : loops->accumulate_wide;
    int64_t size = (int64_t)frm_dtype_size(in->dtype);
    int64_t total_size = (int64_t)frm_dtype_size(totals->dtype);
    for (int64_t run = 0; run < walk.runs && !frm_stopping(ctx); run++, frm_walk_next(&walk))
        for (int64_t i = 0; i < walk.run_length && !frm_stopping(ctx); i += FRM_STINT)
            add(FRM_MIN(walk.run_length - i, FRM_STINT),
                (char *)totals->data + (walk.offset[1] + i) * total_size,
                (const char *)in->data + (walk.offset[0] + i) * size);
}

void frm_kernel_sum(const frm_context *ctx, const frm_array *in, void *workspace,
                    const frm_array *out) {
    if (frm_sum_is_regular(&in->shape, &out->shape)) {
        frm_sum_terms(ctx, &(frm_terms){NULL, in, &in->shape}, &in->shape, workspace, out);
        return;
    }
    frm_walk walk;
    frm_walk_reduction(&walk, &in->shape, &out->shape);
    bool wide = needs_wide_totals(&walk, out);
    const frm_array totals = wide ? (frm_array){FRM_F64, out->shape, workspace} : *out;
    frm_zero_bytes(ctx, totals.data, frm_array_bytes(&totals));
    if (walk.step[1] == 0)
        collapse_runs(ctx, in, walk, &totals);
    else
        stack_runs(ctx, in, walk, &totals);
    if (wide)
        frm_kernel_cast(ctx, &totals, out);
}
