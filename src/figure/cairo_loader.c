#include "figure/cairo_loader.h"

#include "base/context.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

frm_cairo_functions frm_cairo;
static char problem[256];

#define PLACE(name) {"cairo_" #name, (void *)&frm_cairo.name},

static void load(void) {
    static const struct {
        const char *name;
        void *member;
    } places[] = {FRM_CAIRO_FUNCTIONS(PLACE)};
    void *library = dlopen("libcairo.so.2", RTLD_LAZY);
    for (int i = 0; i < FRM_COUNT(places); i++) {
        void *function = library ? dlsym(library, places[i].name) : NULL;
        if (!function) {
            snprintf(problem, sizeof problem, "%s", dlerror());
            return;
        }
        memcpy(places[i].member, (const void *)&function, sizeof function);
    }
}

frm_status frm_load_cairo(frm_context *ctx) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (*problem)
        return frm_fail(ctx, FRM_ERROR_SYSTEM, "pictures need the library Cairo: %s", problem);
    return FRM_OK;
}
