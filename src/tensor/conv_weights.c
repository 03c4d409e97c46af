/* The gradient by the weights, as products whose rows are taps and channels, and whose terms are
 * pixels. The cotangents are packed. */
#include "tensor/conv_regions.h"

#include <string.h>

enum {
    MOST_PIXELS = 128, /* in a product */
    MANY_INPUTS = 32,
};

/* Both hold panels of [pixels, panel_width]. */
typedef struct {
    char *cotangents, *images;
    int64_t panel_bytes;
    size_t bytes;
} scratch;

static int64_t panel_bytes_of(const frm_conv_plan *p) {
    const int64_t pixels = p->images * p->down.places * p->across.places;
    return FRM_MIN(MOST_PIXELS, pixels) * p->loops->panel_width * p->size;
}

static scratch scratch_of(const frm_conv_plan *p, char *memory) {
    const int64_t width = p->loops->panel_width;
    scratch s = {.panel_bytes = panel_bytes_of(p)};
    s.cotangents = frm_carve(memory, &s.bytes, p->most_columns / width * s.panel_bytes);
    s.images = frm_carve(memory, &s.bytes, frm_divide_up(FRM_CONV_ROWS, width) * s.panel_bytes);
    return s;
}

/* Packs `length` values from each of some pixels. */
static void pack_pixels(const frm_conv_plan *p, const char *from, int64_t length,
                        const int64_t *pixels, int64_t count, char *panel) {
    for (int64_t j = 0; j < length; j += p->loops->panel_width) {
        int64_t width = FRM_MIN(p->loops->panel_width, length - j);
        p->loops->pack(count, width, from + j * p->size, 0, pixels, panel);
        panel += panel_bytes_of(p);
    }
}

/* The row of the weights at which one of the region's lines of taps starts. */
static int64_t first_row(const frm_conv_plan *p, const frm_region *r, int64_t line) {
    return ((r->down.first_tap + line) * p->across.size + r->across.first_tap) * p->inputs;
}

/* With few inputs, the window's lines are read in place, and fill the tiles between them. */
static bool add_in_place(const frm_conv_task *task, const scratch *s, const frm_region *r,
                         frm_indirect product) {
    const frm_conv_plan *p = task->plan;
    const int64_t length = r->across.taps * p->inputs;
    int64_t a_rows[FRM_CONV_ROWS], out_rows[FRM_CONV_ROWS];
    product.a_rows = a_rows;
    product.out_rows = out_rows;
    bool finite = true;
    for (int64_t line = 0; line < r->down.taps; line++) {
        for (int64_t i = 0; i < length; i++) {
            a_rows[product.rows] = line * p->across.image * p->inputs + i;
            out_rows[product.rows++] = (first_row(p, r, line) + i) * p->outputs;
            if (product.rows == FRM_CONV_ROWS || (line == r->down.taps - 1 && i == length - 1)) {
                finite &= frm_multiply_panels(task, s->cotangents, s->panel_bytes, &product);
                product.rows = 0;
            }
        }
    }
    return finite;
}

/* With many, pixels lie so far apart that they would compete for a few sets of the cache. */
static bool add_packed(const frm_conv_task *task, const scratch *s, const frm_region *r,
                       frm_indirect product) {
    const frm_conv_plan *p = task->plan;
    const int64_t length = r->across.taps * p->inputs, width = p->loops->panel_width;
    const int64_t *sources = product.a_runs;
    int64_t a_rows[FRM_CONV_ROWS], out_rows[FRM_CONV_ROWS], a_runs[MOST_PIXELS];
    for (int64_t i = 0; i < FRM_CONV_ROWS; i++)
        a_rows[i] = i / width * (s->panel_bytes / p->size) + i % width;
    for (int64_t k = 0; k < product.runs; k++)
        a_runs[k] = k * width;
    product.a = s->images;
    product.a_rows = a_rows;
    product.out_rows = out_rows;
    product.a_runs = a_runs;
    bool finite = true;
    for (int64_t line = 0; line < r->down.taps; line++) {
        for (int64_t first = 0; first < length; first += FRM_CONV_ROWS) {
            const char *from = task->a + (line * p->across.image * p->inputs + first) * p->size;
            product.rows = FRM_MIN(FRM_CONV_ROWS, length - first);
            pack_pixels(p, from, product.rows, sources, product.runs, s->images);
            for (int64_t i = 0; i < product.rows; i++)
                out_rows[i] = (first_row(p, r, line) + first + i) * p->outputs;
            finite &= frm_multiply_panels(task, s->cotangents, s->panel_bytes, &product);
        }
    }
    return finite;
}

static bool add_region(const frm_conv_task *task, frm_region *r) {
    const frm_conv_plan *p = task->plan;
    const scratch s = scratch_of(p, task->scratch);
    const int64_t rows = r->down.taps * r->across.taps * p->inputs;
    const int64_t products = frm_divide_up(rows, FRM_CONV_ROWS) * frm_count_panels(task);
    const int64_t even_count = frm_divide_up(r->left, frm_divide_up(r->left, MOST_PIXELS));
    const char *cotangents = task->b + task->columns.first * p->size;
    int64_t sources[MOST_PIXELS], targets[MOST_PIXELS];
    bool finite = true;
    while (rows > 0 && r->left > 0 && !frm_stopping(p->ctx)) {
        frm_indirect product = {.a = task->a, .a_runs = sources, .adds = true};
        product.runs = frm_list_pixels(p, r, even_count, sources, targets);
        frm_look_past(&product, products, task->b, p->size, targets, product.runs);
        pack_pixels(p, cotangents, frm_length_of(task->columns), targets, product.runs,
                    s.cotangents);
        finite &= (p->inputs < MANY_INPUTS ? add_in_place : add_packed)(task, &s, r, product);
    }
    return finite;
}

static void clear(const frm_conv_task *task) {
    const frm_conv_plan *p = task->plan;
    const int64_t rows = p->down.size * p->across.size * p->inputs;
    const size_t row_bytes = (size_t)(frm_length_of(task->columns) * p->size);
    if (frm_length_of(task->columns) == p->outputs) {
        frm_zero_bytes(p->ctx, task->out, (size_t)rows * row_bytes);
        return;
    }
    for (int64_t row = 0; row < rows; row++)
        memset(task->out + (row * p->outputs + task->columns.first) * p->size, 0, row_bytes);
}

static bool run(const frm_conv_task *task) {
    clear(task);
    return frm_visit_regions(task, add_region);
}

void frm_plan_direct_weights(frm_conv_plan *plan) {
    plan->pieces = frm_count_direct_pieces(plan);
    plan->most_columns = frm_columns_in_cache(plan, panel_bytes_of(plan));
    plan->scratch_bytes = scratch_of(plan, NULL).bytes;
    plan->run = run;
}
