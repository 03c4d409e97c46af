/* Matrix products: their batches, their long sums, and the chain rule's zeros. */
#include "base/parallel.h"
#include "base/stoppable.h"
#include "tensor/kernels.h"
#include "tensor/linalg.h"
#include "tensor/matmul_tiles.h"
#include "tensor/shape.h"

#include <math.h>

typedef struct {
    frm_dtype dtype;
    frm_product shape;
    const frm_loops *loops;
} product;

/* The distances, in elements, between the terms of one sum and between neighbouring sums. */
typedef struct {
    int64_t along, across;
} spacing;

static spacing spacing_of_a(const frm_product *s) {
    return s->transpose_a ? (spacing){s->pitch_a, 1} : (spacing){1, s->pitch_a};
}

static spacing spacing_of_b(const frm_product *s) {
    return s->transpose_b ? (spacing){1, s->pitch_b} : (spacing){s->pitch_b, 1};
}

static int64_t area_of(const product *p) {
    return (int64_t)p->shape.rows * p->shape.columns;
}

static bool is_dot(const product *p) {
    return area_of(p) == 1;
}

static bool needs_wide_totals(const product *p) {
    return p->dtype == FRM_F32 && p->shape.depth > FRM_LONG_SUM && !is_dot(p);
}

/* A long f32 product is taken a stretch of its depth at a time, and added up in f64. */
static void multiply_in_stretches(const frm_context *ctx, const product *p, const float *a,
                                  const float *b, double *totals, float *out) {
    int64_t area = area_of(p);
    frm_zero_bytes(ctx, totals, (size_t)area * sizeof *totals);
    for (int first = 0; first < p->shape.depth && !frm_stopping(ctx); first += FRM_LONG_SUM) {
        frm_product stretch = p->shape;
        stretch.depth = FRM_MIN(FRM_LONG_SUM, p->shape.depth - first);
        frm_multiply_in_tiles(ctx, FRM_F32, &stretch, a + first * spacing_of_a(&p->shape).along,
                              b + first * spacing_of_b(&p->shape).along, out);
        p->loops->accumulate_wide(area, totals, out);
    }
    const frm_shape flat = {1, {area}};
    frm_kernel_cast(ctx, &(frm_array){FRM_F64, flat, totals}, &(frm_array){FRM_F32, flat, out});
}

