/* Rank-revealing QR in f64. Rows are folded into a small triangle block by block, so the memory
 * does not grow with their number. Columns are then taken in order, as R's lm does, so that of
 * two equal columns it is the later one that is dropped. Householder steps do not care how a
 * column is scaled, and each is judged against its own length. */
#include "tensor/linalg.h"
#include "tensor/shape.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { BLOCK_ROWS = 512, PANEL = 32 };

typedef struct {
    int columns, width; /* width counts the target's column too */
    int pitch, rank;
    double *matrix;     /* column-major [pitch, width]; ends as the triangle of the kept columns */
    double *reflectors; /* [width] */
    double *work;       /* [PANEL * width] */
    int *kept;          /* [rank] original column numbers */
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

static frm_status fold_rows(frm_context *ctx, triangle *t, const frm_array *design,
                            const frm_array *target) {
    int64_t rows = design->shape.dims[0];
    int height = 0;
    for (int64_t start = 0; start < rows;) {
        if (frm_check_cancel(ctx))
            return FRM_CANCELLED;
        int count = (int)FRM_MIN(rows - start, t->pitch - height);
        for (int j = 0; j < t->width; j++) {
            double *fresh = column_of(t, j) + height;
            for (int i = 0; i < count; i++)
                fresh[i] = j < t->columns ? frm_array_get(design, (start + i) * t->columns + j)
                                          : frm_array_get(target, start + i);
        }
        LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, height + count, t->width, t->matrix, t->pitch,
                            t->reflectors, t->work, PANEL * t->width);
        for (int j = 0; j < t->width; j++)
            memset(column_of(t, j) + j + 1, 0, (size_t)(t->width - j - 1) * sizeof(double));
        height = FRM_MIN(height + count, t->width);
        start += count;
    }
    return FRM_OK;
}

static void drop_dependent_columns(triangle *t, double tolerance) {
    for (int j = 0; j < t->columns; j++) {
        double *column = column_of(t, j), *rest = column + t->rank;
        int length = j + 1 - t->rank;
        if (cblas_dnrm2(length, rest, 1) <= tolerance * cblas_dnrm2(j + 1, column, 1))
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

static frm_status factor(frm_context *ctx, triangle *t, const frm_array *design,
                         const frm_array *target, void *workspace) {
    if (frm_array_find_nonfinite(design) >= 0 || (target && frm_array_find_nonfinite(target) >= 0))
        return frm_fail(ctx, FRM_ERROR_NUMERIC, "least squares: a value is NaN or infinite");
    int columns = (int)design->shape.dims[1], width = columns + (target != NULL);
    *t = (triangle){columns, width, pitch_for(design->shape.dims[0], width), .matrix = workspace};
    t->reflectors = column_of(t, width);
    t->work = t->reflectors + width;
    t->kept = (int *)(t->work + (size_t)PANEL * (size_t)width);
    memset(t->matrix, 0, (size_t)t->pitch * (size_t)width * sizeof(double));
    if (width > 0 && fold_rows(ctx, t, design, target))
        return FRM_CANCELLED;
    /* f32 columns carry rounding errors far above 1e-12. */
    drop_dependent_columns(t, design->dtype == FRM_F32 ? 1e-5 : 1e-12);
    return FRM_OK;
}

size_t frm_whitener_workspace(const frm_shape *shape) {
    return workspace_bytes(shape->dims[0], shape->dims[1]);
}

frm_status frm_kernel_whitener(frm_context *ctx, const frm_array *in, void *workspace,
                               const frm_array *out) {
    triangle t;
    frm_status status = factor(ctx, &t, in, NULL, workspace);
    if (status)
        return status;
    memset(out->data, 0, frm_array_bytes(out));
    if (t.rank > 0)
        LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', t.rank, t.matrix, t.pitch);
    for (int j = 0; j < t.rank; j++)
        for (int i = 0; i <= j; i++)
            frm_array_set(out, (int64_t)t.kept[i] * t.columns + t.kept[j], column_of(&t, j)[i]);
    return FRM_OK;
}

frm_status frm_least_squares(frm_context *ctx, const frm_array *design, const frm_array *target,
                             double *coefficients, bool *kept) {
    if (design->shape.rank != 2 || frm_shape_count(&target->shape) != design->shape.dims[0])
        return frm_fail(ctx, FRM_ERROR_SHAPE,
                        "lstsq: needs shapes [rows, columns] and [rows], not %s and %s",
                        frm_shape_text(&design->shape).text, frm_shape_text(&target->shape).text);
    int64_t columns = design->shape.dims[1];
    if (columns > INT32_MAX / 64)
        return frm_fail(ctx, FRM_ERROR_MEMORY, "lstsq: too many columns");
    void *workspace = frm_allocate(ctx, 1, workspace_bytes(design->shape.dims[0], columns + 1));
    if (!workspace)
        return FRM_ERROR_MEMORY;
    triangle t;
    frm_status status = factor(ctx, &t, design, target, workspace);
    if (!status) {
        double *solution = column_of(&t, t.columns);
        cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, t.rank, t.matrix,
                    t.pitch, solution, 1);
        memset(coefficients, 0, (size_t)columns * sizeof *coefficients);
        memset(kept, 0, (size_t)columns * sizeof *kept);
        for (int j = 0; j < t.rank; j++) {
            coefficients[t.kept[j]] = solution[j];
            kept[t.kept[j]] = true;
        }
    }
    frm_free(workspace);
    return status;
}
