/* Pictures in the explorer's panes. The canvas marks their cells, ncurses leaves those alone, and
 * this sends the pixels that the studio draws for them. All of it runs on the screen's thread. */
#ifndef FRM_TUI_PICTURES_H
#define FRM_TUI_PICTURES_H

#include "tui/explorer.h"
#include "tui/probe.h"

/* Asks the open terminal, without waiting. `probe` must outlast the result. The other functions
 * also take NULL, for panes that only ever hold characters. */
frm_pictures *frm_pictures_start(frm_context *ctx, frm_probe *probe, int terminal);
void frm_pictures_stop(frm_pictures *pictures);

/* Frees a snapshot that has been replaced, as soon as the studio has finished with it. */
void frm_pictures_retire(frm_pictures *pictures, frm_view *view);
/* Before the screen is drawn: takes in what the terminal and the studio have said. */
void frm_pictures_prepare(frm_pictures *pictures, frm_explorer *explorer);
/* Marks the cells of `placed->inside`, and fills in its plot. False if it is to have characters. */
bool frm_pictures_place(frm_explorer *explorer, frm_placed_pane *placed);
/* After the canvas has been shown: sends what the terminal can take, and orders the next frame. */
void frm_pictures_show(frm_pictures *pictures, const frm_explorer *explorer);
/* The seconds after which to draw again although nothing has happened; infinite if never. */
double frm_pictures_patience(const frm_pictures *pictures);

#endif
