#include "tensor/conv_regions.h"

enum { PIECE_PLACES = 768 }; /* over which the packing of the weights is spread */

typedef struct {
    const frm_slide *slide;
    bool backward; /* the result is the image, and the source its places */
    frm_range positions;
    int64_t phase, next;
} span_walk;

static span_walk spans_of(const frm_slide *slide, bool backward, frm_range positions) {
    return (span_walk){slide, backward, positions, 0, positions.first};
}

/* The span at `position`, as if the source had no ends. */
static frm_span open_span(const span_walk *spans, int64_t position) {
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
static bool next_span(span_walk *spans, frm_span *span) {
    if (spans->next >= spans->positions.end) {
        spans->next = spans->positions.first + ++spans->phase;
        if (!spans->backward || spans->phase >= spans->slide->stride ||
            spans->next >= spans->positions.end)
            return false;
    }
    *span = open_span(spans, spans->next);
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

static bool is_backward(const frm_conv_plan *p) {
    return p->kind == FRM_CONV_INPUT;
}

/* The lengths of an image in the target and in the source. */
typedef struct {
    int64_t height, width, source_height, source_width;
} frame;

static frame frame_of(const frm_conv_plan *p) {
    if (is_backward(p))
        return (frame){p->down.image, p->across.image, p->down.places, p->across.places};
    return (frame){p->down.places, p->across.places, p->down.image, p->across.image};
}

/* A piece is some whole images, or a band of one, or a stretch of one very long line. */
typedef struct {
    int64_t groups, bands, stretches;
} cutting;

static cutting cutting_of(const frm_conv_plan *p) {
    const int64_t area = p->down.places * p->across.places;
    return (cutting){frm_divide_up(p->images, frm_divide_up(PIECE_PLACES, area)),
                     FRM_MIN(frame_of(p).height, FRM_MAX(1, area / PIECE_PLACES)),
                     FRM_MIN(frame_of(p).width, FRM_MAX(1, p->across.places / PIECE_PLACES))};
}

int64_t frm_count_direct_pieces(const frm_conv_plan *plan) {
    const cutting cut = cutting_of(plan);
    return cut.groups * cut.bands * cut.stretches;
}

static bool visit_piece(const frm_conv_task *task, int64_t piece, frm_region_visitor *visit) {
    const frm_conv_plan *p = task->plan;
    const cutting cut = cutting_of(p);
    const frm_range images = frm_part_of(p->images, cut.groups, piece / cut.stretches / cut.bands);
    const frm_range band =
        frm_part_of(frame_of(p).height, cut.bands, piece / cut.stretches % cut.bands);
    const frm_range stretch = frm_part_of(frame_of(p).width, cut.stretches, piece % cut.stretches);
    bool finite = true;
    frm_span down, across;
    span_walk lines = spans_of(&p->down, is_backward(p), band);
    while (next_span(&lines, &down)) {
        span_walk positions = spans_of(&p->across, is_backward(p), stretch);
        while (next_span(&positions, &across)) {
            frm_region region = {down, across, images.first,
                                 .left = frm_length_of(images) * down.count * across.count};
            finite &= visit(task, &region);
        }
    }
    return finite;
}

bool frm_visit_regions(const frm_conv_task *task, frm_region_visitor *visit) {
    bool finite = true;
    for (int64_t i = task->pieces.first; i < task->pieces.end && !frm_stopping(task->plan->ctx);
         i++)
        finite &= visit_piece(task, i, visit);
    return finite;
}

int64_t frm_list_pixels(const frm_conv_plan *p, frm_region *r, int64_t most, int64_t *sources,
                        int64_t *targets) {
    const frame f = frame_of(p);
    const int64_t count = FRM_MIN(most, r->left);
    const int64_t source_size = r->down.taps > 0 && r->across.taps > 0 ? p->depth : 0;
    const int64_t source_step = r->across.source_step * source_size,
                  target_step = r->across.step * p->columns;
    for (int64_t done = 0; done < count;) {
        int64_t source_line =
            r->image * f.source_height + r->down.source + r->line * r->down.source_step;
        int64_t target_line = r->image * f.height + r->down.first + r->line * r->down.step;
        int64_t source = (source_line * f.source_width + r->across.source) * source_size +
                         r->position * source_step;
        int64_t target =
            (target_line * f.width + r->across.first) * p->columns + r->position * target_step;
        int64_t length = FRM_MIN(count - done, r->across.count - r->position);
        for (int64_t i = 0; i < length; i++) {
            sources[done + i] = source + i * source_step;
            targets[done + i] = target + i * target_step;
        }
        done += length;
        r->position += length;
        if (r->position < r->across.count)
            break;
        r->position = 0;
        if (++r->line == r->down.count) {
            r->line = 0;
            r->image++;
        }
    }
    r->left -= count;
    return count;
}
