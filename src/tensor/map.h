/* A chain of element-wise functions over broadcast inputs, run tile by tile so that intermediate
 * values stay in the first-level cache. */
#ifndef FRM_TENSOR_MAP_H
#define FRM_TENSOR_MAP_H

#include "tensor/loops.h"
#include "tensor/shape.h"

enum { FRM_MAP_INPUTS = 8, FRM_MAP_LENGTH = 16, FRM_MAP_TILE_BYTES = 2048 };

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

/* Whether the result may be written over this input, if that has as many elements. */
bool frm_map_may_overwrite(const frm_map *map, int input);

/* One input, being read in the result's order. */
typedef struct {
    enum { FRM_READ_WHOLE, FRM_READ_REPEATING, FRM_READ_SCATTERED } layout;
    int64_t period;   /* of one that repeats */
    frm_walk walk;    /* through one that is scattered */
    int64_t position; /* of the start of the walk's run, in the result */
    _Alignas(FRM_ALIGNMENT) char tile[2 * FRM_MAP_TILE_BYTES];
} frm_map_input;

/* Gives parts of a map's result to one thread, which need not store it all. */
typedef struct {
    const frm_loops *loops;
    const frm_map *map;
    const frm_array *arrays;
    int64_t size; /* of an element */
    frm_map_input inputs[FRM_MAP_INPUTS];
    _Alignas(FRM_ALIGNMENT) char tiles[FRM_MAP_LENGTH][FRM_MAP_TILE_BYTES];
} frm_map_reader;

/* `shape` is the result's, and is not empty. */
void frm_map_start(const frm_context *ctx, frm_map_reader *reader, const frm_map *map,
                   const frm_array *inputs, const frm_shape *shape);
/* Writes `count` elements of the result, from `first` on, to the start of `out`. */
void frm_map_read(frm_map_reader *reader, int64_t first, int64_t count, void *out);

#endif
