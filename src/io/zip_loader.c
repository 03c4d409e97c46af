#include "io/zip_loader.h"

#include "base/context.h"
#include "base/library.h"

#include <pthread.h>

frm_zip_functions frm_zip;
static char problem[FRM_LIBRARY_PROBLEM];

#define PLACE(name) {"zip_" #name, (void *)&frm_zip.name},

static void load(void) {
    /* Debian 12 has the same interface as version 4. */
    static const char *const files[] = {"libzip.so.5", "libzip.so.4", FRM_ZIP_FILE, NULL};
    static const frm_library_function functions[] = {FRM_ZIP_FUNCTIONS(PLACE)};
    frm_load_library(files, functions, FRM_COUNT(functions), problem);
}

frm_status frm_load_zip(frm_context *ctx) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (*problem)
        return frm_fail(ctx, FRM_ERROR_SYSTEM,
                        "workbooks and NPZ files need the library libzip: %s", problem);
    return FRM_OK;
}

zip_t *frm_open_zip(const char *bytes, size_t length) {
    zip_error_t error;
    frm_zip.error_init(&error);
    zip_source_t *source = frm_zip.source_buffer_create(bytes, length, 0, &error);
    zip_t *zip = source ? frm_zip.open_from_source(source, ZIP_RDONLY, &error) : NULL;
    frm_zip.error_fini(&error);
    if (!zip)
        frm_zip.source_free(source);
    return zip;
}
