/* A few rows of a narrow table, column by column, so that sums over the rows fill the processor's
 * vectors. The results are the same with any instruction set. */
#ifndef FRM_STATS_TILES_H
#define FRM_STATS_TILES_H

#include "base/context.h"

enum {
    FRM_TILE_ROWS = 128,
    FRM_PIECE_ROWS = 128 * FRM_TILE_ROWS /* what one thread takes at a time */
};

typedef double frm_lanes __attribute__((vector_size(32), may_alias));

typedef struct {
    _Alignas(32) double of[FRM_TILE_ROWS];
} frm_column;

static inline int64_t frm_count_pieces(int64_t rows) {
    return (rows + FRM_PIECE_ROWS - 1) / FRM_PIECE_ROWS;
}

/* Begins a function that is compiled, with all that it calls, for AVX2. */
#ifdef FRM_HAVE_VECTORS
#define FRM_WIDE static __attribute__((target("avx2"), flatten)) void
#else
#define FRM_WIDE static void
#endif

/* Whether such a function may be called. */
bool frm_has_wide_vectors(const frm_context *ctx);

/* Replaces the columns by their product with `upper`, a triangle [count, count]. */
void frm_tile_transform(const frm_context *ctx, frm_column *columns, int count,
                        const double *upper);

/* Adds the weighted products of the columns to the lower triangle of `sums`, [count, count]. */
void frm_tile_products(const frm_context *ctx, const frm_column *columns, int count,
                       const frm_column *weights, double *sums);

/* Each row's sum of squares. */
void frm_tile_squares(const frm_context *ctx, const frm_column *columns, int count,
                      frm_column *out);

#endif
