/* How a workbook's numbers are written. A style matters only where it changes what a number means:
 * 45382 may be a date, and 42 the code 0042. Rounding, currencies and percent signs are passed
 * over, so the stored value comes through whole. */
#ifndef FRM_IO_CELL_STYLE_H
#define FRM_IO_CELL_STYLE_H

#include "io/archive.h"

typedef struct {
    enum { FRM_STYLE_NUMBER, FRM_STYLE_DATE, FRM_STYLE_CLOCK, FRM_STYLE_DURATION } kind;
    int least_digits;
} frm_cell_style;

enum { FRM_STYLED_SIZE = 48 };

/* Appends a frm_cell_style for each of the part's cell styles. */
frm_status frm_read_cell_styles(frm_archive *archive, const char *part, frm_buffer *styles);
/* `stored` is the text of a numeric cell. Returns it, or `room` with a better spelling. */
const char *frm_styled_number(const char *stored, frm_cell_style style, bool counts_from_1904,
                              char room[FRM_STYLED_SIZE]);

#endif
