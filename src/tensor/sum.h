/* Sums of a map's result, which is never stored. They have the bits that frm_kernel_sum would give
 * for the stored result, and take the same workspace. */
#ifndef FRM_TENSOR_SUM_H
#define FRM_TENSOR_SUM_H

#include "tensor/map.h"

typedef struct {
    const frm_map *map; /* NULL to sum the first input as it is */
    const frm_array *inputs;
    const frm_shape *shape; /* of the map's result */
} frm_terms;

/* Whether the sum has terms, and the axes that it runs over are neighbours. Only such a one can
 * take its terms from a map. */
bool frm_sum_is_regular(const frm_shape *in, const frm_shape *out);

/* `in` is the terms' shape as the sum sees it, with the rank of `out`. */
void frm_sum_terms(const frm_context *ctx, const frm_terms *terms, const frm_shape *in,
                   void *workspace, const frm_array *out);

#endif
