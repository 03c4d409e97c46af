#include "tensor/shape.h"

#include <inttypes.h>
#include <stdio.h>

int64_t frm_shape_span(const frm_shape *shape, int first, int end) {
    int64_t count = 1;
    for (int axis = first; axis < end; axis++)
        count *= shape->dims[axis];
    return count;
}

int64_t frm_shape_count(const frm_shape *shape) {
    return frm_shape_span(shape, 0, shape->rank);
}

bool frm_shape_equal(const frm_shape *a, const frm_shape *b) {
    if (a->rank != b->rank)
        return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->dims[axis] != b->dims[axis])
            return false;
    return true;
}

frm_shape_label frm_shape_text(const frm_shape *shape) {
    frm_shape_label label = {"["};
    size_t length = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        length += (size_t)snprintf(label.text + length, sizeof label.text - length, "%s%" PRId64,
                                   axis ? ", " : "", shape->dims[axis]);
    label.text[length] = ']';
    return label;
}

frm_status frm_shape_check(frm_context *ctx, const frm_shape *shape) {
    double count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < 0)
            return frm_fail(ctx, FRM_ERROR_SHAPE, "shape %s has a negative length",
                            frm_shape_text(shape).text);
        count *= (double)FRM_MAX(shape->dims[axis], 1);
    }
    if (count > 0x1p48)
        return frm_fail(ctx, FRM_ERROR_MEMORY, "out of memory: shape %s is too large",
                        frm_shape_text(shape).text);
    return FRM_OK;
}

frm_shape frm_shape_padded(const frm_shape *shape, int rank) {
    frm_shape padded = {.rank = rank};
    int extra = rank - shape->rank;
    for (int axis = 0; axis < rank; axis++)
        padded.dims[axis] = axis < extra ? 1 : shape->dims[axis - extra];
    return padded;
}

bool frm_shape_broadcast(const frm_shape *a, const frm_shape *b, frm_shape *out) {
    int rank = FRM_MAX(a->rank, b->rank);
    frm_shape left = frm_shape_padded(a, rank), right = frm_shape_padded(b, rank);
    for (int axis = 0; axis < rank; axis++) {
        if (left.dims[axis] == 1)
            left.dims[axis] = right.dims[axis];
        else if (right.dims[axis] != 1 && right.dims[axis] != left.dims[axis])
            return false;
    }
    *out = left;
    return true;
}

void frm_shape_strides(const frm_shape *shape, int rank, int64_t strides[FRM_MAX_RANK]) {
    int64_t stride = 1;
    for (int axis = rank - 1, own = shape->rank - 1; axis >= 0; axis--, own--) {
        int64_t length = own >= 0 ? shape->dims[own] : 1;
        strides[axis] = length == 1 ? 0 : stride;
        stride *= length;
    }
}

void frm_walk_start(frm_walk *walk, const frm_shape *shape, int operands,
                    int64_t strides[][FRM_MAX_RANK]) {
    *walk = (frm_walk){.operands = operands};
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t length = shape->dims[axis];
        if (length == 1)
            continue;
        bool merges = walk->rank > 0;
        for (int i = 0; merges && i < operands; i++)
            merges = walk->strides[i][walk->rank - 1] == strides[i][axis] * length;
        if (!merges)
            walk->dims[walk->rank++] = 1;
        walk->dims[walk->rank - 1] *= length;
        for (int i = 0; i < operands; i++)
            walk->strides[i][walk->rank - 1] = strides[i][axis];
    }
    if (walk->rank == 0)
        walk->dims[walk->rank++] = 1;
    walk->run_length = walk->dims[walk->rank - 1];
    walk->runs = walk->run_length ? frm_shape_count(shape) / walk->run_length : 0;
    for (int i = 0; i < operands; i++)
        walk->step[i] = walk->strides[i][walk->rank - 1];
}

void frm_walk_reduction(frm_walk *walk, const frm_shape *in, const frm_shape *out) {
    int64_t strides[2][FRM_MAX_RANK];
    frm_shape_strides(in, in->rank, strides[0]);
    frm_shape_strides(out, in->rank, strides[1]);
    frm_walk_start(walk, in, 2, strides);
}

void frm_walk_seek(frm_walk *walk, int64_t run) {
    for (int i = 0; i < walk->operands; i++)
        walk->offset[i] = 0;
    for (int axis = walk->rank - 2; axis >= 0; axis--) {
        walk->index[axis] = run % walk->dims[axis];
        run /= walk->dims[axis];
        for (int i = 0; i < walk->operands; i++)
            walk->offset[i] += walk->index[axis] * walk->strides[i][axis];
    }
}
