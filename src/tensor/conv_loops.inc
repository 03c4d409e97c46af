/* Included by conv_set.inc for each element type, after defining REAL, NAME(f) and BITS, the
 * integer type of that width. */

typedef REAL NAME(lanes)
    __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(REAL)), may_alias));
#define VECTOR NAME(lanes)
#define LANES ((int)(VECTOR_BYTES / sizeof(REAL)))
#define PANEL_WIDTH (TILE_VECTORS * LANES)

static void NAME(store_part)(REAL *at, int64_t count, bool adds, const VECTOR *sum) {
    for (int64_t lane = 0; lane < count; lane++)
        at[lane] = adds ? at[lane] + (*sum)[lane] : (*sum)[lane];
}

INLINED void NAME(add_terms)(const int rows, const int vectors, const REAL *const *a, int64_t at,
                             const VECTOR *b, VECTOR sums[TILE_ROWS][TILE_VECTORS]) {
    EACH(i, rows) {
        EACH(j, vectors) sums[i][j] += a[i][at] * b[j];
    }
}

/* The sums stay in registers. With a row too few, the last is computed twice and stored once. */
INLINED void NAME(multiply_tile)(const int rows, const int vectors, const frm_indirect *p,
                                 int64_t first, fetcher *ahead, VECTOR *total) {
    const int64_t last = FRM_MIN(rows, p->rows - first) - 1;
    const REAL *a[TILE_ROWS];
    VECTOR sums[TILE_ROWS][TILE_VECTORS];
    EACH(i, rows) {
        a[i] = (const REAL *)p->a + p->a_rows[first + (i == rows - 1 ? last : i)];
        EACH(j, vectors) sums[i][j] = (VECTOR){0};
    }
    const VECTOR *b = p->panel;
    if (p->panel_runs) {
        for (int64_t run = 0; run < p->runs; run++) {
            b = (const VECTOR *)p->panel + p->panel_runs[run] * TILE_VECTORS;
            const int64_t start = p->a_runs[run], end = start + p->depth;
            for (int64_t at = start; at < end; at++, b += TILE_VECTORS) {
                fetch(ahead);
                NAME(add_terms)(rows, vectors, a, at, b, sums);
            }
        }
    } else {
        for (const int64_t *at = p->a_runs, *end = at + p->runs; at < end;
             at++, b += TILE_VECTORS) {
            fetch(ahead);
            NAME(add_terms)(rows, vectors, a, *at, b, sums);
        }
    }
    const int64_t width = p->width, *out_rows = p->out_rows + first;
    const bool adds = p->adds;
    REAL *out = p->out;
    VECTOR all = *total;
    EACH(i, rows) {
        if (i == rows - 1 && i > last)
            break;
        EACH(j, vectors) {
            REAL *at = out + out_rows[i] + j * LANES;
            all += sums[i][j];
            if (j == vectors - 1 && width < vectors * LANES) {
                VECTOR part = sums[i][j];
                NAME(store_part)(at, width - j * LANES, adds, &part);
            } else if (adds) {
                *(VECTOR *)at += sums[i][j];
            } else {
                *(VECTOR *)at = sums[i][j];
            }
        }
    }
    *total = all;
}

INLINED void NAME(multiply_rows)(const int vectors, const frm_indirect *p, VECTOR *total) {
    fetcher ahead = fetcher_of(p);
    for (int64_t first = 0, rows = 0; first < p->rows; first += rows) {
        int64_t left = p->rows - first; /* 8 go as 4 and 4, as a tile of 2 would wait on its sums */
        rows = left > 8 || left == 6 || left == 5 ? TILE_ROWS : left > 2 ? 4 : 2;
        if (rows == TILE_ROWS)
            NAME(multiply_tile)(TILE_ROWS, vectors, p, first, &ahead, total);
        else if (rows == 4)
            NAME(multiply_tile)(4, vectors, p, first, &ahead, total);
        else
            NAME(multiply_tile)(2, vectors, p, first, &ahead, total);
    }
}

static bool NAME(multiply)(const frm_indirect *p) {
    const int64_t vectors = (p->width + LANES - 1) / LANES;
    VECTOR total = {0};
    EACH(fewer, TILE_VECTORS) {
        if (vectors == TILE_VECTORS - fewer)
            NAME(multiply_rows)(TILE_VECTORS - fewer, p, &total);
    }
    REAL sum = 0;
    EACH(lane, LANES) sum += total[lane];
    return isfinite(sum);
}

