/* Figures side by side in one picture of pixels, under a strip that is left blank for a title. */
#ifndef FRM_FIGURE_SHEET_H
#define FRM_FIGURE_SHEET_H

#include "frm/figure.h"

typedef struct {
    int width, height; /* in pixels */
    int top;           /* the height of the strip */
    bool bold;
} frm_sheet;

/* Appends it as a PNG that is quick to write and to read, and not small. */
frm_status frm_sheet_draw(frm_buffer *png, const frm_figure *figures, int count, frm_sheet sheet);

#endif
