/* UTF-8 that is safe to show, whatever bytes came in. */
#ifndef FRM_BASE_TEXT_H
#define FRM_BASE_TEXT_H

#include "frm/buffer.h"

#include <stdarg.h>
#include <stdint.h>

enum { FRM_REPLACEMENT = 0xFFFD };

/* The code point at *text (before `end`), which advances. Bad UTF-8 gives FRM_REPLACEMENT. */
uint32_t frm_utf8_next(const char **text, const char *end);
/* Returns the number of bytes written. */
int frm_utf8_encode(uint32_t code, char out[4]);
bool frm_utf8_valid(const char *text, size_t length);

/* FRM_REPLACEMENT for control characters and direction overrides, else `code`. */
uint32_t frm_printable(uint32_t code);
/* Appends text with only printable characters. Newlines and tabs stay if `keep_layout`, and
 * become spaces otherwise. */
void frm_append_printable(frm_buffer *out, const char *text, size_t length, bool keep_layout);
void frm_append_base64(frm_buffer *out, const unsigned char *bytes, size_t length);

/* Terminal cells: 0 for a combining mark, 2 for a wide character. */
int frm_character_width(uint32_t code);
int frm_text_width(const char *text);

/* As vsnprintf and snprintf, but with a decimal point whatever the program's locale. */
int frm_print_list(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
void frm_print_text(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* What the environment says of the terminal: the locale, and NO_COLOR. */
bool frm_locale_is_utf8(void);
bool frm_color_allowed(void);

/* Edits (a swap of neighbours is one) that turn a into b, ignoring ASCII case. */
int frm_edit_distance(const char *a, const char *b);
/* Whether a name at `distance` from what was `typed` is worth suggesting. */
bool frm_near_miss(const char *typed, int distance);

#endif
