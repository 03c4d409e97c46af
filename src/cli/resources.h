/* The threads and the memory that the program may use. */
#ifndef FRM_CLI_RESOURCES_H
#define FRM_CLI_RESOURCES_H

#include "cli/arguments.h"

/* Call it first: while the libraries load, the process is kept on one core. */
void frm_reveal_cores(char **argv);

/* From --max-memory, or else from the machine, its control group and `ulimit`. */
frm_status frm_limit_memory(frm_context *ctx, const frm_arguments *arguments);

/* From --threads, or else from the cores. Call it after frm_limit_memory. */
frm_status frm_choose_threads(frm_context *ctx, const frm_arguments *arguments);

/* Lua's collector frees tensors in bursts. By default glibc gives each burst back to the system,
 * and the next tensors fault its pages in again. */
void frm_keep_freed_memory(void);

#endif
