/* The f32 matrix product, for one instruction set. OpenBLAS runs its AVX2 kernel on processors
 * that are newer than it, and packs both factors however small they are. Here a block of the right
 * factor is packed into panels that stay in the second-level cache, a strip of the left one stays
 * in the first, and a tile of the result in registers. So memory is read and written along rows.
 *
 * The order of an element's terms depends on the depth alone, however the result is cut up. */

enum {
    LANES = VECTOR_BYTES / sizeof(float),
    LINE = 64 / sizeof(float),
    TILE_ROWS = 6,
    PANEL_WIDTH = TILE_VECTORS * LANES,
    BLOCK_DEPTH = 256,
    BLOCK_AREA = 256 * (BLOCK_DEPTH + 1),
    SMALL_AREA = 4096,  /* stays in the first-level cache without packing */
    CACHED_AREA = 8192, /* is likely to be in the second */
    STRIP_PITCH = 8,
};

typedef float lanes __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(float)), may_alias));

#define UNROLLED _Pragma("GCC unroll 8")
#define INLINED static inline __attribute__((always_inline))

#ifdef __ARM_NEON
#include <arm_neon.h>

INLINED void transpose_8x8(const float *from, int64_t from_pitch, float *to, int64_t to_pitch) {
    UNROLLED for (int quarter = 0; quarter < 4; quarter++) {
        const int down = 4 * (quarter / 2), across = 4 * (quarter % 2);
        float32x4_t r[4];
        UNROLLED for (int i = 0; i < 4; i++) r[i] =
            vld1q_f32(from + (down + i) * from_pitch + across);
        float32x4x2_t even = vzipq_f32(r[0], r[2]), odd = vzipq_f32(r[1], r[3]);
        float *rows = to + across * to_pitch + down;
        UNROLLED for (int half = 0; half < 2; half++) {
            float32x4x2_t pair = vzipq_f32(even.val[half], odd.val[half]);
            vst1q_f32(rows + 2 * half * to_pitch, pair.val[0]);
            vst1q_f32(rows + (2 * half + 1) * to_pitch, pair.val[1]);
        }
    }
}
#else
#include <immintrin.h>

INLINED void transpose_8x8(const float *from, int64_t from_pitch, float *to, int64_t to_pitch) {
    UNROLLED for (int half = 0; half < 2; half++) {
        __m256 r[4];
        UNROLLED for (int i = 0; i < 4; i++) r[i] = _mm256_insertf128_ps(
            _mm256_castps128_ps256(_mm_loadu_ps(from + i * from_pitch + 4 * half)),
            _mm_loadu_ps(from + (i + 4) * from_pitch + 4 * half), 1);
        __m256 a = _mm256_unpacklo_ps(r[0], r[1]), b = _mm256_unpacklo_ps(r[2], r[3]);
        __m256 c = _mm256_unpackhi_ps(r[0], r[1]), d = _mm256_unpackhi_ps(r[2], r[3]);
        float *rows = to + 4 * half * to_pitch;
        _mm256_storeu_ps(rows, _mm256_shuffle_ps(a, b, 0x44));
        _mm256_storeu_ps(rows + to_pitch, _mm256_shuffle_ps(a, b, 0xEE));
        _mm256_storeu_ps(rows + 2 * to_pitch, _mm256_shuffle_ps(c, d, 0x44));
        _mm256_storeu_ps(rows + 3 * to_pitch, _mm256_shuffle_ps(c, d, 0xEE));
    }
}
#endif

static void transpose(int64_t rows, int64_t columns, const float *from, int64_t from_pitch,
                      float *to, int64_t to_pitch) {
    int64_t whole_rows = rows / 8 * 8, whole_columns = columns / 8 * 8;
    for (int64_t i = 0; i < whole_rows; i += 8)
        for (int64_t j = 0; j < whole_columns; j += 8)
            transpose_8x8(from + i * from_pitch + j, from_pitch, to + j * to_pitch + i, to_pitch);
    for (int64_t i = whole_columns < columns ? 0 : whole_rows; i < rows; i++)
        for (int64_t j = i < whole_rows ? whole_columns : 0; j < columns; j++)
            to[j * to_pitch + i] = from[i * from_pitch + j];
}

/* Part of the right factor, [depth, width], as panels whose rows are whole vectors. */
typedef struct {
    const float *values;
    int64_t depth, width;
    int64_t pitch, panel_pitch; /* between a panel's rows, and between panels */
    int64_t pitch_out;
    bool adds;    /* to what the result holds */
    bool fetches; /* the left factor is too large to be in the cache already */
} panels;

/* A few rows of the left factor. */
typedef struct {
    const float *values;
    int64_t down, along;
} strip;

/* Memory that a later strip will read, to be fetched while a tile is busy with arithmetic. Turn k
 * asks for the line at start + k * step + (k % 8) * gap. */
typedef struct {
    const float *start;
    int64_t step, gap;
} errand;

