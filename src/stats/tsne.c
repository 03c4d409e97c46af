/* t-SNE in the plane, from the principal components. Attraction acts between near neighbours;
 * repulsion is summed exactly over all pairs, which for a few thousand points beats a tree. */
#include "stats/embedding.h"

#include "base/arena.h"

#include <cblas.h>
#include <math.h>

enum { NEIGHBOURS_PER_PERPLEXITY = 3, BISECTIONS = 100 };
#define EXAGGERATION 12.0F /* of attraction, in the first quarter of the steps */
#define START_DEVIATION 1e-4
#define ENTROPY_TOLERANCE 1e-6

typedef struct {
    float *place, *speed, *gain, *push, *pull; /* [count] each, and room for whole lanes */
} axis;

typedef struct {
    int count, k;
    int *nearest;    /* [count, k] */
    float *affinity; /* [count, k]: p(j | i) / 2 count, so that both directions add up to p_ij */
    axis x, y;
} layout;

/* Bisects for the width of the Gaussian whose entropy is log(perplexity). `gaps` are squared
 * distances beyond the nearest one, at most 1. */
static void calibrate(const double *gaps, int k, double perplexity, float *shares) {
    double precision = 1, low = 0, high = INFINITY, total = 1;
    for (int round = 0; round < BISECTIONS; round++) {
        double mean = total = 0;
        for (int j = 0; j < k; j++) {
            double weight = exp(-precision * gaps[j]);
            shares[j] = (float)weight;
            total += weight;
            mean += weight * gaps[j];
        }
        double excess = log(total) + precision * mean / total - log(perplexity);
        if (fabs(excess) < ENTROPY_TOLERANCE)
            break;
        *(excess > 0 ? &low : &high) = precision;
        precision = isinf(high) ? 2 * precision : (low + high) / 2;
    }
    for (int j = 0; j < k; j++)
        shares[j] /= (float)total;
}

static frm_status find_affinities(frm_context *ctx, const layout *l, const double *distances,
                                  double perplexity, double *gaps) {
    frm_status status = frm_find_nearest(ctx, distances, l->count, l->k, l->nearest);
    for (int64_t i = 0; !status && i < l->count; i++, status = frm_check_cancel(ctx)) {
        const double *row = distances + i * l->count;
        const int *nearest = l->nearest + i * l->k;
        double unit = row[nearest[l->k - 1]] > 0 ? row[nearest[l->k - 1]] : 1;
        for (int j = 0; j < l->k; j++)
            gaps[j] = pow(row[nearest[j]] / unit, 2) - pow(row[nearest[0]] / unit, 2);
        float *shares = l->affinity + i * l->k;
        calibrate(gaps, l->k, perplexity, shares);
        for (int j = 0; j < l->k; j++) /* subnormal numbers would slow every step */
            shares[j] = shares[j] > 1e-12F ? shares[j] / (2 * (float)l->count) : 0;
    }
    return status;
}

static void attract(const layout *l) {
    const float *x = l->x.place, *y = l->y.place;
    for (int64_t i = 0; i < l->count; i++) {
        float along_x = 0, along_y = 0;
        for (int64_t at = i * l->k; at < (i + 1) * l->k; at++) {
            int j = l->nearest[at];
            float dx = x[i] - x[j], dy = y[i] - y[j];
            float force = l->affinity[at] / (1 + dx * dx + dy * dy);
            along_x += force * dx;
            along_y += force * dy;
            l->x.pull[j] -= force * dx;
            l->y.pull[j] -= force * dy;
        }
        l->x.pull[i] += along_x;
        l->y.pull[i] += along_y;
    }
}

/* Written out, because compilers keep a vectorized loop's three sums in memory. */
enum { LANES = 4 };
typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

static float sum_of(lanes values) {
    return values[0] + values[1] + values[2] + values[3];
}

