/* The calls to LAPACK and the C library that can take long. */
#ifndef FRM_TENSOR_ROUTINES_H
#define FRM_TENSOR_ROUTINES_H

#include "base/blind.h"

extern const frm_routine frm_routine_condition, frm_routine_solve, frm_routine_eigh;
extern const frm_routine frm_routine_qr, frm_routine_inversion, frm_routine_sort;
extern const frm_routine frm_routine_inverse_root;

#endif
