/* Arrays of random numbers. */
#include "base/parallel.h"
#include "tensor/kernels.h"
#include "tensor/loops.h"
#include "tensor/shape.h"

#include <math.h>

enum { BLOCK_PAIRS = 256 };

typedef struct {
    const frm_context *ctx;
    bool normal;
    frm_key key;
    uint64_t step;
    void *out;
} drawing;

/* The C library's own functions, so that the numbers do not depend on the processor. */
static void draw_f64(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const drawing *d = argument;
    double pair[2] = {0}, *out = d->out;
    for (int64_t i = first; i < end; i++) {
        if (i % 2 == 0)
            (d->normal ? frm_random_normals : frm_random_uniforms)(d->key, d->step, (uint64_t)i / 2,
                                                                   pair);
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
static void draw_f32(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const drawing *d = argument;
    const frm_loops *loops = frm_loops_for(d->ctx, FRM_F64);
    float *out = d->out;
    const float ceiling = d->normal ? INFINITY : 1 - 0x1p-24F; /* a uniform must not round to 1 */
    double first[BLOCK_PAIRS], second[BLOCK_PAIRS];
    for (int64_t start = begin; start < end; start += 2 * (int64_t)BLOCK_PAIRS) {
        int64_t left = end - start, pairs = FRM_MIN((left + 1) / 2, BLOCK_PAIRS);
        loops->uniforms(pairs, d->key, d->step, (uint64_t)start / 2, first, second);
        if (d->normal)
            box_muller(loops, pairs, first, second);
        for (int64_t i = 0; i < FRM_MIN(left / 2, pairs); i++) {
            out[start + 2 * i] = FRM_MIN((float)first[i], ceiling);
            out[start + 2 * i + 1] = FRM_MIN((float)second[i], ceiling);
        }
        if (left < 2 * pairs)
            out[end - 1] = FRM_MIN((float)first[pairs - 1], ceiling);
    }
}

void frm_kernel_draw(const frm_context *ctx, bool normal, frm_key key, uint64_t step,
                     const frm_array *out) {
    enum { GRAIN = 32 * BLOCK_PAIRS };
    frm_parallel_ranges(ctx, frm_shape_count(&out->shape), GRAIN,
                        out->dtype == FRM_F64 ? draw_f64 : draw_f32,
                        &(drawing){ctx, normal, key, step, out->data});
}
