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
    frm_figure *panes;
    frm_knob_view *knobs;
    frm_key_view *keys;
    const char **notes; /* the first is always on screen */
    int pane_count, knob_count, key_count, note_count;
    int prompt_pane;   /* the pane that the prompt draws in, or -1 */
    bool wants_prompt; /* there is no scene, so keys have little to do */
} frm_view;

void frm_view_free(frm_view *view);

#endif
