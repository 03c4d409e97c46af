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

/* A filled contour is shaded below `count` of its levels, `stride` apart, each adding `opacity`. */
typedef struct {
    size_t count, stride;
    double opacity;
} frm_shades;

frm_shades frm_shades_of(const frm_layer *layer);

typedef void frm_point_visitor(void *user, frm_point at);

/* outline.c. Visits the corners of one polygon that covers where z is below the level. Its islands
 * and holes are joined to the first by ways there and back, which cover nothing. */
frm_status frm_trace_region(frm_context *ctx, const frm_layer *layer, double level,
                            frm_point_visitor *visit, void *user);

#endif
