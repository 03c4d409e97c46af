/* Makes the columns orthonormal in three stages. The first factor's are orthogonal already. The
 * other factors', less what it explains, go through a pivoted Cholesky factorization: counts are
 * well conditioned. Numbers need not be, so what the factors leave of them goes through QR. */
#include "stats/sparse.h"

#include "base/stoppable.h"
#include "tensor/linalg.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

/* Of an indicator's squared length: what is left of it when others explain it, by rounding. */
#define LEAST_PIVOT 1e-10

typedef struct frm_sparse_work {
    bool settled;          /* which columns are dropped */
    bool *dependent;       /* [size]: found to be so by the latest factorization */
    int rank;              /* of the indicators */
    double log_volume;     /* the log determinant of their X'X */
    const double *spreads; /* as given */
    double *weights;       /* [rows] */
    double *lengths;       /* [size], weighted */
    double *column;        /* [rows] */

    int *places;   /* [size]: of a column among the other factors' */
    double *gram;  /* [others, others], column-major, the upper triangle */
    double *cross; /* [2 * others] */
    int *touched;  /* [others] */
    lapack_int *pivots;

    double *rest, *target;     /* [rows, numbers] and [rows]: what the factors leave */
    double *directions;        /* [size, numbers]: the design times these is `rest` */
    double *target_direction;  /* [size]: y plus the design times this is `target` */
    double *sums, *whitened;   /* [size, numbers + 1] and [others, numbers + 1] */
    double *judged_by, *steps; /* [numbers] */
    double *root;              /* [numbers, numbers] */
    bool *kept;                /* [numbers] */
} work;

static void *take(frm_arena *arena, int64_t count, size_t size, bool *failed) {
    void *taken = *failed ? NULL : frm_arena_take(arena, (size_t)count, size);
    *failed = !taken;
    return taken;
}

frm_status frm_sparse_prepare(const frm_sparse *d, frm_sparse_fit *fit) {
    int64_t size = d->size, others = d->other_count, numbers = d->number_count;
    frm_arena *arena = d->arena;
    bool failed = false;
    *fit = (frm_sparse_fit){d, d->other_count + d->number_count};
    work *w = fit->work = take(arena, 1, sizeof(work), &failed);
    if (failed)
        return FRM_ERROR_MEMORY;
    const struct {
        double **array;
        int64_t count;
    } arrays[] = {
        {&fit->own, size},
        {&fit->shared, size * fit->width},
        {&w->weights, d->rows},
        {&w->lengths, size},
        {&w->column, d->rows},
        {&w->gram, others * others},
        {&w->cross, 2 * others},
        {&w->rest, d->rows * numbers},
        {&w->target, d->rows},
        {&w->directions, size * numbers},
        {&w->target_direction, size},
        {&w->sums, size * (numbers + 1)},
        {&w->whitened, others * (numbers + 1)},
        {&w->judged_by, numbers},
        {&w->steps, numbers},
        {&w->root, numbers * numbers},
    };
    for (int i = 0; i < FRM_COUNT(arrays); i++)
        *arrays[i].array = take(arena, arrays[i].count, sizeof(double), &failed);
    fit->dropped = take(arena, size, sizeof(bool), &failed);
    fit->related = take(arena, fit->width, sizeof(int), &failed);
    w->dependent = take(arena, size, sizeof(bool), &failed);
    w->places = take(arena, size, sizeof(int), &failed);
    w->touched = take(arena, others, sizeof(int), &failed);
    w->pivots = take(arena, others, sizeof(lapack_int), &failed);
    w->kept = take(arena, numbers, sizeof(bool), &failed);
    for (int place = 0; !failed && place < others; place++)
        w->places[d->other_columns[place]] = place;
    return failed ? FRM_ERROR_MEMORY : FRM_OK;
}

static double *shared_row(const frm_sparse_fit *fit, int column) {
    return fit->shared + (int64_t)column * fit->width;
}

static void zero(const frm_sparse *d, double *values, int64_t count) {
    frm_zero_bytes(d->arena->ctx, values, (size_t)count * sizeof *values);
}

static bool stopping(const frm_sparse *d) {
    return frm_stopping(d->arena->ctx);
}

