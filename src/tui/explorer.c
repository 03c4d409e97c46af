/* The explorer's event loop. It sleeps in poll until a key, a signal or a snapshot arrives. */
#include "tui/explorer.h"

#include "base/clock.h"
#include "tui/pictures.h"
#include "tui/prompt.h"
#include "tui/signals.h"
#include "tui/terminal.h"
#include "tui/tui.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ESCAPE_MILLISECONDS = 25, CHUNK = 1 << 16 };
#define FRAME_SECONDS 0.016
#define HURRIED_SECONDS 0.005

typedef struct {
    frm_explorer explorer;
    frm_terminal terminal;
    frm_probe probe;
    frm_buffer typed; /* bytes that are not yet a whole event */
    double typed_at, drawn_at, interrupted_at;
    int width, height, exit_status;
} loop;

static void complete(void *explorer, const char *word, frm_buffer *out) {
    frm_worker_complete(((frm_explorer *)explorer)->worker, word, out);
}

static void leave(loop *state, int exit_status) {
    state->explorer.quitting = true;
    state->exit_status = exit_status;
}

static void interrupt(loop *state) {
    int unanswered = frm_worker_report(state->explorer.worker).interrupts;
    if (unanswered == 0)
        state->interrupted_at = frm_clock();
    if (unanswered + 1 >= FRM_STUCK_INTERRUPTS &&
        frm_clock() > state->interrupted_at + FRM_STUCK_SECONDS)
        leave(state, 128 + SIGINT);
    else if (unanswered > 0 && frm_clock() > state->interrupted_at + FRM_STUCK_SECONDS / 4)
        frm_console_say(&state->explorer.console, FRM_COLOR_ERROR,
                        "Lua has not stopped yet: keep pressing Ctrl-C to quit");
    frm_buffer_truncate(&state->typed, 0);
    frm_handle_interrupt(&state->explorer);
}

/* Before another program gets the terminal, or it would take them for keys. */
static void await_answers(loop *state) {
    frm_probe_await(&state->probe, state->terminal.keys, &state->typed);
}

static void suspend(loop *state) {
    await_answers(state);
    frm_terminal_suspend();
}

static void read_signals(loop *state) {
    unsigned char numbers[256];
    size_t count = frm_signals_read(numbers, sizeof numbers);
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] == SIGINT)
            interrupt(state);
        else if (numbers[i] == SIGTERM || numbers[i] == SIGHUP)
            leave(state, 128 + numbers[i]);
        else if (numbers[i] == SIGTSTP)
            suspend(state);
        /* Unless pictures forbid it, Ctrl-C makes the driver drop the output on its way. */
        bool harmless = numbers[i] == 0 || (numbers[i] == SIGINT && state->explorer.pictures);
        state->explorer.repaint |= !harmless;
    }
}

static void read_printed(loop *state) {
    char bytes[CHUNK];
    ssize_t count = read(state->terminal.printed, bytes, sizeof bytes);
    if (count > 0)
        frm_console_write(&state->explorer.console, bytes, (size_t)count);
}

static void hear(loop *state, const char *bytes, size_t length) {
    size_t before = state->typed.length;
    frm_probe_hear(&state->probe, bytes, length, &state->typed);
    if (state->typed.length > before)
        state->typed_at = frm_clock();
}

/* Returns whether bytes are left that will count as a key unless more come soon. */
static bool handle_typed(loop *state) {
    frm_buffer *typed = &state->typed;
    hear(state, "", 0);
    bool waited = frm_clock() >= state->typed_at + ESCAPE_MILLISECONDS * 1e-3;
    size_t done = 0;
    for (frm_event event; done < typed->length && !state->explorer.quitting;) {
        size_t used = frm_decode_event(typed->data + done, typed->length - done, waited, &event);
        if (!used)
            break;
        frm_handle_event(&state->explorer, &event);
        done += used;
    }
    if (done) {
        memmove(typed->data, typed->data + done, typed->length - done);
        frm_buffer_truncate(typed, typed->length - done);
    }
    return (typed->length > 0 && !waited) || state->probe.held_length > 0;
}

static void read_keys(loop *state) {
    char bytes[CHUNK];
    ssize_t count = read(state->terminal.keys, bytes, sizeof bytes);
    /* An Escape that was held back a while must not join the next key as Meta. */
    if (count > 0 && frm_probe_release_escape(&state->probe, bytes[0], &state->typed)) {
        state->typed_at = state->probe.heard_at;
        handle_typed(state);
    }
    if (count > 0)
        hear(state, bytes, (size_t)count);
    else if (count == 0 || (errno != EINTR && errno != EAGAIN))
        leave(state, 128 + SIGHUP);
}

static void edit(loop *state, const char *path) {
    await_answers(state);
    frm_signals_lend(true);
    int status = frm_terminal_edit(path);
    unsigned char numbers[256]; /* a Ctrl-C or Ctrl-Z typed meanwhile was the editor's */
    size_t count = frm_signals_read(numbers, sizeof numbers);
    frm_signals_lend(false);
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == SIGTERM || numbers[i] == SIGHUP)
            leave(state, 128 + numbers[i]);
    frm_signals_wake();
    state->explorer.repaint = true;
    if (status != 0)
        frm_console_say(
            &state->explorer.console, FRM_COLOR_ERROR,
            "the editor failed; set EDITOR to yours, or just save the file from another window");
}

