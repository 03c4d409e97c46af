/* Maps of many vectors in a few dimensions, made from the distances between them. Every array is
 * the caller's, row-major, and of finite doubles. The results depend on nothing but the arguments.
 */
#ifndef FRM_EMBED_H
#define FRM_EMBED_H

#include "frm/tensor.h"

/* Euclidean distances [count, count] between the rows of vectors [count, width]. */
frm_status frm_distances(frm_context *ctx, const double *vectors, int count, int width,
                         double *distances);

typedef struct {
    int neighbours, dimensions; /* given: each from 1 to count - 1 */
    double *geodesics;          /* [count, count]: along the graph of neighbours */
    double *points;             /* [count, dimensions] */
    int pieces; /* of that graph; every two were then joined where they are nearest */
} frm_isomap_result;

frm_status frm_isomap(frm_context *ctx, const double *distances, int count,
                      frm_isomap_result *result);

/* Points [count, 2]. The perplexity is from 1 to count - 1. A step takes time in count^2. */
frm_status frm_tsne(frm_context *ctx, const double *distances, int count, double perplexity,
                    int steps, double *points);

#endif
