/* Isomap: classical scaling of the shortest paths through each point's nearest neighbours. */
#include "stats/embedding.h"

#include "base/arena.h"

#include <math.h>

typedef struct {
    int to;
    double length;
} edge;

typedef struct {
    int count;
    const double *distances;
    unsigned char *linked; /* [count, count] */
    int64_t *first;        /* [count + 1]: where each point's edges begin */
    edge *edges;
} graph;

static void link_points(const graph *g, int64_t a, int64_t b) {
    g->linked[a * g->count + b] = g->linked[b * g->count + a] = 1;
}

/* Numbers the pieces from 1, and returns how many there are. */
static int label_pieces(const graph *g, int *piece, int *stack) {
    int pieces = 0;
    for (int start = 0; start < g->count; start++) {
        if (piece[start])
            continue;
        piece[start] = ++pieces;
        stack[0] = start;
        for (int height = 1; height > 0;) {
            const unsigned char *row = g->linked + (int64_t)stack[--height] * g->count;
            for (int j = 0; j < g->count; j++)
                if (row[j] && !piece[j]) {
                    piece[j] = pieces;
                    stack[height++] = j;
                }
        }
    }
    return pieces;
}

static bool join_pieces(frm_arena *arena, const graph *g, const int *piece, int64_t pieces) {
    int64_t n = g->count; /* a pair is held as i * n + j with j < i, so 0 stands for none */
    int64_t *nearest = frm_arena_take(arena, (size_t)(pieces * pieces), sizeof *nearest);
    if (!nearest)
        return false;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < i; j++) {
            int a = piece[i] - 1, b = piece[j] - 1;
            int64_t *pair = a < b ? &nearest[a * pieces + b] : &nearest[b * pieces + a];
            if (a != b && (!*pair || g->distances[i * n + j] < g->distances[*pair]))
                *pair = i * n + j;
        }
    for (int64_t i = 0; i < pieces * pieces; i++)
        if (nearest[i])
            link_points(g, nearest[i] / n, nearest[i] % n);
    return true;
}

static bool list_edges(frm_arena *arena, graph *g) {
    int64_t n = g->count, total = 0;
    for (int64_t i = 0; i < n * n; i++)
        total += g->linked[i];
    g->first = frm_arena_take(arena, (size_t)n + 1, sizeof *g->first);
    g->edges = frm_arena_take(arena, (size_t)total, sizeof *g->edges);
    if (!g->first || !g->edges)
        return false;
    for (int64_t i = 0, used = 0; i < n; g->first[++i] = used)
        for (int j = 0; j < n; j++)
            if (g->linked[i * n + j])
                g->edges[used++] = (edge){j, g->distances[i * n + j]};
    return true;
}

static bool build_graph(frm_arena *arena, graph *g, frm_isomap_result *result) {
    size_t n = (size_t)g->count;
    int k = result->neighbours, *nearest = frm_arena_take(arena, n * (size_t)k, sizeof(int));
    int *piece = frm_arena_take(arena, 2 * n, sizeof(int));
    g->linked = frm_arena_take(arena, n * n, 1);
    if (!nearest || !piece || !g->linked ||
        frm_find_nearest(arena->ctx, g->distances, g->count, k, nearest))
        return false;
    for (int64_t i = 0; i < (int64_t)g->count * k; i++)
        link_points(g, i / k, nearest[i]);
    result->pieces = label_pieces(g, piece, piece + n);
    return (result->pieces == 1 || join_pieces(arena, g, piece, result->pieces)) &&
           list_edges(arena, g);
}

/* A binary heap from index 1, of points by the length of the way to them. */
static void push(edge *heap, int64_t *size, edge item) {
    int64_t at = ++*size;
    for (; at > 1 && heap[at / 2].length > item.length; at /= 2)
        heap[at] = heap[at / 2];
    heap[at] = item;
}

static edge pop(edge *heap, int64_t *size) {
    edge top = heap[1], last = heap[(*size)--];
    int64_t at = 1;
    for (int64_t child = 2; child <= *size; at = child, child *= 2) {
        child += heap[child + 1].length < heap[child].length; /* `last` still stands past the end */
        if (heap[child].length >= last.length)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

/* Dijkstra's algorithm. A point whose own row is done needs no further search: that row gives the
 * shortest ways through it. */
static void find_paths(const graph *g, int source, double *geodesics, edge *heap) {
    int64_t n = g->count, size = 0;
    double *lengths = geodesics + source * n;
    for (int64_t i = 0; i < n; i++)
        lengths[i] = INFINITY;
    lengths[source] = 0;
    push(heap, &size, (edge){source, 0});
    while (size > 0) {
        edge reached = pop(heap, &size);
        if (reached.length > lengths[reached.to])
            continue;
        if (reached.to < source) {
            const double *onward = geodesics + reached.to * n;
#pragma omp simd
            for (int64_t i = 0; i < n; i++) {
                double length = reached.length + onward[i];
                lengths[i] = length < lengths[i] ? length : lengths[i];
            }
            continue;
        }
        for (int64_t e = g->first[reached.to]; e < g->first[reached.to + 1]; e++) {
            edge next = {g->edges[e].to, reached.length + g->edges[e].length};
            if (next.length < lengths[next.to]) {
                lengths[next.to] = next.length;
                push(heap, &size, next);
            }
        }
    }
}

frm_status frm_isomap(frm_context *ctx, const double *distances, int count,
                      frm_isomap_result *result) {
    if (result->neighbours < 1 || result->neighbours >= count || result->dimensions < 1 ||
        result->dimensions >= count)
        return frm_fail(ctx, FRM_ERROR_SHAPE,
                        "isomap: for %d vectors, neighbours and dimensions must be from 1 to %d",
                        count, count - 1);
    frm_arena arena = {.ctx = ctx};
    graph g = {count, distances};
    edge *heap = build_graph(&arena, &g, result)
                     ? frm_arena_take(&arena, (size_t)g.first[count] + 2, sizeof *heap)
                     : NULL;
    frm_status status = heap ? FRM_OK : frm_error_status(ctx);
    for (int source = 0; heap && source < count && !status; source++) {
        find_paths(&g, source, result->geodesics, heap);
        status = frm_check_cancel(ctx);
    }
    frm_arena_clear(&arena);
    return status ? status
                  : frm_classical_scaling(ctx, result->geodesics, count, result->dimensions,
                                          result->points);
}
