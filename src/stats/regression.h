/* A regression that can be solved under any spreads, whether its design is dense or sparse. */
#ifndef FRM_STATS_REGRESSION_H
#define FRM_STATS_REGRESSION_H

#include "stats/sparse.h"

typedef struct {
    frm_context *ctx;
    frm_design design;      /* its spreads are those in use */
    frm_sparse_fit *sparse; /* if not NULL, it stands for the design's x and y */
} frm_regression;

static inline frm_status frm_regression_solve(const frm_regression *r, frm_solution *solution) {
    return r->sparse ? frm_sparse_solve(r->sparse, r->design.spreads, solution)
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

/* rows.c. Of a row whose spread is 1; NaN without spare rows. */
double frm_solution_deviation(const frm_solution *solution);
/* A row's factor in HC3's sandwich, before it is squared. */
double frm_row_pull(double residual, double deviation, double spread, double reach);

#endif
