/* How colours and markers look, on screen and in gnuplot. */
#ifndef FRM_FIGURE_STYLE_H
#define FRM_FIGURE_STYLE_H

#include "figure/scale.h"
#include "frm/figure.h"

enum { FRM_NAMED_COLORS = FRM_COLOR_SERIES + FRM_SERIES_COLORS, FRM_MARKERS = FRM_MARKER_RING + 1 };

#define FRM_BAND_OPACITY 0.15
#define FRM_BAR_OPACITY 0.8

typedef struct {
    const char *name;   /* NULL for the series colours */
    uint32_t rgb;       /* on white paper */
    uint32_t on_dark;   /* in a picture with a dark background */
    short xterm, basic; /* among 256 and 8 terminal colours; -1 is the terminal's own */
    short strong;       /* among 256, for the high-contrast theme, whose background is white */
    frm_marker marker;  /* what a method is known by without colour */
} frm_color_style;

typedef struct {
    const char *name;
    uint32_t glyph;
    int gnuplot_type;
    double gnuplot_size;
} frm_marker_style;

extern const frm_color_style frm_color_styles[FRM_NAMED_COLORS];
extern const frm_marker_style frm_marker_styles[FRM_MARKERS];

/* Any number picks one of the series colours. */
frm_color frm_series_color(double index);
uint32_t frm_color_rgb(frm_color color);
/* Among 256 terminal colours. */
int frm_color_xterm(frm_color color);

/* Squared, between two 0xRRGGBB. */
int frm_color_distance(uint32_t a, uint32_t b);
/* From 0 for black to 1 for white. */
double frm_brightness(uint32_t rgb);

static inline bool frm_is_dark(uint32_t rgb) {
    return frm_brightness(rgb) < 0.5;
}

/* `over` laid on `under`, both 0xRRGGBB. */
static inline uint32_t frm_blend(uint32_t under, uint32_t over, double opacity) {
    uint32_t part = (uint32_t)(opacity * 256 + 0.5), rest = 256 - part;
    uint32_t red_and_blue = (over & 0xFF00FF) * part + (under & 0xFF00FF) * rest + 0x800080;
    uint32_t green = (over & 0xFF00) * part + (under & 0xFF00) * rest + 0x8000;
    return (red_and_blue >> 8 & 0xFF00FF) | (green >> 8 & 0xFF00);
}

typedef struct {
    double shade; /* from 0 to 1; NaN for a hole, whose colour is white */
    uint32_t rgb;
} frm_pixel;

/* The colour of a heat map, from 0 to 1. */
uint32_t frm_heat_rgb(double fraction);
/* `range` is that of the image's values, which a heat map spans. */
frm_pixel frm_image_pixel(const frm_layer *layer, const frm_scale *range, size_t index);
/* The marker of a points layer: its own, or one that suits their number. */
frm_marker frm_points_marker(const frm_layer *layer);

#endif
