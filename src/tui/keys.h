/* Bytes from the terminal, decoded into keys, mouse events and pastes. We decode them ourselves
 * because Readline needs the raw bytes that ncurses' keypad mode would swallow. */
#ifndef FRM_TUI_KEYS_H
#define FRM_TUI_KEYS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { FRM_EVENT_KEY, FRM_EVENT_MOUSE, FRM_EVENT_PASTE } frm_event_kind;

typedef struct {
    frm_event_kind kind;
    /* A key: the character itself, or "up", "shift-left", "enter", "ctrl-l" and so on; empty if
     * unknown. The mouse: "press", "drag", "release", "right-press", "wheel-up", "wheel-down". */
    char name[16];
    int x, y;          /* the mouse's cell, from 0 */
    const char *bytes; /* a key's raw bytes, or the pasted text; points into the input */
    size_t length;
} frm_event;

/* Decodes the first event and returns the bytes that it took, or 0 if more must come first. Once
 * `waited` is set, an unfinished sequence is taken as it is, so that a lone ESC is a key. */
size_t frm_decode_event(const char *input, size_t length, bool waited, frm_event *event);

bool frm_is_key(const frm_event *event, const char *name);

#endif
