/* Regression on concrete f64 tensors. */
#include "script/binding.h"

#include "stats/groups.h"
#include "stats/regression.h"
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

/* Owns what a sparse regression takes. */
typedef struct {
    frm_arena arena;
    frm_sparse design;
    frm_sparse_fit fit;
} sparse_holder;

static void release_sparse(void *object) {
    frm_arena_clear(&((sparse_holder *)object)->arena);
}

static const frm_class sparse_class = {"sparse regression", sizeof(sparse_holder), release_sparse,
                                       (const luaL_Reg[]){{NULL, NULL}}};

static sparse_holder *push_holder(lua_State *L) {
    sparse_holder *holder = frm_push_object(L, &sparse_class);
    holder->arena.ctx = frm_context_of(L);
    return holder;
}

/* `levels` is NULL for a dense design, which goes to QR unless it has indicators. */
static frm_regression prepare(lua_State *L, sparse_holder *holder, const frm_design *design,
                              const int *levels) {
    frm_regression regression = {frm_context_of(L), *design};
    if (levels)
        frm_require(L, !frm_sparse_from_codes(&holder->arena, design, levels, &holder->design));
    else
        frm_require(L, !frm_sparse_from_dense(&holder->arena, design, &holder->design));
    if (holder->design.factor_count > 0) {
        frm_require(L, !frm_sparse_prepare(&holder->design, &holder->fit));
        regression.sparse = &holder->fit;
    }
    return regression;
}

void frm_least_squares(lua_State *L, const frm_design *design, frm_solution *solution) {
    sparse_holder *holder = push_holder(L);
    frm_regression regression = prepare(L, holder, design, NULL);
    frm_require(L, !frm_regression_solve(&regression, solution));
    release_sparse(holder);
    lua_pop(L, 1);
}

/* The field `levels`, or NULL. It stays on the stack. */
static const int *levels_field(lua_State *L, int index, const frm_design *design) {
    if (lua_getfield(L, index, "levels") == LUA_TNIL)
        return NULL;
    int list = lua_gettop(L), count = frm_check_list(L, list);
    const frm_shape *shape = &design->x->shape;
    if (count != shape->dims[1] || frm_shape_count(&design->y->shape) != shape->dims[0])
        frm_raise(L, "regression: y and the levels do not suit shape %s",
                  frm_shape_text(shape).text);
    int *levels = frm_push_scratch(L, (size_t)count, sizeof *levels);
    for (int j = 0, total = 0; j < count; total += levels[j++]) {
        lua_rawgeti(L, list, j + 1);
        lua_Integer level_count = lua_tointeger(L, -1);
        lua_pop(L, 1);
        if (level_count < 0 || level_count > INT16_MAX - total)
            frm_raise(L, "regression: there are too many levels");
        levels[j] = (int)level_count;
    }
    return levels;
}

static void add_copy(lua_State *L, const char *name, frm_shape shape, double *values) {
    frm_push_copy(L, &(frm_array){FRM_F64, shape, values});
    lua_setfield(L, -2, name);
}

static void add_sparse_parts(lua_State *L, const frm_sparse_fit *fit) {
    int size = fit->design->size;
    add_copy(L, "root", (frm_shape){2, {size, fit->width}}, fit->shared);
    add_copy(L, "own_root", (frm_shape){1, {size}}, fit->own);
    lua_newtable(L);
    for (int i = 0; i < fit->relation_count; i++) {
        frm_push_copy(L, &(frm_array){FRM_F64, {1, {size}}, fit->relations + (int64_t)i * size});
        lua_rawseti(L, -2, fit->related[i] + 1);
    }
    lua_setfield(L, -2, "relations");
}

static void add_row_results(lua_State *L, int options, const frm_regression *regression,
                            const frm_solution *solution, int64_t size) {
    frm_shape by_row = {1, {regression->design.x->shape.dims[0]}}, by_column = {1, {size}};
    frm_row_results results = {
        frm_flag_field(L, options, "residuals") ? add_tensor(L, "residuals", by_row) : NULL,
        frm_flag_field(L, options, "reach") ? add_tensor(L, "reach", by_row) : NULL,
        frm_flag_field(L, options, "standard_errors") ? add_tensor(L, "standard_errors", by_column)
                                                      : NULL};
    if (results.residuals || results.reach || results.standard_errors)
        frm_require(L, !frm_regression_examine(regression, solution, &results));
}

static void add_summary(lua_State *L, const frm_solution *solution, int64_t size) {
    double *kept = add_tensor(L, "kept", (frm_shape){1, {size}});
    for (int64_t j = 0; j < size; j++)
        kept[j] = solution->kept[j];
    frm_set_number(L, "rank", solution->rank);
    frm_set_number(L, "rows", (double)solution->rows);
    frm_set_number(L, "residual_length", solution->residual_length);
    frm_set_number(L, "target_length", solution->target_length);
    frm_set_number(L, "deviance", solution->deviance);
}

