/* The two interactive front ends. Each returns the process's exit status. */
#ifndef FRM_TUI_TUI_H
#define FRM_TUI_TUI_H

#include "script/host.h"

typedef enum {
    FRM_GRAPHICS_AUTO,
    FRM_GRAPHICS_KITTY,
    FRM_GRAPHICS_SIXEL,
    FRM_GRAPHICS_TEXT
} frm_graphics;

/* In that order, and then NULL. */
extern const char *const frm_graphics_names[];
/* Whether libsixel was there when frmlab was built. */
extern const bool frm_has_sixel;

/* Why the explorer cannot use this terminal, or NULL if it can. */
const char *frm_terminal_problem(void);
/* One line about the terminal, for `frmlab doctor`. */
void frm_terminal_describe(frm_buffer *out);
/* Asks the terminal, and says in one line how figures will be drawn. */
void frm_graphics_describe(frm_buffer *out);
const char *frm_curses_version(void);
const char *frm_readline_version(void);

/* Shows what frm.explorer has been prepared with. */
int frm_explorer_run(frm_host *host, frm_graphics graphics);
/* A Lua prompt without the panes. SIGINT must already cancel the host's context. */
int frm_repl_run(frm_host *host, frm_graphics graphics);

#endif
