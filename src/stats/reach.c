/* The squared lengths of rows under a matrix, without ever holding their whole product. */
#include "stats/regression.h"

#include "base/parallel.h"
#include "base/stoppable.h"

#include <cblas.h>
#include <string.h>

enum { BLOCK_ROWS = 128, PIECE_ROWS = 32 * BLOCK_ROWS };

typedef struct {
    const frm_context *ctx;
    const double *x, *root;
    int columns, width;
    bool intercept;
    double *blocks; /* [threads, BLOCK_ROWS, width] */
    double *reach;
} pass;

static double sum_of_squares(const double *values, int count) {
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (int j = 0; j < count; j++)
        total += values[j] * values[j];
    return total;
}

static void reach_under_matrix(void *argument, int64_t first, int64_t end, int worker) {
    const pass *p = argument;
    double *block = p->blocks + (size_t)worker * BLOCK_ROWS * (size_t)p->width;
    for (int64_t start = first; start < end && !frm_stopping(p->ctx); start += BLOCK_ROWS) {
        int count = (int)FRM_MIN(end - start, BLOCK_ROWS);
        for (int i = 0; p->intercept && i < count; i++)
            memcpy(block + i * p->width, p->root, (size_t)p->width * sizeof *block);
        if (p->columns > 0)
            cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, p->width, p->columns, 1,
                        p->x + start * p->columns, p->columns, p->root + p->intercept * p->width,
                        p->width, p->intercept, block, p->width);
        for (int i = 0; i < count; i++)
            p->reach[start + i] = sum_of_squares(block + i * p->width, p->width);
    }
}

static void reach_under_diagonal(void *argument, int64_t first, int64_t end, int worker) {
    const pass *p = argument;
    (void)worker;
    for (int64_t row = first; row < end; row++) {
        const double *x = p->x + row * p->columns;
        double total = 0;
        for (int j = 0; j < p->columns; j++)
            total += x[j] * p->root[j] * (x[j] * p->root[j]);
        p->reach[row] = total;
    }
}

static bool is_upper_triangle(const frm_array *root) {
    int64_t size = root->shape.dims[0];
    bool is_upper = root->shape.dims[1] == size;
    for (int64_t i = 0; is_upper && i < size; i++)
        for (int64_t j = 0; j < i; j++)
            is_upper &= ((const double *)root->data)[i * size + j] == 0;
    return is_upper;
}

frm_status frm_reach(frm_context *ctx, const frm_array *x, const frm_array *root, double *reach) {
    int64_t rows = x->shape.dims[0];
    pass p = {ctx, x->data, root->data, (int)x->shape.dims[1], .reach = reach};
    if (root->shape.rank == 1) {
        frm_parallel_ranges(ctx, rows, PIECE_ROWS, reach_under_diagonal, &p);
        return frm_check_cancel(ctx);
    }
    p.width = (int)root->shape.dims[1];
    p.intercept = root->shape.dims[0] > p.columns;
    const frm_design design = {x, NULL, p.intercept};
    if (frm_is_tall(&design) && is_upper_triangle(root))
        return frm_tall_reach(ctx, &design, p.root, reach);
    p.blocks =
        frm_allocate(ctx, (size_t)frm_threads(ctx) * BLOCK_ROWS * (size_t)p.width, sizeof(double));
    if (!p.blocks)
        return FRM_ERROR_MEMORY;
    frm_parallel_ranges(ctx, rows, PIECE_ROWS, reach_under_matrix, &p);
    frm_free(p.blocks);
    return frm_check_cancel(ctx);
}
