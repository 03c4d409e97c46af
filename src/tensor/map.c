#include "tensor/map.h"

#include "base/parallel.h"
#include "base/stoppable.h"

#include <string.h>

/* In additions of one element. */
enum { PIECE_COST = 1 << 17, LIBRARY_COST = 8 };

/* Whether the input is the result's last axes, so that it repeats from end to end. */
static bool repeats(const frm_shape *input, int64_t count, const frm_shape *shape) {
    int64_t span = 1;
    for (int back = 1; span < count; back++) {
        if (input->dims[input->rank - back] != shape->dims[shape->rank - back])
            return false;
        span *= input->dims[input->rank - back];
    }
    return true;
}

/* A short input that repeats is laid out once, far enough for a tile to start anywhere in it. */
static void lay_out(const frm_map_reader *reader, frm_map_input *input, const void *values,
                    int64_t length) {
    if (input->period == 1) {
        reader->loops->fill(length, input->tile, values);
        return;
    }
    size_t done = (size_t)(input->period * reader->size), bytes = (size_t)(length * reader->size);
    memcpy(input->tile, values, done);
    for (; done < bytes; done *= 2)
        memcpy(input->tile + done, input->tile, FRM_MIN(done, bytes - done));
}

void frm_map_start(const frm_context *ctx, frm_map_reader *reader, const frm_map *map,
                   const frm_array *inputs, const frm_shape *shape) {
    reader->loops = frm_loops_for(ctx, inputs[0].dtype);
    reader->map = map;
    reader->arrays = inputs;
    reader->size = (int64_t)frm_dtype_size(inputs[0].dtype);
    int64_t total = frm_shape_count(shape), tile_length = FRM_MAP_TILE_BYTES / reader->size;
    for (int i = 0; i < map->inputs; i++) {
        frm_map_input *input = &reader->inputs[i];
        int64_t count = frm_shape_count(&inputs[i].shape);
        if (count == total) {
            input->layout = FRM_READ_WHOLE;
        } else if (count <= tile_length && repeats(&inputs[i].shape, count, shape)) {
            input->layout = FRM_READ_REPEATING;
            input->period = count;
            lay_out(reader, input, inputs[i].data, FRM_MIN(total, tile_length + count - 1));
        } else {
            int64_t strides[1][FRM_MAX_RANK];
            input->layout = FRM_READ_SCATTERED;
            input->position = 0;
            frm_shape_strides(&inputs[i].shape, shape->rank, strides[0]);
            frm_walk_start(&input->walk, shape, 1, strides);
        }
    }
}

static const char *read_scattered(const frm_map_reader *reader, frm_map_input *input,
                                  const char *values, int64_t first, int64_t count) {
    frm_walk *walk = &input->walk;
    const int64_t size = reader->size;
    int64_t used = first - input->position;
    if (used < 0 || used > walk->run_length) {
        frm_walk_seek(walk, first / walk->run_length);
        used = first % walk->run_length;
        input->position = first - used;
    }
    for (int64_t done = 0, length = 0; done < count; done += length, used += length) {
        if (used == walk->run_length) {
            frm_walk_next(walk);
            input->position += used;
            used = 0;
        }
        length = FRM_MIN(count - done, walk->run_length - used);
        const char *run = values + walk->offset[0] * size;
        if (walk->step[0] == 0)
            reader->loops->fill(length, input->tile + done * size, run);
        else if (length == count)
            return run + used * size;
        else
            memcpy(input->tile + done * size, run + used * size, (size_t)(length * size));
    }
    return input->tile;
}

static const char *read_input(frm_map_reader *reader, int index, int64_t first, int64_t count) {
    frm_map_input *input = &reader->inputs[index];
    const char *values = reader->arrays[index].data;
    if (input->layout == FRM_READ_WHOLE)
        return values + first * reader->size;
    if (input->layout == FRM_READ_REPEATING)
        return input->tile + (input->period > 1 ? first % input->period : 0) * reader->size;
    return read_scattered(reader, input, values, first, count);
}

void frm_map_read(frm_map_reader *reader, int64_t first, int64_t count, void *out) {
    const frm_map *map = reader->map;
    const int64_t tile_length = FRM_MAP_TILE_BYTES / reader->size;
    const char *registers[FRM_MAP_INPUTS + FRM_MAP_LENGTH];
    for (int i = map->inputs; i < 3; i++) /* unused arguments name these */
        registers[i] = NULL;
    for (int64_t done = 0; done < count; done += tile_length) {
        int64_t length = FRM_MIN(count - done, tile_length);
        for (int i = 0; i < map->inputs; i++)
            registers[i] = read_input(reader, i, first + done, length);
        for (int i = 0; i < map->length; i++) {
            const int *arguments = map->code[i].arguments;
            char *result =
                i == map->length - 1 ? (char *)out + done * reader->size : reader->tiles[i];
            reader->loops->apply[map->code[i].function](length, result, registers[arguments[0]],
                                                        registers[arguments[1]],
                                                        registers[arguments[2]]);
            registers[FRM_MAP_INPUTS + i] = result;
        }
    }
}

bool frm_map_may_overwrite(const frm_map *map, int input) {
    frm_function last = map->code[map->length - 1].function;
    const int *arguments = map->code[map->length - 1].arguments;
    bool looks_back = last == FRM_FN_CHAIN_MUL || last == FRM_FN_CHAIN_DIV;
    return !looks_back || (arguments[0] != input && arguments[1] != input);
}

typedef struct {
    const frm_context *ctx;
    const frm_map *map;
    const frm_array *inputs, *out;
} mapping;

static void map_range(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const mapping *m = argument;
    frm_map_reader reader;
    frm_map_start(m->ctx, &reader, m->map, m->inputs, &m->out->shape);
    frm_map_read(&reader, first, end - first, (char *)m->out->data + first * reader.size);
}

static int cost_of(const frm_map *map) {
    int cost = 0;
    for (int i = 0; i < map->length; i++) {
        frm_function function = map->code[i].function;
        bool is_slow =
            (function >= FRM_FN_EXP && function <= FRM_FN_ERFCX) || function == FRM_FN_POW;
        cost += is_slow ? LIBRARY_COST : 1;
    }
    return cost;
}

/* No element's value depends on its place in a piece, so the pieces may suit the threads. */
void frm_map_run(const frm_context *ctx, const frm_map *map, const frm_array *inputs,
                 const frm_array *out) {
    enum { UNIT = 1024, LONGEST = 1 << 17 };
    int64_t total = frm_shape_count(&out->shape), grain = LONGEST;
    int64_t worthwhile = total * cost_of(map) / PIECE_COST;
    if (worthwhile > 1 && frm_threads(ctx) > 1) {
        int64_t pieces = FRM_MIN(worthwhile, 2 * (int64_t)frm_threads(ctx));
        grain = FRM_MIN(grain, (total + pieces * UNIT - 1) / (pieces * UNIT) * UNIT);
    }
    frm_parallel_ranges(ctx, total, grain, map_range, &(mapping){ctx, map, inputs, out});
}
