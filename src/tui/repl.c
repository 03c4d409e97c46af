/* The plain prompt. With input from a pipe it shows no prompts, and fails if any line did. */
#include "tui/tui.h"

#include "tui/probe.h"
#include "tui/readline.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

#include <readline/readline.h>

enum { NARROWEST_PICTURE = 20, LOWEST_PICTURE = 6 };

static struct {
    frm_host *host;
    bool unfinished, ended, interactive;
    int exit_status;
    frm_probe probe;
    frm_buffer typed; /* keys that came among the terminal's answers */
    size_t next_typed;
} repl;

static frm_reply ask(const char *function, const char *text) {
    return frm_host_call(repl.host, (frm_request){"frm.explorer.prompt", function, 1, &text});
}

static void complete(void *user, const char *word, frm_buffer *out) {
    (void)user;
    frm_reply reply = ask("complete", word);
    if (reply.outcome == FRM_CALL_DONE)
        frm_buffer_print(out, "%s", frm_buffer_text(&reply.text));
    frm_buffer_free(&reply.text);
}

static void call(const char *function, const char *line) {
    frm_reply reply = ask(function, line);
    fflush(stdout);
    repl.unfinished = reply.outcome == FRM_CALL_DONE && reply.number == 1;
    if (reply.outcome == FRM_CALL_EXITED) {
        repl.ended = true;
        repl.exit_status = (int)reply.number;
    } else if (reply.outcome != FRM_CALL_DONE) {
        bool interrupted = reply.outcome == FRM_CALL_INTERRUPTED;
        if (interrupted && repl.interactive)
            fputc('\n', stderr); /* after the terminal's own ^C */
        fprintf(stderr, "%s\n", interrupted ? "interrupted" : frm_buffer_text(&reply.text));
        if (!repl.interactive) {
            repl.exit_status = interrupted ? 130 : 1;
            repl.ended = interrupted;
        }
    }
    frm_buffer_free(&reply.text);
    frm_cancel_clear(frm_host_context(repl.host));
}

static void accept_line(char *line) {
    repl.ended = !line;
    if (line) {
        frm_readline_remember(line);
        call("evaluate", line);
        free(line);
    } else {
        putchar('\n');
    }
    rl_set_prompt(repl.unfinished ? "...> " : "lua> ");
    if (repl.ended)
        rl_callback_handler_remove();
}

/* SIGINT is held back until the wait begins, or one that came just before would go unseen. */
static bool wait_for_key(frm_context *ctx) {
    sigset_t held, usual;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    pthread_sigmask(SIG_BLOCK, &held, &usual);
    fd_set keyboard;
    FD_ZERO(&keyboard);
    FD_SET(STDIN_FILENO, &keyboard);
    bool ready =
        !frm_cancelled(ctx) && pselect(STDIN_FILENO + 1, &keyboard, NULL, NULL, NULL, &usual) > 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return ready;
}

/* The terminal is asked anew for each plot, since its font or colours may have changed. */
static frm_status plot(frm_buffer *out, const frm_figure *figure, frm_text_style style) {
    if (repl.probe.unanswered == 0)
        frm_probe_now(&repl.probe, &repl.typed);
    frm_display display = frm_probe_display(&repl.probe, STDOUT_FILENO);
    int rows = 0, columns = 0;
    rl_get_screen_size(&rows, &columns);
    /* Characters can wrap, and refuse a size that makes no sense. */
    bool fits = style.width >= NARROWEST_PICTURE && style.width <= columns &&
                style.height >= LOWEST_PICTURE &&
                style.height <= FRM_LARGEST_PICTURE / display.cell_height;
    if (display.graphics == FRM_GRAPHICS_TEXT || !fits)
        return frm_figure_print(out, figure, style);
    return frm_display_print(out, &display, figure, style, rows);
}

static bool has_typed_ahead(void) {
    return repl.next_typed < repl.typed.length;
}

static int next_key(FILE *stream) {
    return has_typed_ahead() ? (unsigned char)repl.typed.data[repl.next_typed++] : rl_getc(stream);
}

/* While an answer is overdue, Readline gets only the bytes that are no part of it. */
static bool has_key_among_answers(void) {
    char byte = 0;
    if (repl.probe.unanswered == 0 || read(STDIN_FILENO, &byte, 1) != 1)
        return true;
    frm_probe_hear(&repl.probe, &byte, 1, &repl.typed);
    return has_typed_ahead();
}

static void converse(void) {
    frm_context *ctx = frm_host_context(repl.host);
    printf("frmlab %s. ?name explains a function, Tab completes, Ctrl-D leaves.\n", frm_version());
    frm_readline_start(ctx, complete, NULL);
    repl.typed.ctx = ctx;
    rl_getc_function = next_key;
    if (!frm_probe_obstacle(&repl.probe))
        frm_host_plot_with(repl.host, plot);
    rl_persistent_signal_handlers = 1; /* for SIGWINCH, while we wait in poll */
    rl_callback_handler_install("lua> ", accept_line);
    while (!repl.ended) {
        bool ready = has_typed_ahead() || (wait_for_key(ctx) && has_key_among_answers());
        rl_check_signals();
        if (frm_cancelled(ctx)) {
            frm_cancel_clear(ctx);
            frm_readline_discard();
            call("discard", "");
            puts("^C");
            rl_callback_handler_remove();
            rl_callback_handler_install("lua> ", accept_line);
        } else if (ready) {
            rl_callback_read_char();
        }
    }
    frm_readline_stop();
    frm_buffer_free(&repl.typed);
}

static void read_pipe(void) {
    char *line = NULL;
    size_t capacity = 0;
    while (!repl.ended && getline(&line, &capacity, stdin) >= 0) {
        line[strcspn(line, "\r\n")] = '\0';
        call("evaluate", line);
    }
    free(line);
    if (!repl.ended)
        call("finish", "");
}

int frm_repl_run(frm_host *host, frm_graphics graphics) {
    repl.probe.wanted = graphics;
    repl.host = host;
    repl.interactive = isatty(STDIN_FILENO);
    if (repl.interactive)
        converse();
    else
        read_pipe();
    return repl.exit_status;
}
