/* The frame of a text plot: axes, ticks, their names and the legend. */
#include "figure/plot.h"

#include "base/context.h"
#include "base/text.h"
#include "figure/cells.h"
#include "figure/frame.h"
#include "figure/prose.h"
#include "figure/style.h"

enum { ACROSS = 0x2500, UPRIGHT = 0x2502, DASHED = 0x2504, CORNER = 0x2514 };
enum { Y_TICK = 0x2524, X_TICK = 0x252C, BLOCK = 0x2588, STIPPLE = 0x2591 };

static const frm_ink dim = {.color = FRM_COLOR_DIM}, text = {.color = FRM_COLOR_TEXT};

static int width_in_cells(void *user, const char *words) {
    (void)user;
    return frm_text_width(words);
}

static const frm_lettering lettering = {
    .line = 1, .letter = 1, .sample = 2, .cells = true, .width_of = width_in_cells};

static uint32_t legend_glyph(const frm_layer *layer) {
    if (layer->kind == FRM_LAYER_POINTS)
        return frm_marker_styles[frm_points_marker(layer)].glyph;
    if (layer->marker != FRM_MARKER_NONE)
        return frm_marker_styles[layer->marker].glyph;
    if (layer->kind == FRM_LAYER_BARS || layer->kind == FRM_LAYER_IMAGE)
        return BLOCK;
    if (layer->kind == FRM_LAYER_BAND || layer->filled)
        return STIPPLE;
    return layer->dashed ? DASHED : ACROSS;
}

static void write_in(frm_canvas *canvas, frm_box box, const char *words, frm_ink ink) {
    if (words && box.width > 0)
        frm_canvas_text(canvas, box.x, box.y, box.width, words, ink);
}

static void draw_legend(frm_canvas *canvas, const frm_legend *legend, const frm_figure *figure) {
    frm_canvas_fill(canvas, legend->panel, ' ', text);
    for (int i = 0; i < legend->count; i++) {
        const frm_layer *layer = &figure->layers[legend->layers[i]];
        frm_box box = legend->boxes[i];
        frm_ink ink = {.color = layer->color};
        frm_canvas_fill(canvas, (frm_box){box.x - 1, box.y, box.width + 2, 1}, ' ', text);
        frm_canvas_put(canvas, box.x, box.y, legend_glyph(layer), ink);
        frm_canvas_text(canvas, box.x + lettering.sample, box.y, box.width - lettering.sample,
                        layer->label, ink);
    }
}

int frm_plot_legend_row(frm_canvas *canvas, frm_box row, const frm_figure *figure, int count) {
    frm_legend legend = {.unlisted = count, .brief = true};
    frm_legend_add_row(&legend, figure, row, &lettering);
    draw_legend(canvas, &legend, figure);
    return legend.unlisted;
}

static void draw_axes(frm_canvas *canvas, const frm_frame *frame, const frm_figure *figure) {
    frm_box area = frame->area;
    int left = area.x - 1, bottom = area.y + area.height;
    if (frame->y.ruled)
        frm_canvas_fill(canvas, (frm_box){left, area.y, 1, area.height}, UPRIGHT, dim);
    if (frame->x.ruled) {
        frm_canvas_fill(canvas, (frm_box){area.x, bottom, area.width, 1}, ACROSS, dim);
        frm_canvas_put(canvas, left, bottom, CORNER, dim);
    }
    for (int i = 0; i < frame->y.ticks.count; i++) {
        write_in(canvas, frame->y.labels[i], frame->y.ticks.labels[i], dim);
        if (frame->y.ruled)
            frm_canvas_put(canvas, left, frame->y.places[i], Y_TICK, dim);
    }
    for (int i = 0; i < frame->x.ticks.count; i++) {
        write_in(canvas, frame->x.labels[i], frame->x.ticks.labels[i], dim);
        if (frame->x.ruled)
            frm_canvas_put(canvas, frame->x.places[i], bottom, X_TICK, dim);
    }
    if (figure->x.label)
        frm_canvas_put(canvas, frame->x.name.x - 1, frame->x.name.y, ' ', text);
    write_in(canvas, frame->x.name, figure->x.label, text);
    write_in(canvas, frame->y.name, figure->y.label, text);
}

static void locate_ranges(frm_plot *plot, const frm_frame *frame) {
    frm_box area = frame->area;
    double left = frm_scale_fraction(&frame->x.scale, plot->x.min) * area.width;
    double right = frm_scale_fraction(&frame->x.scale, plot->x.max) * area.width;
    double top = (1 - frm_scale_fraction(&frame->y.scale, plot->y.max)) * area.height;
    double bottom = (1 - frm_scale_fraction(&frame->y.scale, plot->y.min)) * area.height;
    plot->edges = (frm_edges){area.x + left, area.y + top, right - left, bottom - top};
    plot->area = area;
}

typedef struct {
    frm_canvas *canvas;
    frm_box box;
} prose_page;

static double line_width(void *page, const char *words) {
    return width_in_cells(page, words);
}

static void write_line(void *user, int row, const char *words, frm_color color) {
    const prose_page *page = user;
    frm_box box = page->box;
    frm_canvas_text(page->canvas, box.x, box.y + row, box.width, words, (frm_ink){.color = color});
}

static void draw_prose(frm_canvas *canvas, frm_box box, const frm_figure *figure) {
    prose_page page = {canvas, {box.x + 1, box.y, box.width - 2, box.height}};
    bool brief = box.height < FRM_DETAILED_ROWS;
    frm_write_prose(
        figure, &(frm_column){page.box.width, box.height, brief, line_width, write_line, &page});
}

frm_plot frm_plot_draw(frm_canvas *canvas, frm_box box, const frm_figure *figure) {
    if (frm_figure_is_prose(figure)) {
        draw_prose(canvas, box, figure);
        return (frm_plot){0};
    }
    frm_frame frame;
    frm_frame_lay_out(&frame, figure, box, &lettering);
    frm_plot plot = {.x = frame.x.range, .y = frame.y.range, .unlisted = frame.legend.unlisted};
    if (frame.area.width == 0)
        return plot;
    locate_ranges(&plot, &frame);
    draw_axes(canvas, &frame, figure);
    frm_cells cells;
    frm_cells_start(&cells, canvas->ctx, canvas, frame.area, &frame.x.scale, &frame.y.scale);
    plot.failed = frm_draw_layers(&cells.surface, figure, frame.small) != FRM_OK || cells.failed;
    frm_cells_finish(&cells);
    draw_legend(canvas, &frame.legend, figure);
    return plot;
}