static double weighted_length(const frm_sparse_fit *fit, const double *values, int stride,
                              double centre) {
    const work *w = fit->work;
    for (int64_t row = 0; row < fit->design->rows; row++)
        w->column[row] = (values[row * stride] - centre) * sqrt(w->weights[row]);
    return cblas_dnrm2((int)fit->design->rows, w->column, 1);
}

/* Finds the rows' weights and the columns' lengths, and drops the columns that have none. */
static void weigh(frm_sparse_fit *fit, const double *spreads) {
    const frm_sparse *d = fit->design;
    work *w = fit->work;
    w->spreads = spreads;
    zero(d, w->lengths, d->size);
    for (int64_t row = 0; row < d->rows; row++) {
        double spread = spreads ? spreads[row] : 1;
        w->weights[row] = spread <= 0 ? 0 : 1 / spread;
        const int *marks = d->marks + row * d->factor_count;
        for (int f = 0; f < d->factor_count; f++)
            if (marks[f] != FRM_NO_COLUMN)
                w->lengths[marks[f]] += w->weights[row] * d->units[row] * d->units[row];
    }
    for (int j = 0; j < d->size; j++)
        w->lengths[j] = sqrt(w->lengths[j]);
    for (int k = 0; k < d->number_count && !stopping(d); k++)
        w->lengths[d->number_columns[k]] = weighted_length(fit, d->numbers + k, d->number_count, 0);
    for (int j = 0; j < d->size; j++)
        fit->dropped[j] |= w->lengths[j] == 0;
}

/* 1 over the column's length, or 0 if it is dropped. */
static double scale_of(const frm_sparse_fit *fit, int column) {
    return fit->dropped[column] ? 0 : 1 / fit->work->lengths[column];
}

/* Marks a column as dependent. Until the dropped columns are settled, also sets *relation to zeros
 * for the caller to fill in; afterwards to NULL. */
static frm_status add_dependent(frm_sparse_fit *fit, int column, double **relation) {
    const frm_sparse *d = fit->design;
    fit->work->dependent[column] = true;
    *relation = NULL;
    if (fit->work->settled)
        return FRM_OK;
    if (!fit->relations)
        fit->relations =
            frm_arena_take(d->arena, (size_t)fit->width * (size_t)d->size, sizeof(double));
    if (!fit->relations)
        return FRM_ERROR_MEMORY;
    *relation = fit->relations + (int64_t)fit->relation_count * d->size;
    fit->related[fit->relation_count++] = column;
    zero(d, *relation, d->size);
    return FRM_OK;
}

static void whiten_first_factor(frm_sparse_fit *fit) {
    const frm_sparse *d = fit->design;
    for (int j = d->first_start; j < d->first_start + d->first_count; j++) {
        fit->own[j] = scale_of(fit, j);
        if (fit->dropped[j])
            continue;
        fit->work->rank++;
        fit->work->log_volume -= 2 * log(fit->own[j]);
    }
}

static double *gram_at(const frm_sparse_fit *fit, int row, int column) {
    return fit->work->gram + (int64_t)column * fit->design->other_count + row;
}

/* Products among the other factors' columns go to `gram`, and those with the first's to `shared`.
 */
static void count_pairs(const frm_sparse_fit *fit) {
    const frm_sparse *d = fit->design;
    const work *w = fit->work;
    zero(d, w->gram, (int64_t)d->other_count * d->other_count);
    for (int64_t row = 0; row < d->rows && !stopping(d); row++) {
        const int *marks = d->marks + row * d->factor_count;
        double weight = w->weights[row] * d->units[row] * d->units[row];
        int count = 0;
        for (int f = 1; f < d->factor_count; f++)
            if (marks[f] != FRM_NO_COLUMN)
                w->touched[count++] = w->places[marks[f]];
        for (int b = 0; b < count; b++) {
            if (marks[0] != FRM_NO_COLUMN)
                shared_row(fit, marks[0])[w->touched[b]] += weight;
            for (int a = 0; a <= b; a++)
                *gram_at(fit, w->touched[a], w->touched[b]) += weight;
        }
    }
}

/* Lists in `touched` and `cross` the nonzero products of one of the first factor's columns, at
 * length 1. Returns their number. */
