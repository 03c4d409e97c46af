/* Gauss-Jordan elimination among the relations of a sparse design, from the last column back. */
#include "stats/sparse.h"

#include "base/stoppable.h"

#include <cblas.h>
#include <math.h>

/* Of a relation's largest term: a smaller one is rounding. */
#define NO_SHARE 1e-9

static double *relation_at(const frm_sparse_fit *fit, int index) {
    return fit->relations + (int64_t)index * fit->design->size;
}

/* Scales a relation so that its largest term is 1, and clears the terms that are only rounding. */
static void tidy(double *relation, int size, const double *lengths) {
    double largest = 0;
    for (int j = 0; j < size; j++)
        largest = fmax(largest, fabs(relation[j]) * lengths[j]);
    for (int j = 0; j < size; j++)
        relation[j] =
            fabs(relation[j]) * lengths[j] > NO_SHARE * largest ? relation[j] / largest : 0;
}

/* Among the relations from `first` on, the one in which the column has the largest share. */
static int strongest(const frm_sparse_fit *fit, int first, int column) {
    return first + (int)cblas_idamax(fit->relation_count - first, relation_at(fit, first) + column,
                                     fit->design->size);
}

void frm_sparse_relate_to_earlier(frm_sparse_fit *fit, const double *lengths) {
    int size = fit->design->size, count = fit->relation_count, done = 0;
    for (int i = 0; i < count; i++)
        tidy(relation_at(fit, i), size, lengths);
    for (int j = size - 1; j >= 0 && done < count && !frm_stopping(fit->design->arena->ctx); j--) {
        double *pivot = relation_at(fit, done), *best = relation_at(fit, strongest(fit, done, j));
        if (!(fabs(best[j]) * lengths[j] > NO_SHARE))
            continue;
        cblas_dswap(size, pivot, 1, best, 1);
        cblas_dscal(size, -1 / pivot[j], pivot, 1);
        pivot[j] = -1;
        for (int i = 0; i < count; i++) {
            double *other = relation_at(fit, i);
            if (i != done && other[j] != 0)
                cblas_daxpy(size, other[j], pivot, 1, other, 1);
        }
        fit->related[done++] = j;
    }
    fit->relation_count = done;
}
