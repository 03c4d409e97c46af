#include "tui/worker.h"

#include "base/clock.h"
#include "base/platform.h"
#include "tui/signals.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ARGUMENTS = 8 };
/* Seconds for which Tab may hold up the screen. A line from the prompt may never end. */
#define PATIENCE_WITH_SCENE 5.0
#define PATIENCE_WITH_LINE 0.5

typedef struct command {
    struct command *next;
    const char *function; /* a literal */
    const char *arguments[MOST_ARGUMENTS];
    int count;
    char text[]; /* the arguments' bytes */
} command;

struct frm_worker {
    frm_host *host;
    void (*wake)(void);
    pthread_t thread;
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t changed;
    command *first, **last;
    frm_view *view;
    frm_buffer *completions; /* where the screen's thread waits for them, or NULL */
    frm_worker_state state;
    int evaluations, completions_asked;
    bool stopping, finished;
};

static void publish(void *user, frm_view *view) {
    frm_worker *worker = user;
    pthread_mutex_lock(&worker->lock);
    frm_view *unseen = worker->view;
    worker->view = view;
    pthread_mutex_unlock(&worker->lock);
    frm_view_free(unseen);
    worker->wake();
}

static void complain(void *user, const char *text) {
    (void)user;
    for (size_t length = 0; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        printf("%c%.*s\n", FRM_ERROR_MARK, (int)length, text);
    }
}

static void wait_until(frm_worker *worker, double time) {
    frm_wait_at_most(&worker->changed, &worker->lock, time - frm_clock());
}

static bool is(const command *item, const char *function) {
    return strcmp(item->function, function) == 0;
}

/* Called with the lock held, which it gives up meanwhile. The caller frees the reply's text. */
static frm_reply call(frm_worker *worker, const command *item) {
    pthread_mutex_unlock(&worker->lock);
    frm_reply reply = frm_host_call(
        worker->host, (frm_request){"frm.explorer", item->function, item->count, item->arguments});
    if (reply.outcome == FRM_CALL_FAILED || reply.outcome == FRM_CALL_MISUSED)
        complain(worker, frm_buffer_text(&reply.text));
    fflush(stdout);
    pthread_mutex_lock(&worker->lock);
    if (reply.outcome == FRM_CALL_EXITED) {
        worker->state.exited = true;
        worker->state.exit_status = (int)reply.number;
        worker->wake();
    }
    return reply;
}

static void run_next_command(frm_worker *worker) {
    command *item = worker->first;
    worker->first = item->next;
    if (!worker->first)
        worker->last = &worker->first;
    if (is(item, "interrupted") && --worker->state.interrupts == 0)
        frm_cancel_clear(frm_host_context(worker->host));
    frm_reply reply = call(worker, item);
    if (is(item, "evaluate")) {
        worker->evaluations--;
        worker->state.unfinished = reply.number == 1;
        worker->wake();
    } else if (is(item, "complete") && --worker->completions_asked == 0 && worker->completions) {
        if (reply.outcome == FRM_CALL_DONE)
            frm_buffer_print(worker->completions, "%s", frm_buffer_text(&reply.text));
        pthread_cond_broadcast(&worker->changed);
    }
    frm_buffer_free(&reply.text);
    frm_free(item);
}

/* Returns when Lua next wants a tick; NaN when it is idle. */
static double tick(frm_worker *worker) {
    frm_reply reply = call(worker, &(command){.function = "tick"});
    frm_buffer_free(&reply.text);
    return frm_clock() + reply.number;
}

