/* All that a fit with groups needs to know about the rows. They are visited group by group, since
 * the sums of thousands of groups do not fit in the cache. */
#include "frm/stats.h"

#include "base/arena.h"
#include "base/stoppable.h"

#include <cblas.h>
#include <string.h>

enum { BLOCK_ROWS = 128 };

typedef struct {
    const frm_grouped_rows *rows;
    int inputs, size; /* of a row before and after the transform, each with its target */
    double *before, *after, *sums;
} pass;

static int64_t group_of(const frm_grouped_rows *rows, int64_t row) {
    return (int64_t)rows->groups[row] - 1;
}

/* A counting sort. NULL after an error. */
static int64_t *order_by_group(frm_arena *arena, const frm_grouped_rows *rows, int64_t count) {
    int64_t length = rows->x->shape.dims[0];
    int64_t *order = frm_arena_take(arena, (size_t)length, sizeof *order);
    int64_t *starts = frm_arena_take(arena, (size_t)count + 1, sizeof *starts);
    if (!order || !starts)
        return NULL;
    for (int64_t row = 0; row < length; row++) {
        if (!(rows->groups[row] >= 1 && rows->groups[row] <= (double)count)) {
            frm_set_error(arena->ctx, FRM_ERROR_ARGUMENT, "row %lld is in none of the %lld groups",
                          (long long)row + 1, (long long)count);
            return NULL;
        }
        starts[group_of(rows, row) + 1]++;
    }
    for (int64_t group = 0; group < count; group++)
        starts[group + 1] += starts[group];
    for (int64_t row = 0; row < length; row++)
        order[starts[group_of(rows, row)]++] = row;
    return order;
}

static void transform_block(const pass *p, const int64_t *order, int count) {
    const frm_grouped_rows *rows = p->rows;
    int columns = p->inputs - 1, kept = p->size - 1;
    for (int i = 0; i < count; i++) {
        const double *x = (const double *)rows->x->data + order[i] * columns;
        double weight = rows->weights ? rows->weights[order[i]] : 1;
        double *before = p->before + i * p->inputs;
        before[0] = weight;
        for (int j = 0; j < columns; j++)
            before[j + 1] = x[j] * weight;
        p->after[i * p->size + kept] = rows->targets[order[i]] * weight;
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, kept, p->inputs, 1, p->before,
                p->inputs, rows->transform->data, kept, 0, p->after, p->size);
}

static void add_block(const pass *p, const int64_t *order, int count) {
    for (int first = 0, end = 0; first < count; first = end) {
        int64_t group = group_of(p->rows, order[first]);
        while (end < count && group_of(p->rows, order[end]) == group)
            end++;
        const double *run = p->after + first * p->size;
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, p->size, p->size, end - first, 1, run,
                    p->size, run, p->size, 1, p->sums + group * p->size * p->size, p->size);
    }
}

frm_status frm_group_products(frm_context *ctx, const frm_grouped_rows *rows,
                              const frm_array *products) {
    int64_t length = rows->x->shape.dims[0], count = products->shape.dims[0];
    frm_arena arena = {.ctx = ctx};
    pass p = {rows, (int)rows->x->shape.dims[1] + 1, (int)products->shape.dims[1]};
    p.sums = products->data;
    p.before = frm_arena_take(&arena, (size_t)BLOCK_ROWS * (size_t)p.inputs, sizeof(double));
    p.after = frm_arena_take(&arena, (size_t)BLOCK_ROWS * (size_t)p.size, sizeof(double));
    const int64_t *order = p.before && p.after ? order_by_group(&arena, rows, count) : NULL;
    memset(p.sums, 0, (size_t)count * (size_t)p.size * (size_t)p.size * sizeof(double));
    for (int64_t start = 0; order && start < length && !frm_stopping(ctx); start += BLOCK_ROWS) {
        int block = (int)FRM_MIN(length - start, BLOCK_ROWS);
        transform_block(&p, order + start, block);
        add_block(&p, order + start, block);
    }
    frm_arena_clear(&arena);
    return order ? frm_check_cancel(ctx) : frm_error_status(ctx);
}
