#include "tensor/map.h"

#include "base/stoppable.h"
#include "tensor/shape.h"

#include <string.h>

enum { TILE_BYTES = 2048, REGISTERS = FRM_MAP_INPUTS + FRM_MAP_LENGTH };

/* An input being read in the output's order. */
typedef struct {
    enum { CONTIGUOUS, SCALAR, BROADCAST } layout;
    frm_walk walk;
    int64_t used; /* elements of the current run already read */
} reader;

static void start_reader(reader *source, const frm_array *input, const frm_shape *shape) {
    int64_t count = frm_shape_count(&input->shape), strides[1][FRM_MAX_RANK];
    source->layout = count == frm_shape_count(shape) ? CONTIGUOUS : count == 1 ? SCALAR : BROADCAST;
    if (source->layout != BROADCAST)
        return;
    frm_shape_strides(&input->shape, shape->rank, strides[0]);
    frm_walk_start(&source->walk, shape, 1, strides);
    source->used = 0;
}

static void read_broadcast(const frm_loops *loops, reader *source, const frm_array *input,
                           int64_t count, char *tile) {
    int64_t size = (int64_t)frm_dtype_size(input->dtype);
    frm_walk *walk = &source->walk;
    while (count > 0) {
        int64_t length = FRM_MIN(count, walk->run_length - source->used);
        const char *run = (const char *)input->data + walk->offset[0] * size;
        if (walk->step[0] == 0)
            loops->fill(length, tile, run);
        else
            memcpy(tile, run + source->used * size, (size_t)(length * size));
        tile += length * size;
        count -= length;
        source->used += length;
        if (source->used == walk->run_length) {
            source->used = 0;
            frm_walk_next(walk);
        }
    }
}

void frm_map_run(const frm_context *ctx, const frm_map *map, const frm_array *inputs,
                 const frm_array *out) {
    const frm_loops *loops = frm_loops_for(ctx, out->dtype);
    int64_t size = (int64_t)frm_dtype_size(out->dtype), tile_length = TILE_BYTES / size;
    int64_t total = frm_shape_count(&out->shape);
    _Alignas(FRM_ALIGNMENT) char tiles[REGISTERS][TILE_BYTES];
    reader readers[FRM_MAP_INPUTS];
    char *registers[REGISTERS];

    for (int i = 0; i < REGISTERS; i++)
        registers[i] = tiles[i];
    for (int i = 0; i < map->inputs; i++) {
        start_reader(&readers[i], &inputs[i], &out->shape);
        if (readers[i].layout == SCALAR)
            loops->fill(FRM_MIN(total, tile_length), tiles[i], inputs[i].data);
    }
    for (int64_t start = 0; start < total && !frm_stopping(ctx); start += tile_length) {
        int64_t count = FRM_MIN(total - start, tile_length);
        for (int i = 0; i < map->inputs; i++) {
            if (readers[i].layout == CONTIGUOUS)
                registers[i] = (char *)inputs[i].data + start * size;
            else if (readers[i].layout == BROADCAST)
                read_broadcast(loops, &readers[i], &inputs[i], count, tiles[i]);
        }
        registers[FRM_MAP_INPUTS + map->length - 1] = (char *)out->data + start * size;
        for (int i = 0; i < map->length; i++) {
            const int *arguments = map->code[i].arguments;
            loops->apply[map->code[i].function](count, registers[FRM_MAP_INPUTS + i],
                                                registers[arguments[0]], registers[arguments[1]],
                                                registers[arguments[2]]);
        }
    }
}
