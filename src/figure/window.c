#include "figure/window.h"

#include "base/clock.h"
#include "base/context.h"
#include "base/platform.h"
#include "figure/gnuplot.h"
#include "figure/sheet.h"
#include "frm/picture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define ANSWER "frmlab: " /* starts each line that gnuplot is told to print */
#define LEAVING_SECONDS 0.5

#define TITLE_SHARE 0.055 /* of the window's height */
#define TITLE_FILL 0.55   /* the share of that strip that is an em */

enum { FIRST_WIDTH = 1200, FIRST_HEIGHT = 760, NICENESS = 5, CHUNK = 4096 };

/* The faster first. x11 is left out, since it does not tell the size of its window. */
static const char *const terminals[] = {" wxt ", " qt "};

/* Closing a window would otherwise only hide it, until the next picture. A resize presses e. */
static const char preamble[] = "bind Close \"print '" ANSWER "closed'\"\n"
                               "bind e \"print '" ANSWER "stale'\"\n"
                               "unset mouse; unset border; unset tics; unset key\n"
                               "set margins 0, 0, 0, 0; set xrange [0:1]; set yrange [0:1]\n";

/* In a process group of its own, so that Ctrl-C and Ctrl-Z in the terminal pass it by. */
static int spawn(frm_window *window, int far_end) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_adddup2(&actions, far_end, descriptor);
    char *arguments[] = {"gnuplot", "-d", NULL};
    int error =
        posix_spawnp(&window->pid, "gnuplot", &actions, &attributes, arguments, frm_environment());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* gnuplot tells a picture's format by the ending of its name, so a pipe will not do. */
static frm_status make_file(frm_window *window) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    snprintf(window->path, sizeof window->path, "%s%s/frmlab-window-XXXXXX.png",
             *folder == '/' ? "" : "./", folder);
    window->file = mkostemps(window->path, (int)strlen(".png"), O_CLOEXEC);
    if (window->file >= 0)
        return FRM_OK;
    return frm_fail(window->ctx, FRM_ERROR_SYSTEM, "cannot make a temporary file in %s: %s", folder,
                    strerror(errno));
}

frm_status frm_window_start(frm_context *ctx, frm_window *window) {
    *window = (frm_window){ctx, .channel = -1, .width = FIRST_WIDTH, .height = FIRST_HEIGHT,
                           .heard = {.ctx = ctx}};
    if (make_file(window))
        return FRM_ERROR_SYSTEM;
    int ends[2] = {-1, -1};
    bool ready = frm_open_socket_pair(ends);
    int error = ready ? spawn(window, ends[1]) : errno;
    window->channel = ends[0];
    if (ready)
        close(ends[1]);
    if (error) {
        window->pid = 0;
        frm_window_end(window);
        return frm_fail(ctx, FRM_ERROR_SYSTEM, "cannot run gnuplot: %s",
                        error == ENOENT ? "not found" : strerror(error));
    }
    setpriority(PRIO_PGRP, (id_t)window->pid, getpriority(PRIO_PROCESS, 0) + NICENESS);
    return FRM_OK;
}

