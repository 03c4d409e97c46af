/* Dates and times as ISO 8601 writes them. */
#ifndef FRM_IO_DATE_H
#define FRM_IO_DATE_H

#include "frm/table.h"

/* Reads 2024-03, 2024-03-31 or 2024-03-31T14:00:00.5+01:00 as days since the start of 1970. A time
 * without a zone counts as UTC. */
bool frm_read_date(frm_field text, double *days);

#endif
