/* A figure of paragraphs has no axes. Its words run on in lines, from the top left corner. */
#ifndef FRM_FIGURE_PROSE_H
#define FRM_FIGURE_PROSE_H

#include "frm/figure.h"

/* The room that a renderer has for lines, and how it measures and writes one. */
typedef struct {
    double width; /* in the units of `width_of` */
    int rows;
    bool brief; /* details are left out */
    double (*width_of)(void *user, const char *text);
    void (*write)(void *user, int row, const char *text, frm_color color);
    void *user;
} frm_column;

bool frm_figure_is_prose(const frm_figure *figure);

/* Breaks lines between words where it can. If the rows run out, the last ends in an ellipsis. */
void frm_write_prose(const frm_figure *figure, const frm_column *column);

#endif
