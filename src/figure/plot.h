/* The text renderer: a figure on a canvas, at the resolution of braille dots. */
#ifndef FRM_FIGURE_PLOT_H
#define FRM_FIGURE_PLOT_H

#include "figure/canvas.h"
#include "figure/scale.h"

/* A box whose sides may lie within cells. */
typedef struct {
    double x, y, width, height;
} frm_edges;

/* Where the data went, to turn a cell back into coordinates. The axes may go on a little beyond the
 * figure's ranges, for the sake of even ticks. */
typedef struct {
    frm_box area;    /* inside the axes */
    frm_scale x, y;  /* the ranges */
    int unlisted;    /* the legend had no room for so many of the first layers */
    frm_edges edges; /* where the ranges end, exactly */
    bool failed;     /* a region is missing, for lack of memory */
} frm_plot;

/* Draws axes, legend and layers, but not the title. The area is empty if `box` is too small. */
frm_plot frm_plot_draw(frm_canvas *canvas, frm_box box, const frm_figure *figure);

/* Lists as many of the first `count` layers as fit, from the top one down, and returns how many are
 * left. */
int frm_plot_legend_row(frm_canvas *canvas, frm_box row, const frm_figure *figure, int count);

#endif
