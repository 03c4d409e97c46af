/* Rank-revealing QR in f64. Rows are folded into a small triangle block by block, so the memory
 * does not grow with their number. Columns are then taken in order, as R's lm does, so that of
 * two equal columns it is the later one that is dropped. Householder steps do not care how a
 * column is scaled, and each is judged against its own length. */
#include "base/stoppable.h"
#include "tensor/linalg.h"
#include "tensor/routines.h"
#include "tensor/shape.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { BLOCK_ROWS = 512, PANEL = 32 };

typedef struct {
    int columns, width;      /* width counts the target's column too */
    int pitch, height, rank; /* height: the rows in use */
    double *matrix;     /* column-major [pitch, width]; ends as the triangle of the kept columns */
    double *reflectors; /* [width] */
    double *work;       /* [PANEL * width] */
    int *kept;          /* [rank] original column numbers */
    int64_t rows;       /* those with a weight */
    double log_spreads;
} triangle;

static int pitch_for(int64_t rows, int64_t width) {
    return (int)(width + FRM_MIN(rows, FRM_MAX(BLOCK_ROWS, 2 * width)));
}

static size_t workspace_bytes(int64_t rows, int64_t width) {
    return (size_t)(pitch_for(rows, width) + PANEL + 2) * (size_t)width * sizeof(double);
}

static double *column_of(const triangle *t, int column) {
    return t->matrix + (size_t)column * (size_t)t->pitch;
}

/* Copies rows from `start` on, weighted, below the rows in use. */
static void load_rows(const frm_context *ctx, triangle *t, const frm_design *design, int64_t start,
                      int count) {
    const frm_array x = *design->x;
    int64_t columns = x.shape.dims[1], pitch = t->pitch;
    double product = 1; /* of spreads, so that few logarithms are taken */
    for (int64_t row = start; row < start + count && !frm_stopping(ctx); row++) {
        double spread = design->spreads ? design->spreads[row] : 1;
        double weight = spread <= 0 ? 0 : 1 / sqrt(spread),
               *cell = t->matrix + t->height + (row - start);
        t->rows += weight != 0;
        product *= weight != 0 ? spread : 1;
        if (product > 1e100 || product < 1e-100) {
            t->log_spreads += log(product);
            product = 1;
        }
        if (design->intercept) {
            *cell = weight;
            cell += pitch;
        }
        for (int64_t j = 0; j < columns; j++, cell += pitch)
            *cell = weight * frm_array_get(&x, row * columns + j);
        if (design->y)
            *cell = weight * frm_array_get(design->y, row);
    }
    t->log_spreads += log(product);
    t->height += count;
}

static int run_qr(void *argument) {
    const triangle *t = argument;
    return LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, t->height, t->width, t->matrix, t->pitch,
                               t->reflectors, t->work, PANEL * t->width);
}

/* Solves R X = I in place, from the last columns to the first. LAPACK's dtrtri solves X R = I, and
 * for nearly dependent columns the design times that X is far from orthonormal. */
static int run_inversion(void *argument) {
    const triangle *t = argument;
    for (int end = t->rank; end > 0; end -= PANEL) {
        int first = FRM_MAX(end - PANEL, 0);
        double *above = column_of(t, first), *corner = above + first;
        for (int j = end - 1; j >= first; j--) {
            double *column = column_of(t, j);
            column[j] = 1 / column[j];
            cblas_dscal(j - first, -column[j], column + first, 1);
            cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, j - first, corner,
                        t->pitch, column + first, 1);
        }
        cblas_dtrmm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, first,
                    end - first, -1, corner, t->pitch, above, t->pitch);
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, first,
                    end - first, 1, t->matrix, t->pitch, above, t->pitch);
    }
    return 0;
}

static size_t matrix_bytes(const triangle *t) {
    return (size_t)t->pitch * (size_t)t->width * sizeof(double);
}

const frm_routine frm_routine_qr = {"qr", run_qr, sizeof(triangle)};
const frm_routine frm_routine_inversion = {"inversion", run_inversion, sizeof(triangle)};

static frm_status transform(frm_context *ctx, triangle *t, const frm_routine *routine,
                            double work) {
    size_t line = (size_t)t->width * sizeof(double);
    const frm_blind_call call = {routine,
                                 t,
                                 work,
                                 {{offsetof(triangle, matrix), matrix_bytes(t), FRM_CHANGED},
                                  {offsetof(triangle, reflectors), line, FRM_SCRATCH},
                                  {offsetof(triangle, work), PANEL * line, FRM_SCRATCH}}};
    return frm_call_stoppably(ctx, &call, &(int){0});
}

static frm_status fold_rows(frm_context *ctx, triangle *t, const frm_design *design) {
    int64_t rows = design->x->shape.dims[0];
    for (int64_t start = 0; start < rows;) {
        int count = (int)FRM_MIN(rows - start, t->pitch - t->height);
        load_rows(ctx, t, design, start, count);
        if (frm_check_cancel(ctx))
            return FRM_CANCELLED;
        double *end = column_of(t, t->width), check = 0;
#pragma omp simd reduction(+ : check)
        for (const double *cell = t->matrix; cell < end; cell++)
            check += *cell * 0;
        if (isnan(check))
            return frm_fail_numeric(ctx, FRM_FAULT_NOT_FINITE, 0,
                                    "least squares: a value is NaN or infinite");
        frm_status status =
            transform(ctx, t, &frm_routine_qr, 2.0 * t->height * t->width * t->width);
        if (status)
            return status;
        for (int j = 0; j < t->width; j++)
            memset(column_of(t, j) + j + 1, 0, (size_t)(t->width - j - 1) * sizeof(double));
        t->height = FRM_MIN(t->height, t->width);
        start += count;
    }
    return FRM_OK;
}