static void *work(void *argument) {
    frm_worker *worker = argument;
    frm_signals_guard_thread();
    pthread_mutex_lock(&worker->lock);
    double due = tick(worker); /* loads the user's file, before any line that was typed ahead */
    while (!worker->stopping) {
        if (worker->first) {
            run_next_command(worker);
            due = 0;
        } else if (isnan(due)) {
            pthread_cond_wait(&worker->changed, &worker->lock);
        } else if (frm_clock() < due) {
            wait_until(worker, due);
        } else {
            due = tick(worker);
        }
    }
    worker->finished = true;
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

frm_worker *frm_worker_start(frm_host *host, void (*wake)(void)) {
    frm_worker *worker = frm_allocate(frm_host_context(host), 1, sizeof *worker);
    if (!worker)
        return NULL;
    *worker = (frm_worker){.host = host, .wake = wake, .last = &worker->first};
    frm_init_condition(&worker->changed);
    pthread_mutex_init(&worker->lock, NULL);
    frm_host_listen(host, (frm_listener){worker, publish, complain});
    frm_host_watch_cancel(host);
    if (frm_start_thread(&worker->thread, FRM_AMPLE_STACK, work, worker) == 0)
        return worker;
    frm_free(worker);
    return NULL;
}

void frm_worker_stop(frm_worker *worker) {
    pthread_mutex_lock(&worker->lock);
    worker->stopping = true;
    frm_cancel(frm_host_context(worker->host));
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
}

bool frm_worker_join(frm_worker *worker) {
    pthread_mutex_lock(&worker->lock);
    bool finished = worker->finished;
    pthread_mutex_unlock(&worker->lock);
    if (!finished)
        return false;
    pthread_join(worker->thread, NULL);
    frm_host_listen(worker->host, (frm_listener){0});
    frm_cancel_clear(frm_host_context(worker->host));
    for (command *item = worker->first, *next = NULL; item; item = next) {
        next = item->next;
        frm_free(item);
    }
    frm_view_free(worker->view);
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    frm_free(worker);
    return true;
}

void frm_worker_send(frm_worker *worker, const char *function, int count,
                     const char *const *arguments) {
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += strlen(arguments[i]) + 1;
    command *item = frm_allocate_zeroed(frm_host_context(worker->host), 1, sizeof *item + bytes);
    if (!item)
        return;
    item->function = function;
    for (char *text = item->text; item->count < FRM_MIN(count, MOST_ARGUMENTS); item->count++) {
        item->arguments[item->count] = text;
        text = stpcpy(text, arguments[item->count]) + 1;
    }
    pthread_mutex_lock(&worker->lock);
    *worker->last = item;
    worker->last = &item->next;
    worker->evaluations += is(item, "evaluate");
    worker->completions_asked += is(item, "complete");
    if (is(item, "interrupted")) { /* until it is reached, every call fails at once */
        worker->state.interrupts++;
        worker->state.unfinished = false;
        frm_cancel(frm_host_context(worker->host));
    }
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
}

void frm_worker_interrupt(frm_worker *worker) {
    frm_worker_send(worker, "interrupted", 0, NULL);
}

void frm_worker_complete(frm_worker *worker, const char *word, frm_buffer *out) {
    pthread_mutex_lock(&worker->lock);
    double deadline =
        frm_clock() + (worker->evaluations > 0 ? PATIENCE_WITH_LINE : PATIENCE_WITH_SCENE);
    worker->completions = out;
    pthread_mutex_unlock(&worker->lock);
    frm_worker_send(worker, "complete", 1, &word);
    pthread_mutex_lock(&worker->lock);
    while (worker->completions_asked > 0 && frm_clock() < deadline)
        wait_until(worker, deadline);
    worker->completions = NULL;
    pthread_mutex_unlock(&worker->lock);
}

frm_view *frm_worker_take_view(frm_worker *worker) {
    pthread_mutex_lock(&worker->lock);
    frm_view *view = worker->view;
    worker->view = NULL;
    pthread_mutex_unlock(&worker->lock);
    return view;
}

frm_worker_state frm_worker_report(frm_worker *worker) {
    pthread_mutex_lock(&worker->lock);
    frm_worker_state state = worker->state;
    state.evaluating = worker->evaluations > 0;
    pthread_mutex_unlock(&worker->lock);
    return state;
}
