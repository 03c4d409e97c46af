/* Long work that heeds the cancel flag. What stops early leaves its result unfinished, so whoever
 * started it calls frm_check_cancel before using that. */
#ifndef FRM_BASE_STOPPABLE_H
#define FRM_BASE_STOPPABLE_H

#include "base/context.h"

/* Elements between looks at the flag: a few milliseconds. */
enum { FRM_STINT = 1 << 20 };

/* Cheap enough for an inner loop. */
static inline bool frm_stopping(const frm_context *ctx) {
    return atomic_load_explicit(&ctx->cancelled, memory_order_relaxed);
}

void frm_copy_bytes(const frm_context *ctx, void *to, const void *from, size_t bytes);
void frm_zero_bytes(const frm_context *ctx, void *to, size_t bytes);

#endif