static void drop_dependent_columns(const frm_context *ctx, triangle *t, const double *judged_by,
                                   double tolerance) {
    for (int j = 0; j < t->columns && !frm_stopping(ctx); j++) {
        double *column = column_of(t, j), *rest = column + t->rank;
        int length = j + 1 - t->rank;
        double whole = judged_by ? judged_by[j] : cblas_dnrm2(j + 1, column, 1);
        if (cblas_dnrm2(length, rest, 1) <= tolerance * whole)
            continue;
        if (length > 1) { /* an earlier column was dropped: close the gap that it left */
            double scale = 0, diagonal = rest[0];
            LAPACKE_dlarfg_work(length, &diagonal, rest + 1, 1, &scale);
            rest[0] = 1;
            LAPACKE_dlarfx_work(LAPACK_COL_MAJOR, 'L', length, t->width - j - 1, rest, scale,
                                rest + t->pitch, t->pitch, t->work);
            rest[0] = diagonal;
        }
        memmove(column_of(t, t->rank), column, (size_t)(t->rank + 1) * sizeof(double));
        t->kept[t->rank++] = j;
    }
}

static frm_status factor(frm_context *ctx, triangle *t, const frm_design *design, void *workspace,
                         const double *judged_by, double *lengths) {
    int columns = frm_design_size(design), width = columns + (design->y != NULL);
    *t =
        (triangle){columns, width, pitch_for(design->x->shape.dims[0], width), .matrix = workspace};
    t->reflectors = column_of(t, width);
    t->work = t->reflectors + width;
    t->kept = (int *)(t->work + (size_t)PANEL * (size_t)width);
    frm_zero_bytes(ctx, t->matrix, matrix_bytes(t));
    frm_status status = width > 0 ? fold_rows(ctx, t, design) : FRM_OK;
    if (status)
        return status;
    for (int j = 0; lengths && j < columns; j++)
        lengths[j] = cblas_dnrm2(j + 1 - design->intercept, column_of(t, j) + design->intercept, 1);
    /* f32 columns carry rounding errors far above those of f64. */
    drop_dependent_columns(ctx, t, judged_by, design->x->dtype == FRM_F32 ? 1e-5 : FRM_DEPENDENT);
    return frm_check_cancel(ctx);
}

/* Inverts the triangle in place, and spreads it out over all the columns. */
static frm_status write_root(frm_context *ctx, triangle *t, const frm_array *out) {
    frm_zero_bytes(ctx, out->data, frm_array_bytes(out));
    frm_status status =
        t->rank > 0 ? transform(ctx, t, &frm_routine_inversion, pow(t->rank, 3) / 3) : FRM_OK;
    for (int j = 0; !status && j < t->rank && !frm_stopping(ctx); j++)
        for (int i = 0; i <= j; i++)
            frm_array_set(out, (int64_t)t->kept[i] * t->columns + t->kept[j], column_of(t, j)[i]);
    return status ? status : frm_check_cancel(ctx);
}

size_t frm_whitener_workspace(const frm_shape *shape) {
    return workspace_bytes(shape->dims[0], shape->dims[1]);
}

frm_status frm_kernel_whitener(frm_context *ctx, const frm_array *in, void *workspace,
                               const frm_array *out) {
    triangle t;
    frm_status status = factor(ctx, &t, &(frm_design){in}, workspace, NULL, NULL);
    return status ? status : write_root(ctx, &t, out);
}

static void write_solution(const triangle *t, frm_solution *solution) {
    double *target = column_of(t, t->columns);
    solution->rank = t->rank;
    solution->rows = t->rows;
    solution->target_length = cblas_dnrm2(t->width, target, 1);
    solution->residual_length = cblas_dnrm2(t->width - t->rank, target + t->rank, 1);
    solution->deviance =
        2 * (double)(t->rows - t->rank) * log(solution->residual_length) + t->log_spreads;
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, t->rank, t->matrix, t->pitch,
                target, 1);
    for (int j = 0, place = 0; j < t->columns; j++) {
        bool kept = place < t->rank && t->kept[place] == j;
        solution->coefficients[j] = kept ? target[place] : 0;
        solution->deviance += kept ? 2 * log(fabs(column_of(t, place)[place])) : 0;
        if (solution->kept)
            solution->kept[j] = kept;
        place += kept;
    }
}

frm_status frm_solve_design(frm_context *ctx, const frm_design *design, frm_solution *solution) {
    return frm_solve_remainders(ctx, design, NULL, solution);
}

frm_status frm_solve_remainders(frm_context *ctx, const frm_design *design, const double *judged_by,
                                frm_solution *solution) {
    const frm_shape *shape = &design->x->shape;
    if (shape->rank != 2 || frm_shape_count(&design->y->shape) != shape->dims[0])
        return frm_fail(ctx, FRM_ERROR_SHAPE,
                        "lstsq: needs shapes [rows, columns] and [rows], not %s and %s",
                        frm_shape_text(shape).text, frm_shape_text(&design->y->shape).text);
    if (shape->dims[1] > INT32_MAX / 64)
        return frm_fail(ctx, FRM_ERROR_MEMORY, "lstsq: too many columns");
    void *workspace =
        frm_allocate(ctx, 1, workspace_bytes(shape->dims[0], frm_design_size(design) + 1));
    if (!workspace)
        return FRM_ERROR_MEMORY;
    triangle t;
    frm_status status = factor(ctx, &t, design, workspace, judged_by, solution->lengths);
    if (!status)
        write_solution(&t, solution);
    if (!status && solution->root)
        status =
            write_root(ctx, &t, &(frm_array){FRM_F64, {2, {t.columns, t.columns}}, solution->root});
    frm_free(workspace);
    return status;
}