static const char *after(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static void take_size(frm_window *window, const char *numbers) {
    enum { LEAST = 200, MOST = FRM_LARGEST_PICTURE, ROUNDING = 2 }; /* in pixels */
    char *rest = NULL;
    long across = strtol(numbers, &rest, 10), down = strtol(rest, NULL, 10);
    int width = (int)FRM_MAX(FRM_MIN(across, MOST), LEAST);
    int height = (int)FRM_MAX(FRM_MIN(down, MOST), LEAST);
    if (abs(width - window->width) <= ROUNDING && abs(height - window->height) <= ROUNDING)
        return;
    window->width = width;
    window->height = height;
    window->stale = true;
}

static void take_line(frm_window *window, const char *line) {
    const char *names = after(line, ANSWER "terminals"), *size = after(line, ANSWER "drawn");
    for (int i = 0; names && !window->terminal && i < FRM_COUNT(terminals); i++)
        if (strstr(names, terminals[i]))
            window->terminal = terminals[i];
    if (size)
        take_size(window, size);
    window->answers += names || size;
    window->stale |= after(line, ANSWER "stale") != NULL;
    window->dismissed |= after(line, ANSWER "closed") != NULL;
    line += strspn(line, " \t");
    if (*line && !after(line, ANSWER))
        snprintf(window->complaint, sizeof window->complaint, "%s", line);
}

frm_status frm_window_listen(frm_window *window) {
    frm_buffer *heard = &window->heard;
    char *room = frm_buffer_reserve(heard, CHUNK);
    if (!room)
        return FRM_ERROR_MEMORY;
    ssize_t count = read(window->channel, room, CHUNK);
    if (count < 0 && errno == EINTR)
        return FRM_OK;
    if (count <= 0)
        return frm_fail(window->ctx, FRM_ERROR_SYSTEM, "gnuplot has stopped%s%s",
                        *window->complaint ? ": " : "", window->complaint);
    frm_buffer_commit(heard, (size_t)count);
    char *line = heard->data, *stop = heard->data + heard->length;
    for (char *end = NULL; (end = memchr(line, '\n', (size_t)(stop - line))); line = end + 1) {
        *end = '\0';
        take_line(window, line);
    }
    memmove(heard->data, line, (size_t)(stop - line));
    frm_buffer_truncate(heard, (size_t)(stop - line));
    return window->dismissed ? FRM_CANCELLED : FRM_OK;
}

/* Commands are short, so they fit in the socket. If gnuplot has gone, listening says why. */
static void tell(const frm_window *window, const char *commands) {
    (void)send(window->channel, commands, strlen(commands), MSG_NOSIGNAL);
}

static frm_status ask(frm_window *window, const char *commands) {
    int answered = window->answers;
    frm_status status = FRM_OK;
    tell(window, commands);
    while (!status && window->answers == answered)
        status = frm_window_listen(window);
    return status;
}

frm_status frm_window_set_up(frm_window *window) {
    frm_status status = ask(
        window, "print '" ANSWER "terminals '.(GPVAL_VERSION < 5.4 ? '' : GPVAL_TERMINALS).' '\n");
    if (status)
        return status;
    if (!window->terminal)
        return frm_fail(window->ctx, FRM_ERROR_SYSTEM,
                        "it needs gnuplot 5.4 or later, with the terminal wxt or qt "
                        "(Debian, Ubuntu: sudo apt install gnuplot-qt)");
    char commands[256];
    snprintf(commands, sizeof commands,
             "set encoding utf8\nset terminal%ssize %d,%d title 'frmlab' noenhanced noraise\n",
             window->terminal, window->width, window->height);
    tell(window, commands);
    tell(window, preamble);
    return FRM_OK;
}

static frm_status store_picture(const frm_window *window, frm_window_content content) {
    frm_buffer png = {.ctx = window->ctx};
    frm_sheet sheet = {window->width, window->height, (int)(TITLE_SHARE * window->height),
                       content.bold};
    frm_status status = frm_sheet_draw(&png, content.figures, content.count, sheet);
    errno = ENOSPC; /* what a short write means */
    if (!status && pwrite(window->file, png.data, png.length, 0) != (ssize_t)png.length)
        status = frm_fail(window->ctx, FRM_ERROR_SYSTEM, "cannot write %s: %s", window->path,
                          strerror(errno));
    frm_buffer_free(&png);
    return status;
}

static void write_commands(frm_buffer *out, const frm_window *window, const char *title) {
    enum { MOST_TITLE = 400 }; /* bytes, which is more than any window shows */
    double em = fmin(TITLE_FILL * TITLE_SHARE * window->height,
                     window->width / (frm_page_text_width(title) + 2));
    frm_buffer_print(out, "set pixmap 1 ");
    frm_gnuplot_text(out, window->path, strlen(window->path));
    frm_buffer_print(out, " at screen 0,0 size screen 1,1 back\nset label 1 ");
    frm_gnuplot_text(out, title, strnlen(title, MOST_TITLE));
    frm_buffer_print(out, " at screen 0.5,%g center front font 'sans,%.0f'\nplot NaN\n",
                     1 - 0.6 * TITLE_SHARE, fmax(em * FRM_POINTS_PER_INCH / FRM_SCREEN_DPI, 1));
    frm_buffer_print(out, "print sprintf('" ANSWER "drawn %%.0f %%.0f', GPVAL_TERM_XSIZE / "
                          "GPVAL_TERM_SCALE, GPVAL_TERM_YSIZE / GPVAL_TERM_SCALE)\n");
}

frm_status frm_window_draw(frm_window *window, frm_window_content content) {
    frm_buffer commands = {.ctx = window->ctx};
    window->stale = false;
    write_commands(&commands, window, content.title);
    frm_status status = commands.failed ? FRM_ERROR_MEMORY : store_picture(window, content);
    if (!status)
        status = ask(window, frm_buffer_text(&commands));
    frm_buffer_free(&commands);
    return status;
}

void frm_window_hang_up(frm_window *window) {
    shutdown(window->channel, SHUT_RDWR);
}

/* It is not yet reaped, so its process group cannot become another's. */
static bool has_left(pid_t pid) {
    siginfo_t found = {0};
    return waitid(P_PID, (id_t)pid, &found, WEXITED | WNOHANG | WNOWAIT) != 0 || found.si_pid;
}

static void end_gnuplot(frm_window *window) {
    shutdown(window->channel, SHUT_WR); /* the end of its input, at which it closes its window */
    for (double deadline = frm_clock() + LEAVING_SECONDS;
         !has_left(window->pid) && frm_clock() < deadline;)
        poll(NULL, 0, 5);
    kill(-window->pid, SIGKILL);
    while (waitpid(window->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    window->pid = 0;
}

void frm_window_end(frm_window *window) {
    if (window->pid)
        end_gnuplot(window);
    if (window->file >= 0) {
        unlink(window->path);
        close(window->file);
    }
    window->file = -1;
}

void frm_window_free(frm_window *window) {
    frm_window_end(window);
    if (window->channel >= 0)
        close(window->channel);
    frm_buffer_free(&window->heard);
}
