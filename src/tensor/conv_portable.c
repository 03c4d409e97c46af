/* The loops of convolutions for any processor, and the choice between sets. */
#include "tensor/loops.h"

#define IN_SET(name, type) name##_portable_##type
#define VECTOR_BYTES 16
#define TILE_VECTORS 2

#include "tensor/conv_set.inc"

const frm_conv_loops *frm_conv_loops_for(const frm_context *ctx, frm_dtype dtype) {
#ifdef FRM_HAVE_VECTORS
    const frm_loops *set = frm_loops_for(ctx, FRM_F64);
    if (set == &frm_loops_avx512_f64)
        return dtype == FRM_F32 ? &frm_conv_loops_avx512_f32 : &frm_conv_loops_avx512_f64;
    if (set == &frm_loops_avx2_f64)
        return dtype == FRM_F32 ? &frm_conv_loops_avx2_f32 : &frm_conv_loops_avx2_f64;
#elif defined FRM_HAVE_NEON
    if (ctx->kernels > FRM_KERNELS_PORTABLE)
        return dtype == FRM_F32 ? &frm_conv_loops_neon_f32 : &frm_conv_loops_neon_f64;
#else
    (void)ctx;
#endif
    return dtype == FRM_F32 ? &frm_conv_loops_portable_f32 : &frm_conv_loops_portable_f64;
}
