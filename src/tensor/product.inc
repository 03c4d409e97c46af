/* The f32 matrix product, for one instruction set. OpenBLAS runs its AVX2 kernel on processors
 * that are newer than it, and packs both factors however small they are. Here only the right one
 * is packed, a panel at a time, and a tile of the result stays in registers. */

enum {
    LANES = VECTOR_BYTES / sizeof(float),
    TILE_ROWS = 6,
    PANEL_WIDTH = TILE_VECTORS * LANES,
    PANEL_DEPTH = 256,
};

typedef float lanes __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(float)), may_alias));

#define UNROLLED _Pragma("GCC unroll 8")
#define INLINED static inline __attribute__((always_inline))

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

/* Part of the right factor, [depth, vectors * LANES], and where its products go. */
typedef struct {
    const float *values;
    int64_t depth, width; /* columns past `width` are zero */
    bool adds;            /* to what the result holds, as an earlier panel has been there */
} panel;

static void store_part(float *at, int64_t count, bool adds, lanes sum) {
    for (int64_t lane = 0; lane < count; lane++)
        at[lane] = adds ? at[lane] + sum[lane] : sum[lane];
}

INLINED void multiply_tile(const int rows, const int vectors, const frm_product *p, const float *a,
                           const panel *right, float *out) {
    const int64_t down = p->transpose_a ? 1 : p->pitch_a, along = p->transpose_a ? p->pitch_a : 1;
    const lanes *b = (const lanes *)right->values;
    lanes sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int i = 0; i < rows; i++) UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] =
        (lanes){0};
    for (int64_t k = right->depth; k > 0; k--, a += along, b += vectors) {
        UNROLLED for (int i = 0; i < rows; i++) {
            UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] += a[i * down] * b[j];
        }
    }
    const int64_t pitch = p->columns, width = right->width;
    const bool adds = right->adds;
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int j = 0; j < vectors; j++) {
            float *at = out + i * pitch + j * LANES;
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

INLINED void multiply_rows(const int vectors, const frm_product *p, const float *a,
                           const panel *right, float *out, int64_t first) {
    const int64_t down = p->transpose_a ? 1 : p->pitch_a;
    for (int64_t i = first, rows = 0; i < p->rows; i += rows) {
        int64_t left = p->rows - i; /* 8 go as 4 and 4, as a tile of 2 would wait on its sums */
        rows = left >= TILE_ROWS && left != 8 ? TILE_ROWS : left >= 4 ? 4 : 1;
        if (rows == TILE_ROWS)
            multiply_tile(TILE_ROWS, vectors, p, a + i * down, right, out + i * p->columns);
        else if (rows == 4)
            multiply_tile(4, vectors, p, a + i * down, right, out + i * p->columns);
        else
            multiply_tile(1, vectors, p, a + i * down, right, out + i * p->columns);
    }
}

static void multiply_panel(const frm_product *p, const float *a, const panel *right, float *out,
                           int64_t first_row) {
    int64_t vectors = (right->width + LANES - 1) / LANES;
    UNROLLED for (int constant = 1; constant <= TILE_VECTORS; constant++) {
        if (vectors == constant)
            multiply_rows(constant, p, a, right, out, first_row);
    }
}

static const float *pack(const frm_product *p, const float *b, const panel *part, float *space) {
    int64_t pitch = (part->width + LANES - 1) / LANES * LANES;
    if (!p->transpose_b && p->pitch_b == pitch && part->width == pitch)
        return b;
    if (part->width < pitch)
        memset(space, 0, (size_t)(part->depth * pitch) * sizeof(float));
    if (p->transpose_b)
        transpose(part->width, part->depth, b, p->pitch_b, space, pitch);
    for (int64_t k = 0; !p->transpose_b && k < part->depth; k++) {
        if (part->width == PANEL_WIDTH) /* a constant length is copied without a call */
            memcpy(space + k * PANEL_WIDTH, b + k * p->pitch_b, PANEL_WIDTH * sizeof(float));
        else
            memcpy(space + k * pitch, b + k * p->pitch_b, (size_t)part->width * sizeof(float));
    }
    return space;
}

static void product(const frm_product *p, const float *a, const float *b, float *out) {
    _Alignas(FRM_ALIGNMENT) float space[PANEL_DEPTH * PANEL_WIDTH];
    bool symmetric = a == b && p->transpose_a != p->transpose_b && p->rows == p->columns &&
                     p->pitch_a == p->pitch_b;
    int64_t panels = (p->depth + PANEL_DEPTH - 1) / PANEL_DEPTH;
    int64_t even_depth = ((p->depth + panels - 1) / panels + 7) / 8 * 8;
    for (int64_t k = 0; k < p->depth; k += even_depth) {
        for (int64_t j = 0; j < p->columns; j += PANEL_WIDTH) {
            panel part = {NULL, FRM_MIN(even_depth, p->depth - k),
                          FRM_MIN(PANEL_WIDTH, p->columns - j), k > 0};
            part.values = pack(p, b + (p->transpose_b ? j * p->pitch_b + k : k * p->pitch_b + j),
                               &part, space);
            multiply_panel(p, a + (p->transpose_a ? k * p->pitch_a : k), &part, out + j,
                           symmetric ? j : 0);
        }
    }
    for (int64_t j = PANEL_WIDTH; symmetric && j < p->columns; j += PANEL_WIDTH)
        transpose(FRM_MIN(PANEL_WIDTH, p->rows - j), j, out + j * p->columns, p->columns, out + j,
                  p->columns);
}

#undef UNROLLED
#undef INLINED
