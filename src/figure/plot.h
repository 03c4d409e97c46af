/* The text renderer: a figure on a canvas, at the resolution of braille dots. */
#ifndef FRM_FIGURE_PLOT_H
#define FRM_FIGURE_PLOT_H

#include "figure/canvas.h"
#include "figure/scale.h"

/* Where the data went, to turn a cell back into coordinates. */
typedef struct {
    frm_box area;
    frm_scale x, y;
    int unlisted; /* the legend had no room for so many of the first layers */
} frm_plot;

/* Draws axes, legend and layers, but not the title. The area is empty if `box` is too small. */
frm_plot frm_plot_draw(frm_canvas *canvas, frm_box box, const frm_figure *figure);

/* Lists as many of the first `count` layers as fit, from the top one down, and returns how many are
 * left. */
int frm_plot_legend_row(frm_canvas *canvas, frm_box row, const frm_figure *figure, int count);

/* layers.c. `index` staggers the markers of lines that run close together. */
void frm_plot_layer(frm_canvas *canvas, const frm_plot *plot, const frm_layer *layer, int index);

#endif
