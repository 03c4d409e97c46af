/* What the reader of rows needs of a table's file, beyond its records. */
#ifndef FRM_IO_CSV_H
#define FRM_IO_CSV_H

#include "base/context.h"
#include "frm/table.h"

frm_context *frm_csv_context(const frm_csv *csv);
/* The mark that a workbook's numeric cells are written with, until the next start. */
void frm_csv_set_decimal(frm_csv *csv, char decimal);
/* Puts "PATH: line N: " before the context's error. */
void frm_csv_locate_error(const frm_csv *csv, int64_t line);

#define frm_csv_fail(csv, line, ...)                                                               \
    (frm_set_error(frm_csv_context(csv), FRM_ERROR_FORMAT, __VA_ARGS__),                           \
     frm_csv_locate_error(csv, line), FRM_ERROR_FORMAT)

#endif
