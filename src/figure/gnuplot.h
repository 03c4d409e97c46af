/* The parts of the gnuplot renderer. Data blocks hold only numbers, and all text goes through
 * frm_gnuplot_text. */
#ifndef FRM_FIGURE_GNUPLOT_H
#define FRM_FIGURE_GNUPLOT_H

#include "figure/page.h"

/* Appends a script that writes `frames` PNG pictures of `count` panels each to standard output. */
frm_status frm_gnuplot_frames(frm_buffer *script, const frm_figure *figures, int count, int frames,
                              const char *const *titles, frm_page page);

/* Appends the commands that draw on the terminal that is set, whose font has the page's size. */
frm_status frm_gnuplot_on_screen(frm_buffer *script, const frm_figure *figures, int count,
                                 const char *title, frm_page page);

/* What a script is written with. Terminals disagree on the units of their sizes. */
typedef struct {
    frm_buffer *out;
    const frm_layout *layout;
    double font, line, point; /* what gnuplot must be told for the usual size of each */
    double sample;            /* likewise, for the length of a line in the legend */
} frm_gnuplot_writer;

/* gnuplot_layers.c */
void frm_gnuplot_text(frm_buffer *out, const char *text, size_t length);
/* The panel's data blocks, and the command that plots them with the legend. */
void frm_gnuplot_plot(const frm_gnuplot_writer *writer, const frm_panel *panel, int number);

/* gnuplot.c. A place on the page, as gnuplot reads it. */
void frm_gnuplot_place(const frm_gnuplot_writer *writer, double x, double y);

#endif
