/* Regression on many rows of few columns, by passes that the threads share.
 *
 * Sums of products are quicker than QR, but lose digits unless the columns are nearly orthogonal.
 * So QR on a sample of the rows first gives coordinates in which they are. If the sums show that
 * the sample misled, as when it lacks a rare category, QR takes all the rows after all. */
#include "stats/regression.h"

#include "base/parallel.h"
#include "base/stoppable.h"
#include "stats/tiles.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum {
    LEAST_ROWS = 16384,
    SAMPLE_ROWS = 1024,
    MOST_WIDTH = 48,
    LINE = 8 /* values in the cache */
};

#define WORST_CONDITION 1e4 /* of the sums: they may lose four digits */
#define LEAST_MISFIT 1e-6   /* of the target's length: a closer fit is left to QR */

/* Any target counts as a last column, and `width` is then one more than the design's size. */
typedef struct {
    const frm_context *ctx;
    const frm_design *design;
    int width;
    const double *upper; /* [width, width]: what the rows are multiplied by */
    double *sums;        /* [pieces, width * width + EXTRA_SUMS] */
    const frm_row_results *results;
    double deviation;
} pass;

enum { LOG_SPREADS, COUNTED_ROWS, EXTRA_SUMS };

bool frm_is_tall(const frm_design *design) {
    const frm_array *x = design->x;
    int size = x->shape.rank == 2 && x->shape.dims[1] < MOST_WIDTH ? frm_design_size(design) : 0;
    const frm_array *y = design->y;
    if (y && (y->dtype != FRM_F64 || frm_shape_count(&y->shape) != x->shape.dims[0]))
        return false;
    return size > 0 && size < MOST_WIDTH && x->shape.dims[0] >= LEAST_ROWS && x->dtype == FRM_F64;
}

static size_t sums_length(const pass *p) {
    return (size_t)p->width * (size_t)p->width + EXTRA_SUMS;
}

static double *sums_from(const pass *p, int64_t row) {
    return p->sums + (size_t)(row / FRM_PIECE_ROWS) * sums_length(p);
}

/* Rows past `count` are zeros. */
static void load_tile(const pass *p, int64_t start, int count, frm_column *tile) {
    int first = p->design->intercept, columns = (int)p->design->x->shape.dims[1];
    const double *x = (const double *)p->design->x->data + start * columns;
    int ahead = start + 2 * count <= p->design->x->shape.dims[0] ? count * columns : 0;
    if (count < FRM_TILE_ROWS)
        memset(tile, 0, (size_t)p->width * sizeof *tile);
    for (int i = 0; first && i < count; i++)
        tile[0].of[i] = 1;
    for (int j = 0; j < columns; j++) {
        for (int i = 0; i < count; i += LINE) /* the next tile arrives while this one is in use */
            __builtin_prefetch(x + ahead + j * count + i);
        for (int i = 0; i < count; i++)
            tile[first + j].of[i] = x[i * columns + j];
    }
    if (p->design->y)
        memcpy(tile[p->width - 1].of, (const double *)p->design->y->data + start,
               (size_t)count * sizeof(double));
    frm_tile_transform(p->ctx, tile, p->width, p->upper);
}

/* Leaves the sums of all pieces in the first one's place. */
static frm_status run_pass(frm_context *ctx, pass *p, frm_range_task *task) {
    int64_t rows = p->design->x->shape.dims[0];
    size_t pieces = (size_t)frm_count_pieces(rows), length = sums_length(p);
    p->sums = frm_allocate_zeroed(ctx, pieces * length, sizeof(double));
    if (!p->sums)
        return FRM_ERROR_MEMORY;
    frm_parallel_ranges(ctx, rows, FRM_PIECE_ROWS, task, p);
    for (size_t piece = 1; piece < pieces; piece++)
        for (size_t k = 0; k < length; k++)
            p->sums[k] += p->sums[piece * length + k];
    return frm_check_cancel(ctx);
}

