/* Libraries that are loaded only when they are first needed, so that the program starts sooner. */
#ifndef FRM_BASE_LIBRARY_H
#define FRM_BASE_LIBRARY_H

typedef struct {
    const char *name;
    void *pointer; /* where the function's address goes */
} frm_library_function;

enum { FRM_LIBRARY_PROBLEM = 256 };

/* Takes the first of the files, a list that ends in NULL, that loads. `problem` stays empty if it
 * has all the functions. */
void frm_load_library(const char *const *files, const frm_library_function *functions, int count,
                      char problem[FRM_LIBRARY_PROBLEM]);

#endif
