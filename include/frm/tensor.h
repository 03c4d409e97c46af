/* Dense row-major tensors. They are reference-counted, and never change once shared. */
#ifndef FRM_TENSOR_H
#define FRM_TENSOR_H

#include "frm/context.h"

#include <stdint.h>

enum { FRM_MAX_RANK = 8 };

typedef enum { FRM_F64, FRM_F32 } frm_dtype;

typedef struct {
    int rank;
    int64_t dims[FRM_MAX_RANK];
} frm_shape;

/* Elements that someone else owns. */
typedef struct {
    frm_dtype dtype;
    frm_shape shape;
    void *data;
} frm_array;

/* How a window slides along one axis of an image. At place p it starts at p * stride - padding. */
typedef struct {
    int64_t size, stride, padding;
    int64_t image, places; /* the lengths of the image and of the result */
} frm_slide;

typedef struct {
    frm_slide down, across;
} frm_sliding;

typedef struct frm_tensor frm_tensor;

int64_t frm_shape_count(const frm_shape *shape);
bool frm_shape_equal(const frm_shape *a, const frm_shape *b);

static inline size_t frm_dtype_size(frm_dtype dtype) {
    return dtype == FRM_F32 ? sizeof(float) : sizeof(double);
}

/* `index` counts elements in row-major order, from 0. */
static inline double frm_array_get(const frm_array *array, int64_t index) {
    return array->dtype == FRM_F32 ? ((const float *)array->data)[index]
                                   : ((const double *)array->data)[index];
}

static inline void frm_array_set(const frm_array *array, int64_t index, double value) {
    if (array->dtype == FRM_F32)
        ((float *)array->data)[index] = (float)value;
    else
        ((double *)array->data)[index] = value;
}

size_t frm_array_bytes(const frm_array *array);
/* The index of the first NaN or infinity, or -1. */
int64_t frm_array_find_nonfinite(const frm_array *array);

/* Each returns a tensor with one reference, or NULL. A new tensor's elements are unset: fill
 * them before sharing it. */
frm_tensor *frm_tensor_new(frm_context *ctx, frm_dtype dtype, const frm_shape *shape);
frm_tensor *frm_tensor_copy(frm_context *ctx, const frm_array *array);
frm_tensor *frm_tensor_scalar(frm_context *ctx, frm_dtype dtype, double value);
/* Changes the first axis of a new tensor that is not yet shared, keeping the rows that fit. The
 * tensor may move; on failure it is left alone. */
frm_status frm_tensor_resize(frm_context *ctx, frm_tensor **tensor, int64_t rows);
/* Shares the storage of `tensor`. */
frm_tensor *frm_tensor_reshape(frm_context *ctx, frm_tensor *tensor, const frm_shape *shape);

frm_tensor *frm_tensor_retain(frm_tensor *tensor);
void frm_tensor_release(frm_tensor *tensor);

const frm_array *frm_tensor_array(const frm_tensor *tensor);

/* A weighted linear least-squares problem. */
typedef struct {
    const frm_array *x; /* [rows, columns] */
    const frm_array *y; /* `rows` elements */
    bool intercept;     /* a column of ones stands before x's */
    const double
        *spreads; /* each row's variance, up to a factor; 0 leaves it out. NULL: all equal */
} frm_design;

static inline int frm_design_size(const frm_design *design) {
    return (int)design->x->shape.dims[1] + design->intercept;
}

/* The arrays are the caller's, and all but the first may be NULL. X is the weighted design. */
typedef struct {
    double *coefficients; /* [size] */
    bool *kept;           /* [size] */
    double *root;         /* [size, size]: T, with T T' the inverse of X'X on the kept columns */
    double *lengths;      /* [size]: of X's columns, less what the intercept explains */
    int rank;
    int64_t rows;                          /* those not left out */
    double residual_length, target_length; /* weighted */
    double deviance; /* -2 times the restricted log-likelihood, up to a constant */
} frm_solution;

/* By Householder QR. A column within 1e-12 of the span of earlier ones, relative to its own
 * length, gets coefficient 0, and is not kept. */
frm_status frm_solve_design(frm_context *ctx, const frm_design *design, frm_solution *solution);

/* What is in use, for bug reports: OpenBLAS's build, its kernel and its threads, and our own
 * element-wise kernels. */
const char *frm_blas_config(void);
const char *frm_blas_kernel(void);
int frm_blas_threads(void);
const char *frm_vector_kernel(const frm_context *ctx);

#endif
