/* Errors and accounted allocation, for the rest of the library. */
#ifndef FRM_BASE_CONTEXT_H
#define FRM_BASE_CONTEXT_H

#include "frm/context.h"

#include <stdatomic.h>
#include <stdint.h>

#define FRM_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define FRM_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define FRM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FRM_MAX(a, b) ((a) > (b) ? (a) : (b))

enum { FRM_ERROR_SIZE = 1024, FRM_ALIGNMENT = 64 };

/* What an FRM_ERROR_NUMERIC was, for callers that can act on it. */
typedef struct {
    enum { FRM_FAULT_NONE, FRM_FAULT_SINGULAR, FRM_FAULT_NOT_FINITE, FRM_FAULT_DIVERGED } kind;
    int64_t item; /* from 1: the matrix among several, or the step that diverged; else 0 */
} frm_fault;

struct frm_context {
    atomic_size_t used, allocations;
    atomic_size_t heap; /* a script's own, which shares the limit */
    size_t limit;
    atomic_bool cancelled;
    char *const *server; /* NULL, or a command that calls frm_serve_call */
    struct frm_pool *pool;
    int most_threads; /* that the address space has room for */
    frm_kernels kernels;
    frm_status status;
    frm_fault fault;
    char error[FRM_ERROR_SIZE];
};

/* Arguments may point into the previous error text, to add context to it. */
void frm_set_error(frm_context *ctx, frm_status status, const char *format, ...) FRM_PRINTF(3, 4);
/* A macro, so that static analysis sees which status comes back. */
#define frm_fail(ctx, status, ...) (frm_set_error(ctx, status, __VA_ARGS__), status)
#define frm_fail_numeric(ctx, kind, item, ...)                                                     \
    (frm_set_error(ctx, FRM_ERROR_NUMERIC, __VA_ARGS__), (ctx)->fault = (frm_fault){kind, item},   \
     FRM_ERROR_NUMERIC)

frm_status frm_check_cancel(frm_context *ctx);

/* count * size bytes, or NULL with the error set. */
void *frm_allocate(frm_context *ctx, size_t count, size_t size);
void *frm_allocate_zeroed(frm_context *ctx, size_t count, size_t size);
/* As realloc: on failure the old block is left alone. */
void *frm_reallocate(frm_context *ctx, void *block, size_t count, size_t size);
void frm_free(void *block);

/* The first FRM_ALIGNMENT boundary at or after `pointer`. */
void *frm_align(void *pointer);

#endif
