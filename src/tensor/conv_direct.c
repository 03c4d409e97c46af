/* Convolutions as products that read the images in place. Only the right factor is packed. */
#include "tensor/conv_spans.h"

#include <string.h>

enum {
    PIECE_PLACES = 768,       /* over which packing the weights is spread */
    PACKED_BYTES = 160 << 10, /* stay in the second-level cache */
    ROWS = 96,                /* of a product */
    MOST_DEPTH = 192,         /* pixels in a product for the weights' gradient */
};

/* The lengths of an image in the result and in the source. For the weights, g is the "result". */
typedef struct {
    int64_t height, width, source_height, source_width;
} frame;

static bool is_backward(const frm_conv_plan *p) {
    return p->kind == FRM_CONV_INPUT;
}

static frame frame_of(const frm_conv_plan *p) {
    if (is_backward(p))
        return (frame){p->down.image, p->across.image, p->down.places, p->across.places};
    return (frame){p->down.places, p->across.places, p->down.image, p->across.image};
}

static int64_t length_of(frm_range range) {
    return range.end - range.first;
}

/* A piece is some whole images, or a band of one, or a stretch of one very long line. */
typedef struct {
    int64_t groups, bands, stretches;
} cutting;

typedef struct {
    frm_range images, lines, positions;
} piece;

static cutting cutting_of(const frm_conv_plan *p) {
    int64_t area = p->down.places * p->across.places;
    return (cutting){frm_divide_up(p->images, frm_divide_up(PIECE_PLACES, area)),
                     FRM_MIN(frame_of(p).height, FRM_MAX(1, area / PIECE_PLACES)),
                     FRM_MIN(frame_of(p).width, FRM_MAX(1, p->across.places / PIECE_PLACES))};
}

static piece piece_at(const frm_conv_plan *p, int64_t index) {
    cutting cut = cutting_of(p);
    return (piece){frm_part_of(p->images, cut.groups, index / cut.stretches / cut.bands),
                   frm_part_of(frame_of(p).height, cut.bands, index / cut.stretches % cut.bands),
                   frm_part_of(frame_of(p).width, cut.stretches, index % cut.stretches)};
}

/* The pixels of a piece that use the same taps, and how far a walk through them has come. */
typedef struct {
    frm_span down, across;
    int64_t image, line, position, left;
} region;

