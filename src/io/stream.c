#include "io/stream.h"

#include "base/context.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 1 << 16 };

static frm_status system_error(const frm_stream *stream, const char *action) {
    return frm_fail(stream->ctx, FRM_ERROR_SYSTEM, "cannot %s %s: %s", action, stream->path,
                    strerror(errno));
}

frm_status frm_stream_open(frm_context *ctx, frm_stream *stream, const char *path,
                           bool rewindable) {
    *stream = (frm_stream){.ctx = ctx, .path = path, .memory = {.ctx = ctx}};
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return system_error(stream, "open");
    struct stat found;
    stream->remembers = rewindable && (fstat(descriptor, &found) != 0 || !S_ISREG(found.st_mode));
    stream->file = gzdopen(descriptor, "rb");
    if (stream->file)
        return FRM_OK;
    close(descriptor);
    return frm_fail(ctx, FRM_ERROR_MEMORY, "out of memory opening %s", path);
}

/* After every read, since newer versions of zlib forget a missing end at the next one. */
static frm_status check_read(const frm_stream *stream) {
    int code = Z_OK;
    gzerror(stream->file, &code);
    if (code == Z_ERRNO)
        return system_error(stream, "read");
    if (code != Z_OK)
        return frm_fail(stream->ctx, FRM_ERROR_FORMAT, "%s: the gzip data is damaged or cut short",
                        stream->path);
    return FRM_OK;
}

frm_status frm_stream_read(frm_stream *stream, frm_buffer *out) {
    char *end = frm_buffer_reserve(out, CHUNK);
    if (!end)
        return FRM_ERROR_MEMORY;
    size_t length = FRM_MIN(stream->memory.length - stream->replayed, (size_t)CHUNK);
    if (length > 0) {
        memcpy(end, stream->memory.data + stream->replayed, length);
    } else {
        int got = gzread(stream->file, end, CHUNK);
        length = (size_t)FRM_MAX(got, 0);
        if (stream->remembers)
            frm_buffer_append(&stream->memory, end, length);
    }
    stream->replayed += stream->remembers ? length : 0;
    frm_buffer_commit(out, length);
    if (stream->memory.failed)
        return FRM_ERROR_MEMORY;
    if (frm_check_cancel(stream->ctx))
        return FRM_CANCELLED;
    frm_status status = check_read(stream);
    stream->ended = !status && length == 0;
    return status;
}

frm_status frm_stream_rewind(frm_stream *stream) {
    stream->ended = false;
    stream->replayed = 0;
    if (stream->memory.failed)
        return FRM_ERROR_MEMORY;
    return stream->remembers || gzrewind(stream->file) == 0 ? FRM_OK : system_error(stream, "read");
}

void frm_stream_close(frm_stream *stream) {
    if (stream->file)
        gzclose(stream->file);
    stream->file = NULL;
    frm_buffer_free(&stream->memory);
}
