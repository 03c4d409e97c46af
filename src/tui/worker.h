/* The thread that owns Lua. Commands go to it and snapshots come back, so the screen never waits
 * for a step. Each command is a function of the module frm.explorer. */
#ifndef FRM_TUI_WORKER_H
#define FRM_TUI_WORKER_H

#include "script/host.h"

/* Starts each line of an error among the printed output, which keeps the two in order. */
#define FRM_ERROR_MARK '\001'

typedef struct frm_worker frm_worker;

typedef struct {
    bool evaluating; /* a line from the prompt has not finished */
    bool unfinished; /* the last line needs another */
    int interrupts;  /* sent, and not yet reached */
    bool exited;     /* os.exit was called */
    int exit_status;
} frm_worker_state;

/* `wake` is called, on the worker's thread, whenever there is something new to show. */
frm_worker *frm_worker_start(frm_host *host, void (*wake)(void));
/* Cancels the work and lets the thread end. */
void frm_worker_stop(frm_worker *worker);
/* Frees the worker if its thread has ended. */
bool frm_worker_join(frm_worker *worker);

void frm_worker_send(frm_worker *worker, const char *function, int count,
                     const char *const *arguments);
/* Stops the current command and drops those that wait. */
void frm_worker_interrupt(frm_worker *worker);
/* The completions of a word, one to a line. Leaves `out` empty if Lua is too busy to say. */
void frm_worker_complete(frm_worker *worker, const char *word, frm_buffer *out);

/* The newest snapshot, which the caller then owns; NULL if there is none since the last. */
frm_view *frm_worker_take_view(frm_worker *worker);
frm_worker_state frm_worker_report(frm_worker *worker);

#endif