/* The parts of the noise that are given, up to the first that is not. They stay on the stack. */
static frm_mixture mixture_fields(lua_State *L, int index, int64_t rows) {
    static const char *const names[FRM_MOST_NOISE_PARTS] = {NULL, "function_part", "slope_part",
                                                            "rising_part", "falling_part"};
    frm_mixture noise = {1};
    for (; noise.count < FRM_MOST_NOISE_PARTS; noise.count++) {
        noise.parts[noise.count] = row_field(L, index, names[noise.count], rows);
        if (!noise.parts[noise.count])
            break;
    }
    return noise;
}

/* (x, y, { intercept, levels, spreads, function_part, slope_part, rising_part, falling_part,
 * residuals, reach, standard_errors }): see core.Regression. */
static int regress(lua_State *L) {
    enum { X = 1, Y, OPTIONS };
    luaL_checktype(L, OPTIONS, LUA_TTABLE);
    frm_design design = {check_matrix(L, X), check_f64(L, Y),
                         frm_flag_field(L, OPTIONS, "intercept")};
    int64_t rows = design.x->shape.dims[0];
    design.spreads = row_field(L, OPTIONS, "spreads", rows);
    luaL_checkstack(L, LUA_MINSTACK + FRM_MOST_NOISE_PARTS, NULL);
    frm_mixture noise = mixture_fields(L, OPTIONS, rows);
    const int *levels = levels_field(L, OPTIONS, &design);
    sparse_holder *holder = push_holder(L);
    frm_regression regression = prepare(L, holder, &design, levels);
    int64_t size = levels ? holder->design.size : frm_design_size(&design);
    frm_solution solution = {.kept = frm_push_scratch(L, (size_t)size, sizeof(bool))};

    lua_newtable(L);
    solution.coefficients = add_tensor(L, "coefficients", (frm_shape){1, {size}});
    solution.lengths = add_tensor(L, "lengths", (frm_shape){1, {size}});
    if (!levels)
        solution.root = add_tensor(L, "root", (frm_shape){2, {size, size}});
    if (noise.count > 1) {
        noise.spreads = add_tensor(L, "spreads", (frm_shape){1, {rows}});
        frm_require(L, !frm_regression_fit_noise(&regression, &noise, &solution));
        regression.design.spreads = noise.spreads;
        add_copy(L, "shares", (frm_shape){1, {noise.count}}, noise.shares);
    } else {
        frm_require(L, !frm_regression_solve(&regression, &solution));
    }
    if (levels)
        add_sparse_parts(L, &holder->fit);
    else if (regression.sparse)
        frm_sparse_write_root(regression.sparse, solution.root);
    add_row_results(L, OPTIONS, &regression, &solution, size);
    add_summary(L, &solution, size);
    release_sparse(holder);
    frm_require(L, !frm_check_cancel(frm_context_of(L)));
    return 1;
}

