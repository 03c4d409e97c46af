/* The innermost loops, over contiguous elements. loops.inc is their one source, compiled for each
 * element type and instruction set. */
#ifndef FRM_TENSOR_LOOPS_H
#define FRM_TENSOR_LOOPS_H

#include "base/context.h"
#include "base/philox.h"
#include "frm/tensor.h"

/* Each addition to an f32 total rounds it, and from 2^24 on adding 1 does nothing. A total of more
 * terms than this is kept in f64. */
enum { FRM_LONG_SUM = 4096 };

typedef enum {
    FRM_FN_COPY,
    FRM_FN_NEG,
    FRM_FN_ABS,
    FRM_FN_SIGN,
    FRM_FN_FLOOR,
    FRM_FN_SQRT,
    FRM_FN_EXP,
    FRM_FN_EXPM1,
    FRM_FN_LOG,
    FRM_FN_LOG1P,
    FRM_FN_SIN,
    FRM_FN_COS,
    FRM_FN_ATAN,
    FRM_FN_TANH,
    FRM_FN_SIGMOID,
    FRM_FN_ERF,
    FRM_FN_ERFCX,
    FRM_FN_ADD,
    FRM_FN_SUB,
    FRM_FN_MUL,
    FRM_FN_DIV,
    FRM_FN_CHAIN_MUL,
    FRM_FN_CHAIN_DIV,
    FRM_FN_POW,
    FRM_FN_MAXIMUM,
    FRM_FN_MINIMUM,
    FRM_FN_LT,
    FRM_FN_LE,
    FRM_FN_EQ,
    FRM_FN_WHERE,
    FRM_FN_GATE, /* where(a <= 0, 0, b) */
    FRM_FN_COUNT,
} frm_function;

/* One update. The gradient is gradient_scale * g, and parameters first shrink by `shrink`. Adam's
 * rate and epsilon have the bias corrections folded in; SGD's momentum is beta1. */
typedef struct {
    double rate, beta1, beta2, epsilon, gradient_scale, shrink;
} frm_update;

/* A product of row-major matrices, each transposed if so flagged. A pitch is the distance between
 * a factor's rows as it is stored. The result is [rows, columns]. */
typedef struct {
    bool transpose_a, transpose_b;
    int rows, columns, depth, pitch_a, pitch_b;
    int pitch_out; /* 0 stands for `columns` */
    bool adds;     /* to what the result holds */
} frm_product;

/* Whether this is a matrix times its own transpose. */
static inline bool frm_product_is_symmetric(const frm_product *p, const void *a, const void *b) {
    return a == b && p->transpose_a != p->transpose_b && p->rows == p->columns &&
           p->pitch_a == p->pitch_b;
}

typedef struct {
    const char *name;
    /* out[i] = f(a[i], b[i], c[i]); `out` may be one of the arguments, but for the chain rule's
     * functions. */
    void (*apply[FRM_FN_COUNT])(int64_t count, void *out, const void *a, const void *b,
                                const void *c);
    void (*fill)(int64_t count, void *out, const void *value);
    void (*accumulate)(int64_t count, void *total, const void *a);
    void (*accumulate_wide)(int64_t count, void *total, const void *a); /* the total is f64 */
    void (*keep_greater)(int64_t count, void *best, const void *a);     /* NaN is the greatest */
    /* Adds the rows of a [rows, width] to the total, one after another. */
    void (*stack)(int64_t rows, int64_t width, void *total, const void *a);
    void (*stack_wide)(int64_t rows, int64_t width, void *total, const void *a);
    double (*squares)(int64_t count, const void *a); /* their sum, for a few thousand at most */
    double (*sum)(int64_t count, const void *a);
    double (*dot)(int64_t count, const void *a, const void *b);
    void (*momentum)(int64_t count, void *parameters, const void *gradient, void *velocity,
                     const frm_update *update);
    void (*adam)(int64_t count, void *parameters, const void *gradient, void *mean, void *square,
                 const frm_update *update);
    /* What frm_random_uniforms gives for `count` pairs from `pair` on. */
    void (*uniforms)(int64_t count, uint64_t key, uint64_t step, uint64_t pair, double *first,
                     double *second);
    /* Only the vector sets in f32 have these. */
    void (*product)(const frm_product *shape, const float *a, const float *b, float *out);
    int product_worth; /* threads of OpenBLAS that it is as fast as */
    void (*transpose)(int64_t rows, int64_t columns, const float *from, int64_t from_pitch,
                      float *to, int64_t to_pitch);
} frm_loops;

extern const frm_loops frm_loops_portable_f64, frm_loops_portable_f32;
extern const frm_loops frm_loops_neon_f64, frm_loops_neon_f32;
extern const frm_loops frm_loops_avx2_f64, frm_loops_avx2_f32;
extern const frm_loops frm_loops_avx512_f64, frm_loops_avx512_f32;

/* exp(x^2) erfc(x), which stays finite where erfc underflows. */
double frm_erfcx(double x);

/* The fastest set that this processor runs. */
const frm_loops *frm_loops_for(const frm_context *ctx, frm_dtype dtype);

#endif
