/* What gnuplot's PNG pictures still need, to be a print of known size or an animation. */
#ifndef FRM_FIGURE_RASTER_H
#define FRM_FIGURE_RASTER_H

#include "frm/buffer.h"

/* Appends the picture, with its resolution recorded. */
frm_status frm_png_with_resolution(frm_buffer *out, const char *png, size_t length, double dpi);

/* Appends a looping GIF of the pictures, which follow each other in `pngs` and have one size. Times
 * are in hundredths of a second. */
frm_status frm_gif_of_pngs(frm_buffer *out, const char *pngs, size_t length, int delay,
                           int last_delay);

#endif
