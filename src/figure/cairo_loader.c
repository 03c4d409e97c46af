#include "figure/cairo_loader.h"

#include "base/context.h"
#include "base/library.h"

#include <pthread.h>

frm_cairo_functions frm_cairo;
static char problem[FRM_LIBRARY_PROBLEM];

#define PLACE(name) {"cairo_" #name, (void *)&frm_cairo.name},

static void load(void) {
    static const char *const files[] = {"libcairo.so.2", FRM_CAIRO_FILE, NULL};
    static const frm_library_function functions[] = {FRM_CAIRO_FUNCTIONS(PLACE)};
    frm_load_library(files, functions, FRM_COUNT(functions), problem);
}

frm_status frm_load_cairo(frm_context *ctx) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (*problem)
        return frm_fail(ctx, FRM_ERROR_SYSTEM, "pictures need the library Cairo: %s", problem);
    return FRM_OK;
}
