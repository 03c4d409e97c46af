/* Sums that came out infinite or NaN, taken again from their definition. That is rare, so this is
 * plain and slow, but a sum stops at its first NaN. */
#include "tensor/conv_plan.h"

#include <math.h>

typedef struct {
    const frm_conv_plan *plan;
    frm_array a, b;
    bool chain;
    int64_t suspect; /* the image that made the last NaN, and likely the next */
} mender;

static double term(const mender *m, int64_t in_a, int64_t in_b) {
    double left = frm_array_get(&m->a, in_a), right = frm_array_get(&m->b, in_b);
    return m->chain && (left == 0 || right == 0) ? 0 : left * right;
}

/* Where in the image a tap falls, or -1. */
static int64_t position_of(const frm_slide *slide, int64_t place, int64_t tap) {
    int64_t position = place * slide->stride - slide->padding + tap;
    return position >= 0 && position < slide->image ? position : -1;
}

/* The place at which a tap falls there, or -1. */
static int64_t place_of(const frm_slide *slide, int64_t position, int64_t tap) {
    int64_t start = position + slide->padding - tap;
    bool falls = start >= 0 && start % slide->stride == 0 && start / slide->stride < slide->places;
    return falls ? start / slide->stride : -1;
}

static double sum_over_taps(const mender *m, int64_t pixel, int64_t column) {
    const frm_conv_plan *p = m->plan;
    const bool forward = p->kind == FRM_CONV_FORWARD;
    int64_t (*source_of)(const frm_slide *, int64_t, int64_t) = forward ? position_of : place_of;
    const int64_t height = forward ? p->down.places : p->down.image;
    const int64_t width = forward ? p->across.places : p->across.image;
    const int64_t source_height = forward ? p->down.image : p->down.places;
    const int64_t source_width = forward ? p->across.image : p->across.places;
    double total = 0;
    for (int64_t tap = 0; tap < p->down.size * p->across.size && !isnan(total); tap++) {
        int64_t y = source_of(&p->down, pixel / width % height, tap / p->across.size);
        int64_t x = source_of(&p->across, pixel % width, tap % p->across.size);
        if (y < 0 || x < 0)
            continue;
        int64_t source = (pixel / width / height * source_height + y) * source_width + x;
        for (int64_t k = 0; k < p->depth && !isnan(total); k++) {
            int64_t in_tap = forward ? k * p->outputs + column : column * p->outputs + k;
            total += term(m, source * p->depth + k, tap * p->inputs * p->outputs + in_tap);
        }
    }
    return total;
}

static double sum_over_image(const mender *m, int64_t image, int64_t row, int64_t column) {
    const frm_conv_plan *p = m->plan;
    const int64_t tap = row / p->inputs, area = p->down.places * p->across.places;
    double total = 0;
    for (int64_t place = 0; place < area && !isnan(total); place++) {
        int64_t y = position_of(&p->down, place / p->across.places, tap / p->across.size);
        int64_t x = position_of(&p->across, place % p->across.places, tap % p->across.size);
        if (y < 0 || x < 0)
            continue;
        int64_t pixel = (image * p->down.image + y) * p->across.image + x;
        total += term(m, pixel * p->inputs + row % p->inputs,
                      (image * area + place) * p->outputs + column);
    }
    return total;
}

static double sum_over_images(mender *m, int64_t row, int64_t column) {
    double total = 0;
    for (int64_t i = 0; i < m->plan->images && !isnan(total); i++) {
        int64_t image = (m->suspect + i) % m->plan->images;
        total += sum_over_image(m, image, row, column);
        if (isnan(total))
            m->suspect = image;
    }
    return total;
}

void frm_conv_mend(const frm_conv_task *item, int64_t count, bool chain) {
    const frm_conv_plan *p = item->plan;
    const frm_dtype dtype = p->size == sizeof(float) ? FRM_F32 : FRM_F64;
    mender m = {p, {dtype, .data = (void *)item->a}, {dtype, .data = (void *)item->b}, chain};
    const frm_array out = {dtype, .data = item->out};
    for (int64_t i = 0; i < count && !frm_stopping(p->ctx); i++) {
        if (isfinite(frm_array_get(&out, i)))
            continue;
        int64_t row = i / p->columns, column = i % p->columns;
        frm_array_set(&out, i,
                      p->kind == FRM_CONV_WEIGHT ? sum_over_images(&m, row, column)
                                                 : sum_over_taps(&m, row, column));
    }
}
