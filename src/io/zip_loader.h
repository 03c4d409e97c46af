/* libzip, loaded when the first archive is opened. Linking it, with the cryptography that it
 * needs, would add a millisecond or more to every command. */
#ifndef FRM_IO_ZIP_LOADER_H
#define FRM_IO_ZIP_LOADER_H

#include "frm/context.h"

#include <zip.h>

/* clang-format off */
#define FRM_ZIP_FUNCTIONS(X)                                                                       \
    X(source_buffer_create) X(source_free) X(open_from_source) X(discard) X(name_locate)           \
    X(stat_index) X(fopen_index) X(fread) X(fclose) X(error_init) X(error_fini)                    \
    X(get_num_entries)
/* clang-format on */

#define FRM_ZIP_MEMBER(name) __typeof__(zip_##name) *(name);
typedef struct {
    FRM_ZIP_FUNCTIONS(FRM_ZIP_MEMBER)
} frm_zip_functions;

/* frm_zip.fread is zip_fread, once frm_load_zip has succeeded. */
extern frm_zip_functions frm_zip;
frm_status frm_load_zip(frm_context *ctx);
/* NULL if the list of its parts cannot be read. The bytes must outlast it. */
zip_t *frm_open_zip(const char *bytes, size_t length);

#endif
