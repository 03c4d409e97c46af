/* The shares of adaptive and guarded FRM. With residuals and leverages held fixed, Fisher scoring
 * costs a few operations a row; only then is the regression solved again. Either kind of step can
 * overshoot, and is halved until its deviance falls. */
#include "stats/regression.h"

#include "base/parallel.h"
#include "base/stoppable.h"
#include "stats/tiles.h"
#include "tensor/loops.h"

#include <math.h>
#include <string.h>

enum {
    MOST_PARTS = FRM_MOST_NOISE_PARTS,
    MOST_ROUNDS = 200,
    MOST_SCORINGS = 20,
    MOST_HALVINGS = 12,
    FEW_ROWS = 500,
    SAMPLE = 20000,
    MANY_ROWS = 5 * SAMPLE
};

#define LEAST_OFFSET 0.001
#define FIRST_OFFSET 0.4

/* Amounts of the components, each 0 or more: the offset, and the other parts each with the
 * least offset mixed in. */
typedef struct {
    double of[MOST_PARTS];
} mix;

/* The deviance with residuals and leverages fixed, and the normal equations of a scoring step. */
typedef struct {
    double deviance, information[MOST_PARTS][MOST_PARTS], target[MOST_PARTS];
} scoring;

typedef struct {
    frm_context *ctx;
    frm_regression regression;
    frm_mixture *noise;
    const double *base; /* [rows], or NULL for 1: what the mix is multiplied by */
    frm_solution *solution;
    int64_t rows;
    double *squares; /* each row's squared residual, in units of the variance */
    double *freedom; /* 1 - its leverage */
    scoring *pieces; /* one for each piece of the rows */
} search;

/* What the threads share in one pass over the rows. */
typedef struct {
    const search *s;
    mix m;
} pass;

/* Whatever lies beyond the parts in use is 0. */
static double dot(const double a[MOST_PARTS], const double b[MOST_PARTS]) {
    double total = 0;
    for (int i = 0; i < MOST_PARTS; i++)
        total += a[i] * b[i];
    return total;
}

static mix normalized(mix m) {
    double total = 0;
    for (int i = 0; i < MOST_PARTS; i++)
        total += m.of[i];
    for (int i = 0; i < MOST_PARTS; i++)
        m.of[i] /= total;
    return m;
}

static mix halfway(mix a, mix b) {
    for (int i = 0; i < MOST_PARTS; i++)
        a.of[i] = (a.of[i] + b.of[i]) / 2;
    return a;
}

static mix shares_of(mix m) {
    for (int i = 1; i < MOST_PARTS; i++) {
        m.of[0] += m.of[i] * LEAST_OFFSET;
        m.of[i] *= 1 - LEAST_OFFSET;
    }
    return m;
}

static void mix_parts(const pass *p, int64_t start, int count, double *restrict spreads) {
    mix shares = shares_of(p->m);
    for (int k = 0; k < count; k++)
        spreads[k] = shares.of[0];
    for (int i = 1; i < p->s->noise->count; i++)
        for (int k = 0; k < count; k++)
            spreads[k] += shares.of[i] * p->s->noise->parts[i][start + k];
}

static void score_tile(const pass *p, int64_t start, int count, scoring *result) {
    const search *s = p->s;
    const frm_loops *loops = frm_loops_for(s->ctx, FRM_F64);
    int parts = s->noise->count;
    frm_column spreads, logs, misfits, freedom = {{0}};
    frm_column shares[MOST_PARTS]; /* each component over the spread */
    if (count < FRM_TILE_ROWS)
        memset(shares, 0, sizeof shares);
    mix_parts(p, start, count, spreads.of);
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
    double products[MOST_PARTS * MOST_PARTS] = {0};
    frm_tile_products(s->ctx, shares, parts, &freedom, products);
    for (int i = 0; i < parts; i++) {
        result->target[i] += loops->dot(count, shares[i].of, misfits.of);
        for (int j = 0; j < parts; j++)
            result->information[i][j] += products[FRM_MAX(i, j) * parts + FRM_MIN(i, j)];
    }
}

static void score_piece(void *argument, int64_t first, int64_t end, int worker) {
    const pass *p = argument;
    scoring result = {0};
    (void)worker;
    for (int64_t start = first; start < end; start += FRM_TILE_ROWS)
        score_tile(p, start, (int)FRM_MIN(end - start, FRM_TILE_ROWS), &result);
    p->s->pieces[first / FRM_PIECE_ROWS] = result;
}

static void run_pass(const search *s, mix m, frm_range_task *task) {
    frm_parallel_ranges(s->ctx, s->rows, FRM_PIECE_ROWS, task, &(pass){s, m});
}

