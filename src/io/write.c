/* Replacing files so that a failure, or a kill, leaves the earlier ones whole. */
#include "frm/io.h"

#include "base/context.h"
#include "base/platform.h"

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
    int descriptor = frm_open_unnamed_file(dirname(path), mode);
    if (descriptor >= 0) {
        int error = write_all(ctx, descriptor, bytes, length);
        bool named = !error && frm_name_file(descriptor, draft);
        close(descriptor);
        if (error || named)
            return error;
    }
    return write_and_close(ctx, open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), bytes,
                           length);
}

/* A file on its way. A device or a pipe must stay one, so it is written in place, without a draft.
 */
typedef struct {
    char target[PATH_MAX], draft[PATH_MAX], earlier[PATH_MAX];
    bool in_place, replaces;
    mode_t mode;
} placement;

/* A link is followed, and an earlier file's permissions are kept. */
static int plan(placement *file, const char *path, int number) {
    struct stat earlier;
    *file = (placement){.replaces = stat(path, &earlier) == 0, .mode = 0666};
    if (file->replaces) {
        file->in_place = !S_ISREG(earlier.st_mode);
        file->mode = earlier.st_mode & 0777;
        if (S_ISDIR(earlier.st_mode))
            return EISDIR;
    }
    if (file->in_place)
        return 0;
    if (!file->replaces || !realpath(path, file->target))
        snprintf(file->target, PATH_MAX, "%s", path);
    long process = getpid();
    if (snprintf(file->draft, PATH_MAX, "%s.%ld-%d.part", file->target, process, number) <
            PATH_MAX &&
        snprintf(file->earlier, PATH_MAX, "%s.%ld-%d.old", file->target, process, number) <
            PATH_MAX)
        return 0;
    *file->draft = '\0';
    return ENAMETOOLONG;
}

static int stage(const frm_context *ctx, const placement *file, const frm_file *content) {
    if (file->in_place)
        return write_and_close(ctx, open(content->path, O_WRONLY | O_CLOEXEC), content->bytes,
                               content->length);
    int error = write_draft(ctx, file->draft, file->mode, content->bytes, content->length);
    if (!error && file->replaces)
        chmod(file->draft, file->mode); /* past the umask; some file systems have no permissions */
    return error;
}

/* Where the file system allows, the earlier file waits under a second name, to be put back. */
static int publish(const placement *file, bool may_be_undone) {
    if (file->in_place)
        return 0;
    if (may_be_undone && file->replaces) {
        unlink(file->earlier);
        linkat(AT_FDCWD, file->target, AT_FDCWD, file->earlier, 0);
    }
    return rename(file->draft, file->target) == 0 ? 0 : errno;
}

static void undo(const placement *file) {
    if (!file->replaces)
        unlink(file->target);
    else if (!file->in_place)
        rename(file->earlier, file->target);
}

static void discard_draft(const placement *file) {
    if (!*file->draft)
        return;
    unlink(file->draft);
    unlink(file->earlier);
}

static frm_status write_together(frm_context *ctx, const frm_file *files, placement *places,
                                 int count) {
    int error = 0, staged = 0, published = 0;
    const char *path = "";
    for (; !error && staged < count; staged++) {
        path = files[staged].path;
        error = plan(&places[staged], path, staged);
        if (!error)
            error = stage(ctx, &places[staged], &files[staged]);
    }
    while (!error && published < count) {
        path = files[published].path;
        error = publish(&places[published], published + 1 < count);
        published += !error;
    }
    while (error && published > 0)
        undo(&places[--published]);
    while (staged > 0)
        discard_draft(&places[--staged]);
    if (!error)
        return FRM_OK;
    if (frm_check_cancel(ctx))
        return FRM_CANCELLED;
    return frm_fail(ctx, FRM_ERROR_SYSTEM, "cannot write %s: %s", path, strerror(error));
}

frm_status frm_write_file(frm_context *ctx, const char *path, const void *bytes, size_t length) {
    placement place;
    return write_together(ctx, &(frm_file){path, bytes, length}, &place, 1);
}

frm_status frm_write_files(frm_context *ctx, const frm_file *files, int count) {
    placement *places = frm_allocate(ctx, (size_t)count, sizeof *places);
    if (!places)
        return FRM_ERROR_MEMORY;
    frm_status status = write_together(ctx, files, places, count);
    frm_free(places);
    return status;
}

/* Only a real write meets all of permissions, quotas, read-only mounts and full disks. */
int frm_try_writing(const frm_context *ctx, const char *path) {
    placement place;
    int error = plan(&place, path, 0);
    if (error)
        return error;
    if (place.in_place)
        return access(path, W_OK) == 0 ? 0 : errno;
    error = write_draft(ctx, place.draft, place.mode, "\n", 1);
    discard_draft(&place);
    return error;
}
