/* The libFuzzer targets. Each takes any bytes, and aborts if a promise is broken. */
#ifndef FRM_TESTS_FUZZ_H
#define FRM_TESTS_FUZZ_H

#include "frm/frm.h"

#define EXPECT(condition) ((condition) ? (void)0 : fuzz_fail(#condition))
_Noreturn void fuzz_fail(const char *problem);

/* binary.c */
void fuzz_idx(frm_context *ctx, const char *bytes, size_t length);
void fuzz_cifar(frm_context *ctx, const char *bytes, size_t length);
void fuzz_npy(frm_context *ctx, const char *bytes, size_t length);
void fuzz_npz(frm_context *ctx, const char *bytes, size_t length);
void fuzz_safetensors(frm_context *ctx, const char *bytes, size_t length);

/* answers.c */
void fuzz_answers(frm_context *ctx, const char *bytes, size_t length);

/* keys.c */
void fuzz_keys(frm_context *ctx, const char *bytes, size_t length);

/* scripted.c: calls the function `name` of targets.lua. */
void fuzz_in_lua(frm_context *ctx, const char *name, const char *bytes, size_t length);

/* mutate.c: changes one value in a JSON text. Returns the new length, or 0 if it cannot. */
size_t fuzz_mutate_json(char *text, size_t length, size_t capacity, unsigned seed);

#endif
