/* Winograd's method for windows of 3 by 3 with stride 1. A tile of 4 by 4 places takes 36
 * multiplications for each pair of channels, not 144: both factors are transformed to 36 points,
 * there is one matrix product at each point, and the result is transformed back.
 *
 * A piece is a run of tiles. Its images are transformed once. The weights, which would grow
 * fourfold, are transformed a panel and a block of channels at a time, and never leave the cache.
 */
#include "tensor/conv_plan.h"

enum {
    POINTS = FRM_POINTS_SIDE * FRM_POINTS_SIDE,
    PLACES_SIDE = 4,
    MOST_TILES = 128,     /* in a piece */
    BLOCK = 128,          /* channels */
    SKEW = 16,            /* between planes, so that they fall in different sets of the cache */
    TRANSFORM_COST = 300, /* for each channel of a tile, in multiply-adds */
};

_Static_assert(BLOCK <= MOST_TILES, "one table has the rows of a panel, tiles or channels");

/* The images of one factor, or of the result. */
typedef struct {
    int64_t height, width, channels, top, left; /* the first tile's corner is at -top, -left */
    int side;
} layout;

/* The gradient by the image is a convolution too, of g with the window turned about. */
static layout source_of(const frm_conv_plan *p) {
    if (p->kind == FRM_CONV_INPUT)
        return (layout){p->down.places,      p->across.places,      p->outputs,
                        2 - p->down.padding, 2 - p->across.padding, FRM_POINTS_SIDE};
    return (layout){p->down.image,   p->across.image,   p->inputs,
                    p->down.padding, p->across.padding, FRM_POINTS_SIDE};
}

static layout target_of(const frm_conv_plan *p) {
    if (p->kind == FRM_CONV_INPUT)
        return (layout){p->down.image, p->across.image, p->inputs, .side = PLACES_SIDE};
    return (layout){p->down.places, p->across.places, p->outputs, .side = PLACES_SIDE};
}

static int64_t count_tiles(const frm_conv_plan *p) {
    const layout target = target_of(p);
    return p->images * frm_divide_up(target.height, PLACES_SIDE) *
           frm_divide_up(target.width, PLACES_SIDE);
}

static void list_tiles(const frm_conv_plan *p, layout in, frm_range range, frm_tile *tiles) {
    const int64_t down = frm_divide_up(target_of(p).height, PLACES_SIDE);
    const int64_t across = frm_divide_up(target_of(p).width, PLACES_SIDE);
    for (int64_t i = range.first; i < range.end; i++, tiles++) {
        const int64_t top = i / across % down * PLACES_SIDE - in.top,
                      left = i % across * PLACES_SIDE - in.left;
        uint64_t line = 0;
        for (int x = 0; x < in.side; x++)
            line |= (uint64_t)(left + x >= 0 && left + x < in.width) << x;
        *tiles =
            (frm_tile){((i / across / down * in.height + top) * in.width + left) * in.channels};
        for (int y = 0; y < in.side; y++)
            tiles->inside |= top + y >= 0 && top + y < in.height ? line << y * FRM_POINTS_SIDE : 0;
    }
}

/* Each buffer has a plane for each point. */
typedef struct {
    float *sources; /* [blocks, POINTS, tiles, BLOCK] */
    float *targets; /* [POINTS, tiles, panel] */
    float *weights; /* [POINTS, BLOCK, panel] */
    float *turned;  /* [9, BLOCK, panel] */
    int64_t block, source_plane, target_plane, weight_plane;
    size_t bytes;
} scratch;

static scratch scratch_of(const frm_conv_plan *p, char *memory) {
    const int64_t tiles = frm_divide_up(count_tiles(p), p->pieces), panel = p->loops->panel_width;
    const int64_t block = FRM_MIN(BLOCK, p->depth);
    scratch s = {.block = block,
                 .source_plane = (tiles * block + SKEW - 1) / (2 * SKEW) * (2 * SKEW) + SKEW,
                 .target_plane = (tiles * panel + SKEW - 1) / (2 * SKEW) * (2 * SKEW) + SKEW,
                 .weight_plane = block * panel + SKEW};
    s.sources = frm_carve(memory, &s.bytes,
                          frm_divide_up(p->depth, block) * POINTS * s.source_plane * p->size);
    s.targets = frm_carve(memory, &s.bytes, POINTS * s.target_plane * p->size);
    s.weights = frm_carve(memory, &s.bytes, POINTS * s.weight_plane * p->size);
    s.turned = frm_carve(memory, &s.bytes, 9 * s.weight_plane * p->size);
    return s;
}

