#include "cli/resources.h"

#include "base/context.h"
#include "base/platform.h"
#include "tensor/linalg.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define BLAS_THREADS "OPENBLAS_NUM_THREADS="
#define OPENMP_THREADS "OMP_NUM_THREADS="

/* OpenBLAS maps 128 MiB for each thread, beside its stack. */
enum { MIB = 1 << 20, LEAST_MEMORY = 16 * MIB, SPACE_PER_THREAD = 136 * MIB };

static size_t ulimit_bytes(void) {
    struct rlimit space = {RLIM_INFINITY}, data = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    return FRM_MIN(space.rlim_cur, data.rlim_cur);
}

static bool can_map(size_t bytes) {
    void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return block != MAP_FAILED && munmap(block, bytes) == 0;
}

/* What `ulimit` leaves, to the nearest MiB. */
static size_t free_address_space(void) {
    size_t low = 0, high = ulimit_bytes();
    while (high - low > MIB) {
        size_t middle = low + (high - low) / 2;
        *(can_map(middle) ? &low : &high) = middle;
    }
    return low;
}

/* Where its mapping fails, OpenBLAS tries again for ever. */
static void require_address_space(long threads) {
    long blocks = threads + frm_blas_uses_openmp(); /* there the caller has a second one */
    size_t needed = (size_t)blocks * SPACE_PER_THREAD + (size_t)2 * LEAST_MEMORY;
    if (ulimit_bytes() == RLIM_INFINITY || can_map(needed))
        return;
    dprintf(
        STDERR_FILENO,
        "frmlab: ulimit -v or -d allows %zu MiB of memory, and OpenBLAS needs more: raise it to "
        "%zu MiB at least\n",
        ulimit_bytes() / MIB, (ulimit_bytes() - free_address_space() + needed) / MIB + 1);
    _exit(EXIT_FAILURE);
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The value after `prefix`, a name with its equals sign; or NULL. getenv does not work yet. */
static const char *find_setting(char **environment, const char *prefix) {
    for (; *environment; environment++)
        if (starts_with(*environment, prefix))
            return *environment + strlen(prefix);
    return NULL;
}

/* Starts the program over with this variable set. Returns only if it cannot. */
static void restart_with(char **argv, char **environment, const char *prefix, const char *value) {
    char program[PATH_MAX], setting[64];
    frm_program_path(program);
    snprintf(setting, sizeof setting, "%s%s", prefix, value);
    size_t count = 0, kept = 0;
    while (environment[count])
        count++;
    char **changed = calloc(count + 2, sizeof *changed);
    if (changed) {
        for (size_t i = 0; i < count; i++)
            if (!starts_with(environment[i], prefix))
                changed[kept++] = environment[i];
        changed[kept] = setting;
        execve(program, argv, changed);
    }
    free(changed);
}

/* As OpenBLAS reads its variable: anything but a smaller count means every core. */
static long threads_asked_for(const char *setting) {
    long cores = sysconf(_SC_NPROCESSORS_CONF);
    long threads = setting ? strtol(setting, NULL, 10) : 1;
    return threads > 0 && threads < cores ? threads : cores;
}

/* OpenBLAS starts a thread for each core as it is loaded. One is as fast at our sizes, and gives
 * the same bits on every run, so unless the user has chosen it is shown only one core. That is
 * quicker than starting over with its variable set. A build with OpenMP heeds only OpenMP's
 * variable, which is therefore made to agree. */
static void before_libraries(int argc, char **argv, char **environment) {
    (void)argc;
    const char *chosen = find_setting(environment, BLAS_THREADS);
    long threads = threads_asked_for(chosen);
    require_address_space(threads);
    if (!chosen && !frm_blas_uses_openmp() && frm_hide_cores())
        return;
    char count[24];
    snprintf(count, sizeof count, "%ld", threads);
    const char *openmp_count = find_setting(environment, OPENMP_THREADS);
    if (!chosen)
        restart_with(argv, environment, BLAS_THREADS, count);
    else if (frm_blas_uses_openmp() && !(openmp_count && strcmp(openmp_count, count) == 0))
        restart_with(argv, environment, OPENMP_THREADS, count);
}

FRM_EARLY_CALL static void (*const first)(int, char **, char **) = before_libraries;

void frm_settle_blas(int argc, char **argv) {
    if (!FRM_HAS_EARLY_CALLS)
        first(argc, argv, frm_environment());
    if (frm_show_cores() && frm_blas_threads() > 1) /* this build counts the machine's cores */
        restart_with(argv, frm_environment(), BLAS_THREADS, "1");
}

void frm_speed_up_allocation(void) {
    if (ulimit_bytes() == RLIM_INFINITY)
        frm_tune_malloc();
}

static bool read_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    bool found = file && fgets(line, size, file);
    if (file)
        fclose(file);
    return found;
}