static int gather_pairs(const frm_sparse_fit *fit, int column) {
    const double *products = shared_row(fit, column);
    int count = 0;
    for (int place = 0; place < fit->design->other_count; place++) {
        if (products[place] == 0)
            continue;
        fit->work->touched[count] = place;
        fit->work->cross[count++] = products[place] * fit->own[column];
    }
    return count;
}

/* Leaves in `gram` the products of what the first factor does not explain, for columns of length 1.
 */
static void remove_first_factor(const frm_sparse_fit *fit) {
    const frm_sparse *d = fit->design;
    const work *w = fit->work;
    for (int j = d->first_start; j < d->first_start + d->first_count && !stopping(d); j++) {
        int count = gather_pairs(fit, j);
        for (int b = 0; b < count; b++)
            for (int a = 0; a <= b; a++)
                *gram_at(fit, w->touched[a], w->touched[b]) -= w->cross[a] * w->cross[b];
    }
    double *scales = w->cross;
    for (int b = 0; b < d->other_count; b++) {
        scales[b] = scale_of(fit, d->other_columns[b]);
        for (int a = 0; a <= b; a++)
            *gram_at(fit, a, b) *= scales[a] * scales[b];
    }
}

static int pivot_column(const frm_sparse_fit *fit, int position) {
    return fit->design->other_columns[fit->work->pivots[position] - 1];
}

/* Fills the first columns of `shared` from the inverted factor. */
static void spread_inverse_root(const frm_sparse_fit *fit) {
    const frm_sparse *d = fit->design;
    const work *w = fit->work;
    for (int a = 0; a < d->other_count && !stopping(d); a++) {
        double *row = shared_row(fit, pivot_column(fit, a));
        double scale = scale_of(fit, pivot_column(fit, a));
        for (int b = a; b < d->other_count; b++)
            row[b] = *gram_at(fit, a, b) * scale;
    }
    for (int j = d->first_start; j < d->first_start + d->first_count && !stopping(d); j++) {
        int count = gather_pairs(fit, j);
        zero(d, shared_row(fit, j), d->other_count);
        for (int a = 0; a < count; a++)
            cblas_daxpy(d->other_count, -w->cross[a] * fit->own[j],
                        shared_row(fit, d->other_columns[w->touched[a]]), 1, shared_row(fit, j), 1);
    }
}

static frm_status whiten_other_factors(frm_sparse_fit *fit) {
    const frm_sparse *d = fit->design;
    work *w = fit->work;
    count_pairs(fit);
    remove_first_factor(fit);
    frm_pivoting pivoting = {d->other_count, LEAST_PIVOT, w->gram, w->pivots, w->cross};
    int rank = 0;
    frm_status status = frm_pivoted_inverse_root(d->arena->ctx, &pivoting, &rank);
    if (status)
        return status;
    spread_inverse_root(fit);
    w->rank += rank;
    for (int b = 0; b < rank; b++)
        w->log_volume -= 2 * log(shared_row(fit, pivot_column(fit, b))[b]);
    for (int b = rank; b < d->other_count; b++) {
        int column = pivot_column(fit, b);
        double *relation = NULL;
        if (!fit->dropped[column] && add_dependent(fit, column, &relation))
            return FRM_ERROR_MEMORY;
        if (relation)
            cblas_daxpy(d->size, -w->lengths[column], fit->shared + b, fit->width, relation, 1);
    }
    for (int j = 0; j < d->size; j++)
        zero(d, shared_row(fit, j) + rank, d->other_count - rank);
    return FRM_OK;
}

/* Leaves in `sums` the coefficients of `values` [rows, count] on the indicators. */
static void regress_on_factors(const frm_sparse_fit *fit, const double *values, int count) {
    const frm_sparse *d = fit->design;
    const work *w = fit->work;
    int others = d->other_count;
    zero(d, w->sums, (int64_t)d->size * count);
    for (int64_t row = 0; row < d->rows && !stopping(d); row++) {
        const int *marks = d->marks + row * d->factor_count;
        double weight = w->weights[row] * d->units[row];
        for (int f = 0; f < d->factor_count; f++)
            for (int k = 0; marks[f] != FRM_NO_COLUMN && k < count; k++)
                w->sums[marks[f] * count + k] += weight * values[row * count + k];
    }
    if (others > 0)
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, others, count, d->size, 1, fit->shared,
                    fit->width, w->sums, count, 0, w->whitened, count);
    for (int j = 0; j < d->size; j++)
        for (int k = 0; k < count; k++)
            w->sums[j * count + k] *= fit->own[j] * fit->own[j];
    if (others > 0)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, d->size, count, others, 1,
                    fit->shared, fit->width, w->whitened, count, 1, w->sums, count);
}

