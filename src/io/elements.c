#include "io/elements.h"

#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/shape.h"

#include <math.h>
#include <string.h>

bool frm_element_type_known(frm_element_type type) {
    bool whole = type.size == 1 || type.size == 2 || type.size == 4 || type.size == 8;
    switch (type.kind) {
    case 'f': return whole && type.size > 1;
    case 'B': return type.size == 2;
    case 'b': return type.size == 1;
    default: return whole && (type.kind == 'i' || type.kind == 'u');
    }
}

uint64_t frm_read_unsigned(const char *bytes, size_t size, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | (unsigned char)bytes[big_endian ? i : size - 1 - i];
    return value;
}

static void write_unsigned(char *bytes, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(value >> 8 * i & 0xFF);
}

void frm_append_unsigned(frm_buffer *out, uint64_t value, size_t size) {
    char bytes[sizeof value];
    write_unsigned(bytes, value, sizeof bytes);
    frm_buffer_append(out, bytes, size);
}

static double from_half(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double size = exponent == 31 ? (fraction > 0 ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

typedef union {
    uint64_t bits64;
    uint32_t bits32;
    double f64;
    float f32;
} number;

static double decode(frm_element_type type, uint64_t bits) {
    if (type.kind == 'B')
        return (number){.bits32 = (uint32_t)bits << 16}.f32;
    if (type.kind == 'f')
        return type.size == 8   ? (number){.bits64 = bits}.f64
               : type.size == 4 ? (number){.bits32 = (uint32_t)bits}.f32
                                : from_half(bits);
    uint64_t sign = type.kind == 'i' ? (uint64_t)1 << (8 * type.size - 1) % 64 : 0;
    return bits & sign ? -(double)(~bits & (sign - 1)) - 1 : (double)bits;
}

frm_tensor *frm_decode_elements(frm_context *ctx, frm_element_type type, const frm_shape *shape,
                                const char *bytes, size_t length) {
    bool possible = frm_shape_check(ctx, shape) == FRM_OK;
    if (!possible || (size_t)frm_shape_count(shape) * type.size != length) {
        frm_set_error(ctx, FRM_ERROR_FORMAT,
                      "%zu bytes do not make shape %s; the file is damaged or cut short", length,
                      frm_shape_text(shape).text);
        return NULL;
    }
    bool narrow = (type.kind == 'f' || type.kind == 'B') && type.size <= 4;
    frm_tensor *tensor = frm_tensor_new(ctx, narrow ? FRM_F32 : FRM_F64, shape);
    for (size_t i = 0; tensor && i * type.size < length && !frm_stopping(ctx); i++)
        frm_array_set(
            frm_tensor_array(tensor), (int64_t)i,
            decode(type, frm_read_unsigned(bytes + i * type.size, type.size, type.big_endian)));
    return frm_tensor_unless_cancelled(ctx, tensor);
}

frm_status frm_encode_elements(frm_buffer *out, const frm_array *array) {
    size_t size = frm_dtype_size(array->dtype), length = frm_array_bytes(array);
    char *bytes = frm_buffer_reserve(out, length);
    if (!bytes)
        return FRM_ERROR_MEMORY;
    for (size_t at = 0; at < length && !frm_stopping(out->ctx); at += size) {
        number value = {0};
        memcpy(&value, (const char *)array->data + at, size);
        write_unsigned(bytes + at, size == 4 ? value.bits32 : value.bits64, size);
    }
    frm_buffer_commit(out, length);
    return frm_check_cancel(out->ctx);
}
