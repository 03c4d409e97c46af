#include "frm/io.h"

#include "base/context.h"
#include "io/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static frm_status system_error(frm_context *ctx, const char *action, const char *path) {
    return frm_fail(ctx, FRM_ERROR_SYSTEM, "cannot %s %s: %s", action, path, strerror(errno));
}

frm_status frm_read_file(const char *path, frm_buffer *out) {
    frm_stream stream;
    frm_status status = frm_stream_open(out->ctx, &stream, path, false);
    while (!status && !stream.ended)
        status = frm_stream_read(&stream, out);
    frm_stream_close(&stream);
    return status;
}

static bool write_all(int descriptor, const char *bytes, size_t length) {
    while (length > 0) {
        ssize_t written = write(descriptor, bytes, length);
        if (written < 0 && errno != EINTR)
            return false;
        bytes += FRM_MAX(written, 0);
        length -= (size_t)FRM_MAX(written, 0);
    }
    return fsync(descriptor) == 0;
}

frm_status frm_write_file(frm_context *ctx, const char *path, const void *bytes, size_t length) {
    frm_buffer draft = {.ctx = ctx};
    frm_buffer_print(&draft, "%s.%ld.part", path, (long)getpid());
    if (draft.failed)
        return FRM_ERROR_MEMORY;
    int descriptor = open(draft.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = descriptor >= 0 && write_all(descriptor, bytes, length);
    frm_status status = ok ? FRM_OK : system_error(ctx, "write", path);
    if (descriptor >= 0 && close(descriptor) != 0 && !status)
        status = system_error(ctx, "write", path);
    if (!status && rename(draft.data, path) != 0)
        status = system_error(ctx, "write", path);
    if (status && descriptor >= 0)
        unlink(draft.data);
    frm_buffer_free(&draft);
    return status;
}

frm_status frm_make_directory(frm_context *ctx, const char *path) {
    frm_buffer prefix = {.ctx = ctx};
    frm_buffer_print(&prefix, "%s/", path);
    frm_status status = prefix.failed ? FRM_ERROR_MEMORY : FRM_OK;
    for (size_t i = 1; !status && i < prefix.length; i++) {
        if (prefix.data[i] != '/')
            continue;
        prefix.data[i] = '\0';
        struct stat found;
        if (mkdir(prefix.data, 0777) != 0 &&
            (errno != EEXIST || stat(prefix.data, &found) != 0 || !S_ISDIR(found.st_mode)))
            status = system_error(ctx, "make the folder", prefix.data);
        prefix.data[i] = '/';
    }
    frm_buffer_free(&prefix);
    return status;
}
