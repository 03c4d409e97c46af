#ifndef FRM_FIGURE_CONTOUR_H
#define FRM_FIGURE_CONTOUR_H

#include "frm/figure.h"

typedef struct {
    double x, y;
} frm_point;

typedef void frm_segment_visitor(void *user, frm_point from, frm_point to);

/* Marching squares: visits each straight piece of a contour layer's lines. Grid cells with a
 * corner that is not finite are left out. */
void frm_trace_contours(const frm_layer *layer, frm_segment_visitor *visit, void *user);

#endif