static void store_part(float *at, int64_t count, bool adds, lanes sum) {
    for (int64_t lane = 0; lane < count; lane++)
        at[lane] = adds ? at[lane] + sum[lane] : sum[lane];
}

INLINED void multiply_tile(const int rows, const int vectors, strip left, const panels *right,
                           const float *b, int64_t width, float *out, const errand *fetch) {
    const int64_t pitch = right->pitch, pitch_out = right->pitch_out;
    const float *a = left.values;
    lanes sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] = (lanes){0};
        UNROLLED for (int j = 0; j < vectors * LANES; j += LINE)
            __builtin_prefetch(out + i * pitch_out + j, 1);
    }
    errand next = fetch ? *fetch : (errand){0};
    for (int64_t k = right->depth; k > 0; k--, a += left.along, b += pitch) {
        if (fetch)
            __builtin_prefetch(next.start + (k & 7) * next.gap, 0, 2);
        next.start += next.step;
        UNROLLED for (int i = 0; i < rows; i++) {
            UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] +=
                a[i * left.down] * ((const lanes *)b)[j];
        }
    }
    const bool adds = right->adds;
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int j = 0; j < vectors; j++) {
            float *at = out + i * pitch_out + j * LANES;
            lanes sum = sums[i][j];
            if (j == vectors - 1 && width < vectors * LANES)
                store_part(at, width - j * LANES, adds, sum);
            else if (adds)
                *(lanes *)at += sum;
            else
                *(lanes *)at = sum;
        }
    }
}

/* Nearly all the time goes to whole tiles. On their own, their loops get enough registers. */
__attribute__((noinline)) static void multiply_whole_tile(const strip *left, const panels *right,
                                                          const float *b, float *out) {
    if (left->along == 1)
        multiply_tile(TILE_ROWS, TILE_VECTORS, (strip){left->values, left->down, 1}, right, b,
                      PANEL_WIDTH, out, NULL);
    else
        multiply_tile(TILE_ROWS, TILE_VECTORS, (strip){left->values, 1, left->along}, right, b,
                      PANEL_WIDTH, out, NULL);
}

__attribute__((noinline, nonnull)) static void multiply_and_fetch(const strip *left,
                                                                  const panels *right,
                                                                  const float *b, float *out,
                                                                  const errand *fetch) {
    if (left->along == 1)
        multiply_tile(TILE_ROWS, TILE_VECTORS, (strip){left->values, left->down, 1}, right, b,
                      PANEL_WIDTH, out, &(errand){fetch->start, 1, fetch->gap});
    else
        multiply_tile(TILE_ROWS, TILE_VECTORS, (strip){left->values, 1, left->along}, right, b,
                      PANEL_WIDTH, out, &(errand){fetch->start, fetch->step, 0});
}

INLINED void multiply_strip(const int rows, strip left, const panels *right, int64_t width,
                            errand fetch, float *out) {
    const float *panel = right->values;
    for (; width >= PANEL_WIDTH; width -= PANEL_WIDTH) {
        if (rows == TILE_ROWS && fetch.start)
            multiply_and_fetch(&left, right, panel, out, &fetch);
        else if (rows == TILE_ROWS)
            multiply_whole_tile(&left, right, panel, out);
        else
            multiply_tile(rows, TILE_VECTORS, left, right, panel, PANEL_WIDTH, out, NULL);
        fetch.start = NULL;
        panel += right->panel_pitch;
        out += PANEL_WIDTH;
    }
    UNROLLED for (int vectors = 1; vectors <= TILE_VECTORS; vectors++) {
        if (vectors == (width + LANES - 1) / LANES)
            multiply_tile(rows, vectors, left, right, panel, width, out, NULL);
    }
}

/* Of a transposed factor, whose rows would each take a line of the cache for a few numbers. */
INLINED strip pack_strip(const int rows, strip left, int64_t depth, float *space) {
    for (int64_t k = 0; k < depth; k++) {
        const float *from = left.values + k * left.along;
        memcpy(space + k * STRIP_PITCH, from, (size_t)rows * sizeof(float));
    }
    return (strip){space, 1, STRIP_PITCH};
}

INLINED void multiply_rows(const int rows, strip left, const panels *right, int64_t width,
                           float *out) {
    _Alignas(FRM_ALIGNMENT) float space[BLOCK_DEPTH * STRIP_PITCH];
    errand fetch = {0};
    if (right->fetches)
        fetch = left.along > 1 ? (errand){left.values + LINE, left.along, 0}
                               : (errand){left.values + rows * left.down, 1, left.down};
    if (left.along > 1 && left.along * right->depth > SMALL_AREA && width > PANEL_WIDTH)
        left = pack_strip(rows, left, right->depth, space);
    multiply_strip(rows, left, right, width, fetch, out);
}

