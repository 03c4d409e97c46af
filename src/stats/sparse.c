/* Sparse designs, from the numbers of levels or from a dense design. */
#include "stats/sparse.h"

#include "base/stoppable.h"
#include "tensor/shape.h"

#include <math.h>

/* QR is as quick, unless the factors have so many more columns than there are factors. */
enum { LEAST_SAVED = 11 };

/* Factors after the first go through normal equations, which need weights of a like size. */
#define WIDEST_WEIGHTS 1e6
#define LARGEST_WEIGHT 1e200

/* Neighbouring columns: the indicators of a factor, or else one column of numbers. */
typedef struct {
    int start, count;
    bool is_factor;
    int slot; /* among the factors, or among the numbers */
} run;

typedef struct {
    run *runs;
    int count, size;
} layout;

static void add_run(layout *l, int count, bool is_factor) {
    l->runs[l->count++] = (run){l->size, count, is_factor};
    l->size += count;
}

static frm_status begin_layout(frm_arena *arena, const frm_design *from, layout *l) {
    *l = (layout){frm_arena_take(arena, (size_t)frm_design_size(from), sizeof(run))};
    if (!l->runs)
        return FRM_ERROR_MEMORY;
    if (from->intercept)
        add_run(l, 1, false);
    return FRM_OK;
}

static const run *largest_factor(const layout *l) {
    const run *largest = NULL;
    for (const run *r = l->runs; r < l->runs + l->count; r++)
        if (r->is_factor && (!largest || r->count > largest->count))
            largest = r;
    return largest;
}

/* Gives each run its slot, and fills in all but the values of x. */
static frm_status arrange(frm_arena *arena, const frm_design *from, layout *l, frm_sparse *d) {
    const run *largest = largest_factor(l);
    *d = (frm_sparse){arena, from->x->shape.dims[0], l->size, from->intercept, from->y->data};
    if (!largest)
        return FRM_OK;
    d->factor_count = 1;
    d->first_start = largest->start;
    d->first_count = largest->count;
    d->other_columns = frm_arena_take(arena, (size_t)d->size, sizeof(int));
    d->number_columns = frm_arena_take(arena, (size_t)d->size, sizeof(int));
    if (!d->other_columns || !d->number_columns)
        return FRM_ERROR_MEMORY;
    for (run *r = l->runs; r < l->runs + l->count; r++) {
        if (!r->is_factor) {
            r->slot = d->number_count++;
            d->number_columns[r->slot] = r->start;
        } else if (r != largest) {
            r->slot = d->factor_count++;
            for (int j = 0; j < r->count; j++)
                d->other_columns[d->other_count++] = r->start + j;
        }
    }
    size_t rows = (size_t)d->rows;
    d->marks = frm_arena_take(arena, rows * (size_t)d->factor_count, sizeof(int));
    d->units = frm_arena_take(arena, rows, sizeof(double));
    d->numbers = frm_arena_take(arena, rows * (size_t)d->number_count, sizeof(double));
    if (!d->marks || !d->units || !d->numbers)
        return FRM_ERROR_MEMORY;
    for (int64_t row = 0; d->intercept && row < d->rows; row++)
        d->numbers[row * d->number_count] = 1;
    return FRM_OK;
}

frm_status frm_sparse_from_codes(frm_arena *arena, const frm_design *coded, const int *levels,
                                 frm_sparse *d) {
    int columns = (int)coded->x->shape.dims[1];
    layout l;
    if (begin_layout(arena, coded, &l))
        return FRM_ERROR_MEMORY;
    for (int j = 0; j < columns; j++)
        add_run(&l, levels[j] ? levels[j] - 1 : 1, levels[j] > 0);
    if (arrange(arena, coded, &l, d))
        return FRM_ERROR_MEMORY;
    if (!d->factor_count)
        return frm_fail(arena->ctx, FRM_ERROR_ARGUMENT, "regression: no column has levels");
    const double *cell = coded->x->data;
    for (int64_t row = 0; row < d->rows && !frm_stopping(arena->ctx); row++) {
        d->units[row] = 1;
        for (const run *r = l.runs + d->intercept; r < l.runs + l.count; r++, cell++) {
            if (!r->is_factor)
                d->numbers[row * d->number_count + r->slot] = *cell;
            else if (*cell >= 0 && *cell <= r->count && *cell == floor(*cell))
                d->marks[row * d->factor_count + r->slot] =
                    *cell > 0 ? r->start + (int)*cell - 1 : FRM_NO_COLUMN;
            else
                return frm_fail(arena->ctx, FRM_ERROR_ARGUMENT,
                                "regression: %g is not the number of a level", *cell);
        }
    }
    return frm_check_cancel(arena->ctx);
}

