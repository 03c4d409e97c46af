/* The same small matrix algebra for each of many groups. A library call would cost more than the
 * arithmetic, so several groups go through each step together, one in each lane of a vector. */
#include "stats/groups.h"

#include "base/parallel.h"
#include "stats/tiles.h"

#include <math.h>
#include <string.h>

enum { LANES = 8, PIECE_GROUPS = 8 * LANES, MOST = FRM_MOST_GROUP_COLUMNS };

typedef union {
    frm_lanes halves[2];
    double of[LANES];
} bundle;

typedef struct {
    const double *stack; /* [groups, size, size], each symmetric */
    const double *given; /* [size, width], for all groups */
    int size, width;
    const frm_weighed_groups *weighed;
    double *sums; /* [pieces, size, size] */
} pass;

/* Lanes past `count` repeat the last group. */
static void load(const pass *p, int64_t start, int count, bundle *matrix) {
    int cells = p->size * p->size;
    for (int lane = 0; lane < LANES; lane++) {
        const double *from = p->stack + (start + FRM_MIN(lane, count - 1)) * cells;
        for (int k = 0; k < cells; k++)
            matrix[k].of[lane] = from[k];
    }
}

static inline bundle dot_given(const bundle *a, const double *given, int pitch, int count) {
    frm_lanes first = {0}, second = {0};
    for (int k = 0; k < count; k++) {
        first += a[k].halves[0] * given[k * pitch];
        second += a[k].halves[1] * given[k * pitch];
    }
    return (bundle){{first, second}};
}

static inline bundle dot(const bundle *a, const bundle *b, int count) {
    frm_lanes first = {0}, second = {0};
    for (int k = 0; k < count; k++) {
        first += a[k].halves[0] * b[k].halves[0];
        second += a[k].halves[1] * b[k].halves[1];
    }
    return (bundle){{first, second}};
}

/* `product` is [size, width]. */
static void times_given(const pass *p, const bundle *matrix, bundle *product) {
    for (int i = 0; i < p->size; i++)
        for (int j = 0; j < p->width; j++)
            product[i * p->width + j] =
                dot_given(matrix + i * p->size, p->given + j, p->width, p->size);
}

/* Replaces the first `count` entries of a row by their solution under `lower`, whose diagonal holds
 * its inverses. */
static void substitute(const bundle *lower, int width, bundle *row, int count) {
    for (int j = 0; j < count; j++) {
        bundle known = dot(row, lower + j * width, j);
        for (int lane = 0; lane < LANES; lane++)
            row[j].of[lane] = (row[j].of[lane] - known.of[lane]) * lower[j * width + j].of[lane];
    }
}

/* Cholesky's factor of I + given' across, as `substitute` takes it. Returns its determinant. */
static bundle factor(const pass *p, const bundle *across, bundle *lower) {
    int width = p->width;
    bundle roots;
    for (int lane = 0; lane < LANES; lane++)
        roots.of[lane] = 1;
    for (int i = 0; i < width; i++) {
        bundle column[MOST], *row = lower + i * width;
        for (int k = 0; k < p->size; k++)
            column[k] = across[k * width + i];
        for (int j = 0; j <= i; j++)
            row[j] = dot_given(column, p->given + j, width, p->size);
        substitute(lower, width, row, i);
        bundle known = dot(row, row, i);
        for (int lane = 0; lane < LANES; lane++) {
            double root = sqrt(1 + row[i].of[lane] - known.of[lane]);
            roots.of[lane] *= root;
            row[i].of[lane] = 1 / root;
        }
    }
    return roots;
}

