/* NumPy's NPY: a signature, a version, a Python dictionary as text, and the elements. */
#include "frm/io.h"

#include "io/elements.h"
#include "tensor/kernels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SIGNATURE "\x93NUMPY"
enum { SIGNATURE_LENGTH = 6, LONGEST_HEADER = 4096, ALIGNMENT = 64 };

bool frm_npy_recognize(const char *bytes, size_t length) {
    return length >= SIGNATURE_LENGTH && memcmp(bytes, SIGNATURE, SIGNATURE_LENGTH) == 0;
}

static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool parse_shape(const char *text, frm_shape *shape) {
    if (*text++ != '(')
        return false;
    while (*text >= '0' && *text <= '9' && shape->rank < FRM_MAX_RANK) {
        char *end = NULL;
        shape->dims[shape->rank++] = strtoll(text, &end, 10);
        text = end + strspn(end, "L, ");
    }
    return *text == ')';
}

static bool parse_type(const char *text, frm_element_type *type) {
    if (strnlen(text, 4) < 4 || !strchr("<>|=", text[0]) || !strchr("'\"", text[3]))
        return false;
    *type = (frm_element_type){text[1], (size_t)(text[2] - '0'), text[0] == '>'};
    return type->kind != 'B' && frm_element_type_known(*type);
}

static frm_shape reversed(const frm_shape *shape) {
    frm_shape result = {.rank = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++)
        result.dims[axis] = shape->dims[shape->rank - 1 - axis];
    return result;
}

/* Releases `stored`, which has the reversed shape. */
static frm_tensor *from_column_major(frm_context *ctx, frm_tensor *stored, const frm_shape *shape) {
    frm_tensor *tensor =
        stored ? frm_tensor_new(ctx, frm_tensor_array(stored)->dtype, shape) : NULL;
    int order[FRM_MAX_RANK] = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        order[axis] = shape->rank - 1 - axis;
    if (tensor)
        frm_kernel_transpose(ctx, frm_tensor_array(stored), order, frm_tensor_array(tensor));
    frm_tensor_release(stored);
    return frm_tensor_unless_cancelled(ctx, tensor);
}

static frm_tensor *refuse(frm_context *ctx, const char *problem) {
    frm_set_error(ctx, FRM_ERROR_FORMAT, "%s", problem);
    return NULL;
}

frm_tensor *frm_npy_decode(frm_context *ctx, const char *bytes, size_t length) {
    if (!frm_npy_recognize(bytes, length) || length < 12)
        return refuse(ctx, "the NPY header is missing or cut short");
    if (bytes[6] < 1 || bytes[6] > 3)
        return refuse(ctx, "the NPY version is not 1, 2 or 3");
    size_t start = bytes[6] == 1 ? 10 : 12;
    size_t header_length = frm_read_unsigned(bytes + 8, start - 8, false);
    if (header_length > length - start)
        return refuse(ctx, "the NPY header is cut short");
    char header[LONGEST_HEADER] = "";
    memcpy(header, bytes + start, FRM_MIN(header_length, sizeof header - 1));
    frm_element_type type;
    frm_shape shape = {0};
    if (!parse_type(value_of(header, "descr"), &type))
        return refuse(ctx, "its elements are not plain floats, integers or booleans");
    const char *order = value_of(header, "fortran_order");
    bool column_major = strncmp(order, "True", 4) == 0;
    if (!parse_shape(value_of(header, "shape"), &shape) ||
        !(column_major || strncmp(order, "False", 5) == 0))
        return refuse(ctx, "the NPY header is damaged, or its shape has more than 8 axes");
    start += header_length;
    frm_shape stored = column_major ? reversed(&shape) : shape;
    frm_tensor *tensor = frm_decode_elements(ctx, type, &stored, bytes + start, length - start);
    return column_major ? from_column_major(ctx, tensor, &shape) : tensor;
}

frm_status frm_npy_encode(frm_buffer *out, const frm_array *array) {
    frm_buffer header = {.ctx = out->ctx};
    frm_buffer_print(&header, "{'descr': '<f%zu', 'fortran_order': False, 'shape': (",
                     frm_dtype_size(array->dtype));
    for (int axis = 0; axis < array->shape.rank; axis++)
        frm_buffer_print(&header, "%s%" PRId64, axis ? ", " : "", array->shape.dims[axis]);
    frm_buffer_print(&header, "%s), }", array->shape.rank == 1 ? "," : "");
    frm_buffer_print(&header, "%*s\n", (int)(ALIGNMENT - 1 - (10 + header.length) % ALIGNMENT), "");
    frm_buffer_append(out, SIGNATURE "\1\0", SIGNATURE_LENGTH + 2);
    frm_append_unsigned(out, header.length, 2);
    frm_buffer_append(out, frm_buffer_text(&header), header.length);
    frm_status status = header.failed ? FRM_ERROR_MEMORY : frm_encode_elements(out, array);
    frm_buffer_free(&header);
    return status;
}
