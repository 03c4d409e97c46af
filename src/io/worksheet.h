/* The cells of one sheet of a workbook, as the text that a CSV file would hold. */
#ifndef FRM_IO_WORKSHEET_H
#define FRM_IO_WORKSHEET_H

#include "frm/table.h"
#include "io/archive.h"

typedef struct {
    uint32_t start, length;
} frm_text_span;

typedef struct {
    frm_text_span span;
    int32_t row;    /* from 1 */
    int16_t column; /* from 0 */
    bool is_number;
} frm_sheet_cell;

typedef struct {
    frm_archive *archive;
    bool counts_from_1904;
    bool asks_to_compute; /* the workbook wants its formulas computed when it is opened */
    frm_buffer styles;    /* frm_cell_style */
    frm_buffer text;      /* of the shared strings, and then of the other cells */
    frm_buffer strings;   /* frm_text_span: the shared ones */
    frm_buffer cells;     /* frm_sheet_cell: those that are not empty, in reading order */
    frm_sheet_size size;
} frm_worksheet;

frm_status frm_read_shared_strings(frm_worksheet *sheet, const char *part);
/* Replaces the cells. `name` is for messages. */
frm_status frm_read_worksheet(frm_worksheet *sheet, const char *part, const char *name);

#endif
