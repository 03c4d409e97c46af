/* The frame of a text plot: axes, ticks, their names and the legend. */
#include "figure/plot.h"

#include "base/context.h"
#include "base/text.h"
#include "figure/style.h"

#include <stdio.h>
#include <string.h>

enum { ROOMY_HEIGHT = 12, LEGEND_GAP = 2 };
enum { RIGHT_MARGIN = 1 }; /* so that the last tick's label can be centred */

static const frm_ink dim = {.color = FRM_COLOR_DIM}, text = {.color = FRM_COLOR_TEXT};

static uint32_t legend_glyph(const frm_layer *layer) {
    if (layer->kind == FRM_LAYER_POINTS)
        return frm_marker_styles[frm_points_marker(layer)].glyph;
    if (layer->marker != FRM_MARKER_NONE)
        return frm_marker_styles[layer->marker].glyph;
    if (layer->kind == FRM_LAYER_BARS || layer->kind == FRM_LAYER_IMAGE)
        return 0x2588;
    return layer->dashed || layer->kind == FRM_LAYER_BAND ? 0x2504 : 0x2500;
}

int frm_plot_legend_row(frm_canvas *canvas, frm_box row, const frm_figure *figure, int count) {
    int left = count, width = 0;
    for (; left > 0; left--) {
        const char *label = figure->layers[left - 1].label;
        int more = label ? LEGEND_GAP + 2 + frm_text_width(label) : 0;
        if (width + more > row.width)
            break;
        width += more;
    }
    int x = row.x + row.width - width;
    frm_canvas_fill(canvas, (frm_box){x + 1, row.y, width, 1}, ' ', text);
    for (int i = left; i < count; i++) {
        const frm_layer *layer = &figure->layers[i];
        if (!layer->label)
            continue;
        frm_ink ink = {.color = layer->color};
        frm_canvas_put(canvas, x + LEGEND_GAP, row.y, legend_glyph(layer), ink);
        x += LEGEND_GAP + 2;
        x += frm_canvas_text(canvas, x, row.y, row.width, layer->label, ink);
    }
    return left;
}

static int cell_of(const frm_scale *scale, double value, int cells) {
    return FRM_MIN((int)(frm_scale_fraction(scale, value) * cells), cells - 1);
}

/* Takes the room for its labels from the left of the plot's area. */
static void draw_y_axis(frm_canvas *canvas, frm_plot *plot, const frm_axis *own) {
    frm_box *area = &plot->area;
    frm_ticks ticks;
    frm_axis_ticks(own, &plot->y, (area->height + 2) / 2 - area->height / 7, &ticks);
    int width = 0;
    for (int i = 0; i < ticks.count; i++)
        width = FRM_MAX(width, (int)strlen(ticks.labels[i]));
    width = FRM_MIN(width, area->width / 2);
    int axis = area->x + width;
    frm_canvas_fill(canvas, (frm_box){axis, area->y, 1, area->height}, 0x2502, dim);
    for (int i = 0, previous = -1; i < ticks.count; i++) {
        int y = area->y + area->height - 1 - cell_of(&plot->y, ticks.values[i], area->height);
        int length = FRM_MIN(width, (int)strlen(ticks.labels[i]));
        if (y == previous)
            continue;
        frm_canvas_text(canvas, axis - length, y, length, ticks.labels[i], dim);
        frm_canvas_put(canvas, axis, y, 0x2524, dim);
        previous = y;
    }
    area->x += width + 1;
    area->width -= width + 1;
}

/* The name ends the axis line if there is one, and the row of tick labels if not. */
static void draw_x_axis(frm_canvas *canvas, const frm_plot *plot, const frm_axis *own, bool line) {
    const char *name = own->label;
    frm_box area = plot->area;
    int y = area.y + area.height, right = area.x + area.width;
    int name_width = name ? FRM_MIN(frm_text_width(name), area.width * 2 / 3) : 0;
    int edge = right + RIGHT_MARGIN, limit = line || !name ? edge : right - name_width - 1;
    if (line) {
        frm_canvas_fill(canvas, (frm_box){area.x, y, area.width, 1}, 0x2500, dim);
        frm_canvas_put(canvas, area.x - 1, y, 0x2514, dim);
    }
    frm_ticks ticks;
    frm_axis_ticks(own, &plot->x, area.width / 8 + 2, &ticks);
    for (int i = 0, free_from = area.x - 1; i < ticks.count; i++) {
        int x = area.x + cell_of(&plot->x, ticks.values[i], area.width);
        int length = (int)strlen(ticks.labels[i]);
        if (own->names) /* a name is cut short sooner than left out */
            length = FRM_MIN(length, FRM_MAX(area.width / ticks.count - 1, 3));
        int start = FRM_MIN(FRM_MAX(x - length / 2, area.x - 1), edge - length);
        if (start < free_from || start + length > limit)
            continue;
        if (line)
            frm_canvas_put(canvas, x, y, 0x252C, dim);
        frm_canvas_text(canvas, start, y + line, length, ticks.labels[i], dim);
        free_from = start + length + 1;
    }
    if (name) {
        frm_canvas_put(canvas, right - name_width - 1, y, ' ', text);
        frm_canvas_text(canvas, right - name_width, y, name_width, name, text);
    }
}

frm_plot frm_plot_draw(frm_canvas *canvas, frm_box box, const frm_figure *figure) {
    frm_plot plot = {0};
    frm_figure_scales(figure, &plot.x, &plot.y);
    if (box.width < 12 || box.height < 4)
        return plot;
    box.width -= RIGHT_MARGIN;
    const char *y_name = figure->y.label ? figure->y.label : "";
    int indent = frm_canvas_text(canvas, box.x, box.y, box.width * 2 / 3, y_name, text);
    plot.unlisted =
        frm_plot_legend_row(canvas, (frm_box){box.x + indent, box.y, box.width - indent, 1}, figure,
                            figure->layer_count);
    bool line = box.height >= ROOMY_HEIGHT;
    int top = 1 + (line && plot.unlisted > 0);
    if (top > 1)
        plot.unlisted = frm_plot_legend_row(canvas, (frm_box){box.x, box.y + 1, box.width, 1},
                                            figure, plot.unlisted);
    plot.area = (frm_box){box.x, box.y + top, box.width, box.height - top - 1 - line};
    draw_y_axis(canvas, &plot, &figure->y);
    draw_x_axis(canvas, &plot, &figure->x, line);
    for (int i = 0; i < figure->layer_count; i++)
        frm_plot_layer(canvas, &plot, &figure->layers[i], i);
    return plot;
}
