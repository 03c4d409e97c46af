#include "stats/tiles.h"

#include "tensor/loops.h"

/* So many running sums hide the time that an addition takes. */
enum { VECTORS = sizeof(frm_column) / sizeof(frm_lanes), AT_ONCE = 8 };

#define KERNEL static inline __attribute__((always_inline)) void

KERNEL transform(frm_column *columns, int count, const double *upper) {
    for (int first = 0; first < VECTORS; first += AT_ONCE) {
        for (int j = count - 1; j >= 0; j--) {
            frm_lanes sums[AT_ONCE] = {{0}};
            for (int i = 0; i <= j; i++)
                for (int k = 0; k < AT_ONCE; k++)
                    sums[k] += ((const frm_lanes *)columns[i].of)[first + k] * upper[i * count + j];
            for (int k = 0; k < AT_ONCE; k++)
                ((frm_lanes *)columns[j].of)[first + k] = sums[k];
        }
    }
}

KERNEL products(const frm_column *columns, int count, const frm_column *weights, double *sums) {
    for (int i = 0; i < count; i++) {
        frm_lanes weighted[VECTORS];
        for (int k = 0; k < VECTORS; k++)
            weighted[k] =
                ((const frm_lanes *)columns[i].of)[k] * ((const frm_lanes *)weights->of)[k];
        for (int j = 0; j <= i; j++) {
            frm_lanes parts[4] = {{0}};
            for (int first = 0; first < VECTORS; first += 4)
                for (int k = 0; k < 4; k++)
                    parts[k] += weighted[first + k] * ((const frm_lanes *)columns[j].of)[first + k];
            frm_lanes total = (parts[0] + parts[1]) + (parts[2] + parts[3]);
            sums[i * count + j] += (total[0] + total[1]) + (total[2] + total[3]);
        }
    }
}

KERNEL squares(const frm_column *columns, int count, frm_column *out) {
    for (int k = 0; k < VECTORS; k++) {
        frm_lanes sum = {0};
        for (int j = 0; j < count; j++)
            sum += ((const frm_lanes *)columns[j].of)[k] * ((const frm_lanes *)columns[j].of)[k];
        ((frm_lanes *)out->of)[k] = sum;
    }
}

FRM_WIDE wide_transform(frm_column *columns, int count, const double *upper) {
    transform(columns, count, upper);
}

FRM_WIDE wide_products(const frm_column *columns, int count, const frm_column *weights,
                       double *sums) {
    products(columns, count, weights, sums);
}

FRM_WIDE wide_squares(const frm_column *columns, int count, frm_column *out) {
    squares(columns, count, out);
}

bool frm_has_wide_vectors(const frm_context *ctx) {
    return frm_loops_for(ctx, FRM_F64) != &frm_loops_portable_f64;
}

void frm_tile_transform(const frm_context *ctx, frm_column *columns, int count,
                        const double *upper) {
    if (frm_has_wide_vectors(ctx))
        wide_transform(columns, count, upper);
    else
        transform(columns, count, upper);
}

void frm_tile_products(const frm_context *ctx, const frm_column *columns, int count,
                       const frm_column *weights, double *sums) {
    if (frm_has_wide_vectors(ctx))
        wide_products(columns, count, weights, sums);
    else
        products(columns, count, weights, sums);
}

void frm_tile_squares(const frm_context *ctx, const frm_column *columns, int count,
                      frm_column *out) {
    if (frm_has_wide_vectors(ctx))
        wide_squares(columns, count, out);
    else
        squares(columns, count, out);
}
