/* Mini-batches: the rows of one feed that a step sees. */
#ifndef FRM_LEARN_BATCHES_H
#define FRM_LEARN_BATCHES_H

#include "frm/learn.h"

typedef struct {
    frm_tensor *rows;
    frm_tensor *batch; /* NULL when every step sees all rows */
    int64_t *order;
    int64_t pass; /* the pass over the rows that `order` is for */
    frm_key key;
} frm_batches;

/* `input` is what the program expects. Free the batches even after a failure. */
frm_status frm_batches_start(frm_context *ctx, frm_batches *batches, const frm_feed *feed,
                             const frm_array *input, frm_key key);
/* NULL if it is cancelled. */
const frm_array *frm_batches_at(frm_context *ctx, frm_batches *batches, int64_t step);
void frm_batches_free(frm_batches *batches);

#endif