/* Copies `given` [rows, count] to `values`, less what the factors explain. `directions` [size,
 * count] gets the negated coefficients. Normal equations lose digits, which a second pass wins
 * back. */
static void remove_factors(const frm_sparse_fit *fit, const double *given, int count,
                           double *values, double *directions) {
    const frm_sparse *d = fit->design;
    const double *sums = fit->work->sums;
    frm_copy_bytes(d->arena->ctx, values, given, (size_t)(d->rows * count) * sizeof *values);
    zero(d, directions, (int64_t)d->size * count);
    int passes = d->other_count > 0 ? 2 : 1;
    for (int pass = 0; count > 0 && pass < passes; pass++) {
        regress_on_factors(fit, values, count);
        cblas_daxpy(d->size * count, -1, sums, 1, directions, 1);
        for (int64_t row = 0; row < d->rows && !stopping(d); row++) {
            const int *marks = d->marks + row * d->factor_count;
            for (int f = 0; f < d->factor_count; f++)
                for (int k = 0; marks[f] != FRM_NO_COLUMN && k < count; k++)
                    values[row * count + k] -= d->units[row] * sums[marks[f] * count + k];
        }
    }
}

static frm_status regress_on_rest(const frm_sparse_fit *fit, double *target,
                                  frm_solution *solution) {
    const frm_sparse *d = fit->design;
    const work *w = fit->work;
    const frm_array x = {FRM_F64, {2, {d->rows, d->number_count}}, w->rest};
    const frm_array y = {FRM_F64, {1, {d->rows}}, target};
    return frm_solve_remainders(d->arena->ctx, &(frm_design){&x, &y, false, w->spreads},
                                w->judged_by, solution);
}

/* Adds the directions, each times its step, to a vector of `size` values. */
static void add_steps(const frm_sparse_fit *fit, double *vector) {
    const frm_sparse *d = fit->design;
    if (d->number_count > 0)
        cblas_dgemv(CblasRowMajor, CblasNoTrans, d->size, d->number_count, 1, fit->work->directions,
                    d->number_count, fit->work->steps, 1, 1, vector, 1);
}

static frm_status relate_number(frm_sparse_fit *fit, int k) {
    const frm_sparse *d = fit->design;
    const work *w = fit->work;
    double *relation = NULL;
    frm_status status = add_dependent(fit, d->number_columns[k], &relation);
    if (!relation)
        return status;
    zero(d, w->steps, d->number_count);
    double left = weighted_length(fit, w->rest + k, d->number_count, 0);
    if (left > FRM_DEPENDENT * w->judged_by[k]) { /* other numbers have a share in it */
        cblas_dcopy((int)d->rows, w->rest + k, d->number_count, w->column, 1);
        status = regress_on_rest(fit, w->column, &(frm_solution){w->steps});
    }
    w->steps[k] = -1;
    add_steps(fit, relation);
    return status;
}

static frm_status solve_numbers(frm_sparse_fit *fit, frm_solution *solution) {
    const frm_sparse *d = fit->design;
    const work *w = fit->work;
    int numbers = d->number_count;
    remove_factors(fit, d->numbers, numbers, w->rest, w->directions);
    remove_factors(fit, d->y, 1, w->target, w->target_direction);
    for (int k = 0; k < numbers; k++) {
        int column = d->number_columns[k];
        w->directions[column * numbers + k] = 1;
        w->judged_by[k] = fit->dropped[column] ? INFINITY : w->lengths[column];
    }
    frm_solution part = {w->steps, w->kept, w->root};
    frm_status status = regress_on_rest(fit, w->target, &part);
    if (status)
        return status;
    for (int j = 0; j < d->size; j++)
        solution->coefficients[j] = 0 - w->target_direction[j];
    add_steps(fit, solution->coefficients);
    if (numbers > 0)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, d->size, numbers, numbers, 1,
                    w->directions, numbers, w->root, numbers, 0, fit->shared + d->other_count,
                    fit->width);
    solution->rank = w->rank + part.rank;
    solution->rows = part.rows;
    solution->residual_length = part.residual_length;
    solution->deviance = part.deviance + w->log_volume;
    if (part.residual_length > 0)
        solution->deviance -= 2 * w->rank * log(part.residual_length);
    for (int k = 0; !status && k < numbers; k++)
        if (!w->kept[k] && !fit->dropped[d->number_columns[k]])
            status = relate_number(fit, k);
    return status;
}

