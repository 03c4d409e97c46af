/* How Winograd's method cuts images into tiles, and where it pays. The source is the first factor,
 * and the target the other images. */
#ifndef FRM_TENSOR_CONV_TILES_H
#define FRM_TENSOR_CONV_TILES_H

#include "tensor/conv_plan.h"

enum { FRM_MOST_TILES = 128 }; /* in a piece */

/* Images that are cut into tiles, of which the first has its corner at -top, -left. */
typedef struct {
    frm_role role;
    int64_t height, width, channels, top, left;
} frm_tiled_images;

typedef struct {
    int stride;
    frm_tiled_images source, target;
    bool flipped;         /* the window is turned about */
    int64_t down, across; /* tiles in an image */
} frm_tiled;

/* 0 if the method cannot work, or would be slower than the direct one. */
int64_t frm_count_tiled_pieces(const frm_conv_plan *plan);

frm_tiled frm_tiled_of(const frm_conv_plan *p);
frm_range frm_tiles_of_piece(const frm_conv_plan *p, const frm_tiled *m, int64_t piece);
void frm_list_tiles(const frm_tiled *m, const frm_tiled_images *in, frm_range range,
                    frm_tile *tiles);

static inline const frm_mixing *frm_mixing_of(const frm_tiled *m, frm_role role) {
    return &frm_scheme_of_stride[m->stride].roles[role];
}

static inline int64_t frm_count_planes(const frm_tiled *m, frm_role role) {
    return frm_mixing_of(m, role)->points * frm_mixing_of(m, role)->points;
}

#endif
