/* The shapes of markers in a picture. */
#include "figure/easel.h"

/* In hairlines, so that the solid ones look equally large. */
static const double radii[] = {
    [FRM_MARKER_DOT] = 1.8,      [FRM_MARKER_CIRCLE] = 4,    [FRM_MARKER_SQUARE] = 6,
    [FRM_MARKER_TRIANGLE] = 6.8, [FRM_MARKER_DIAMOND] = 6.2, [FRM_MARKER_PLUS] = 7,
    [FRM_MARKER_CROSS] = 6,      [FRM_MARKER_RING] = 7.5,
};
#define LARGEST_RADIUS 10.0 /* with the width of its line */
#define LINE_WIDTH 2.0
#define HALO_WIDTH 1.1

/* The corners are evenly spaced, and the first is `turn` of a circle clockwise from the top. */
static frm_point corner(frm_point centre, double radius, int index, int corners, double turn) {
    double angle = 2 * M_PI * (turn + (double)index / corners);
    return (frm_point){centre.x + radius * sin(angle), centre.y - radius * cos(angle)};
}

static void trace_polygon(cairo_t *cairo, frm_point centre, double radius, int corners,
                          double turn) {
    for (int i = 0; i < corners; i++) {
        frm_point at = corner(centre, radius, i, corners, turn);
        frm_cairo.line_to(cairo, at.x, at.y);
    }
    frm_cairo.close_path(cairo);
}

static void trace_spokes(cairo_t *cairo, frm_point centre, double radius, double turn) {
    for (int i = 0; i < 2; i++) {
        frm_point from = corner(centre, radius, i, 4, turn);
        frm_point to = corner(centre, radius, i + 2, 4, turn);
        frm_cairo.move_to(cairo, from.x, from.y);
        frm_cairo.line_to(cairo, to.x, to.y);
    }
}

static void trace(cairo_t *cairo, frm_point at, frm_marker marker, double unit) {
    double radius = radii[marker] * unit;
    frm_cairo.new_path(cairo);
    switch (marker) {
    case FRM_MARKER_SQUARE: trace_polygon(cairo, at, radius, 4, 0.125); break;
    case FRM_MARKER_TRIANGLE: trace_polygon(cairo, at, radius, 3, 0); break;
    case FRM_MARKER_DIAMOND: trace_polygon(cairo, at, radius, 4, 0); break;
    case FRM_MARKER_PLUS: trace_spokes(cairo, at, radius, 0); break;
    case FRM_MARKER_CROSS: trace_spokes(cairo, at, radius, 0.125); break;
    default: frm_cairo.arc(cairo, at.x, at.y, radius, 0, 2 * M_PI); break;
    }
}

static bool is_outline(frm_marker marker) {
    return marker == FRM_MARKER_PLUS || marker == FRM_MARKER_CROSS || marker == FRM_MARKER_RING;
}

static void ink(cairo_t *cairo, frm_marker marker, double unit) {
    frm_cairo.set_line_width(cairo, LINE_WIDTH * unit);
    if (is_outline(marker))
        frm_cairo.stroke(cairo);
    else
        frm_cairo.fill(cairo);
}

/* A rim of the background keeps it apart from what it covers. */
void frm_easel_marker(frm_easel *easel, frm_point at, frm_marker marker, double size,
                      uint32_t rgb) {
    cairo_t *cairo = easel->cairo;
    double unit = easel->unit * size;
    trace(cairo, at, marker, unit);
    if (marker != FRM_MARKER_DOT) {
        double width = 2 * HALO_WIDTH + (is_outline(marker) ? LINE_WIDTH : 0);
        frm_easel_use(easel, easel->style.background, 0.85);
        frm_cairo.set_line_width(cairo, width * unit);
        frm_cairo.stroke_preserve(cairo);
    }
    frm_easel_use(easel, rgb, 1);
    ink(cairo, marker, unit);
}

static void cut_stamp(frm_easel *easel, frm_marker marker, double size) {
    double unit = easel->unit * size;
    double radius = marker == FRM_MARKER_DOT ? radii[marker] : LARGEST_RADIUS;
    int side = 2 * (int)ceil(radius * unit) + 1;
    frm_cairo.surface_destroy(easel->stamp);
    easel->stamp = frm_cairo.image_surface_create(CAIRO_FORMAT_A8, side, side);
    easel->stamp_marker = marker;
    easel->stamp_size = size;
    cairo_t *cairo = frm_cairo.create(easel->stamp);
    trace(cairo, (frm_point){side / 2.0, side / 2.0}, marker, unit);
    ink(cairo, marker, unit);
    frm_cairo.destroy(cairo);
}

/* To the nearest pixel, and not where its colour already is. */
void frm_easel_stamp(frm_easel *easel, frm_point at, frm_marker marker, double size, uint32_t rgb) {
    const frm_picture *picture = easel->picture;
    int x = (int)fmin(at.x, picture->width - 1), y = (int)fmin(at.y, picture->height - 1);
    if ((picture->pixels[y * picture->width + x] & 0xFFFFFF) == rgb)
        return;
    if (!easel->stamp || easel->stamp_marker != marker || easel->stamp_size != size)
        cut_stamp(easel, marker, size);
    int reach = frm_cairo.image_surface_get_width(easel->stamp) / 2;
    frm_easel_use(easel, rgb, 1);
    frm_cairo.mask_surface(easel->cairo, easel->stamp, x - reach, y - reach);
}
