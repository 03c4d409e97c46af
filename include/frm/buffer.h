/* Growable bytes, kept NUL-terminated. A failed append sets `failed` and later ones do nothing,
 * so a writer checks once, at the end. */
#ifndef FRM_BUFFER_H
#define FRM_BUFFER_H

#include "frm/context.h"

typedef struct {
    frm_context *ctx; /* set this, zero the rest */
    char *data;
    size_t length, capacity;
    bool failed;
} frm_buffer;

/* Room for `extra` more bytes at the end, which the caller then commits; NULL on failure. */
char *frm_buffer_reserve(frm_buffer *buffer, size_t extra);
void frm_buffer_commit(frm_buffer *buffer, size_t written);

void frm_buffer_append(frm_buffer *buffer, const void *bytes, size_t length);
void frm_buffer_print(frm_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Never NULL. */
const char *frm_buffer_text(const frm_buffer *buffer);
void frm_buffer_truncate(frm_buffer *buffer, size_t length);
void frm_buffer_free(frm_buffer *buffer);

#endif
