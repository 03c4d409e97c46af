/* Decompositions of concrete matrices. They are not operations, so they cannot be traced. */
#include "script/binding.h"

#include "tensor/linalg.h"
#include "tensor/shape.h"

/* Returns the coefficients, and a list of the columns that were dropped. */
static int least_squares(lua_State *L) {
    frm_limit_arguments(L, 2);
    const frm_array *design = frm_tensor_array(frm_check_tensor(L, 1));
    const frm_array *target = frm_tensor_array(frm_check_tensor(L, 2));
    frm_shape shape = {1, {design->shape.rank == 2 ? design->shape.dims[1] : 0}};
    bool *kept = frm_push_scratch(L, (size_t)shape.dims[0], sizeof *kept);
    double *coefficients = frm_push_new_tensor(L, FRM_F64, &shape)->data;
    frm_least_squares(L, &(frm_design){design, target}, &(frm_solution){coefficients, kept});
    lua_newtable(L);
    for (int64_t j = 0, dropped = 0; j < shape.dims[0]; j++) {
        if (!kept[j]) {
            lua_pushinteger(L, j + 1);
            lua_rawseti(L, -2, ++dropped);
        }
    }
    return 2;
}

static int eigh(lua_State *L) {
    frm_limit_arguments(L, 1);
    const frm_array *matrix = frm_tensor_array(frm_check_tensor(L, 1));
    const frm_shape *shape = &matrix->shape;
    if (shape->rank != 2 || shape->dims[0] != shape->dims[1])
        frm_raise(L, "eigh: shape %s is not a square matrix", frm_shape_text(shape).text);
    double *values = frm_push_new_tensor(L, FRM_F64, &(frm_shape){1, {shape->dims[0]}})->data;
    double *vectors = frm_push_new_tensor(L, FRM_F64, shape)->data;
    frm_require(L, !frm_kernel_eigh(frm_context_of(L), matrix, values, vectors));
    return 2;
}

void frm_open_linalg(lua_State *L) {
    static const luaL_Reg functions[] = {{"lstsq", least_squares}, {"eigh", eigh}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
