/* A file's bytes, a chunk at a time, unpacked if they are gzipped. */
#ifndef FRM_IO_STREAM_H
#define FRM_IO_STREAM_H

#include "frm/buffer.h"

#include <zlib.h>

typedef struct {
    frm_context *ctx;
    const char *path;
    gzFile file;
    bool ended;
    bool remembers; /* a pipe cannot be read twice, so its bytes are kept */
    frm_buffer memory;
    size_t replayed;
} frm_stream;

/* "-" is standard input. `path` must outlast the stream. Close it even after a failure. */
frm_status frm_stream_open(frm_context *ctx, frm_stream *stream, const char *path, bool rewindable);
/* Appends a chunk to `out`, or sets `ended`. */
frm_status frm_stream_read(frm_stream *stream, frm_buffer *out);
frm_status frm_stream_rewind(frm_stream *stream);
void frm_stream_close(frm_stream *stream);

#endif
