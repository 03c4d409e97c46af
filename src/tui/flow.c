#include "tui/flow.h"

#include "base/context.h"
#include "base/text.h"

#include <string.h>

enum { TAB_STOP = 8 };

/* Reads one character and returns its width at `column`. */
static int next_width(const char **text, const char *end, int column) {
    uint32_t code = frm_utf8_next(text, end);
    return code == '\t' ? TAB_STOP - column % TAB_STOP : frm_character_width(frm_printable(code));
}

/* Where the row that starts at `text` ends. It takes at least one character, or a newline. */
static const char *row_end(const char *text, const char *end, int width, bool prose) {
    const char *at = text, *gap = NULL;
    for (int used = 0; at < end && *at != '\n';) {
        const char *next = at;
        gap = *at == ' ' && at > text ? at : gap;
        used += next_width(&next, end, used);
        if (used > width && at > text)
            return prose && gap ? gap : at;
        at = next;
    }
    return at;
}

static void draw_row(frm_canvas *canvas, frm_box box, int y, const char *text, const char *end,
                     frm_ink ink) {
    for (int used = 0; text < end;) {
        const char *start = text;
        int width = next_width(&text, end, used);
        for (const char *next = text; next < end && next_width(&next, end, used) == 0;)
            text = next; /* combining marks go with their letter */
        char glyph[16] = {0};
        memcpy(glyph, start, FRM_MIN((size_t)(text - start), sizeof glyph - 1));
        frm_canvas_text(canvas, box.x + used, y, box.width - used, glyph, ink);
        used += width;
    }
}

int frm_flow(frm_canvas *canvas, frm_box box, int skip, const char *text, frm_ink ink, bool prose) {
    const char *end = text + strlen(text);
    for (int row = 0;; row++) {
        const char *stop = row_end(text, end, box.width, prose);
        if (canvas && row >= skip && row - skip < box.height)
            draw_row(canvas, box, box.y + row - skip, text, stop, ink);
        if (stop == end)
            return row + 1;
        text = stop + (*stop == '\n' || (prose && *stop == ' '));
    }
}

void frm_flow_locate(const char *text, size_t offset, int width, int *x, int *y) {
    const char *end = text + strlen(text), *target = text + offset;
    for (*y = 0;; ++*y) {
        const char *stop = row_end(text, end, width, false);
        if (target < stop || stop == end || (target == stop && *stop == '\n'))
            break;
        text = stop + (*stop == '\n');
    }
    for (*x = 0; text < target && text < end;)
        *x += next_width(&text, end, *x);
}
