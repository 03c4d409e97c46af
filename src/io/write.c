/* Replacing a file so that a failure, or a kill, leaves the earlier one whole. */
#include "frm/io.h"

#include "base/context.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Written and synced at once. Neither can be interrupted. */
enum { PIECE = 16 << 20 };

/* Each of these returns an errno value. */

static int write_all(const frm_context *ctx, int descriptor, const char *bytes, size_t length) {
    do {
        if (ctx->cancelled)
            return EINTR;
        ssize_t written = write(descriptor, bytes, FRM_MIN(length, PIECE));
        if (written < 0 ? errno != EINTR : fsync(descriptor) != 0 && errno != EINVAL)
            return errno;
        bytes += FRM_MAX(written, 0);
        length -= (size_t)FRM_MAX(written, 0);
    } while (length > 0);
    return 0;
}

static int write_and_close(const frm_context *ctx, int descriptor, const char *bytes,
                           size_t length) {
    if (descriptor < 0)
        return errno;
    int error = write_all(ctx, descriptor, bytes, length);
    return close(descriptor) != 0 && !error ? errno : error;
}

/* Where the file system allows, the draft gets its name only once it is whole. */
static int write_draft(const frm_context *ctx, const char *draft, mode_t mode, const char *bytes,
                       size_t length) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", draft);
    unlink(draft); /* left by a killed process that had our number */
    int descriptor = open(dirname(path), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (descriptor >= 0) {
        int error = write_all(ctx, descriptor, bytes, length);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        bool named = !error && linkat(AT_FDCWD, path, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) == 0;
        close(descriptor);
        if (error || named)
            return error;
    }
    return write_and_close(ctx, open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), bytes,
                           length);
}

/* A link is followed, and an earlier file's permissions are kept. */
static int replace(const frm_context *ctx, const char *path, const struct stat *earlier,
                   const char *bytes, size_t length) {
    char resolved[PATH_MAX], draft[PATH_MAX];
    path = earlier && realpath(path, resolved) ? resolved : path;
    if (snprintf(draft, sizeof draft, "%s.%ld.part", path, (long)getpid()) >= (int)sizeof draft)
        return ENAMETOOLONG;
    mode_t mode = earlier ? earlier->st_mode & 0777 : 0666;
    int error = write_draft(ctx, draft, mode, bytes, length);
    if (!error && earlier)
        chmod(draft, mode); /* past the umask; some file systems have no permissions */
    if (!error && rename(draft, path) != 0)
        error = errno;
    if (error)
        unlink(draft);
    return error;
}

frm_status frm_write_file(frm_context *ctx, const char *path, const void *bytes, size_t length) {
    struct stat earlier;
    bool exists = stat(path, &earlier) == 0;
    int error = exists && !S_ISREG(earlier.st_mode) /* a device or a pipe must stay one */
                    ? write_and_close(ctx, open(path, O_WRONLY | O_CLOEXEC), bytes, length)
                    : replace(ctx, path, exists ? &earlier : NULL, bytes, length);
    if (!error)
        return FRM_OK;
    if (frm_check_cancel(ctx))
        return FRM_CANCELLED;
    return frm_fail(ctx, FRM_ERROR_SYSTEM, "cannot write %s: %s", path, strerror(error));
}
