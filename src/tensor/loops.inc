/* Included once for each set of loops, after defining:
 *   REAL         float or double
 *   MASK         the integer type of that width
 *   MATH(f)      the C library's f for REAL
 *   NAME(f)      a name unique to this set
 *   SET_NAME     what `frmlab doctor` calls it
 *   LIBRARY(f)   a loop NAME(f) that applies the C library's f
 *   MATRIX_LOOPS initializers for the optional loops, or nothing */

/* NOLINTBEGIN(bugprone-macro-parentheses): a pragma and a type cannot have them */
#define PLAIN_LOOP(function, hint, expression)                                                     \
    static void NAME(function)(int64_t count, void *result, const void *first, const void *second, \
                               const void *third) {                                                \
        REAL *out = result;                                                                        \
        const REAL *a = first, *b = second, *c = third;                                            \
        (void)b, (void)c;                                                                          \
        hint for (int64_t i = 0; i < count; i++) out[i] = (expression);                            \
    }

/* `restrict` would be untrue, as the result may replace an argument. */
#ifdef __clang__
#define INDEPENDENT _Pragma("omp simd")
#else
#define INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif
#define LOOP(function, expression) PLAIN_LOOP(function, INDEPENDENT, expression)
#define CALLING_LOOP(function, expression) PLAIN_LOOP(function, , expression)

LOOP(copy, a[i])
LOOP(neg, -a[i])
LOOP(abs, MATH(fabs)(a[i]))
LOOP(sign, a[i] > 0 ? (REAL)1 : a[i] < 0 ? (REAL)-1 : a[i])
CALLING_LOOP(floor, MATH(floor)(a[i]))
LOOP(sqrt, MATH(sqrt)(a[i]))
LIBRARY(exp)
LIBRARY(expm1)
LIBRARY(log)
LIBRARY(log1p)
LIBRARY(sin)
LIBRARY(cos)
LIBRARY(atan)
LIBRARY(tanh)
LIBRARY(erf)
CALLING_LOOP(erfcx, (REAL)frm_erfcx(a[i]))
LOOP(add, a[i] + b[i])
LOOP(sub, a[i] - b[i])
LOOP(mul, a[i] * b[i])
LOOP(div, a[i] / b[i])
CALLING_LOOP(pow, b[i] == 2 ? a[i] * a[i] : MATH(pow)(a[i], b[i])) /* as the compiler rewrites it */
/* Unlike fmax and fmin these pass a NaN on, so that divergence is noticed. */
LOOP(maximum, ((a[i] > b[i]) | (a[i] != a[i])) ? a[i] : b[i])
LOOP(minimum, ((a[i] < b[i]) | (a[i] != a[i])) ? a[i] : b[i])
LOOP(lt, a[i] < b[i] ? (REAL)1 : (REAL)0)
LOOP(le, a[i] <= b[i] ? (REAL)1 : (REAL)0)
LOOP(eq, a[i] == b[i] ? (REAL)1 : (REAL)0)

/* The chain rule's product and quotient: a factor of 0 makes 0, whatever the other is. That differs
 * from the plain result only where this is NaN, which is rare and so mended afterwards. */
#define CHAIN_LOOP(function, plain, has_zero_factor)                                               \
    static void NAME(function)(int64_t count, void *result, const void *first, const void *second, \
                               const void *third) {                                                \
        REAL *restrict out = result;                                                               \
        const REAL *restrict a = first, *restrict b = second;                                      \
        (void)third;                                                                               \
        MASK any_nan = 0;                                                                          \
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) {                              \
            REAL value = (plain);                                                                  \
            out[i] = value;                                                                        \
            any_nan |= value != value ? -1 : 0;                                                    \
        }                                                                                          \
        for (int64_t i = 0; any_nan && i < count; i++)                                             \
            if (out[i] != out[i] && (has_zero_factor))                                             \
                out[i] = 0;                                                                        \
    }

CHAIN_LOOP(chain_mul, a[i] * b[i], a[i] == 0 || b[i] == 0)
CHAIN_LOOP(chain_div, a[i] / b[i], a[i] == 0 || isinf(b[i]))

/* As arguments both values are loaded, which lets the loops vectorize. */
static inline REAL NAME(choose)(bool condition, REAL yes, REAL no) {
    return condition ? yes : no;
}

LOOP(where, NAME(choose)(a[i] != 0, b[i], c[i]))
LOOP(gate, NAME(choose)(a[i] <= 0, 0, b[i]))

