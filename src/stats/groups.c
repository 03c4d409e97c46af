/* All that a fit with groups needs to know about the rows. They are visited group by group, since
 * the sums of thousands of groups do not fit in the cache. */
#include "stats/groups.h"

#include "base/arena.h"
#include "base/parallel.h"
#include "base/stoppable.h"

#include <cblas.h>
#include <string.h>

enum { BLOCK_ROWS = 128, PIECE_ROWS = 64 * BLOCK_ROWS, AHEAD = 16, LINE = 8 };

typedef struct {
    const frm_grouped_rows *rows;
    int inputs, size; /* of a row before and after the transform, each with its target */
    const frm_context *ctx;
    int64_t *order;  /* the rows, group by group */
    int64_t *ends;   /* of each group, in that order */
    double *scratch; /* [threads, BLOCK_ROWS, inputs + size] */
    double *sums;
} pass;

static int64_t group_of(const frm_grouped_rows *rows, int64_t row) {
    return (int64_t)rows->groups[row] - 1;
}

static frm_status check_groups(frm_context *ctx, const double *groups, int64_t rows,
                               int64_t count) {
    for (int64_t row = 0; row < rows; row++)
        if (!(groups[row] >= 1 && groups[row] <= (double)count))
            return frm_fail(ctx, FRM_ERROR_ARGUMENT, "row %lld is in none of the %lld groups",
                            (long long)row + 1, (long long)count);
    return FRM_OK;
}

/* A counting sort. NULL after an error. */
static int64_t *order_by_group(frm_arena *arena, pass *p, int64_t count) {
    const frm_grouped_rows *rows = p->rows;
    int64_t length = rows->x->shape.dims[0];
    int64_t *order = frm_arena_take(arena, (size_t)length, sizeof *order);
    int64_t *starts = frm_arena_take(arena, (size_t)count + 1, sizeof *starts);
    if (!order || !starts || check_groups(arena->ctx, rows->groups, length, count))
        return NULL;
    for (int64_t row = 0; row < length; row++)
        starts[group_of(rows, row) + 1]++;
    for (int64_t group = 0; group < count; group++)
        starts[group + 1] += starts[group];
    for (int64_t row = 0; row < length; row++)
        order[starts[group_of(rows, row)]++] = row;
    p->ends = starts;
    return order;
}

/* A group's rows lie anywhere, so each would be a wait for memory. As a function of its
 * own, this would be removed for having no effect. */
static inline __attribute__((always_inline)) void fetch_row(const frm_grouped_rows *rows,
                                                            int64_t row) {
    int64_t columns = rows->x->shape.dims[1];
    const double *x = (const double *)rows->x->data + row * columns;
    for (int64_t j = 0; j < columns + LINE - 1; j += LINE)
        __builtin_prefetch(x + FRM_MAX(FRM_MIN(j, columns - 1), 0));
    __builtin_prefetch(rows->targets + row);
    if (rows->weights)
        __builtin_prefetch(rows->weights + row);
}

/* `after` is [count, size], and `before` has room for [count, inputs]. */
static void transform_block(const pass *p, int64_t start, int count, double *before,
                            double *after) {
    const frm_grouped_rows *rows = p->rows;
    int columns = p->inputs - 1, kept = p->size - 1;
    for (int i = 0; i < count; i++) {
        int64_t row = p->order[start + i];
        fetch_row(rows, p->order[FRM_MIN(start + i + AHEAD, rows->x->shape.dims[0] - 1)]);
        const double *x = (const double *)rows->x->data + row * columns;
        double weight = rows->weights ? rows->weights[row] : 1;
        before[i * p->inputs] = weight;
        for (int j = 0; j < columns; j++)
            before[i * p->inputs + j + 1] = x[j] * weight;
        after[i * p->size + kept] = rows->targets[row] * weight;
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, kept, p->inputs, 1, before,
                p->inputs, rows->transform->data, kept, 0, after, p->size);
}

static int64_t group_at(const pass *p, int64_t place) {
    return group_of(p->rows, p->order[place]);
}

