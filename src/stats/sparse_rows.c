/* What a sparse regression says about each row: rows.c, for a root in two parts. */
#include "stats/regression.h"

#include "base/stoppable.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { BLOCK_ROWS = 64 };

typedef struct {
    const frm_sparse_fit *fit;
    const double *spreads;
    const frm_solution *solution;
    double deviation;
    double *number_roots; /* [numbers, width]: the numbers' rows of `shared` */
    double *block;        /* [BLOCK_ROWS, width]: rows of the design times `shared` */
    /* For standard errors, sums over the rows, each times its squared pull: */
    double *squares;     /* [size]: of the first factor's indicators, squared */
    double *sums;        /* [size, width]: of each column times `block` */
    double *number_sums; /* [numbers, width]: the numbers' rows of that, until the end */
} pass;

static double *row_of(double *matrix, int width, int row) {
    return matrix + (int64_t)row * width;
}

static void add_scaled(int count, double factor, const double *from, double *to) {
    cblas_daxpy(count, factor, from, 1, to, 1);
}

static double dot(int count, const double *a, const double *b) {
    return cblas_ddot(count, a, 1, b, 1);
}

static double residual_of(const pass *p, int64_t row) {
    const frm_sparse *d = p->fit->design;
    const double *coefficients = p->solution->coefficients;
    const int *marks = d->marks + row * d->factor_count;
    double residual = d->y[row];
    for (int k = 0; k < d->number_count; k++)
        residual -= d->numbers[row * d->number_count + k] * coefficients[d->number_columns[k]];
    for (int f = 0; f < d->factor_count; f++)
        if (marks[f] != FRM_NO_COLUMN)
            residual -= d->units[row] * coefficients[marks[f]];
    return residual;
}

/* Adds the indicators' part to the row's product with `shared`, and returns the row's reach. */
static double whiten_row(const pass *p, int64_t row, double *whitened) {
    const frm_sparse_fit *fit = p->fit;
    const frm_sparse *d = fit->design;
    const int *marks = d->marks + row * d->factor_count;
    for (int f = 0; f < d->factor_count; f++)
        if (marks[f] != FRM_NO_COLUMN)
            add_scaled(fit->width, d->units[row], row_of(fit->shared, fit->width, marks[f]),
                       whitened);
    double own = marks[0] == FRM_NO_COLUMN ? 0 : fit->own[marks[0]] * d->units[row];
    return own * own + dot(fit->width, whitened, whitened);
}

/* Leaves `whitened` times the squared pull. */
static void add_to_sums(const pass *p, int64_t row, double pull, double *whitened) {
    const frm_sparse *d = p->fit->design;
    const int *marks = d->marks + row * d->factor_count;
    int width = p->fit->width;
    for (int i = 0; i < width; i++)
        whitened[i] *= pull * pull;
    for (int f = 0; f < d->factor_count; f++)
        if (marks[f] != FRM_NO_COLUMN)
            add_scaled(width, d->units[row], whitened, row_of(p->sums, width, marks[f]));
    if (marks[0] != FRM_NO_COLUMN)
        p->squares[marks[0]] += pull * d->units[row] * (pull * d->units[row]);
}

static void examine_block(const pass *p, int64_t start, int count, const frm_row_results *results) {
    const frm_sparse *d = p->fit->design;
    int width = p->fit->width, numbers = d->number_count;
    const double *x = d->numbers + start * numbers;
    if (numbers > 0)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, width, numbers, 1, x, numbers,
                    p->number_roots, width, 0, p->block, width);
    else
        memset(p->block, 0, (size_t)count * (size_t)width * sizeof(double));
    for (int i = 0; i < count; i++) {
        int64_t row = start + i;
        double *whitened = row_of(p->block, width, i);
        double residual = residual_of(p, row), reach = whiten_row(p, row, whitened);
        double spread = p->spreads ? p->spreads[row] : 1;
        if (results->residuals)
            results->residuals[row] = residual;
        if (results->reach)
            results->reach[row] = reach;
        if (p->sums)
            add_to_sums(p, row, frm_row_pull(residual, p->deviation, spread, reach), whitened);
    }
    if (p->sums && numbers > 0)
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, numbers, width, count, 1, x, numbers,
                    p->block, width, 1, p->number_sums, width);
}

