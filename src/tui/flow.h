/* Text broken into rows. */
#ifndef FRM_TUI_FLOW_H
#define FRM_TUI_FLOW_H

#include "figure/canvas.h"

/* Draws `text` in rows of box.width cells, with its first row `skip` rows above the box, and
 * only what falls inside the box. Prose breaks between words. A NULL canvas only measures.
 * Returns the number of rows. */
int frm_flow(frm_canvas *canvas, frm_box box, int skip, const char *text, frm_ink ink, bool prose);

/* The cell, relative to the first, at which the byte `offset` falls when not flowed as prose. */
void frm_flow_locate(const char *text, size_t offset, int width, int *x, int *y);

#endif
