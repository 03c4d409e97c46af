/* Which OpenBLAS this is, and its threads. */
#include "tensor/linalg.h"

#include <cblas.h>

const char *frm_blas_config(void) {
    return openblas_get_config();
}

const char *frm_blas_kernel(void) {
    return openblas_get_corename();
}

int frm_blas_threads(void) {
    return openblas_get_num_threads();
}

bool frm_blas_uses_openmp(void) {
    return openblas_get_parallel() == OPENBLAS_OPENMP;
}

bool frm_blas_is_shareable(void) {
    return openblas_get_parallel() != OPENBLAS_SEQUENTIAL && openblas_get_num_threads() == 1;
}

void frm_blas_for(const frm_context *ctx, int64_t pieces, frm_task *task, void *argument) {
    if (pieces > 1 && frm_blas_is_shareable())
        frm_parallel_for(ctx, pieces, task, argument);
    else
        for (int64_t piece = 0; piece < pieces && !frm_cancelled(ctx); piece++)
            task(argument, piece, 0);
}