static void weigh_groups(void *argument, int64_t first, int64_t end, int worker) {
    const pass *p = argument;
    int size = p->size, width = p->width, inner = size - 1;
    bundle matrix[MOST * MOST], across[MOST * MOST], lower[MOST * MOST];
    (void)worker;
    for (int64_t start = first; start < end; start += LANES) {
        int count = (int)FRM_MIN(end - start, LANES);
        load(p, start, count, matrix);
        times_given(p, matrix, across);
        bundle roots = factor(p, across, lower);
        for (int i = 0; i < size; i++) {
            substitute(lower, width, across + i * width, width);
            for (int j = 0; j <= i; j++) {
                bundle explained = dot(across + i * width, across + j * width, width);
                for (int lane = 0; lane < LANES; lane++)
                    matrix[i * size + j].of[lane] -= explained.of[lane];
                matrix[j * size + i] = matrix[i * size + j];
            }
        }
        for (int lane = 0; lane < count; lane++) {
            double *corner = p->weighed->corners + (start + lane) * inner * inner;
            for (int i = 0; i < inner; i++)
                for (int j = 0; j < inner; j++)
                    corner[i * inner + j] = matrix[i * size + j].of[lane];
            for (int j = 0; j < size; j++)
                p->weighed->edges[(start + lane) * size + j] = matrix[inner * size + j].of[lane];
            p->weighed->log_determinants[start + lane] = 2 * log(roots.of[lane]);
        }
    }
}

FRM_WIDE wide_weigh_groups(void *argument, int64_t first, int64_t end, int worker) {
    weigh_groups(argument, first, end, worker);
}

static pass pass_over(const frm_array *stack, const frm_array *given) {
    return (pass){stack->data, given->data, (int)given->shape.dims[0], (int)given->shape.dims[1]};
}

frm_status frm_group_weigh(frm_context *ctx, const frm_array *products, const frm_array *root,
                           const frm_weighed_groups *weighed) {
    pass p = pass_over(products, root);
    p.weighed = weighed;
    frm_parallel_ranges(ctx, products->shape.dims[0], PIECE_GROUPS,
                        frm_has_wide_vectors(ctx) ? wide_weigh_groups : weigh_groups, &p);
    return frm_check_cancel(ctx);
}

static void square_groups(void *argument, int64_t first, int64_t end, int worker) {
    const pass *p = argument;
    int size = p->size, width = p->width;
    double *sums = p->sums + first / PIECE_GROUPS * size * size;
    bundle matrix[MOST * MOST], product[MOST * MOST];
    (void)worker;
    for (int64_t start = first; start < end; start += LANES) {
        int count = (int)FRM_MIN(end - start, LANES);
        load(p, start, count, matrix);
        times_given(p, matrix, product);
        for (int i = 0; i < size; i++) {
            for (int j = 0; j <= i; j++) {
                bundle square = dot(product + i * width, product + j * width, width);
                for (int lane = 0; lane < count; lane++)
                    sums[i * size + j] += square.of[lane];
                sums[j * size + i] = sums[i * size + j];
            }
        }
    }
}

FRM_WIDE wide_square_groups(void *argument, int64_t first, int64_t end, int worker) {
    square_groups(argument, first, end, worker);
}

frm_status frm_group_squares(frm_context *ctx, const frm_array *stack, const frm_array *root,
                             double *total) {
    pass p = pass_over(stack, root);
    size_t pieces = (size_t)(stack->shape.dims[0] / PIECE_GROUPS + 1),
           cells = (size_t)p.size * (size_t)p.size;
    p.sums = frm_allocate_zeroed(ctx, pieces * cells, sizeof(double));
    if (!p.sums)
        return FRM_ERROR_MEMORY;
    frm_parallel_ranges(ctx, stack->shape.dims[0], PIECE_GROUPS,
                        frm_has_wide_vectors(ctx) ? wide_square_groups : square_groups, &p);
    memset(total, 0, cells * sizeof *total);
    for (size_t piece = 0; piece < pieces; piece++)
        for (size_t k = 0; k < cells; k++)
            total[k] += p.sums[piece * cells + k];
    frm_free(p.sums);
    return frm_check_cancel(ctx);
}
