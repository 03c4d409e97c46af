/* Weighted linear regression, and the noise model of adaptive FRM. docs/mathematics.md has the
 * definitions. Memory beyond the arguments does not grow with the number of rows, except where
 * noted. */
#ifndef FRM_STATS_H
#define FRM_STATS_H

#include "frm/tensor.h"

/* Each array is the caller's, and may be NULL. */
typedef struct {
    double *residuals;       /* [rows] */
    double *reach;           /* [rows]: |x T|^2, which is the leverage times the row's spread */
    double *standard_errors; /* [size]: HC3, valid whatever the true spreads; NaN if unknown */
} frm_row_results;

/* `solution` is frm_solve_design's, with its root. The design is in f64. */
frm_status frm_examine_rows(frm_context *ctx, const frm_design *design,
                            const frm_solution *solution, const frm_row_results *results);

/* The slope part of the noise: q_i = sum over j of (x_ij * scales_j)^2 for x [rows, columns] in
 * f64. A constant column has scale 0, and q has mean 1 unless all are constant. */
frm_status frm_slope_part(frm_context *ctx, const frm_array *x, double *scales, double *q);

/* All in f64. Row i stands for the K + 1 numbers ((1, x_i) transform, target_i) * weight_i. */
typedef struct {
    const frm_array *x;         /* [rows, columns] */
    const frm_array *transform; /* [1 + columns, K], with K at least 1 */
    const double *targets;      /* [rows] */
    const double *weights;      /* [rows], or NULL for 1 */
    const double *groups;       /* [rows], each from 1 */
} frm_grouped_rows;

/* Each group's sums of the products of those numbers, into `products`: [groups, K + 1, K + 1]. */
frm_status frm_group_products(frm_context *ctx, const frm_grouped_rows *rows,
                              const frm_array *products);

enum { FRM_NOISE_OFFSET, FRM_NOISE_FUNCTION, FRM_NOISE_SLOPE, FRM_NOISE_PARTS };

typedef struct {
    const double *function, *slope; /* given: [rows], each with mean about 1 */
    double shares[FRM_NOISE_PARTS];
    double *spreads; /* [rows], the caller's: the parts mixed by the shares */
} frm_noise;

/* Finds the shares that maximize the restricted likelihood, with at least 0.001 for the offset,
 * and the solution under them. A design without columns gives the plain likelihood of y. It must
 * leave some residual, and its own spreads are ignored. Takes two more values for each row. */
frm_status frm_fit_noise(frm_context *ctx, const frm_design *design, frm_noise *noise,
                         frm_solution *solution);

#endif