/* apart[j]: the first column from which on none before j is nonzero in a row where j is. */
static void find_clashes(const frm_context *ctx, const frm_array *x, int *apart) {
    int columns = (int)x->shape.dims[1];
    const double *cell = x->data;
    for (int64_t row = 0; row < x->shape.dims[0] && !frm_stopping(ctx); row++) {
        for (int j = 0, after_last = 0; j < columns; j++, cell++) {
            if (*cell == 0)
                continue;
            apart[j] = FRM_MAX(apart[j], after_last);
            after_last = j + 1;
        }
    }
}

/* Returns how many columns the factors save. */
static int add_runs(layout *l, const int *apart, int columns, int shortest) {
    for (int start = 0, end = 0; start < columns; start = end) {
        while (end < columns && apart[end] <= start)
            end++;
        if (end - start >= shortest)
            add_run(l, end - start, true);
        else
            for (int j = start; j < end; j++)
                add_run(l, 1, false);
    }
    return l->size - l->count;
}

/* False if the row's indicators differ in value. */
static bool read_dense_row(frm_sparse *d, const layout *l, const double *cell, int64_t row) {
    for (const run *r = l->runs + d->intercept; r < l->runs + l->count; cell += r->count, r++) {
        if (!r->is_factor) {
            d->numbers[row * d->number_count + r->slot] = *cell;
            continue;
        }
        int j = 0;
        while (j < r->count && cell[j] == 0)
            j++;
        d->marks[row * d->factor_count + r->slot] = j < r->count ? r->start + j : FRM_NO_COLUMN;
        if (j == r->count)
            continue;
        if (isnan(cell[j]) || (d->units[row] != 0 && d->units[row] != cell[j]))
            return false;
        d->units[row] = cell[j];
    }
    return true;
}

static bool has_tame_weights(const frm_sparse *d, const double *spreads) {
    double least = INFINITY, most = 0;
    for (int64_t row = 0; row < d->rows; row++) {
        double spread = spreads ? spreads[row] : 1, unit = d->units[row];
        if (unit != 0 && spread > 0) {
            least = fmin(least, unit * unit / spread);
            most = fmax(most, unit * unit / spread);
        }
    }
    bool are_alike = d->factor_count == 1 || most <= least * WIDEST_WEIGHTS;
    return are_alike && most < LARGEST_WEIGHT && least > 1 / LARGEST_WEIGHT;
}

/* Takes each run of at least `shortest` columns for a factor, if they all prove to be. */
static frm_status try_runs(const frm_design *dense, const int *apart, int shortest, frm_sparse *d) {
    frm_arena *arena = d->arena;
    int columns = (int)dense->x->shape.dims[1];
    layout l;
    if (begin_layout(arena, dense, &l))
        return FRM_ERROR_MEMORY;
    if (add_runs(&l, apart, columns, shortest) < LEAST_SAVED)
        return FRM_OK;
    if (arrange(arena, dense, &l, d))
        return FRM_ERROR_MEMORY;
    bool suits = true;
    for (int64_t row = 0; suits && row < d->rows && !frm_stopping(arena->ctx); row++)
        suits = read_dense_row(d, &l, (const double *)dense->x->data + row * columns, row);
    if (!suits || !has_tame_weights(d, dense->spreads))
        d->factor_count = 0;
    return frm_check_cancel(arena->ctx);
}

frm_status frm_sparse_from_dense(frm_arena *arena, const frm_design *dense, frm_sparse *d) {
    const frm_shape *shape = &dense->x->shape;
    *d = (frm_sparse){arena};
    bool is_f64 = dense->x->dtype == FRM_F64 && dense->y->dtype == FRM_F64;
    bool is_tall = shape->rank == 2 && shape->dims[0] >= shape->dims[1];
    if (!is_f64 || !is_tall || shape->dims[1] <= LEAST_SAVED ||
        frm_shape_count(&dense->y->shape) != shape->dims[0])
        return FRM_OK;
    int *apart = frm_arena_take(arena, (size_t)shape->dims[1], sizeof(int));
    if (!apart)
        return FRM_ERROR_MEMORY;
    find_clashes(arena->ctx, dense->x, apart);
    frm_status status = try_runs(dense, apart, 2, d);
    if (status || d->factor_count > 0)
        return status;
    /* Numbers that are mostly 0 can make a short run by chance. */
    return try_runs(dense, apart, LEAST_SAVED + 1, d);
}
