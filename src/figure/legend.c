/* Where the entries of a legend go. */
#include "figure/frame.h"

#include "base/context.h"

enum { FEWEST_LINES_LEFT = 6 }; /* for the plot, if the legend is to have rows below it */

static int entry_width(const frm_layer *layer, const frm_lettering *lettering) {
    return lettering->sample + lettering->width_of(lettering->user, layer->label);
}

void frm_legend_add_row(frm_legend *legend, const frm_figure *figure, frm_box row,
                        const frm_lettering *lettering) {
    int left = row.x + row.width, gap = (3 * lettering->letter + 1) / 2;
    for (; legend->unlisted > 0 && legend->count < FRM_MAX_LEGEND; legend->unlisted--) {
        const frm_layer *layer = &figure->layers[legend->unlisted - 1];
        if (!layer->label || (layer->detail && legend->brief))
            continue;
        int width = entry_width(layer, lettering);
        if (left - width - gap < row.x)
            break;
        legend->layers[legend->count] = legend->unlisted - 1;
        legend->boxes[legend->count++] = (frm_box){left - width, row.y, width, row.height};
        left -= width + gap;
    }
}

static void shift(frm_legend *legend, int across, int down) {
    for (int i = 0; i < legend->count; i++) {
        legend->boxes[i].x += across;
        legend->boxes[i].y += down;
    }
    legend->panel.x += across;
    legend->panel.y += down;
}

/* One entry to a row, from (0, 0). False if they need more than `room`'s height or half its width.
 */
static bool stack(frm_legend *legend, const frm_figure *figure, frm_box room,
                  const frm_lettering *lettering) {
    frm_box *panel = &legend->panel;
    for (int i = 0; i < figure->layer_count; i++) {
        if (!figure->layers[i].label || (figure->layers[i].detail && legend->brief))
            continue;
        if (legend->count == FRM_MAX_LEGEND)
            return false;
        int width = entry_width(&figure->layers[i], lettering);
        legend->layers[legend->count] = i;
        legend->boxes[legend->count++] =
            (frm_box){lettering->letter, panel->height, width, lettering->line};
        panel->width = FRM_MAX(panel->width, width + 2 * lettering->letter);
        panel->height += lettering->line;
    }
    return panel->width <= room.width / 2 && panel->height <= room.height;
}

static bool place_below(frm_legend *legend, const frm_figure *figure, frm_box *box,
                        const frm_lettering *lettering) {
    int line = lettering->line, height = 0;
    legend->unlisted = figure->layer_count;
    /* The rows fill from the last entry, so they go upwards. */
    while (legend->unlisted > 0 && box->height - height > FEWEST_LINES_LEFT * line) {
        int before = legend->count;
        frm_box row = {box->x, box->y + box->height - height - line, box->width, line};
        frm_legend_add_row(legend, figure, row, lettering);
        if (legend->count == before)
            break;
        height += line;
    }
    if (legend->unlisted > 0)
        return false;
    box->height -= height;
    return true;
}

bool frm_legend_reserve(frm_legend *legend, const frm_figure *figure, frm_box *box,
                        const frm_lettering *lettering) {
    if (figure->legend == FRM_LEGEND_AUTO || figure->legend == FRM_LEGEND_NONE)
        return figure->legend == FRM_LEGEND_NONE;
    if (figure->legend == FRM_LEGEND_BELOW)
        return place_below(legend, figure, box, lettering);
    /* What the plot's area has at least, whatever its labels take. */
    frm_box room = {.width = box->width, .height = box->height - 4 * lettering->line};
    if (!stack(legend, figure, room, lettering))
        return false;
    if (figure->legend == FRM_LEGEND_RIGHT) {
        box->width -= legend->panel.width;
        shift(legend, box->x + box->width, box->y + lettering->line);
    }
    return true;
}

void frm_legend_move_to_corner(frm_legend *legend, frm_legend_place place, frm_box area) {
    bool top = place == FRM_LEGEND_TOP_LEFT || place == FRM_LEGEND_TOP_RIGHT;
    bool bottom = place == FRM_LEGEND_BOTTOM_LEFT || place == FRM_LEGEND_BOTTOM_RIGHT;
    bool right = place == FRM_LEGEND_TOP_RIGHT || place == FRM_LEGEND_BOTTOM_RIGHT;
    if (top || bottom)
        shift(legend, area.x + (right ? area.width - legend->panel.width : 0),
              area.y + (bottom ? area.height - legend->panel.height : 0));
}
