/* Regression on concrete f64 tensors. */
#include "script/binding.h"

#include "tensor/shape.h"

static const frm_array *check_f64(lua_State *L, int index) {
    const frm_array *array = frm_tensor_array(frm_check_tensor(L, index));
    if (array->dtype != FRM_F64)
        frm_raise(L, "regression works in f64");
    return array;
}

static const frm_array *check_matrix(lua_State *L, int index) {
    const frm_array *x = check_f64(L, index);
    if (x->shape.rank != 2 || x->shape.dims[0] == 0 || x->shape.dims[1] > INT16_MAX)
        frm_raise(L, "regression: shape %s is not a table, or has too many columns",
                  frm_shape_text(&x->shape).text);
    return x;
}

/* A field with a value for each row, or NULL. It stays on the stack. */
static const double *row_field(lua_State *L, int index, const char *name, int64_t rows) {
    if (lua_getfield(L, index, name) == LUA_TNIL)
        return NULL;
    const frm_array *array = check_f64(L, lua_gettop(L));
    if (frm_shape_count(&array->shape) != rows)
        frm_raise(L, "regression: %s has shape %s, for %lld rows", name,
                  frm_shape_text(&array->shape).text, (long long)rows);
    return array->data;
}

/* Adds a tensor to the table on top of the stack. */
static double *add_tensor(lua_State *L, const char *name, frm_shape shape) {
    double *values = frm_push_new_tensor(L, FRM_F64, &shape)->data;
    lua_setfield(L, -2, name);
    return values;
}

/* (x, y, { intercept, spreads, function_part, slope_part, residuals, reach, standard_errors }): see
 * core.Regression. */
static int regress(lua_State *L) {
    enum { X = 1, Y, OPTIONS };
    frm_context *ctx = frm_context_of(L);
    luaL_checktype(L, OPTIONS, LUA_TTABLE);
    frm_design design = {check_matrix(L, X), check_f64(L, Y),
                         frm_flag_field(L, OPTIONS, "intercept")};
    int64_t rows = design.x->shape.dims[0], size = frm_design_size(&design);
    design.spreads = row_field(L, OPTIONS, "spreads", rows);
    frm_noise noise = {row_field(L, OPTIONS, "function_part", rows),
                       row_field(L, OPTIONS, "slope_part", rows)};
    frm_shape by_row = {1, {rows}}, by_column = {1, {size}};

    lua_newtable(L);
    frm_solution solution = {.coefficients = add_tensor(L, "coefficients", by_column),
                             .root = add_tensor(L, "root", (frm_shape){2, {size, size}}),
                             .lengths = add_tensor(L, "lengths", by_column)};
    if (noise.function && noise.slope) {
        design.spreads = noise.spreads = add_tensor(L, "spreads", by_row);
        frm_require(L, !frm_fit_noise(ctx, &design, &noise, &solution));
        frm_push_copy(L, &(frm_array){FRM_F64, {1, {FRM_NOISE_PARTS}}, noise.shares});
        lua_setfield(L, -2, "shares");
    } else {
        frm_require(L, !frm_solve_design(ctx, &design, &solution));
    }
    frm_row_results results = {
        frm_flag_field(L, OPTIONS, "residuals") ? add_tensor(L, "residuals", by_row) : NULL,
        frm_flag_field(L, OPTIONS, "reach") ? add_tensor(L, "reach", by_row) : NULL,
        frm_flag_field(L, OPTIONS, "standard_errors") ? add_tensor(L, "standard_errors", by_column)
                                                      : NULL};
    if (results.residuals || results.reach || results.standard_errors)
        frm_require(L, !frm_examine_rows(ctx, &design, &solution, &results));
    frm_set_number(L, "rank", solution.rank);
    frm_set_number(L, "rows", (double)solution.rows);
    frm_set_number(L, "residual_length", solution.residual_length);
    frm_set_number(L, "target_length", solution.target_length);
    frm_set_number(L, "deviance", solution.deviance);
    return 1;
}

/* Returns q and the scales. */
static int slope_part(lua_State *L) {
    const frm_array *x = check_matrix(L, 1);
    double *q = frm_push_new_tensor(L, FRM_F64, &(frm_shape){1, {x->shape.dims[0]}})->data;
    double *scales = frm_push_new_tensor(L, FRM_F64, &(frm_shape){1, {x->shape.dims[1]}})->data;
    frm_require(L, !frm_slope_part(frm_context_of(L), x, scales, q));
    return 2;
}

void frm_open_stats(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"regress", regress}, {"slope_part", slope_part}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
