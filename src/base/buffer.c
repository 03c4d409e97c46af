#include "frm/buffer.h"

#include "base/context.h"
#include "base/text.h"

#include <stdarg.h>
#include <string.h>

char *frm_buffer_reserve(frm_buffer *buffer, size_t extra) {
    if (buffer->failed)
        return NULL;
    if (buffer->length + extra >= buffer->capacity) {
        size_t capacity = FRM_MAX(2 * buffer->capacity, buffer->length + extra + 64);
        char *data = frm_reallocate(buffer->ctx, buffer->data, capacity, 1);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
        data[buffer->length] = '\0';
    }
    return buffer->data + buffer->length;
}

void frm_buffer_commit(frm_buffer *buffer, size_t written) {
    buffer->length += written;
    buffer->data[buffer->length] = '\0';
}

void frm_buffer_append(frm_buffer *buffer, const void *bytes, size_t length) {
    char *end = frm_buffer_reserve(buffer, length);
    if (!end)
        return;
    memcpy(end, bytes, length);
    frm_buffer_commit(buffer, length);
}

void frm_buffer_print(frm_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = frm_print_list(NULL, 0, format, arguments);
    va_end(arguments);
    char *end = length < 0 ? NULL : frm_buffer_reserve(buffer, (size_t)length);
    if (!end)
        return;
    va_start(arguments, format);
    frm_print_list(end, (size_t)length + 1, format, arguments);
    va_end(arguments);
    frm_buffer_commit(buffer, (size_t)length);
}

const char *frm_buffer_text(const frm_buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

void frm_buffer_truncate(frm_buffer *buffer, size_t length) {
    if (length < buffer->length) {
        buffer->length = length;
        buffer->data[length] = '\0';
    }
}

void frm_buffer_free(frm_buffer *buffer) {
    frm_free(buffer->data);
    *buffer = (frm_buffer){.ctx = buffer->ctx};
}
