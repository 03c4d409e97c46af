/* The threads and the memory that the program may use. */
#ifndef FRM_CLI_RESOURCES_H
#define FRM_CLI_RESOURCES_H

#include "cli/arguments.h"

/* From --max-memory, or else from the machine, its control group and `ulimit`. */
frm_status frm_limit_memory(frm_context *ctx, const frm_arguments *arguments);

void frm_keep_freed_memory(void);

#endif
