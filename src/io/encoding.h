/* A file as UTF-8, a chunk at a time. */
#ifndef FRM_IO_ENCODING_H
#define FRM_IO_ENCODING_H

#include "io/stream.h"

#include <iconv.h>

typedef struct {
    frm_stream stream;
    frm_buffer bytes; /* read, and not yet decoded */
    const char *encoding;
    bool converts;
    iconv_t converter;
    char western[128][4]; /* Windows-1252 from 0x80 on, as UTF-8; filled at the first need */
} frm_decoder;

/* Reads the first chunk into `bytes`. `path` must outlast the decoder. Close it even after a
 * failure. */
frm_status frm_decoder_open(frm_context *ctx, frm_decoder *decoder, const char *path);
/* Without an `encoding`, UTF-16 and UTF-32 are known by their marks or their zero bytes, and
 * whatever else is not UTF-8 is taken as Windows-1252. Refuses files of other formats.
 * The name must outlast the decoder. */
frm_status frm_decoder_choose(frm_decoder *decoder, const char *encoding);
/* Appends a chunk to `out`. The last one sets stream.ended. */
frm_status frm_decoder_read(frm_decoder *decoder, frm_buffer *out);
frm_status frm_decoder_rewind(frm_decoder *decoder);
void frm_decoder_close(frm_decoder *decoder);

#endif
