/* A figure is plain data. Characters, pixels and gnuplot are three renderers of it. */
#ifndef FRM_FIGURE_H
#define FRM_FIGURE_H

#include "frm/buffer.h"

#include <stdint.h>

/* One of these names, FRM_COLOR_SERIES plus an index, or FRM_COLOR_RGB | 0xRRGGBB. */
typedef uint32_t frm_color;
enum {
    FRM_COLOR_TEXT,
    FRM_COLOR_DIM,
    FRM_COLOR_ERM,
    FRM_COLOR_FRM,
    FRM_COLOR_ADAPTIVE,
    FRM_COLOR_ACCENT,
    FRM_COLOR_ERROR,
    FRM_COLOR_SERIES,
    FRM_SERIES_COLORS = 8,
    FRM_COLOR_RGB = 1 << 24,
};

typedef enum {
    FRM_MARKER_NONE,
    FRM_MARKER_DOT,
    FRM_MARKER_CIRCLE,
    FRM_MARKER_SQUARE,
    FRM_MARKER_TRIANGLE,
    FRM_MARKER_DIAMOND,
    FRM_MARKER_PLUS,
    FRM_MARKER_CROSS,
    FRM_MARKER_RING,
} frm_marker;

typedef enum {
    FRM_LAYER_LINE,    /* through (x, y); a NaN leaves a gap */
    FRM_LAYER_POINTS,  /* at (x, y) */
    FRM_LAYER_BAND,    /* from y up to z, along x */
    FRM_LAYER_BARS,    /* from zero to y, centred on x */
    FRM_LAYER_CONTOUR, /* of z [y.count, x.count], at `levels` */
    FRM_LAYER_IMAGE,   /* z [y.count, x.count] as heat, or [..., 3] as RGB; on an even grid */
    FRM_LAYER_TEXT,    /* `text`, starting at (x, y) */
    /* `text`, broken into lines. A figure that has one has only these, and no axes. */
    FRM_LAYER_PARAGRAPH,
} frm_layer_kind;

/* The pattern of a line that is `dashed`. */
typedef enum { FRM_DASH_DASHES, FRM_DASH_DOTS, FRM_DASH_DASHES_AND_DOTS } frm_dash;

/* Which part of a text stands at its (x, y). */
typedef enum { FRM_ALIGN_LEFT, FRM_ALIGN_CENTER, FRM_ALIGN_RIGHT } frm_text_align;

/* The corners are inside the axes. A renderer that is short of room may choose another place. */
typedef enum {
    FRM_LEGEND_AUTO,
    FRM_LEGEND_NONE,
    FRM_LEGEND_BELOW,
    FRM_LEGEND_RIGHT,
    FRM_LEGEND_TOP_LEFT,
    FRM_LEGEND_TOP_RIGHT,
    FRM_LEGEND_BOTTOM_LEFT,
    FRM_LEGEND_BOTTOM_RIGHT,
} frm_legend_place;

typedef struct {
    const double *values;
    size_t count;
} frm_numbers;

typedef struct {
    frm_layer_kind kind;
    frm_numbers x, y, z, levels;
    frm_numbers series; /* points: an index into the series colours for each, or empty */
    const char *label;  /* in the legend, or NULL */
    const char *text;
    frm_color color;
    frm_marker marker;
    bool dashed;
    bool background; /* drawn thin, and left out when ranges are chosen */
    frm_dash dash;
    double width; /* of lines, as a multiple of the usual; 0 is 1 */
    double size;  /* of markers and text, likewise */
    /* Error bars of a line, points or bars: where each one ends. Each pair may be empty. */
    frm_numbers y_low, y_high, x_low, x_high;
    bool arrow; /* a line ends in an arrowhead */
    frm_text_align align;
    bool
        filled; /* a contour is shaded where z is below each level, so most deeply in its valleys */
    bool detail;     /* left out of a small plot of characters */
    const char *tag; /* or NULL: on screen, words beside the last point of a line or points */
} frm_layer;

typedef struct {
    const char *label; /* or NULL */
    double min, max;   /* NaN: fit the data */
    bool log;
    const char *const *names; /* or NULL: shown at 1, 2 and so on, in place of numbers */
    int name_count;           /* up to 24 are shown, and 31 bytes of each */
    /* If least < most, what the quantity can be at all. A fitted range stays within that. */
    double least, most;
} frm_axis;

/* Later layers cover earlier ones. Text is UTF-8, and is never interpreted. */
typedef struct {
    const char *title, *note; /* or NULL */
    frm_axis x, y;
    const frm_layer *layers;
    int layer_count;
    frm_legend_place legend;
} frm_figure;

/* Checks that each layer's lengths agree. The renderers rely on it. */
frm_status frm_figure_check(frm_context *ctx, const frm_figure *figure);

typedef enum { FRM_PNG, FRM_SVG, FRM_PDF } frm_format;

/* Appends a self-contained gnuplot script that draws the figures as panels, under `title` (or
 * NULL), into the file `output` (or NULL, for standard output). */
frm_status frm_gnuplot_script(frm_buffer *script, const frm_figure *figures, int count,
                              const char *title, frm_format format, const char *output);

/* A zero or NULL leaves that choice to the renderer. */
typedef struct {
    double width, height; /* in inches; with only one, the picture keeps its usual shape */
    double dpi;           /* of a PNG; usually 96 */
    double font_size;     /* in points; lines and markers grow with it */
    const char *font;     /* a family */
    int columns;          /* of panels */
} frm_page;

/* The same, on a page of the caller's choosing. */
frm_status frm_gnuplot_page(frm_buffer *script, const frm_figure *figures, int count,
                            const char *title, frm_format format, const char *output,
                            frm_page page);

/* A script for an animated GIF on standard output: `frames` pictures of `count` panels each.
 * gnuplot's GIFs have no dashes. */
frm_status frm_gnuplot_animation(frm_buffer *script, const frm_figure *figures, int count,
                                 int frames, const char *const *titles);

typedef struct {
    int width, height; /* in characters */
    bool unicode, color;
} frm_text_style;

/* Appends the figure as lines for a terminal. */
frm_status frm_figure_print(frm_buffer *out, const frm_figure *figure, frm_text_style style);

#endif
