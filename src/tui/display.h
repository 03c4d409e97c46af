/* All that a terminal's picture depends on, apart from its figure and its cells. */
#ifndef FRM_TUI_DISPLAY_H
#define FRM_TUI_DISPLAY_H

#include "figure/canvas.h"
#include "tui/encode.h"
#include "tui/tui.h"

typedef struct {
    frm_graphics graphics; /* never FRM_GRAPHICS_AUTO */
    int cell_width, cell_height;
    uint32_t background, foreground;
    bool bold;
} frm_display;

bool frm_same_display(const frm_display *first, const frm_display *second);
/* For a picture of so many cells, with letters about as large as the terminal's. */
frm_picture_style frm_display_style(const frm_display *display, int columns, int rows);
/* The pixels of some of a picture's cells. */
frm_patch frm_display_patch(const frm_display *display, const frm_picture *picture, frm_box cells);

/* Appends the figure as a picture of so many cells, from the cursor's line down, for a terminal
 * that ncurses does not hold. The cursor ends on the line below. */
frm_status frm_display_print(frm_buffer *out, const frm_display *display, const frm_figure *figure,
                             frm_text_style size, int screen_rows);

#endif
