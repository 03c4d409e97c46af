#include "tensor/triangle.h"

#include "base/stoppable.h"
#include "tensor/linalg.h"

#include <cblas.h>
#include <lapacke.h>

enum { BLOCK = 256, LARGEST_WHOLE = 2 * BLOCK, LEAST_COLUMNS = 64 };

static void *at(const frm_array *matrix, int64_t row, int64_t column) {
    int64_t index = row * matrix->shape.dims[1] + column;
    return (char *)matrix->data + (size_t)index * frm_dtype_size(matrix->dtype);
}

static int pitch_of(const frm_array *matrix) {
    return (int)matrix->shape.dims[1];
}

/* Solves for a part of `right`, with the part of `lower` on its diagonal from `first` on. */
static void solve_part(const frm_array *lower, int first, enum CBLAS_SIDE side, bool transpose,
                       int rows, int columns, void *right, int pitch) {
    enum CBLAS_TRANSPOSE flag = transpose ? CblasTrans : CblasNoTrans;
    if (lower->dtype == FRM_F32)
        cblas_strsm(CblasRowMajor, side, CblasLower, flag, CblasNonUnit, rows, columns, 1,
                    at(lower, first, first), pitch_of(lower), right, pitch);
    else
        cblas_dtrsm(CblasRowMajor, side, CblasLower, flag, CblasNonUnit, rows, columns, 1,
                    at(lower, first, first), pitch_of(lower), right, pitch);
}

/* A block of columns has its corner factored. Below and to the right of it, `rest` rows remain. */
typedef struct {
    const frm_array *matrix;
    int first, rest;
} elimination;

static int blocks_in(int length) {
    return (length + BLOCK - 1) / BLOCK;
}

static void solve_below(void *argument, int64_t piece, int worker) {
    (void)worker;
    const elimination *e = argument;
    int row = (int)piece * BLOCK;
    solve_part(e->matrix, e->first, CblasRight, true, FRM_MIN(BLOCK, e->rest - row), BLOCK,
               at(e->matrix, e->first + BLOCK + row, e->first), pitch_of(e->matrix));
}

static void update_block(void *argument, int64_t piece, int worker) {
    (void)worker;
    const elimination *e = argument;
    int n = pitch_of(e->matrix), across = blocks_in(e->rest), next = e->first + BLOCK;
    int row = next + (int)(piece / across) * BLOCK, column = next + (int)(piece % across) * BLOCK;
    if (column > row)
        return;
    int rows = FRM_MIN(BLOCK, n - row);
    const void *a = at(e->matrix, row, e->first), *b = at(e->matrix, column, e->first);
    void *out = at(e->matrix, row, column);
    bool is_f32 = e->matrix->dtype == FRM_F32;
    if (column == row && is_f32)
        cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, rows, BLOCK, -1, a, n, 1, out, n);
    else if (column == row)
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, rows, BLOCK, -1, a, n, 1, out, n);
    else if (is_f32)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, BLOCK, BLOCK, -1, a, n, b, n, 1,
                    out, n);
    else
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, BLOCK, BLOCK, -1, a, n, b, n, 1,
                    out, n);
}

/* LAPACK is column-major, so our lower triangle is its upper one. */
static bool factor_corner(const frm_array *matrix, int first, int size) {
    void *corner = at(matrix, first, first);
    int n = pitch_of(matrix);
    return (matrix->dtype == FRM_F32
                ? LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'U', size, corner, n)
                : LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, corner, n)) == 0;
}

bool frm_triangle_factor(const frm_context *ctx, const frm_array *matrix) {
    int n = pitch_of(matrix), first = 0;
    for (; n - first > LARGEST_WHOLE; first += BLOCK) {
        if (frm_stopping(ctx) || !factor_corner(matrix, first, BLOCK))
            return false;
        elimination step = {matrix, first, n - first - BLOCK};
        int64_t blocks = blocks_in(step.rest);
        frm_blas_for(ctx, blocks, solve_below, &step);
        frm_blas_for(ctx, blocks * blocks, update_block, &step);
    }
    return !frm_stopping(ctx) && factor_corner(matrix, first, n - first);
}

typedef struct {
    const frm_context *ctx;
    const frm_array *lower, *right;
    bool transpose;
    int width; /* of a piece */
} equations;

/* Takes from the rows of `right` that start at `row` what the `known` ones from `first` explain. */
static void substitute(const equations *s, int row, int rows, int first, int known, int column,
                       int columns) {
    enum CBLAS_TRANSPOSE flag = s->transpose ? CblasTrans : CblasNoTrans;
    const void *a = s->transpose ? at(s->lower, first, row) : at(s->lower, row, first);
    const void *b = at(s->right, first, column);
    int n = pitch_of(s->lower), pitch = pitch_of(s->right);
    if (s->right->dtype == FRM_F32)
        cblas_sgemm(CblasRowMajor, flag, CblasNoTrans, rows, columns, known, -1, a, n, b, pitch, 1,
                    at(s->right, row, column), pitch);
    else
        cblas_dgemm(CblasRowMajor, flag, CblasNoTrans, rows, columns, known, -1, a, n, b, pitch, 1,
                    at(s->right, row, column), pitch);
}

static void solve_columns(void *argument, int64_t piece, int worker) {
    (void)worker;
    const equations *s = argument;
    int n = pitch_of(s->lower), pitch = pitch_of(s->right), column = (int)piece * s->width;
    int columns = FRM_MIN(s->width, pitch - column), height = n > LARGEST_WHOLE ? BLOCK : n;
    for (int known = 0; known < n && !frm_stopping(s->ctx); known += height) {
        int rows = FRM_MIN(height, n - known), row = s->transpose ? n - known - rows : known;
        if (known > 0)
            substitute(s, row, rows, s->transpose ? n - known : 0, known, column, columns);
        solve_part(s->lower, row, CblasLeft, s->transpose, rows, columns, at(s->right, row, column),
                   pitch);
    }
}

void frm_triangle_solve(const frm_context *ctx, const frm_array *lower, bool transpose,
                        const frm_array *right) {
    enum { PIECE_WORK = 1 << 20 };
    int64_t n = pitch_of(lower), columns = pitch_of(right);
    int64_t width = columns >= 2 * BLOCK ? BLOCK : LEAST_COLUMNS;
    width *= 1 + PIECE_WORK / (n * n * width + 1);
    frm_blas_for(ctx, (columns + width - 1) / width, solve_columns,
                 &(equations){ctx, lower, right, transpose, (int)width});
}