static scoring score(const search *s, mix m) {
    scoring result = {0};
    run_pass(s, m, score_piece);
    for (const scoring *piece = s->pieces; piece < s->pieces + frm_count_pieces(s->rows); piece++) {
        result.deviance += piece->deviance;
        for (int i = 0; i < MOST_PARTS; i++) {
            result.target[i] += piece->target[i];
            for (int j = 0; j < MOST_PARTS; j++)
                result.information[i][j] += piece->information[i][j];
        }
    }
    return result;
}

/* The equations of the components in `subset` alone; false if they cannot be told apart. */
static bool solve_subset(scoring system, unsigned subset, mix *m) {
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

static bool is_allowed(mix m) {
    for (int i = 0; i < MOST_PARTS; i++)
        if (!(m.of[i] >= 0))
            return false;
    return true;
}

/* Whether m, which solves the equations of `subset`, would clearly lose by any other component. */
static bool is_only_best(const scoring *system, int count, unsigned subset, mix m) {
    for (int i = 0; i < count; i++)
        if (!(subset >> i & 1) &&
            !(dot(system->information[i], m.of) > system->target[i] * (1 + 1e-6)))
            return false;
    return is_allowed(m);
}

/* Non-negative least squares. The components in use mostly stay so; else every subset is tried. */
static mix scoring_step(const scoring *system, int count, mix fallback) {
    unsigned in_use = 0;
    for (int i = 0; i < count; i++)
        in_use |= (unsigned)(fallback.of[i] > 0) << i;
    mix same;
    if (solve_subset(*system, in_use, &same) && is_only_best(system, count, in_use, same))
        return same;
    double best = 0;
    for (unsigned subset = 1; subset < 1U << count; subset++) {
        mix m;
        if (solve_subset(*system, subset, &m) && is_allowed(m) &&
            dot(m.of, system->target) > best * (1 + 1e-13)) {
            best = dot(m.of, system->target);
            fallback = m;
        }
    }
    return fallback;
}

static double negligible_gain(const search *s) {
    return 1e-9 * (double)s->rows;
}

/* Moves *m downhill, and returns the deviance's fall. */
static double descend(const search *s, mix *m) {
    scoring here = score(s, *m);
    double start = here.deviance;
    for (int step = 0; step < MOST_SCORINGS; step++) {
        mix next = scoring_step(&here, s->noise->count, *m);
        double move[MOST_PARTS], promised = 0;
        for (int i = 0; i < MOST_PARTS; i++)
            move[i] = next.of[i] - m->of[i];
        for (int i = 0; i < MOST_PARTS; i++)
            promised += move[i] * (here.target[i] - dot(here.information[i], m->of)) / 2;
        if (!(promised > negligible_gain(s) / 10))
            break;
        scoring there = score(s, next);
        for (int i = 0; i < MOST_HALVINGS && !(there.deviance < here.deviance); i++) {
            next = halfway(next, *m);
            there = score(s, next);
        }
        if (!(there.deviance < here.deviance))
            break;
        *m = next;
        here = there;
    }
    return start - here.deviance;
}

static void write_spreads(void *argument, int64_t first, int64_t end, int worker) {
    const pass *p = argument;
    double *spreads = p->s->noise->spreads;
    (void)worker;
    for (int64_t start = first; start < end; start += FRM_TILE_ROWS)
        mix_parts(p, start, (int)FRM_MIN(end - start, FRM_TILE_ROWS), spreads + start);
    for (int64_t row = first; p->s->base && row < end; row++)
        spreads[row] *= p->s->base[row];
}

static frm_status solve_at(const search *s, mix m) {
    run_pass(s, m, write_spreads);
    return frm_check_cancel(s->ctx) ? FRM_CANCELLED
                                    : frm_regression_solve(&s->regression, s->solution);
}

/* From residuals and reaches to what `squares` and `freedom` are named for. */
static void standardize(void *argument, int64_t first, int64_t end, int worker) {
    const search *s = ((const pass *)argument)->s;
    double scale = sqrt((double)(s->rows - s->solution->rank)) / s->solution->residual_length;
    (void)worker;
    for (int64_t row = first; row < end; row++) {
        double left = 1 - s->freedom[row] / s->noise->spreads[row];
        s->squares[row] = s->squares[row] * scale * (s->squares[row] * scale);
        s->freedom[row] = left > 0 ? left : 0;
    }
    for (int64_t row = first; s->base && row < end; row++)
        s->squares[row] /= s->base[row];
}

static frm_status examine(const search *s) {
    frm_status status = frm_regression_examine(&s->regression, s->solution,
                                               &(frm_row_results){s->squares, s->freedom, NULL});
    if (!status)
        run_pass(s, (mix){{0}}, standardize);
    return status;
}

/* Leaves the solution at *m, a local minimum of the restricted deviance. */
static frm_status climb_from(const search *s, mix *m) {
    frm_status status = solve_at(s, *m);
    for (int round = 0; !status && round < MOST_ROUNDS; round++) {
        double deviance = s->solution->deviance;
        mix next = *m;
        status = examine(s);
        if (status || descend(s, &next) < negligible_gain(s))
            break;
        next = normalized(next);
        status = solve_at(s, next);
        for (int i = 0; !status && i < MOST_HALVINGS && !(s->solution->deviance < deviance); i++) {
            next = halfway(next, *m);
            status = solve_at(s, next);
        }
        if (!status && !(s->solution->deviance < deviance))
            return solve_at(s, *m);
        *m = next;
    }
    return status;
}

/* The middle for `start` 0, and then each corner. */
static mix start_of(int start, int parts) {
    mix m = {{0}};
    if (start > 0) {
        m.of[start - 1] = 1;
        return m;
    }
    m.of[0] = FIRST_OFFSET;
    for (int i = 1; i < parts; i++)
        m.of[i] = (1 - FIRST_OFFSET) / (parts - 1);
    return m;
}

/* On few rows the deviance can have several minima, so the search also starts near each corner. */
static frm_status find_best(const search *s, mix *best) {
    if (s->rows > FEW_ROWS)
        return climb_from(s, best);
    double lowest = INFINITY;
    *best = (mix){{1}};
    for (int i = 0; i <= s->noise->count; i++) {
        mix m = start_of(i, s->noise->count);
        frm_status status = climb_from(s, &m);
        if (status)
            return status;
        if (s->solution->deviance < lowest - 1e-6) {
            lowest = s->solution->deviance;
            *best = m;
        }
    }
    return solve_at(s, *best);
}

/* *m is the start, and then the result. */
static frm_status search_from(const frm_regression *regression, frm_mixture *noise,
                              frm_solution *solution, mix *m) {
    frm_context *ctx = regression->ctx;
    const frm_design *design = &regression->design;
    search s = {ctx, *regression, noise, design->spreads, solution, design->x->shape.dims[0]};
    s.regression.design.spreads = noise->spreads;
    s.squares = frm_allocate(ctx, 2 * (size_t)s.rows + 1, sizeof(double));
    s.pieces = frm_allocate_zeroed(ctx, (size_t)frm_count_pieces(s.rows) + 1, sizeof(scoring));
    frm_status status = FRM_ERROR_MEMORY;
    if (s.squares && s.pieces) {
        s.freedom = s.squares + s.rows;
        status = find_best(&s, m);
    }
    frm_free(s.squares);
    frm_free(s.pieces);
    return status;
}

/* A sample's shares are nearly the best, which saves most passes over all the rows. */
static frm_status start_from_sample(const frm_regression *regression, const frm_mixture *noise,
                                    frm_solution *solution, mix *m) {
    int64_t rows = regression->design.x->shape.dims[0];
    frm_arena arena = {.ctx = regression->ctx};
    frm_design_sample sample = {SAMPLE};
    frm_mixture sampled = {noise->count};
    sampled.spreads = frm_arena_take(&arena, (size_t)(SAMPLE * noise->count), sizeof(double));
    frm_status status = sampled.spreads ? frm_sample_design(&arena, &regression->design, &sample)
                                        : FRM_ERROR_MEMORY;
    for (int i = 1; !status && i < noise->count; i++) {
        double *part = sampled.spreads + i * SAMPLE;
        for (int k = 0; k < SAMPLE; k++)
            part[k] = noise->parts[i][frm_sampled_row(rows, SAMPLE, k)];
        sampled.parts[i] = part;
    }
    if (!status)
        status = search_from(&(frm_regression){arena.ctx, sample.design}, &sampled, solution, m);
    frm_arena_clear(&arena);
    return status;
}

frm_status frm_regression_fit_noise(const frm_regression *regression, frm_mixture *noise,
                                    frm_solution *solution) {
    const frm_design *design = &regression->design;
    mix best = start_of(0, noise->count);
    frm_status status = FRM_OK;
    if (!regression->sparse && frm_is_tall(design) && design->x->shape.dims[0] > MANY_ROWS)
        status = start_from_sample(regression, noise, solution, &best);
    if (!status)
        status = search_from(regression, noise, solution, &best);
    memcpy(noise->shares, shares_of(best).of, sizeof noise->shares);
    return status ? status : frm_check_cancel(regression->ctx);
}

frm_status frm_fit_noise(frm_context *ctx, const frm_design *design, frm_noise *noise,
                         frm_solution *solution) {
    frm_mixture mixture = {FRM_NOISE_PARTS, {NULL, noise->function, noise->slope}, noise->spreads};
    const frm_regression regression = {ctx, {design->x, design->y, design->intercept}};
    frm_status status = frm_regression_fit_noise(&regression, &mixture, solution);
    memcpy(noise->shares, mixture.shares, sizeof noise->shares);
    return status;
}