/* Whether a dense design would be solved as a sparse one. */
static int has_indicators(lua_State *L) {
    const frm_array *x = frm_tensor_array(frm_check_tensor(L, 1));
    const frm_array unread = {FRM_F64, {1, {x->shape.dims[0]}}};
    sparse_holder *holder = push_holder(L);
    frm_require(L,
                !frm_sparse_from_dense(&holder->arena, &(frm_design){x, &unread}, &holder->design));
    lua_pushboolean(L, holder->design.factor_count > 0);
    release_sparse(holder);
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

/* (x, root), as for frm_reach. */
static int reach(lua_State *L) {
    const frm_array *x = check_matrix(L, 1), *root = check_f64(L, 2);
    const int64_t *dims = root->shape.dims, columns = x->shape.dims[1];
    bool is_diagonal = root->shape.rank == 1 && dims[0] == columns;
    bool is_matrix = root->shape.rank == 2 && dims[0] >= FRM_MAX(columns, 1) &&
                     dims[0] <= columns + 1 && dims[1] > 0 && dims[1] <= INT16_MAX + 1;
    luaL_argcheck(L, is_diagonal || is_matrix, 2, "does not suit x");
    double *out = frm_push_new_tensor(L, FRM_F64, &(frm_shape){1, {x->shape.dims[0]}})->data;
    frm_require(L, !frm_reach(frm_context_of(L), x, root, out));
    return 1;
}

/* (x, transform, count, { targets, weights, groups }) */
static int group_products(lua_State *L) {
    enum { X = 1, TRANSFORM, COUNT, ROWS };
    frm_grouped_rows rows = {check_matrix(L, X), check_matrix(L, TRANSFORM)};
    const int64_t *x = rows.x->shape.dims, *transform = rows.transform->shape.dims;
    lua_Integer count = luaL_checkinteger(L, COUNT);
    luaL_checktype(L, ROWS, LUA_TTABLE);
    rows.targets = row_field(L, ROWS, "targets", x[0]);
    rows.weights = row_field(L, ROWS, "weights", x[0]);
    rows.groups = row_field(L, ROWS, "groups", x[0]);
    luaL_argcheck(L, transform[0] == x[1] + 1 && transform[1] > 0, TRANSFORM, "does not suit x");
    luaL_argcheck(L, count >= 1 && count <= INT32_MAX, COUNT, "out of range");
    luaL_argcheck(L, rows.targets && rows.groups, ROWS, "needs targets and groups");
    frm_shape shape = {3, {count, transform[1] + 1, transform[1] + 1}};
    const frm_array *products = frm_push_new_tensor(L, FRM_F64, &shape);
    frm_require(L, !frm_group_products(frm_context_of(L), &rows, products));
    return 1;
}

static const double *check_each_row(lua_State *L, int index, const frm_array *x) {
    const frm_array *values = check_f64(L, index);
    luaL_argcheck(L, frm_shape_count(&values->shape) == x->shape.dims[0], index, "does not suit x");
    return values->data;
}

/* (x, groups, own) */
static int group_apply(lua_State *L) {
    const frm_array *x = check_matrix(L, 1), *own = check_f64(L, 3);
    const double *groups = check_each_row(L, 2, x);
    int rank = own->shape.rank;
    const int64_t *dims = own->shape.dims, size = x->shape.dims[1];
    luaL_argcheck(L, (rank == 2 || rank == 3) && dims[1] == size && dims[rank - 1] == size, 3,
                  "does not suit x");
    double *out = frm_push_new_tensor(L, FRM_F64, &(frm_shape){1, {x->shape.dims[0]}})->data;
    frm_require(L, !frm_group_apply(frm_context_of(L), x, groups, own, out));
    return 1;
}

/* (x, groups, factors, count) */
static int group_sums(lua_State *L) {
    const frm_array *x = check_matrix(L, 1);
    const double *groups = check_each_row(L, 2, x), *factors = check_each_row(L, 3, x);
    lua_Integer count = luaL_checkinteger(L, 4);
    luaL_argcheck(L, count >= 1 && count <= INT32_MAX, 4, "out of range");
    const frm_array *sums =
        frm_push_new_tensor(L, FRM_F64, &(frm_shape){2, {count, x->shape.dims[1] + 1}});
    frm_require(L, !frm_group_sums(frm_context_of(L), x, groups, factors, sums));
    return 1;
}

/* The first argument, which must suit the root in the second. */
static const frm_array *check_stack(lua_State *L, const frm_array *root) {
    const frm_array *stack = check_f64(L, 1);
    int64_t size = root->shape.dims[0], width = root->shape.dims[1];
    const int64_t *dims = stack->shape.dims;
    luaL_argcheck(L, size <= FRM_MOST_GROUP_COLUMNS && width >= 1 && width <= size, 2,
                  "out of range");
    luaL_argcheck(L, stack->shape.rank == 3 && dims[1] == size && dims[2] == size, 1,
                  "does not suit the root");
    return stack;
}

/* (products, root) gives the fields of frm_weighed_groups. */
static int group_weigh(lua_State *L) {
    const frm_array *root = check_matrix(L, 2), *products = check_stack(L, root);
    int64_t count = products->shape.dims[0], size = root->shape.dims[0];
    lua_newtable(L);
    frm_weighed_groups weighed = {
        add_tensor(L, "corners", (frm_shape){3, {count, size - 1, size - 1}}),
        add_tensor(L, "edges", (frm_shape){2, {count, size}}),
        add_tensor(L, "log_determinants", (frm_shape){1, {count}})};
    frm_require(L, !frm_group_weigh(frm_context_of(L), products, root, &weighed));
    return 1;
}

/* (stack, root) */
static int group_squares(lua_State *L) {
    const frm_array *root = check_matrix(L, 2), *stack = check_stack(L, root);
    int64_t size = root->shape.dims[0];
    double *total = frm_push_new_tensor(L, FRM_F64, &(frm_shape){2, {size, size}})->data;
    frm_require(L, !frm_group_squares(frm_context_of(L), stack, root, total));
    return 1;
}

void frm_open_stats(lua_State *L) {
    static const luaL_Reg functions[] = {{"regress", regress},
                                         {"has_indicators", has_indicators},
                                         {"slope_part", slope_part},
                                         {"reach", reach},
                                         {"group_apply", group_apply},
                                         {"group_sums", group_sums},
                                         {"group_weigh", group_weigh},
                                         {"group_squares", group_squares},
                                         {"group_products", group_products},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
