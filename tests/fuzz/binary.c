/* The binary formats. What is refused must have a reason, and what is read must survive a save. */
#include "fuzz.h"

#include <string.h>

static void expect_format_error(const frm_context *ctx) {
    EXPECT(frm_error_status(ctx) == FRM_ERROR_FORMAT && *frm_error_text(ctx));
}

static bool identical(const frm_tensor *first, const frm_tensor *second) {
    const frm_array *a = frm_tensor_array(first), *b = frm_tensor_array(second);
    return a->dtype == b->dtype && frm_shape_equal(&a->shape, &b->shape) &&
           memcmp(a->data, b->data, frm_array_bytes(a)) == 0;
}

static void check_images(const frm_context *ctx, frm_tensor *images, int64_t most_rows) {
    if (!images) {
        expect_format_error(ctx);
        return;
    }
    const frm_array *pixels = frm_tensor_array(images);
    EXPECT(pixels->shape.dims[0] <= most_rows);
    for (int64_t i = frm_shape_count(&pixels->shape) - 1; i >= 0; i--)
        EXPECT(frm_array_get(pixels, i) >= 0 && frm_array_get(pixels, i) <= 255);
    frm_tensor_release(images);
}

void fuzz_idx(frm_context *ctx, const char *bytes, size_t length) {
    check_images(ctx, frm_idx_decode(ctx, bytes, length, 1), 1);
    check_images(ctx, frm_idx_decode(ctx, bytes, length, INT64_MAX), INT64_MAX);
}

void fuzz_cifar(frm_context *ctx, const char *bytes, size_t length) {
    check_images(ctx, frm_cifar_decode(ctx, bytes, length, 1), 1);
    check_images(ctx, frm_cifar_decode(ctx, bytes, length, INT64_MAX), INT64_MAX);
}

void fuzz_npy(frm_context *ctx, const char *bytes, size_t length) {
    frm_tensor *tensor = frm_npy_decode(ctx, bytes, length);
    if (!tensor) {
        expect_format_error(ctx);
        return;
    }
    frm_buffer saved = {.ctx = ctx};
    EXPECT(!frm_npy_encode(&saved, frm_tensor_array(tensor)));
    frm_tensor *again = frm_npy_decode(ctx, saved.data, saved.length);
    EXPECT(again && identical(tensor, again));
    frm_tensor_release(again);
    frm_tensor_release(tensor);
    frm_buffer_free(&saved);
}

void fuzz_npz(frm_context *ctx, const char *bytes, size_t length) {
    frm_named_tensors set;
    if (frm_npz_decode(ctx, bytes, length, &set)) {
        EXPECT(set.count == 0);
        return;
    }
    for (int i = 0; i < set.count; i++)
        EXPECT(set.items[i].name && set.items[i].tensor);
    frm_named_tensors_free(&set);
}

void fuzz_safetensors(frm_context *ctx, const char *bytes, size_t length) {
    frm_named_tensors set, again;
    if (frm_safetensors_decode(ctx, bytes, length, &set)) {
        expect_format_error(ctx);
        return;
    }
    frm_buffer saved = {.ctx = ctx};
    EXPECT(!frm_safetensors_encode(&saved, &set));
    EXPECT(!frm_safetensors_decode(ctx, saved.data, saved.length, &again));
    EXPECT(again.count == set.count);
    for (int i = 0; i < set.count; i++)
        EXPECT(strcmp(set.items[i].name, again.items[i].name) == 0 &&
               identical(set.items[i].tensor, again.items[i].tensor));
    frm_named_tensors_free(&again);
    frm_named_tensors_free(&set);
    frm_buffer_free(&saved);
}
