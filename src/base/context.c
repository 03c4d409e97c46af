#include "base/context.h"

#include "base/parallel.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Precedes every block, so that frm_free needs no context. */
typedef struct {
    _Alignas(max_align_t) frm_context *ctx;
    size_t bytes;
} header;

frm_context *frm_context_new(void) {
    frm_context *ctx = calloc(1, sizeof *ctx);
    if (!ctx)
        return NULL;
    ctx->pool = frm_pool_new();
    if (!ctx->pool) {
        free(ctx);
        return NULL;
    }
    long pages = sysconf(_SC_PHYS_PAGES), page_size = sysconf(_SC_PAGESIZE);
    ctx->limit = pages > 0 && page_size > 0 ? (size_t)pages * (size_t)page_size : SIZE_MAX / 2;
    ctx->most_threads = FRM_MAX_THREADS;
    ctx->kernels = FRM_KERNELS_AVX512;
    return ctx;
}

void frm_context_free(frm_context *ctx) {
    if (ctx)
        frm_pool_free(ctx->pool);
    free(ctx);
}

const char *frm_version(void) {
    return FRM_VERSION;
}

frm_status frm_error_status(const frm_context *ctx) {
    return ctx->status;
}

const char *frm_error_text(const frm_context *ctx) {
    return ctx->error;
}

void frm_set_error(frm_context *ctx, frm_status status, const char *format, ...) {
    char text[FRM_ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(ctx->error, text, strlen(text) + 1);
    ctx->status = status;
    ctx->fault = (frm_fault){FRM_FAULT_NONE, 0};
}

void frm_cancel(frm_context *ctx) {
    ctx->cancelled = true;
}

void frm_cancel_clear(frm_context *ctx) {
    ctx->cancelled = false;
}

bool frm_cancelled(const frm_context *ctx) {
    return ctx->cancelled;
}

frm_status frm_check_cancel(frm_context *ctx) {
    return ctx->cancelled ? frm_fail(ctx, FRM_CANCELLED, "interrupted") : FRM_OK;
}

void frm_memory_set_limit(frm_context *ctx, size_t bytes) {
    ctx->limit = FRM_MIN(bytes, SIZE_MAX / 2);
}

size_t frm_memory_limit(const frm_context *ctx) {
    return ctx->limit;
}

size_t frm_memory_used(const frm_context *ctx) {
    return ctx->used;
}

size_t frm_memory_allocations(const frm_context *ctx) {
    return ctx->allocations;
}

void frm_limit_kernels(frm_context *ctx, frm_kernels widest) {
    ctx->kernels = widest;
}

/* Huge pages spare a large block most of its page faults. The advice covers every page that the
 * block touches, as realloc cannot move a mapping that advice has split. */
static void ask_for_huge_pages(void *block, size_t bytes) {
#ifdef MADV_HUGEPAGE
    enum { LARGE = 4 << 20 };
    if (bytes < LARGE)
        return;
    size_t into_page = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - into_page, into_page + bytes, MADV_HUGEPAGE);
#else
    (void)block, (void)bytes;
#endif
}

/* calloc leaves large blocks untouched, where memset would take long and could not be cancelled. */
static void *obtain(frm_context *ctx, void *block, size_t count, size_t size, bool zeroed) {
    header *old = block ? (header *)block - 1 : NULL, *grown = NULL;
    size_t bytes = 0, old_bytes = old ? old->bytes : 0;
    bool allowed = !__builtin_mul_overflow(count, size, &bytes) && bytes <= ctx->limit &&
                   ctx->used + ctx->heap - old_bytes + bytes <= ctx->limit;
    if (allowed)
        grown = zeroed ? calloc(1, sizeof(header) + bytes) : realloc(old, sizeof(header) + bytes);
    if (!grown) {
        const double mib = 1 << 20;
        frm_set_error(ctx, FRM_ERROR_MEMORY,
                      "out of memory: %.0f MiB more is needed, with %.0f of %.0f MiB in use%s",
                      (double)count * (double)size / mib, (double)(ctx->used + ctx->heap) / mib,
                      (double)ctx->limit / mib,
                      allowed ? ", but the system refused it; see ulimit -v" : "");
        return NULL;
    }
    ask_for_huge_pages(grown, sizeof(header) + bytes);
    *grown = (header){ctx, bytes};
    ctx->used += bytes - old_bytes;
    ctx->allocations++;
    return grown + 1;
}

void *frm_reallocate(frm_context *ctx, void *block, size_t count, size_t size) {
    return obtain(ctx, block, count, size, false);
}

void *frm_allocate(frm_context *ctx, size_t count, size_t size) {
    return obtain(ctx, NULL, count, size, false);
}

void *frm_allocate_zeroed(frm_context *ctx, size_t count, size_t size) {
    return obtain(ctx, NULL, count, size, true);
}

void frm_free(void *block) {
    if (!block)
        return;
    header *start = (header *)block - 1;
    start->ctx->used -= start->bytes;
    free(start);
}

void *frm_align(void *pointer) {
    return (char *)pointer + (-(uintptr_t)pointer & (FRM_ALIGNMENT - 1));
}
