/* Counter-based random streams (Philox4x32-10). A stream is a key; its numbers depend on
 * nothing else, so trials can run in any order. */
#ifndef FRM_RANDOM_H
#define FRM_RANDOM_H

#include "frm/context.h"

#include <stddef.h>
#include <stdint.h>

typedef uint64_t frm_key;

frm_key frm_key_from_seed(uint64_t seed);
/* Keys of independent streams below `key`, by number or by name. */
frm_key frm_key_child(frm_key key, uint64_t number);
frm_key frm_key_named(frm_key key, const char *name, size_t length);

/* Elements 2 * pair and 2 * pair + 1 of a stream at a training step. Uniforms lie in (0, 1). */
void frm_random_uniforms(frm_key key, uint64_t step, uint64_t pair, double out[2]);
void frm_random_normals(frm_key key, uint64_t step, uint64_t pair, double out[2]);

/* Fills `order` with a uniformly random permutation of 0 .. count - 1. */
frm_status frm_random_permutation(frm_context *ctx, frm_key key, uint64_t step, int64_t count,
                                  int64_t *order);

#endif
