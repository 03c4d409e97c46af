/* A child program, fed from memory and read without blocking. No shell is involved. */
#ifndef FRM_IO_PROCESS_H
#define FRM_IO_PROCESS_H

#include "frm/buffer.h"

#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 once it has ended */
    int pipes[2];
    frm_buffer output, errors;
    int exit_status; /* 128 + the signal, if one killed it */
} frm_process;

/* Looks for arguments[0] on PATH. Free the process even after a failure. */
frm_status frm_process_start(frm_context *ctx, frm_process *process, char *const *arguments,
                             const char *input, size_t length);
/* Collects output for up to `milliseconds`. True once the program has ended. */
bool frm_process_poll(frm_process *process, int milliseconds);
/* Lets this process go first when both want the processor. */
void frm_process_lower_priority(const frm_process *process);
/* Kills the program if it still runs. */
void frm_process_free(frm_process *process);

#endif
