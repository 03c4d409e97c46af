#include "base/platform.h"

#include "frm/context.h"

#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#include <mach-o/dyld.h>

char **frm_environment(void) {
    return *_NSGetEnviron();
}

void frm_program_path(char path[PATH_MAX]) {
    char given[PATH_MAX];
    uint32_t size = sizeof given;
    if (_NSGetExecutablePath(given, &size) != 0 || !realpath(given, path))
        *path = '\0';
}

frm_file_times frm_times_of(const struct stat *file) {
    return (frm_file_times){file->st_mtimespec, file->st_ctimespec};
}

#else

char **frm_environment(void) {
    return environ;
}

void frm_program_path(char path[PATH_MAX]) {
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = '\0';
}

frm_file_times frm_times_of(const struct stat *file) {
    return (frm_file_times){file->st_mtim, file->st_ctim};
}

#endif

#ifdef FRM_LINUX
#include <malloc.h>

#define WAITING_CLOCK CLOCK_MONOTONIC

const char *frm_program_name(void) {
    return "/proc/self/exe";
}

bool frm_open_pipe(int ends[2], bool waits) {
    return pipe2(ends, O_CLOEXEC | (waits ? 0 : O_NONBLOCK)) == 0;
}

bool frm_open_socket_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

FILE *frm_open_scratch_file(void) {
    int descriptor = memfd_create("scratch", MFD_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

int frm_open_unnamed_file(const char *folder, mode_t mode) {
    return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
}

bool frm_name_file(int descriptor, const char *path) {
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", descriptor);
    return linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

void frm_init_condition(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, WAITING_CLOCK);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

static cpu_set_t own_cores;
static bool cores_are_hidden;

bool frm_hide_cores(void) {
    int current = sched_getcpu();
    if (current < 0 || sched_getaffinity(0, sizeof own_cores, &own_cores) != 0)
        return false;
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET((size_t)current, &one_core);
    cores_are_hidden = sched_setaffinity(0, sizeof one_core, &one_core) == 0;
    return cores_are_hidden;
}

bool frm_show_cores(void) {
    if (cores_are_hidden)
        sched_setaffinity(0, sizeof own_cores, &own_cores);
    return cores_are_hidden;
}

void frm_tune_malloc(void) {
#ifdef __GLIBC__
    enum { MIB = 1 << 20 };
    /* Small blocks are merged as they are freed. Later they would no longer be in the cache. */
    mallopt(M_MXFAST, 0);
    /* These are the highest values that glibc would reach by itself. */
    if (mallopt(M_MMAP_THRESHOLD, 32 * MIB))
        mallopt(M_TRIM_THRESHOLD, 64 * MIB);
#endif
}

#else

#define WAITING_CLOCK CLOCK_REALTIME

static char program[PATH_MAX];

static void find_program(void) {
    frm_program_path(program);
}

const char *frm_program_name(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_program);
    return program;
}

static bool keep_from_children(const int ends[2], bool waits) {
    for (int i = 0; i < 2; i++) {
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
        if (!waits)
            fcntl(ends[i], F_SETFL, O_NONBLOCK);
    }
    return true;
}

bool frm_open_pipe(int ends[2], bool waits) {
    return pipe(ends) == 0 && keep_from_children(ends, waits);
}

bool frm_open_socket_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && keep_from_children(ends, true);
}

FILE *frm_open_scratch_file(void) {
    FILE *file = tmpfile();
    if (file)
        fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
    return file;
}

int frm_open_unnamed_file(const char *folder, mode_t mode) {
    (void)folder, (void)mode;
    return -1;
}

bool frm_name_file(int descriptor, const char *path) {
    (void)descriptor, (void)path;
    return false;
}

void frm_init_condition(pthread_cond_t *condition) {
    pthread_cond_init(condition, NULL);
}

bool frm_hide_cores(void) {
    return false;
}

bool frm_show_cores(void) {
    return false;
}

void frm_tune_malloc(void) {
}

#endif

int frm_cores(void) {
#ifdef FRM_LINUX
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}

int frm_start_thread(pthread_t *thread, size_t stack_bytes, void *(*work)(void *), void *argument) {
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error)
        return error;
    pthread_attr_setstacksize(&attributes, stack_bytes);
    error = pthread_create(thread, &attributes, work, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

void frm_wait_at_most(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds) {
    struct timespec now;
    clock_gettime(WAITING_CLOCK, &now);
    double end = 1e-9 * (double)now.tv_nsec + fmax(seconds, 0);
    struct timespec deadline = {now.tv_sec + (time_t)end, (long)(1e9 * (end - floor(end)))};
    pthread_cond_timedwait(condition, lock, &deadline);
}
