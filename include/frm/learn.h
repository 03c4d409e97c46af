/* Training by gradient steps. A step calls a compiled program and allocates nothing. */
#ifndef FRM_LEARN_H
#define FRM_LEARN_H

#include "frm/graph.h"

/* Under FRM_PROGRAM the objective holds the optimizer too. Its last input is the learning rate, a
 * single f64, and it gives the parameters' next values in place of their gradients. */
typedef enum { FRM_SGD, FRM_ADAM, FRM_PROGRAM } frm_method;

typedef struct {
    frm_method method;
    double momentum;     /* SGD's, or Adam's beta1 */
    double beta2;        /* Adam */
    double epsilon;      /* Adam */
    double weight_decay; /* decoupled: parameters shrink by rate * weight_decay each step */
    double clip;         /* the largest gradient norm, or 0 */
} frm_optimizer;

/* Rows for one of the program's inputs, whose own first axis is the batch size. Feeds of one
 * group have as many rows, and get the same ones. Each pass takes them in a new random order,
 * leaving out those that do not fill a batch. */
typedef struct {
    frm_tensor *rows;
    int group;
} frm_feed;

typedef struct {
    frm_program *objective;  /* (parameters..., batches...) -> (loss, gradients...) */
    frm_program *projection; /* NULL, or (parameters...) -> (parameters...), after each update */
    int parameter_count, feed_count;
    frm_tensor *const *parameters; /* the start; copied */
    const frm_feed *feeds;
    frm_optimizer optimizer;
    frm_key key;
    /* So many of the last parameters are not trained: the objective gives their next values in
     * place of gradients. */
    int carried_count;
} frm_training;

typedef struct frm_trainer frm_trainer;

/* The programs must outlive the trainer. */
frm_trainer *frm_trainer_new(frm_context *ctx, const frm_training *training);
void frm_trainer_free(frm_trainer *trainer);

/* Takes one step at the given learning rate. `loss` is the batch's, before the update. If it or
 * the gradient is not finite, the parameters stay as they were and FRM_ERROR_NUMERIC names the
 * step. */
frm_status frm_trainer_step(frm_trainer *trainer, double rate, double *loss);

/* Swaps a feed's rows for others of the same type and shape. */
frm_status frm_trainer_replace_feed(frm_trainer *trainer, int index, frm_tensor *rows);

/* Goes on with another objective for the same parameters, which takes over the memory of the last
 * one. `batches` has an entry for each feed: the whole of its next batches, or NULL to go on
 * drawing from its rows. */
frm_status frm_trainer_switch(frm_trainer *trainer, frm_program *objective,
                              frm_tensor *const *batches);

int64_t frm_trainer_steps(const frm_trainer *trainer);
int frm_trainer_parameter_count(const frm_trainer *trainer);
/* Changes with the next step. */
const frm_array *frm_trainer_parameter(const frm_trainer *trainer, int index);

/* The optimizer's running mean of a parameter's gradient, or for Adam of its square. */
frm_array frm_trainer_moment(const frm_trainer *trainer, int index, bool square);
/* Puts a parameter and its moments back as they were after `steps` steps. Once all are, the run
 * goes on exactly as it would have. */
frm_status frm_trainer_restore(frm_trainer *trainer, int64_t steps, int index,
                               const frm_array *value, const frm_array *mean,
                               const frm_array *square);

#endif
