#include "learn/batches.h"

#include "tensor/shape.h"

#include <string.h>

frm_status frm_batches_start(frm_context *ctx, frm_batches *batches, const frm_feed *feed,
                             const frm_array *input, frm_key key) {
    const frm_array *all = frm_tensor_array(feed->rows);
    *batches = (frm_batches){.rows = frm_tensor_retain(feed->rows),
                             .pass = -1,
                             .key = frm_key_child(key, (uint64_t)feed->group)};
    if (frm_shape_equal(&all->shape, &input->shape))
        return FRM_OK;
    frm_shape batch = all->shape;
    batch.dims[0] = input->shape.dims[0];
    if (batch.rank == 0 || !frm_shape_equal(&batch, &input->shape) || batch.dims[0] < 1 ||
        batch.dims[0] > all->shape.dims[0])
        return frm_fail(ctx, FRM_ERROR_SHAPE, "cannot take batches of shape %s from shape %s",
                        frm_shape_text(&input->shape).text, frm_shape_text(&all->shape).text);
    batches->batch = frm_tensor_new(ctx, all->dtype, &batch);
    batches->order = frm_allocate(ctx, (size_t)all->shape.dims[0], sizeof(int64_t));
    return batches->batch && batches->order ? FRM_OK : FRM_ERROR_MEMORY;
}

const frm_array *frm_batches_at(frm_context *ctx, frm_batches *batches, int64_t step) {
    const frm_array *all = frm_tensor_array(batches->rows);
    if (!batches->batch)
        return all;
    const frm_array *batch = frm_tensor_array(batches->batch);
    int64_t size = batch->shape.dims[0], per_pass = all->shape.dims[0] / size;
    if (batches->pass != step / per_pass) {
        batches->pass = -1;
        if (frm_random_permutation(ctx, batches->key, (uint64_t)(step / per_pass),
                                   all->shape.dims[0], batches->order))
            return NULL;
        batches->pass = step / per_pass;
    }
    const int64_t *chosen = batches->order + step % per_pass * size;
    int64_t row_bytes = (int64_t)frm_array_bytes(batch) / size;
    for (int64_t i = 0; i < size; i++)
        memcpy((char *)batch->data + i * row_bytes, (char *)all->data + chosen[i] * row_bytes,
               (size_t)row_bytes);
    return batch;
}

void frm_batches_free(frm_batches *batches) {
    frm_tensor_release(batches->rows);
    frm_tensor_release(batches->batch);
    frm_free(batches->order);
}
