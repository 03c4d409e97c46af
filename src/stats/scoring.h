/* The search for the shares of the noise while the residuals and leverages are held fixed. */
#ifndef FRM_STATS_SCORING_H
#define FRM_STATS_SCORING_H

#include "stats/regression.h"

/* Amounts of the components, each 0 or more: the offset, and the other parts each with the least
 * offset mixed in. Whatever lies beyond the parts in use is 0. */
typedef struct {
    double of[FRM_MOST_NOISE_PARTS];
} frm_mix;

typedef struct {
    frm_context *ctx;
    const frm_mixture *noise;
    int64_t rows;
    double *squares;            /* each row's squared residual, in units of the variance */
    double *freedom;            /* 1 - its leverage */
    struct frm_scoring *pieces; /* the sums of each piece of the rows */
} frm_scorer;

/* Takes the memory for a scorer whose first three fields are set. Close it even after an error. */
frm_status frm_scorer_open(frm_scorer *s);
void frm_scorer_close(const frm_scorer *s);

/* A fall of the deviance that is not worth another step. */
double frm_negligible_gain(const frm_scorer *s);
/* Moves *m downhill, and returns the deviance's fall. */
double frm_scorer_descend(const frm_scorer *s, frm_mix *m);

/* The amounts of the parts themselves. */
frm_mix frm_mix_shares(frm_mix m);
frm_mix frm_mix_halfway(frm_mix a, frm_mix b);
/* The mixed parts of `count` rows from `start` on. */
void frm_mix_rows(const frm_mixture *noise, frm_mix m, int64_t start, int count,
                  double *restrict spreads);

/* Up to so many rows, a pass costs little, and the deviance can have several minima. */
enum { FRM_FEW_ROWS = 500, FRM_MOST_HALVINGS = 12 };

#endif
