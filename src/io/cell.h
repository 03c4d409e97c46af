/* What one cell of a table holds. */
#ifndef FRM_IO_CELL_H
#define FRM_IO_CELL_H

#include "frm/table.h"

#include <string.h>

static inline bool frm_same_field(frm_field a, frm_field b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static inline bool frm_is_number(frm_cell_kind kind) {
    return kind < FRM_CELL_OTHER_MARK;
}

/* Without white space, visible or not, at either end. */
frm_field frm_cell_trim(frm_field field);
/* Whether the user named the cell's text or value as a missing one. */
bool frm_cell_is_declared_missing(const frm_cell *cell, const frm_notation *notation);
/* "None" names a category, though among numbers it is a missing value. */
bool frm_cell_is_none(const frm_cell *cell);

#endif
