/* Records and fields of RFC 4180 text, exactly as written: nothing is trimmed or skipped. Lines
 * may end in LF, CRLF or CR. */
#ifndef FRM_IO_CSV_H
#define FRM_IO_CSV_H

#include "frm/buffer.h"

#include <stdint.h>

typedef struct {
    const char *next; /* NUL-terminated; the text is used up when this points at the NUL */
    char delimiter;
    int64_t line, next_line; /* where the current and the next record start, from 1 */
    int count;
    frm_buffer fields; /* `count` strings, each after the NUL of the one before */
} frm_csv;

frm_csv frm_csv_start(frm_context *ctx, const char *text, char delimiter);
/* Reads one record. The error for broken quoting starts with "line N:". */
frm_status frm_csv_next(frm_csv *csv);
void frm_csv_free(frm_csv *csv);

#endif
