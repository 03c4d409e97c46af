/* The scrollback above the prompt. */
#ifndef FRM_TUI_CONSOLE_H
#define FRM_TUI_CONSOLE_H

#include "figure/canvas.h"

enum { FRM_CONSOLE_LINES = 2000 };

typedef struct {
    frm_context *ctx; /* set this, zero the rest */
    struct {
        frm_buffer text;
        frm_color color;
    } lines[FRM_CONSOLE_LINES]; /* a ring */
    long count;                 /* lines ever started */
    long seen;                  /* those before this one are old news */
    bool open;                  /* the last line has had no newline yet */
    int scroll;                 /* rows hidden below */
} frm_console;

/* Takes bytes as a program printed them. */
void frm_console_write(frm_console *console, const char *bytes, size_t length);
/* Adds whole lines of our own. */
void frm_console_say(frm_console *console, frm_color color, const char *text);
void frm_console_free(frm_console *console);

/* The rows that the lines not yet seen need, up to `most`. */
int frm_console_fresh_rows(const frm_console *console, int width, int most);
/* Fills the box from the bottom. */
void frm_console_draw(frm_console *console, frm_canvas *canvas, frm_box box);

#endif
