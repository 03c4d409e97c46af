#include "base/parallel.h"
#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

/* What the tasks of a kernel share. */
typedef struct {
    const frm_context *ctx;
    const frm_array *in, *out;
    frm_walk walk;
} movement;

static void cast_range(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const movement *m = argument;
    const frm_array in = *m->in, out = *m->out;
    for (int64_t i = first; i < end; i++)
        frm_array_set(&out, i, frm_array_get(&in, i));
}

void frm_kernel_cast(const frm_context *ctx, const frm_array *in, const frm_array *out) {
    if (in->dtype == out->dtype)
        frm_copy_bytes(ctx, out->data, in->data, frm_array_bytes(in));
    else
        frm_parallel_ranges(ctx, frm_shape_count(&in->shape), frm_grain_for(1), cast_range,
                            &(movement){ctx, in, out});
}

static void copy_strided(const frm_context *ctx, int64_t count, frm_dtype dtype, void *to,
                         const void *from, int64_t stride) {
    if (stride == 1) {
        frm_copy_bytes(ctx, to, from, (size_t)count * frm_dtype_size(dtype));
    } else if (dtype == FRM_F32) {
        for (int64_t i = 0; i < count && !frm_stopping(ctx); i++)
            ((float *)to)[i] = ((const float *)from)[i * stride];
    } else {
        for (int64_t i = 0; i < count && !frm_stopping(ctx); i++)
            ((double *)to)[i] = ((const double *)from)[i * stride];
    }
}

static void *element(const frm_array *array, int64_t index) {
    return (char *)array->data + index * (int64_t)frm_dtype_size(array->dtype);
}

enum { TILE_SIDE = 256 };

static int64_t tiles_along(int64_t length) {
    return (length + TILE_SIDE - 1) / TILE_SIDE;
}

/* A few rows at a time, whose lines stay in the cache until they are used up. */
static void transpose_f64(int64_t rows, int64_t columns, const double *from, int64_t from_pitch,
                          double *to, int64_t to_pitch) {
    enum { ROWS = 8 };
    for (int64_t first = 0; first < rows; first += ROWS)
        for (int64_t j = 0; j < columns; j++)
            for (int64_t i = first; i < FRM_MIN(first + ROWS, rows); i++)
                to[j * to_pitch + i] = from[i * from_pitch + j];
}

/* The walk's last two axes are a matrix's, swapped. Any before them is a batch. */
static void transpose_tiles(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const movement *m = argument;
    const frm_loops *loops = frm_loops_for(m->ctx, FRM_F32);
    int64_t rows = m->walk.run_length, columns = m->walk.dims[m->walk.rank - 2];
    int64_t across = tiles_along(columns), each = across * tiles_along(rows);
    for (int64_t tile = first; tile < end; tile++) {
        int64_t start = tile / each * rows * columns;
        int64_t i = tile % each / across * TILE_SIDE, j = tile % across * TILE_SIDE;
        int64_t height = FRM_MIN(rows - i, TILE_SIDE), width = FRM_MIN(columns - j, TILE_SIDE);
        const void *from = element(m->in, start + i * columns + j);
        void *to = element(m->out, start + j * rows + i);
        if (m->in->dtype == FRM_F32)
            loops->transpose(height, width, from, columns, to, rows);
        else
            transpose_f64(height, width, from, columns, to, rows);
    }
}

static bool swaps_two_axes(const frm_walk *walk) {
    return (walk->rank == 2 || walk->rank == 3) && walk->strides[0][walk->rank - 2] == 1 &&
           walk->step[0] == walk->dims[walk->rank - 2];
}

static void transpose_runs(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const movement *m = argument;
    frm_walk walk = m->walk;
    frm_walk_seek(&walk, first);
    for (int64_t run = first; run < end; run++, frm_walk_next(&walk))
        copy_strided(m->ctx, walk.run_length, m->in->dtype, element(m->out, run * walk.run_length),
                     element(m->in, walk.offset[0]), walk.step[0]);
}

void frm_kernel_transpose(const frm_context *ctx, const frm_array *in, const int *order,
                          const frm_array *out) {
    int64_t own[FRM_MAX_RANK], strides[1][FRM_MAX_RANK];
    frm_shape_strides(&in->shape, in->shape.rank, own);
    for (int axis = 0; axis < in->shape.rank; axis++)
        strides[0][axis] = own[order[axis]];
    movement m = {ctx, in, out};
    const frm_walk *walk = &m.walk;
    frm_walk_start(&m.walk, &out->shape, 1, strides);
    bool has_tiles = in->dtype == FRM_F64 || frm_loops_for(ctx, FRM_F32)->transpose;
    if (walk->runs > 0 && has_tiles && swaps_two_axes(walk)) {
        int64_t rows = walk->run_length, columns = walk->dims[walk->rank - 2];
        int64_t tiles = walk->runs / columns * tiles_along(rows) * tiles_along(columns);
        int64_t area = FRM_MIN(rows, TILE_SIDE) * FRM_MIN(columns, TILE_SIDE);
        frm_parallel_ranges(ctx, tiles, frm_grain_for(area), transpose_tiles, &m);
    } else {
        frm_parallel_ranges(ctx, walk->runs, frm_grain_for(walk->run_length), transpose_runs, &m);
    }
}

typedef struct {
    const frm_context *ctx;
    const char *from;
    char *to;
    size_t from_pitch, to_pitch, bytes;
} copying;

static void copy_lines(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const copying *c = argument;
    for (size_t i = (size_t)first; i < (size_t)end; i++)
        frm_copy_bytes(c->ctx, c->to + i * c->to_pitch, c->from + i * c->from_pitch, c->bytes);
}

void frm_kernel_copy_range(const frm_context *ctx, const frm_array *in, int axis, int64_t from,
                           int64_t to, int64_t length, const frm_array *out) {
    int64_t outer = frm_shape_span(&in->shape, 0, axis);
    int64_t inner = frm_shape_span(&in->shape, axis + 1, in->shape.rank);
    size_t bytes = (size_t)inner * frm_dtype_size(in->dtype);
    copying lines = {.ctx = ctx,
                     .from = element(in, from * inner),
                     .to = element(out, to * inner),
                     .from_pitch = (size_t)in->shape.dims[axis] * bytes,
                     .to_pitch = (size_t)out->shape.dims[axis] * bytes,
                     .bytes = (size_t)length * bytes};
    frm_parallel_ranges(ctx, outer, frm_grain_for(length * inner), copy_lines, &lines);
}
