/* Philox4x32-10, inline so that a loop over counters vectorizes. */
#ifndef FRM_BASE_PHILOX_H
#define FRM_BASE_PHILOX_H

#include <stdint.h>
#include <string.h>

typedef struct {
    uint64_t first, second;
} frm_words;

static inline frm_words frm_random_words(uint64_t key, uint64_t step, uint64_t index) {
    const uint64_t low =
        UINT32_MAX; /* the four 32-bit words are held in 64, as they are multiplied */
    uint64_t a = index & low, b = index >> 32, c = step & low, d = step >> 32;
#pragma GCC unroll 10
    for (uint64_t round = 0; round < 10; round++) {
        uint64_t left = 0xD2511F53U * a, right = 0xCD9E8D57U * c;
        a = ((right >> 32) ^ b ^ (key + round * 0x9E3779B9U)) & low;
        c = ((left >> 32) ^ d ^ ((key >> 32) + round * 0xBB67AE85U)) & low;
        b = right;
        d = left;
    }
    return (frm_words){b << 32 | a, d << 32 | c};
}

/* (k + 1/2) / 2^52 for the word's top 52 bits k, by way of the double 1 + k / 2^52. */
static inline double frm_word_to_uniform(uint64_t word) {
    uint64_t bits = word >> 12 | 0x3FF0000000000000U;
    double above_one = 0;
    memcpy(&above_one, &bits, sizeof above_one);
    return above_one - 1 + 0x1p-53;
}

#endif
