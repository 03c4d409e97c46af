/* The pixel renderer's surface: marks and words, through Cairo. */
#ifndef FRM_FIGURE_EASEL_H
#define FRM_FIGURE_EASEL_H

#include "figure/cairo_loader.h"
#include "figure/surface.h"
#include "frm/picture.h"

typedef struct {
    frm_surface surface; /* first, as the marks are given its address */
    cairo_t *cairo;
    frm_picture *picture;
    frm_picture_style style;
    frm_box area;
    double unit;      /* the pixels of a hairline, in proportion to the letters */
    double font_size; /* of the words in progress */

    /* The line in progress. */
    frm_pen pen;
    frm_point end;       /* in pixels */
    int pieces;          /* that Cairo holds */
    double drawn_length; /* in pixels, for the dashes to go on where they left off */

    /* One marker's shape, to stamp a crowd with. */
    cairo_surface_t *stamp;
    frm_marker stamp_marker;
    double stamp_size;
} frm_easel;

/* easel.c. Makes `area` the place for the marks that follow. */
void frm_easel_aim(frm_easel *easel, frm_box area, const frm_scale *x, const frm_scale *y);
void frm_easel_use(const frm_easel *easel, uint32_t rgb, double opacity);

/* markers.c. Places are in pixels, and sizes are multiples of the usual. */
void frm_easel_marker(frm_easel *easel, frm_point at, frm_marker marker, double size, uint32_t rgb);
void frm_easel_stamp(frm_easel *easel, frm_point at, frm_marker marker, double size, uint32_t rgb);

/* lettering.c */
void frm_easel_font(frm_easel *easel, double size, bool bold);
int frm_easel_text_width(void *easel, const char *text);
/* One line, from the left of `box` and midway up it, cut with an ellipsis if it is too long. A
 * halo of the background sets it off from the marks beneath. */
void frm_easel_text(const frm_easel *easel, frm_box box, const char *text, uint32_t rgb, bool halo);

#endif
