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

/* A child has none of its parent's threads. OpenBLAS's own pool starts afresh there, but OpenMP's
 * would wait for them for ever. */
void frm_blas_after_fork(void) {
    if (frm_blas_uses_openmp())
        openblas_set_num_threads(1);
}
