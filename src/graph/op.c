/* The table of operations, and applying one to concrete tensors. */
#include "graph/op.h"

#include <string.h>

#define ADDRESS(name) &frm_op_##name,
static const frm_op *const table[] = {FRM_OPS(ADDRESS) NULL};

const frm_op frm_op_input = {.name = "input"};
const frm_op frm_op_constant = {.name = "constant"};

const frm_op *frm_op_at(int index) {
    return index >= 0 && index < FRM_COUNT(table) ? table[index] : NULL;
}

const frm_op *frm_op_find(const char *name) {
    const frm_op *const *op = table;
    while (*op && strcmp((*op)->name, name) != 0)
        op++;
    return *op;
}

const char *frm_op_name(const frm_op *op) {
    return op->name;
}

int frm_op_arity(const frm_op *op) {
    return op->arity;
}

frm_status frm_same_shape(const frm_call *call) {
    call->out->shape = call->in[0].shape;
    return FRM_OK;
}

frm_status frm_check_axis(const frm_call *call) {
    int axis = call->attributes->axis;
    if (axis < 0 || axis >= call->in[0].shape.rank)
        return frm_fail(call->ctx, FRM_ERROR_SHAPE, "%s: shape %s has no axis %d", call->op->name,
                        frm_shape_text(&call->in[0].shape).text, axis + 1);
    return FRM_OK;
}

static bool is_within(int64_t value, int64_t least) {
    return value >= least && value <= INT32_MAX;
}

static bool is_sound(const frm_slide *slide) {
    return is_within(slide->size, 1) && is_within(slide->stride, 1) &&
           is_within(slide->padding, 0) && is_within(slide->image, 1) &&
           is_within(slide->places, 1) &&
           (slide->places - 1) * slide->stride < slide->image + 2 * slide->padding;
}

frm_status frm_check_window(const frm_call *call) {
    const frm_sliding *window = &call->attributes->window;
    if (!is_sound(&window->down) || !is_sound(&window->across))
        return frm_fail(call->ctx, FRM_ERROR_SHAPE,
                        "%s: a window's size, stride and lengths must be from 1 to %d, its padding "
                        "from 0 to that, and its places within the padded image",
                        call->op->name, INT32_MAX);
    return FRM_OK;
}

frm_status frm_shapes_clash(const frm_call *call, const frm_shape *a, const frm_shape *b,
                            const char *problem) {
    return frm_fail(call->ctx, FRM_ERROR_SHAPE, "%s: shapes %s and %s %s", call->op->name,
                    frm_shape_text(a).text, frm_shape_text(b).text, problem);
}

frm_status frm_op_infer(const frm_call *call) {
    const frm_op *op = call->op;
    *call->out = (frm_array){.dtype = op->arity ? call->in[0].dtype : call->attributes->dtype};
    for (int i = 1; i < op->arity && !op->indexed; i++)
        if (call->in[i].dtype != call->out->dtype)
            return frm_fail(call->ctx, FRM_ERROR_ARGUMENT, "%s: cannot mix f32 and f64", op->name);
    frm_status status = op->shape(call);
    return status ? status : frm_shape_check(call->ctx, &call->out->shape);
}

frm_tensor *frm_evaluate(frm_context *ctx, const frm_op *op, const frm_attributes *attributes,
                         frm_tensor *const *inputs) {
    static const frm_attributes none;
    frm_array in[FRM_MAX_ARITY], out;
    for (int i = 0; i < op->arity; i++)
        in[i] = *frm_tensor_array(inputs[i]);
    frm_call call = {ctx, op, attributes ? attributes : &none, in, &out, NULL, 0};
    if (frm_op_infer(&call))
        return NULL;
    if (op == &frm_op_reshape)
        return frm_tensor_reshape(ctx, inputs[0], &out.shape);

    frm_tensor *result = frm_tensor_new(ctx, out.dtype, &out.shape);
    if (!result)
        return NULL;
    out = *frm_tensor_array(result);
    size_t workspace_bytes = op->workspace ? op->workspace(&call) : 0;
    if (workspace_bytes > 0)
        call.workspace = frm_allocate(ctx, 1, workspace_bytes);
    if ((workspace_bytes > 0 && !call.workspace) || op->run(&call) || frm_check_cancel(ctx)) {
        frm_tensor_release(result);
        result = NULL;
    }
    frm_free(call.workspace);
    return result;
}