/* A piece at work, and the part of the weights that it has come to. */
typedef struct {
    const frm_conv_task *task;
    const frm_conv_plan *plan;
    scratch s;
    int64_t tiles, column, width, channel, depth;
    bool adds; /* an earlier piece has been at the weights' gradient */
    frm_tile targets[MOST_TILES];
    int64_t in_sources[MOST_TILES], in_panel[MOST_TILES], in_order[BLOCK];
} work;

static float *sources_at(const work *w, int64_t channel) {
    return w->s.sources + channel / w->s.block * POINTS * w->s.source_plane;
}

static void transform_sources(const work *w, frm_range range) {
    const layout in = source_of(w->plan);
    frm_tile tiles[MOST_TILES];
    list_tiles(w->plan, in, range, tiles);
    for (int64_t c = 0; c < in.channels; c += w->s.block) {
        frm_tiling tiling = {.pixels = (float *)w->task->a + c,
                             .pixel_pitch = in.channels,
                             .line_pitch = in.width * in.channels,
                             .tiles = tiles,
                             .count = w->tiles,
                             .channels = FRM_MIN(w->s.block, in.channels - c),
                             .points = sources_at(w, c),
                             .tile_pitch = w->s.block,
                             .plane_pitch = w->s.source_plane};
        w->plan->loops->transform(FRM_FROM_IMAGE, &tiling);
    }
}

static void transform_targets(const work *w, frm_transform kind, const char *images) {
    const layout out = target_of(w->plan);
    frm_tiling tiling = {.pixels = (float *)images + w->column,
                         .pixel_pitch = out.channels,
                         .line_pitch = out.width * out.channels,
                         .tiles = w->targets,
                         .count = w->tiles,
                         .channels = w->width,
                         .points = w->s.targets,
                         .tile_pitch = w->plan->loops->panel_width,
                         .plane_pitch = w->s.target_plane};
    w->plan->loops->transform(kind, &tiling);
}

/* Each of the block's channels is a tile of 3 by 3 taps. */
static void transform_taps(const work *w, frm_transform kind, float *first, int64_t tap_pitch,
                           int64_t channel_pitch) {
    frm_tile tiles[BLOCK];
    for (int64_t c = 0; c < w->depth; c++)
        tiles[c] = (frm_tile){c * channel_pitch};
    frm_tiling tiling = {.pixel_pitch = tap_pitch,
                         .line_pitch = 3 * tap_pitch,
                         .tiles = tiles,
                         .count = w->depth,
                         .channels = w->width,
                         .points = w->s.weights,
                         .tile_pitch = w->plan->loops->panel_width,
                         .plane_pitch = w->s.weight_plane,
                         .adds = w->adds};
    tiling.pixels = first;
    w->plan->loops->transform(kind, &tiling);
}

static void transform_weights(const work *w, frm_transform kind, const char *weights) {
    const frm_conv_plan *p = w->plan;
    const int64_t tap_pitch = p->inputs * p->outputs;
    if (p->kind != FRM_CONV_INPUT) {
        transform_taps(w, kind, (float *)weights + w->channel * p->outputs + w->column, tap_pitch,
                       p->outputs);
        return;
    }
    const float *first = (const float *)weights + w->column * p->outputs + w->channel;
    for (int tap = 0; tap < 9; tap++)
        p->loops->pack_turned(w->depth, w->width, first + tap * tap_pitch, p->outputs,
                              w->s.turned + (8 - tap) * w->s.weight_plane);
    transform_taps(w, kind, w->s.turned, w->s.weight_plane, p->loops->panel_width);
}

