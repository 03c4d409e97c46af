/* Over one socket go a request, the argument and the arrays that are read. Back come the returned
 * value and the arrays that are written. */
#include "base/blind.h"

#include "base/platform.h"
#include "base/stoppable.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONG_WORK 1e9 /* under a tenth of a second */
enum { POLL_MILLISECONDS = 10 };

typedef struct {
    char name[32];
    frm_blind_call call; /* whose pointers mean nothing to the server */
} request;

typedef struct {
    const frm_context *ctx; /* NULL in the server */
    int socket;
    bool sends;
} channel;

static bool pass(channel way, void *start, size_t length) {
    char *bytes = start;
    while (length > 0 && !(way.ctx && frm_stopping(way.ctx))) {
        struct pollfd ready = {way.socket, way.sends ? POLLOUT : POLLIN, 0};
        if (poll(&ready, 1, POLL_MILLISECONDS) <= 0)
            continue;
        size_t most = FRM_MIN(length, FRM_STINT);
        ssize_t passed = way.sends ? send(way.socket, bytes, most, MSG_NOSIGNAL | MSG_DONTWAIT)
                                   : recv(way.socket, bytes, most, MSG_DONTWAIT);
        if (passed < 0 && (errno == EAGAIN || errno == EINTR))
            continue;
        if (passed <= 0)
            return false;
        bytes += passed;
        length -= (size_t)passed;
    }
    return length == 0;
}

static bool pass_arrays(channel way, const frm_blind_call *call, frm_use use) {
    for (int i = 0; i < FRM_BLIND_ARRAYS; i++) {
        void *array = NULL;
        if (!(call->arrays[i].use & use))
            continue;
        memcpy(&array, (char *)call->argument + call->arrays[i].field, sizeof array);
        if (!pass(way, array, call->arrays[i].bytes))
            return false;
    }
    return true;
}

/* The server's signals stay blocked: Ctrl-C is the caller's to answer. Returns 0 on failure. */
static pid_t start_server(char *const *command, int socket) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    pid_t server = 0;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return 0;
    if (posix_spawnattr_init(&attributes) == 0) {
        if (posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) != 0 ||
            posix_spawnattr_setsigmask(&attributes, &all) != 0 ||
            posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK) != 0 ||
            posix_spawn(&server, command[0], &actions, &attributes, command, frm_environment()) !=
                0)
            server = 0;
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return server;
}

static frm_status ask_server(frm_context *ctx, const frm_blind_call *call, pid_t server, int socket,
                             int *returned) {
    const channel out = {ctx, socket, true}, back = {ctx, socket, false};
    request asked = {.call = *call};
    snprintf(asked.name, sizeof asked.name, "%s", call->routine->name);
    bool whole = pass(out, &asked, sizeof asked) &&
                 pass(out, call->argument, call->routine->argument_bytes) &&
                 pass_arrays(out, call, FRM_READ) && pass(back, returned, sizeof *returned) &&
                 pass_arrays(back, call, FRM_WRITTEN);
    kill(server, SIGKILL);
    while (waitpid(server, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(socket);
    if (whole || frm_stopping(ctx))
        return frm_check_cancel(ctx);
    return frm_fail(ctx, FRM_ERROR_SYSTEM, "a long computation was killed, perhaps for memory");
}

frm_status frm_call_stoppably(frm_context *ctx, const frm_blind_call *call, int *returned) {
    int ends[2];
    *returned = 0;
    if (frm_stopping(ctx))
        return frm_check_cancel(ctx);
    if (call->work >= LONG_WORK && ctx->server && frm_open_socket_pair(ends)) {
        pid_t server = start_server(ctx->server, ends[1]);
        close(ends[1]);
        if (server > 0)
            return ask_server(ctx, call, server, ends[0], returned);
        close(ends[0]);
    }
    *returned = call->routine->run(call->argument);
    return FRM_OK;
}

/* Nothing more is sent, so the read returns only when the caller has gone. */
static void *end_with_caller(void *unused) {
    char byte = 0;
    while (read(STDIN_FILENO, &byte, 1) > 0)
        continue;
    (void)unused;
    _exit(EXIT_FAILURE);
}

static bool make_room(const frm_blind_call *call) {
    for (int i = 0; i < FRM_BLIND_ARRAYS; i++) {
        if (call->arrays[i].bytes == 0)
            continue;
        if (call->arrays[i].field > call->routine->argument_bytes - sizeof(void *))
            return false;
        void *array = calloc(1, call->arrays[i].bytes);
        memcpy((char *)call->argument + call->arrays[i].field, &array, sizeof array);
        if (!array)
            return false;
    }
    return true;
}

void frm_serve_call(const frm_routine *const *routines) {
    const channel in = {NULL, STDIN_FILENO, false}, back = {NULL, STDIN_FILENO, true};
    request asked;
    if (!pass(in, &asked, sizeof asked))
        _exit(EXIT_FAILURE);
    while (*routines && strncmp((*routines)->name, asked.name, sizeof asked.name) != 0)
        routines++;
    frm_blind_call *call = &asked.call;
    call->routine = *routines;
    call->argument = *routines ? malloc((*routines)->argument_bytes) : NULL;
    if (!call->argument || !pass(in, call->argument, call->routine->argument_bytes) ||
        !make_room(call) || !pass_arrays(in, call, FRM_READ))
        _exit(EXIT_FAILURE);
    pthread_t watcher;
    pthread_create(&watcher, NULL, end_with_caller, NULL);
    int returned = call->routine->run(call->argument);
    bool sent = pass(back, &returned, sizeof returned) && pass_arrays(back, call, FRM_WRITTEN);
    _exit(sent ? EXIT_SUCCESS : EXIT_FAILURE);
}
