/* Fisher scoring, which costs a few operations a row. A step can overshoot, and is halved until the
 * deviance falls. */
#include "stats/scoring.h"

#include "base/parallel.h"
#include "stats/tiles.h"
#include "tensor/loops.h"

#include <math.h>
#include <string.h>

enum { MOST_PARTS = FRM_MOST_NOISE_PARTS, MOST_SCORINGS = 20 };

#define LEAST_OFFSET 0.001
#define ENOUGH 1e-4 /* of the gain so far: the next regression will change more than that */

/* The deviance with residuals and leverages fixed, and the normal equations of a scoring step. */
typedef struct frm_scoring {
    double deviance, information[MOST_PARTS][MOST_PARTS], target[MOST_PARTS];
    double curvature[MOST_PARTS][MOST_PARTS]; /* what `information` expects; only if asked for */
} scoring;

typedef struct {
    const frm_scorer *s;
    frm_mix m;
    bool wants_curvature;
} pass;

frm_status frm_scorer_open(frm_scorer *s) {
    s->squares = frm_allocate(s->ctx, 2 * (size_t)s->rows + 1, sizeof(double));
    s->pieces = frm_allocate_zeroed(s->ctx, (size_t)frm_count_pieces(s->rows) + 1, sizeof(scoring));
    if (!s->squares || !s->pieces)
        return FRM_ERROR_MEMORY;
    s->freedom = s->squares + s->rows;
    return FRM_OK;
}

void frm_scorer_close(const frm_scorer *s) {
    frm_free(s->squares);
    frm_free(s->pieces);
}

static double dot(const double a[MOST_PARTS], const double b[MOST_PARTS]) {
    double total = 0;
    for (int i = 0; i < MOST_PARTS; i++)
        total += a[i] * b[i];
    return total;
}

frm_mix frm_mix_halfway(frm_mix a, frm_mix b) {
    for (int i = 0; i < MOST_PARTS; i++)
        a.of[i] = (a.of[i] + b.of[i]) / 2;
    return a;
}

frm_mix frm_mix_shares(frm_mix m) {
    for (int i = 1; i < MOST_PARTS; i++) {
        m.of[0] += m.of[i] * LEAST_OFFSET;
        m.of[i] *= 1 - LEAST_OFFSET;
    }
    return m;
}

void frm_mix_rows(const frm_mixture *noise, frm_mix m, int64_t start, int count,
                  double *restrict spreads) {
    frm_mix shares = frm_mix_shares(m);
    for (int k = 0; k < count; k++)
        spreads[k] = shares.of[0];
    for (int i = 1; i < noise->count; i++)
        for (int k = 0; k < count; k++)
            spreads[k] += shares.of[i] * noise->parts[i][start + k];
}

static void add_products(const frm_scorer *s, const frm_column *shares, const frm_column *weights,
                         double sums[MOST_PARTS][MOST_PARTS]) {
    int parts = s->noise->count;
    double products[MOST_PARTS * MOST_PARTS] = {0};
    frm_tile_products(s->ctx, shares, parts, weights, products);
    for (int i = 0; i < parts; i++)
        for (int j = 0; j < parts; j++)
            sums[i][j] += products[FRM_MAX(i, j) * parts + FRM_MIN(i, j)];
}

static void score_tile(const pass *p, int64_t start, int count, scoring *result) {
    const frm_scorer *s = p->s;
    const frm_loops *loops = frm_loops_for(s->ctx, FRM_F64);
    int parts = s->noise->count;
    frm_column spreads, logs, misfits, freedom = {{0}};
    frm_column shares[MOST_PARTS]; /* each component over the spread */
    if (count < FRM_TILE_ROWS)
        memset(shares, 0, sizeof shares);
    frm_mix_rows(s->noise, p->m, start, count, spreads.of);
    for (int k = 0; k < count; k++) {
        shares[0].of[k] = 1 / spreads.of[k];
        misfits.of[k] = s->squares[start + k] * shares[0].of[k];
        freedom.of[k] = s->freedom[start + k];
    }
    for (int i = 1; i < parts; i++) {
        const double *part = s->noise->parts[i] + start;
        for (int k = 0; k < count; k++)
            shares[i].of[k] = (LEAST_OFFSET + (1 - LEAST_OFFSET) * part[k]) * shares[0].of[k];
    }
    loops->apply[FRM_FN_LOG](count, logs.of, spreads.of, NULL, NULL);
    result->deviance += loops->dot(count, freedom.of, logs.of) + loops->sum(count, misfits.of);
    for (int i = 0; i < parts; i++)
        result->target[i] += loops->dot(count, shares[i].of, misfits.of);
    add_products(s, shares, &freedom, result->information);
    if (!p->wants_curvature)
        return;
    frm_column bends = {{0}};
    for (int k = 0; k < count; k++)
        bends.of[k] = 2 * misfits.of[k] - freedom.of[k];
    add_products(s, shares, &bends, result->curvature);
}

static void score_piece(void *argument, int64_t first, int64_t end, int worker) {
    const pass *p = argument;
    scoring result = {0};
    (void)worker;
    for (int64_t start = first; start < end; start += FRM_TILE_ROWS)
        score_tile(p, start, (int)FRM_MIN(end - start, FRM_TILE_ROWS), &result);
    p->s->pieces[first / FRM_PIECE_ROWS] = result;
}

