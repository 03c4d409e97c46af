/* The few marks that every layer is made of. Cells and pixels each have a surface that makes them,
 * so a new kind of layer needs only its function in marks.c.
 *
 * Places are fractions of the plot's area, from its lower left corner. A surface is given only
 * finite places inside the area, and a bounded amount of ink. */
#ifndef FRM_FIGURE_SURFACE_H
#define FRM_FIGURE_SURFACE_H

#include "figure/canvas.h"
#include "figure/contour.h"
#include "figure/scale.h"

typedef enum {
    FRM_STROKE_LINE,
    FRM_STROKE_BACKGROUND,
    FRM_STROKE_THIN,
    FRM_STROKE_EDGE, /* of a shaded region, which may say enough by itself */
} frm_stroke_role;

typedef struct {
    frm_color color;
    frm_stroke_role role;
    bool dashed;
    frm_dash dash;
    double width; /* as a multiple of the usual */
} frm_pen;

/* In cells or pixels. */
typedef struct {
    frm_box area, point; /* the plot, and what a marker covers */
    int width, height;   /* of the words */
} frm_tag_room;

typedef struct frm_surface frm_surface;
struct frm_surface {
    frm_context *ctx;
    frm_ruler x, y;
    int width, height; /* in the dots that lines are made of */
    int columns, rows; /* in the samples that regions are made of */
    int marker_gap;    /* the least dots between the markers of a line */
    int cap;           /* the dots that an error bar's ends reach to each side */
    bool few_colors;   /* only grey has enough tints for several levels */

    /* Segments come between a pen_down, which may refuse them, and a pen_up. */
    bool (*pen_down)(frm_surface *surface, frm_pen pen);
    void (*segment)(frm_surface *surface, frm_point from, frm_point to);
    void (*pen_up)(frm_surface *surface);
    /* The least mark, for what is too crowded to draw in full. */
    void (*speck)(frm_surface *surface, frm_point at, frm_color color);
    void (*marker)(frm_surface *surface, frm_point at, frm_marker marker, frm_color color,
                   const frm_layer *layer);
    void (*arrowhead)(frm_surface *surface, frm_point from, frm_point to, frm_pen pen);
    /* Samples count from the top left corner. */
    void (*shade)(frm_surface *surface, frm_box samples, frm_color color, double opacity);
    void (*text)(frm_surface *surface, frm_point at, const frm_layer *layer);

    frm_tag_room (*tag_room)(frm_surface *surface, frm_point at, const char *words);
    /* About the share of the box that marks cover, or infinity if they must not be covered. */
    double (*clutter)(frm_surface *surface, frm_box box);
    void (*tag)(frm_surface *surface, frm_box box, const frm_layer *layer);
};

static inline frm_point frm_surface_place(const frm_surface *surface, double x, double y) {
    return (frm_point){frm_ruler_fraction(&surface->x, x), frm_ruler_fraction(&surface->y, y)};
}

/* The same for the end of a band or an error bar. If that is 0 or less on a log axis, it lies
 * beyond the plot's edge. */
static inline frm_point frm_surface_reach(const frm_surface *surface, double x, double y) {
    frm_point at = frm_surface_place(surface, x, y);
    return (frm_point){surface->x.log && x <= 0 ? -1 : at.x, surface->y.log && y <= 0 ? -1 : at.y};
}

static inline bool frm_place_inside(frm_point at) {
    return at.x >= 0 && at.x <= 1 && at.y >= 0 && at.y <= 1;
}

/* Which of `count` equal parts holds the fraction, or is nearest to it. */
static inline int frm_among(double fraction, int count) {
    double part = fraction * count;
    return part >= count ? count - 1 : part > 0 ? (int)part : 0;
}

/* A layer's `width` or `size`, of which 0 stands for 1. */
static inline double frm_multiple(double given) {
    const double most = 20;
    return given > 0 ? fmin(given, most) : 1;
}

/* Where a text of that width starts, to stand at `x`. */
static inline int frm_text_start(int x, int width, frm_text_align align) {
    int start = x - (align == FRM_ALIGN_RIGHT ? width : align == FRM_ALIGN_CENTER ? width / 2 : 0);
    return start < 0 ? 0 : start > x ? x : start;
}

/* marks.c. `index` staggers the markers of lines that run close together. */
frm_status frm_draw_layer(frm_surface *surface, const frm_layer *layer, int index);

/* All the layers, or with `brief` those that are no details, and then their tags. */
frm_status frm_draw_layers(frm_surface *surface, const frm_figure *figure, bool brief);

/* tags.c */
void frm_draw_tag(frm_surface *surface, const frm_layer *layer);

/* strokes.c */
typedef struct {
    frm_surface *surface;
    /* Given each visible piece, if set. Otherwise the pieces are drawn, with the pen that is down.
     */
    void (*visit)(void *user, frm_point from, frm_point to, double start, double length);
    void *user;
    frm_color color; /* of that pen */
    double length;   /* so far, in dots */
    size_t pieces;
} frm_path;

/* Cuts a segment to the plot's area. False if nothing is left. */
bool frm_clip(frm_point *a, frm_point *b);
/* Adds the visible part of a segment, whose ends may be anywhere or NaN. Once a path has covered
 * the plot several times over, only the ends of its further pieces are drawn. */
void frm_path_segment(frm_path *path, frm_point from, frm_point to);
/* Adds a curve, thinned to what the surface can show. */
void frm_path_curve(frm_path *path, const frm_numbers *x, const frm_numbers *y);

/* regions.c */
frm_status frm_shade_band(frm_surface *surface, const frm_layer *layer);
frm_status frm_shade_bars(frm_surface *surface, const frm_layer *layer);

/* grids.c */
frm_status frm_shade_contours(frm_surface *surface, const frm_layer *layer);
frm_status frm_shade_image(frm_surface *surface, const frm_layer *layer);

#endif
