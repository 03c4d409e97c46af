/* Winograd's method for 3 taps, along one axis. The sum of x[i * stride + j] w[j] g[i], over 4
 * places i and 3 taps j, has 12 terms. Read g and w as the coefficients of polynomials: their
 * product is known from its values at a few points, so the same sum is one of fewer terms, each
 * the product of a mixture of x, one of w and one of g. Convolutions are that sum's derivatives.
 *
 * On an image this is done along both axes, and the counts are squared. */
#ifndef FRM_TENSOR_WINOGRAD_H
#define FRM_TENSOR_WINOGRAD_H

#include <stdbool.h>
#include <stdint.h>

enum { FRM_TILE_PLACES = 4, FRM_MOST_POINTS = 9 };

typedef enum { FRM_ROLE_IMAGE, FRM_ROLE_WEIGHTS, FRM_ROLE_PLACES } frm_role;

typedef struct {
    int side, points;
    int point_of_term[FRM_MOST_POINTS];
    float mixtures[FRM_MOST_POINTS][FRM_MOST_POINTS]; /* [points, side] */
} frm_mixing;

typedef struct {
    int terms;
    frm_mixing roles[3];
} frm_scheme;

/* clang-format off */

/* Stride 1 has the points 0, +-A, +-B and infinity, which round less than the usual 1 and 2. */
#define A 0.625F
#define B 1.5F
#define AT_A (1 / (2 * A * A * (A * A - B * B)))
#define AT_B (1 / (2 * B * B * (B * B - A * A)))

/* With stride 2, the outer taps meet the even pixels, at the points 0, +-C, D and infinity. The
 * middle tap meets the odd pixels, at the four finite points. ONLY_AT is the cubic that is 1 at one
 * of those and 0 at the others, with a coefficient for every second pixel. */
#define C 0.75F
#define D 2.0F
#define CUBIC(a, b, c, d, divisor) (a) / (divisor), 0, (b) / (divisor), 0, (c) / (divisor), 0, (d) / (divisor)
#define ONLY_AT_0 CUBIC(C * C * D, -C * C, -D, 1, C * C * D)
#define ONLY_AT(p) CUBIC(0, -D * (p), -D + (p), 1, 2 * C * C * (-D + (p)))
#define ONLY_AT_D CUBIC(0, -C * C, 0, 1, D * (D * D - C * C))

static const frm_scheme frm_scheme_of_stride[] = {
    [1] = {6, {
        [FRM_ROLE_IMAGE] = {6, 6, {0, 1, 2, 3, 4, 5}, {
            {A * A * B * B, 0, -A * A - B * B, 0, 1, 0},
            {0, -A * B * B, -B * B,  A, 1, 0},
            {0,  A * B * B, -B * B, -A, 1, 0},
            {0, -B * A * A, -A * A,  B, 1, 0},
            {0,  B * A * A, -A * A, -B, 1, 0},
            {0, A * A * B * B, 0, -A * A - B * B, 0, 1}}},
        [FRM_ROLE_WEIGHTS] = {3, 6, {0, 1, 2, 3, 4, 5}, {
            {1 / (A * A * B * B), 0, 0},
            {AT_A,  AT_A * A, AT_A * A * A},
            {AT_A, -AT_A * A, AT_A * A * A},
            {AT_B,  AT_B * B, AT_B * B * B},
            {AT_B, -AT_B * B, AT_B * B * B},
            {0, 0, 1}}},
        [FRM_ROLE_PLACES] = {4, 6, {0, 1, 2, 3, 4, 5}, {
            {1, 0, 0, 0},
            {1,  A, A * A,  A * A * A},
            {1, -A, A * A, -A * A * A},
            {1,  B, B * B,  B * B * B},
            {1, -B, B * B, -B * B * B},
            {0, 0, 0, 1}}}}},

    [2] = {9, {
        [FRM_ROLE_IMAGE] = {9, 9, {0, 1, 2, 3, 4, 5, 6, 7, 8}, {
            {ONLY_AT_0}, {ONLY_AT(C)}, {ONLY_AT(-C)}, {ONLY_AT_D},
            {0, 0, C * C * D, 0, -C * C, 0, -D, 0, 1},
            {0, ONLY_AT_0}, {0, ONLY_AT(C)}, {0, ONLY_AT(-C)}, {0, ONLY_AT_D}}},
        [FRM_ROLE_WEIGHTS] = {3, 6, {0, 1, 2, 3, 4, 5, 5, 5, 5}, {
            {1, 0, 0},
            {1, 0, C},
            {1, 0, -C},
            {1, 0, D},
            {0, 0, 1},
            {0, 1, 0}}},
        [FRM_ROLE_PLACES] = {4, 5, {0, 1, 2, 3, 4, 0, 1, 2, 3}, {
            {1, 0, 0, 0},
            {1,  C, C * C,  C * C * C},
            {1, -C, C * C, -C * C * C},
            {1,  D, D * D,  D * D * D},
            {0, 0, 0, 1}}}}},
};

#undef A
#undef B
#undef AT_A
#undef AT_B
#undef C
#undef D
#undef CUBIC
#undef ONLY_AT_0
#undef ONLY_AT
#undef ONLY_AT_D

/* clang-format on */

/* A square of pixels. Each mask has a bit for each of its lines, or columns. */
typedef struct {
    int64_t corner;
    uint16_t lines, columns;         /* that lie in the image */
    uint16_t old_lines, old_columns; /* that hold a value, to which this tile's is added */
} frm_tile;

/* Tiles, and their mixtures. Each point has a plane, [tiles, channels]. */
typedef struct {
    int stride;
    frm_role role;
    bool backwards; /* from the points to the pixels, by the transposed mixtures */
    float *pixels, *points;
    const frm_tile *tiles;
    int64_t count, channels;         /* the channels fill whole vectors */
    int64_t pixel_pitch, line_pitch; /* of the pixels */
    int64_t tile_pitch, plane_pitch; /* of the points */
} frm_tiling;

#endif