/* targets = sources * weights, or for their gradient, weights = sources' * targets. */
static bool multiply_planes(const work *w) {
    const bool for_weights = w->plan->kind == FRM_CONV_WEIGHT;
    const int64_t start = 0;
    frm_indirect product = {.out_rows = w->in_panel, .width = w->width};
    if (for_weights) {
        product.a_rows = w->in_order;
        product.rows = w->depth;
        product.a_runs = w->in_sources;
        product.runs = w->tiles;
    } else {
        product.a_rows = w->in_sources;
        product.rows = w->tiles;
        product.a_runs = product.panel_runs = &start;
        product.runs = 1;
        product.depth = w->depth;
        product.adds = w->channel > 0;
    }
    bool finite = true;
    for (int point = 0; point < POINTS; point++) {
        float *targets = w->s.targets + point * w->s.target_plane;
        float *weights = w->s.weights + point * w->s.weight_plane;
        product.a = sources_at(w, w->channel) + point * w->s.source_plane;
        product.panel = for_weights ? targets : weights;
        product.out = for_weights ? weights : targets;
        finite &= w->plan->loops->multiply(&product);
    }
    return finite;
}

static bool run_panel(work *w) {
    const bool for_weights = w->plan->kind == FRM_CONV_WEIGHT;
    bool finite = true;
    if (for_weights)
        transform_targets(w, FRM_FROM_PLACES, w->task->b);
    for (w->channel = 0; w->channel < w->plan->depth; w->channel += w->s.block) {
        w->depth = FRM_MIN(w->s.block, w->plan->depth - w->channel);
        if (!for_weights)
            transform_weights(w, FRM_FROM_WEIGHTS, w->task->b);
        finite &= multiply_planes(w);
        if (for_weights)
            transform_weights(w, FRM_TO_WEIGHTS, w->task->out);
    }
    if (!for_weights)
        transform_targets(w, FRM_TO_PLACES, w->task->out);
    return finite;
}

static bool run(const frm_conv_task *task) {
    const frm_conv_plan *p = task->plan;
    const int64_t panel = p->loops->panel_width;
    work w = {task, p, scratch_of(p, task->scratch)};
    for (int i = 0; i < FRM_COUNT(w.in_sources); i++)
        w.in_sources[i] = i * w.s.block;
    for (int i = 0; i < FRM_COUNT(w.in_panel); i++)
        w.in_panel[i] = i * panel;
    for (int i = 0; i < FRM_COUNT(w.in_order); i++)
        w.in_order[i] = i;
    bool finite = true;
    for (int64_t piece = task->pieces.first; piece < task->pieces.end && !frm_stopping(p->ctx);
         piece++) {
        const frm_range range = frm_part_of(count_tiles(p), p->pieces, piece);
        w.tiles = range.end - range.first;
        w.adds = piece > task->pieces.first;
        list_tiles(p, target_of(p), range, w.targets);
        transform_sources(&w, range);
        for (w.column = task->columns.first; w.column < task->columns.end && !frm_stopping(p->ctx);
             w.column += panel) {
            w.width = FRM_MIN(panel, task->columns.end - w.column);
            finite &= run_panel(&w);
        }
    }
    return finite;
}

static bool suits(const frm_slide *slide) {
    return slide->size == 3 && slide->stride == 1;
}

static bool pays(const frm_conv_plan *p, int64_t pieces) {
    const double tiles = (double)count_tiles(p), pairs = (double)(p->inputs * p->outputs);
    const double transforms = tiles * (double)(p->inputs + p->outputs) + pairs * (double)pieces;
    const double taps = (double)(3 * p->down.places - 2) * (double)(3 * p->across.places - 2);
    return POINTS * tiles * pairs + TRANSFORM_COST * transforms < taps * (double)p->images * pairs;
}

bool frm_plan_winograd(frm_conv_plan *plan) {
    const int64_t pieces = frm_divide_up(count_tiles(plan), MOST_TILES), lanes = plan->loops->lanes;
    if (!plan->loops->transform || !suits(&plan->down) || !suits(&plan->across))
        return false;
    if (plan->inputs % lanes != 0 || plan->outputs % lanes != 0 || !pays(plan, pieces))
        return false;
    plan->pieces = pieces;
    plan->most_columns = plan->columns;
    plan->scratch_bytes = scratch_of(plan, NULL).bytes;
    plan->run = run;
    plan->mixes_terms = true;
    return true;
}
