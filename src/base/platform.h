/* All that differs between operating systems. Linux gets its own calls where they serve better than
 * POSIX's. With FRM_PORTABLE it gets the forms that other systems use, so that they can be tested.
 */
#ifndef FRM_BASE_PLATFORM_H
#define FRM_BASE_PLATFORM_H

#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#if defined __linux__ && !defined FRM_PORTABLE
#define FRM_LINUX
#endif

/* A shell command that prints the SHA-256 of its input. */
#ifdef FRM_LINUX
#define FRM_SHA256_COMMAND "sha256sum"
#else
#define FRM_SHA256_COMMAND "shasum -a 256"
#endif

/* Marks a pointer to a function that the system calls before any library starts, with main's
 * arguments and the environment. Where it cannot, main must make the call. */
#ifdef FRM_LINUX
#define FRM_EARLY_CALL __attribute__((used, section(".preinit_array")))
#define FRM_HAS_EARLY_CALLS true
#else
#define FRM_EARLY_CALL
#define FRM_HAS_EARLY_CALLS false
#endif

char **frm_environment(void);

/* The real path of the running program's file; empty if it is not known. */
void frm_program_path(char path[PATH_MAX]);
/* A name by which to start this program again. On Linux it outlives a replacement of the file. */
const char *frm_program_name(void);

/* No child inherits these descriptors. On failure errno says why. */
bool frm_open_pipe(int ends[2], bool waits);
bool frm_open_socket_pair(int ends[2]);
FILE *frm_open_scratch_file(void);

/* A new file in the folder that has no name until frm_name_file gives it one, or else -1. */
int frm_open_unnamed_file(const char *folder, mode_t mode);
bool frm_name_file(int descriptor, const char *path);

typedef struct {
    struct timespec modified, changed; /* its contents; and those, or anything else about it */
} frm_file_times;

frm_file_times frm_times_of(const struct stat *file);

enum { FRM_AMPLE_STACK = 8 << 20 }; /* what Linux gives a thread; other systems give far less */

/* Returns an errno value. */
int frm_start_thread(pthread_t *thread, size_t stack_bytes, void *(*work)(void *), void *argument);
void frm_init_condition(pthread_cond_t *condition);
void frm_wait_at_most(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds);

/* Leaves the process only the core that it is on, where that can be done, until frm_show_cores. */
bool frm_hide_cores(void);
/* Returns whether they were hidden. */
bool frm_show_cores(void);

/* Lua's collector frees tensors in bursts. By default glibc gives each burst back to the system,
 * and the next tensors fault its pages in again. */
void frm_tune_malloc(void);

#endif
