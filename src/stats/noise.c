/* The shares of adaptive and guarded FRM. With residuals and leverages held fixed, Fisher scoring costs a few
 * operations a row; only then is the regression solved again. Either kind of step can overshoot,
 * and is halved until its deviance falls. */
#include "stats/regression.h"

#include "base/stoppable.h"

#include <math.h>
#include <string.h>

enum {
    MOST_PARTS = FRM_MOST_NOISE_PARTS,
    MOST_ROUNDS = 200,
    MOST_SCORINGS = 20,
    MOST_HALVINGS = 12,
    FEW_ROWS = 500,
    SAMPLE = 20000
};

#define LEAST_OFFSET 0.001
#define FIRST_OFFSET 0.4

/* Amounts of the components, each 0 or more: the offset, and the other parts each with the
 * least offset mixed in. */
typedef struct {
    double of[MOST_PARTS];
} mix;

typedef struct {
    frm_context *ctx;
    frm_regression regression;
    frm_mixture *noise;
    const double *base; /* [rows], or NULL for 1: what the mix is multiplied by */
    frm_solution *solution;
    int64_t rows;
    double *squares; /* each row's squared residual, in units of the variance */
    double *freedom; /* 1 - its leverage */
} search;

static double component(const frm_mixture *noise, int part, int64_t row) {
    return part == 0 ? 1 : LEAST_OFFSET + (1 - LEAST_OFFSET) * noise->parts[part][row];
}

/* Whatever lies beyond the parts in use is 0. */
static double dot(const double a[MOST_PARTS], const double b[MOST_PARTS]) {
    double total = 0;
    for (int i = 0; i < MOST_PARTS; i++)
        total += a[i] * b[i];
    return total;
}

static void components(const frm_mixture *noise, int64_t row, double out[MOST_PARTS]) {
    for (int i = 0; i < MOST_PARTS; i++)
        out[i] = i < noise->count ? component(noise, i, row) : 0;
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

/* The deviance with residuals and leverages fixed, and the normal equations of a scoring step. */
typedef struct {
    double deviance, information[MOST_PARTS][MOST_PARTS], target[MOST_PARTS];
} scoring;

static scoring score(const search *s, mix m, int64_t stride) {
    scoring result = {0};
    for (int64_t row = 0; row < s->rows && !frm_stopping(s->ctx); row += stride) {
        double c[MOST_PARTS];
        components(s->noise, row, c);
        double spread = dot(c, m.of), weight = 1 / (spread * spread);
        result.deviance += s->freedom[row] * log(spread) + s->squares[row] * spread * weight;
        for (int i = 0; i < MOST_PARTS; i++) {
            result.target[i] += c[i] * weight * s->squares[row];
            for (int j = 0; j < MOST_PARTS; j++)
                result.information[i][j] += c[i] * c[j] * weight * s->freedom[row];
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

/* Non-negative least squares, by trying every subset. */
static mix scoring_step(const scoring *system, int count, mix fallback) {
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
static double descend(const search *s, mix *m, int64_t stride) {
    scoring here = score(s, *m, stride);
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
        scoring there = score(s, next, stride);
        for (int i = 0; i < MOST_HALVINGS && !(there.deviance < here.deviance); i++) {
            next = halfway(next, *m);
            there = score(s, next, stride);
        }
        if (!(there.deviance < here.deviance))
            break;
        *m = next;
        here = there;
    }
    return start - here.deviance;
}

static frm_status solve_at(const search *s, mix m) {
    for (int64_t row = 0; row < s->rows; row++) {
        double c[MOST_PARTS];
        components(s->noise, row, c);
        s->noise->spreads[row] = dot(c, m.of) * (s->base ? s->base[row] : 1);
    }
    return frm_regression_solve(&s->regression, s->solution);
}

static frm_status examine(const search *s) {
    frm_status status = frm_regression_examine(&s->regression, s->solution,
                                               &(frm_row_results){s->squares, s->freedom, NULL});
    double scale = sqrt((double)(s->rows - s->solution->rank)) / s->solution->residual_length;
    for (int64_t row = 0; !status && row < s->rows; row++) {
        s->squares[row] = s->squares[row] * scale * (s->squares[row] * scale);
        if (s->base)
            s->squares[row] /= s->base[row];
        s->freedom[row] = fmax(1 - s->freedom[row] / s->noise->spreads[row], 0);
    }
    return status;
}

/* Leaves the solution at *m, a local minimum of the restricted deviance. */
static frm_status climb_from(const search *s, mix *m) {
    frm_status status = solve_at(s, *m);
    for (int round = 0; !status && round < MOST_ROUNDS; round++) {
        double deviance = s->solution->deviance;
        mix next = *m;
        status = examine(s);
        if (!status && round == 0 && s->rows > SAMPLE)
            descend(s, &next, s->rows / SAMPLE + 1);
        bool moved = round == 0 && s->rows > SAMPLE;
        if (status || (descend(s, &next, 1) < negligible_gain(s) && !moved))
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
    int count = s->rows > FEW_ROWS ? 1 : 1 + s->noise->count;
    double lowest = INFINITY;
    *best = (mix){{1}};
    for (int i = 0; i < count; i++) {
        mix m = start_of(i, s->noise->count);
        frm_status status = climb_from(s, &m);
        if (status)
            return status;
        if (count == 1 || s->solution->deviance < lowest - 1e-6) {
            lowest = s->solution->deviance;
            *best = m;
        }
    }
    return count > 1 ? solve_at(s, *best) : FRM_OK;
}

frm_status frm_regression_fit_noise(const frm_regression *regression, frm_mixture *noise,
                                    frm_solution *solution) {
    frm_context *ctx = regression->ctx;
    const frm_design *design = &regression->design;
    search s = {ctx, *regression, noise, design->spreads, solution, design->x->shape.dims[0]};
    s.regression.design.spreads = noise->spreads;
    s.squares = frm_allocate(ctx, 2 * (size_t)s.rows + 1, sizeof(double));
    if (!s.squares)
        return FRM_ERROR_MEMORY;
    s.freedom = s.squares + s.rows;
    mix best;
    frm_status status = find_best(&s, &best);
    frm_free(s.squares);
    noise->shares[0] = best.of[0];
    for (int i = 1; i < noise->count; i++) {
        noise->shares[i] = best.of[i] * (1 - LEAST_OFFSET);
        noise->shares[0] += best.of[i] * LEAST_OFFSET;
    }
    return status ? status : frm_check_cancel(ctx);
}

frm_status frm_fit_noise(frm_context *ctx, const frm_design *design, frm_noise *noise,
                         frm_solution *solution) {
    frm_mixture mixture = {FRM_NOISE_PARTS, {NULL, noise->function, noise->slope}, noise->spreads};
    const frm_regression regression = {ctx, {design->x, design->y, design->intercept}};
    frm_status status = frm_regression_fit_noise(&regression, &mixture, solution);
    memcpy(noise->shares, mixture.shares, sizeof noise->shares);
    return status;
}
