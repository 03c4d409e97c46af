/* The loops compiled with AVX2 and FMA. Transcendental functions come from glibc's libmvec, by
 * their vector-ABI names, which needs no -ffast-math. */
#include "tensor/loops.h"

#include <immintrin.h>
#include <math.h>
#include <string.h>

#define SET_NAME "AVX2"

/* The tail goes through a padded vector, so that a value does not depend on its position. */
#define LIBRARY(function)                                                                          \
    VECTOR NAME(vector_##function)(VECTOR) __asm__(SYMBOL(#function));                             \
    static void NAME(function)(int64_t count, void *result, const void *first, const void *second, \
                               const void *third) {                                                \
        (void)second, (void)third;                                                                 \
        size_t bytes = (size_t)count * sizeof(REAL), done = 0;                                     \
        for (VECTOR lanes; done + sizeof lanes <= bytes; done += sizeof lanes) {                   \
            memcpy(&lanes, (const char *)first + done, sizeof lanes);                              \
            lanes = NAME(vector_##function)(lanes);                                                \
            memcpy((char *)result + done, &lanes, sizeof lanes);                                   \
        }                                                                                          \
        if (done < bytes) {                                                                        \
            VECTOR tail = (VECTOR){0} + 1;                                                         \
            memcpy(&tail, (const char *)first + done, bytes - done);                               \
            tail = NAME(vector_##function)(tail);                                                  \
            memcpy((char *)result + done, &tail, bytes - done);                                    \
        }                                                                                          \
    }

#define REAL double
#define MATH(function) function
#define NAME(name) name##_avx2_f64
#define VECTOR __m256d
#define SYMBOL(function) "_ZGVdN4v_" function
#include "tensor/loops.inc"
#undef VECTOR
#undef SYMBOL

#define REAL float
#define MATH(function) function##f
#define NAME(name) name##_avx2_f32
#define VECTOR __m256
#define SYMBOL(function) "_ZGVdN8v_" function "f"
#include "tensor/loops.inc"
