/* The thread that draws and encodes pictures, so that keys wait neither for Cairo nor for fonts. */
#ifndef FRM_TUI_STUDIO_H
#define FRM_TUI_STUDIO_H

#include "frm/picture.h"
#include "tui/explorer.h"
#include "tui/probe.h"

/* A run of cells in one row that shows part of a pane's picture. Strips are what is compared and
 * sent: they leave room for whatever text lies over a pane, and keys are answered between them. */
typedef struct {
    int x, y, width;
    int slot;          /* among the order's panes */
    uint64_t hash;     /* of its pixels; 0 if the terminal shows none there */
    uint32_t id;       /* of kitty's image, or 0 */
    size_t start, end; /* in the order's bytes; equal if it has not changed */
} frm_strip;

typedef struct {
    long view; /* counts the snapshots */
    int pane;
    frm_box box;
    double cursor_x, cursor_y; /* as in frm_reader; negative without one */
} frm_subject;

typedef struct {
    frm_display display;
    int count;
    frm_subject subjects[FRM_MOST_PANES];
    frm_figure figures[FRM_MOST_PANES]; /* what they point to must last until the order is done */
    frm_buffer strips;                  /* as the terminal has them, and then as it should */
    frm_buffer bytes;
    frm_picture_axis x[FRM_MOST_PANES], y[FRM_MOST_PANES];
    const char *problem; /* or NULL */
} frm_order;

typedef struct frm_studio frm_studio;

/* `wake` is called, on the studio's thread, when an order is done. */
frm_studio *frm_studio_start(void (*wake)(void));
void frm_studio_stop(frm_studio *studio);

/* The one order. The caller may use it, except from frm_studio_submit until it is done. */
frm_order *frm_studio_order(frm_studio *studio);
void frm_studio_submit(frm_studio *studio);
bool frm_studio_is_done(frm_studio *studio);

bool frm_same_subject(const frm_subject *first, const frm_subject *second);

static inline frm_strip *frm_strips(const frm_buffer *list) {
    return (frm_strip *)(void *)list->data;
}

static inline size_t frm_strip_count(const frm_buffer *list) {
    return list->length / sizeof(frm_strip);
}

#endif
