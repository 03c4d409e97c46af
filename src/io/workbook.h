/* An Excel workbook (ECMA-376): its sheets, and the rows of one of them as records. */
#ifndef FRM_IO_WORKBOOK_H
#define FRM_IO_WORKBOOK_H

#include "frm/table.h"
#include "io/stream.h"

typedef struct frm_workbook frm_workbook;

/* Whether a file that starts so is in one of the two containers that spreadsheets use. */
bool frm_may_be_workbook(const frm_buffer *start);
/* Reads the rest of the stream after `bytes`, which must outlast the workbook. */
frm_workbook *frm_workbook_open(frm_stream *stream, frm_buffer *bytes);
const frm_sheet_entry *frm_workbook_sheets(const frm_workbook *book, int *count);
frm_status frm_workbook_choose(frm_workbook *book, int index, frm_sheet_size *size);
/* The chosen sheet's rows are all as wide as its widest. Numeric cells get the mark `decimal`.
 * Returns the number of fields, or 0 below the last row. Rows are found fastest in order. */
int frm_workbook_row(frm_workbook *book, int64_t row, char decimal, frm_field *fields);
void frm_workbook_close(frm_workbook *book);

#endif
