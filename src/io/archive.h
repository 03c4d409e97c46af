/* The zip archive of a workbook, whose parts are read as XML while they are unpacked. */
#ifndef FRM_IO_ARCHIVE_H
#define FRM_IO_ARCHIVE_H

#include "base/context.h"
#include "frm/buffer.h"

typedef struct {
    frm_context *ctx;
    const char *path;
    struct zip *zip;
    uint64_t spent; /* of FRM_LARGEST_WORKBOOK */
} frm_archive;

/* Names come without their prefixes, so any namespace will do. `close` and `text` may be NULL. */
typedef struct {
    frm_status (*open)(void *state, const char *name, const char **attributes);
    frm_status (*close)(void *state, const char *name);
    frm_status (*text)(void *state, const char *text, size_t length);
} frm_xml_handlers;

/* `path` and `bytes` must outlast the archive. Close it even after a failure. */
frm_status frm_archive_open(frm_archive *archive, const char *path, const frm_buffer *bytes);
bool frm_archive_has(const frm_archive *archive, const char *part);
frm_status frm_archive_parse(frm_archive *archive, const char *part,
                             const frm_xml_handlers *handlers, void *state);
/* Counts bytes against the limit, and fails once they pass it. */
frm_status frm_archive_spend(frm_archive *archive, uint64_t bytes);
void frm_archive_close(frm_archive *archive);

/* "" if there is none. */
const char *frm_xml_attribute(const char **attributes, const char *name);
bool frm_xml_flag(const char **attributes, const char *name);
/* -1 unless the text is a whole number of at most nine digits. */
int frm_xml_count(const char *text);

/* The format says what is wrong with the workbook. */
void frm_archive_set_damaged(const frm_archive *archive, const char *format, ...) FRM_PRINTF(2, 3);
#define frm_archive_damaged(...) (frm_archive_set_damaged(__VA_ARGS__), FRM_ERROR_FORMAT)

#endif
