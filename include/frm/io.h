/* Files and tables. */
#ifndef FRM_IO_H
#define FRM_IO_H

#include "frm/buffer.h"

#include <stdint.h>

/* Appends the file's bytes to `out`, unpacked if it is gzipped. "-" is standard input. */
frm_status frm_read_file(const char *path, frm_buffer *out);
/* Writes beside `path` and renames, so a failure leaves any earlier file whole. */
frm_status frm_write_file(frm_context *ctx, const char *path, const void *bytes, size_t length);
/* As mkdir -p. */
frm_status frm_make_directory(frm_context *ctx, const char *path);

typedef struct {
    const char *name;
    double *values;    /* NaN where a cell is missing or is not a number */
    int64_t numbers;   /* cells that hold one */
    int64_t text_line; /* the first cell that is neither a number nor missing; 0 if none */
    const char *text;
} frm_column;

typedef struct {
    int64_t rows;
    int column_count;
    frm_column *columns;
    int64_t *lines; /* where each row starts in the file, from 1 */
    char delimiter;
} frm_table;

/* Reads delimited text with a header row; docs/tables.md lists the forms. */
frm_table *frm_table_read(frm_context *ctx, const char *path);
void frm_table_free(frm_table *table);

#endif
