/* The loops of convolutions for one instruction set. Included after defining:
 *   IN_SET(name, type)  a name unique to the set and the element type
 *   VECTOR_BYTES        the size of a vector register
 *   TILE_VECTORS        how many of them each of a tile's six rows can have */
#include "base/stoppable.h"
#include "tensor/conv_loops.h"

#include <math.h>
#include <string.h>

enum { TILE_ROWS = 6, POOL_STRETCH = 1024, CACHE_LINE = 64 / sizeof(float) };

/* Each use is compiled for its own constant counts, and unrolled so that arrays become registers.
 * With a sanitizer's checks that would take minutes to compile, and gain nothing. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined __SANITIZE_ADDRESS__ || __has_feature(address_sanitizer) ||                            \
    __has_feature(thread_sanitizer)
#define INLINED static __attribute__((noinline))
#define UNROLLED _Pragma("GCC unroll 1")
#elif defined __clang__
#define INLINED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define INLINED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is declared here */
#define COUNTING(i, count) for (int i = 0, i##_end = (count); (i) < i##_end; (i)++)
#define EACH(i, count) UNROLLED COUNTING(i, count)
/* Unrolled, these would only crowd the cache of instructions. */
#define OUTER(i, count) _Pragma("GCC unroll 1") COUNTING(i, count)
/* Keeps the compiler from storing every value that a pointer will take. */
#define OPAQUE(pointer) __asm__("" : "+r"(pointer))

/* Prefetches a stretch of memory, spread evenly over the terms of a product. */
typedef struct {
    uintptr_t at, step;
} fetcher;

INLINED fetcher fetcher_of(const frm_indirect *p) {
    const int64_t terms =
        (p->rows + TILE_ROWS - 1) / TILE_ROWS * p->runs * (p->panel_runs ? p->depth : 1);
    if (!p->ahead || terms == 0)
        return (fetcher){(uintptr_t)p->panel, 0};
    return (fetcher){p->ahead, (uintptr_t)FRM_MIN(64, (p->ahead_bytes + terms - 1) / terms)};
}

INLINED void fetch(fetcher *f) {
    __builtin_prefetch((const void *)f->at, 0, 2); // NOLINT(performance-no-int-to-ptr)
    f->at += f->step;
}

/* The part of a pool's window that lies in the image, and the offsets of its corner and place. */
typedef struct {
    int64_t height, width, pitch, channels, corner, place;
} patch;

/* NOLINTBEGIN(bugprone-macro-parentheses): `at` is declared here */
#define EACH_PIXEL(at, w)                                                                          \
    for (int64_t line = 0; line < (w)->height * (w)->pitch; line += (w)->pitch)                    \
        for (int64_t at = line; at < line + (w)->width * (w)->channels; at += (w)->channels)
/* NOLINTEND(bugprone-macro-parentheses) */

INLINED patch patch_at(const frm_pooled_image *p, int64_t y, int64_t x) {
    const frm_slide *down = &p->window.down, *across = &p->window.across;
    const int64_t top = y * down->stride - down->padding,
                  left = x * across->stride - across->padding;
    return (patch){.height = FRM_MIN(top + down->size, down->image) - FRM_MAX(top, 0),
                   .width = FRM_MIN(left + across->size, across->image) - FRM_MAX(left, 0),
                   .pitch = across->image * p->channels,
                   .channels = p->channels,
                   .corner = (FRM_MAX(top, 0) * across->image + FRM_MAX(left, 0)) * p->channels,
                   .place = (y * across->places + x) * p->channels};
}

#define REAL double
#define BITS int64_t
#define NAME(name) IN_SET(name, f64)
#include "tensor/conv_loops.inc"

#define WITH_WINOGRAD
#define REAL float
#define BITS int32_t
#define NAME(name) IN_SET(name, f32)
#include "tensor/conv_loops.inc"
