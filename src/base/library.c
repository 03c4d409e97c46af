#include "base/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

void frm_load_library(const char *const *files, const frm_library_function *functions, int count,
                      char problem[FRM_LIBRARY_PROBLEM]) {
    void *library = NULL;
    for (; *files && !library; files++)
        library = dlopen(*files, RTLD_LAZY);
    for (int i = 0; i < count; i++) {
        void *address = library ? dlsym(library, functions[i].name) : NULL;
        if (!address) {
            snprintf(problem, FRM_LIBRARY_PROBLEM, "%s", dlerror());
            return;
        }
        memcpy(functions[i].pointer, (const void *)&address, sizeof address);
    }
}
