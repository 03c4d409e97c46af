/* The shares of adaptive and guarded FRM. scoring.c improves them with the residuals and leverages
 * held fixed, and only then is the regression solved again. That step can overshoot too, and is
 * halved until the restricted deviance falls. */
#include "stats/scoring.h"

#include "base/parallel.h"
#include "stats/tiles.h"

#include <math.h>
#include <string.h>

enum { MOST_ROUNDS = 200, SAMPLE = 20000, MANY_ROWS = 5 * SAMPLE };

#define FIRST_OFFSET 0.4

typedef struct {
    frm_regression regression;
    frm_mixture *noise;
    const double *base; /* [rows], or NULL for 1: what the mixed parts are multiplied by */
    frm_solution *solution;
    frm_scorer scorer;
} search;

/* What the threads share in one pass over the rows. */
typedef struct {
    const search *s;
    frm_mix m;
} pass;

static void run_pass(pass p, frm_range_task *task) {
    frm_parallel_ranges(p.s->scorer.ctx, p.s->scorer.rows, FRM_PIECE_ROWS, task, &p);
}

static frm_mix normalized(frm_mix m) {
    double total = 0;
    for (int i = 0; i < FRM_MOST_NOISE_PARTS; i++)
        total += m.of[i];
    for (int i = 0; i < FRM_MOST_NOISE_PARTS; i++)
        m.of[i] /= total;
    return m;
}

static void write_spreads(void *argument, int64_t first, int64_t end, int worker) {
    const pass *p = argument;
    double *spreads = p->s->noise->spreads;
    (void)worker;
    for (int64_t start = first; start < end; start += FRM_TILE_ROWS)
        frm_mix_rows(p->s->noise, p->m, start, (int)FRM_MIN(end - start, FRM_TILE_ROWS),
                     spreads + start);
    for (int64_t row = first; p->s->base && row < end; row++)
        spreads[row] *= p->s->base[row];
}

static frm_status solve_at(const search *s, frm_mix m) {
    run_pass((pass){s, m}, write_spreads);
    return frm_check_cancel(s->scorer.ctx) ? FRM_CANCELLED
                                           : frm_regression_solve(&s->regression, s->solution);
}

/* From residuals and reaches to what `squares` and `freedom` are named for. */
static void standardize(void *argument, int64_t first, int64_t end, int worker) {
    const search *s = ((const pass *)argument)->s;
    double scale =
        sqrt((double)(s->scorer.rows - s->solution->rank)) / s->solution->residual_length;
    (void)worker;
    for (int64_t row = first; row < end; row++) {
        double left = 1 - s->scorer.freedom[row] / s->noise->spreads[row];
        s->scorer.squares[row] = s->scorer.squares[row] * scale * (s->scorer.squares[row] * scale);
        s->scorer.freedom[row] = left > 0 ? left : 0;
    }
    for (int64_t row = first; s->base && row < end; row++)
        s->scorer.squares[row] /= s->base[row];
}

static frm_status examine(const search *s) {
    frm_status status =
        frm_regression_examine(&s->regression, s->solution,
                               &(frm_row_results){s->scorer.squares, s->scorer.freedom, NULL});
    if (!status)
        run_pass((pass){s}, standardize);
    return status;
}

/* The two halves of a round gain less and less, by about the same factor each time. Where rows are
 * many, that forecast replaces a round that would only confirm it. */
static bool is_settled(const search *s, double of_scoring, double of_round) {
    double of_solving = of_round - of_scoring;
    return s->scorer.rows > MANY_ROWS &&
           of_solving * of_solving < of_scoring * frm_negligible_gain(&s->scorer) / 100;
}

/* Leaves the solution at *m, a local minimum of the restricted deviance. */
static frm_status climb_from(const search *s, frm_mix *m) {
    frm_status status = solve_at(s, *m);
    for (int round = 0; !status && round < MOST_ROUNDS; round++) {
        double deviance = s->solution->deviance;
        frm_mix next = *m;
        status = examine(s);
        double gain = status ? 0 : frm_scorer_descend(&s->scorer, &next);
        if (gain < frm_negligible_gain(&s->scorer))
            break;
        next = normalized(next);
        status = solve_at(s, next);
        for (int i = 0; !status && i < FRM_MOST_HALVINGS && !(s->solution->deviance < deviance);
             i++) {
            next = frm_mix_halfway(next, *m);
            status = solve_at(s, next);
        }
        if (!status && !(s->solution->deviance < deviance))
            return solve_at(s, *m);
        *m = next;
        if (!status && is_settled(s, gain, deviance - s->solution->deviance))
            break;
    }
    return status;
}

/* The middle for `start` 0, and then each corner. */
static frm_mix start_of(int start, int parts) {
    frm_mix m = {{0}};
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
static frm_status find_best(const search *s, frm_mix *best) {
    if (s->scorer.rows > FRM_FEW_ROWS)
        return climb_from(s, best);
    double lowest = INFINITY;
    *best = (frm_mix){{1}};
    for (int i = 0; i <= s->noise->count; i++) {
        frm_mix m = start_of(i, s->noise->count);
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
                              frm_solution *solution, frm_mix *m) {
    const frm_design *design = &regression->design;
    search s = {*regression,
                noise,
                design->spreads,
                solution,
                {regression->ctx, noise, design->x->shape.dims[0]}};
    s.regression.design.spreads = noise->spreads;
    frm_status status = frm_scorer_open(&s.scorer);
    if (!status)
        status = find_best(&s, m);
    frm_scorer_close(&s.scorer);
    return status;
}

/* A sample's shares are nearly the best, which saves most passes over all the rows. */
static frm_status start_from_sample(const frm_regression *regression, const frm_mixture *noise,
                                    frm_solution *solution, frm_mix *m) {
    int64_t rows = regression->design.x->shape.dims[0];
    frm_arena arena = {.ctx = regression->ctx};
    frm_design_sample sample = {SAMPLE};
    frm_mixture sampled = {noise->count};
    sampled.spreads = frm_arena_take(&arena, SAMPLE * (size_t)noise->count, sizeof(double));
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
    frm_mix best = start_of(0, noise->count);
    frm_status status = FRM_OK;
    if (!regression->sparse && frm_is_tall(design) && design->x->shape.dims[0] > MANY_ROWS)
        status = start_from_sample(regression, noise, solution, &best);
    if (!status)
        status = search_from(regression, noise, solution, &best);
    memcpy(noise->shares, frm_mix_shares(best).of, sizeof noise->shares);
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