static void NAME(pack)(int64_t depth, int64_t width, const void *from, int64_t pitch,
                       const int64_t *rows, void *panel) {
    for (int64_t k = 0; k < depth; k++) {
        const REAL *row = (const REAL *)from + (rows ? rows[k] : k * pitch);
        VECTOR *to = (VECTOR *)panel + k * TILE_VECTORS;
        EACH(j, TILE_VECTORS)
        to[j] = (j + 1) * LANES <= width ? ((const VECTOR *)row)[j] : (VECTOR){0};
        for (int64_t j = width / LANES * LANES; j < width; j++)
            ((REAL *)to)[j] = row[j];
    }
}

typedef REAL NAME(quad)
    __attribute__((vector_size(4 * sizeof(REAL)), aligned(sizeof(REAL)), may_alias));
#define QUAD NAME(quad)

INLINED void NAME(turn_square)(const REAL *from, int64_t pitch, REAL *to) {
    QUAD rows[4], low[2], high[2];
    EACH(i, 4) rows[i] = *(const QUAD *)(from + i * pitch);
    EACH(i, 2) {
        low[i] = (QUAD){rows[2 * i][0], rows[2 * i + 1][0], rows[2 * i][1], rows[2 * i + 1][1]};
        high[i] = (QUAD){rows[2 * i][2], rows[2 * i + 1][2], rows[2 * i][3], rows[2 * i + 1][3]};
    }
    *(QUAD *)to = (QUAD){low[0][0], low[0][1], low[1][0], low[1][1]};
    *(QUAD *)(to + PANEL_WIDTH) = (QUAD){low[0][2], low[0][3], low[1][2], low[1][3]};
    *(QUAD *)(to + 2 * PANEL_WIDTH) = (QUAD){high[0][0], high[0][1], high[1][0], high[1][1]};
    *(QUAD *)(to + 3 * PANEL_WIDTH) = (QUAD){high[0][2], high[0][3], high[1][2], high[1][3]};
}

static void NAME(pack_turned)(int64_t depth, int64_t width, const void *source, int64_t pitch,
                              void *panel) {
    const REAL *from = source;
    REAL *to = panel;
    const int64_t whole_depth = depth / 4 * 4, whole_width = width / 4 * 4;
    if (width < PANEL_WIDTH)
        memset(panel, 0, (size_t)depth * PANEL_WIDTH * sizeof(REAL));
    for (int64_t k = 0; k < whole_depth; k += 4)
        for (int64_t j = 0; j < whole_width; j += 4)
            NAME(turn_square)(from + j * pitch + k, pitch, to + k * PANEL_WIDTH + j);
    for (int64_t j = 0; j < width; j++)
        for (int64_t k = j < whole_width ? whole_depth : 0; k < depth; k++)
            to[k * PANEL_WIDTH + j] = from[j * pitch + k];
}

#define POOL_BYTES VECTOR_BYTES
#define SIZED(name) NAME(name##_wide)
#include "tensor/pool.inc"

#define POOL_BYTES 16
#define SIZED(name) NAME(name##_narrow)
#include "tensor/pool.inc"

#define POOL_BYTES sizeof(REAL)
#define SIZED(name) NAME(name##_single)
#include "tensor/pool.inc"

static void NAME(pool)(const frm_pooled_image *image) {
    const frm_pooled_image p = *image; /* a copy, which no store can change */
    const int narrow = 16 / sizeof(REAL);
    for (int64_t y = 0; y < p.window.down.places; y++) {
        for (int64_t x = 0; x < p.window.across.places && !frm_stopping(p.ctx); x++) {
            const patch w = patch_at(&p, y, x);
            int64_t first = 0;
            for (; first + LANES <= p.channels; first += LANES)
                NAME(pool_channels_wide)(&p, &w, first);
            for (; first + narrow <= p.channels; first += narrow)
                NAME(pool_channels_narrow)(&p, &w, first);
            for (; first < p.channels; first++)
                NAME(pool_channels_single)(&p, &w, first);
        }
    }
}

#ifdef WITH_WINOGRAD
#include "tensor/winograd.inc"
#endif

const frm_conv_loops NAME(frm_conv_loops) = {
    .lanes = LANES,
    .panel_width = PANEL_WIDTH,
    .multiply = NAME(multiply),
    .pack = NAME(pack),
    .pack_turned = NAME(pack_turned),
    .pool = NAME(pool),
#ifdef WITH_WINOGRAD
    .transform = transform,
#endif
};

#undef PANEL_WIDTH
#undef QUAD
#undef LANES
#undef VECTOR
#undef NAME
#undef BITS
#undef REAL
