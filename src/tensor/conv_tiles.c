#include "tensor/conv_tiles.h"

enum { COST_OF_POINT = 10 }; /* of transforming one, in multiply-adds */

/* With stride 1, the gradient by the image is again a convolution, whose tiles do not overlap. */
frm_tiled frm_tiled_of(const frm_conv_plan *p) {
    frm_tiled_images x = {FRM_ROLE_IMAGE, p->down.image,   p->across.image,
                          p->inputs,      p->down.padding, p->across.padding};
    frm_tiled_images g = {FRM_ROLE_PLACES, p->down.places, p->across.places, p->outputs};
    frm_tiled m = {(int)p->down.stride, x, g,
                   .flipped = p->kind == FRM_CONV_INPUT && p->down.stride == 1};
    if (m.flipped) {
        m.source = (frm_tiled_images){FRM_ROLE_IMAGE, g.height,  g.width,
                                      g.channels,     2 - x.top, 2 - x.left};
        m.target = (frm_tiled_images){FRM_ROLE_PLACES, x.height, x.width, x.channels};
    }
    m.down = frm_divide_up(m.target.height, FRM_TILE_PLACES);
    m.across = frm_divide_up(m.target.width, FRM_TILE_PLACES);
    if (p->kind == FRM_CONV_INPUT && !m.flipped) {
        m.source = g;
        m.target = x;
    }
    return m;
}

/* Tiles of the result that overlap are added up, so one task must have all of an image's. */
static int64_t inseparable_tiles(const frm_tiled *m) {
    return m->target.role == FRM_ROLE_IMAGE ? m->down * m->across : 1;
}

frm_range frm_tiles_of_piece(const frm_conv_plan *p, const frm_tiled *m, int64_t piece) {
    const int64_t unit = inseparable_tiles(m);
    const frm_range units = frm_part_of(p->images * m->down * m->across / unit, p->pieces, piece);
    return (frm_range){units.first * unit, units.end * unit};
}

static uint16_t mask_inside(int64_t start, int side, int64_t length) {
    unsigned mask = 0;
    for (int i = 0; i < side; i++)
        mask |= (unsigned)(start + i >= 0 && start + i < length) << i;
    return (uint16_t)mask;
}

void frm_list_tiles(const frm_tiled *m, const frm_tiled_images *in, frm_range range,
                    frm_tile *tiles) {
    const int side = frm_mixing_of(m, in->role)->side;
    const int step = in->role == FRM_ROLE_IMAGE ? FRM_TILE_PLACES * m->stride : side;
    const uint16_t overlap = (uint16_t)((1 << (side - step)) - 1);
    for (int64_t i = range.first; i < range.end; i++) {
        const int64_t image = i / m->across / m->down, y = i / m->across % m->down,
                      x = i % m->across;
        const int64_t top = y * step - in->top, left = x * step - in->left;
        *tiles++ =
            (frm_tile){.corner = ((image * in->height + top) * in->width + left) * in->channels,
                       .lines = mask_inside(top, side, in->height),
                       .columns = mask_inside(left, side, in->width),
                       .old_lines = y > 0 ? overlap : 0,
                       .old_columns = x > 0 ? overlap : 0};
    }
}

static bool suits(const frm_conv_plan *p) {
    return p->loops->transform && p->down.size == 3 && p->across.size == 3 &&
           p->down.stride == p->across.stride && p->down.stride <= 2 &&
           p->inputs % p->loops->lanes == 0 && p->outputs % p->loops->lanes == 0;
}

/* Whether the tiles reach every pixel of the result. A stride can leave the last unused. */
static bool covers_target(const frm_tiled *m) {
    const int64_t step = FRM_TILE_PLACES * m->stride;
    return m->target.height + m->target.top <= m->down * step + 1 &&
           m->target.width + m->target.left <= m->across * step + 1;
}

static bool pays(const frm_conv_plan *p, const frm_tiled *m, int64_t pieces) {
    const double tiles = (double)(p->images * m->down * m->across),
                 pairs = (double)(p->inputs * p->outputs);
    const double terms = frm_scheme_of_stride[m->stride].terms;
    const double points =
        tiles * (double)(frm_count_planes(m, m->source.role) * m->source.channels +
                         frm_count_planes(m, m->target.role) * m->target.channels) +
        pairs * (double)(pieces * frm_count_planes(m, FRM_ROLE_WEIGHTS));
    const double taps = (double)(3 * p->down.places - 1) * (double)(3 * p->across.places - 1);
    return terms * terms * tiles * pairs + COST_OF_POINT * points <
           taps * (double)p->images * pairs;
}

int64_t frm_count_tiled_pieces(const frm_conv_plan *plan) {
    if (!suits(plan))
        return 0;
    const frm_tiled m = frm_tiled_of(plan);
    const int64_t unit = inseparable_tiles(&m), units = plan->images * m.down * m.across / unit;
    const int64_t pieces = frm_divide_up(units, FRM_MAX(1, FRM_MOST_TILES / m.stride / unit));
    return unit <= FRM_MOST_TILES && covers_target(&m) && pays(plan, &m, pieces) ? pieces : 0;
}
