/* A regression that can be solved under any spreads, whether its design is dense or sparse. */
#ifndef FRM_STATS_REGRESSION_H
#define FRM_STATS_REGRESSION_H

#include "stats/sparse.h"

#include <math.h>

/* tall.c. Whether the design has so many rows and so few columns that the next two suit it. */
bool frm_is_tall(const frm_design *design);
/* As frm_solve_design. */
frm_status frm_tall_solve(frm_context *ctx, const frm_design *design, frm_solution *solution);
/* As frm_examine_rows, but for standard errors it only fills `meat`, as rows.c describes that. */
frm_status frm_tall_examine(frm_context *ctx, const frm_design *design,
                            const frm_solution *solution, const frm_row_results *results,
                            double *meat);

/* The reach alone, under a root that is an upper triangle. The design needs no y. */
frm_status frm_tall_reach(frm_context *ctx, const frm_design *design, const double *root,
                          double *reach);

/* One row from each of `count` equal stretches, at a place that follows no period of the table. */
static inline int64_t frm_sampled_row(int64_t rows, int64_t count, int64_t index) {
    int64_t stretch = rows / count;
    return index * rows / count +
           (int64_t)(((uint64_t)index * 0x9E3779B97F4A7C15U) >> 33) % stretch;
}

typedef struct {
    int64_t count; /* given; at most the rows */
    frm_array x, y;
    frm_design design; /* which points to those */
} frm_design_sample;

/* Copies those rows of a design in f64. */
frm_status frm_sample_design(frm_arena *arena, const frm_design *design, frm_design_sample *sample);

typedef struct {
    frm_context *ctx;
    frm_design design;      /* its spreads are those in use */
    frm_sparse_fit *sparse; /* if not NULL, it stands for the design's x and y */
} frm_regression;

static inline frm_status frm_regression_solve(const frm_regression *r, frm_solution *solution) {
    if (r->sparse)
        return frm_sparse_solve(r->sparse, r->design.spreads, solution);
    return frm_is_tall(&r->design) ? frm_tall_solve(r->ctx, &r->design, solution)
                                   : frm_solve_design(r->ctx, &r->design, solution);
}

static inline frm_status frm_regression_examine(const frm_regression *r,
                                                const frm_solution *solution,
                                                const frm_row_results *results) {
    return r->sparse ? frm_sparse_examine(r->sparse, r->design.spreads, solution, results)
                     : frm_examine_rows(r->ctx, &r->design, solution, results);
}

enum { FRM_MOST_NOISE_PARTS = 5 };

/* frm_noise, for any parts. The first is the offset, which is 1 in every row and needs no array. */
typedef struct {
    int count;
    const double *parts[FRM_MOST_NOISE_PARTS]; /* each [rows], with mean about 1 */
    double *spreads;                           /* [rows], the caller's */
    double shares[FRM_MOST_NOISE_PARTS];
} frm_mixture;

/* noise.c. As frm_fit_noise, but any spreads of the design, all above 0, multiply the mix. */
frm_status frm_regression_fit_noise(const frm_regression *regression, frm_mixture *noise,
                                    frm_solution *solution);

/* reach.c. |x_i root|^2 for each row, all in f64. `root` is a matrix with at least one column,
 * whose first row is an intercept's if it has one more than x has columns; or a vector, for a
 * diagonal. */
frm_status frm_reach(frm_context *ctx, const frm_array *x, const frm_array *root, double *reach);

/* rows.c. Of a row whose spread is 1; NaN without spare rows. */
double frm_solution_deviation(const frm_solution *solution);

/* A row this near to leverage 1 is fitted exactly, and says nothing about its own noise. */
#define FRM_EXACTLY_FITTED 1e-8

/* A row's factor in HC3's sandwich, before it is squared. */
static inline double frm_row_pull(double residual, double deviation, double spread, double reach) {
    if (spread <= 0)
        return 0;
    bool exact = spread - reach < FRM_EXACTLY_FITTED * spread;
    return exact ? 1 / sqrt(spread) : residual / deviation / (spread - reach);
}

#endif
