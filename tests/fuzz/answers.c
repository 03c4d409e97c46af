/* A terminal's answers about its pictures, cells and colours, mixed with keys. The first byte is
 * the size of the pieces in which they arrive. */
#include "fuzz.h"

#include "base/context.h"
#include "tui/probe.h"

#include <string.h>

/* Whether the bytes of `part` all occur in `whole`, in that order. */
static bool is_within(const char *part, size_t part_length, const char *whole, size_t length) {
    size_t found = 0;
    for (size_t i = 0; i < length && found < part_length; i++)
        found += whole[i] == part[found];
    return found == part_length;
}

void fuzz_answers(frm_context *ctx, const char *bytes, size_t length) {
    if (length < 1)
        return;
    size_t piece = 1 + (unsigned char)*bytes;
    const char *sent = bytes + 1;
    length--;
    frm_probe probe = {FRM_GRAPHICS_AUTO};
    frm_buffer typed = {.ctx = ctx};
    frm_probe_questions(&probe);
    for (size_t at = 0; at < length; at += piece) {
        frm_probe_hear(&probe, sent + at, FRM_MIN(piece, length - at), &typed);
        EXPECT(probe.held_length < FRM_LONGEST_ANSWER);
    }
    frm_buffer_append(&typed, probe.held, probe.held_length);
    EXPECT(is_within(frm_buffer_text(&typed), typed.length, sent, length));
    EXPECT(memchr(sent, '\033', length) || typed.length == length);

    frm_display display = frm_probe_display(&probe, -1);
    EXPECT(display.cell_width >= 1 && display.cell_width <= 256);
    EXPECT(display.cell_height >= 1 && display.cell_height <= 256);
    EXPECT(display.background <= 0xFFFFFF && display.foreground <= 0xFFFFFF);
    frm_buffer_free(&typed);
}
