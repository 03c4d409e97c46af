/* Our own f32 product against OpenBLAS's in f64: every layout, and sizes on both sides of each
 * edge of a tile and a panel. */
#include "support.h"

#include "base/context.h"

static frm_tensor *multiply(frm_context *ctx, frm_dtype dtype, frm_tensor *const factors[2],
                            frm_attributes layout) {
    frm_tensor *cast[2];
    for (int i = 0; i < 2; i++)
        cast[i] =
            frm_evaluate(ctx, frm_op_find("cast"), &(frm_attributes){.dtype = dtype}, factors + i);
    frm_tensor *inputs[] = {cast[0], cast[factors[0] != factors[1]]};
    frm_tensor *product = frm_evaluate(ctx, frm_op_find("matmul"), &layout, inputs);
    assert_non_null(product);
    frm_tensor_release(cast[0]);
    frm_tensor_release(cast[1]);
    return product;
}

static void compare(frm_context *ctx, frm_tensor *const factors[2], frm_attributes layout) {
    frm_tensor *expected = multiply(ctx, FRM_F64, factors, layout);
    const frm_array *wanted = frm_tensor_array(expected);
    for (frm_kernels set = FRM_KERNELS_PORTABLE; set <= FRM_KERNELS_AVX512; set++) {
        frm_limit_kernels(ctx, set);
        frm_tensor *actual = multiply(ctx, FRM_F32, factors, layout);
        for (int64_t i = frm_shape_count(&wanted->shape) - 1; i >= 0; i--)
            assert_near(frm_array_get(frm_tensor_array(actual), i), frm_array_get(wanted, i), 2e-5);
        frm_tensor_release(actual);
    }
    frm_tensor_release(expected);
}

static frm_tensor *factor(frm_context *ctx, int64_t rows, int64_t columns, bool transposed,
                          uint64_t seed) {
    frm_shape shape = {2, {transposed ? columns : rows, transposed ? rows : columns}};
    return random_tensor(ctx, FRM_F32, shape, seed, -1, 1);
}

static const int64_t widths[] = {8, 9, 16, 17, 32, 47, 48, 64, 65, 130},
                     depths[] = {1, 7, 8, 256, 523};

static void products_match_in_every_layout(void **state) {
    static const int64_t heights[] = {2, 5, 6, 7, 8, 9, 14, 23};
    for (int i = 0; i < FRM_COUNT(heights) * FRM_COUNT(widths) * FRM_COUNT(depths) * 4; i++) {
        frm_attributes layout = {.flags = {i & 1, i & 2}};
        int64_t rows = heights[i / 4 % FRM_COUNT(heights)], rest = i / 4 / FRM_COUNT(heights);
        int64_t columns = widths[rest % FRM_COUNT(widths)],
                depth = depths[rest / FRM_COUNT(widths)];
        frm_tensor *factors[] = {factor(*state, rows, depth, layout.flags[0], 1),
                                 factor(*state, depth, columns, layout.flags[1], 2)};
        compare(*state, factors, layout);
        frm_tensor_release(factors[0]);
        frm_tensor_release(factors[1]);
    }
}

/* Wider than a block, and with a left factor that is packed and fetched ahead. */
static void large_products_match_in_every_layout(void **state) {
    for (int i = 0; i < 4; i++) {
        frm_attributes layout = {.flags = {i & 1, i & 2}};
        frm_tensor *factors[] = {factor(*state, 71, 250, layout.flags[0], 1),
                                 factor(*state, 250, 531, layout.flags[1], 2)};
        compare(*state, factors, layout);
        frm_tensor_release(factors[0]);
        frm_tensor_release(factors[1]);
    }
}

static void symmetric_products_fill_both_triangles(void **state) {
    for (int i = 0; i < FRM_COUNT(widths) * FRM_COUNT(depths) * 2; i++) {
        frm_tensor *own = factor(*state, widths[i / 2 % FRM_COUNT(widths)],
                                 depths[i / 2 / FRM_COUNT(widths)], i & 1, 1);
        compare(*state, (frm_tensor *[]){own, own}, (frm_attributes){.flags = {i & 1, !(i & 1)}});
        frm_tensor_release(own);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(products_match_in_every_layout),
        CONTEXT_TEST(large_products_match_in_every_layout),
        CONTEXT_TEST(symmetric_products_fill_both_triangles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
