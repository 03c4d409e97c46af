/* Arrays of random numbers. */
#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

#include <math.h>

enum { BLOCK_PAIRS = 256 };

/* The C library's own functions, so that the numbers do not depend on the processor. */
static void draw_f64(const frm_context *ctx, bool normal, frm_key key, uint64_t step, int64_t count,
                     double *out) {
    double pair[2] = {0};
    for (int64_t i = 0; i < count && !frm_stopping(ctx); i++) {
        if (i % 2 == 0)
            (normal ? frm_random_normals : frm_random_uniforms)(key, step, (uint64_t)i / 2, pair);
        out[i] = pair[i % 2];
    }
}

/* frm_random_normals' transform, in place and on whole vectors. */
static void box_muller(const frm_loops *loops, int64_t pairs, double *first, double *second) {
    double logarithms[BLOCK_PAIRS], angles[BLOCK_PAIRS], radii[BLOCK_PAIRS];
    loops->apply[FRM_FN_LOG](pairs, logarithms, first, NULL, NULL);
    for (int64_t i = 0; i < pairs; i++) {
        logarithms[i] *= -2;
        angles[i] = 2 * M_PI * second[i];
    }
    loops->apply[FRM_FN_SQRT](pairs, radii, logarithms, NULL, NULL);
    loops->apply[FRM_FN_COS](pairs, first, angles, NULL, NULL);
    loops->apply[FRM_FN_SIN](pairs, second, angles, NULL, NULL);
    for (int64_t i = 0; i < pairs; i++) {
        first[i] *= radii[i];
        second[i] *= radii[i];
    }
}

/* The same numbers, rounded: that hides the last digits, in which the vector functions differ. */
static void draw_f32(const frm_context *ctx, bool normal, frm_key key, uint64_t step, int64_t count,
                     float *out) {
    const frm_loops *loops = frm_loops_for(ctx, FRM_F64);
    const float ceiling = normal ? INFINITY : 1 - 0x1p-24F; /* a uniform must not round to 1 */
    double first[BLOCK_PAIRS], second[BLOCK_PAIRS];
    for (int64_t start = 0; start < count && !frm_stopping(ctx);
         start += 2 * (int64_t)BLOCK_PAIRS) {
        int64_t left = count - start, pairs = FRM_MIN((left + 1) / 2, BLOCK_PAIRS);
        loops->uniforms(pairs, key, step, (uint64_t)start / 2, first, second);
        if (normal)
            box_muller(loops, pairs, first, second);
        for (int64_t i = 0; i < FRM_MIN(left / 2, pairs); i++) {
            out[start + 2 * i] = FRM_MIN((float)first[i], ceiling);
            out[start + 2 * i + 1] = FRM_MIN((float)second[i], ceiling);
        }
        if (left < 2 * pairs)
            out[count - 1] = FRM_MIN((float)first[pairs - 1], ceiling);
    }
}

void frm_kernel_draw(const frm_context *ctx, bool normal, frm_key key, uint64_t step,
                     const frm_array *out) {
    int64_t count = frm_shape_count(&out->shape);
    if (out->dtype == FRM_F64)
        draw_f64(ctx, normal, key, step, count, out->data);
    else
        draw_f32(ctx, normal, key, step, count, out->data);
}
