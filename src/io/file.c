#include "frm/io.h"

#include "base/context.h"
#include "io/stream.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

frm_status frm_read_file(const char *path, frm_buffer *out) {
    frm_stream stream;
    frm_status status = frm_stream_open(out->ctx, &stream, path, false);
    while (!status && !stream.ended)
        status = frm_stream_read(&stream, out);
    frm_stream_close(&stream);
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
            status = frm_fail(ctx, FRM_ERROR_SYSTEM, "cannot make the folder %s: %s", prefix.data,
                              strerror(errno));
        prefix.data[i] = '/';
    }
    frm_buffer_free(&prefix);
    return status;
}
