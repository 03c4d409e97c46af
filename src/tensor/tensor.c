#include "frm/tensor.h"

#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/shape.h"

#include <math.h>
#include <string.h>

struct frm_tensor {
    frm_array array;
    frm_tensor *storage; /* the tensor whose elements these are, or NULL if they follow this */
    int references;
};

size_t frm_array_bytes(const frm_array *array) {
    return (size_t)frm_shape_count(&array->shape) * frm_dtype_size(array->dtype);
}

int64_t frm_array_find_nonfinite(const frm_array *array) {
    int64_t count = frm_shape_count(&array->shape);
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(frm_array_get(array, i)))
            return i;
    return -1;
}

frm_tensor *frm_tensor_new(frm_context *ctx, frm_dtype dtype, const frm_shape *shape) {
    if (frm_shape_check(ctx, shape))
        return NULL;
    frm_array array = {dtype, *shape, NULL};
    frm_tensor *tensor =
        frm_allocate(ctx, 1, sizeof *tensor + FRM_ALIGNMENT + frm_array_bytes(&array));
    if (!tensor) {
        frm_set_error(ctx, FRM_ERROR_MEMORY, "%s (for a tensor of shape %s)", ctx->error,
                      frm_shape_text(shape).text);
        return NULL;
    }
    array.data = frm_align(tensor + 1);
    *tensor = (frm_tensor){array, NULL, 1};
    return tensor;
}

frm_tensor *frm_tensor_copy(frm_context *ctx, const frm_array *array) {
    frm_tensor *tensor = frm_tensor_new(ctx, array->dtype, &array->shape);
    if (tensor)
        frm_copy_bytes(ctx, tensor->array.data, array->data, frm_array_bytes(array));
    return frm_tensor_unless_cancelled(ctx, tensor);
}

frm_tensor *frm_tensor_unless_cancelled(frm_context *ctx, frm_tensor *tensor) {
    if (!tensor || !frm_check_cancel(ctx))
        return tensor;
    frm_tensor_release(tensor);
    return NULL;
}

frm_tensor *frm_tensor_scalar(frm_context *ctx, frm_dtype dtype, double value) {
    frm_tensor *tensor = frm_tensor_new(ctx, dtype, &(frm_shape){0});
    if (tensor)
        frm_array_set(&tensor->array, 0, value);
    return tensor;
}

frm_status frm_tensor_resize(frm_context *ctx, frm_tensor **tensor, int64_t rows) {
    frm_array array = (*tensor)->array;
    size_t offset = (size_t)((char *)array.data - (char *)*tensor), had = frm_array_bytes(&array);
    array.shape.dims[0] = rows;
    frm_status status = frm_shape_check(ctx, &array.shape);
    if (status)
        return status;
    size_t bytes = frm_array_bytes(&array);
    frm_tensor *moved = frm_reallocate(ctx, *tensor, 1, sizeof *moved + FRM_ALIGNMENT + bytes);
    if (!moved)
        return FRM_ERROR_MEMORY;
    array.data = frm_align(moved + 1);
    if (array.data != (char *)moved + offset)
        memmove(array.data, (char *)moved + offset, FRM_MIN(had, bytes));
    moved->array = array;
    *tensor = moved;
    return FRM_OK;
}

frm_tensor *frm_tensor_reshape(frm_context *ctx, frm_tensor *tensor, const frm_shape *shape) {
    if (frm_shape_check(ctx, shape))
        return NULL;
    if (frm_shape_count(shape) != frm_shape_count(&tensor->array.shape)) {
        frm_set_error(ctx, FRM_ERROR_SHAPE, "reshape: cannot turn shape %s into %s",
                      frm_shape_text(&tensor->array.shape).text, frm_shape_text(shape).text);
        return NULL;
    }
    frm_tensor *view = frm_allocate(ctx, 1, sizeof *view);
    if (!view)
        return NULL;
    frm_tensor *storage = frm_tensor_retain(tensor->storage ? tensor->storage : tensor);
    *view = (frm_tensor){{tensor->array.dtype, *shape, tensor->array.data}, storage, 1};
    return view;
}

frm_tensor *frm_tensor_retain(frm_tensor *tensor) {
    tensor->references++;
    return tensor;
}

void frm_tensor_release(frm_tensor *tensor) {
    while (tensor && --tensor->references == 0) {
        frm_tensor *storage = tensor->storage;
        frm_free(tensor);
        tensor = storage;
    }
}

const frm_array *frm_tensor_array(const frm_tensor *tensor) {
    return &tensor->array;
}
