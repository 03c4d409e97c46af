/* Shape arithmetic. Axes count from 0 here, and from 1 in messages. */
#ifndef FRM_TENSOR_SHAPE_H
#define FRM_TENSOR_SHAPE_H

#include "base/context.h"
#include "frm/tensor.h"

/* "[3, 2]", by value so that it can stand in an argument list: frm_shape_text(&s).text */
typedef struct {
    char text[FRM_MAX_RANK * 22 + 4];
} frm_shape_label;

frm_shape_label frm_shape_text(const frm_shape *shape);

/* Refuses negative lengths and more elements than any machine holds. */
frm_status frm_shape_check(frm_context *ctx, const frm_shape *shape);

/* NumPy's rule; false if the shapes do not fit. `out` may be one of the arguments. */
bool frm_shape_broadcast(const frm_shape *a, const frm_shape *b, frm_shape *out);

/* The product of the lengths of axes first .. end - 1. */
int64_t frm_shape_span(const frm_shape *shape, int first, int end);

/* `shape` with leading axes of length 1, up to `rank`. */
frm_shape frm_shape_padded(const frm_shape *shape, int rank);

/* Element strides of `shape` when broadcast to `rank` axes: 0 along an axis of length 1. */
void frm_shape_strides(const frm_shape *shape, int rank, int64_t strides[FRM_MAX_RANK]);

/* Visits the elements of a shape in row-major order, in runs along the last axis, keeping an
 * offset into each of up to three strided operands. Axes that every operand walks evenly are
 * merged, so runs are as long as they can be. */
typedef struct {
    int rank, operands;
    int64_t dims[FRM_MAX_RANK], index[FRM_MAX_RANK], strides[3][FRM_MAX_RANK];
    int64_t runs, run_length, offset[3], step[3]; /* step: the stride within a run */
} frm_walk;

void frm_walk_start(frm_walk *walk, const frm_shape *shape, int operands,
                    int64_t strides[][FRM_MAX_RANK]);

/* Over `in`, with offsets into it and into `out`, which has length 1 along the reduced axes. */
void frm_walk_reduction(frm_walk *walk, const frm_shape *in, const frm_shape *out);

/* Goes to the start of a run, counted from 0. */
void frm_walk_seek(frm_walk *walk, int64_t run);

static inline void frm_walk_next(frm_walk *walk) {
    for (int axis = walk->rank - 2; axis >= 0; axis--) {
        bool wraps = ++walk->index[axis] == walk->dims[axis];
        for (int i = 0; i < walk->operands; i++)
            walk->offset[i] += walk->strides[i][axis] * (wraps ? 1 - walk->dims[axis] : 1);
        if (!wraps)
            return;
        walk->index[axis] = 0;
    }
}

#endif
