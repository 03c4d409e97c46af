#include "base/stoppable.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONG_WORK 1e9 /* under a tenth of a second */
enum { STINT_BYTES = 8 * FRM_STINT, POLL_MILLISECONDS = 10 };

void frm_copy_bytes(const frm_context *ctx, void *to, const void *from, size_t bytes) {
    for (size_t done = 0; done < bytes && !frm_stopping(ctx); done += STINT_BYTES)
        memcpy((char *)to + done, (const char *)from + done, FRM_MIN(bytes - done, STINT_BYTES));
}

void frm_zero_bytes(const frm_context *ctx, void *to, size_t bytes) {
    for (size_t done = 0; done < bytes && !frm_stopping(ctx); done += STINT_BYTES)
        memset((char *)to + done, 0, FRM_MIN(bytes - done, STINT_BYTES));
}

static bool send_bytes(int pipe_end, const char *bytes, size_t length) {
    for (ssize_t sent = 0; length > 0; bytes += sent, length -= (size_t)sent) {
        sent = write(pipe_end, bytes, length);
        if (sent < 0)
            return false;
    }
    return true;
}

static bool receive_bytes(const frm_context *ctx, int pipe_end, char *bytes, size_t length) {
    while (length > 0 && !frm_stopping(ctx)) {
        if (poll(&(struct pollfd){pipe_end, POLLIN, 0}, 1, POLL_MILLISECONDS) <= 0)
            continue;
        ssize_t got = read(pipe_end, bytes, length);
        if (got <= 0)
            return false;
        bytes += got;
        length -= (size_t)got;
    }
    return length == 0;
}

/* The child keeps its signals blocked, as the handlers are the parent's, and dies with it. */
static pid_t start_child(const frm_context *ctx, const frm_blind_call *call, int pipe_end) {
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pid_t parent = getpid(), child = fork();
    if (child != 0) {
        pthread_sigmask(SIG_SETMASK, &usual, NULL);
        return child;
    }
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(1);
    if (ctx->after_fork)
        ctx->after_fork();
    int returned = call->run(call->argument);
    bool sent = send_bytes(pipe_end, (const char *)&returned, sizeof returned);
    for (int i = 0; sent && i < FRM_COUNT(call->results); i++)
        sent = send_bytes(pipe_end, call->results[i].start, call->results[i].bytes);
    _exit(!sent);
}

static frm_status await_child(frm_context *ctx, const frm_blind_call *call, pid_t child,
                              int pipe_end, int *returned) {
    bool whole = receive_bytes(ctx, pipe_end, (char *)returned, sizeof *returned);
    for (int i = 0; whole && i < FRM_COUNT(call->results); i++)
        whole = receive_bytes(ctx, pipe_end, call->results[i].start, call->results[i].bytes);
    kill(child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(pipe_end);
    if (whole || frm_stopping(ctx))
        return frm_check_cancel(ctx);
    return frm_fail(ctx, FRM_ERROR_SYSTEM, "a long computation was killed, perhaps for memory");
}

frm_status frm_call_stoppably(frm_context *ctx, const frm_blind_call *call, int *returned) {
    int ends[2];
    *returned = 0;
    if (frm_stopping(ctx))
        return frm_check_cancel(ctx);
    if (call->work >= LONG_WORK && ctx->may_fork && pipe2(ends, O_CLOEXEC) == 0) {
        pid_t child = start_child(ctx, call, ends[1]);
        close(ends[1]);
        if (child > 0)
            return await_child(ctx, call, child, ends[0], returned);
        close(ends[0]);
    }
    *returned = call->run(call->argument);
    return FRM_OK;
}
