/* A snapshot of all that the explorer shows. It shares nothing with Lua, so it can cross threads.
 * No string is NULL. */
#ifndef FRM_SCRIPT_VIEW_H
#define FRM_SCRIPT_VIEW_H

#include "base/arena.h"
#include "frm/figure.h"

typedef struct {
    const char *label, *value;
    double fraction;  /* the slider's position, or NaN for a knob without one */
    const char *text; /* what there is to edit in a knob that takes any text; else empty */
    const char *help;
} frm_knob_view;

typedef struct {
    const char *key, *help;
    const char *hint; /* a word for the bottom line, or empty */
} frm_key_view;

typedef enum { FRM_TONE_PLAIN, FRM_TONE_STRONG, FRM_TONE_ACCENT, FRM_TONE_DIM } frm_tone;

/* A paragraph of a lesson. */
typedef struct {
    const char *text;
    const char *key; /* the letter of a question's choice, or empty */
    frm_tone tone;
    bool optional; /* a low screen may leave it out */
} frm_passage;

typedef struct {
    frm_arena arena;
    const char *title, *status, *caption;
    const char *menu;   /* the title of the items */
    const char *edited; /* a file for the user's editor, to be opened whenever `edits` grows */
    frm_figure *panes;
    const char **pane_helps; /* one for each pane */
    frm_knob_view *knobs;
    frm_key_view *keys, *items; /* an item's hint is its description */
    const char **notes;         /* the first is always on screen */
    int pane_count, pane_help_count, knob_count, key_count, item_count, note_count, edits;
    int first_item;          /* the one that is chosen as the menu opens */
    int highlight;           /* the pane that the lesson speaks of, or -1 */
    int step, furthest_step; /* the one on screen, and the last that the run has reached */
    bool has_steps, long_caption, contrast;
    bool knobs_closed; /* the user has put their pane away */
    bool menu_stays;   /* open, after an item is chosen */
    int prompt_pane;   /* the pane that the prompt draws in, or -1 */
    bool wants_prompt; /* there is no scene, so keys have little to do */

    frm_passage *passages;     /* of the lesson, which take the caption's place */
    frm_key_view *lesson_keys; /* those that matter now, for the bottom line */
    int passage_count, lesson_key_count;
    int beside;      /* the pane to compare the highlighted one with, or -1 */
    int lesson_turn; /* changes whenever the lesson moves */
    int lesson_knob; /* the one to choose when it does, or -1 */
    bool has_task;   /* so the knobs must be on screen */
} frm_view;

void frm_view_free(frm_view *view);

#endif
