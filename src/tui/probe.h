/* Asking a terminal whether it shows pictures, and telling its answers from keys. */
#ifndef FRM_TUI_PROBE_H
#define FRM_TUI_PROBE_H

#include "tui/display.h"

/* Every terminal answers this, and answers in order: so it also tells how far one has read. */
#define FRM_ASK_ATTRIBUTES "\033[c"
/* An answer that takes longer is no longer waited for. */
#define FRM_ANSWER_SECONDS 2.0

enum { FRM_LONGEST_ANSWER = 256 };

typedef struct {
    frm_graphics wanted;
    int unanswered; /* requests for the attributes */
    double asked_at, answered_at;
    double answer_gap; /* the seconds between the last two answers to them */
    bool answered, kitty, sixel, knows_background, knows_foreground;
    bool refocused; /* the window has gained the focus; whoever acts on that clears it */
    int sixel_colors, cell_width, cell_height; /* 0 until the terminal says */
    uint32_t background, foreground;
    char held[FRM_LONGEST_ANSWER + 1];
    size_t held_length;
    double heard_at;
} frm_probe;

/* Why the terminal is left to draw characters without being asked; NULL if it is to be asked. */
const char *frm_probe_obstacle(const frm_probe *probe);
/* The bytes to send, which are counted as sent. Some terminals show a part of them as text. */
const char *frm_probe_questions(frm_probe *probe);
/* Counts one FRM_ASK_ATTRIBUTES that the caller sends. */
void frm_probe_expect(frm_probe *probe);
/* For how long an answer is still worth waiting for; 0 if none is. */
double frm_probe_seconds_left(const frm_probe *probe);

/* Takes bytes from the terminal, notes the answers among them, and appends the rest to `typed`.
 * What may be the start of an answer is held back: call again, with no bytes, while any are. */
void frm_probe_hear(frm_probe *probe, const char *bytes, size_t length, frm_buffer *typed);
/* Appends an Escape that is held back, if the byte that comes next shows that it was a key. */
bool frm_probe_release_escape(frm_probe *probe, char next, frm_buffer *typed);
/* Reads until all is answered or the time is up. Keys that come meanwhile are left in `typed`. */
void frm_probe_await(frm_probe *probe, int keys, frm_buffer *typed);
/* Asks and awaits, on standard input and output, while ncurses does not hold them. */
void frm_probe_now(frm_probe *probe, frm_buffer *typed);

/* What to draw with, on what is known so far. `terminal` is its descriptor. */
frm_display frm_probe_display(const frm_probe *probe, int terminal);

#endif
