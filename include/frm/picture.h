/* A figure as pixels, drawn by Cairo. The first picture of a process also loads it, and its fonts.
 */
#ifndef FRM_PICTURE_H
#define FRM_PICTURE_H

#include "frm/figure.h"

enum { FRM_LARGEST_PICTURE = 8192 }; /* pixels along a side */

typedef struct {
    int width, height;               /* in pixels */
    uint32_t background, foreground; /* 0xRRGGBB */
    double font_size;                /* in pixels, from 4 to 400; lines and markers grow with it */
    bool titled;                     /* with the figure's title and note above it */
    bool bold;                       /* heavier lines and letters, for a projector */
} frm_picture_style;

/* Where an axis went: `min` is at pixel `start`, and `max` at pixel `end`. Pixels count from the
 * picture's top left corner, so the y axis starts at the larger number. */
typedef struct {
    int start, end; /* equal if the picture is too small for a plot */
    double min, max;
    bool log;
} frm_picture_axis;

typedef struct {
    int width, height;
    uint32_t *pixels; /* [height, width], from the top; 0xRRGGBB, under a top byte to ignore */
    frm_picture_axis x, y;
} frm_picture;

/* `picture` starts zeroed, and may be drawn on again. The figure has passed frm_figure_check. */
frm_status frm_picture_draw(frm_context *ctx, frm_picture *picture, const frm_figure *figure,
                            frm_picture_style style);
void frm_picture_free(frm_picture *picture);

/* The value at a pixel, and the pixel of a value (NaN if it has no place on the axis). The middle
 * of the first pixel is 0.5. Both carry on beyond the ends of the axis. */
double frm_picture_value(const frm_picture_axis *axis, double pixel);
double frm_picture_pixel(const frm_picture_axis *axis, double value);

/* The 0xRRGGBB that a colour has in this style: named colours suit the background. */
uint32_t frm_picture_color(const frm_picture_style *style, frm_color color);

#endif
