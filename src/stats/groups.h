/* Rows in groups, beyond frm_group_products. All is in f64, and groups are numbered from 1. */
#ifndef FRM_STATS_GROUPS_H
#define FRM_STATS_GROUPS_H

#include "frm/stats.h"

/* groups.c. For each row of x [rows, Q], with M its group's entry of `own`: x M x' if that is
 * [groups, Q, Q], and x M if it is [groups, Q]. */
frm_status frm_group_apply(frm_context *ctx, const frm_array *x, const double *groups,
                           const frm_array *own, double *out);
/* Each group's sum of (1, x_i) * factors_i, into `sums`: [groups, 1 + columns]. */
frm_status frm_group_sums(frm_context *ctx, const frm_array *x, const double *groups,
                          const double *factors, const frm_array *sums);

/* group_algebra.c. A stack is [groups, N, N], each symmetric, and a root [N, K], with K from 1 to
 * N, and N up to this. */
enum { FRM_MOST_GROUP_COLUMNS = 24 };

typedef struct {
    double *corners;          /* [groups, N - 1, N - 1] */
    double *edges;            /* [groups, N]: the last rows */
    double *log_determinants; /* [groups], of I + R'P R */
} frm_weighed_groups;

/* P - P R (I + R'P R)^-1 R'P for each group's P. */
frm_status frm_group_weigh(frm_context *ctx, const frm_array *products, const frm_array *root,
                           const frm_weighed_groups *weighed);
/* The sum of P R R'P, into `total`: [N, N]. */
frm_status frm_group_squares(frm_context *ctx, const frm_array *stack, const frm_array *root,
                             double *total);

#endif
