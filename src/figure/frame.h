/* Where a plot's axes, ticks, names and legend go, in cells or in pixels. */
#ifndef FRM_FIGURE_FRAME_H
#define FRM_FIGURE_FRAME_H

#include "figure/canvas.h"
#include "figure/scale.h"

enum { FRM_MAX_LEGEND = 32 };
enum { FRM_DETAILED_ROWS = 11 }; /* among fewer cells, details are left out */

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
    bool brief;                    /* without the details */
    frm_box panel;                 /* what a column of entries covers; empty for rows */
    int unlisted;                  /* there was no room for so many of the first layers */
} frm_legend;

typedef struct {
    frm_scale range; /* the figure's */
    frm_scale scale; /* what is shown, which among cells may be a little more */
    bool grounded;   /* bars stand on its 0, so that is best on a cell's edge */
    bool snug;       /* an image needs all the cells that it can get */
    bool blank;      /* there is nothing yet for its ticks to measure */
    frm_ticks ticks;
    int places[FRM_MAX_TICKS]; /* the column or row of each tick */
    frm_box labels[FRM_MAX_TICKS];
    frm_box name; /* empty if there is none */
    bool ruled;   /* there is room for the axis line */
} frm_frame_axis;

typedef struct {
    frm_box area; /* of the data; empty if there is no room for a plot */
    bool small;   /* details are left out */
    frm_frame_axis x, y;
    frm_legend legend;
} frm_frame;

void frm_frame_lay_out(frm_frame *frame, const frm_figure *figure, frm_box box,
                       const frm_lettering *lettering);

/* legend.c. Adds to the right of `row` as many unlisted layers as fit, from the top one down. */
void frm_legend_add_row(frm_legend *legend, const frm_figure *figure, frm_box row,
                        const frm_lettering *lettering);
/* Puts the legend where the figure asks, and takes its room from `box`. False if the figure does
 * not ask, or the room is too little. A legend for a corner is then moved there. */
bool frm_legend_reserve(frm_legend *legend, const frm_figure *figure, frm_box *box,
                        const frm_lettering *lettering);
void frm_legend_move_to_corner(frm_legend *legend, frm_legend_place place, frm_box area);

/* even_ticks.c. Sets about `wanted` ticks, a whole number of cells apart, and widens the scale to
 * suit. False if no round step will do. Labels stand side by side on an axis that goes `across`. */
bool frm_even_ticks(frm_frame_axis *axis, const frm_axis *own, int cells, int wanted, bool across);

#endif
