#include "frm/random.h"

#include "base/philox.h"
#include "base/stoppable.h"

#include <math.h>

/* Keys for draws, numbered children and named children come from separate counter ranges. */
#define CHILD_STEP UINT64_MAX
#define NAMED_STEP (UINT64_MAX - 1)

static frm_key derive(frm_key key, uint64_t step, uint64_t index) {
    return frm_random_words(key, step, index).first;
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
    frm_words words = frm_random_words(key, step, pair);
    out[0] = frm_word_to_uniform(words.first);
    out[1] = frm_word_to_uniform(words.second);
}

void frm_random_normals(frm_key key, uint64_t step, uint64_t pair, double out[2]) {
    double uniform[2];
    frm_random_uniforms(key, step, pair, uniform);
    double radius = sqrt(-2 * log(uniform[0])), angle = 2 * M_PI * uniform[1]; /* Box-Muller */
    out[0] = radius * cos(angle);
    out[1] = radius * sin(angle);
}

frm_status frm_random_permutation(frm_context *ctx, frm_key key, uint64_t step, int64_t count,
                                  int64_t *order) {
    double uniform[2] = {0};
    for (int64_t i = 0; i < count && !frm_stopping(ctx); i++) {
        if (i % 2 == 0)
            frm_random_uniforms(key, step, (uint64_t)i / 2, uniform);
        int64_t j = (int64_t)(uniform[i % 2] * (double)(i + 1));
        order[i] = i;
        order[i] = order[j];
        order[j] = i;
    }
    return frm_check_cancel(ctx);
}
