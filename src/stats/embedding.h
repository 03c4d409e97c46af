/* What Isomap and t-SNE share. */
#ifndef FRM_STATS_EMBEDDING_H
#define FRM_STATS_EMBEDDING_H

#include "frm/embed.h"

/* distances.c. For each point its k nearest others, nearest first: nearest is [count, k]. */
frm_status frm_find_nearest(frm_context *ctx, const double *distances, int count, int k,
                            int *nearest);
double frm_largest_magnitude(const double *values, int64_t count);

/* scaling.c. Classical scaling: the points [count, dimensions] whose inner products best match
 * those that the distances imply. For Euclidean distances these are the principal components. */
frm_status frm_classical_scaling(frm_context *ctx, const double *distances, int count,
                                 int dimensions, double *points);

#endif
