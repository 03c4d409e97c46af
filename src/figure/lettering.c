/* Words in a picture. */
#include "figure/easel.h"

#include "base/context.h"
#include "base/text.h"

#include <string.h>

enum { MOST_LETTERS = 400, MOST_BYTES = 4 * MOST_LETTERS + 4 };
#define ELLIPSIS "\xE2\x80\xA6"
#define LARGEST_LETTERS 600.0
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
    frm_cairo.text_extents(easel->cairo, clean_text, &extents);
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

void frm_easel_font(frm_easel *easel, double size, bool bold) {
    easel->font_size = fmin(easel->style.font_size * size, LARGEST_LETTERS);
    cairo_font_options_t *options = frm_cairo.font_options_create();
    frm_cairo.font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY); /* no coloured fringes */
    frm_cairo.font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    frm_cairo.set_font_options(easel->cairo, options);
    frm_cairo.font_options_destroy(options);
    frm_cairo.select_font_face(easel->cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                               bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    frm_cairo.set_font_size(easel->cairo, easel->font_size);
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
    double baseline = round(box.y + box.height / 2.0 + BASELINE * easel->font_size);
    if (halo) {
        frm_easel_use(easel, easel->style.background, 0.6);
        int reach = (int)ceil(easel->unit);
        for (int i = 0; i < 9; i++) {
            int across = (i % 3 - 1) * reach, down = (i / 3 - 1) * reach;
            frm_cairo.move_to(cairo, box.x + across, baseline + down);
            frm_cairo.show_text(cairo, line);
        }
    }
    frm_easel_use(easel, rgb, 1);
    frm_cairo.move_to(cairo, box.x, baseline);
    frm_cairo.show_text(cairo, line);
    frm_cairo.new_path(cairo);
}
