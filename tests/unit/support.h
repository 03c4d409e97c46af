/* What the unit tests share. */
#ifndef FRM_TESTS_SUPPORT_H
#define FRM_TESTS_SUPPORT_H

#include "frm/frm.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A test whose state is a fresh context, and which fails if it leaves memory in use there. */
#define CONTEXT_TEST(function)                                                                     \
    cmocka_unit_test_setup_teardown(function, open_context, close_context)

int open_context(void **state);
int close_context(void **state);

/* Elements uniform in (low, high), the same for the same seed. */
frm_tensor *random_tensor(frm_context *ctx, frm_dtype dtype, frm_shape shape, uint64_t seed,
                          double low, double high);

void assert_near(double actual, double expected, double tolerance);

#endif
