/* Winograd's method for windows of 3 by 3. For each pair of channels, a tile of 4 by 4 places takes
 * 36 multiplications with stride 1 and 81 with stride 2, not 144. Both factors are transformed to
 * points, each term is a matrix product, and the result is transformed back.
 *
 * A piece is a run of tiles. Its first factor, the source, is transformed once. The weights, which
 * grow fourfold, and the other images, the target, go a panel at a time and stay in the cache. */
#include "tensor/conv_tiles.h"

enum {
    BLOCK = 128, /* of the source's channels */
    LINE = 16,   /* of the cache, in elements */
};
_Static_assert((int)BLOCK <= (int)FRM_MOST_TILES, "a panel's rows are tiles or channels");

typedef struct {
    float *values;
    int64_t pitch;
    const frm_mixing *mixing;
} planes;

typedef struct {
    planes sources; /* [blocks, points, tiles, block] */
    planes targets; /* [points, tiles, panel] */
    planes weights; /* [points, block, panel] */
    float *turned;  /* [taps, block, panel] */
    int64_t block;
    size_t bytes;
} scratch;

/* An odd number of units, so that planes fall in different sets of the cache. */
static int64_t skewed(int64_t length, int64_t unit) {
    return (frm_divide_up(length, unit) | 1) * unit;
}

static scratch scratch_of(const frm_conv_plan *p, const frm_tiled *m, char *memory) {
    const int64_t tiles = frm_tiles_of_piece(p, m, 0).end, panel = p->loops->panel_width;
    const int64_t block = FRM_MIN(BLOCK, p->depth), blocks = frm_divide_up(p->depth, block);
    scratch s = {
        .sources = {NULL, skewed(tiles * block, LINE), frm_mixing_of(m, m->source.role)},
        .targets = {NULL, skewed(tiles * panel, panel), frm_mixing_of(m, m->target.role)},
        .weights = {NULL, skewed(block * panel, panel), frm_mixing_of(m, FRM_ROLE_WEIGHTS)},
        .block = block};
    s.sources.values = frm_carve(
        memory, &s.bytes, blocks * frm_count_planes(m, m->source.role) * s.sources.pitch * p->size);
    s.targets.values = frm_carve(memory, &s.bytes,
                                 frm_count_planes(m, m->target.role) * s.targets.pitch * p->size);
    s.weights.values = frm_carve(memory, &s.bytes,
                                 frm_count_planes(m, FRM_ROLE_WEIGHTS) * s.weights.pitch * p->size);
    s.turned = frm_carve(memory, &s.bytes, 9 * s.weights.pitch * p->size);
    return s;
}

/* A piece at work, and the part of the weights that it has come to. */
typedef struct {
    const frm_conv_task *task;
    const frm_conv_plan *plan;
    frm_tiled m;
    scratch s;
    int64_t tiles, column, width, channel, depth;
    bool adds; /* an earlier piece has been at the weights' gradient */
    frm_tile source_tiles[FRM_MOST_TILES], target_tiles[FRM_MOST_TILES];
    int64_t in_sources[FRM_MOST_TILES], in_panel[FRM_MOST_TILES], in_order[FRM_MOST_TILES];
} work;

static float *block_of_sources(const work *w) {
    return w->s.sources.values +
           w->channel / w->s.block * frm_count_planes(&w->m, w->m.source.role) * w->s.sources.pitch;
}

static frm_tiling tiling_of(const work *w, const frm_tiled_images *in) {
    return (frm_tiling){w->m.stride, in->role, .count = w->tiles, .pixel_pitch = in->channels,
                        .line_pitch = in->width * in->channels};
}

static void transform_sources(work *w) {
    frm_tiling tiling = tiling_of(w, &w->m.source);
    tiling.tiles = w->source_tiles;
    tiling.tile_pitch = w->s.block;
    tiling.plane_pitch = w->s.sources.pitch;
    for (w->channel = 0; w->channel < w->plan->depth; w->channel += w->s.block) {
        tiling.pixels = (float *)w->task->a + w->channel;
        tiling.points = block_of_sources(w);
        tiling.channels = FRM_MIN(w->s.block, w->plan->depth - w->channel);
        w->plan->loops->transform(&tiling);
    }
}

