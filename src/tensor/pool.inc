/* The loops of pooling, included by conv_loops.inc. Each takes `count` channels of one window,
 * whose first pixel is at 0 in the image. Fewer than LANES go through a padded vector. */

typedef BITS NAME(mask) __attribute__((vector_size(VECTOR_BYTES)));
#define MASK NAME(mask)
#define EACH_PIXEL(at, w)                                                                          \
    for (int64_t line = 0; line < (w)->height * (w)->pitch; line += (w)->pitch)                    \
        for (int64_t at = line; at < line + (w)->width * (w)->channels; at += (w)->channels)

INLINED VECTOR NAME(load)(const REAL *from, int count) {
    if (count == LANES)
        return *(const VECTOR *)from;
    VECTOR part = {0};
    for (int lane = 0; lane < count; lane++)
        part[lane] = from[lane];
    return part;
}

INLINED void NAME(store)(REAL *to, int count, VECTOR value) {
    if (count == LANES)
        *(VECTOR *)to = value;
    for (int lane = 0; count < LANES && lane < count; lane++)
        to[lane] = value[lane];
}

INLINED VECTOR NAME(only)(MASK where, VECTOR value) {
    return (VECTOR)(where & (MASK)value);
}

/* NaN has all its bits set here, so that an OR keeps it. */
INLINED VECTOR NAME(greatest)(const patch *w, int count, const REAL *x) {
    VECTOR best = NAME(load)(x, count);
    MASK any_nan = {0};
    EACH_PIXEL(at, w) {
        VECTOR value = NAME(load)(x + at, count);
        EACH(lane, LANES) best[lane] = value[lane] > best[lane] ? value[lane] : best[lane];
        any_nan |= value != value;
    }
    return (VECTOR)((MASK)best | any_nan);
}

INLINED VECTOR NAME(count_winners)(const patch *w, int count, const REAL *x, VECTOR best) {
    VECTOR winners = {0};
    EACH_PIXEL(at, w) winners += NAME(only)(NAME(load)(x + at, count) == best, (VECTOR){0} + 1);
    return winners;
}

INLINED void NAME(max_spread)(const patch *w, int count, const REAL *x, VECTOR value, REAL *out) {
    const VECTOR best = NAME(greatest)(w, count, x);
    const VECTOR share = value / NAME(count_winners)(w, count, x, best);
    const MASK spoilt = (best != best) & (value != 0);
    EACH_PIXEL(at, w) {
        MASK gets = (NAME(load)(x + at, count) == best) & (MASK)share;
        NAME(store)(out + at, count, NAME(load)(out + at, count) + (VECTOR)(gets | spoilt));
    }
}

INLINED VECTOR NAME(max_pick)(const patch *w, int count, const REAL *x, const REAL *values) {
    const VECTOR best = NAME(greatest)(w, count, x);
    VECTOR total = {0};
    MASK any = {0};
    EACH_PIXEL(at, w) {
        VECTOR value = NAME(load)(values + at, count);
        total += NAME(only)(NAME(load)(x + at, count) == best, value);
        any |= value != 0;
    }
    return NAME(only)(any, total / NAME(count_winners)(w, count, x, best));
}

/* A long window is added up a stretch at a time, so that f32 keeps its digits. */
INLINED VECTOR NAME(window_sum)(const patch *w, int count, const REAL *values) {
    VECTOR total = {0}, stretch = {0};
    int terms = 0;
    EACH_PIXEL(at, w) {
        stretch += NAME(load)(values + at, count);
        if (++terms == POOL_STRETCH) {
            total += stretch;
            stretch = (VECTOR){0};
            terms = 0;
        }
    }
    return total + stretch;
}

INLINED void NAME(pool_channels)(const frm_pooled_image *p, const patch *w, int64_t first,
                                 int count) {
    const int64_t pixel = w->corner + first, place = w->place + first;
    const REAL *x = p->x, *values = p->values;
    REAL *out = p->out;
    switch (p->kind) {
    case FRM_POOL_MAX: NAME(store)(out + place, count, NAME(greatest)(w, count, x + pixel)); break;
    case FRM_POOL_MAX_SPREAD:
        NAME(max_spread)(w, count, x + pixel, NAME(load)(values + place, count), out + pixel);
        break;
    case FRM_POOL_MAX_PICK:
        NAME(store)(out + place, count, NAME(max_pick)(w, count, x + pixel, values + pixel));
        break;
    case FRM_POOL_SUM:
        NAME(store)(out + place, count, NAME(window_sum)(w, count, values + pixel));
        break;
    case FRM_POOL_SUM_SPREAD:
        EACH_PIXEL(at, w) {
            VECTOR sum = NAME(load)(out + pixel + at, count) + NAME(load)(values + place, count);
            NAME(store)(out + pixel + at, count, sum);
        }
        break;
    }
}

static void NAME(pool)(const frm_pooled_image *image) {
    const frm_pooled_image p = *image; /* a copy, which no store can change */
    for (int64_t y = 0; y < p.window.down.places; y++) {
        for (int64_t x = 0; x < p.window.across.places && !frm_stopping(p.ctx); x++) {
            const patch w = patch_at(&p, y, x);
            int64_t first = 0;
            for (; first + LANES <= p.channels; first += LANES)
                NAME(pool_channels)(&p, &w, first, LANES);
            if (first < p.channels)
                NAME(pool_channels)(&p, &w, first, (int)((p.channels - first) % LANES));
        }
    }
}

#undef EACH_PIXEL
#undef MASK
