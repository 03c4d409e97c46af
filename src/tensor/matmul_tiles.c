/* Our own kernel gives the same bits however the result is cut, so its tiles suit the number of
 * threads. OpenBLAS does not, so its tiles depend on the shape alone. */
#include "tensor/matmul_tiles.h"

#include "base/parallel.h"
#include "tensor/linalg.h"

#include <cblas.h>
#include <string.h>

/* In multiply-adds. */
#define LONGEST_TILE 8e8  /* between checks for cancellation: a few tens of milliseconds */
#define AMPLE_TILE 3e7    /* for packing to cost little */
#define THREADED_WORK 4e6 /* for OpenBLAS's own threads, if it has been given any */

enum { SIDE_UNIT = 16, BLAS_TILES = 16, LEAST_BLAS_AREA = 128 * 128 };

typedef struct {
    frm_dtype dtype;
    frm_product shape;
    const frm_loops *loops;
    const char *a, *b;
    char *out;
    bool own, symmetric;
    int height, width; /* of a tile */
} tiling;

static enum CBLAS_TRANSPOSE flag(bool transpose) {
    return transpose ? CblasTrans : CblasNoTrans;
}

static void multiply_vector(const tiling *t, bool transpose, int count, const void *matrix,
                            int pitch, const void *vector, int stride, void *out) {
    int rows = transpose ? t->shape.depth : count, columns = transpose ? count : t->shape.depth;
    memset(out, 0, (size_t)count * frm_dtype_size(t->dtype)); /* gemv scales what is there */
    if (t->dtype == FRM_F32)
        cblas_sgemv(CblasRowMajor, flag(transpose), rows, columns, 1, matrix, pitch, vector, stride,
                    1, out, 1);
    else
        cblas_dgemv(CblasRowMajor, flag(transpose), rows, columns, 1, matrix, pitch, vector, stride,
                    1, out, 1);
}

static void multiply(const tiling *t, const frm_product *s, const void *a, const void *b,
                     void *out) {
    if (t->own)
        t->loops->product(s, a, b, out);
    else if (s->pitch_out == 1)
        multiply_vector(t, s->transpose_a, s->rows, a, s->pitch_a, b, 1, out);
    else if (s->rows == 1)
        multiply_vector(t, !s->transpose_b, s->columns, b, s->pitch_b, a,
                        s->transpose_a ? s->pitch_a : 1, out);
    else if (t->dtype == FRM_F32)
        cblas_sgemm(CblasRowMajor, flag(s->transpose_a), flag(s->transpose_b), s->rows, s->columns,
                    s->depth, 1, a, s->pitch_a, b, s->pitch_b, 0, out, s->pitch_out);
    else
        cblas_dgemm(CblasRowMajor, flag(s->transpose_a), flag(s->transpose_b), s->rows, s->columns,
                    s->depth, 1, a, s->pitch_a, b, s->pitch_b, 0, out, s->pitch_out);
}

static int64_t parts(int length, int part) {
    return ((int64_t)length + part - 1) / part;
}

static void multiply_tile(void *argument, int64_t piece, int worker) {
    (void)worker;
    const tiling *t = argument;
    int64_t across = parts(t->shape.columns, t->width), size = (int64_t)frm_dtype_size(t->dtype);
    int64_t row = piece / across * t->height, column = piece % across * t->width;
    if (t->symmetric && column > row)
        return;
    frm_product s = t->shape;
    s.rows = (int)FRM_MIN(t->height, s.rows - row);
    s.columns = (int)FRM_MIN(t->width, s.columns - column);
    void *out = t->out + (row * s.pitch_out + column) * size;
    multiply(t, &s, t->a + row * (s.transpose_a ? 1 : s.pitch_a) * size,
             t->b + column * (s.transpose_b ? s.pitch_b : 1) * size, out);
    if (t->symmetric && column < row)
        t->loops->transpose(s.rows, s.columns, out, s.pitch_out,
                            (float *)t->out + column * s.pitch_out + row, s.pitch_out);
}

static int64_t tile_count(const tiling *t) {
    return parts(t->shape.rows, t->height) * parts(t->shape.columns, t->width);
}

static int half_of(int side) {
    return side <= SIDE_UNIT ? side : (int)parts(side, 2 * SIDE_UNIT) * SIDE_UNIT;
}

/* Halves the longer side of the tiles, or both to keep them square. False if they are too small. */
static bool halve(tiling *t) {
    if (FRM_MAX(t->height, t->width) <= SIDE_UNIT)
        return false;
    bool is_tall = t->height > t->width;
    if (is_tall || t->symmetric)
        t->height = half_of(t->height);
    if (!is_tall)
        t->width = half_of(t->width);
    return true;
}

static bool should_halve(const tiling *t, int threads) {
    double area = (double)t->height * t->width, work = area * t->shape.depth;
    if (work > LONGEST_TILE)
        return true;
    if (work < 2 * FRM_PRODUCT_PIECE)
        return false;
    if (!t->own)
        return frm_blas_threads() == 1 && tile_count(t) < BLAS_TILES &&
               area >= 2 * LEAST_BLAS_AREA && work >= 2 * THREADED_WORK;
    int tiles_each = threads > 1 && work >= 2 * AMPLE_TILE ? 8 : 1; /* more even out the threads */
    return tile_count(t) < (int64_t)threads * tiles_each;
}

static bool suits_own_kernel(const frm_loops *loops, const frm_product *s) {
    return loops->product && s->rows > 1 && s->columns >= 8 &&
           (frm_product_work(s) < THREADED_WORK || frm_blas_threads() <= loops->product_worth);
}

bool frm_product_is_shareable(const frm_loops *loops, const frm_product *shape) {
    return suits_own_kernel(loops, shape) || frm_blas_is_shareable();
}

void frm_multiply_in_tiles(const frm_context *ctx, frm_dtype dtype, const frm_product *shape,
                           const void *a, const void *b, void *out) {
    tiling t = {dtype, *shape, frm_loops_for(ctx, dtype), a, b, out};
    t.shape.pitch_out = shape->columns;
    t.own = suits_own_kernel(t.loops, shape);
    if (frm_product_work(shape) < 2 * FRM_PRODUCT_PIECE) {
        multiply(&t, &t.shape, a, b, out);
        return;
    }
    t.symmetric = t.own && frm_product_is_symmetric(shape, a, b);
    t.height = shape->rows;
    t.width = shape->columns;
    while (should_halve(&t, frm_threads(ctx)) && halve(&t))
        continue;
    (t.own ? frm_parallel_for : frm_blas_for)(ctx, tile_count(&t), multiply_tile, &t);
}
