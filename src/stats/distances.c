/* Distances between vectors, and each one's nearest neighbours. */
#include "stats/embedding.h"

#include "base/stoppable.h"

#include <cblas.h>
#include <math.h>

enum { BLOCK_ROWS = 128 }; /* between looks at whether the user has interrupted */

double frm_largest_magnitude(const double *values, int64_t count) {
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
    return largest;
}

/* Centring keeps the digits that |a|^2 + |b|^2 - 2 a.b would cancel, and the unit keeps it finite.
 */
static void centre(const double *vectors, int64_t count, int64_t width, double unit,
                   double *centred) {
    double *mean = centred + count * width;
    for (int64_t j = 0; j < width; j++)
        mean[j] = 0;
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < width; j++)
            mean[j] += vectors[i * width + j] / unit;
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < width; j++)
            centred[i * width + j] = vectors[i * width + j] / unit - mean[j] / (double)count;
}

/* From inner products in the lower triangle. */
static void products_to_distances(const frm_context *ctx, double *matrix, int64_t count,
                                  double unit) {
    for (int64_t i = 0; i < count && !frm_stopping(ctx); i++)
        for (int64_t j = 0; j < i; j++) {
            double square =
                matrix[i * count + i] + matrix[j * count + j] - 2 * matrix[i * count + j];
            matrix[i * count + j] = matrix[j * count + i] = square > 0 ? sqrt(square) * unit : 0;
        }
    for (int64_t i = 0; i < count; i++)
        matrix[i * count + i] = 0;
}

frm_status frm_distances(frm_context *ctx, const double *vectors, int count, int width,
                         double *distances) {
    double *centred = frm_allocate(ctx, ((size_t)count + 1) * (size_t)width, sizeof *centred);
    if (!centred)
        return FRM_ERROR_MEMORY;
    double largest = frm_largest_magnitude(vectors, (int64_t)count * width);
    double unit = largest > 0 ? largest : 1;
    centre(vectors, count, width, unit, centred);
    frm_status status = FRM_OK;
    for (int first = 0; first < count && !status; first += BLOCK_ROWS) {
        int rows = count - first < BLOCK_ROWS ? count - first : BLOCK_ROWS;
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, first + rows, width, 1,
                    centred + (int64_t)first * width, width, centred, width, 0,
                    distances + (int64_t)first * count, count);
        status = frm_check_cancel(ctx);
    }
    frm_free(centred);
    if (!status)
        products_to_distances(ctx, distances, count, unit);
    return frm_check_cancel(ctx);
}

frm_status frm_find_nearest(frm_context *ctx, const double *distances, int count, int k,
                            int *nearest) {
    for (int i = 0; i < count && !frm_stopping(ctx); i++) {
        const double *row = distances + (int64_t)i * count;
        int *own = nearest + (int64_t)i * k, found = 0;
        for (int j = 0; j < count; j++) {
            if (j == i || (found == k && row[j] >= row[own[k - 1]]))
                continue;
            int at = found < k ? found++ : k - 1;
            for (; at > 0 && row[own[at - 1]] > row[j]; at--)
                own[at] = own[at - 1];
            own[at] = j;
        }
    }
    return frm_check_cancel(ctx);
}
