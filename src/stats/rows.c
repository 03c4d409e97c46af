/* What a regression says about each row. */
#include "frm/stats.h"

#include "base/context.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { BLOCK_ROWS = 256 };

/* A row this near to leverage 1 is fitted exactly, and says nothing about its own noise. */
#define EXACTLY_FITTED 1e-8

typedef struct {
    const frm_design *design;
    const frm_solution *solution;
    int size;
    double deviation;
    double *block; /* [BLOCK_ROWS, size]: rows of the design times the root */
    double *meat;  /* [size, size]: the middle of the sandwich, in those coordinates */
} pass;

static void whiten_block(const pass *p, const double *x, int count) {
    int first = p->design->intercept, columns = p->size - first;
    const double *root = p->solution->root;
    if (columns > 0)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, p->size, columns, 1, x,
                    columns, root + first * p->size, p->size, 0, p->block, p->size);
    else
        memset(p->block, 0, (size_t)(count * p->size) * sizeof(double));
    for (int i = 0; first && i < count; i++)
        for (int j = 0; j < p->size; j++)
            p->block[i * p->size + j] += root[j];
}

static void examine_block(const pass *p, int64_t start, int count, const frm_row_results *results) {
    int first = p->design->intercept, columns = p->size - first;
    const double *x = (const double *)p->design->x->data + start * columns;
    const double *y = p->design->y->data, *coefficients = p->solution->coefficients;
    whiten_block(p, x, count);
    for (int i = 0; i < count; i++, x += columns) {
        double *z = p->block + i * p->size, reach = 0;
        double residual = y[start + i] - (first ? coefficients[0] : 0);
        for (int j = 0; j < columns; j++)
            residual -= x[j] * coefficients[first + j];
        for (int j = 0; j < p->size; j++)
            reach += z[j] * z[j];
        if (results->residuals)
            results->residuals[start + i] = residual;
        if (results->reach)
            results->reach[start + i] = reach;
        if (!p->meat)
            continue;
        double spread = p->design->spreads ? p->design->spreads[start + i] : 1;
        double pull = spread <= 0 ? 0
                      : spread - reach < EXACTLY_FITTED * spread
                          ? 1 / sqrt(spread)
                          : residual / p->deviation / (spread - reach);
        for (int j = 0; j < p->size; j++)
            z[j] *= pull;
    }
    if (p->meat)
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, p->size, p->size, count, 1, p->block,
                    p->size, p->block, p->size, 1, p->meat, p->size);
}

/* Each row of the root is scaled to length 1 first, so that no square overflows. */
static double standard_error(const pass *p, int index) {
    const double *row = p->solution->root + index * p->size;
    double length = cblas_dnrm2(p->size, row, 1), variance = 0;
    if (length == 0 || isnan(p->deviation))
        return NAN;
    for (int i = 0; p->deviation > 0 && i < p->size; i++)
        for (int j = 0; j < p->size; j++)
            variance += row[i] / length * p->meat[i * p->size + j] * (row[j] / length);
    return p->deviation * length * sqrt(fmax(variance, 0));
}

frm_status frm_examine_rows(frm_context *ctx, const frm_design *design,
                            const frm_solution *solution, const frm_row_results *results) {
    int64_t rows = design->x->shape.dims[0], spare = solution->rows - solution->rank;
    pass p = {design, solution, frm_design_size(design),
              spare > 0 ? solution->residual_length / sqrt((double)spare) : NAN};
    bool robust = results->standard_errors && p.size > 0;
    p.block = frm_allocate_zeroed(
        ctx, (size_t)(BLOCK_ROWS + (robust ? p.size : 0)) * (size_t)p.size + 1, sizeof(double));
    if (!p.block)
        return FRM_ERROR_MEMORY;
    p.meat = robust ? p.block + BLOCK_ROWS * p.size : NULL;
    frm_status status = FRM_OK;
    for (int64_t start = 0; !status && start < rows; start += BLOCK_ROWS) {
        examine_block(&p, start, (int)FRM_MIN(rows - start, BLOCK_ROWS), results);
        status = frm_check_cancel(ctx);
    }
    for (int j = 0; robust && j < p.size; j++)
        results->standard_errors[j] = standard_error(&p, j);
    frm_free(p.block);
    return status;
}

frm_status frm_slope_part(frm_context *ctx, const frm_array *x, double *scales, double *q) {
    int64_t rows = x->shape.dims[0], columns = x->shape.dims[1], varying = 0;
    double *peaks = frm_allocate_zeroed(ctx, 3 * (size_t)columns + 1, sizeof(double));
    if (!peaks)
        return FRM_ERROR_MEMORY;
    double *changes = peaks + columns, *squares = changes + columns;
    const double *first = x->data, *end = first + rows * columns;
    for (const double *row = first; row < end; row += columns) {
        for (int64_t j = 0; j < columns; j++) {
            peaks[j] = FRM_MAX(peaks[j], fabs(row[j]));
            changes[j] = FRM_MAX(changes[j], fabs(row[j] - first[j]));
        }
    }
    for (int64_t j = 0; j < columns; j++) {
        scales[j] = changes[j] > 1e-12 * peaks[j] ? 1 / peaks[j] : 0;
        varying += scales[j] > 0;
    }
    for (const double *row = first; row < end; row += columns)
        for (int64_t j = 0; j < columns; j++)
            squares[j] += row[j] * scales[j] * (row[j] * scales[j]);
    for (int64_t j = 0; j < columns; j++)
        scales[j] *= scales[j] > 0 ? sqrt((double)rows / (squares[j] * (double)varying)) : 0;
    for (int64_t i = 0; i < rows; i++) {
        double total = 0;
        for (int64_t j = 0; j < columns; j++)
            total += first[i * columns + j] * scales[j] * (first[i * columns + j] * scales[j]);
        q[i] = total;
    }
    frm_free(peaks);
    return FRM_OK;
}
