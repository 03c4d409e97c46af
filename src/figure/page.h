/* Where the panels of an exported picture go, with their titles, axes and legends. Lengths are in
 * ems, from the page's top left corner, so a layout is the same in every format. */
#ifndef FRM_FIGURE_PAGE_H
#define FRM_FIGURE_PAGE_H

#include "figure/scale.h"

#define FRM_LINE_HEIGHT 1.3
#define FRM_TITLE_SIZE 1.2   /* of the page's title */
#define FRM_SAMPLE_WIDTH 3.0 /* in a legend, with the gap before the label */
#define FRM_SCREEN_DPI 96.0
#define FRM_POINTS_PER_INCH 72.0

enum { FRM_MOST_TITLE_LINES = 3, FRM_MOST_ENTRIES = 48 };

typedef struct {
    double left, right, top, bottom;
} frm_edges;

typedef struct {
    int count;
    size_t starts[FRM_MOST_TITLE_LINES], lengths[FRM_MOST_TITLE_LINES];
    double width;
} frm_wrapping;

typedef struct {
    int layer;   /* or -1, for the entry that counts those left out */
    double x, y; /* where its sample starts, from the legend's corner */
} frm_legend_entry;

typedef struct {
    frm_legend_entry entries[FRM_MOST_ENTRIES];
    int count, left_out;
    double x, y, width, height;
    bool inside; /* it covers some of the plot */
} frm_page_legend;

typedef struct {
    const frm_figure *figure;
    frm_scale x, y;
    frm_ticks x_ticks, y_ticks;
    bool slanted; /* the x axis's names do not fit side by side */
    frm_buffer heading;
    frm_wrapping heading_lines;
    frm_page_legend legend;
    frm_edges cell, margins, area;
    double x_name_y, y_name_x; /* the middles of the axes' names */
} frm_panel;

/* One page, or the frames of an animation, in which each panel's axes then stand still. */
typedef struct {
    frm_page page; /* with nothing left to choose */
    double width, height;
    int count, frames;
    const char *const *titles; /* one for each frame; any may be NULL */
    frm_panel *panels;         /* [frames, count] */
} frm_layout;

typedef enum { FRM_PAGE_STILL, FRM_PAGE_MOVING } frm_page_use;

/* Fills in what `page` leaves open, and refuses one that cannot hold so many panels. */
frm_status frm_page_settle(frm_context *ctx, frm_page *page, int count, frm_page_use use);

/* `layout` has its settled page, count, frames and titles. Free it even after a failure. */
frm_status frm_layout_arrange(frm_context *ctx, frm_layout *layout, const frm_figure *figures);
void frm_layout_free(frm_layout *layout);

/* page_text.c. Widths are estimates for DejaVu Sans, and most other fonts are narrower. */
double frm_page_text_width(const char *text);
/* Breaks at spaces. The last line that is allowed takes all the rest. */
frm_wrapping frm_page_wrap(const char *text, double width);
/* Sets the entries side by side as far as `width` allows, in rows that fit in `height`. */
void frm_page_legend_fill(frm_page_legend *legend, const frm_figure *figure, double width,
                          double height);

#endif
