#include "figure/frame.h"

#include "base/context.h"

static int entry_width(const frm_layer *layer, const frm_lettering *lettering) {
    return lettering->sample + lettering->width_of(lettering->user, layer->label);
}

void frm_legend_add_row(frm_legend *legend, const frm_figure *figure, frm_box row,
                        const frm_lettering *lettering) {
    int left = row.x + row.width, gap = 2 * lettering->letter;
    for (; legend->unlisted > 0 && legend->count < FRM_MAX_LEGEND; legend->unlisted--) {
        const frm_layer *layer = &figure->layers[legend->unlisted - 1];
        if (!layer->label)
            continue;
        int width = entry_width(layer, lettering);
        if (left - width - gap < row.x)
            break;
        legend->layers[legend->count] = legend->unlisted - 1;
        legend->boxes[legend->count++] = (frm_box){left - width, row.y, width, row.height};
        left -= width + gap;
    }
}
