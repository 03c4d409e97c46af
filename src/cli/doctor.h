#ifndef FRM_CLI_DOCTOR_H
#define FRM_CLI_DOCTOR_H

#include "frm/context.h"

/* Prints what frmlab runs on. `root` is the Lua library's folder, or NULL if none was found. */
void frm_doctor(frm_context *ctx, const char *root);

#endif
