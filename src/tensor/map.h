/* A chain of element-wise functions over broadcast inputs, run tile by tile so that intermediate
 * values stay in the first-level cache. */
#ifndef FRM_TENSOR_MAP_H
#define FRM_TENSOR_MAP_H

#include "tensor/loops.h"

enum { FRM_MAP_INPUTS = 8, FRM_MAP_LENGTH = 16 };

/* Registers 0 .. FRM_MAP_INPUTS - 1 are the inputs; instruction i writes FRM_MAP_INPUTS + i. The
 * last instruction gives the result. */
typedef struct {
    int inputs, length;
    struct {
        frm_function function;
        int arguments[3];
    } code[FRM_MAP_LENGTH];
} frm_map;

/* The inputs have the element type of `out`, and broadcast to its shape. Stops early if cancelled.
 */
void frm_map_run(const frm_context *ctx, const frm_map *map, const frm_array *inputs,
                 const frm_array *out);

#endif
