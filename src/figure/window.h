/* A gnuplot that shows figures in a window, and answers when it has drawn them. It is given them
 * as one picture, because its own multiplot repaints the window after each panel, and flickers. */
#ifndef FRM_FIGURE_WINDOW_H
#define FRM_FIGURE_WINDOW_H

#include "frm/figure.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    const frm_figure *figures;
    int count;
    const char *title;
    bool bold;
} frm_window_content;

typedef struct {
    frm_context *ctx;
    pid_t pid;   /* 0 once it has ended */
    int channel; /* a socket: its input, output and errors */
    int file;    /* the temporary one that holds the latest picture */
    char path[PATH_MAX];
    const char *terminal;
    int width, height;   /* in pixels, as last heard */
    bool stale;          /* the picture may no longer fit the window */
    bool dismissed;      /* the user has closed the window */
    frm_buffer heard;    /* what is not yet a whole line */
    char complaint[256]; /* the latest line that was no answer */
    int answers;
} frm_window;

/* Starts gnuplot without waiting for it. Free the window even after a failure. */
frm_status frm_window_start(frm_context *ctx, frm_window *window);

/* These wait for gnuplot. They fail once it has gone or the window is dismissed, or after
 * frm_window_hang_up. */
frm_status frm_window_set_up(frm_window *window);
frm_status frm_window_draw(frm_window *window, frm_window_content content);
/* Takes what gnuplot has said unasked; for when `channel` is readable. */
frm_status frm_window_listen(frm_window *window);

/* Safe from any thread, until frm_window_free. */
void frm_window_hang_up(frm_window *window);
/* Waits a moment for gnuplot to leave, and then kills it and any child, and removes the file. */
void frm_window_end(frm_window *window);
void frm_window_free(frm_window *window);

#endif
