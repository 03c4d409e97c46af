/* Pools one window for as many channels as fill POOL_BYTES. Included by conv_loops.inc for each
 * such size, after defining SIZED(f), a name unique to it. The window's first pixel is at 0 in `x`.
 */

typedef REAL SIZED(some) __attribute__((vector_size(POOL_BYTES), aligned(sizeof(REAL)), may_alias));
typedef BITS SIZED(mask) __attribute__((vector_size(POOL_BYTES)));
#define SOME SIZED(some)
#define MASK SIZED(mask)
#define AT(address) (*(SOME *)(address))

INLINED SOME SIZED(only)(MASK where, SOME value) {
    return (SOME)(where & (MASK)value);
}

/* NaN has all its bits set here, so that an OR keeps it. */
INLINED SOME SIZED(greatest)(const patch *w, const REAL *x) {
    SOME best = AT(x);
    MASK any_nan = {0};
    EACH_PIXEL(at, w) {
        SOME value = AT(x + at);
        EACH(lane, (int)(sizeof best / sizeof(REAL)))
        best[lane] = value[lane] > best[lane] ? value[lane] : best[lane];
        any_nan |= value != value; /* NOLINT(misc-redundant-expression): isnan, by lanes */
    }
    return (SOME)((MASK)best | any_nan);
}

INLINED SOME SIZED(count_winners)(const patch *w, const REAL *x, SOME best) {
    SOME winners = {0};
    EACH_PIXEL(at, w) winners += SIZED(only)(AT(x + at) == best, (SOME){0} + 1);
    return winners;
}

INLINED void SIZED(max_spread)(const patch *w, const REAL *x, SOME value, REAL *out) {
    const SOME best = SIZED(greatest)(w, x);
    const SOME share = value / SIZED(count_winners)(w, x, best);
    /* NOLINTNEXTLINE(misc-redundant-expression): isnan, by lanes */
    const MASK spoilt = (best != best) & (value != 0);
    EACH_PIXEL(at, w) {
        MASK gets = (AT(x + at) == best) & (MASK)share;
        AT(out + at) += (SOME)(gets | spoilt);
    }
}

INLINED SOME SIZED(max_pick)(const patch *w, const REAL *x, const REAL *values) {
    const SOME best = SIZED(greatest)(w, x);
    SOME total = {0};
    MASK any = {0};
    EACH_PIXEL(at, w) {
        SOME value = AT(values + at);
        total += SIZED(only)(AT(x + at) == best, value);
        any |= value != 0;
    }
    return SIZED(only)(any, total / SIZED(count_winners)(w, x, best));
}

/* A long window is added up a stretch at a time, so that f32 keeps its digits. */
INLINED SOME SIZED(window_sum)(const patch *w, const REAL *values) {
    SOME total = {0}, stretch = {0};
    int terms = 0;
    EACH_PIXEL(at, w) {
        stretch += AT(values + at);
        if (++terms == POOL_STRETCH) {
            total += stretch;
            stretch = (SOME){0};
            terms = 0;
        }
    }
    return total + stretch;
}

INLINED void SIZED(pool_channels)(const frm_pooled_image *p, const patch *w, int64_t first) {
    const int64_t pixel = w->corner + first, place = w->place + first;
    const REAL *x = p->x, *values = p->values;
    REAL *out = p->out;
    switch (p->kind) {
    case FRM_POOL_MAX: AT(out + place) = SIZED(greatest)(w, x + pixel); break;
    case FRM_POOL_MAX_SPREAD:
        SIZED(max_spread)(w, x + pixel, AT(values + place), out + pixel);
        break;
    case FRM_POOL_MAX_PICK: AT(out + place) = SIZED(max_pick)(w, x + pixel, values + pixel); break;
    case FRM_POOL_SUM: AT(out + place) = SIZED(window_sum)(w, values + pixel); break;
    case FRM_POOL_SUM_SPREAD: EACH_PIXEL(at, w) AT(out + pixel + at) += AT(values + place); break;
    }
}

#undef AT
#undef MASK
#undef SOME
#undef SIZED
#undef POOL_BYTES
