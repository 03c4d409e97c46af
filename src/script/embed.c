/* Maps of many vectors. Each function takes finite vectors [count, width] in f64. */
#include "script/binding.h"

#include "frm/embed.h"

#include <limits.h>

static int check_int(lua_State *L, int index) {
    lua_Integer value = luaL_checkinteger(L, index);
    return value < 0 ? 0 : (int)(value > INT_MAX ? INT_MAX : value);
}

static double *push_matrix(lua_State *L, int rows, int columns) {
    return frm_push_new_tensor(L, FRM_F64, &(frm_shape){2, {rows, columns}})->data;
}

static const double *push_distances(lua_State *L, int *count) {
    const frm_array *vectors = frm_tensor_array(frm_check_tensor(L, 1));
    const int64_t *dims = vectors->shape.dims;
    if (vectors->dtype != FRM_F64 || vectors->shape.rank != 2 || dims[0] < 1 || dims[0] > INT_MAX ||
        dims[1] < 1 || dims[1] > INT_MAX)
        frm_raise(L, "expected vectors as the rows of a matrix in f64");
    *count = (int)dims[0];
    double *distances = push_matrix(L, *count, *count);
    frm_require(L,
                !frm_distances(frm_context_of(L), vectors->data, *count, (int)dims[1], distances));
    return distances;
}

static int distances(lua_State *L) {
    int count = 0;
    push_distances(L, &count);
    return 1;
}

/* (vectors, neighbours, dimensions) gives the points, the geodesics and the number of pieces. */
static int isomap(lua_State *L) {
    frm_isomap_result result = {check_int(L, 2), check_int(L, 3)};
    int count = 0;
    const double *between = push_distances(L, &count);
    result.points = push_matrix(L, count, result.dimensions < count ? result.dimensions : count);
    result.geodesics = push_matrix(L, count, count);
    frm_require(L, !frm_isomap(frm_context_of(L), between, count, &result));
    lua_pushinteger(L, result.pieces);
    return 3;
}

/* (vectors, perplexity, steps) */
static int tsne(lua_State *L) {
    double perplexity = luaL_checknumber(L, 2);
    int steps = check_int(L, 3), count = 0;
    const double *between = push_distances(L, &count);
    double *points = push_matrix(L, count, 2);
    frm_require(L, !frm_tsne(frm_context_of(L), between, count, perplexity, steps, points));
    return 1;
}

void frm_open_embed(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"distances", distances}, {"isomap", isomap}, {"tsne", tsne}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
