#include "io/process.h"

#include "base/context.h"
#include "base/platform.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHUNK = 1 << 16 };
enum { NICER = 5 }; /* a third of the usual share: more would stall it on a busy machine */

static void close_descriptor(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

/* Returns an errno value. Not fork, which can hang while OpenBLAS's threads are at work. */
static int spawn(frm_process *process, char *const *arguments, int input) {
    int ends[2][2] = {{-1, -1}, {-1, -1}}, error = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    for (int i = 0; i < 2 && !error; i++) {
        error = frm_open_pipe(ends[i], true) ? 0 : errno;
        process->pipes[i] = ends[i][0];
        if (!error)
            posix_spawn_file_actions_adddup2(&actions, ends[i][1], STDOUT_FILENO + i);
    }
    if (!error)
        error =
            posix_spawnp(&process->pid, arguments[0], &actions, NULL, arguments, frm_environment());
    posix_spawn_file_actions_destroy(&actions);
    close_descriptor(&ends[0][1]);
    close_descriptor(&ends[1][1]);
    return error;
}

frm_status frm_process_start(frm_context *ctx, frm_process *process, char *const *arguments,
                             const char *input, size_t length) {
    *process = (frm_process){.pipes = {-1, -1}, .output = {.ctx = ctx}, .errors = {.ctx = ctx}};
    /* Input from a file cannot deadlock against output, nor raise SIGPIPE. */
    FILE *file = frm_open_scratch_file();
    bool stored = file && fwrite(input, 1, length, file) == length && fflush(file) == 0 &&
                  lseek(fileno(file), 0, SEEK_SET) == 0;
    int error = stored ? spawn(process, arguments, fileno(file)) : errno;
    if (file)
        fclose(file);
    if (stored && !error)
        return FRM_OK;
    process->pid = 0;
    return frm_fail(ctx, FRM_ERROR_SYSTEM, "cannot run %s: %s", arguments[0],
                    stored && error == ENOENT ? "not found" : strerror(error));
}

static void reap(frm_process *process) {
    int status = 0;
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    process->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    process->pid = 0;
}

bool frm_process_poll(frm_process *process, int milliseconds) {
    if (!process->pid)
        return true;
    struct pollfd waiting[] = {{process->pipes[0], POLLIN, 0}, {process->pipes[1], POLLIN, 0}};
    if (poll(waiting, 2, milliseconds) <= 0)
        return false;
    for (int i = 0; i < 2; i++) {
        if (!waiting[i].revents)
            continue;
        frm_buffer *text = i == 0 ? &process->output : &process->errors;
        char *end = frm_buffer_reserve(text, CHUNK);
        ssize_t got = end ? read(process->pipes[i], end, CHUNK) : 0;
        if (got > 0)
            frm_buffer_commit(text, (size_t)got);
        else if (got == 0 || errno != EINTR)
            close_descriptor(&process->pipes[i]);
    }
    if (process->pipes[0] < 0 && process->pipes[1] < 0)
        reap(process);
    return !process->pid;
}

void frm_process_lower_priority(const frm_process *process) {
    if (process->pid)
        setpriority(PRIO_PROCESS, (id_t)process->pid, getpriority(PRIO_PROCESS, 0) + NICER);
}

void frm_process_free(frm_process *process) {
    if (process->pid) {
        kill(process->pid, SIGKILL);
        reap(process);
    }
    close_descriptor(&process->pipes[0]);
    close_descriptor(&process->pipes[1]);
    frm_buffer_free(&process->output);
    frm_buffer_free(&process->errors);
}