/* If `triangular`, what lies to the right of the diagonal may be left out. */
static void multiply_block(int64_t rows, strip left, const panels *right, bool triangular,
                           float *out) {
    for (int64_t i = 0, height = 0; i < rows; i += height) {
        int64_t rest = rows - i; /* 8 go as 4 and 4, as a tile of 2 would wait on its sums */
        height = rest >= TILE_ROWS && rest != 8 ? TILE_ROWS : rest >= 4 ? 4 : 1;
        int64_t to_diagonal = (i + height + PANEL_WIDTH - 1) / PANEL_WIDTH * PANEL_WIDTH;
        int64_t width = triangular ? FRM_MIN(right->width, to_diagonal) : right->width;
        if (height == TILE_ROWS)
            multiply_rows(TILE_ROWS, left, right, width, out);
        else if (height == 4)
            multiply_rows(4, left, right, width, out);
        else
            multiply_rows(1, left, right, width, out);
        left.values += height * left.down;
        out += height * right->pitch_out;
    }
}

static void pack_rows(const panels *part, const float *b, int64_t pitch, float *space) {
    enum { AHEAD = 6 };
    const int64_t whole = part->width / PANEL_WIDTH * PANEL_WIDTH, rest = part->width - whole;
    const int64_t panel_pitch = part->panel_pitch;
    for (int64_t k = part->depth; k > 0; k--, b += pitch, space += PANEL_WIDTH) {
        float *to = space;
        for (int64_t j = 0; j < whole; j += PANEL_WIDTH, to += panel_pitch) {
            UNROLLED for (int i = 0; i < PANEL_WIDTH; i += LINE)
                __builtin_prefetch(b + AHEAD * pitch + j + i);
            UNROLLED for (int i = 0; i < TILE_VECTORS; i++)((lanes *)to)[i] =
                ((const lanes *)(b + j))[i];
        }
        if (rest)
            memcpy(to, b + whole, (size_t)rest * sizeof(float));
    }
}

static void pack(const frm_product *p, const float *b, panels *part, float *space) {
    bool is_ragged = part->width % LANES != 0;
    if (!p->transpose_b && !is_ragged && p->pitch_b * part->depth <= SMALL_AREA) {
        part->values = b;
        part->pitch = p->pitch_b;
        part->panel_pitch = PANEL_WIDTH;
        return;
    }
    part->values = space;
    part->pitch = PANEL_WIDTH;
    part->panel_pitch = part->depth * PANEL_WIDTH + LINE; /* so that panels start in other sets */
    if (is_ragged)
        memset(space + part->width / PANEL_WIDTH * part->panel_pitch, 0,
               (size_t)(part->depth * PANEL_WIDTH) * sizeof(float));
    if (!p->transpose_b)
        pack_rows(part, b, p->pitch_b, space);
    for (int64_t j = 0; p->transpose_b && j < part->width; j += PANEL_WIDTH)
        transpose(FRM_MIN(PANEL_WIDTH, part->width - j), part->depth, b + j * p->pitch_b,
                  p->pitch_b, space + j / PANEL_WIDTH * part->panel_pitch, PANEL_WIDTH);
}

/* The length of equal parts, none above `most`, in whole `unit`s. */
static int64_t even_part(int64_t length, int64_t most, int64_t unit) {
    int64_t parts = (length + most - 1) / most;
    return parts <= 1 ? most : ((length + parts - 1) / parts + unit - 1) / unit * unit;
}

static void product(const frm_product *p, const float *a, const float *b, float *out) {
    _Alignas(FRM_ALIGNMENT) float space[BLOCK_AREA];
    const bool symmetric = frm_product_is_symmetric(p, a, b) && !p->adds;
    const int64_t pitch_out = p->pitch_out ? p->pitch_out : p->columns;
    const int64_t down = p->transpose_a ? 1 : p->pitch_a, along = p->transpose_a ? p->pitch_a : 1;
    const int64_t depth = FRM_MIN(even_part(p->depth, BLOCK_DEPTH, 8), p->depth);
    const int64_t fitting = BLOCK_AREA / (depth * PANEL_WIDTH + LINE);
    const int64_t width = even_part(p->columns, fitting * PANEL_WIDTH, PANEL_WIDTH);
    for (int64_t j = 0; j < p->columns; j += width) {
        for (int64_t k = 0; k < p->depth; k += depth) {
            panels part = {.depth = FRM_MIN(depth, p->depth - k),
                           .width = FRM_MIN(width, p->columns - j),
                           .pitch_out = pitch_out,
                           .adds = p->adds || k > 0,
                           .fetches = (int64_t)p->rows * p->depth > CACHED_AREA};
            pack(p, b + (p->transpose_b ? j * p->pitch_b + k : k * p->pitch_b + j), &part, space);
            int64_t first = symmetric ? j : 0;
            multiply_block(p->rows - first, (strip){a + first * down + k * along, down, along},
                           &part, symmetric, out + first * pitch_out + j);
        }
    }
    for (int64_t j = PANEL_WIDTH; symmetric && j < p->columns; j += PANEL_WIDTH)
        transpose(FRM_MIN(PANEL_WIDTH, p->rows - j), j, out + j * pitch_out, pitch_out, out + j,
                  pitch_out);
}

#undef UNROLLED
#undef INLINED
