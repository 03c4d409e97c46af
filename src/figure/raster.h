/* The files of pixels that go to gnuplot and come from it. */
#ifndef FRM_FIGURE_RASTER_H
#define FRM_FIGURE_RASTER_H

#include "frm/buffer.h"

#include <stdint.h>

/* Appends 0xRRGGBB pixels as a PNG without compression, which would cost more than the drawing. */
frm_status frm_png_of_pixels(frm_buffer *out, const uint32_t *pixels, int width, int height);

/* Appends the picture, with its resolution recorded. */
frm_status frm_png_with_resolution(frm_buffer *out, const char *png, size_t length, double dpi);

/* Appends a looping GIF of the pictures, which follow each other in `pngs` and have one size. Times
 * are in hundredths of a second. */
frm_status frm_gif_of_pngs(frm_buffer *out, const char *pngs, size_t length, int delay,
                           int last_delay);

#endif
