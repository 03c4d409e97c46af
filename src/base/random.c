#include "frm/random.h"

#include <math.h>

/* Keys for draws, numbered children and named children come from separate counter ranges. */
#define CHILD_STEP UINT64_MAX
#define NAMED_STEP (UINT64_MAX - 1)

void frm_philox(const uint32_t counter[4], const uint32_t key[2], uint32_t out[4]) {
    uint32_t a = counter[0], b = counter[1], c = counter[2], d = counter[3];
    for (uint32_t round = 0; round < 10; round++) {
        uint64_t left = (uint64_t)0xD2511F53U * a, right = (uint64_t)0xCD9E8D57U * c;
        a = (uint32_t)(right >> 32) ^ b ^ (key[0] + round * 0x9E3779B9U);
        c = (uint32_t)(left >> 32) ^ d ^ (key[1] + round * 0xBB67AE85U);
        b = (uint32_t)right;
        d = (uint32_t)left;
    }
    out[0] = a;
    out[1] = b;
    out[2] = c;
    out[3] = d;
}

static void random_words(frm_key key, uint64_t step, uint64_t index, uint64_t out[2]) {
    uint32_t counter[4] = {(uint32_t)index, (uint32_t)(index >> 32), (uint32_t)step,
                           (uint32_t)(step >> 32)};
    uint32_t halves[2] = {(uint32_t)key, (uint32_t)(key >> 32)}, bits[4];
    frm_philox(counter, halves, bits);
    out[0] = (uint64_t)bits[1] << 32 | bits[0];
    out[1] = (uint64_t)bits[3] << 32 | bits[2];
}

static frm_key derive(frm_key key, uint64_t step, uint64_t index) {
    uint64_t words[2];
    random_words(key, step, index, words);
    return words[0];
}

frm_key frm_key_from_seed(uint64_t seed) {
    return derive(0, CHILD_STEP, seed);
}

frm_key frm_key_child(frm_key key, uint64_t number) {
    return derive(key, CHILD_STEP, number);
}

frm_key frm_key_named(frm_key key, const char *name, size_t length) {
    uint64_t hash = 0xCBF29CE484222325U; /* FNV-1a */
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)name[i]) * 0x100000001B3U;
    return derive(key, NAMED_STEP, hash);
}

void frm_random_uniforms(frm_key key, uint64_t step, uint64_t pair, double out[2]) {
    uint64_t words[2];
    random_words(key, step, pair, words);
    for (int i = 0; i < 2; i++)
        out[i] = ((double)(words[i] >> 12) + 0.5) * 0x1p-52;
}

void frm_random_normals(frm_key key, uint64_t step, uint64_t pair, double out[2]) {
    double uniform[2];
    frm_random_uniforms(key, step, pair, uniform);
    double radius = sqrt(-2 * log(uniform[0])), angle = 2 * M_PI * uniform[1]; /* Box-Muller */
    out[0] = radius * cos(angle);
    out[1] = radius * sin(angle);
}

void frm_random_permutation(frm_key key, uint64_t step, int64_t count, int64_t *order) {
    double uniform[2] = {0};
    for (int64_t i = 0; i < count; i++) {
        if (i % 2 == 0)
            frm_random_uniforms(key, step, (uint64_t)i / 2, uniform);
        int64_t j = (int64_t)(uniform[i % 2] * (double)(i + 1));
        order[i] = i;
        order[i] = order[j];
        order[j] = i;
    }
}
