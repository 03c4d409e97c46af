/* Signals for the explorer. Fatal ones restore the terminal on the spot; the others are written
 * to a pipe, for the event loop. */
#ifndef FRM_TUI_SIGNALS_H
#define FRM_TUI_SIGNALS_H

#include <stdbool.h>
#include <stddef.h>

/* So many Ctrl-Cs, unanswered for so long, end the program. */
enum { FRM_STUCK_INTERRUPTS = 3 };
#define FRM_STUCK_SECONDS 1.0

/* Returns the pipe's reading end, or -1. `restore` must be async-signal-safe. */
int frm_signals_start(void (*restore)(void));
void frm_signals_stop(void);

/* Takes the numbers of the signals that have come, without waiting, and returns how many. */
size_t frm_signals_read(unsigned char *numbers, size_t room);
/* While another program has the terminal, Ctrl-C is that one's. */
void frm_signals_lend(bool lending);
/* Makes the pipe readable with a 0 byte. Safe from any thread. */
void frm_signals_wake(void);
/* Lets the calling thread survive its own stack's overflow long enough to restore the terminal. */
void frm_signals_guard_thread(void);
/* Stops the process as Ctrl-Z does, and returns when it is continued. */
void frm_signals_suspend(void);

#endif
