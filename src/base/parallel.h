/* Loops that the context's threads share.
 *
 * Results must not depend on the number of threads. So cut the work into pieces by its shape alone,
 * let each piece write its own part of the result, and add partial sums in the pieces' order. */
#ifndef FRM_BASE_PARALLEL_H
#define FRM_BASE_PARALLEL_H

#include "base/context.h"

/* `worker` is below frm_threads(ctx), and no two pieces of a loop run at once with the same one, so
 * it can pick scratch memory. A task may use 512 KiB of stack. It may ask frm_stopping, but must
 * not set the context's error, which frm_check_cancel and a failed allocation do. */
typedef void frm_task(void *argument, int64_t piece, int worker);

/* Calls the task for each piece from 0 to `pieces` - 1, in any order, and returns when all are
 * done. Once the context is cancelled, pieces are skipped. A loop inside a task runs on that task's
 * thread, as worker 0. Sharing costs about a microsecond, so a piece should take ten or more. */
void frm_parallel_for(const frm_context *ctx, int64_t pieces, frm_task *task, void *argument);

typedef void frm_range_task(void *argument, int64_t first, int64_t end, int worker);

/* The same for the items from 0 to `count` - 1. Each range starts at a multiple of `grain`, and has
 * that many items unless it is the last. */
void frm_parallel_ranges(const frm_context *ctx, int64_t count, int64_t grain, frm_range_task *task,
                         void *argument);

/* A grain for items that each read or write so many elements. */
static inline int64_t frm_grain_for(int64_t elements) {
    enum { PIECE = 1 << 16 };
    return elements < PIECE ? PIECE / FRM_MAX(elements, 1) : 1;
}

/* For context.c. A pool starts its threads when a loop first needs them. */
struct frm_pool *frm_pool_new(void);
void frm_pool_free(struct frm_pool *all);

#endif