static void add_block(const pass *p, int64_t start, int count, const double *after) {
    for (int first = 0, end = 0; first < count; first = end) {
        int64_t group = group_at(p, start + first);
        end = (int)FRM_MIN(p->ends[group] - start, count);
        const double *run = after + first * p->size;
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, p->size, p->size, end - first, 1, run,
                    p->size, run, p->size, 1, p->sums + group * p->size * p->size, p->size);
    }
}

/* Takes the groups that begin in the range, each whole. */
static void add_groups(void *argument, int64_t first, int64_t end, int worker) {
    const pass *p = argument;
    double *before = p->scratch + (size_t)worker * BLOCK_ROWS * (size_t)(p->inputs + p->size);
    double *after = before + BLOCK_ROWS * p->inputs;
    first = first > 0 ? p->ends[group_at(p, first - 1)] : 0;
    end = p->ends[group_at(p, end - 1)];
    for (int64_t start = first; start < end && !frm_stopping(p->ctx); start += BLOCK_ROWS) {
        int count = (int)FRM_MIN(end - start, BLOCK_ROWS);
        transform_block(p, start, count, before, after);
        add_block(p, start, count, after);
    }
}

frm_status frm_group_products(frm_context *ctx, const frm_grouped_rows *rows,
                              const frm_array *products) {
    int64_t count = products->shape.dims[0];
    frm_arena arena = {.ctx = ctx};
    pass p = {rows, (int)rows->x->shape.dims[1] + 1, (int)products->shape.dims[1], ctx};
    p.sums = products->data;
    p.scratch =
        frm_arena_take(&arena, (size_t)frm_threads(ctx) * BLOCK_ROWS * (size_t)(p.inputs + p.size),
                       sizeof(double));
    p.order = p.scratch ? order_by_group(&arena, &p, count) : NULL;
    memset(p.sums, 0, (size_t)count * (size_t)p.size * (size_t)p.size * sizeof(double));
    if (p.order)
        frm_parallel_ranges(ctx, rows->x->shape.dims[0], PIECE_ROWS, add_groups, &p);
    frm_arena_clear(&arena);
    return p.order ? frm_check_cancel(ctx) : frm_error_status(ctx);
}

static double dot(const double *a, const double *b, int64_t count) {
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (int64_t j = 0; j < count; j++)
        total += a[j] * b[j];
    return total;
}

frm_status frm_group_apply(frm_context *ctx, const frm_array *x, const double *groups,
                           const frm_array *own, double *out) {
    int64_t rows = x->shape.dims[0], size = x->shape.dims[1];
    bool is_square = own->shape.rank == 3;
    frm_status status = check_groups(ctx, groups, rows, own->shape.dims[0]);
    for (int64_t row = 0; !status && row < rows && !frm_stopping(ctx); row++) {
        const double *values = (const double *)x->data + row * size;
        const double *entry =
            (const double *)own->data + ((int64_t)groups[row] - 1) * size * (is_square ? size : 1);
        double total = is_square ? 0 : dot(entry, values, size);
        for (int64_t i = 0; is_square && i < size; i++)
            total += dot(entry + i * size, values, size) * values[i];
        out[row] = total;
    }
    return status ? status : frm_check_cancel(ctx);
}

frm_status frm_group_sums(frm_context *ctx, const frm_array *x, const double *groups,
                          const double *factors, const frm_array *sums) {
    int64_t rows = x->shape.dims[0], columns = x->shape.dims[1];
    frm_status status = check_groups(ctx, groups, rows, sums->shape.dims[0]);
    memset(sums->data, 0, frm_array_bytes(sums));
    for (int64_t row = 0; !status && row < rows && !frm_stopping(ctx); row++) {
        const double *values = (const double *)x->data + row * columns;
        double *own = (double *)sums->data + ((int64_t)groups[row] - 1) * (columns + 1),
               factor = factors[row];
        own[0] += factor;
#pragma omp simd
        for (int64_t j = 0; j < columns; j++)
            own[j + 1] += values[j] * factor;
    }
    return status ? status : frm_check_cancel(ctx);
}
