/* What one cell of a table holds. */
#ifndef FRM_IO_CELL_H
#define FRM_IO_CELL_H

#include "frm/table.h"

static inline bool frm_is_number(frm_cell_kind kind) {
    return kind < FRM_CELL_OTHER_MARK;
}

/* Without white space, visible or not, at either end. */
frm_field frm_cell_trim(frm_field field);
/* Whether the cell can name a category. "None" can, though among numbers it is a missing value. */
bool frm_cell_is_label(const frm_cell *cell, const frm_notation *notation);

#endif
