/* Where a plot's axes, ticks, names and legend go, in cells or in pixels. */
#ifndef FRM_FIGURE_FRAME_H
#define FRM_FIGURE_FRAME_H

#include "figure/canvas.h"
#include "figure/scale.h"

enum { FRM_MAX_LEGEND = 32 };

/* How much room a renderer's text takes. */
typedef struct {
    int line;   /* the height of a row */
    int letter; /* the width of a digit */
    int sample; /* the width of a layer's sample in the legend, with the gap after it */
    bool cells; /* a tick can stand only on a whole cell, and an axis line takes one */
    int (*width_of)(void *user, const char *text);
    void *user;
} frm_lettering;

typedef struct {
    int count;
    int layers[FRM_MAX_LEGEND];
    frm_box boxes[FRM_MAX_LEGEND]; /* each holds a sample and then the label */
    int unlisted;                  /* there was no room for so many of the first layers */
} frm_legend;

typedef struct {
    frm_scale scale;
    frm_ticks ticks;
    int places[FRM_MAX_TICKS]; /* the column or row of each tick */
    frm_box labels[FRM_MAX_TICKS];
    frm_box name; /* empty if there is none */
    bool ruled;   /* there is room for the axis line */
} frm_frame_axis;

typedef struct {
    frm_box area; /* of the data; empty if there is no room for a plot */
    frm_frame_axis x, y;
    frm_legend legend;
} frm_frame;

void frm_frame_lay_out(frm_frame *frame, const frm_figure *figure, frm_box box,
                       const frm_lettering *lettering);

/* legend.c. Adds to the right of `row` as many unlisted layers as fit, from the top one down. */
void frm_legend_add_row(frm_legend *legend, const frm_figure *figure, frm_box row,
                        const frm_lettering *lettering);

#endif