static void take_news(loop *state) {
    frm_explorer *explorer = &state->explorer;
    frm_view *view = frm_worker_take_view(explorer->worker);
    if (view) {
        if (view->wants_prompt && !explorer->view->wants_prompt && explorer->mode == FRM_MODE_KEYS)
            explorer->mode = FRM_MODE_PROMPT;
        if (view->edits > explorer->view->edits)
            edit(state, view->edited);
        frm_follow_lesson(explorer, view);
        frm_pictures_retire(explorer->pictures, explorer->view);
        explorer->view = view;
        explorer->knob = FRM_MAX(FRM_MIN(explorer->knob, view->knob_count - 1), 0);
    }
    explorer->lua = frm_worker_report(explorer->worker);
    if (explorer->lua.exited)
        leave(state, explorer->lua.exit_status);
}

static void draw(loop *state) {
    frm_explorer *explorer = &state->explorer;
    frm_pictures_prepare(explorer->pictures, explorer);
    if (explorer->repaint)
        frm_terminal_refit(&state->width, &state->height);
    explorer->repaint = false;
    state->drawn_at = frm_clock();
    if (frm_canvas_reset(explorer->ctx, &explorer->canvas, state->width, state->height))
        return;
    frm_draw_screen(explorer);
    frm_terminal_capture_mouse(explorer->mode != FRM_MODE_PROMPT);
    frm_terminal_show(&explorer->canvas, explorer->cursor_x, explorer->cursor_y);
    frm_pictures_show(explorer->pictures, explorer);
}

/* For poll. */
static int milliseconds_to_sleep(const loop *state, bool hurried) {
    double seconds = hurried ? HURRIED_SECONDS : frm_pictures_patience(state->explorer.pictures);
    return isinf(seconds) ? -1 : (int)ceil(1000 * seconds);
}

static void run_loop(loop *state) {
    const frm_terminal *terminal = &state->terminal;
    for (bool stale = false, escaping = false; !state->explorer.quitting;) {
        struct pollfd waiting[] = {{terminal->signals, POLLIN, 0},
                                   {terminal->printed, POLLIN, 0},
                                   {terminal->keys, POLLIN, 0}};
        poll(waiting, FRM_COUNT(waiting), milliseconds_to_sleep(state, stale || escaping));
        if (waiting[0].revents)
            read_signals(state);
        if (waiting[1].revents)
            read_printed(state);
        if (waiting[2].revents)
            read_keys(state);
        take_news(state);
        escaping = handle_typed(state);
        /* A flood of output is drawn at the frame rate; all else at once. */
        stale = waiting[1].revents && !waiting[2].revents &&
                frm_clock() < state->drawn_at + FRAME_SECONDS;
        if (!stale && !state->explorer.quitting)
            draw(state);
    }
}

/* The worker may be blocked on printing, so its output is drained while we wait. */
static bool stop_worker(loop *state) {
    frm_worker_stop(state->explorer.worker);
    for (double deadline = frm_clock() + FRM_STUCK_SECONDS; frm_clock() < deadline;) {
        if (frm_worker_join(state->explorer.worker))
            return true;
        if (poll(&(struct pollfd){state->terminal.printed, POLLIN, 0}, 1, 1) > 0)
            read_printed(state);
    }
    return false;
}

static bool run_on_terminal(loop *state, frm_host *host, bool may_ask) {
    frm_explorer *explorer = &state->explorer;
    explorer->canvas.plain = state->terminal.plain;
    if (may_ask)
        explorer->pictures = frm_pictures_start(explorer->ctx, &state->probe, state->terminal.keys);
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool editing = frm_prompt_start(&explorer->console, frm_accept_line, complete, explorer);
    explorer->worker = editing ? frm_worker_start(host, frm_signals_wake) : NULL;
    bool stopped = true;
    if (explorer->worker) {
        run_loop(state);
        stopped = stop_worker(state);
    }
    if (editing)
        frm_prompt_stop();
    await_answers(state);
    frm_pictures_stop(explorer->pictures);
    frm_terminal_close(&state->terminal);
    if (!stopped) /* Lua is stuck in C, so nothing that it may touch can be freed */
        _exit(state->exit_status);
    return explorer->worker != NULL;
}

int frm_explorer_run(frm_host *host, frm_graphics graphics) {
    frm_context *ctx = frm_host_context(host);
    loop *state = frm_allocate_zeroed(ctx, 1, sizeof *state);
    frm_view *blank = frm_allocate(ctx, 1, sizeof *blank);
    int exit_status = 1;
    if (state && blank) {
        *blank = (frm_view){.title = "",
                            .status = "",
                            .caption = "",
                            .menu = "",
                            .prompt_pane = -1,
                            .highlight = -1};
        frm_explorer *explorer = &state->explorer;
        explorer->ctx = explorer->console.ctx = explorer->shelved.ctx = state->typed.ctx = ctx;
        explorer->view = blank;
        explorer->zoomed = explorer->dragged = FRM_NO_PANE;
        explorer->repaint = true;
        state->probe.wanted = graphics;
        bool may_ask = !frm_probe_obstacle(&state->probe);
        if (frm_terminal_open(&state->terminal) && run_on_terminal(state, host, may_ask))
            exit_status = state->exit_status;
        else
            fprintf(stderr, "frmlab: cannot open the explorer: %s\n", strerror(errno));
        blank = explorer->view;
        frm_console_free(&explorer->console);
        frm_canvas_free(&explorer->canvas);
        frm_buffer_free(&explorer->shelved);
        frm_buffer_free(&state->typed);
        frm_view_free(blank);
    } else {
        frm_free(blank);
    }
    frm_free(state);
    return exit_status;
}
