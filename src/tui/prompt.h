/* Readline inside the explorer. It edits the line and prints nothing; we feed it and draw it. */
#ifndef FRM_TUI_PROMPT_H
#define FRM_TUI_PROMPT_H

#include "tui/console.h"
#include "tui/readline.h"

/* Gets each finished line, or NULL for Ctrl-D on an empty one. */
typedef void frm_line_handler(void *user, const char *line);

/* Lists of completions go to the console. */
bool frm_prompt_start(frm_console *console, frm_line_handler *accept, frm_completer *complete,
                      void *user);
void frm_prompt_stop(void);

void frm_prompt_feed(const char *bytes, size_t length);
/* Inserts text without running it, newlines and all. */
void frm_prompt_paste(const char *bytes, size_t length);
/* Offers a lone ESC to Readline. False if it has no use for it. */
bool frm_prompt_escape(void);

const char *frm_prompt_line(void);
/* Appends the label (or Readline's search prompt) and the line; returns the cursor's offset. */
size_t frm_prompt_display(const char *label, frm_buffer *out);

#endif
