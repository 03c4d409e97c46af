#include "base/stoppable.h"

#include "base/parallel.h"

#include <string.h>

enum { PIECE_BYTES = 1 << 20 };

typedef struct {
    char *to;
    const char *from; /* NULL for zeros */
} transfer;

static void write_range(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const transfer *t = argument;
    if (t->from)
        memcpy(t->to + first, t->from + first, (size_t)(end - first));
    else
        memset(t->to + first, 0, (size_t)(end - first));
}

void frm_copy_bytes(const frm_context *ctx, void *to, const void *from, size_t bytes) {
    if (bytes > PIECE_BYTES)
        frm_parallel_ranges(ctx, (int64_t)bytes, PIECE_BYTES, write_range, &(transfer){to, from});
    else if (bytes > 0 && !frm_stopping(ctx))
        memcpy(to, from, bytes);
}

void frm_zero_bytes(const frm_context *ctx, void *to, size_t bytes) {
    frm_parallel_ranges(ctx, (int64_t)bytes, PIECE_BYTES, write_range, &(transfer){to, NULL});
}
