/* What a regression says about each row. */
#include "stats/regression.h"

#include "base/stoppable.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { BLOCK_ROWS = 248 }; /* not a power of two, so that columns do not share cache sets */

typedef struct {
    const frm_context *ctx;
    const frm_design *design;
    const frm_solution *solution;
    int size;
    double deviation;
    /* [size, BLOCK_ROWS]: columns of the design, and then of its product with the root */
    double *block;
    /* [size, size], lower triangle: the middle of the sandwich, in those coordinates */
    double *meat;
} pass;

static double *column_of(const pass *p, int column) {
    return p->block + column * BLOCK_ROWS;
}

static void load_block(const pass *p, int64_t start, int count) {
    int first = p->design->intercept, columns = p->size - first;
    const double *x = (const double *)p->design->x->data + start * columns;
    for (int i = 0; first && i < count; i++)
        p->block[i] = 1;
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < count; i++)
            column_of(p, first + j)[i] = x[i * columns + j];
}

/* The root is upper triangular, so the product can be taken in place, from the last column back. */
static void whiten_block(const pass *p, int count, double *reach) {
    for (int j = p->size - 1; j >= 0 && !frm_stopping(p->ctx); j--) {
        double *column = column_of(p, j), diagonal = p->solution->root[j * p->size + j];
        for (int i = 0; i < count; i++)
            column[i] *= diagonal;
        cblas_dgemv(CblasColMajor, CblasNoTrans, count, j, 1, p->block, BLOCK_ROWS,
                    p->solution->root + j, p->size, 1, column, 1);
        for (int i = 0; i < count; i++)
            reach[i] += column[i] * column[i];
    }
}

double frm_solution_deviation(const frm_solution *solution) {
    int64_t spare = solution->rows - solution->rank;
    return spare > 0 ? solution->residual_length / sqrt((double)spare) : NAN;
}

static void add_to_meat(const pass *p, int64_t start, int count, const double *residuals,
                        const double *reach) {
    double pull[BLOCK_ROWS];
    for (int i = 0; i < count; i++) {
        double spread = p->design->spreads ? p->design->spreads[start + i] : 1;
        pull[i] = frm_row_pull(residuals[i], p->deviation, spread, reach[i]);
    }
    for (int j = 0; j < p->size && !frm_stopping(p->ctx); j++) {
        for (int i = 0; i < count; i++)
            column_of(p, j)[i] *= pull[i];
        cblas_dgemv(CblasColMajor, CblasTrans, count, j + 1, 1, p->block, BLOCK_ROWS,
                    column_of(p, j), 1, 1, p->meat + j * p->size, 1);
    }
}

static void examine_block(const pass *p, int64_t start, int count, const frm_row_results *results) {
    double residuals[BLOCK_ROWS], reach[BLOCK_ROWS] = {0};
    size_t bytes = (size_t)count * sizeof(double);
    load_block(p, start, count);
    memcpy(residuals, (const double *)p->design->y->data + start, bytes);
    cblas_dgemv(CblasColMajor, CblasNoTrans, count, p->size, -1, p->block, BLOCK_ROWS,
                p->solution->coefficients, 1, 1, residuals, 1);
    whiten_block(p, count, reach);
    if (results->residuals)
        memcpy(results->residuals + start, residuals, bytes);
    if (results->reach)
        memcpy(results->reach + start, reach, bytes);
    if (p->meat)
        add_to_meat(p, start, count, residuals, reach);
}

/* Each row of the root is scaled to length 1 first, so that no square overflows. */
static double standard_error(const pass *p, int index) {
    const double *row = p->solution->root + index * p->size;
    double length = cblas_dnrm2(p->size, row, 1), variance = 0;
    if (length == 0 || isnan(p->deviation))
        return NAN;
    for (int i = 0; p->deviation > 0 && i < p->size; i++)
        for (int j = 0; j <= i; j++)
            variance +=
                (i == j ? 1 : 2) * row[i] / length * p->meat[i * p->size + j] * (row[j] / length);
    return p->deviation * length * sqrt(fmax(variance, 0));
}

frm_status frm_examine_rows(frm_context *ctx, const frm_design *design,
                            const frm_solution *solution, const frm_row_results *results) {
    int64_t rows = design->x->shape.dims[0];
    pass p = {ctx, design, solution, frm_design_size(design), frm_solution_deviation(solution)};
    bool robust = results->standard_errors && p.size > 0;
    p.block = frm_allocate_zeroed(
        ctx, (size_t)(BLOCK_ROWS + (robust ? p.size : 0)) * (size_t)p.size + 1, sizeof(double));
    if (!p.block)
        return FRM_ERROR_MEMORY;
    p.meat = robust ? p.block + BLOCK_ROWS * p.size : NULL;
    bool is_tall = frm_is_tall(design);
    frm_status status = is_tall ? frm_tall_examine(ctx, design, solution, results, p.meat) : FRM_OK;
    for (int64_t start = 0; !is_tall && start < rows && !frm_stopping(ctx); start += BLOCK_ROWS)
        examine_block(&p, start, (int)FRM_MIN(rows - start, BLOCK_ROWS), results);
    for (int j = 0; robust && j < p.size && !frm_stopping(ctx); j++)
        results->standard_errors[j] = standard_error(&p, j);
    frm_free(p.block);
    return status ? status : frm_check_cancel(ctx);
}

frm_status frm_slope_part(frm_context *ctx, const frm_array *x, double *scales, double *q) {
    int64_t rows = x->shape.dims[0], columns = x->shape.dims[1], varying = 0;
    double *peaks = frm_allocate_zeroed(ctx, 3 * (size_t)columns + 1, sizeof(double));
    if (!peaks)
        return FRM_ERROR_MEMORY;
    double *changes = peaks + columns, *squares = changes + columns;
    const double *first = x->data, *end = first + rows * columns;
    for (const double *row = first; row < end && !frm_stopping(ctx); row += columns) {
        for (int64_t j = 0; j < columns; j++) {
            peaks[j] = FRM_MAX(peaks[j], fabs(row[j]));
            changes[j] = FRM_MAX(changes[j], fabs(row[j] - first[j]));
        }
    }
    for (int64_t j = 0; j < columns; j++) {
        scales[j] = changes[j] > 1e-12 * peaks[j] ? 1 / peaks[j] : 0;
        varying += scales[j] > 0;
    }
    for (const double *row = first; row < end && !frm_stopping(ctx); row += columns)
        for (int64_t j = 0; j < columns; j++)
            squares[j] += row[j] * scales[j] * (row[j] * scales[j]);
    for (int64_t j = 0; j < columns; j++)
        scales[j] *= scales[j] > 0 ? sqrt((double)rows / (squares[j] * (double)varying)) : 0;
    frm_free(peaks);
    return frm_reach(ctx, x, &(frm_array){FRM_F64, {1, {columns}}, scales}, q);
}