static void NAME(sigmoid)(int64_t count, void *result, const void *first, const void *second,
                          const void *third) {
    enum { BLOCK = 256 };
    REAL negated[BLOCK];
    for (int64_t start = 0; start < count; start += BLOCK) {
        int64_t length = FRM_MIN(count - start, BLOCK);
        REAL *out = (REAL *)result + start;
        NAME(neg)(length, negated, (const REAL *)first + start, second, third);
        NAME(exp)(length, out, negated, second, third);
        for (int64_t i = 0; i < length; i++)
            out[i] = 1 / (1 + out[i]);
    }
}

static void NAME(fill)(int64_t count, void *result, const void *source) {
    REAL *out = result, value = *(const REAL *)source;
    for (int64_t i = 0; i < count; i++)
        out[i] = value;
}

static void NAME(accumulate)(int64_t count, void *result, const void *source) {
    REAL *restrict total = result;
    const REAL *restrict a = source;
    for (int64_t i = 0; i < count; i++)
        total[i] += a[i];
}

static void NAME(accumulate_wide)(int64_t count, void *result, const void *source) {
    double *restrict total = result;
    const REAL *restrict a = source;
    for (int64_t i = 0; i < count; i++)
        total[i] += a[i];
}

/* Totals stay in registers down the rows, for as many columns as fill a few vectors. */
#define STACK_COLUMNS(TOTAL, columns)                                                              \
    for (; first + (columns) <= width; first += (columns)) {                                       \
        TOTAL sums[columns];                                                                       \
        for (int j = 0; j < (columns); j++)                                                        \
            sums[j] = total[first + j];                                                            \
        for (int64_t i = 0; i < rows; i++) {                                                       \
            const REAL *row = a + i * width + first;                                               \
            _Pragma("omp simd") for (int j = 0; j < (columns); j++) sums[j] += row[j];             \
        }                                                                                          \
        for (int j = 0; j < (columns); j++)                                                        \
            total[first + j] = sums[j];                                                            \
    }

