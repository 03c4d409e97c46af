/* How a convolution is cut into tasks. Each task owns a block of the result and needs nothing from
 * another. The order in which a sum meets its terms depends on the shapes alone. */
#ifndef FRM_TENSOR_CONV_PLAN_H
#define FRM_TENSOR_CONV_PLAN_H

#include "base/stoppable.h"
#include "tensor/conv.h"
#include "tensor/conv_loops.h"

typedef struct {
    int64_t first, end;
} frm_range;

typedef struct frm_conv_plan frm_conv_plan;

typedef struct {
    const frm_conv_plan *plan;
    const char *a, *b; /* one item of the batch */
    char *out;
    frm_range pieces, columns;
    char *scratch;
} frm_conv_task;

struct frm_conv_plan {
    const frm_context *ctx;
    const frm_conv_loops *loops;
    frm_conv_kind kind;
    frm_slide down, across;
    int64_t images, inputs, outputs;
    int64_t columns, depth; /* the channels of the result, and of the first factor */
    int64_t size;           /* of an element */

    /* A method sets these. It cuts the images into pieces, and says how many columns a task may
     * take. Its tasks return false if they may have left an infinity or a NaN. */
    int64_t pieces, most_columns;
    size_t scratch_bytes;
    bool (*run)(const frm_conv_task *task);
    bool mixes_terms; /* an infinity may spoil sums in which it has no part */
};

/* conv_direct.c and conv_weights.c suit every convolution. */
void frm_plan_direct(frm_conv_plan *plan);
void frm_plan_direct_weights(frm_conv_plan *plan);

/* conv_winograd.c declines those for which it would be slower, or cannot work. */
bool frm_plan_winograd(frm_conv_plan *plan);

/* conv_mend.c. Takes again each of an item's `count` sums that is not finite. */
void frm_conv_mend(const frm_conv_task *item, int64_t count, bool chain);

static inline int64_t frm_divide_up(int64_t total, int64_t each) {
    return (total + each - 1) / each;
}

static inline int64_t frm_length_of(frm_range range) {
    return range.end - range.first;
}

/* One of `parts` nearly equal parts of 0 .. total - 1. */
static inline frm_range frm_part_of(int64_t total, int64_t parts, int64_t part) {
    int64_t each = total / parts, longer = total % parts;
    int64_t first = part * each + FRM_MIN(part, longer);
    return (frm_range){first, first + each + (part < longer)};
}

/* Takes an aligned block from a task's scratch. With no scratch, it only counts. */
static inline void *frm_carve(char *scratch, size_t *used, int64_t bytes) {
    void *block = scratch ? scratch + *used : NULL;
    *used += (size_t)frm_divide_up(bytes, FRM_ALIGNMENT) * FRM_ALIGNMENT;
    return block;
}

#endif
