/* Words in a picture. */
#include "figure/easel.h"

#include "base/context.h"
#include "base/text.h"

#include <string.h>

enum { MOST_LETTERS = 400, MOST_BYTES = 4 * MOST_LETTERS + 4 };
#define ELLIPSIS "\xE2\x80\xA6"
#define BASELINE 0.36 /* below the middle of a row, in font sizes: half a capital's height */

/* Cairo refuses these, and draws nothing more after them. */
static bool is_noncharacter(uint32_t code) {
    return (code >= 0xFDD0 && code <= 0xFDEF) || (code & 0xFFFE) == 0xFFFE;
}

/* Copies at most `most` printable letters and then an ellipsis, and returns how many it took. */
static int clean(char out[MOST_BYTES], const char *text, int most) {
    const char *end = text + strnlen(text, MOST_BYTES);
    int count = 0;
    for (; text < end && count < most; count++) {
        uint32_t code = frm_utf8_next(&text, end);
        code = code == '\n' || code == '\t' ? ' ' : frm_printable(code);
        out += frm_utf8_encode(is_noncharacter(code) ? FRM_REPLACEMENT : code, out);
    }
    const char *ending = *text ? ELLIPSIS : "";
    memcpy(out, ending, strlen(ending) + 1);
    return count;
}

static int advance(const frm_easel *easel, const char *clean_text) {
    cairo_text_extents_t extents;
    cairo_text_extents(easel->cairo, clean_text, &extents);
    return (int)ceil(extents.x_advance);
}

/* False if not even an ellipsis fits. */
static bool fit(const frm_easel *easel, char out[MOST_BYTES], const char *text, int room) {
    int too_many = clean(out, text, MOST_LETTERS), fitting = -1;
    if (advance(easel, out) <= room)
        return true;
    while (too_many - fitting > 1) {
        int middle = (fitting + too_many) / 2;
        clean(out, text, middle);
        if (advance(easel, out) <= room)
            fitting = middle;
        else
            too_many = middle;
    }
    clean(out, text, fitting);
    return fitting >= 0;
}

void frm_easel_font(const frm_easel *easel, bool bold) {
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY); /* no coloured fringes */
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_set_font_options(easel->cairo, options);
    cairo_font_options_destroy(options);
    cairo_select_font_face(easel->cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(easel->cairo, easel->style.font_size);
}

int frm_easel_text_width(void *easel, const char *text) {
    char line[MOST_BYTES];
    clean(line, text, MOST_LETTERS);
    return advance(easel, line);
}

void frm_easel_text(const frm_easel *easel, frm_box box, const char *text, uint32_t rgb,
                    bool halo) {
    char line[MOST_BYTES];
    if (!text || !fit(easel, line, text, box.width))
        return;
    cairo_t *cairo = easel->cairo;
    double baseline = round(box.y + box.height / 2.0 + BASELINE * easel->style.font_size);
    if (halo) {
        frm_easel_use(easel, easel->style.background, 0.6);
        int reach = (int)ceil(easel->unit);
        for (int i = 0; i < 9; i++) {
            int across = (i % 3 - 1) * reach, down = (i / 3 - 1) * reach;
            cairo_move_to(cairo, box.x + across, baseline + down);
            cairo_show_text(cairo, line);
        }
    }
    frm_easel_use(easel, rgb, 1);
    cairo_move_to(cairo, box.x, baseline);
    cairo_show_text(cairo, line);
    cairo_new_path(cairo);
}
