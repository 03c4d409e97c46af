/* A convolution, or its gradient by the image, as products that read the source in place. Their
 * rows are pixels, and their terms are taps and channels. Only the weights are packed. */
#include "tensor/conv_regions.h"

static bool is_backward(const frm_conv_plan *p) {
    return p->kind == FRM_CONV_INPUT;
}

/* The taps that meet the image at any place. On a tiny image most do not. */
static frm_range taps_in_use(const frm_slide *slide) {
    int64_t first = FRM_MAX(0, slide->padding - (slide->places - 1) * slide->stride);
    return (frm_range){first, FRM_MAX(first, FRM_MIN(slide->size, slide->image + slide->padding))};
}

static int64_t count_taps(const frm_conv_plan *p) {
    return frm_length_of(taps_in_use(&p->down)) * frm_length_of(taps_in_use(&p->across));
}

typedef struct {
    char *panels; /* each [taps in use, depth, panel_width] */
    int64_t panel_bytes;
    int64_t *a_runs, *panel_runs;
    size_t bytes;
} scratch;

static int64_t panel_bytes_of(const frm_conv_plan *p) {
    return FRM_MAX(1, count_taps(p)) * p->depth * p->loops->panel_width * p->size;
}

static scratch scratch_of(const frm_conv_plan *p, char *memory) {
    scratch s = {.panel_bytes = panel_bytes_of(p)};
    s.a_runs = frm_carve(memory, &s.bytes, count_taps(p) * (int64_t)sizeof(int64_t));
    s.panel_runs = frm_carve(memory, &s.bytes, count_taps(p) * (int64_t)sizeof(int64_t));
    s.panels = frm_carve(memory, &s.bytes, p->most_columns / p->loops->panel_width * s.panel_bytes);
    return s;
}

static void pack_tap(const frm_conv_task *task, const char *tap, char *panel, int64_t panel_bytes) {
    const frm_conv_plan *p = task->plan;
    for (int64_t j = task->columns.first; j < task->columns.end; j += p->loops->panel_width) {
        int64_t width = FRM_MIN(p->loops->panel_width, task->columns.end - j);
        if (is_backward(p))
            p->loops->pack_turned(p->depth, width, tap + j * p->outputs * p->size, p->outputs,
                                  panel);
        else
            p->loops->pack(p->depth, width, tap + j * p->size, p->outputs, NULL, panel);
        panel += panel_bytes;
    }
}

static void pack_weights(const frm_conv_task *task) {
    const frm_conv_plan *p = task->plan;
    const frm_range down = taps_in_use(&p->down), across = taps_in_use(&p->across);
    const scratch s = scratch_of(p, task->scratch);
    char *panel = s.panels;
    for (int64_t y = down.first; y < down.end; y++) {
        for (int64_t x = across.first; x < across.end; x++) {
            const char *tap = task->b + (y * p->across.size + x) * p->inputs * p->outputs * p->size;
            pack_tap(task, tap, panel, s.panel_bytes);
            panel += p->depth * p->loops->panel_width * p->size;
        }
    }
}

/* Forwards, the taps of a line are neighbours in both factors, and make one run. */
static void list_runs(const frm_conv_plan *p, const frm_region *r, const scratch *s,
                      frm_indirect *product) {
    const frm_range down = taps_in_use(&p->down), across = taps_in_use(&p->across);
    const int64_t joined = is_backward(p) ? 1 : r->across.taps;
    const int64_t source_width = is_backward(p) ? p->across.places : p->across.image;
    product->a_runs = s->a_runs;
    product->panel_runs = s->panel_runs;
    product->depth = joined * p->depth;
    for (int64_t m = 0; m < r->down.taps; m++) {
        for (int64_t n = 0; n < r->across.taps; n += joined) {
            int64_t y = r->down.first_tap + m * r->down.tap_step - down.first;
            int64_t x = r->across.first_tap + n * r->across.tap_step - across.first;
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a task always has scratch */
            s->a_runs[product->runs] = (m * source_width + n) * p->depth;
            s->panel_runs[product->runs++] = (y * frm_length_of(across) + x) * p->depth;
        }
    }
}

static bool fill_region(const frm_conv_task *task, frm_region *r) {
    const frm_conv_plan *p = task->plan;
    const scratch s = scratch_of(p, task->scratch);
    const int64_t panels = frm_count_panels(task);
    int64_t sources[FRM_CONV_ROWS], targets[FRM_CONV_ROWS];
    frm_indirect product = {.a = task->a, .a_rows = sources, .out_rows = targets};
    list_runs(p, r, &s, &product);
    bool finite = true;
    while (r->left > 0 && !frm_stopping(p->ctx)) {
        product.rows = frm_list_pixels(p, r, FRM_CONV_ROWS, sources, targets);
        if (p->columns > 2 * p->depth || product.runs == 0)
            frm_look_past(&product, panels, task->out, p->size, targets, product.rows);
        else
            frm_look_past(&product, panels, task->a, p->size, sources, product.rows);
        finite &= frm_multiply_panels(task, s.panels, s.panel_bytes, &product);
    }
    return finite;
}

static bool run(const frm_conv_task *task) {
    pack_weights(task);
    return frm_visit_regions(task, fill_region);
}

void frm_plan_direct(frm_conv_plan *plan) {
    plan->pieces = frm_count_direct_pieces(plan);
    plan->most_columns = frm_columns_in_cache(plan, panel_bytes_of(plan));
    plan->scratch_bytes = scratch_of(plan, NULL).bytes;
    plan->run = run;
}
