/* Along one axis, the positions of a result fall into spans, within which the same taps of the
 * window meet the source. A product over a span so needs no padding, and multiplies by none. */
#ifndef FRM_TENSOR_CONV_SPANS_H
#define FRM_TENSOR_CONV_SPANS_H

#include "tensor/conv_plan.h"

/* Position i of the span is first + i * step. Its tap m is the window's first_tap + m * tap_step,
 * and meets the source at source + i * source_step + m. */
typedef struct {
    int64_t first, count, step;
    int64_t first_tap, taps, tap_step;
    int64_t source, source_step;
} frm_span;

typedef struct {
    const frm_slide *slide;
    bool backward; /* the result is the image, and the source its places */
    frm_range positions;
    int64_t phase, next;
} frm_spans;

static inline frm_spans frm_spans_of(const frm_slide *slide, bool backward, frm_range positions) {
    return (frm_spans){slide, backward, positions, 0, positions.first};
}

/* The span at `position`, as if the source had no ends. */
static inline frm_span frm_open_span(const frm_spans *spans, int64_t position) {
    const frm_slide *s = spans->slide;
    if (!spans->backward)
        return (frm_span){position, 1, 1, 0, s->size, 1, position * s->stride - s->padding,
                          s->stride};
    int64_t least_tap = (position + s->padding) % s->stride;
    int64_t taps = frm_divide_up(s->size - least_tap, s->stride);
    return (frm_span){.first = position,
                      .count = 1,
                      .step = s->stride,
                      .first_tap = least_tap + (taps - 1) * s->stride,
                      .taps = taps,
                      .tap_step = -s->stride,
                      .source = (position + s->padding) / s->stride - (taps - 1),
                      .source_step = 1};
}

/* False after the last. Backwards, each phase of the stride has spans of its own. */
static inline bool frm_next_span(frm_spans *spans, frm_span *span) {
    if (spans->next >= spans->positions.end) {
        spans->next = spans->positions.first + ++spans->phase;
        if (!spans->backward || spans->phase >= spans->slide->stride ||
            spans->next >= spans->positions.end)
            return false;
    }
    *span = frm_open_span(spans, spans->next);
    int64_t length = spans->backward ? spans->slide->places : spans->slide->image;
    int64_t left = frm_divide_up(spans->positions.end - span->first, span->step);
    int64_t before = FRM_MAX(0, -span->source), room = length - span->source - span->taps;
    if (span->taps == 0)
        span->count = left;
    else if (before == 0 && room >= 0)
        span->count = FRM_MIN(left, room / span->source_step + 1);
    span->taps = FRM_MAX(0, span->taps - before + FRM_MIN(room, 0));
    span->first_tap += before * span->tap_step;
    span->source += before;
    spans->next += span->count * span->step;
    return true;
}

/* The taps that meet the image at any place. On a tiny image most do not. */
static inline frm_range frm_taps_in_use(const frm_slide *slide) {
    int64_t first = FRM_MAX(0, slide->padding - (slide->places - 1) * slide->stride);
    return (frm_range){first, FRM_MAX(first, FRM_MIN(slide->size, slide->image + slide->padding))};
}

#endif