static scoring score(const frm_scorer *s, frm_mix m, bool wants_curvature) {
    scoring result = {0};
    frm_parallel_ranges(s->ctx, s->rows, FRM_PIECE_ROWS, score_piece,
                        &(pass){s, m, wants_curvature});
    for (const scoring *piece = s->pieces; piece < s->pieces + frm_count_pieces(s->rows); piece++) {
        result.deviance += piece->deviance;
        for (int i = 0; i < MOST_PARTS; i++) {
            result.target[i] += piece->target[i];
            for (int j = 0; j < MOST_PARTS; j++) {
                result.information[i][j] += piece->information[i][j];
                result.curvature[i][j] += piece->curvature[i][j];
            }
        }
    }
    return result;
}

/* The equations of the components in `subset` alone; false if they cannot be told apart. */
static bool solve_subset(scoring system, unsigned subset, frm_mix *m) {
    for (int i = 0; i < MOST_PARTS; i++)
        m->of[i] = system.information[i][i];
    for (int i = 0; i < MOST_PARTS; i++) {
        if (!(subset >> i & 1))
            continue;
        if (system.information[i][i] <= 1e-10 * m->of[i])
            return false;
        for (int row = 0; row < MOST_PARTS; row++) {
            double factor = row == i ? 0 : system.information[row][i] / system.information[i][i];
            system.target[row] -= factor * system.target[i];
            for (int j = 0; j < MOST_PARTS; j++)
                system.information[row][j] -= factor * system.information[i][j];
        }
    }
    for (int i = 0; i < MOST_PARTS; i++)
        m->of[i] = subset >> i & 1 ? system.target[i] / system.information[i][i] : 0;
    return true;
}

static bool is_allowed(frm_mix m) {
    for (int i = 0; i < MOST_PARTS; i++)
        if (!(m.of[i] >= 0))
            return false;
    return true;
}

/* Whether m, which solves the equations of `subset`, would clearly lose by any other component. */
static bool is_only_best(const scoring *system, int count, unsigned subset, frm_mix m) {
    for (int i = 0; i < count; i++)
        if (!(subset >> i & 1) &&
            !(dot(system->information[i], m.of) > system->target[i] * (1 + 1e-6)))
            return false;
    return is_allowed(m);
}

/* Non-negative least squares. The components in use mostly stay so; else every subset is tried. */
static frm_mix scoring_step(const scoring *system, int count, frm_mix fallback) {
    unsigned in_use = 0;
    for (int i = 0; i < count; i++)
        in_use |= (unsigned)(fallback.of[i] > 0) << i;
    frm_mix same;
    if (solve_subset(*system, in_use, &same) && is_only_best(system, count, in_use, same))
        return same;
    double best = 0;
    for (unsigned subset = 1; subset < 1U << count; subset++) {
        frm_mix m;
        if (solve_subset(*system, subset, &m) && is_allowed(m) &&
            dot(m.of, system->target) > best * (1 + 1e-13)) {
            best = dot(m.of, system->target);
            fallback = m;
        }
    }
    return fallback;
}

double frm_negligible_gain(const frm_scorer *s) {
    return 1e-9 * (double)s->rows;
}

static double promise_of(const scoring *system, frm_mix from, frm_mix to) {
    double promised = 0;
    for (int i = 0; i < MOST_PARTS; i++)
        promised += (to.of[i] - from.of[i]) *
                    (system->target[i] - dot(system->information[i], from.of)) / 2;
    return promised;
}

/* The equations of Newton's step from m. */
static scoring with_curvature(scoring system, frm_mix m) {
    for (int i = 0; i < MOST_PARTS; i++)
        system.target[i] += dot(system.curvature[i], m.of) - dot(system.information[i], m.of);
    memcpy(system.information, system.curvature, sizeof system.information);
    return system;
}

typedef struct {
    frm_mix m;
    scoring scored;
} point;

/* Moves *here towards the goal, if any of so many halvings of the way lowers the deviance. */
static bool step_towards(const frm_scorer *s, point *here, frm_mix goal, int halvings,
                         bool wants_curvature) {
    for (int i = 0; i <= halvings; i++, goal = frm_mix_halfway(goal, here->m)) {
        scoring there = score(s, goal, wants_curvature);
        if (there.deviance < here->scored.deviance) {
            *here = (point){goal, there};
            return true;
        }
    }
    return false;
}

/* Heavy tails make scoring swing to and fro, so
 * where passes are dear, Newton's steps follow the first. */
double frm_scorer_descend(const frm_scorer *s, frm_mix *m) {
    point here = {*m, score(s, *m, false)};
    double start = here.scored.deviance, negligible = frm_negligible_gain(s) / 10;
    bool has_curvature = false;
    for (int step = 0; step < MOST_SCORINGS; step++) {
        if (has_curvature) {
            scoring newton = with_curvature(here.scored, here.m);
            frm_mix goal = scoring_step(&newton, s->noise->count, here.m);
            double promised = promise_of(&newton, here.m, goal);
            if (promised > 0 &&
                promised <= fmax(negligible, ENOUGH * (start - here.scored.deviance)))
                break;
            if (promised > 0 && step_towards(s, &here, goal, 1, true))
                continue;
        }
        frm_mix goal = scoring_step(&here.scored, s->noise->count, here.m);
        has_curvature = s->rows > FRM_FEW_ROWS;
        if (!(promise_of(&here.scored, here.m, goal) > negligible) ||
            !step_towards(s, &here, goal, FRM_MOST_HALVINGS, has_curvature))
            break;
    }
    *m = here.m;
    return start - here.scored.deviance;
}
