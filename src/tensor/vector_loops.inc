/* The loops for one set of vector instructions. Where glibc has libmvec, transcendental functions
 * come from there, by their vector-ABI names, which needs no -ffast-math. */
#include "tensor/loops.h"

#include <math.h>
#include <string.h>

#include "tensor/product.inc"

typedef double vector_f64 __attribute__((vector_size(VECTOR_BYTES)));
typedef float vector_f32 __attribute__((vector_size(VECTOR_BYTES)));

#ifdef FRM_HAVE_MVEC
/* The tail goes through a padded vector, so that a value does not depend on its position. */
#define LIBRARY(function)                                                                          \
    VECTOR NAME(vector_##function)(VECTOR) __asm__(SYMBOL(#function));                             \
    static void NAME(function)(int64_t count, void *result, const void *first, const void *second, \
                               const void *third) {                                                \
        (void)second, (void)third;                                                                 \
        size_t bytes = (size_t)count * sizeof(REAL), done = 0;                                     \
        for (VECTOR some; done + sizeof some <= bytes; done += sizeof some) {                      \
            memcpy(&some, (const char *)first + done, sizeof some);                                \
            some = NAME(vector_##function)(some);                                                  \
            memcpy((char *)result + done, &some, sizeof some);                                     \
        }                                                                                          \
        if (done < bytes) {                                                                        \
            VECTOR tail = (VECTOR){0} + 1;                                                         \
            memcpy(&tail, (const char *)first + done, bytes - done);                               \
            tail = NAME(vector_##function)(tail);                                                  \
            memcpy((char *)result + done, &tail, bytes - done);                                    \
        }                                                                                          \
    }
#else
#define LIBRARY(function) CALLING_LOOP(function, MATH(function)(a[i]))
#endif

#define REAL double
#define MASK int64_t
#define MATH(function) function
#define NAME(name) IN_SET(name, f64)
#define VECTOR vector_f64
#define SYMBOL(function) SYMBOL_F64 function
#define MATRIX_LOOPS
#include "tensor/loops.inc"
#undef VECTOR
#undef SYMBOL
#undef MATRIX_LOOPS

#define REAL float
#define MASK int32_t
#define MATH(function) function##f
#define NAME(name) IN_SET(name, f32)
#define VECTOR vector_f32
#define SYMBOL(function) SYMBOL_F32 function "f"
#define MATRIX_LOOPS                                                                               \
    .product = product, .product_worth = FRM_MAX(VECTOR_BYTES / 32, 1), .transpose = transpose,
#include "tensor/loops.inc"
