/* The plain prompt. With input from a pipe it shows no prompts, and fails if any line did. */
#include "tui/tui.h"

#include "tui/readline.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <readline/readline.h>

static struct {
    frm_host *host;
    bool unfinished, ended, interactive;
    int exit_status;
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
    bool ready = !frm_cancelled(ctx) &&
                 ppoll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, NULL, &usual) > 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return ready;
}

static void converse(void) {
    frm_context *ctx = frm_host_context(repl.host);
    printf("frmlab %s. ?name explains a function, Tab completes, Ctrl-D leaves.\n", frm_version());
    frm_readline_start(ctx, complete, NULL);
    rl_persistent_signal_handlers = 1; /* for SIGWINCH, while we wait in poll */
    rl_callback_handler_install("lua> ", accept_line);
    while (!repl.ended) {
        bool ready = wait_for_key(ctx);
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

int frm_repl_run(frm_host *host) {
    repl.host = host;
    repl.interactive = isatty(STDIN_FILENO);
    if (repl.interactive)
        converse();
    else
        read_pipe();
    return repl.exit_status;
}
