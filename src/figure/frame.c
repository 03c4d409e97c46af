#include "figure/frame.h"

#include "base/context.h"

#include <string.h>

enum { NARROWEST = 12, LOWEST = 4, LOWEST_WITH_NAME = 7, ROOMY = 12 }; /* in letters and lines */

static int width_of(const frm_lettering *lettering, const char *text, int most) {
    return text ? FRM_MIN(lettering->width_of(lettering->user, text), most) : 0;
}

static int offset_of(const frm_scale *scale, double value, int length) {
    return FRM_MAX(FRM_MIN((int)(frm_scale_fraction(scale, value) * length + 1e-6), length - 1), 0);
}

/* Moves tick `from` to the end of those `kept`. */
static void keep_tick(frm_frame_axis *axis, int from, int *kept, int place, frm_box label) {
    axis->ticks.values[*kept] = axis->ticks.values[from];
    memmove(axis->ticks.labels[*kept], axis->ticks.labels[from], sizeof *axis->ticks.labels);
    axis->places[*kept] = place;
    axis->labels[(*kept)++] = label;
}

/* Small images side by side, with names for their rows and columns: or NULL. */
static const frm_layer *gallery_of(const frm_figure *figure) {
    const frm_layer *first = figure->layer_count > 0 ? &figure->layers[0] : NULL;
    bool is_photograph = first && first->kind == FRM_LAYER_IMAGE && first->z.count > 0 &&
                         first->z.count == 3 * first->x.count * first->y.count;
    return is_photograph && figure->x.names && figure->y.names ? first : NULL;
}

/* The y axis's name has the top row. A legend with no other place shares it, and may add more. */
static void lay_out_top(frm_frame *frame, const frm_figure *figure, int most_rows,
                        const frm_lettering *lettering) {
    frm_box *area = &frame->area;
    frm_legend *legend = &frame->legend;
    int line = lettering->line, rows = figure->y.label != NULL;
    int indent = width_of(lettering, figure->y.label, area->width * 2 / 3);
    frame->y.name = (frm_box){area->x, area->y, indent, line};
    const frm_legend empty = *legend;
    for (int tried = 1; tried <= most_rows && legend->unlisted > 0; tried++) {
        *legend = empty;
        for (int i = tried - 1; i >= 0; i--) { /* upwards, as rows fill from the last entry */
            int taken = i == 0 ? indent : 0;
            frm_box row = {area->x + taken, area->y + i * line, area->width - taken, line};
            frm_legend_add_row(legend, figure, row, lettering);
        }
        rows = legend->count > 0 ? tried : rows;
    }
    int height = rows * line + (rows > 0 ? line / 3 : line / 2);
    area->y += height;
    area->height -= height;
}

static void choose_ticks(frm_frame_axis *axis, const frm_axis *own, int length, int most,
                         bool across, bool even) {
    if (axis->blank)
        return;
    if (!even || !frm_even_ticks(axis, own, length, FRM_MAX(most - 1, 3), across))
        frm_axis_ticks(own, &axis->scale, most, &axis->ticks);
}

static int widest_label(const frm_frame_axis *axis, const frm_lettering *lettering, int most) {
    int widest = 0;
    for (int i = 0; i < axis->ticks.count; i++)
        widest = FRM_MAX(widest, width_of(lettering, axis->ticks.labels[i], most));
    return widest;
}

/* Shrinks the area about its middle, until the image's pixels are square. Cells are so coarse that
 * somewhat wider pixels show more. */
static void keep_proportions(frm_frame *frame, const frm_layer *image, bool cells) {
    const double cell_aspect = 2, most_stretch = 1.3;
    frm_box *area = &frame->area;
    double columns = (frame->x.scale.max - frame->x.scale.min) / frm_spacing(&image->x);
    double rows = (frame->y.scale.max - frame->y.scale.min) / frm_spacing(&image->y);
    double aspect = columns / rows * (cells ? cell_aspect : 1), slack = cells ? most_stretch : 1;
    if (!isnormal(aspect))
        return;
    int width = (int)ceil(fmin(area->height * aspect * slack, area->width));
    int height = (int)ceil(fmin(area->width / aspect * slack, area->height));
    *area = (frm_box){area->x + (area->width - width) / 2, area->y + (area->height - height) / 2,
                      width, height};
}

static void place_y_labels(frm_frame *frame, int widest, const frm_lettering *lettering) {
    frm_box area = frame->area;
    frm_frame_axis *axis = &frame->y;
    int line = lettering->line, kept = 0;
    for (int i = 0; i < axis->ticks.count; i++) {
        int offset = offset_of(&axis->scale, axis->ticks.values[i], area.height);
        int y = area.y + area.height - 1 - offset;
        int width = width_of(lettering, axis->ticks.labels[i], widest);
        frm_box label = {area.x - lettering->letter - width, y - line / 2, width, line};
        if (kept == 0 || axis->places[kept - 1] - y >= line - line / 4)
            keep_tick(axis, i, &kept, y, label);
    }
    axis->ticks.count = kept;
}

