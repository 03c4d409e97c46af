#include "io/zip_loader.h"

#include "base/context.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

frm_zip_functions frm_zip;
static char problem[256];

#define PLACE(name) {"zip_" #name, (void *)&frm_zip.name},

static void load(void) {
    static const struct {
        const char *name;
        void *member;
    } places[] = {FRM_ZIP_FUNCTIONS(PLACE)};
    void *library = dlopen("libzip.so.5", RTLD_LAZY);
    if (!library) /* Debian 12's name for the same interface */
        library = dlopen("libzip.so.4", RTLD_LAZY);
    for (int i = 0; i < FRM_COUNT(places); i++) {
        void *function = library ? dlsym(library, places[i].name) : NULL;
        if (!function) {
            snprintf(problem, sizeof problem, "%s", dlerror());
            return;
        }
        memcpy(places[i].member, (const void *)&function, sizeof function);
    }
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
