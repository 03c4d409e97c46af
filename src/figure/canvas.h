/* A grid of character cells. It holds printable Unicode only, so whatever shows it can trust it. */
#ifndef FRM_FIGURE_CANVAS_H
#define FRM_FIGURE_CANVAS_H

#include "frm/figure.h"

enum { FRM_BRAILLE = 0x2800 };

typedef struct {
    frm_color color;
    frm_color background; /* FRM_COLOR_TEXT for none */
    bool bold, dim, reverse;
} frm_ink;

typedef struct {
    uint32_t code;   /* 0 for the right half of a wide character */
    uint32_t accent; /* a combining mark, or 0 */
    frm_ink ink;
    bool faint; /* in a plot: a blank, or dots, that give way to stronger marks */
} frm_glyph;

typedef struct {
    int x, y, width, height;
} frm_box;

typedef struct {
    int width, height;
    frm_glyph *cells;
    bool plain;         /* it will be shown without colour or without Unicode */
    bool contrast;      /* in the high-contrast theme */
    frm_color backdrop; /* FRM_COLOR_RGB with the terminal's background, or 0 if that is unknown */
    frm_context *ctx;
} frm_canvas;

/* Sizes and blanks a canvas, which starts zeroed. */
frm_status frm_canvas_reset(frm_context *ctx, frm_canvas *canvas, int width, int height);
void frm_canvas_free(frm_canvas *canvas);

/* NULL outside the canvas. Drawing there does nothing. */
frm_glyph *frm_canvas_cell(const frm_canvas *canvas, int x, int y);
void frm_canvas_put(frm_canvas *canvas, int x, int y, uint32_t code, frm_ink ink);
void frm_canvas_fill(frm_canvas *canvas, frm_box box, uint32_t code, frm_ink ink);
/* One line of UTF-8, cut with an ellipsis at `room` cells. Returns the cells used. */
int frm_canvas_text(frm_canvas *canvas, int x, int y, int room, const char *text, frm_ink ink);

static inline bool frm_box_holds(frm_box box, int x, int y) {
    return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

static inline bool frm_same_box(frm_box first, frm_box second) {
    return first.x == second.x && first.y == second.y && first.width == second.width &&
           first.height == second.height;
}

/* ascii.c: the nearest ASCII character, for terminals without UTF-8. */
char frm_ascii_for(uint32_t code);

#endif
