/* The one terminal, through ncurses. While it is open, whatever the process prints goes into a
 * pipe instead, and standard input is empty: only the canvas reaches the screen. */
#ifndef FRM_TUI_TERMINAL_H
#define FRM_TUI_TERMINAL_H

#include "figure/canvas.h"

/* Marks a cell of the canvas that holds pixels, which ncurses must leave alone. */
enum { FRM_PICTURE_CELL = 0xFFFC };

typedef struct {
    int keys, printed, signals; /* descriptors to poll */
    bool plain;                 /* no colour, or no Unicode */
} frm_terminal;

bool frm_terminal_open(frm_terminal *terminal);
/* Gives the screen and the standard streams back. */
void frm_terminal_close(const frm_terminal *terminal);

/* Measures the window anew, and makes the next frame repaint all of it. */
void frm_terminal_refit(int *width, int *height);
/* The cursor is hidden if cursor_x is negative. */
void frm_terminal_show(const frm_canvas *canvas, int cursor_x, int cursor_y);
/* With the mouse released, the user can select text. */
void frm_terminal_capture_mouse(bool capture);
void frm_terminal_suspend(void);
/* Lends the terminal to the user's editor, until that ends. Returns 0 if it succeeded. */
int frm_terminal_edit(const char *path);

/* From now on Ctrl-C and Ctrl-Z drop no bytes, which would cut answers and pictures in two. */
void frm_terminal_expect_answers(void);
void frm_terminal_ask(const char *questions);
/* Sends pictures, to be shown together. They may move the cursor. */
void frm_terminal_paint(const frm_buffer *bytes);
bool frm_terminal_has_room(void);
/* From now on the terminal reports when its window gains or loses the focus. */
void frm_terminal_watch_focus(void);
/* A literal that erases all pictures. It is sent whenever the screen is cleared or left. */
void frm_terminal_set_eraser(const char *eraser);

#endif
