#include "base/arena.h"

#include <stdint.h>
#include <string.h>

enum { BLOCK_SIZE = 8192, GRAIN = _Alignof(max_align_t) };

struct frm_arena_block {
    _Alignas(max_align_t) struct frm_arena_block *previous;
};

void *frm_arena_take(frm_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        bytes = SIZE_MAX / 2; /* over any limit, so the allocation below reports it */
    bytes = (bytes / GRAIN + 1) * GRAIN;
    if (bytes > arena->room) {
        size_t room = FRM_MAX(bytes, (size_t)BLOCK_SIZE);
        struct frm_arena_block *block = frm_allocate_zeroed(arena->ctx, 1, sizeof *block + room);
        if (!block)
            return NULL;
        block->previous = arena->blocks;
        arena->blocks = block;
        arena->next = (char *)(block + 1);
        arena->room = room;
    }
    char *taken = arena->next;
    arena->next += bytes;
    arena->room -= bytes;
    return taken;
}

char *frm_arena_text(frm_arena *arena, const char *text, size_t length) {
    char *copy = frm_arena_take(arena, length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

void frm_arena_clear(frm_arena *arena) {
    while (arena->blocks) {
        struct frm_arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        frm_free(block);
    }
    arena->next = NULL;
    arena->room = 0;
}
