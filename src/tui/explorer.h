/* The explorer's state on the screen's thread. */
#ifndef FRM_TUI_EXPLORER_H
#define FRM_TUI_EXPLORER_H

#include "figure/plot.h"
#include "tui/console.h"
#include "tui/keys.h"
#include "tui/worker.h"

enum { FRM_MOST_PANES = 9, FRM_KNOB_PANE = -1, FRM_NO_PANE = -2, FRM_QUERY_BYTES = 64 };
enum { FRM_MOST_CHOICES = 4 };

typedef enum {
    FRM_MODE_KEYS,
    FRM_MODE_PROMPT,
    FRM_MODE_VALUE,
    FRM_MODE_HELP,
    FRM_MODE_PICKER,
    FRM_MODE_READER
} frm_mode;

typedef struct {
    const char *menu; /* a literal that names one of Lua's; NULL for the list of keys */
    char query[FRM_QUERY_BYTES];
    int chosen;   /* among the matches */
    bool touched; /* by a key; until then the menu says what is chosen */
} frm_picker;

typedef struct {
    int pane;
    double x, y; /* fractions of its plot, from the lower left */
} frm_reader;

static inline frm_edges frm_edges_of(frm_box box) {
    return (frm_edges){box.x, box.y, box.width, box.height};
}

/* A pane as it was last drawn, for the mouse. */
typedef struct {
    int pane; /* an index into the view's panes, or FRM_KNOB_PANE */
    frm_box box, inside;
    frm_plot plot;
    bool pictured;
} frm_placed_pane;

typedef struct {
    frm_box box;
    char key;
} frm_placed_choice;

/* The lesson's words as they were last drawn. */
typedef struct {
    int first_row;
    int next_page; /* the row at which it starts; 0 if the end is on screen */
    frm_placed_choice choices[FRM_MOST_CHOICES];
    int choice_count;
} frm_lesson_area;

typedef struct frm_pictures frm_pictures;

typedef struct {
    frm_context *ctx;
    frm_worker *worker;
    frm_worker_state lua;
    frm_view *view; /* never NULL */
    frm_console console;
    frm_canvas canvas;
    frm_pictures *pictures; /* NULL if the panes only ever hold characters */
    frm_mode mode;
    frm_picker picker;
    frm_reader reader;
    frm_lesson_area lesson;
    frm_buffer shelved; /* the prompt's line, while a knob's value is typed */
    int knob, first_knob, help_scroll;
    int zoomed, dragged; /* panes, or FRM_NO_PANE */
    bool explaining;
    int explained; /* the pane, unless one has the cursor or fills the screen */
    frm_placed_pane placed[FRM_MOST_PANES + 1];
    int placed_count;
    frm_box sliders;  /* one row for each knob shown, from first_knob */
    frm_box timeline; /* its bar; empty while it is not on screen */
    bool scrubbing;   /* the mouse holds that bar */
    int cursor_x, cursor_y;
    bool quitting, repaint;
} frm_explorer;

/* input.c */
void frm_handle_event(frm_explorer *explorer, const frm_event *event);
void frm_handle_interrupt(frm_explorer *explorer);
/* `user` is the explorer. */
void frm_accept_line(void *user, const char *line);
/* The keys of every scene, and then this one's; NULL past the last. */
const frm_key_view *frm_key_at(const frm_view *view, int index);
/* Does what the first of the entry's keys does. */
void frm_press_described(frm_explorer *explorer, const frm_key_view *entry);

/* picker.c */
void frm_open_picker(frm_explorer *explorer, const char *menu);
void frm_handle_picker(frm_explorer *explorer, const frm_event *event);
void frm_draw_picker(frm_explorer *explorer);

/* reader.c */
void frm_open_reader(frm_explorer *explorer);
/* False for a key that it has no use for. */
bool frm_handle_reader(frm_explorer *explorer, const frm_event *event);
/* The values go in `row`. */
void frm_draw_reader(frm_explorer *explorer, int row);

/* explain.c */
void frm_toggle_explanations(frm_explorer *explorer, const char *unused);
/* False for an event that it has no use for. */
bool frm_handle_explanations(frm_explorer *explorer, const frm_event *event);
/* Negative if none is being explained. */
int frm_explained_pane(const frm_explorer *explorer);
/* Draws upwards from the row `bottom`, and returns its own top row. */
int frm_draw_explanations(frm_explorer *explorer, int bottom);

/* mouse.c */
/* Calls Lua with up to five numbers, and then the action. */
void frm_send_numbers(frm_explorer *explorer, const char *function, const char *action, int count,
                      const double *numbers);
/* Where a place on the screen, in cells, lies in the pane's plot. */
frm_reader frm_locate(const frm_placed_pane *placed, double column, double row);
void frm_handle_mouse(frm_explorer *explorer, const frm_event *event);

/* screen.c: draws everything on the canvas. */
void frm_draw_screen(frm_explorer *explorer);

/* lesson.c */
/* Draws upwards from the row `bottom`, leaves room for a pane, and returns its own top row. */
int frm_draw_lesson(frm_explorer *explorer, int bottom);
/* For a view without panes. */
void frm_draw_lesson_alone(frm_explorer *explorer, int bottom);
/* Call it before `next` replaces the explorer's view. */
void frm_follow_lesson(frm_explorer *explorer, const frm_view *next);
/* False if the words have no other page in that direction. */
bool frm_turn_page(frm_explorer *explorer, bool forward);
/* False if the mouse's event is not for a question's choice. */
bool frm_point_at_choice(frm_explorer *explorer, const frm_event *event);

/* panes.c */
void frm_draw_panes(frm_explorer *explorer, frm_box box);
/* Returns the inside. */
frm_box frm_draw_border(frm_canvas *canvas, frm_box box, const char *title, const char *note);
bool frm_knobs_shown(const frm_explorer *explorer);

/* knobs.c */
void frm_draw_knobs(frm_explorer *explorer, frm_box box);
void frm_draw_slider(frm_canvas *canvas, frm_box box, double fraction, frm_ink lit);

/* timeline.c */
void frm_draw_timeline(frm_explorer *explorer, int y);
/* False if the mouse's event is not for it. */
bool frm_point_at_timeline(frm_explorer *explorer, const frm_event *event);

/* help.c */
void frm_draw_help(frm_explorer *explorer);
void frm_draw_hints(frm_explorer *explorer, int y);

#endif
