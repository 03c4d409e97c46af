/* GNU Readline as both prompts use it: history across runs, and completion. Readline's state is
 * global, so this is too. */
#ifndef FRM_TUI_READLINE_H
#define FRM_TUI_READLINE_H

#include "frm/buffer.h"

/* Appends the Lua names that complete `word`, one to a line. */
typedef void frm_completer(void *user, const char *word, frm_buffer *out);

void frm_readline_start(frm_context *ctx, frm_completer *complete, void *user);
void frm_readline_stop(void);
/* Adds a line to the history and its file, unless it is blank or repeats the last. */
void frm_readline_remember(const char *line);
/* Drops the half-typed line, and any search or key sequence in progress. */
void frm_readline_discard(void);

#endif