/* Between point i and all before it. Returns the sum of the kernel. */
static float repel_from(const layout *l, int i) {
    const float *x = l->x.place, *y = l->y.place, own_x = x[i], own_y = y[i];
    float *push_x = l->x.push, *push_y = l->y.push;
    lanes sum = {0}, along_x = {0}, along_y = {0}, counts = {1, 1, 1, 1};
    for (int j = 0; j < i; j += LANES) {
        if (j + LANES > i)
            counts = (lanes){1, (float)(j + 1 < i), (float)(j + 2 < i), 0};
        lanes dx = own_x - *(const lanes *)(x + j), dy = own_y - *(const lanes *)(y + j);
        lanes kernel = counts / (1 + dx * dx + dy * dy), force = kernel * kernel;
        sum += kernel;
        along_x += force * dx;
        along_y += force * dy;
        *(lanes *)(push_x + j) -= force * dx;
        *(lanes *)(push_y + j) -= force * dy;
    }
    push_x[i] += sum_of(along_x);
    push_y[i] += sum_of(along_y);
    return sum_of(sum);
}

/* Momentum, with a gain for each coordinate that grows while its direction holds. */
static void move(const axis *a, int count, bool early, double total) {
    float rate = fmaxf((float)count / EXAGGERATION / 4, 50), momentum = early ? 0.5F : 0.8F;
    for (int i = 0; i < count; i++) {
        float gradient = 4 * ((early ? EXAGGERATION : 1) * a->pull[i] - a->push[i] / (float)total);
        a->gain[i] =
            fmaxf(a->speed[i] * gradient < 0 ? a->gain[i] + 0.2F : a->gain[i] * 0.8F, 0.01F);
        a->speed[i] = momentum * a->speed[i] - rate * a->gain[i] * gradient;
        a->place[i] += a->speed[i];
        a->pull[i] = a->push[i] = 0;
    }
}

/* `values` are every other element of an array of points. */
static bool start_axis(frm_arena *arena, axis *a, int64_t count, const double *values,
                       double deviation) {
    int64_t room = count + LANES;
    float *block = frm_arena_take(arena, 5 * (size_t)room, sizeof *block);
    if (!block)
        return false;
    *a = (axis){block, block + room, block + 2 * room, block + 3 * room, block + 4 * room};
    for (int64_t i = 0; i < count; i++) {
        a->place[i] = deviation > 0 ? (float)(values[2 * i] / deviation * START_DEVIATION) : 0;
        a->gain[i] = 1;
    }
    return true;
}

static frm_status descend(frm_context *ctx, const layout *l, int steps, double *points) {
    for (int step = 0; step < steps; step++) {
        attract(l);
        double total = 0;
        for (int i = 0; i < l->count; i++)
            total += 2 * (double)repel_from(l, i);
        move(&l->x, l->count, step < steps / 4, total);
        move(&l->y, l->count, step < steps / 4, total);
        if (frm_check_cancel(ctx))
            return FRM_CANCELLED;
    }
    for (int64_t i = 0; i < l->count; i++) {
        points[2 * i] = l->x.place[i];
        points[2 * i + 1] = l->y.place[i];
    }
    return FRM_OK;
}

frm_status frm_tsne(frm_context *ctx, const double *distances, int count, double perplexity,
                    int steps, double *points) {
    if (count < 3 || !(perplexity >= 1 && perplexity <= count - 1))
        return frm_fail(ctx, FRM_ERROR_SHAPE,
                        "tsne: it takes at least 3 vectors, and for %d a perplexity from 1 to %d",
                        count, count - 1);
    frm_status status = frm_classical_scaling(ctx, distances, count, 2, points);
    if (status)
        return status;
    double deviation = cblas_dnrm2(count, points, 2) / sqrt(count);

    frm_arena arena = {.ctx = ctx};
    layout l = {count, (int)fmin(count - 1, NEIGHBOURS_PER_PERPLEXITY * perplexity + 1)};
    l.nearest = frm_arena_take(&arena, (size_t)count * (size_t)l.k, sizeof *l.nearest);
    l.affinity = frm_arena_take(&arena, (size_t)count * (size_t)l.k, sizeof *l.affinity);
    double *gaps = frm_arena_take(&arena, (size_t)l.k, sizeof *gaps);
    status = FRM_ERROR_MEMORY;
    if (l.nearest && l.affinity && gaps && start_axis(&arena, &l.x, count, points, deviation) &&
        start_axis(&arena, &l.y, count, points + 1, deviation)) {
        status = find_affinities(ctx, &l, distances, perplexity, gaps);
    }
    if (!status)
        status = descend(ctx, &l, steps, points);
    frm_arena_clear(&arena);
    return status;
}
