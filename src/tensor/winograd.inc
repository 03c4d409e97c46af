/* The transforms of Winograd's F(4 x 4, 3 x 3), included by conv_loops.inc for f32. Polynomials are
 * evaluated at 0, +-NEAR, +-FAR and infinity. These points round several times less than the usual
 * 1 and 2, and cost no more where multiplying and adding are fused. */

#define NEAR 0.625F
#define FAR 1.5F
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)
/* What interpolation divides each point's value by. */
#define AT_ZERO (1 / (NEAR2 * FAR2))
#define AT_NEAR (1 / (2 * NEAR2 * (NEAR2 - FAR2)))
#define AT_FAR (1 / (2 * FAR2 * (FAR2 - NEAR2)))

INLINED void from_image(const VECTOR *d, VECTOR *to) {
    const VECTOR even_near = d[4] - FAR2 * d[2], odd_near = d[3] - FAR2 * d[1];
    const VECTOR even_far = d[4] - NEAR2 * d[2], odd_far = d[3] - NEAR2 * d[1];
    to[0] = even_near - NEAR2 * (d[2] - FAR2 * d[0]);
    to[1] = even_near + NEAR * odd_near;
    to[2] = even_near - NEAR * odd_near;
    to[3] = even_far + FAR * odd_far;
    to[4] = even_far - FAR * odd_far;
    to[5] = (d[5] - FAR2 * d[3]) - NEAR2 * odd_near;
}

INLINED void from_weights(const VECTOR *w, VECTOR *to) {
    const VECTOR near = AT_NEAR * (w[0] + NEAR2 * w[2]), far = AT_FAR * (w[0] + FAR2 * w[2]);
    to[0] = AT_ZERO * w[0];
    to[1] = near + AT_NEAR * NEAR * w[1];
    to[2] = near - AT_NEAR * NEAR * w[1];
    to[3] = far + AT_FAR * FAR * w[1];
    to[4] = far - AT_FAR * FAR * w[1];
    to[5] = w[2];
}

/* The transpose of from_weights. */
INLINED void to_weights(const VECTOR *m, VECTOR *to) {
    const VECTOR near = AT_NEAR * (m[1] + m[2]), far = AT_FAR * (m[3] + m[4]);
    to[0] = AT_ZERO * m[0] + (near + far);
    to[1] = AT_NEAR * NEAR * (m[1] - m[2]) + AT_FAR * FAR * (m[3] - m[4]);
    to[2] = m[5] + NEAR2 * near + FAR2 * far;
}

INLINED void to_places(const VECTOR *m, VECTOR *to) {
    const VECTOR even_near = m[1] + m[2], odd_near = m[1] - m[2];
    const VECTOR even_far = m[3] + m[4], odd_far = m[3] - m[4];
    to[0] = m[0] + even_near + even_far;
    to[1] = NEAR * odd_near + FAR * odd_far;
    to[2] = NEAR2 * even_near + FAR2 * even_far;
    to[3] = m[5] + NEAR2 * NEAR * odd_near + FAR2 * FAR * odd_far;
}

/* The transpose of to_places. */
INLINED void from_places(const VECTOR *g, VECTOR *to) {
    const VECTOR even_near = g[0] + NEAR2 * g[2], odd_near = g[1] + NEAR2 * g[3];
    const VECTOR even_far = g[0] + FAR2 * g[2], odd_far = g[1] + FAR2 * g[3];
    to[0] = g[0];
    to[1] = even_near + NEAR * odd_near;
    to[2] = even_near - NEAR * odd_near;
    to[3] = even_far + FAR * odd_far;
    to[4] = even_far - FAR * odd_far;
    to[5] = g[3];
}

INLINED bool is_inside(const int side, uint64_t inside, int y, int x) {
    return side == 3 || (inside >> (y * FRM_POINTS_SIDE + x) & 1);
}

INLINED void evaluate_line(const int side, const VECTOR *line, VECTOR *to) {
    if (side == 6)
        from_image(line, to);
    else if (side == 4)
        from_places(line, to);
    else
        from_weights(line, to);
}

