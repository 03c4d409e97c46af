/* The room that titles and legends take on a page. */
#include "figure/page.h"

#include "base/context.h"
#include "base/text.h"

#include <string.h>

#define ENTRY_GAP 0.9

static double letter_width(uint32_t code) {
    if (code >= 0x80)
        return frm_character_width(code) == 2 ? 1 : 0.7 * frm_character_width(code);
    if (strchr(" .,:;'|!/ijlIJ", (int)code))
        return 0.31;
    if (strchr("()[]-frt", (int)code))
        return 0.39;
    if (strchr("mwMW%@=+<>^~#", (int)code))
        return 0.9;
    return code >= 'A' && code <= 'Z' ? 0.7 : 0.63;
}

static double width_between(const char *start, const char *end) {
    double width = 0;
    while (start < end)
        width += letter_width(frm_utf8_next(&start, end));
    return width;
}

double frm_page_text_width(const char *text) {
    return width_between(text, text + strlen(text));
}

/* After as many words as fit, but at least one. */
static const char *line_end(const char *start, double width) {
    const char *end = start + strcspn(start, " ");
    double used = width_between(start, end);
    while (*end) {
        const char *next = end + 1 + strcspn(end + 1, " ");
        used += width_between(end, next);
        if (used > width)
            break;
        end = next;
    }
    return end;
}

frm_wrapping frm_page_wrap(const char *text, double width) {
    frm_wrapping lines = {0};
    for (const char *start = text; *start; lines.count++) {
        bool last = lines.count == FRM_MOST_TITLE_LINES - 1;
        const char *end = last ? start + strlen(start) : line_end(start, width);
        lines.starts[lines.count] = (size_t)(start - text);
        lines.lengths[lines.count] = (size_t)(end - start);
        lines.width = fmax(lines.width, width_between(start, end));
        start = end + strspn(end, " ");
    }
    return lines;
}

void frm_page_legend_fill(frm_page_legend *legend, const frm_figure *figure, double width,
                          double height) {
    *legend = (frm_page_legend){0};
    double x = 0, y = 0;
    for (int i = 0; i < figure->layer_count && figure->legend != FRM_LEGEND_NONE; i++) {
        const char *label = figure->layers[i].label;
        if (!label || !*label)
            continue;
        double needed = FRM_SAMPLE_WIDTH + frm_page_text_width(label);
        bool starts_row = x > 0 && x + needed > width;
        bool full =
            (starts_row && y + 2 * FRM_LINE_HEIGHT > height) || legend->count == FRM_MOST_ENTRIES;
        if (full || legend->left_out) {
            legend->left_out++;
            continue;
        }
        if (starts_row) {
            x = 0;
            y += FRM_LINE_HEIGHT;
        }
        legend->entries[legend->count++] = (frm_legend_entry){i, x, y};
        legend->width = fmax(legend->width, x + needed);
        legend->height = y + FRM_LINE_HEIGHT;
        x += needed + ENTRY_GAP;
    }
    if (legend->left_out) { /* the last entry gives up its place, to say so */
        legend->entries[legend->count - 1].layer = -1;
        legend->left_out++;
    }
}
