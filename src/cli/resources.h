/* The threads and the memory that the program may use. */
#ifndef FRM_CLI_RESOURCES_H
#define FRM_CLI_RESOURCES_H

#include "cli/arguments.h"

/* Call it first. It may start the program over, so that OpenBLAS has the threads that it should. */
void frm_settle_blas(int argc, char **argv);

/* From --max-memory, or else from the machine, its control group and `ulimit`. */
frm_status frm_limit_memory(frm_context *ctx, const frm_arguments *arguments);

/* From --threads, or else from the cores. Call it after frm_limit_memory. */
frm_status frm_choose_threads(frm_context *ctx, const frm_arguments *arguments);

/* Unless `ulimit` makes address space scarce. */
void frm_speed_up_allocation(void);

#endif
