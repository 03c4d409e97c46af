/* What the direct methods share. The source is the first factor, and the target the other images.
 * The target's pixels fall into regions, within which the same taps of the window meet the source.
 * A product over a region so needs no padding, and multiplies by none. */
#ifndef FRM_TENSOR_CONV_REGIONS_H
#define FRM_TENSOR_CONV_REGIONS_H

#include "tensor/conv_plan.h"

enum { FRM_CONV_ROWS = 96 }; /* of a product */

/* A region along one axis. Its position i is first + i * step. Its tap m is the window's
 * first_tap + m * tap_step, and meets the source at source + i * source_step + m. */
typedef struct {
    int64_t first, count, step;
    int64_t first_tap, taps, tap_step;
    int64_t source, source_step;
} frm_span;

typedef struct {
    frm_span down, across;
    int64_t image, line, position, left; /* how far the listing of its pixels has come */
} frm_region;

int64_t frm_count_direct_pieces(const frm_conv_plan *plan);

/* Calls `visit` for each region of the task's pieces, and returns whether all returned true. */
typedef bool frm_region_visitor(const frm_conv_task *task, frm_region *region);
bool frm_visit_regions(const frm_conv_task *task, frm_region_visitor *visit);

/* Lists the offsets of the region's next pixels, and of their first taps. Returns how many. */
int64_t frm_list_pixels(const frm_conv_plan *p, frm_region *r, int64_t most, int64_t *sources,
                        int64_t *targets);

/* The columns whose packed panels stay in the second-level cache together. */
static inline int64_t frm_columns_in_cache(const frm_conv_plan *p, int64_t panel_bytes) {
    enum { PACKED_BYTES = 192 << 10 };
    const int64_t all = frm_divide_up(p->columns, p->loops->panel_width);
    return FRM_MIN(FRM_MAX(1, PACKED_BYTES / panel_bytes), all) * p->loops->panel_width;
}

static inline int64_t frm_count_panels(const frm_conv_task *task) {
    return frm_divide_up(frm_length_of(task->columns), task->plan->loops->panel_width);
}

/* Has `products` products fetch what follows these pixels, which the next ones will likely be. */
static inline void frm_look_past(frm_indirect *product, int64_t products, const char *images,
                                 int64_t size, const int64_t *pixels, int64_t count) {
    product->ahead = (uintptr_t)(images + pixels[count - 1] * size);
    product->ahead_bytes = (pixels[count - 1] - pixels[0]) * size / products;
}

/* Applies a product to each of the task's panels. */
static inline bool frm_multiply_panels(const frm_conv_task *task, const char *panel,
                                       int64_t panel_bytes, frm_indirect *product) {
    const frm_conv_plan *p = task->plan;
    bool finite = true;
    for (int64_t j = task->columns.first; j < task->columns.end; j += p->loops->panel_width) {
        product->panel = panel;
        product->out = task->out + j * p->size;
        product->width = FRM_MIN(p->loops->panel_width, task->columns.end - j);
        finite &= p->loops->multiply(product);
        product->ahead += (uintptr_t)product->ahead_bytes;
        panel += panel_bytes;
    }
    return finite;
}

#endif
