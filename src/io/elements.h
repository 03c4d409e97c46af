/* Numbers as files store them. */
#ifndef FRM_IO_ELEMENTS_H
#define FRM_IO_ELEMENTS_H

#include "frm/buffer.h"
#include "frm/tensor.h"

typedef struct {
    char kind; /* NumPy's: f, i, u or b; and B for bfloat16 */
    size_t size;
    bool big_endian;
} frm_element_type;

bool frm_element_type_known(frm_element_type type);

/* Floats of up to four bytes become f32, and all else f64. `length` must be what the shape needs.
 */
frm_tensor *frm_decode_elements(frm_context *ctx, frm_element_type type, const frm_shape *shape,
                                const char *bytes, size_t length);
/* Appends them little-endian. */
frm_status frm_encode_elements(frm_buffer *out, const frm_array *array);

uint64_t frm_read_unsigned(const char *bytes, size_t size, bool big_endian);
void frm_append_unsigned(frm_buffer *out, uint64_t value, size_t size);

#endif
