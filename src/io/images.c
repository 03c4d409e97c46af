/* The IDX files of MNIST and its relatives, and the binary batches of CIFAR-10. */
#include "frm/io.h"

#include "io/elements.h"
#include "tensor/shape.h"

enum {
    IDX_BYTES = 0x08,
    SIDE = 32,
    CHANNELS = 3,
    PIXELS = SIDE * SIDE,
    RECORD = 1 + CHANNELS * PIXELS
};

frm_tensor *frm_idx_decode(frm_context *ctx, const char *bytes, size_t length, int64_t most_rows) {
    frm_shape shape = {.rank = length >= 4 ? (unsigned char)bytes[3] : 0};
    size_t start = 4 + 4 * (size_t)shape.rank;
    if (shape.rank < 1 || shape.rank > FRM_MAX_RANK || length < start || bytes[0] || bytes[1] ||
        bytes[2] != IDX_BYTES) {
        frm_set_error(ctx, FRM_ERROR_FORMAT, "it is not an IDX file of bytes");
        return NULL;
    }
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = (int64_t)frm_read_unsigned(bytes + 4 + 4 * axis, 4, true);
    if (frm_shape_check(ctx, &shape) || (size_t)frm_shape_count(&shape) != length - start) {
        frm_set_error(ctx, FRM_ERROR_FORMAT,
                      "%zu bytes do not make shape %s; the file is damaged or cut short",
                      length - start, frm_shape_text(&shape).text);
        return NULL;
    }
    shape.dims[0] = FRM_MIN(shape.dims[0], most_rows);
    frm_tensor *tensor = frm_tensor_new(ctx, FRM_F32, &shape);
    float *values = tensor ? frm_tensor_array(tensor)->data : NULL;
    for (int64_t i = values ? frm_shape_count(&shape) - 1 : -1; i >= 0; i--)
        values[i] = (unsigned char)bytes[start + (size_t)i];
    return tensor;
}

frm_tensor *frm_cifar_decode(frm_context *ctx, const char *bytes, size_t length,
                             int64_t most_rows) {
    if (length == 0 || length % RECORD != 0) {
        frm_set_error(
            ctx, FRM_ERROR_FORMAT,
            "%zu bytes are not whole CIFAR-10 records of %d; the file is damaged or cut short",
            length, RECORD);
        return NULL;
    }
    int64_t rows = FRM_MIN((int64_t)(length / RECORD), most_rows);
    frm_tensor *tensor = frm_tensor_new(ctx, FRM_F32, &(frm_shape){2, {rows, RECORD}});
    float *row = tensor ? frm_tensor_array(tensor)->data : NULL;
    const unsigned char *record = (const unsigned char *)bytes;
    for (int64_t i = 0; row && i < rows; i++, row += RECORD, record += RECORD) {
        row[0] = record[0];
        for (int at = 0; at < CHANNELS * PIXELS; at++)
            row[1 + at % PIXELS * CHANNELS + at / PIXELS] = record[1 + at];
    }
    return tensor;
}