/* Lists where the next pixels lie in the source and in the result, and returns how many. */
static int64_t list_pixels(const frm_conv_plan *p, region *r, int64_t most, int64_t *sources,
                           int64_t *targets) {
    const frame f = frame_of(p);
    const int64_t count = FRM_MIN(most, r->left);
    for (int64_t done = 0; done < count;) {
        int64_t source_line =
            r->image * f.source_height + r->down.source + r->line * r->down.source_step;
        int64_t line = r->image * f.height + r->down.first + r->line * r->down.step;
        int64_t source =
            source_line * f.source_width + r->across.source + r->position * r->across.source_step;
        int64_t target = line * f.width + r->across.first + r->position * r->across.step;
        int64_t length = FRM_MIN(count - done, r->across.count - r->position);
        for (int64_t i = 0; i < length; i++) {
            sources[done + i] = r->down.taps && r->across.taps
                                    ? (source + i * r->across.source_step) * p->depth
                                    : 0;
            targets[done + i] = (target + i * r->across.step) * p->columns;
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

typedef struct {
    char *panels;
    int64_t panel_bytes;
    int64_t *a_runs, *panel_runs;
    size_t bytes;
} scratch;

static int64_t taps_in_use(const frm_conv_plan *p) {
    return length_of(frm_taps_in_use(&p->down)) * length_of(frm_taps_in_use(&p->across));
}

static int64_t panel_bytes_of(const frm_conv_plan *p) {
    int64_t depth = p->kind == FRM_CONV_WEIGHT
                        ? FRM_MIN(MOST_DEPTH, p->images * p->down.places * p->across.places)
                        : FRM_MAX(1, taps_in_use(p)) * p->depth;
    return depth * p->loops->panel_width * p->size;
}

static scratch scratch_of(const frm_conv_plan *p, char *memory) {
    scratch s = {.panel_bytes = panel_bytes_of(p)};
    s.panels = frm_carve(memory, &s.bytes, p->most_columns / p->loops->panel_width * s.panel_bytes);
    s.a_runs = frm_carve(memory, &s.bytes, taps_in_use(p) * (int64_t)sizeof(int64_t));
    s.panel_runs = frm_carve(memory, &s.bytes, taps_in_use(p) * (int64_t)sizeof(int64_t));
    return s;
}

/* Each panel is [taps in use, depth, panel_width]. */
static void pack_weights(const frm_conv_task *task, const scratch *s) {
    const frm_conv_plan *p = task->plan;
    const frm_range down = frm_taps_in_use(&p->down), across = frm_taps_in_use(&p->across);
    const int64_t step = p->loops->panel_width;
    char *first_panel = s->panels;
    for (int64_t y = down.first; y < down.end; y++) {
        for (int64_t x = across.first; x < across.end;
             x++, first_panel += p->depth * step * p->size) {
            const char *tap = task->b + (y * p->across.size + x) * p->inputs * p->outputs * p->size;
            char *panel = first_panel;
            for (int64_t j = task->columns.first; j < task->columns.end;
                 j += step, panel += s->panel_bytes) {
                int64_t width = FRM_MIN(step, task->columns.end - j);
                if (is_backward(p))
                    p->loops->pack_turned(p->depth, width, tap + j * p->outputs * p->size,
                                          p->outputs, panel);
                else
                    p->loops->pack(p->depth, width, tap + j * p->size, p->outputs, NULL, panel);
            }
        }
    }
}

/* Forwards, the taps of a line are neighbours in both factors, and make one run. */
static void list_runs(const frm_conv_plan *p, const region *r, const scratch *s,
                      frm_indirect *product) {
    const frm_range down = frm_taps_in_use(&p->down), across = frm_taps_in_use(&p->across);
    const int64_t joined = is_backward(p) ? 1 : r->across.taps;
    product->depth = joined * p->depth;
    product->runs = 0;
    for (int64_t m = 0; m < r->down.taps; m++) {
        for (int64_t n = 0; n < r->across.taps; n += joined) {
            int64_t y = r->down.first_tap + m * r->down.tap_step - down.first;
            int64_t x = r->across.first_tap + n * r->across.tap_step - across.first;
            s->a_runs[product->runs] = (m * frame_of(p).source_width + n) * p->depth;
            s->panel_runs[product->runs++] = (y * length_of(across) + x) * p->depth;
        }
    }
}

static bool multiply_panels(const frm_conv_task *task, const scratch *s, frm_indirect *product) {
    const frm_conv_plan *p = task->plan;
    const char *panel = s->panels;
    bool finite = true;
    for (int64_t j = task->columns.first; j < task->columns.end; j += p->loops->panel_width) {
        product->panel = panel;
        product->out = task->out + j * p->size;
        product->width = FRM_MIN(p->loops->panel_width, task->columns.end - j);
        finite &= p->loops->multiply(product);
        panel += s->panel_bytes;
    }
    return finite;
}

/* The product's rows are pixels, and its terms are taps and channels. */
static bool fill_region(const frm_conv_task *task, const scratch *s, region *r) {
    int64_t sources[ROWS], targets[ROWS];
    frm_indirect product = {.a = task->a,
                            .a_rows = sources,
                            .out_rows = targets,
                            .a_runs = s->a_runs,
                            .panel_runs = s->panel_runs};
    list_runs(task->plan, r, s, &product);
    bool finite = true;
    while (r->left > 0 && !frm_stopping(task->plan->ctx)) {
        product.rows = list_pixels(task->plan, r, ROWS, sources, targets);
        finite &= multiply_panels(task, s, &product);
    }
    return finite;
}

static void pack_cotangents(const frm_conv_task *task, const scratch *s, int64_t count,
                            const int64_t *pixels) {
    const frm_conv_plan *p = task->plan;
    char *panel = s->panels;
    for (int64_t j = task->columns.first; j < task->columns.end; j += p->loops->panel_width) {
        int64_t width = FRM_MIN(p->loops->panel_width, task->columns.end - j);
        p->loops->pack(count, width, task->b + j * p->size, 0, pixels, panel);
        panel += s->panel_bytes;
    }
}

/* The product's rows are taps and channels, and its terms are pixels. */
static bool add_region(const frm_conv_task *task, const scratch *s, region *r) {
    const frm_conv_plan *p = task->plan;
    int64_t sources[MOST_DEPTH], targets[MOST_DEPTH], a_rows[ROWS], out_rows[ROWS];
    frm_indirect product = {
        .a = task->a, .a_rows = a_rows, .out_rows = out_rows, .a_runs = sources, .adds = true};
    const int64_t line_length = r->across.taps * p->inputs;
    const int64_t even_depth = frm_divide_up(r->left, frm_divide_up(r->left, MOST_DEPTH));
    bool finite = true;
    while (r->left > 0 && !frm_stopping(p->ctx)) {
        product.runs = list_pixels(p, r, even_depth, sources, targets);
        pack_cotangents(task, s, product.runs, targets);
        for (int64_t m = 0; m < r->down.taps; m++) {
            int64_t first_tap = (r->down.first_tap + m) * p->across.size + r->across.first_tap;
            for (int64_t i = 0; i < line_length; i++) {
                a_rows[product.rows] = m * p->across.image * p->inputs + i;
                out_rows[product.rows++] = (first_tap * p->inputs + i) * p->outputs;
                if (product.rows == ROWS || (m == r->down.taps - 1 && i == line_length - 1)) {
                    finite &= multiply_panels(task, s, &product);
                    product.rows = 0;
                }
            }
        }
    }
    return finite;
}

static bool run_piece(const frm_conv_task *task, const scratch *s, piece part) {
    const frm_conv_plan *p = task->plan;
    bool finite = true;
    frm_span down, across;
    for (frm_spans lines = frm_spans_of(&p->down, is_backward(p), part.lines);
         frm_next_span(&lines, &down);) {
        frm_spans positions = frm_spans_of(&p->across, is_backward(p), part.positions);
        while (frm_next_span(&positions, &across)) {
            region r = {down, across, part.images.first,
                        .left = length_of(part.images) * down.count * across.count};
            finite &=
                p->kind == FRM_CONV_WEIGHT ? add_region(task, s, &r) : fill_region(task, s, &r);
        }
    }
    return finite;
}

static void clear_weights(const frm_conv_task *task) {
    const frm_conv_plan *p = task->plan;
    int64_t rows = p->down.size * p->across.size * p->inputs, width = length_of(task->columns);
    if (width == p->outputs) {
        frm_zero_bytes(p->ctx, task->out, (size_t)(rows * width * p->size));
        return;
    }
    for (int64_t row = 0; row < rows; row++)
        memset(task->out + (row * p->outputs + task->columns.first) * p->size, 0,
               (size_t)(width * p->size));
}

static bool run(const frm_conv_task *task) {
    const scratch s = scratch_of(task->plan, task->scratch);
    if (task->plan->kind == FRM_CONV_WEIGHT)
        clear_weights(task);
    else
        pack_weights(task, &s);
    bool finite = true;
    for (int64_t i = task->pieces.first; i < task->pieces.end && !frm_stopping(task->plan->ctx);
         i++)
        finite &= run_piece(task, &s, piece_at(task->plan, i));
    return finite;
}

void frm_plan_direct(frm_conv_plan *plan) {
    const cutting cut = cutting_of(plan);
    const int64_t width = plan->loops->panel_width;
    const int64_t fitting = FRM_MAX(1, PACKED_BYTES / panel_bytes_of(plan));
    plan->pieces = cut.groups * cut.bands * cut.stretches;
    plan->most_columns = FRM_MIN(fitting, frm_divide_up(plan->columns, width)) * width;
    plan->scratch_bytes = scratch_of(plan, NULL).bytes;
    plan->run = run;
}