static void transform_targets(const work *w) {
    frm_tiling tiling = tiling_of(w, &w->m.target);
    tiling.backwards = w->plan->kind != FRM_CONV_WEIGHT;
    tiling.tiles = w->target_tiles;
    tiling.tile_pitch = w->plan->loops->panel_width;
    tiling.plane_pitch = w->s.targets.pitch;
    tiling.pixels = (float *)(tiling.backwards ? w->task->out : w->task->b) + w->column;
    tiling.points = w->s.targets.values;
    tiling.channels = w->width;
    w->plan->loops->transform(&tiling);
}

/* For the gradient by the image, a panel's columns are the weights' inputs. */
static void turn_weights(const work *w) {
    const frm_conv_plan *p = w->plan;
    const float *first = (const float *)w->task->b + w->column * p->outputs + w->channel;
    for (int tap = 0; tap < 9; tap++) {
        float *to = w->s.turned + (w->m.flipped ? 8 - tap : tap) * w->s.weights.pitch;
        p->loops->pack_turned(w->depth, w->width, first + tap * p->inputs * p->outputs, p->outputs,
                              to);
    }
}

/* Each of the block's channels is a tile of 3 by 3 taps. */
static void transform_weights(const work *w) {
    const frm_conv_plan *p = w->plan;
    frm_tile tiles[BLOCK];
    frm_tiling tiling = {w->m.stride,
                         FRM_ROLE_WEIGHTS,
                         .backwards = p->kind == FRM_CONV_WEIGHT,
                         .points = w->s.weights.values,
                         .tiles = tiles,
                         .count = w->depth,
                         .channels = w->width,
                         .tile_pitch = p->loops->panel_width,
                         .plane_pitch = w->s.weights.pitch};
    const int64_t channel_pitch = p->kind == FRM_CONV_INPUT ? tiling.tile_pitch : p->outputs;
    if (p->kind == FRM_CONV_INPUT) {
        turn_weights(w);
        tiling.pixels = w->s.turned;
        tiling.pixel_pitch = w->s.weights.pitch;
    } else {
        tiling.pixels = (float *)(tiling.backwards ? w->task->out : w->task->b) +
                        w->channel * p->outputs + w->column;
        tiling.pixel_pitch = p->inputs * p->outputs;
    }
    tiling.line_pitch = 3 * tiling.pixel_pitch;
    for (int64_t c = 0; c < w->depth; c++)
        tiles[c] = (frm_tile){c * channel_pitch, UINT16_MAX, UINT16_MAX, w->adds ? UINT16_MAX : 0};
    p->loops->transform(&tiling);
}

/* The terms along one axis that a point has a part in. */
typedef struct {
    int count, terms[FRM_MOST_POINTS];
} term_list;

static term_list terms_at(const frm_tiled *m, const planes *of, int point) {
    term_list list = {0};
    for (int term = 0; term < frm_scheme_of_stride[m->stride].terms; term++)
        if (of->mixing->point_of_term[term] == point)
            list.terms[list.count++] = term;
    return list;
}

/* Where the plane lies for one of the pairs of a term across and a term down. */
static int64_t plane_of(const planes *of, const term_list *across, const term_list *down,
                        int pair) {
    const int *points = of->mixing->point_of_term;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every point has a term */
    return (points[across->terms[pair / down->count]] * of->mixing->points +
            points[down->terms[pair % down->count]]) *
           of->pitch;
}

/* The sources are often too large for the second-level cache, and their next plane comes next. */
static bool multiply_and_look_ahead(const work *w, frm_indirect *product) {
    product->ahead =
        (uintptr_t)((const float *)product->a + product->a_runs[0] + w->s.sources.pitch);
    product->ahead_bytes = w->s.sources.pitch * w->plan->size;
    return w->plan->loops->multiply(product);
}

/* One plane of the target: the sum of its terms' sources times weights. */
static bool multiply_for_target(const work *w, const term_list *across, const term_list *down) {
    int64_t a_runs[FRM_MOST_POINTS] = {0}, panel_runs[FRM_MOST_POINTS];
    frm_indirect product = {.a = block_of_sources(w),
                            .panel = w->s.weights.values,
                            .out = w->s.targets.values + plane_of(&w->s.targets, across, down, 0),
                            .a_rows = w->in_sources,
                            .out_rows = w->in_panel,
                            .a_runs = a_runs,
                            .panel_runs = panel_runs,
                            .rows = w->tiles,
                            .width = w->width,
                            .runs = across->count * down->count,
                            .depth = w->depth,
                            .adds = w->channel > 0};
    for (int pair = 0; pair < product.runs; pair++) {
        a_runs[pair] = plane_of(&w->s.sources, across, down, pair);
        panel_runs[pair] =
            plane_of(&w->s.weights, across, down, pair) / w->plan->loops->panel_width;
    }
    return multiply_and_look_ahead(w, &product);
}

