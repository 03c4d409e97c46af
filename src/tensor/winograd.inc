/* The transforms of Winograd's method, included by conv_loops.inc for f32. They are compiled for
 * each table of mixtures, so its zeros and ones cost nothing. */

INLINED void mix(const frm_mixing *m, const bool backwards, const VECTOR *from, VECTOR *to) {
    EACH(i, backwards ? m->side : m->points) {
        bool started = false;
        EACH(ones, 2) { /* a 1 goes first, so that every other term is one multiply-add */
            EACH(j, backwards ? m->points : m->side) {
                const float factor = backwards ? m->mixtures[j][i] : m->mixtures[i][j];
                if (factor == 0 || (factor == 1) != (ones == 0))
                    continue;
                if (started)
                    to[i] += factor * from[j];
                else
                    to[i] = factor * from[j];
                started = true;
            }
        }
    }
}

INLINED void load_line(const int side, const frm_tiling *t, int64_t start, unsigned inside,
                       VECTOR *line) {
    if (inside == (1U << side) - 1) {
        const float *pixel = t->pixels + start;
        EACH(x, side) line[x] = *(const VECTOR *)(pixel + x * t->pixel_pitch);
        return;
    }
    static const VECTOR zeros;
    EACH(x, side) {
        const VECTOR *pixel =
            inside >> x & 1 ? (const VECTOR *)(t->pixels + (start + x * t->pixel_pitch)) : &zeros;
        OPAQUE(pixel);
        line[x] = *pixel;
    }
}

/* Points are numbered by columns, so that the second pass walks through the planes in order. */
INLINED void to_points(const frm_mixing *m, const frm_tiling *t, frm_tile tile, float *points) {
    VECTOR half[FRM_MOST_POINTS][FRM_MOST_POINTS], line[FRM_MOST_POINTS], mixed[FRM_MOST_POINTS];
    OUTER(y, m->side) {
        load_line(m->side, t, tile.corner + y * t->line_pitch,
                  tile.lines >> y & 1 ? tile.columns : 0, line);
        mix(m, false, line, mixed);
        EACH(x, m->points) half[x][y] = mixed[x];
    }
    OUTER(x, m->points) {
        mix(m, false, half[x], mixed);
        EACH(y, m->points) {
            *(VECTOR *)points = mixed[y];
            points += t->plane_pitch;
            OPAQUE(points);
        }
    }
}

INLINED void store_line(const int side, const frm_tiling *t, int64_t start, unsigned inside,
                        unsigned old, VECTOR *line) {
    if (inside == (1U << side) - 1 && old == 0) {
        float *pixel = t->pixels + start;
        EACH(x, side) * (VECTOR *)(pixel + x * t->pixel_pitch) = line[x];
        return;
    }
    EACH(x, side) {
        if (!(inside >> x & 1))
            continue;
        VECTOR *pixel = (VECTOR *)(t->pixels + (start + x * t->pixel_pitch));
        if (old >> x & 1)
            line[x] += *pixel;
        *pixel = line[x];
    }
}

INLINED void to_pixels(const frm_mixing *m, const frm_tiling *t, frm_tile tile,
                       const float *points) {
    VECTOR half[FRM_MOST_POINTS][FRM_MOST_POINTS], line[FRM_MOST_POINTS], mixed[FRM_MOST_POINTS];
    OUTER(x, m->points) {
        EACH(y, m->points) {
            line[y] = *(const VECTOR *)points;
            points += t->plane_pitch;
            OPAQUE(points);
        }
        mix(m, true, line, mixed);
        EACH(y, m->side) half[y][x] = mixed[y];
    }
    OUTER(y, m->side) {
        if (!(tile.lines >> y & 1))
            continue;
        const unsigned old = tile.old_lines >> y & 1 ? tile.columns : tile.old_columns;
        mix(m, true, half[y], mixed);
        store_line(m->side, t, tile.corner + y * t->line_pitch, tile.columns, old, mixed);
    }
}

/* The processor's own prefetching cannot follow so many short runs. A tile may jut out of the
 * tensor, where a pointer must not go but a prefetch may. */
INLINED void prefetch_tile(const int side, const frm_tiling *t, int64_t corner) {
    OUTER(y, side) {
        EACH(x, side) {
            int64_t offset = corner + y * t->line_pitch + x * t->pixel_pitch;
            uintptr_t address = (uintptr_t)t->pixels + (uintptr_t)offset * sizeof(float);
            __builtin_prefetch((const void *)address, 0, 2); // NOLINT(performance-no-int-to-ptr)
        }
    }
}

INLINED void transform_tiles(const frm_mixing *m, const bool backwards, const frm_tiling *tiling) {
    const frm_tiling t = *tiling; /* a copy, which no store can change */
    const int64_t ahead = t.channels * m->side > 6 * CACHE_LINE ? 1 : 3;
    for (int64_t i = 0; i < t.count; i++) {
        const int64_t later = t.tiles[FRM_MIN(i + ahead, t.count - 1)].corner;
        frm_tile tile = t.tiles[i];
        for (int64_t c = 0; c < t.channels; c += LANES, tile.corner += LANES) {
            if (c % CACHE_LINE == 0)
                prefetch_tile(m->side, &t, later + c);
            if (backwards)
                to_pixels(m, &t, tile, t.points + i * t.tile_pitch + c);
            else
                to_points(m, &t, tile, t.points + i * t.tile_pitch + c);
        }
    }
}

#define TRANSFORMS(name, stride, role)                                                             \
    static void name(const frm_tiling *t) {                                                        \
        if (t->backwards)                                                                          \
            transform_tiles(&frm_scheme_of_stride[stride].roles[role], true, t);                   \
        else                                                                                       \
            transform_tiles(&frm_scheme_of_stride[stride].roles[role], false, t);                  \
    }

TRANSFORMS(image_1, 1, FRM_ROLE_IMAGE)
TRANSFORMS(weights_1, 1, FRM_ROLE_WEIGHTS)
TRANSFORMS(places_1, 1, FRM_ROLE_PLACES)
TRANSFORMS(image_2, 2, FRM_ROLE_IMAGE)
TRANSFORMS(weights_2, 2, FRM_ROLE_WEIGHTS)
TRANSFORMS(places_2, 2, FRM_ROLE_PLACES)

static void transform(const frm_tiling *tiling) {
    static void (*const transforms[][3])(const frm_tiling *) = {
        [1] = {image_1, weights_1, places_1}, [2] = {image_2, weights_2, places_2}};
    transforms[tiling->stride][tiling->role](tiling);
}

#undef TRANSFORMS