static void weigh_tile(const pass *p, int64_t start, int count, frm_column *weights,
                       double *extra) {
    const double *spreads = p->design->spreads;
    frm_column counted, logs;
    int left_out = 0;
    for (int i = 0; i < count; i++) {
        double spread = spreads ? spreads[start + i] : 1;
        counted.of[i] = spread <= 0 ? 1 : spread;
        weights->of[i] = spread <= 0 ? 0 : 1 / counted.of[i];
    }
    for (int i = 0; spreads && i < count; i++)
        left_out += spreads[start + i] <= 0;
    extra[COUNTED_ROWS] += count - left_out;
    if (!spreads)
        return;
    const frm_loops *loops = frm_loops_for(p->ctx, FRM_F64);
    loops->apply[FRM_FN_LOG](count, logs.of, counted.of, NULL, NULL);
    extra[LOG_SPREADS] += loops->sum(count, logs.of);
}

static void sum_products(void *argument, int64_t first, int64_t end, int worker) {
    const pass *p = argument;
    double *sums = sums_from(p, first);
    frm_column tile[MOST_WIDTH], weights = {{0}};
    (void)worker;
    for (int64_t start = first; start < end; start += FRM_TILE_ROWS) {
        int count = (int)FRM_MIN(end - start, FRM_TILE_ROWS);
        load_tile(p, start, count, tile);
        weigh_tile(p, start, count, &weights, sums + p->width * p->width);
        frm_tile_products(p->ctx, tile, p->width, &weights, sums);
    }
}

/* `upper` gets the root, and beside it the weights that give each row's residual over `unit`. */
static void write_upper(const frm_solution *solution, int size, double unit, double *upper) {
    int width = size + 1;
    memset(upper, 0, (size_t)(width * width) * sizeof *upper);
    for (int i = 0; i < size; i++) {
        memcpy(upper + i * width, solution->root + i * size, (size_t)size * sizeof *upper);
        upper[i * width + size] = -solution->coefficients[i] / unit;
    }
    upper[width * width - 1] = 1 / unit;
}

frm_status frm_sample_design(frm_arena *arena, const frm_design *design,
                             frm_design_sample *sample) {
    int64_t rows = design->x->shape.dims[0], columns = design->x->shape.dims[1];
    int64_t count = sample->count;
    double *x = frm_arena_take(arena, (size_t)(count * (columns + 2)), sizeof(double));
    if (!x)
        return FRM_ERROR_MEMORY;
    double *y = x + count * columns, *spreads = y + count;
    for (int64_t i = 0; i < count; i++) {
        int64_t row = frm_sampled_row(rows, count, i);
        memcpy(x + i * columns, (const double *)design->x->data + row * columns,
               (size_t)columns * sizeof *x);
        y[i] = ((const double *)design->y->data)[row];
        spreads[i] = design->spreads ? design->spreads[row] : 1;
    }
    sample->x = (frm_array){FRM_F64, {2, {count, columns}}, x};
    sample->y = (frm_array){FRM_F64, {1, {count}}, y};
    sample->design = (frm_design){&sample->x, &sample->y, design->intercept, spreads};
    return FRM_OK;
}

/* Sets *found if the sample's columns and target are independent. */
static frm_status find_coordinates(frm_context *ctx, const frm_design *design, double *upper,
                                   bool *found) {
    double coefficients[MOST_WIDTH], root[MOST_WIDTH * MOST_WIDTH];
    frm_solution rough = {coefficients, NULL, root};
    frm_design_sample sample = {SAMPLE_ROWS};
    frm_arena arena = {.ctx = ctx};
    frm_status status = frm_sample_design(&arena, design, &sample);
    if (!status)
        status = frm_solve_design(ctx, &sample.design, &rough);
    frm_arena_clear(&arena);
    int size = frm_design_size(design);
    *found =
        !status && rough.rank == size && rough.residual_length > LEAST_MISFIT * rough.target_length;
    if (*found)
        write_upper(&rough, size, rough.residual_length, upper);
    return status;
}

/* Replaces the lower triangle of `sums` by an upper one, U with U'U the same. False if that is not
 * accurate. */
