#include "tensor/singular.h"

#include "base/stoppable.h"
#include "tensor/routines.h"

#include <cblas.h>
#include <float.h>
#include <math.h>

/* The relative error that a few roundings leave in an element. */
static double rounding_of(frm_dtype dtype) {
    return 4 * (dtype == FRM_F32 ? FLT_EPSILON : DBL_EPSILON);
}

static lapack_int *integers_in(double *scratch, int n) {
    return (lapack_int *)(scratch + (size_t)(FRM_SINGULAR_SCRATCH - 1) * (size_t)n);
}

typedef struct {
    int n;
    double rounding, *factor, *scratch;
} condition;

static int run_condition(void *argument) {
    const condition *c = argument;
    double least_eigenvalue = 0; /* near enough: 1 over the norm of the inverse */
    LAPACKE_dpocon_work(LAPACK_COL_MAJOR, 'U', c->n, c->factor, c->n, 1, &least_eigenvalue,
                        c->scratch, integers_in(c->scratch, c->n));
    return least_eigenvalue <= c->rounding;
}

const frm_routine frm_routine_condition = {"condition", run_condition, sizeof(condition)};

/* With rows of length 1 the factor is that of the matrix scaled to a diagonal of ones, whose least
 * eigenvalue is then compared with the rounding of its elements. */
frm_status frm_cholesky_is_singular(frm_context *ctx, const frm_array *lower, double *scratch,
                                    bool *is_singular) {
    enum { WORK_PER_ELEMENT = 60 }; /* a few solves, at the pace of memory */
    size_t n = (size_t)lower->shape.dims[0];
    condition c = {(int)n, rounding_of(lower->dtype), scratch + FRM_SINGULAR_SCRATCH * n, scratch};
    double determinant = 1;
    *is_singular = false;
    for (int64_t i = 0; i < c.n && !frm_stopping(ctx); i++) {
        double *row = c.factor + i * c.n;
        for (int64_t j = 0; j <= i; j++)
            row[j] = frm_array_get(lower, i * c.n + j);
        double length = cblas_dnrm2((int)i + 1, row, 1);
        if (!isfinite(length))
            return FRM_OK;
        cblas_dscal((int)i + 1, 1 / length, row, 1);
        determinant *= row[i] * row[i];
    }
    /* The eigenvalues add up to n, so all but the least have a product below e. */
    if (determinant / M_E > c.rounding)
        return frm_check_cancel(ctx);
    const frm_blind_call call = {
        &frm_routine_condition,
        &c,
        WORK_PER_ELEMENT * (double)(n * n),
        {{offsetof(condition, factor), n * n * sizeof(double), FRM_READ},
         {offsetof(condition, scratch), FRM_SINGULAR_SCRATCH * n * sizeof(double), FRM_SCRATCH}}};
    int verdict = 0;
    frm_status status = frm_call_stoppably(ctx, &call, &verdict);
    *is_singular = verdict;
    return status;
}

/* The greatest sum of sizes along a row. */
static double row_norm(const frm_array *matrix) {
    int64_t n = matrix->shape.dims[0];
    double norm = 0;
    for (int64_t i = 0; i < n; i++) {
        double total = 0;
        for (int64_t j = 0; j < n; j++)
            total += fabs(frm_array_get(matrix, i * n + j));
        if (!isfinite(total))
            return total;
        norm = fmax(norm, total);
    }
    return norm;
}

/* The relative change of the determinant, at worst, for a relative change in each element.
 * Column-major, the inverse lies as its transpose does in the matrix's order. */
static double determinant_sensitivity(const frm_array *matrix, const double *inverse) {
    double total = 0;
    for (int64_t i = frm_shape_count(&matrix->shape) - 1; i >= 0; i--) {
        double element = frm_array_get(matrix, i);
        total += element != 0 ? fabs(element * inverse[i]) : 0;
    }
    return total;
}

/* The condition number is cheap and clears most matrices, but a mere choice of units can make it
 * huge. The determinant's sensitivity has no units, and costs an inverse. */
bool frm_lu_is_singular(const frm_array *matrix, double *factors, const lapack_int *pivots,
                        double *scratch) {
    int n = (int)matrix->shape.dims[0];
    double rounding = rounding_of(matrix->dtype);
    double norm = row_norm(matrix);
    if (!isfinite(norm))
        return false;
    double inverse_condition = 0;
    LAPACKE_dgecon_work(LAPACK_COL_MAJOR, 'I', n, factors, n, norm, &inverse_condition, scratch,
                        integers_in(scratch, n));
    if (inverse_condition > rounding)
        return false;
    LAPACKE_dgetri_work(LAPACK_COL_MAJOR, n, factors, n, pivots, scratch, FRM_SINGULAR_SCRATCH * n);
    return !(determinant_sensitivity(matrix, factors) * rounding < 1);
}
