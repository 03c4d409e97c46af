/* The text renderer's surface. Lines are braille dots, and regions are the cells' backgrounds. */
#ifndef FRM_FIGURE_CELLS_H
#define FRM_FIGURE_CELLS_H

#include "figure/surface.h"

enum { FRM_EIGHTHS = 8 }; /* the samples in a cell, one above another */

typedef struct {
    frm_surface surface; /* first, as the marks are given its address */
    frm_canvas *canvas;
    frm_box area;
    frm_color *samples; /* [rows, columns] once something is shaded; FRM_COLOR_TEXT is nothing */
    bool tinted;        /* some of them are translucent */
    bool failed;        /* there was no memory for them */

    /* The line in progress. */
    frm_ink ink;
    bool faint, thick;
    bool steep;         /* the segment crosses more rows of cells than columns */
    const char *dashes; /* a dot is drawn for each '#', over and over */
    int dots;           /* so far, along the line */
    int last_x, last_y; /* the previous dot, which the next segment starts on */
} frm_cells;

/* cells.c */
void frm_cells_start(frm_cells *cells, frm_context *ctx, frm_canvas *canvas, frm_box area,
                     const frm_scale *x, const frm_scale *y);

/* blocks.c. Finishing turns the samples into blocks and backgrounds, and frees them. */
void frm_cells_shade(frm_surface *surface, frm_box box, frm_color color, double opacity);
void frm_cells_finish(frm_cells *cells);

#endif
