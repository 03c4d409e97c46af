/* Calls into other libraries, which never look at the cancel flag. A thread cannot be stopped in
 * one, and a process with threads cannot safely fork. So a long call runs in a fresh process, on
 * copies of its arrays, and cancelling kills that. */
#ifndef FRM_BASE_BLIND_H
#define FRM_BASE_BLIND_H

#include "base/context.h"

/* Its argument is a struct of plain values and of pointers to the call's arrays. */
typedef struct {
    const char *name;
    int (*run)(void *argument);
    size_t argument_bytes;
} frm_routine;

enum { FRM_BLIND_ARRAYS = 5 };

typedef enum { FRM_SCRATCH, FRM_READ, FRM_WRITTEN, FRM_CHANGED = FRM_READ | FRM_WRITTEN } frm_use;

typedef struct {
    const frm_routine *routine;
    void *argument;
    double work; /* about so many multiply-adds */
    struct {
        size_t field; /* the offset of its pointer in the argument */
        size_t bytes; /* 0 leaves the pointer as it is */
        frm_use use;
    } arrays[FRM_BLIND_ARRAYS];
} frm_blind_call;

/* Runs it in this thread if it is short, or if the context has no `server` that starts. */
frm_status frm_call_stoppably(frm_context *ctx, const frm_blind_call *call, int *returned);

/* What a context's `server` does: it answers one call on standard input, and ends the process.
 * NULL ends the list. */
_Noreturn void frm_serve_call(const frm_routine *const *routines);

#endif