static double element(const product *p, const void *values, int64_t index) {
    return p->dtype == FRM_F32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

static void set_element(const product *p, void *values, int64_t index, double value) {
    if (p->dtype == FRM_F32)
        ((float *)values)[index] = (float)value;
    else
        ((double *)values)[index] = value;
}

static void multiply_pair(const frm_context *ctx, const product *p, const void *a, const void *b,
                          void *workspace, void *out) {
    if (needs_wide_totals(p))
        multiply_in_stretches(ctx, p, a, b, workspace, out);
    else if (is_dot(p))
        set_element(p, out, 0, p->loops->dot(p->shape.depth, a, b));
    else
        frm_multiply_in_tiles(ctx, p->dtype, &p->shape, a, b, out);
}

/* An infinity or a NaN in a factor spoils a whole row or column of the product. So it shows in the
 * first column or the first row, and a wide result need not be read to its end. */
static bool may_be_spoilt(const product *p, const void *out) {
    enum { NARROW = 16 }; /* columns that are read as fast as one */
    if (p->shape.columns <= NARROW)
        return !isfinite(p->loops->sum(area_of(p), out));
    double total = p->loops->sum(p->shape.columns, out);
    for (int64_t row = 1; row < p->shape.rows; row++)
        total += element(p, out, row * p->shape.columns);
    return !isfinite(total);
}

static double sum_without_zero_terms(const product *p, const void *a, int64_t row, const void *b,
                                     int64_t column) {
    spacing in_a = spacing_of_a(&p->shape), in_b = spacing_of_b(&p->shape);
    double total = 0;
    for (int64_t k = 0; k < p->shape.depth && !isnan(total); k++) {
        double left = element(p, a, row * in_a.across + k * in_a.along);
        double right = element(p, b, column * in_b.across + k * in_b.along);
        if (left != 0 && right != 0)
            total += left * right;
    }
    return total;
}

/* Takes each sum again that came out as NaN, which 0 times infinity may have caused. */
static void drop_zero_terms(const frm_context *ctx, const product *p, const void *a, const void *b,
                            void *out) {
    int64_t columns = p->shape.columns;
    for (int64_t i = 0; i < area_of(p) && !frm_stopping(ctx); i++)
        if (isnan(element(p, out, i)))
            set_element(p, out, i, sum_without_zero_terms(p, a, i / columns, b, i % columns));
}

static product product_of(const frm_factors *factors, const frm_array *out) {
    const int64_t *last_a = factors->a->shape.dims + factors->a->shape.rank - 2;
    const int64_t *last_b = factors->b->shape.dims + factors->b->shape.rank - 2;
    const int64_t *last_out = out->shape.dims + out->shape.rank - 2;
    return (product){.dtype = out->dtype,
                     .shape = {.transpose_a = factors->transpose_a,
                               .transpose_b = factors->transpose_b,
                               .rows = (int)last_out[0],
                               .columns = (int)last_out[1],
                               .depth = (int)last_a[!factors->transpose_a],
                               .pitch_a = (int)last_a[1],
                               .pitch_b = (int)last_b[1]}};
}

size_t frm_matmul_workspace(const frm_factors *factors, const frm_array *out) {
    product p = product_of(factors, out);
    return needs_wide_totals(&p) ? (size_t)area_of(&p) * sizeof(double) : 0;
}

typedef struct {
    const frm_context *ctx;
    const frm_factors *factors;
    product each;
    frm_walk walk; /* through the pairs of matrices */
    void *workspace;
    char *out;
} batch;

static void multiply_pairs(void *argument, int64_t first, int64_t end, int worker) {
    (void)worker;
    const batch *all = argument;
    const product *p = &all->each;
    const char *all_a = all->factors->a->data, *all_b = all->factors->b->data;
    int64_t size = (int64_t)frm_dtype_size(p->dtype);
    frm_walk walk = all->walk;
    frm_walk_seek(&walk, first / walk.run_length);
    for (int64_t pair = first, i = first % walk.run_length; pair < end; pair++, i++) {
        if (i == walk.run_length) {
            frm_walk_next(&walk);
            i = 0;
        }
        const char *a = all_a + (walk.offset[0] + i * walk.step[0]) * size;
        const char *b = all_b + (walk.offset[1] + i * walk.step[1]) * size;
        char *result = all->out + pair * area_of(p) * size;
        multiply_pair(all->ctx, p, a, b, all->workspace, result);
        if (frm_stopping(all->ctx))
            return;
        if (all->factors->chain && may_be_spoilt(p, result))
            drop_zero_terms(all->ctx, p, a, b, result);
    }
}

/* Threads take whole pairs, unless there are a few large ones or they need the one workspace. */
static int64_t pairs_in_a_piece(const batch *all, int64_t pairs) {
    enum { CALL_WORK = 2000, PAIRS_EACH = 4 };
    const product *p = &all->each;
    double work = frm_product_work(&p->shape) + CALL_WORK;
    bool are_few = pairs < (int64_t)PAIRS_EACH * frm_threads(all->ctx);
    if (pairs == 1 || needs_wide_totals(p) || (are_few && work > 2 * FRM_PRODUCT_PIECE) ||
        !frm_product_is_shareable(p->loops, &p->shape))
        return pairs;
    return (int64_t)ceil(FRM_PRODUCT_PIECE / work);
}

frm_status frm_kernel_matmul(frm_context *ctx, const frm_factors *factors, void *workspace,
                             const frm_array *out) {
    batch all = {ctx, factors, product_of(factors, out), .workspace = workspace, out->data};
    all.each.loops = frm_loops_for(ctx, out->dtype);
    if (all.each.shape.depth == 0 || frm_shape_count(&out->shape) == 0) {
        frm_zero_bytes(ctx, out->data, frm_array_bytes(out));
        return FRM_OK;
    }
    frm_shape leading = out->shape;
    leading.rank -= 2;
    int64_t strides[2][FRM_MAX_RANK], pairs = frm_shape_count(&leading);
    frm_shape_strides(&factors->a->shape, out->shape.rank, strides[0]);
    frm_shape_strides(&factors->b->shape, out->shape.rank, strides[1]);
    frm_walk_start(&all.walk, &leading, 2, strides);
    frm_parallel_ranges(ctx, pairs, pairs_in_a_piece(&all, pairs), multiply_pairs, &all);
    return frm_check_cancel(ctx);
}