static double read_bytes(const char *line) {
    return strtod(line, NULL);
}

/* The line holds the time that may be used in each period, and the period. */
static double read_cores(const char *line) {
    char *period = NULL;
    double quota = strtod(line, &period);
    return ceil(quota / strtod(period, NULL));
}

/* A container's or a batch job's limit: the least on the way up from our control group. */
static double control_group_limit(const char *file, double (*read_limit)(const char *)) {
    char line[PATH_MAX], path[PATH_MAX + 32], limit[64];
    double least = INFINITY;
    if (!read_line("/proc/self/cgroup", line, sizeof line) || strncmp(line, "0::/", 4) != 0)
        return least;
    for (char *end = line + strcspn(line, "\n"); end; end = strrchr(line, '/')) {
        *end = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", line + 3, file);
        if (read_line(path, limit, sizeof limit) && isdigit((unsigned char)*limit))
            least = fmin(least, read_limit(limit));
    }
    return least;
}

/* The last value that the command line gives this option, or NULL. */
static const char *find_option(const frm_arguments *arguments, const char *name) {
    const char *value = NULL;
    for (int i = 0; i < arguments->word_count; i += 2)
        if (strcmp(arguments->words[i], name) == 0)
            value = arguments->words[i + 1];
    return value;
}

/* Such as 500M or 1.5GiB; NaN for anything else. */
static double parse_size(const char *text) {
    static const char units[] = "KMGT";
    char *end = NULL;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (!unit || (end[1] && strcasecmp(end + 1, "B") != 0 && strcasecmp(end + 1, "iB") != 0))
        return NAN;
    return ldexp(number, 10 * (int)(unit - units + 1));
}

/* Under `ulimit`, threads may take an eighth of the address space. Returns what they leave. */
static size_t make_room_for_threads(frm_context *ctx) {
    frm_blas_reserve();
    size_t space = free_address_space();
    size_t helpers = FRM_MIN(space / 8 / SPACE_PER_THREAD, (size_t)frm_cores() - 1);
    ctx->most_threads = (int)FRM_MIN(helpers + 1, FRM_MAX_THREADS);
    return space - helpers * SPACE_PER_THREAD;
}

frm_status frm_limit_memory(frm_context *ctx, const frm_arguments *arguments) {
    double space = ulimit_bytes() == RLIM_INFINITY ? INFINITY : (double)make_room_for_threads(ctx);
    double group = control_group_limit("memory.max", read_bytes);
    double available = fmin((double)frm_memory_limit(ctx), fmin(group, space));
    /* The flag goes into the environment, where the workers of a sweep find it. */
    const char *flag = find_option(arguments, "max-memory");
    if (flag)
        setenv("FRMLAB_MAX_MEMORY", flag, 1);
    const char *given = getenv("FRMLAB_MAX_MEMORY");
    double bytes = given && *given ? parse_size(given) : fmax(0.75 * available, LEAST_MEMORY);
    if (!(bytes >= LEAST_MEMORY))
        return frm_fail(
            ctx, FRM_ERROR_ARGUMENT,
            "--max-memory and FRMLAB_MAX_MEMORY take a size of 16M or more, such as 8G, not '%s'",
            given);
    if (ctx->most_threads > 1) /* tensors must not take the room that OpenBLAS will ask for */
        bytes = fmin(bytes, 0.9 * space);
    frm_memory_set_limit(ctx, (size_t)fmin(bytes, 0x1p62));
    return FRM_OK;
}

frm_status frm_choose_threads(frm_context *ctx, const frm_arguments *arguments) {
    const char *given = find_option(arguments, "threads");
    if (!given)
        given = getenv("FRMLAB_THREADS");
    if (!given || !*given) {
        frm_set_threads(ctx, (int)fmin(frm_cores(), control_group_limit("cpu.max", read_cores)));
        return FRM_OK;
    }
    char *end = NULL;
    long count = strtol(given, &end, 10);
    if (*end || count < 1 || count > FRM_MAX_THREADS)
        return frm_fail(ctx, FRM_ERROR_ARGUMENT,
                        "--threads and FRMLAB_THREADS take a whole number from 1 to %d, not '%s'",
                        FRM_MAX_THREADS, given);
    frm_set_threads(ctx, (int)count);
    return FRM_OK;
}
