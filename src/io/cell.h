/* What one cell of a table holds. */
#ifndef FRM_IO_CELL_H
#define FRM_IO_CELL_H

typedef enum { FRM_CELL_NUMBER, FRM_CELL_MISSING, FRM_CELL_TEXT } frm_cell_kind;

/* Cuts white space from both ends, in place. */
char *frm_cell_trim(char *cell);
/* `cell` is trimmed. Only finite decimal numbers count as numbers. */
frm_cell_kind frm_cell_parse(const char *cell, char decimal_mark, double *value);

#endif
