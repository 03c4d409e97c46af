#include "figure/frame.h"

#include "base/context.h"

#include <string.h>

enum { NARROWEST = 12, LOWEST = 4, ROOMY = 12 }; /* in letters and lines */

static int width_of(const frm_lettering *lettering, const char *text, int most) {
    return text ? FRM_MIN(lettering->width_of(lettering->user, text), most) : 0;
}

static int offset_of(const frm_scale *scale, double value, int length) {
    return FRM_MAX(FRM_MIN((int)(frm_scale_fraction(scale, value) * length), length - 1), 0);
}

/* Moves tick `from` to the end of those `kept`. */
static void keep_tick(frm_frame_axis *axis, int from, int *kept, int place, frm_box label) {
    axis->ticks.values[*kept] = axis->ticks.values[from];
    memmove(axis->ticks.labels[*kept], axis->ticks.labels[from], sizeof *axis->ticks.labels);
    axis->places[*kept] = place;
    axis->labels[(*kept)++] = label;
}

/* The y axis's name and the legend share the top rows. */
static void lay_out_top(frm_frame *frame, const frm_figure *figure, bool roomy,
                        const frm_lettering *lettering) {
    frm_box *area = &frame->area;
    int line = lettering->line;
    int indent = width_of(lettering, figure->y.label, area->width * 2 / 3);
    frame->y.name = (frm_box){area->x, area->y, indent, line};
    frame->legend.unlisted = figure->layer_count;
    int most_rows = lettering->cells ? 1 + roomy : 2 + roomy, rows = 0;
    do {
        frm_box row = {area->x + indent, area->y + rows * line, area->width - indent, line};
        frm_legend_add_row(&frame->legend, figure, row, lettering);
        indent = 0;
        rows++;
    } while (rows < most_rows && frame->legend.unlisted > 0);
    int height = rows * line + line / 3;
    area->y += height;
    area->height -= height;
}

/* Takes the room for its labels from the left of the area. */
static void lay_out_y(frm_frame *frame, const frm_axis *own, const frm_lettering *lettering) {
    frm_box *area = &frame->area;
    frm_frame_axis *axis = &frame->y;
    int line = lettering->line, lines = area->height / line;
    frm_axis_ticks(own, &axis->scale, (lines + 3) / 2 - lines / 9, &axis->ticks);
    int widest = 0, kept = 0;
    for (int i = 0; i < axis->ticks.count; i++)
        widest = FRM_MAX(widest, width_of(lettering, axis->ticks.labels[i], area->width / 2));
    for (int i = 0; i < axis->ticks.count; i++) {
        int y = area->y + area->height - 1 -
                offset_of(&axis->scale, axis->ticks.values[i], area->height);
        int width = width_of(lettering, axis->ticks.labels[i], widest);
        if (kept == 0 || axis->places[kept - 1] - y >= line - line / 4)
            keep_tick(axis, i, &kept, y,
                      (frm_box){area->x + widest - width, y - line / 2, width, line});
    }
    axis->ticks.count = kept;
    axis->ruled = true;
    area->x += widest + lettering->letter;
    area->width -= widest + lettering->letter;
}

/* The name has a row of its own if there is room, and ends the row of labels if not. Among cells,
 * that row of its own is the axis line. */
static void lay_out_x(frm_frame *frame, const frm_axis *own, bool roomy,
                      const frm_lettering *lettering) {
    frm_box area = frame->area;
    frm_frame_axis *axis = &frame->x;
    int line = lettering->line, letter = lettering->letter;
    int right = area.x + area.width, below = area.y + area.height + line / 5;
    int label_row = below + (roomy && lettering->cells);
    int name_width = width_of(lettering, own->label, area.width * 2 / 3);
    int name_row = roomy && !lettering->cells ? below + line : below;
    axis->name = (frm_box){right - name_width, name_row, name_width, line};
    axis->ruled = roomy || !lettering->cells;

    int edge = right + letter;
    int limit = roomy || !own->label ? edge : axis->name.x - letter;
    frm_axis_ticks(own, &axis->scale, area.width / (8 * letter) + 2, &axis->ticks);
    int kept = 0, free_from = area.x - letter;
    for (int i = 0; i < axis->ticks.count; i++) {
        int x = area.x + offset_of(&axis->scale, axis->ticks.values[i], area.width);
        int share = FRM_MAX(area.width / axis->ticks.count - letter, 3 * letter);
        /* A name is cut short sooner than left out. */
        int width = width_of(lettering, axis->ticks.labels[i], own->names ? share : edge);
        int start = FRM_MIN(FRM_MAX(x - width / 2, area.x - letter), edge - width);
        if (start < free_from || start + width > limit)
            continue;
        keep_tick(axis, i, &kept, x, (frm_box){start, label_row, width, line});
        free_from = start + width + letter;
    }
    axis->ticks.count = kept;
}

void frm_frame_lay_out(frm_frame *frame, const frm_figure *figure, frm_box box,
                       const frm_lettering *lettering) {
    *frame = (frm_frame){0};
    frm_figure_scales(figure, &frame->x.scale, &frame->y.scale);
    int line = lettering->line;
    if (box.width < NARROWEST * lettering->letter || box.height < LOWEST * line)
        return;
    bool roomy = box.height >= ROOMY * line;
    bool second_row = roomy && (lettering->cells || figure->x.label);
    frame->area = box;
    frame->area.width -= lettering->letter; /* so that the last tick's label can be centred */
    frame->area.height -= (1 + second_row) * line + line / 5;
    lay_out_top(frame, figure, roomy, lettering);
    lay_out_y(frame, &figure->y, lettering);
    lay_out_x(frame, &figure->x, roomy, lettering);
}
