/* The loops for any processor, and the choice between sets. */
#include "tensor/loops.h"

#include <math.h>

double frm_erfcx(double x) {
    if (!(x >= 12))
        return exp(x * x) * erfc(x);
    double series = 1; /* asymptotic; from 12 on, these terms reach rounding */
    for (int k = 12; k >= 1; k--)
        series = 1 - series * (2 * k - 1) / (2 * x * x);
    return series * M_2_SQRTPI / (2 * x);
}

#define SET_NAME "portable"
#define MATRIX_LOOPS
#define LIBRARY(function) CALLING_LOOP(function, MATH(function)(a[i]))

#define REAL double
#define MASK int64_t
#define MATH(function) function
#define NAME(name) name##_portable_f64
#include "tensor/loops.inc"

#define REAL float
#define MASK int32_t
#define MATH(function) function##f
#define NAME(name) name##_portable_f32
#include "tensor/loops.inc"

const frm_loops *frm_loops_for(const frm_context *ctx, frm_dtype dtype) {
#ifdef FRM_HAVE_VECTORS
    if (ctx->kernels >= FRM_KERNELS_AVX512 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return dtype == FRM_F32 ? &frm_loops_avx512_f32 : &frm_loops_avx512_f64;
    if (ctx->kernels >= FRM_KERNELS_AVX2 && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma"))
        return dtype == FRM_F32 ? &frm_loops_avx2_f32 : &frm_loops_avx2_f64;
#elif defined FRM_HAVE_NEON
    if (ctx->kernels > FRM_KERNELS_PORTABLE)
        return dtype == FRM_F32 ? &frm_loops_neon_f32 : &frm_loops_neon_f64;
#else
    (void)ctx;
#endif
    return dtype == FRM_F32 ? &frm_loops_portable_f32 : &frm_loops_portable_f64;
}

const char *frm_vector_kernel(const frm_context *ctx) {
    return frm_loops_for(ctx, FRM_F64)->name;
}