static frm_status solve_in_stages(frm_sparse_fit *fit, frm_solution *solution) {
    const frm_sparse *d = fit->design;
    work *w = fit->work;
    w->rank = 0;
    w->log_volume = 0;
    memset(w->dependent, 0, (size_t)d->size * sizeof(bool));
    zero(d, fit->shared, (int64_t)d->size * fit->width);
    whiten_first_factor(fit);
    frm_status status = d->other_count > 0 ? whiten_other_factors(fit) : FRM_OK;
    return status ? status : solve_numbers(fit, solution);
}

static void drop_related(frm_sparse_fit *fit, bool dropped) {
    for (int i = 0; i < fit->relation_count; i++)
        fit->dropped[fit->related[i]] = dropped;
}

/* The stages take the columns out of order, but of dependent ones the latest must go, as in QR. If
 * rounding has blurred a relation so that this costs rank, the stages' own choice stands. */
static frm_status drop_latest(frm_sparse_fit *fit, frm_solution *solution) {
    int rank = solution->rank;
    frm_sparse_relate_to_earlier(fit, fit->work->lengths);
    drop_related(fit, true);
    frm_status status = solve_in_stages(fit, solution);
    if (status || solution->rank >= rank)
        return status;
    drop_related(fit, false);
    fit->relation_count = 0;
    fit->work->settled = false;
    status = solve_in_stages(fit, solution);
    fit->work->settled = true;
    drop_related(fit, true);
    return status;
}

static void write_centred_lengths(const frm_sparse_fit *fit, double *lengths) {
    const frm_sparse *d = fit->design;
    const work *w = fit->work;
    double total = 0, *sums = w->sums;
    zero(d, sums, d->size);
    for (int64_t row = 0; row < d->rows && !stopping(d); row++) {
        const int *marks = d->marks + row * d->factor_count;
        total += w->weights[row];
        for (int f = 0; f < d->factor_count; f++)
            if (marks[f] != FRM_NO_COLUMN)
                sums[marks[f]] += w->weights[row] * d->units[row];
        for (int k = 0; k < d->number_count; k++)
            sums[d->number_columns[k]] += w->weights[row] * d->numbers[row * d->number_count + k];
    }
    for (int j = 0; j < d->size; j++)
        lengths[j] = sqrt(fmax(w->lengths[j] * w->lengths[j] - sums[j] * sums[j] / total, 0));
    for (int k = 0; k < d->number_count && !stopping(d); k++) { /* those would cancel */
        int column = d->number_columns[k];
        lengths[column] =
            weighted_length(fit, d->numbers + k, d->number_count, sums[column] / total);
    }
}

frm_status frm_sparse_solve(frm_sparse_fit *fit, const double *spreads, frm_solution *solution) {
    const frm_sparse *d = fit->design;
    work *w = fit->work;
    weigh(fit, spreads);
    frm_status status = solve_in_stages(fit, solution);
    bool found_relations = !w->settled && fit->relation_count > 0;
    w->settled = true;
    if (!status && found_relations)
        status = drop_latest(fit, solution);
    if (status)
        return status;
    solution->target_length = weighted_length(fit, d->y, 1, 0);
    for (int j = 0; solution->kept && j < d->size; j++)
        solution->kept[j] = !fit->dropped[j] && !w->dependent[j];
    if (solution->lengths && d->intercept)
        write_centred_lengths(fit, solution->lengths);
    else if (solution->lengths)
        cblas_dcopy(d->size, w->lengths, 1, solution->lengths, 1);
    return frm_check_cancel(d->arena->ctx);
}