/* meat [width, width], the middle of the sandwich, is shared' sums. */
static void find_meat(const pass *p, double *meat) {
    const frm_sparse_fit *fit = p->fit;
    const frm_sparse *d = fit->design;
    int width = fit->width;
    for (int k = 0; k < d->number_count; k++)
        cblas_dcopy(width, row_of(p->number_sums, width, k), 1,
                    row_of(p->sums, width, d->number_columns[k]), 1);
    for (int j = 0; width > 0 && j < d->size && !frm_stopping(d->arena->ctx); j += BLOCK_ROWS)
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, width, width,
                    FRM_MIN(BLOCK_ROWS, d->size - j), 1, row_of(fit->shared, width, j), width,
                    row_of(p->sums, width, j), width, 1, meat, width);
}

/* Each row of the root is scaled to length 1 first, so that no square overflows. */
static void write_errors(const pass *p, const double *meat, int start, int count, double *errors) {
    const frm_sparse_fit *fit = p->fit;
    int width = fit->width;
    double *pulled = row_of(p->block, width, BLOCK_ROWS), lengths[BLOCK_ROWS];
    for (int i = 0; i < count; i++) {
        const double *root = row_of(fit->shared, width, start + i);
        lengths[i] = hypot(fit->own[start + i], cblas_dnrm2(width, root, 1));
        for (int k = 0; k < width; k++)
            row_of(p->block, width, i)[k] = lengths[i] > 0 ? root[k] / lengths[i] : 0;
    }
    if (width > 0)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, width, width, 1, p->block,
                    width, meat, width, 0, pulled, width);
    for (int i = 0, j = start; i < count; i++, j++) {
        const double *root = row_of(p->block, width, i);
        double own = fit->own[j] * (fit->own[j] / lengths[i]);
        double variance = dot(width, root, row_of(pulled, width, i));
        if (own > 0)
            variance +=
                own * (own * p->squares[j] + 2 * dot(width, root, row_of(p->sums, width, j)));
        errors[j] = lengths[i] > 0 ? p->deviation * lengths[i] * sqrt(fmax(variance, 0)) : NAN;
    }
}

frm_status frm_sparse_examine(const frm_sparse_fit *fit, const double *spreads,
                              const frm_solution *solution, const frm_row_results *results) {
    const frm_sparse *d = fit->design;
    frm_context *ctx = d->arena->ctx;
    int width = fit->width, numbers = d->number_count;
    bool robust = results->standard_errors;
    size_t height = (size_t)numbers + 2 * (size_t)BLOCK_ROWS;
    if (robust)
        height += (size_t)numbers + (size_t)d->size + (size_t)width;
    pass p = {fit, spreads, solution, frm_solution_deviation(solution)};
    p.squares = frm_allocate_zeroed(ctx, (size_t)d->size + height * (size_t)width, sizeof(double));
    if (!p.squares)
        return FRM_ERROR_MEMORY;
    p.number_roots = p.squares + d->size;
    p.block = row_of(p.number_roots, width, numbers);
    if (robust) {
        p.number_sums = row_of(p.block, width, 2 * BLOCK_ROWS);
        p.sums = row_of(p.number_sums, width, numbers);
    }
    for (int k = 0; k < numbers; k++)
        cblas_dcopy(width, row_of(fit->shared, width, d->number_columns[k]), 1,
                    row_of(p.number_roots, width, k), 1);
    for (int64_t start = 0; start < d->rows && !frm_stopping(ctx); start += BLOCK_ROWS)
        examine_block(&p, start, (int)FRM_MIN(d->rows - start, BLOCK_ROWS), results);
    if (robust) {
        double *meat = row_of(p.sums, width, d->size);
        find_meat(&p, meat);
        for (int j = 0; j < d->size && !frm_stopping(ctx); j += BLOCK_ROWS)
            write_errors(&p, meat, j, FRM_MIN(BLOCK_ROWS, d->size - j), results->standard_errors);
    }
    frm_free(p.squares);
    return frm_check_cancel(ctx);
}

void frm_sparse_write_root(const frm_sparse_fit *fit, double *root) {
    const frm_sparse *d = fit->design;
    int before = d->first_start, after = before + d->first_count;
    for (int j = 0; j < d->size && !frm_stopping(d->arena->ctx); j++) {
        double *row = row_of(root, d->size, j), *shared = row_of(fit->shared, fit->width, j);
        memcpy(row, shared, (size_t)before * sizeof *row);
        for (int k = before; k < after; k++)
            row[k] = k == j ? fit->own[j] : 0;
        memcpy(row + after, shared + before, (size_t)(d->size - after) * sizeof *row);
    }
}
