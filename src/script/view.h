/* A snapshot of all that the explorer shows. It shares nothing with Lua, so it can cross threads.
 * No string is NULL. */
#ifndef FRM_SCRIPT_VIEW_H
#define FRM_SCRIPT_VIEW_H

#include "base/arena.h"
#include "frm/figure.h"

typedef struct {
    const char *label, *value;
    double fraction; /* the slider's position, or NaN for a knob without one */
} frm_knob_view;

typedef struct {
    const char *key, *help;
    const char *hint; /* a word for the bottom line, or empty */
} frm_key_view;

typedef struct {
    frm_arena arena;
    const char *title, *status, *caption;
    const char *formula; /* of the lesson's step, which is then the caption */
    const char *menu;    /* the title of the items */
    const char *edited;  /* a file for the user's editor, to be opened whenever `edits` grows */
    frm_figure *panes;
    frm_knob_view *knobs;
    frm_key_view *keys, *items; /* an item's hint is its description */
    const char **notes;         /* the first is always on screen */
    int pane_count, knob_count, key_count, item_count, note_count, edits;
    int highlight;           /* the pane that the lesson speaks of, or -1 */
    int step, furthest_step; /* the one on screen, and the last that the run has reached */
    bool has_steps, long_caption, contrast;
    bool knobs_closed; /* the user has put their pane away */
    bool menu_stays;   /* open, after an item is chosen */
    int prompt_pane;   /* the pane that the prompt draws in, or -1 */
    bool wants_prompt; /* there is no scene, so keys have little to do */
} frm_view;

void frm_view_free(frm_view *view);

#endif
