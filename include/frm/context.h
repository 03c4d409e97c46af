/* The context that every libfrm call takes: its memory account, last error and cancel flag.
 *
 * One thread at a time may work in a context. frm_cancel is safe from any thread or signal
 * handler, and any thread may free an object. A function that fails returns NULL or a status
 * other than FRM_OK, and leaves the reason in frm_error_text. */
#ifndef FRM_CONTEXT_H
#define FRM_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    FRM_OK,
    FRM_ERROR_ARGUMENT,
    FRM_ERROR_SHAPE,
    FRM_ERROR_NUMERIC,
    FRM_ERROR_MEMORY,
    FRM_ERROR_SYSTEM,
    FRM_ERROR_FORMAT,
    FRM_CANCELLED,
} frm_status;

typedef struct frm_context frm_context;

/* The memory limit starts at the machine's physical memory. NULL if out of memory. */
frm_context *frm_context_new(void);
/* Free everything made in the context first. */
void frm_context_free(frm_context *ctx);

const char *frm_version(void);

frm_status frm_error_status(const frm_context *ctx);
const char *frm_error_text(const frm_context *ctx);

/* Long calls return FRM_CANCELLED until the flag is cleared. */
void frm_cancel(frm_context *ctx);
void frm_cancel_clear(frm_context *ctx);
bool frm_cancelled(const frm_context *ctx);

void frm_memory_set_limit(frm_context *ctx, size_t bytes);
size_t frm_memory_limit(const frm_context *ctx);
size_t frm_memory_used(const frm_context *ctx);
/* How many allocations the context has made so far. */
size_t frm_memory_allocations(const frm_context *ctx);

enum { FRM_MAX_THREADS = 256 };

/* How many threads share long computations, the calling one included: 1 at first, and kept between
 * that and FRM_MAX_THREADS. No result depends on it. The others start when they are first needed,
 * sleep when idle and take no signals. Set it to 1 before a fork whose child will use the context.
 * Each thread that calls OpenBLAS makes it reserve 128 MiB of address space. */
void frm_set_threads(frm_context *ctx, int count);
int frm_threads(const frm_context *ctx);
/* The cores that this process may run on. */
int frm_cores(void);

typedef enum { FRM_KERNELS_PORTABLE, FRM_KERNELS_AVX2, FRM_KERNELS_AVX512 } frm_kernels;

/* Kernels use the widest vector instructions that the processor has, up to these. The portable
 * ones leave every matrix product to OpenBLAS. On ARM, both of the others mean NEON. */
void frm_limit_kernels(frm_context *ctx, frm_kernels widest);

#endif