/* The name has a row of its own if there is room, and ends the row of labels if not. Among cells,
 * that row of its own is the axis line. */
static void place_x_labels(frm_frame *frame, const frm_axis *own, bool roomy,
                           const frm_lettering *lettering) {
    frm_box area = frame->area;
    frm_frame_axis *axis = &frame->x;
    int line = lettering->line, letter = lettering->letter;
    int right = area.x + area.width, below = area.y + area.height + line / 5;
    int label_row = below + (roomy && lettering->cells);
    int name_width = width_of(lettering, own->label, area.width * 2 / 3);
    int name_row = roomy && !lettering->cells ? below + line : below;
    axis->name = (frm_box){right - name_width, name_row, name_width, line};

    int edge = right + letter;
    int limit = roomy || !own->label ? edge : axis->name.x - letter;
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

static bool any_finite(const frm_numbers *numbers) {
    for (size_t i = 0; i < numbers->count; i++)
        if (isfinite(numbers->values[i]))
            return true;
    return false;
}

static bool is_unset(const frm_axis *axis) {
    return !axis->names && !(isfinite(axis->min) && isfinite(axis->max));
}

/* What the layers ask of the axes. */
static void size_up(frm_frame *frame, const frm_figure *figure) {
    frame->x.scale = frame->x.range;
    frame->y.scale = frame->y.range;
    frame->x.blank = is_unset(&figure->x);
    frame->y.blank = is_unset(&figure->y);
    for (int i = 0; i < figure->layer_count; i++) {
        const frm_layer *layer = &figure->layers[i];
        frame->x.blank = frame->x.blank && !any_finite(&layer->x);
        frame->y.blank = frame->y.blank && !any_finite(&layer->y);
        frame->y.grounded |= layer->kind == FRM_LAYER_BARS;
        frame->y.snug |= layer->kind == FRM_LAYER_IMAGE;
    }
}

void frm_frame_lay_out(frm_frame *frame, const frm_figure *figure, frm_box box,
                       const frm_lettering *lettering) {
    *frame = (frm_frame){0};
    frm_figure_scales(figure, &frame->x.range, &frame->y.range);
    size_up(frame, figure);
    int line = lettering->line, letter = lettering->letter;
    if (box.width < NARROWEST * letter || box.height < LOWEST * line)
        return;
    frame->small = lettering->cells && box.height < FRM_DETAILED_ROWS;
    frame->legend.brief = frame->small;
    bool legend_is_placed = frm_legend_reserve(&frame->legend, figure, &box, lettering);
    if (!legend_is_placed)
        frame->legend = (frm_legend){.unlisted = figure->layer_count, .brief = frame->small};

    const frm_layer *gallery = gallery_of(figure);
    bool roomy = box.height >= ROOMY * line && !gallery;
    bool has_x_text = figure->x.label || !figure->x.names || figure->x.name_count > 0;
    bool name_is_long = width_of(lettering, figure->x.label, box.width) > box.width / 3;
    bool name_apart = roomy || (name_is_long && box.height >= LOWEST_WITH_NAME * line);
    int rows_below = has_x_text + (name_apart && (lettering->cells || figure->x.label));
    frm_box *area = &frame->area;
    *area = box;
    area->width -= letter; /* so that the last tick's label can be centred */
    area->height -= rows_below * line + line / 5;
    lay_out_top(frame, figure, (lettering->cells ? 1 : 2) + roomy, lettering);
    frame->y.ruled = !gallery;
    frame->x.ruled = !gallery && (name_apart || !lettering->cells);

    bool even = lettering->cells && !gallery;
    int lines = area->height / line;
    int most_up = lettering->cells ? lines / 4 + 2 : lines * 2 / 5 + 2 + figure->y.log;
    choose_ticks(&frame->y, &figure->y, area->height, most_up, false, even);
    int widest = widest_label(&frame->y, lettering, area->width / 2);
    area->x += widest + letter;
    area->width -= widest + letter;
    if (gallery)
        keep_proportions(frame, gallery, lettering->cells);
    choose_ticks(&frame->x, &figure->x, area->width, area->width / (8 * letter) + 2, true, even);
    place_y_labels(frame, widest, lettering);
    place_x_labels(frame, &figure->x, name_apart, lettering);
    if (legend_is_placed)
        frm_legend_move_to_corner(&frame->legend, figure->legend, *area);
}
