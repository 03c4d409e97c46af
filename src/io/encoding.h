#ifndef FRM_IO_ENCODING_H
#define FRM_IO_ENCODING_H

#include "frm/buffer.h"

/* Turns a file's bytes into UTF-8 without a byte-order mark, in place. UTF-16 is known by its mark
 * or its zero bytes, and whatever else is not UTF-8 is taken as Windows-1252. Refuses workbooks
 * and other binary files, naming `path`. */
frm_status frm_decode_text(frm_buffer *text, const char *path);

#endif