static bool factor_sums(double *sums, int width) {
    double factor[MOST_WIDTH * MOST_WIDTH], inverse[MOST_WIDTH * MOST_WIDTH], condition = 0;
    size_t bytes = (size_t)(width * width) * sizeof *sums;
    memcpy(factor, sums, bytes); /* read by columns, it is an upper triangle */
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', width, factor, width))
        return false;
    memcpy(inverse, factor, bytes);
    if (LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', width, inverse, width))
        return false;
    for (int i = 0; i < width; i++)
        condition += sums[i * width + i] * inverse[i * width + i];
    for (int i = 0; i < width; i++)
        for (int j = 0; j < width; j++)
            sums[i * width + j] = j >= i ? factor[j * width + i] : 0;
    return condition <= WORST_CONDITION;
}

/* The triangle's few rows have the same products as all the weighted ones, so QR on them gives the
 * same solution, and drops the same columns. */
static frm_status solve_triangle(frm_context *ctx, const pass *p, frm_solution *solution) {
    int width = p->width, size = width - 1, first = p->design->intercept;
    double x[MOST_WIDTH * MOST_WIDTH], y[MOST_WIDTH], *triangle = p->sums;
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, width, width, 1,
                p->upper, width, triangle, width);
    for (int i = 0; i < width; i++) {
        memcpy(x + i * size, triangle + i * width, (size_t)size * sizeof *x);
        y[i] = triangle[i * width + size];
    }
    const frm_array columns = {FRM_F64, {2, {width, size}}, x}, target = {FRM_F64, {1, {width}}, y};
    frm_status status = frm_solve_design(ctx, &(frm_design){&columns, &target}, solution);
    if (status)
        return status;
    const double *extra = p->sums + width * width;
    solution->rows = (int64_t)extra[COUNTED_ROWS];
    solution->deviance +=
        2 * (extra[COUNTED_ROWS] - width) * log(solution->residual_length) + extra[LOG_SPREADS];
    for (int j = 0; solution->lengths && j < size; j++)
        solution->lengths[j] = cblas_dnrm2(size - first, x + first * size + j, size);
    return FRM_OK;
}

frm_status frm_tall_solve(frm_context *ctx, const frm_design *design, frm_solution *solution) {
    double upper[MOST_WIDTH * MOST_WIDTH];
    pass p = {ctx, design, frm_design_size(design) + 1, upper};
    bool found = false;
    frm_status status = find_coordinates(ctx, design, upper, &found);
    if (found)
        status = run_pass(ctx, &p, sum_products);
    if (!status)
        status = found && factor_sums(p.sums, p.width) ? solve_triangle(ctx, &p, solution)
                                                       : frm_solve_design(ctx, design, solution);
    frm_free(p.sums);
    return status;
}

static void examine_tiles(void *argument, int64_t first, int64_t end, int worker) {
    const pass *p = argument;
    const double *spreads = p->design->spreads;
    int size = frm_design_size(p->design);
    frm_column tile[MOST_WIDTH], reach, weights = {{0}};
    (void)worker;
    for (int64_t start = first; start < end; start += FRM_TILE_ROWS) {
        int count = (int)FRM_MIN(end - start, FRM_TILE_ROWS);
        load_tile(p, start, count, tile);
        frm_tile_squares(p->ctx, tile, size, &reach);
        if (p->results->residuals)
            memcpy(p->results->residuals + start, tile[size].of, (size_t)count * sizeof(double));
        if (p->results->reach)
            memcpy(p->results->reach + start, reach.of, (size_t)count * sizeof(double));
        if (!p->results->standard_errors)
            continue;
        for (int i = 0; i < count; i++) {
            double spread = spreads ? spreads[start + i] : 1;
            double pull = frm_row_pull(tile[size].of[i], p->deviation, spread, reach.of[i]);
            weights.of[i] = pull * pull;
        }
        frm_tile_products(p->ctx, tile, size, &weights, sums_from(p, first));
    }
}

frm_status frm_tall_examine(frm_context *ctx, const frm_design *design,
                            const frm_solution *solution, const frm_row_results *results,
                            double *meat) {
    int size = frm_design_size(design);
    double upper[MOST_WIDTH * MOST_WIDTH];
    pass p = {ctx, design, size + 1, upper, NULL, results, frm_solution_deviation(solution)};
    write_upper(solution, size, 1, upper);
    frm_status status = run_pass(ctx, &p, examine_tiles);
    if (!status && meat)
        memcpy(meat, p.sums, (size_t)(size * size) * sizeof *meat);
    frm_free(p.sums);
    return status;
}

frm_status frm_tall_reach(frm_context *ctx, const frm_design *design, const double *root,
                          double *reach) {
    pass p = {ctx, design, frm_design_size(design), root, NULL, &(frm_row_results){NULL, reach}};
    frm_parallel_ranges(ctx, design->x->shape.dims[0], FRM_PIECE_ROWS, examine_tiles, &p);
    return frm_check_cancel(ctx);
}
