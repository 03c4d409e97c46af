/* Errors that point into a table's file. */
#ifndef FRM_IO_CSV_H
#define FRM_IO_CSV_H

#include "base/context.h"
#include "frm/table.h"

/* Sets the error "PATH: line N: ...". */
void frm_csv_set_error(const frm_csv *csv, int64_t line, const char *format, ...) FRM_PRINTF(3, 4);
#define frm_csv_fail(csv, line, ...) (frm_csv_set_error(csv, line, __VA_ARGS__), FRM_ERROR_FORMAT)

#endif
