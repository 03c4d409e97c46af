/* Ctrl-C outside the explorer, which has its own handlers. */
#ifndef FRM_CLI_INTERRUPT_H
#define FRM_CLI_INTERRUPT_H

#include "script/host.h"

#include <signal.h>

enum { FRM_EXIT_INTERRUPTED = 128 + SIGINT };

/* From now on Ctrl-C interrupts the host. If Lua is stuck in its own library, the process ends: at
 * a prompt on a second Ctrl-C, since the user's variables go too, and otherwise within a moment. */
void frm_catch_interrupts(frm_host *host, bool at_prompt);
void frm_release_interrupts(void);

#endif
