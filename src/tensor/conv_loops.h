/* The innermost loops of convolutions and pools. conv_loops.inc is their one source, compiled for
 * each element type and instruction set. Offsets and pitches count elements. */
#ifndef FRM_TENSOR_CONV_LOOPS_H
#define FRM_TENSOR_CONV_LOOPS_H

#include "base/context.h"
#include "tensor/pool.h"
#include "tensor/winograd.h"

/* A product whose left factor is read in place, through tables of offsets:
 *     out[out_rows[i] + j] = sum over r < runs and k < depth of
 *                            a[a_rows[i] + a_runs[r] + k] * panel[panel_runs[r] + k][j]
 * Without `panel_runs`, each run is one term and meets the panel's row r. */
typedef struct {
    const void *a;
    const void *panel; /* [any, panel_width], aligned, with zeros past `width` */
    void *out;
    const int64_t *a_rows, *out_rows, *a_runs, *panel_runs;
    int64_t rows, width, runs, depth;
    bool adds;       /* to what `out` holds */
    uintptr_t ahead; /* memory to fetch meanwhile, which need not exist; or 0 */
    int64_t ahead_bytes;
} frm_indirect;

/* One image of a pooling. A result that is spread starts as zeros. */
typedef struct {
    const frm_context *ctx;
    frm_pool_kind kind;
    frm_sliding window;
    int64_t channels;
    const void *x, *values;
    void *out;
} frm_pooled_image;

typedef struct {
    int64_t lanes, panel_width;
    /* False if a sum may be infinite or NaN. */
    bool (*multiply)(const frm_indirect *product);
    /* panel[k][j] = from[k * pitch + j], or from[rows[k] + j] if there are `rows`. */
    void (*pack)(int64_t depth, int64_t width, const void *from, int64_t pitch, const int64_t *rows,
                 void *panel);
    /* panel[k][j] = from[j * pitch + k] */
    void (*pack_turned)(int64_t depth, int64_t width, const void *from, int64_t pitch, void *panel);
    void (*pool)(const frm_pooled_image *image);
    void (*transform)(const frm_tiling *tiling); /* only in f32 */
} frm_conv_loops;

extern const frm_conv_loops frm_conv_loops_portable_f64, frm_conv_loops_portable_f32;
extern const frm_conv_loops frm_conv_loops_neon_f64, frm_conv_loops_neon_f32;
extern const frm_conv_loops frm_conv_loops_avx2_f64, frm_conv_loops_avx2_f32;
extern const frm_conv_loops frm_conv_loops_avx512_f64, frm_conv_loops_avx512_f32;

/* Of the set that frm_loops_for chooses. */
const frm_conv_loops *frm_conv_loops_for(const frm_context *ctx, frm_dtype dtype);

#endif
