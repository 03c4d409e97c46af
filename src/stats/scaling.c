/* Classical scaling. The few leading eigenvectors come from a block Krylov space, because a full
 * decomposition would take time in count^3; blocks find eigenvalues that are repeated. */
#include "stats/embedding.h"

#include "base/arena.h"
#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/linalg.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { SPARE_IN_BLOCK = 2, FIRST_BLOCKS = 8, MOST_BLOCKS = 128 };
#define SETTLED 1e-9   /* an eigenvector's residual, against the largest eigenvalue */
#define DEPENDENT 1e-8 /* what is left of a vector that the basis already spans */

typedef struct {
    frm_context *ctx;
    int count, block, size, room; /* the basis has `size` vectors of at most `room` */
    uint64_t draws;
    double *products;       /* [count, count] */
    double *basis, *images; /* [room, count]: orthonormal rows, and those times the products */
    double *small, *vectors, *values; /* the products within the basis, and their eigensystem */
    double *work;                     /* [count] */
} krylov;

static void fill_products(krylov *k, const double *distances, double unit) {
    int64_t n = k->count;
    double *means = k->work, mean = 0;
    for (int64_t i = 0; i < n && !frm_stopping(k->ctx); i++) {
        double sum = 0;
        for (int64_t j = 0; j < n; j++) {
            double distance = distances[i * n + j] / unit;
            sum += k->products[i * n + j] = distance * distance;
        }
        means[i] = sum / (double)n;
        mean += means[i] / (double)n;
    }
    for (int64_t i = 0; i < n && !frm_stopping(k->ctx); i++)
        for (int64_t j = 0; j < n; j++)
            k->products[i * n + j] = (means[i] + means[j] - mean - k->products[i * n + j]) / 2;
}

/* Makes the vector after the basis orthonormal to it, unless too little of it would be left. */
static bool adopt(krylov *k, double *vector) {
    double before = cblas_dnrm2(k->count, vector, 1);
    for (int pass = 0; pass < 2 && k->size > 0; pass++) {
        cblas_dgemv(CblasRowMajor, CblasNoTrans, k->size, k->count, 1, k->basis, k->count, vector,
                    1, 0, k->work, 1);
        cblas_dgemv(CblasRowMajor, CblasTrans, k->size, k->count, -1, k->basis, k->count, k->work,
                    1, 1, vector, 1);
    }
    double after = cblas_dnrm2(k->count, vector, 1);
    if (after <= DEPENDENT * before || after < DEPENDENT * DEPENDENT)
        return false;
    cblas_dscal(k->count, 1 / after, vector, 1);
    k->size++;
    return true;
}

static void add_block(krylov *k) {
    int64_t n = k->count;
    int first = k->size;
    while (k->size < first + k->block && k->size < k->room) {
        double *vector = k->basis + k->size * n;
        if (first > 0)
            memcpy(vector, k->images + (k->size - k->block) * n, (size_t)n * sizeof *vector);
        for (bool fresh = first == 0; fresh || !adopt(k, vector);) {
            if (frm_stopping(k->ctx))
                return;
            frm_kernel_draw(k->ctx, true, 0, k->draws++, &(frm_array){FRM_F64, {1, {n}}, vector});
            fresh = false;
        }
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, k->size - first, k->count, k->count, 1,
                k->basis + first * n, k->count, k->products, k->count, 0, k->images + first * n,
                k->count);
}

/* out = factor * (the rows mixed by the rank-th largest eigenvector) + keep * out */
static void mix(const krylov *k, const double *rows, int rank, double factor, double keep,
                double *out) {
    cblas_dgemv(CblasRowMajor, CblasTrans, k->size, k->count, factor, rows, k->count,
                k->vectors + k->size - 1 - rank, k->size, keep, out, 1);
}

static bool settled(const krylov *k, int dimensions) {
    double scale = frm_largest_magnitude(k->values, k->size);
    for (int rank = 0; rank < dimensions; rank++) {
        mix(k, k->images, rank, 1, 0, k->work);
        mix(k, k->basis, rank, -k->values[k->size - 1 - rank], 1, k->work);
        if (cblas_dnrm2(k->count, k->work, 1) > SETTLED * scale)
            return false;
    }
    return true;
}

static frm_status find_leading(krylov *k, int dimensions) {
    for (int goal = FIRST_BLOCKS * k->block;; goal += goal / 2) {
        while (k->size < goal && k->size < k->room) {
            add_block(k);
            if (frm_check_cancel(k->ctx))
                return FRM_CANCELLED;
        }
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, k->size, k->size, k->count, 1,
                    k->basis, k->count, k->images, k->count, 0, k->small, k->size);
        frm_status status =
            frm_kernel_eigh(k->ctx, &(frm_array){FRM_F64, {2, {k->size, k->size}}, k->small},
                            k->values, k->vectors);
        if (status || k->size == k->room || settled(k, dimensions))
            return status;
    }
}

/* Each axis points the way of its farthest point, so that the sign is no accident. */
static void write_points(const krylov *k, int dimensions, double unit, double *points) {
    for (int rank = 0; rank < dimensions; rank++) {
        mix(k, k->basis, rank, sqrt(fmax(k->values[k->size - 1 - rank], 0)), 0, k->work);
        double factor = copysign(unit, k->work[cblas_idamax(k->count, k->work, 1)]);
        for (int64_t i = 0; i < k->count; i++)
            points[i * dimensions + rank] = k->work[i] * factor;
    }
}

frm_status frm_classical_scaling(frm_context *ctx, const double *distances, int count,
                                 int dimensions, double *points) {
    frm_arena arena = {.ctx = ctx};
    krylov k = {ctx, count, .block = dimensions + SPARE_IN_BLOCK};
    k.room = k.block < count / MOST_BLOCKS ? k.block * MOST_BLOCKS : count;
    size_t n = (size_t)count, room = (size_t)k.room;
    k.products = frm_arena_take(&arena, n * n, sizeof(double));
    k.basis = frm_arena_take(&arena, room * n, sizeof(double));
    k.images = frm_arena_take(&arena, room * n, sizeof(double));
    k.small = frm_arena_take(&arena, room * room, sizeof(double));
    k.vectors = frm_arena_take(&arena, room * room, sizeof(double));
    k.values = frm_arena_take(&arena, room, sizeof(double));
    k.work = frm_arena_take(&arena, n, sizeof(double));
    frm_status status = FRM_ERROR_MEMORY;
    if (k.products && k.basis && k.images && k.small && k.vectors && k.values && k.work) {
        double largest = frm_largest_magnitude(distances, (int64_t)count * count);
        fill_products(&k, distances, largest > 0 ? largest : 1);
        status = find_leading(&k, dimensions);
        if (!status)
            write_points(&k, dimensions, largest, points);
    }
    frm_arena_clear(&arena);
    return status;
}
