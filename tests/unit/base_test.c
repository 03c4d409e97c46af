#include "support.h"

#include "base/text.h"

#include <string.h>

/* The known-answer vectors of Random123, by Salmon, Moraes, Dror and Shaw. */
static void philox_gives_the_published_answers(void **state) {
    (void)state;
    uint32_t out[4];
    frm_philox((uint32_t[4]){0}, (uint32_t[2]){0}, out);
    assert_memory_equal(out, ((uint32_t[]){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}), 16);
    frm_philox((uint32_t[]){0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
               (uint32_t[]){0xa4093822, 0x299f31d0}, out);
    assert_memory_equal(out, ((uint32_t[]){0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}), 16);
}

static void all_permutations_are_equally_likely(void **state) {
    (void)state;
    int seen[9] = {0};
    for (uint64_t step = 0; step < 60000; step++) {
        int64_t order[3];
        frm_random_permutation(frm_key_from_seed(1), step, 3, order);
        seen[order[0] * 3 + order[1]]++;
    }
    for (int i = 0; i < 9; i++) /* five standard deviations */
        assert_in_range(seen[i], i % 4 ? 9540 : 0, i % 4 ? 10460 : 0);
}

static void control_characters_and_bad_utf8_become_replacements(void **state) {
    frm_buffer out = {.ctx = *state};
    const char text[] = "a\033[2J\xC2\x9B\xFF\xC3\xA9\n";
    frm_append_printable(&out, text, strlen(text), false);
    assert_string_equal(frm_buffer_text(&out), "a\uFFFD[2J\uFFFD\uFFFD\u00E9 ");
    frm_buffer_free(&out);
}

static void the_memory_limit_refuses_at_once(void **state) {
    frm_memory_set_limit(*state, 1 << 20);
    assert_null(frm_tensor_new(*state, FRM_F64, &(frm_shape){2, {1000, 1000}}));
    assert_int_equal(frm_error_status(*state), FRM_ERROR_MEMORY);
    assert_null(frm_tensor_new(*state, FRM_F64, &(frm_shape){3, {1L << 40, 1L << 40, 4}}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_published_answers),
        cmocka_unit_test(all_permutations_are_equally_likely),
        CONTEXT_TEST(control_characters_and_bad_utf8_become_replacements),
        CONTEXT_TEST(the_memory_limit_refuses_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
