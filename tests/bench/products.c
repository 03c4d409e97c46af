/* The speed of f32 matrix products on one core, and their share of its peak: the rate of a loop of
 * nothing but independent multiply-adds. `ratios` compiles and runs this. */
#include "frm/frm.h"

#include <immintrin.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CHAINS = 12, TURNS = 200000, ROUNDS = 40 };

static double processor_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Defines a function that returns its operations a second. */
#define PEAK(name, instructions, vector, fused)                                                    \
    __attribute__((target(instructions))) static double name(void) {                               \
        static volatile float source = 0.5F;                                                       \
        vector half = (vector){0} + source, sums[CHAINS];                                          \
        double started = processor_seconds();                                                      \
        _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) sums[i] = half + source;         \
        for (int turn = 0; turn < TURNS; turn++) {                                                 \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) sums[i] =                    \
                fused(half, half, sums[i]);                                                        \
        }                                                                                          \
        _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) source += sums[i][0] < 0;        \
        int lanes = sizeof(vector) / sizeof(float);                                                \
        return 2.0 * lanes * CHAINS * TURNS / (processor_seconds() - started);                     \
    }

PEAK(peak_of_avx2, "avx2,fma", __m256, _mm256_fmadd_ps)
PEAK(peak_of_avx512, "avx512f", __m512, _mm512_fmadd_ps)

typedef struct {
    const char *use;
    int rows, columns, depth;
    bool transpose_a, transpose_b;
} product;

static const product products[] = {
    {"small: a layer", 64, 32, 32},
    {"large: the first layer", 128, 256, 784},
    {"its weights' gradient", 784, 256, 128, true},
    {"large: the second layer", 128, 256, 256},
    {"its weights' gradient", 256, 256, 128, true},
    {"its inputs' gradient", 128, 256, 256, false, true},
    {"rows against anchors", 128, 128, 784, false, true},
    {"tall", 8192, 64, 576},
    {"deep", 576, 64, 4096, true},
    {"square", 768, 768, 768},
};

static frm_tensor *factor(frm_context *ctx, int rows, int columns, bool transposed) {
    frm_shape shape = {2, {transposed ? columns : rows, transposed ? rows : columns}};
    frm_tensor *tensor = frm_tensor_new(ctx, FRM_F32, &shape);
    if (!tensor)
        exit(EXIT_FAILURE);
    for (int i = 0; i < rows * columns; i++)
        frm_array_set(frm_tensor_array(tensor), i, i % 17 - 8.3);
    return tensor;
}

static void measure(frm_context *ctx, const product *p, double (*peak)(void)) {
    frm_tensor *factors[] = {factor(ctx, p->rows, p->depth, p->transpose_a),
                             factor(ctx, p->depth, p->columns, p->transpose_b)};
    frm_graph *graph = frm_graph_new(ctx);
    frm_node *inputs[2];
    for (int i = 0; i < 2; i++)
        inputs[i] = frm_input(graph, FRM_F32, &frm_tensor_array(factors[i])->shape);
    const frm_attributes layout = {.flags = {p->transpose_a, p->transpose_b}};
    frm_node *result = frm_apply(graph, frm_op_find("matmul"), &layout, inputs);
    frm_program *program = frm_compile(graph, 2, inputs, 1, &result);
    for (int i = 0; i < 2; i++)
        frm_program_bind(program, i, frm_tensor_array(factors[i]));

    double operations = 2.0 * p->rows * p->columns * p->depth, best = 0, best_peak = 0;
    int repeats = (int)ceil(1e8 / operations);
    for (int round = 0; round < ROUNDS; round++) {
        double started = processor_seconds();
        for (int i = 0; i < repeats; i++)
            frm_program_run(program, 0);
        best = fmax(best, operations * repeats / (processor_seconds() - started));
        best_peak = fmax(best_peak, peak());
    }
    printf("%-24s %5d %7d %5d %8.0f %5.0f %5.0f%%\n", p->use, p->rows, p->columns, p->depth,
           best / 1e9, best_peak / 1e9, 100 * best / best_peak);
    frm_program_free(program);
    frm_graph_free(graph);
    frm_tensor_release(factors[0]);
    frm_tensor_release(factors[1]);
}

int main(void) {
    frm_context *ctx = frm_context_new();
    const char *kernels = getenv("FRMLAB_KERNELS");
    if (kernels && strcmp(kernels, "avx2") == 0)
        frm_limit_kernels(ctx, FRM_KERNELS_AVX2);
    const char *set = frm_vector_kernel(ctx);
    if (strncmp(set, "AVX", 3) != 0) {
        fputs("This processor has no vector kernels to measure.\n", stderr);
        return EXIT_FAILURE;
    }
    printf("%-24s %5s %7s %5s %8s %5s %6s\n", set, "rows", "columns", "depth", "GFLOP/s", "peak",
           "share");
    for (size_t i = 0; i < sizeof products / sizeof *products; i++)
        measure(ctx, &products[i], strcmp(set, "AVX2") == 0 ? peak_of_avx2 : peak_of_avx512);
    frm_context_free(ctx);
    return EXIT_SUCCESS;
}