#define STACK(function, TOTAL)                                                                     \
    static void NAME(function)(int64_t rows, int64_t width, void *result, const void *source) {    \
        TOTAL *restrict total = result;                                                            \
        const REAL *restrict a = source;                                                           \
        int64_t first = 0;                                                                         \
        STACK_COLUMNS(TOTAL, 32)                                                                   \
        STACK_COLUMNS(TOTAL, 8)                                                                    \
        STACK_COLUMNS(TOTAL, 2)                                                                    \
        STACK_COLUMNS(TOTAL, 1)                                                                    \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

STACK(stack, REAL)
STACK(stack_wide, double)

static void NAME(keep_greater)(int64_t count, void *result, const void *source) {
    REAL *restrict best = result;
    const REAL *restrict a = source;
    for (int64_t i = 0; i < count; i++)
        best[i] = ((a[i] > best[i]) | (a[i] != a[i])) ? a[i] : best[i];
}

/* Blocks are summed in vector lanes and added up in double, which keeps long f32 sums accurate. */
#define SUM(term)                                                                                  \
    double total = 0;                                                                              \
    for (int64_t start = 0; start < count; start += 1024) {                                        \
        int64_t end = FRM_MIN(count, start + 1024);                                                \
        REAL block = 0;                                                                            \
        _Pragma("omp simd reduction(+ : block)") for (int64_t i = start; i < end; i++) block +=    \
            (term);                                                                                \
        total += block;                                                                            \
    }                                                                                              \
    return total

static double NAME(sum)(int64_t count, const void *first) {
    const REAL *a = first;
    SUM(a[i]);
}

static double NAME(dot)(int64_t count, const void *first, const void *second) {
    const REAL *a = first, *b = second;
    SUM(a[i] * b[i]);
}

/* In several vectors of sums, so that none waits for its last addition. */
static double NAME(squares)(int64_t count, const void *first) {
    enum { SUMS = 32 };
    const REAL *a = first;
    REAL sums[SUMS] = {0};
    int64_t whole = count / SUMS * SUMS;
    for (int64_t i = 0; i < whole; i += SUMS) {
#pragma omp simd
        for (int j = 0; j < SUMS; j++)
            sums[j] += a[i + j] * a[i + j];
    }
    return NAME(sum)(SUMS, sums) + NAME(dot)(count - whole, a + whole, a + whole);
}

static void NAME(momentum)(int64_t count, void *parameters, const void *gradient, void *velocity,
                           const frm_update *update) {
    REAL *restrict p = parameters, *restrict v = velocity;
    const REAL *restrict g = gradient;
    const REAL rate = (REAL)update->rate, beta = (REAL)update->beta1;
    const REAL scale = (REAL)update->gradient_scale, shrink = (REAL)update->shrink;
    for (int64_t i = 0; i < count; i++) {
        v[i] = beta * v[i] + scale * g[i];
        p[i] = shrink * p[i] - rate * v[i];
    }
}

static void NAME(adam)(int64_t count, void *parameters, const void *gradient, void *mean,
                       void *square, const frm_update *update) {
    REAL *restrict p = parameters, *restrict m = mean, *restrict v = square;
    const REAL *restrict g = gradient;
    const REAL rate = (REAL)update->rate, epsilon = (REAL)update->epsilon;
    const REAL beta1 = (REAL)update->beta1, gain1 = (REAL)(1 - update->beta1);
    const REAL beta2 = (REAL)update->beta2, gain2 = (REAL)(1 - update->beta2);
    const REAL scale = (REAL)update->gradient_scale, shrink = (REAL)update->shrink;
    for (int64_t i = 0; i < count; i++) {
        REAL slope = scale * g[i];
        REAL next = beta1 * m[i] + gain1 * slope;
        m[i] = MATH(fabs)(next) > (REAL)1e-30
                   ? next
                   : 0; /* an idle unit's would turn subnormal, and slow */
        v[i] = beta2 * v[i] + gain2 * slope * slope;
        p[i] = shrink * p[i] - rate * m[i] / (MATH(sqrt)(v[i]) + epsilon);
    }
}

static void NAME(uniforms)(int64_t count, uint64_t key, uint64_t step, uint64_t pair,
                           double *restrict first, double *restrict second) {
    for (int64_t i = 0; i < count; i++) {
        frm_words words = frm_random_words(key, step, pair + (uint64_t)i);
        first[i] = frm_word_to_uniform(words.first);
        second[i] = frm_word_to_uniform(words.second);
    }
}

const frm_loops NAME(frm_loops) = {.name = SET_NAME,
                                   .apply =
                                       {
                                           [FRM_FN_COPY] = NAME(copy),
                                           [FRM_FN_NEG] = NAME(neg),
                                           [FRM_FN_ABS] = NAME(abs),
                                           [FRM_FN_SIGN] = NAME(sign),
                                           [FRM_FN_FLOOR] = NAME(floor),
                                           [FRM_FN_SQRT] = NAME(sqrt),
                                           [FRM_FN_EXP] = NAME(exp),
                                           [FRM_FN_EXPM1] = NAME(expm1),
                                           [FRM_FN_LOG] = NAME(log),
                                           [FRM_FN_LOG1P] = NAME(log1p),
                                           [FRM_FN_SIN] = NAME(sin),
                                           [FRM_FN_COS] = NAME(cos),
                                           [FRM_FN_ATAN] = NAME(atan),
                                           [FRM_FN_TANH] = NAME(tanh),
                                           [FRM_FN_SIGMOID] = NAME(sigmoid),
                                           [FRM_FN_ERF] = NAME(erf),
                                           [FRM_FN_ADD] = NAME(add),
                                           [FRM_FN_SUB] = NAME(sub),
                                           [FRM_FN_MUL] = NAME(mul),
                                           [FRM_FN_DIV] = NAME(div),
                                           [FRM_FN_POW] = NAME(pow),
                                           [FRM_FN_MAXIMUM] = NAME(maximum),
                                           [FRM_FN_MINIMUM] = NAME(minimum),
                                           [FRM_FN_LT] = NAME(lt),
                                           [FRM_FN_LE] = NAME(le),
                                           [FRM_FN_EQ] = NAME(eq),
                                           [FRM_FN_WHERE] = NAME(where),
                                           [FRM_FN_GATE] = NAME(gate),
                                           [FRM_FN_ERFCX] = NAME(erfcx),
                                           [FRM_FN_CHAIN_MUL] = NAME(chain_mul),
                                           [FRM_FN_CHAIN_DIV] = NAME(chain_div),
                                       },
                                   .fill = NAME(fill),
                                   .accumulate = NAME(accumulate),
                                   .accumulate_wide = NAME(accumulate_wide),
                                   .keep_greater = NAME(keep_greater),
                                   .stack = NAME(stack),
                                   .stack_wide = NAME(stack_wide),
                                   .squares = NAME(squares),
                                   .sum = NAME(sum),
                                   .dot = NAME(dot),
                                   .momentum = NAME(momentum),
                                   .adam = NAME(adam),
                                   .uniforms = NAME(uniforms),
                                   MATRIX_LOOPS};

#undef SUM
#undef CHAIN_LOOP
#undef STACK
#undef STACK_COLUMNS
#undef CALLING_LOOP
#undef LOOP
#undef INDEPENDENT
#undef PLAIN_LOOP
#undef REAL
#undef MASK
#undef MATH
#undef NAME