INLINED void evaluate_tile(const int side, const frm_tiling *t, int64_t corner, uint64_t inside,
                           float *points) {
    VECTOR half[FRM_POINTS_SIDE][FRM_POINTS_SIDE], line[FRM_POINTS_SIDE], done[FRM_POINTS_SIDE];
    EACH(y, side) {
        EACH(x, side) {
            line[x] = (VECTOR){0};
            if (is_inside(side, inside, y, x))
                line[x] = *(const VECTOR *)(t->pixels +
                                            (corner + y * t->line_pitch + x * t->pixel_pitch));
        }
        evaluate_line(side, line, done);
        EACH(x, FRM_POINTS_SIDE) half[x][y] = done[x];
    }
    EACH(x, FRM_POINTS_SIDE) {
        evaluate_line(side, half[x], done);
        EACH(y, FRM_POINTS_SIDE) {
            *(VECTOR *)points = done[y];
            points += t->plane_pitch;
            OPAQUE(points);
        }
    }
}

INLINED void interpolate_line(const int side, const VECTOR *line, VECTOR *to) {
    if (side == 4)
        to_places(line, to);
    else
        to_weights(line, to);
}

INLINED void interpolate_tile(const int side, const frm_tiling *t, int64_t corner, uint64_t inside,
                              const float *points) {
    VECTOR half[FRM_POINTS_SIDE][FRM_POINTS_SIDE], line[FRM_POINTS_SIDE], done[FRM_POINTS_SIDE];
    EACH(x, FRM_POINTS_SIDE) {
        EACH(y, FRM_POINTS_SIDE) {
            line[y] = *(const VECTOR *)points;
            points += t->plane_pitch;
            OPAQUE(points);
        }
        interpolate_line(side, line, done);
        EACH(y, side) half[y][x] = done[y];
    }
    EACH(y, side) {
        interpolate_line(side, half[y], done);
        EACH(x, side) {
            if (!is_inside(side, inside, y, x))
                continue;
            VECTOR *at = (VECTOR *)(t->pixels + (corner + y * t->line_pitch + x * t->pixel_pitch));
            if (side == 3 && t->adds)
                *at += done[x];
            else
                *at = done[x];
        }
    }
}

/* The processor's own prefetching cannot follow so many short runs. */
INLINED void prefetch_tile(const int side, const frm_tiling *t, int64_t corner) {
    EACH(y, side) {
        EACH(x, side) {
            int64_t offset = corner + y * t->line_pitch + x * t->pixel_pitch;
            __builtin_prefetch(
                (const void *)((uintptr_t)t->pixels + (uintptr_t)offset * sizeof(float)), 0,
                2); // NOLINT(performance-no-int-to-ptr): it may lie outside
        }
    }
}

INLINED void transform_tiles(const int side, const bool evaluates, const frm_tiling *tiling) {
    const frm_tiling t = *tiling; /* a copy, which no store can change */
    const int64_t ahead = t.channels > 2 * CACHE_LINE ? 1 : 3;
    for (int64_t i = 0; i < t.count; i++) {
        const frm_tile tile = t.tiles[i], later = t.tiles[FRM_MIN(i + ahead, t.count - 1)];
        for (int64_t c = 0; c < t.channels; c += LANES) {
            if (c % CACHE_LINE == 0)
                prefetch_tile(side, &t, later.corner + c);
            if (evaluates)
                evaluate_tile(side, &t, tile.corner + c, tile.inside,
                              t.points + i * t.tile_pitch + c);
            else
                interpolate_tile(side, &t, tile.corner + c, tile.inside,
                                 t.points + i * t.tile_pitch + c);
        }
    }
}

static void transform(frm_transform kind, const frm_tiling *tiling) {
    switch (kind) {
    case FRM_FROM_IMAGE: transform_tiles(6, true, tiling); break;
    case FRM_FROM_PLACES: transform_tiles(4, true, tiling); break;
    case FRM_FROM_WEIGHTS: transform_tiles(3, true, tiling); break;
    case FRM_TO_PLACES: transform_tiles(4, false, tiling); break;
    case FRM_TO_WEIGHTS: transform_tiles(3, false, tiling); break;
    }
}
