#include "support.h"

#include <math.h>

int open_context(void **state) {
    *state = frm_context_new();
    return *state == NULL;
}

int close_context(void **state) {
    size_t leaked = frm_memory_used(*state);
    frm_context_free(*state);
    return leaked != 0;
}

frm_tensor *random_tensor(frm_context *ctx, frm_dtype dtype, frm_shape shape, uint64_t seed,
                          double low, double high) {
    frm_tensor *tensor = frm_tensor_new(ctx, dtype, &shape);
    assert_non_null(tensor);
    for (int64_t i = 0; i < frm_shape_count(&shape); i++) {
        double pair[2];
        frm_random_uniforms(frm_key_from_seed(seed), 0, (uint64_t)i, pair);
        frm_array_set(frm_tensor_array(tensor), i, low + (high - low) * pair[0]);
    }
    return tensor;
}

void assert_near(double actual, double expected, double tolerance) {
    if (!(fabs(actual - expected) <= tolerance * fmax(1, fabs(expected))))
        fail_msg("expected %.17g, got %.17g", expected, actual);
}
