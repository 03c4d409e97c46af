/* The explorer's state on the screen's thread. */
#ifndef FRM_TUI_EXPLORER_H
#define FRM_TUI_EXPLORER_H

#include "figure/plot.h"
#include "tui/console.h"
#include "tui/keys.h"
#include "tui/worker.h"

enum { FRM_MOST_PANES = 9, FRM_KNOB_PANE = -1, FRM_NO_PANE = -2 };

typedef enum { FRM_MODE_KEYS, FRM_MODE_PROMPT, FRM_MODE_VALUE, FRM_MODE_HELP } frm_mode;

/* A pane as it was last drawn, for the mouse. */
typedef struct {
    int pane; /* an index into the view's panes, or FRM_KNOB_PANE */
    frm_box box;
    frm_plot plot;
} frm_placed_pane;

typedef struct {
    frm_context *ctx;
    frm_worker *worker;
    frm_worker_state lua;
    frm_view *view; /* never NULL */
    frm_console console;
    frm_canvas canvas;
    frm_mode mode;
    frm_buffer shelved; /* the prompt's line, while a knob's value is typed */
    int knob, first_knob, help_scroll;
    int zoomed, dragged; /* panes, or FRM_NO_PANE */
    frm_placed_pane placed[FRM_MOST_PANES + 1];
    int placed_count;
    frm_box sliders; /* one row for each knob shown, from first_knob */
    int cursor_x, cursor_y;
    bool quitting, repaint;
} frm_explorer;

/* input.c */
void frm_handle_event(frm_explorer *explorer, const frm_event *event);
void frm_handle_interrupt(frm_explorer *explorer);
/* `user` is the explorer. */
void frm_accept_line(void *user, const char *line);
/* The keys of every scene; NULL past the last. */
const frm_key_view *frm_builtin_key(int index);

/* mouse.c */
void frm_handle_mouse(frm_explorer *explorer, const frm_event *event);

/* screen.c: draws everything on the canvas. */
void frm_draw_screen(frm_explorer *explorer);

/* panes.c */
void frm_draw_panes(frm_explorer *explorer, frm_box box);
/* Returns the inside. */
frm_box frm_draw_border(frm_canvas *canvas, frm_box box, const char *title, const char *note);
bool frm_knobs_shown(const frm_explorer *explorer);

/* knobs.c */
void frm_draw_knobs(frm_explorer *explorer, frm_box box);

/* help.c */
void frm_draw_help(frm_explorer *explorer);
void frm_draw_hints(frm_explorer *explorer, int y);

#endif
