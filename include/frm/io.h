/* Files, tables and stored tensors. */
#ifndef FRM_IO_H
#define FRM_IO_H

#include "frm/buffer.h"
#include "frm/tensor.h"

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

/* NPY. Decoding takes any version, byte order and layout. Floats of up to four bytes become f32,
 * and other floats, integers and booleans f64. Encoding appends to `out`. */
bool frm_npy_recognize(const char *bytes, size_t length);
frm_tensor *frm_npy_decode(frm_context *ctx, const char *bytes, size_t length);
frm_status frm_npy_encode(frm_buffer *out, const frm_array *array);

typedef struct {
    const char *name;
    frm_tensor *tensor;
} frm_named_tensor;

typedef struct {
    frm_named_tensor *items;
    int count;
} frm_named_tensors;

/* safetensors, with the same types. Free a decoded set with frm_named_tensors_free. */
frm_status frm_safetensors_decode(frm_context *ctx, const char *bytes, size_t length,
                                  frm_named_tensors *set);
frm_status frm_safetensors_encode(frm_buffer *out, const frm_named_tensors *set);
void frm_named_tensors_free(frm_named_tensors *set);

#endif