/* One plane of the weights' gradient: the sum of its terms' transposed sources times targets. */
static bool multiply_for_weights(const work *w, const term_list *across, const term_list *down) {
    frm_indirect product = {.out = w->s.weights.values + plane_of(&w->s.weights, across, down, 0),
                            .a_rows = w->in_order,
                            .out_rows = w->in_panel,
                            .a_runs = w->in_sources,
                            .rows = w->depth,
                            .width = w->width,
                            .runs = w->tiles};
    bool finite = true;
    for (int pair = 0; pair < across->count * down->count; pair++) {
        product.a = block_of_sources(w) + plane_of(&w->s.sources, across, down, pair);
        product.panel = w->s.targets.values + plane_of(&w->s.targets, across, down, pair);
        product.adds = pair > 0;
        finite &= multiply_and_look_ahead(w, &product);
    }
    return finite;
}

static bool multiply_planes(const work *w) {
    const bool for_weights = w->plan->kind == FRM_CONV_WEIGHT;
    const planes *result = for_weights ? &w->s.weights : &w->s.targets;
    term_list lists[FRM_MOST_POINTS];
    for (int point = 0; point < result->mixing->points; point++)
        lists[point] = terms_at(&w->m, result, point);
    bool finite = true;
    for (int x = 0; x < result->mixing->points; x++)
        for (int y = 0; y < result->mixing->points; y++)
            finite &=
                (for_weights ? multiply_for_weights : multiply_for_target)(w, &lists[x], &lists[y]);
    return finite;
}

static bool run_panel(work *w) {
    const bool for_weights = w->plan->kind == FRM_CONV_WEIGHT;
    bool finite = true;
    if (for_weights)
        transform_targets(w);
    for (w->channel = 0; w->channel < w->plan->depth; w->channel += w->s.block) {
        w->depth = FRM_MIN(w->s.block, w->plan->depth - w->channel);
        if (!for_weights)
            transform_weights(w);
        finite &= multiply_planes(w);
        if (for_weights)
            transform_weights(w);
    }
    if (!for_weights)
        transform_targets(w);
    return finite;
}

static bool run_piece(work *w, int64_t piece) {
    const frm_range range = frm_tiles_of_piece(w->plan, &w->m, piece), columns = w->task->columns;
    w->tiles = range.end - range.first;
    w->adds = piece > w->task->pieces.first;
    frm_list_tiles(&w->m, &w->m.source, range, w->source_tiles);
    frm_list_tiles(&w->m, &w->m.target, range, w->target_tiles);
    transform_sources(w);
    bool finite = true;
    for (w->column = columns.first; w->column < columns.end && !frm_stopping(w->plan->ctx);
         w->column += w->width) {
        w->width = FRM_MIN(w->plan->loops->panel_width, columns.end - w->column);
        finite &= run_panel(w);
    }
    return finite;
}

static bool run(const frm_conv_task *task) {
    work w = {task, task->plan, frm_tiled_of(task->plan)};
    w.s = scratch_of(w.plan, &w.m, task->scratch);
    for (int i = 0; i < FRM_MOST_TILES; i++) {
        w.in_sources[i] = i * w.s.block;
        w.in_panel[i] = i * w.plan->loops->panel_width;
        w.in_order[i] = i;
    }
    bool finite = true;
    for (int64_t piece = task->pieces.first; piece < task->pieces.end && !frm_stopping(w.plan->ctx);
         piece++)
        finite &= run_piece(&w, piece);
    return finite;
}

bool frm_plan_winograd(frm_conv_plan *plan) {
    plan->pieces = frm_count_tiled_pieces(plan);
    if (plan->pieces == 0)
        return false;
    const frm_tiled m = frm_tiled_of(plan);
    plan->most_columns = plan->columns;
    plan->scratch_bytes = scratch_of(plan, &m, NULL).bytes;
    plan->run = run;
    plan->mixes_terms = true;
    return true;
}
