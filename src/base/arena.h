/* Many small allocations that are freed together. */
#ifndef FRM_BASE_ARENA_H
#define FRM_BASE_ARENA_H

#include "base/context.h"

typedef struct {
    frm_context *ctx; /* set this, zero the rest */
    struct frm_arena_block *blocks;
    char *next;
    size_t room;
} frm_arena;

/* Zeroed memory, or NULL with the error set. */
void *frm_arena_take(frm_arena *arena, size_t count, size_t size);
/* A NUL-terminated copy of `length` bytes. */
char *frm_arena_text(frm_arena *arena, const char *text, size_t length);
void frm_arena_clear(frm_arena *arena);

#endif
