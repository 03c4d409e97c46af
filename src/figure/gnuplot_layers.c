/* Layers as gnuplot's data blocks and the clauses of its plot command. */
#include "figure/gnuplot.h"

#include "base/stoppable.h"
#include "base/text.h"
#include "figure/contour.h"
#include "figure/style.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define THICK 2.5 /* widths of lines */
#define MEDIUM 1.6
#define THIN 1.2
#define HAIRLINE 0.8
#define ARROWHEAD 0.7 /* in ems */
#define BAR_CAP 0.25  /* in ems, each way */

/* A panel's plot command in the making. Its data go straight to the script, ahead of it. */
typedef struct {
    frm_gnuplot_writer writer; /* of the command */
    frm_buffer *data;
    const frm_panel *panel;
    int number;
    char block[48]; /* the name of the latest */
    size_t block_start;
} plotter;

/* Inside double quotes gnuplot runs `commands`, so every byte that is not plainly harmless goes in
 * octal. So does a digit after an escape, which would be taken as part of it. */
void frm_gnuplot_text(frm_buffer *out, const char *text, size_t length) {
    frm_buffer clean = {.ctx = out->ctx};
    frm_append_printable(&clean, text, length, false);
    frm_buffer_print(out, "\"");
    bool escaped = false;
    for (const char *at = frm_buffer_text(&clean); *at; at++) {
        unsigned char byte = (unsigned char)*at, lower = byte | 0x20;
        bool harmless = (lower >= 'a' && lower <= 'z') || strchr(" .,:()/=+-_", byte);
        escaped = !harmless && (escaped || byte < '0' || byte > '9');
        frm_buffer_print(out, escaped ? "\\%03o" : "%c", byte);
    }
    frm_buffer_print(out, "\"");
    out->failed |= clean.failed;
    frm_buffer_free(&clean);
}

static void write_numbers(frm_buffer *out, int count, const double *values) {
    for (int i = 0; i < count; i++)
        frm_buffer_print(out, isfinite(values[i]) ? "%s%.15g" : "%sNaN", i ? " " : "", values[i]);
    frm_buffer_print(out, "\n");
}

static void write_segment(void *out, frm_point from, frm_point to) {
    write_numbers(out, 2, (double[]){from.x, from.y});
    write_numbers(out, 2, (double[]){to.x, to.y});
    frm_buffer_print(out, "\n");
}

static void write_pixels(frm_buffer *out, const frm_layer *layer) {
    frm_scale range = frm_scale_of(&layer->z);
    for (size_t i = 0; i < layer->x.count * layer->y.count && !frm_stopping(out->ctx); i++) {
        uint32_t rgb = frm_image_pixel(layer, &range, i).rgb;
        write_numbers(out, 5,
                      (double[]){layer->x.values[i % layer->x.count],
                                 layer->y.values[i / layer->x.count], rgb >> 16, rgb >> 8 & 0xFF,
                                 rgb & 0xFF});
    }
}

static void write_rows(frm_buffer *out, const frm_layer *layer) {
    for (size_t i = 0; i < layer->x.count && !frm_stopping(out->ctx); i++) {
        double row[] = {layer->x.values[i], layer->y.values[i], 0};
        bool band = layer->kind == FRM_LAYER_BAND;
        if (band)
            row[2] = layer->z.values[i];
        else if (layer->series.count)
            row[2] = frm_color_rgb(frm_series_color(layer->series.values[i]));
        if (isfinite(row[0]) && isfinite(row[1]) && isfinite(row[2]))
            write_numbers(out, band || layer->series.count ? 3 : 2, row);
        else
            frm_buffer_print(out, "\n"); /* a gap */
    }
}

static void write_data(frm_buffer *out, const frm_layer *layer) {
    if (layer->kind == FRM_LAYER_CONTOUR)
        frm_trace_contours(layer, write_segment, out);
    else if (layer->kind == FRM_LAYER_IMAGE)
        write_pixels(out, layer);
    else
        write_rows(out, layer);
}

static void begin_block(plotter *plot, const char *kind, int index) {
    snprintf(plot->block, sizeof plot->block, "$%s_%d_%d", kind, plot->number, index + 1);
    frm_buffer_print(plot->data, "%s << END\n", plot->block);
    plot->block_start = plot->data->length;
}

/* If the block holds anything, starts its clause and returns true. */
static bool end_block(plotter *plot) {
    const char *rows = frm_buffer_text(plot->data) + plot->block_start;
    bool filled = rows[strspn(rows, "\n")] != '\0';
    frm_buffer_print(plot->data, "END\n");
    if (filled)
        frm_buffer_print(plot->writer.out, ", \\\n  %s ", plot->block);
    return filled;
}

static void write_columns(frm_buffer *out, const frm_layer *layer) {
    frm_buffer_print(out, "using 1:2");
    if (layer->kind == FRM_LAYER_BAND || layer->series.count) {
        frm_buffer_print(out, ":3");
    } else if (layer->kind == FRM_LAYER_BARS) {
        frm_buffer_print(out, ":(%.15g)", 0.92 * fmin(frm_spacing(&layer->x), 1e300));
    } else if (layer->kind == FRM_LAYER_IMAGE) {
        frm_buffer_print(out, ":3:4:5");
    } else if (layer->kind == FRM_LAYER_TEXT) {
        frm_buffer_print(out, ":(");
        frm_gnuplot_text(out, layer->text, strlen(layer->text));
        frm_buffer_print(out, ")");
    }
    frm_buffer_print(out, " ");
}

static double or_one(double multiple) {
    return multiple > 0 ? multiple : 1;
}

static void write_width(const frm_gnuplot_writer *writer, const frm_layer *layer, double usual) {
    frm_buffer_print(writer->out, " lw %.3g", usual * or_one(layer->width) * writer->line);
}

static void write_color(frm_buffer *out, frm_color color) {
    frm_buffer_print(out, " lc rgb '#%06X'", frm_color_rgb(color));
}

static void write_stroke(const frm_gnuplot_writer *writer, const frm_layer *layer) {
    /* In quarters of the line's width, of which its round ends add four to every dash. */
    static const char *const patterns[] = {[FRM_DASH_DASHES] = "(10,14)",
                                           [FRM_DASH_DOTS] = "(0.5,8)",
                                           [FRM_DASH_DASHES_AND_DOTS] = "(12,9,0.5,9)"};
    bool thin = layer->background || layer->kind == FRM_LAYER_CONTOUR;
    write_width(writer, layer, layer->filled ? HAIRLINE : thin ? THIN : THICK);
    frm_buffer_print(writer->out, " dt %s", layer->dashed ? patterns[layer->dash] : "solid");
}

static void write_marker(const frm_gnuplot_writer *writer, const frm_layer *layer,
                         frm_marker marker) {
    const frm_marker_style *style = &frm_marker_styles[marker];
    frm_buffer_print(writer->out, " pt %d ps %.3g", style->gnuplot_type,
                     style->gnuplot_size * or_one(layer->size) * writer->point);
}

/* All but the colour. `index` staggers the markers of lines that run close together. */
static void write_style(const frm_gnuplot_writer *writer, const frm_layer *layer, int index) {
    frm_buffer *out = writer->out;
    if (layer->kind == FRM_LAYER_LINE && layer->marker != FRM_MARKER_NONE) {
        frm_buffer_print(out, "with linespoints pointnumber %d", 5 + index % 3);
        write_marker(writer, layer, layer->marker);
        write_stroke(writer, layer);
    } else if (layer->kind == FRM_LAYER_LINE || layer->kind == FRM_LAYER_CONTOUR) {
        frm_buffer_print(out, "with lines");
        write_stroke(writer, layer);
    } else if (layer->kind == FRM_LAYER_POINTS) {
        frm_buffer_print(out, "with points");
        write_marker(writer, layer, frm_points_marker(layer));
        write_width(writer, layer, 2);
    } else if (layer->kind == FRM_LAYER_BAND) {
        frm_buffer_print(out, "with filledcurves fs transparent solid %g noborder",
                         FRM_BAND_OPACITY);
    } else {
        frm_buffer_print(out, "with boxes fs solid %g noborder", FRM_BAR_OPACITY);
    }
}

static void write_lettering(const frm_gnuplot_writer *writer, const frm_layer *layer) {
    static const char *const alignments[] = {"left", "center", "right"};
    frm_buffer_print(writer->out, "with labels %s font ',%.4g' tc rgb '#%06X'",
                     alignments[layer->align], or_one(layer->size) * writer->font,
                     frm_color_rgb(layer->color));
}

/* gnuplot cuts polygons with holes wrongly, so they are pressed into the plot's area here. */
typedef struct {
    frm_buffer *out;
    frm_point least, greatest, last;
} polygon;

static void write_pressed(const polygon *shape, frm_point at) {
    write_numbers(shape->out, 2,
                  (double[]){fmin(fmax(at.x, shape->least.x), shape->greatest.x),
                             fmin(fmax(at.y, shape->least.y), shape->greatest.y)});
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* An edge first gets a corner at each side that it crosses, so that what is inside keeps its shape.
 */
static void write_corner(void *user, frm_point to) {
    polygon *shape = user;
    frm_point from = shape->last, way = {to.x - from.x, to.y - from.y};
    double parts[] = {(shape->least.x - from.x) / way.x, (shape->greatest.x - from.x) / way.x,
                      (shape->least.y - from.y) / way.y, (shape->greatest.y - from.y) / way.y};
    size_t count = 0;
    for (int i = 0; i < FRM_COUNT(parts); i++)
        if (parts[i] > 0 && parts[i] < 1)
            parts[count++] = parts[i];
    qsort(parts, count, sizeof *parts, compare_numbers);
    for (size_t i = 0; i < count; i++)
        write_pressed(shape, (frm_point){from.x + parts[i] * way.x, from.y + parts[i] * way.y});
    write_pressed(shape, to);
    shape->last = to;
}

/* A polygon for each level, which all lie over each other in the valleys. */
static void plot_shades(plotter *plot, const frm_layer *layer, int index) {
    frm_shades shades = frm_shades_of(layer);
    frm_context *ctx = plot->data->ctx;
    frm_scale x = plot->panel->x, y = plot->panel->y;
    begin_block(plot, "shades", index);
    for (size_t i = 0; i < shades.count && !frm_stopping(ctx); i++) {
        double level = layer->levels.values[i * shades.stride];
        polygon shape = {plot->data, {x.min, y.min}, {x.max, y.max}, {NAN, NAN}};
        plot->data->failed |= frm_trace_region(ctx, layer, level, write_corner, &shape) != FRM_OK;
        frm_buffer_print(plot->data, "\n");
    }
    if (!end_block(plot))
        return;
    frm_buffer_print(plot->writer.out,
                     "with filledcurves closed fs transparent solid %.3g noborder", shades.opacity);
    write_color(plot->writer.out, layer->color);
}

static void plot_body(plotter *plot, const frm_layer *layer, int index) {
    frm_buffer *out = plot->writer.out;
    begin_block(plot, "layer", index);
    write_data(plot->data, layer);
    if (!end_block(plot))
        return;
    write_columns(out, layer);
    if (layer->kind == FRM_LAYER_IMAGE) {
        frm_buffer_print(out, "with rgbimage");
    } else if (layer->kind == FRM_LAYER_TEXT) {
        write_lettering(&plot->writer, layer);
    } else {
        write_style(&plot->writer, layer, index);
        if (layer->kind == FRM_LAYER_POINTS && layer->series.count)
            frm_buffer_print(out, " lc rgb variable");
        else
            write_color(out, layer->color);
    }
    /* A band has edges too, since overlapping fills blend into grey. */
    for (int column = 2; column <= 3 && layer->kind == FRM_LAYER_BAND; column++) {
        frm_buffer_print(out, ", '' using 1:%d with lines lc rgb '#70%06X'", column,
                         frm_color_rgb(layer->color));
        write_width(&plot->writer, layer, HAIRLINE);
    }
}

/* gnuplot would drop a bar whose end is infinite, or has no place on a log axis. */
static double within_reach(const frm_scale *scale, double end) {
    if (isnan(end))
        return end;
    return fmin(fmax(end, frm_scale_value(scale, -1)), frm_scale_value(scale, 2));
}

/* As arrows with two flat heads, since gnuplot's own bars bring a marker. */
static void plot_error_bars(plotter *plot, const frm_layer *layer, int index, char axis) {
    const frm_numbers *low = axis == 'x' ? &layer->x_low : &layer->y_low;
    const frm_numbers *high = axis == 'x' ? &layer->x_high : &layer->y_high;
    const frm_scale *scale = axis == 'x' ? &plot->panel->x : &plot->panel->y;
    if (low->count == 0)
        return;
    begin_block(plot, axis == 'x' ? "x_errors" : "y_errors", index);
    for (size_t i = 0; i < low->count && !frm_stopping(plot->data->ctx); i++) {
        frm_color color = layer->series.count ? frm_series_color(layer->series.values[i])
                          : layer->kind == FRM_LAYER_BARS ? FRM_COLOR_TEXT
                                                          : layer->color;
        double row[] = {layer->x.values[i], layer->y.values[i], 0, 0, frm_color_rgb(color)};
        int along = axis == 'y';
        row[along] = within_reach(scale, low->values[i]);
        row[2 + along] = within_reach(scale, high->values[i]) - row[along];
        if (isfinite(row[0]) && isfinite(row[1]) && isfinite(row[2]) && isfinite(row[3]))
            write_numbers(plot->data, FRM_COUNT(row), row);
    }
    if (!end_block(plot))
        return;
    frm_buffer_print(plot->writer.out,
                     "using 1:2:3:4:5 with vectors heads size screen %.4g,90 fixed lc rgb variable",
                     BAR_CAP / plot->writer.layout->width);
    write_width(&plot->writer, layer, MEDIUM);
}

/* On the last segment that has a direction. */
static void plot_arrowhead(plotter *plot, const frm_layer *layer, int index) {
    const double *x = layer->x.values, *y = layer->y.values;
    size_t tip = layer->x.count - 1, from = tip;
    while (from > 0 && x[from] == x[tip] && y[from] == y[tip])
        from--;
    double row[] = {x[from], y[from], x[tip] - x[from], y[tip] - y[from]};
    begin_block(plot, "arrow", index);
    if (isfinite(row[2]) && isfinite(row[3]) && (row[2] != 0 || row[3] != 0))
        write_numbers(plot->data, FRM_COUNT(row), row);
    if (!end_block(plot))
        return;
    frm_buffer_print(plot->writer.out,
                     "using 1:2:3:4 with vectors head filled size screen %.4g,20 fixed",
                     ARROWHEAD * fmax(or_one(layer->width), 1) / plot->writer.layout->width);
    write_stroke(&plot->writer, layer);
    write_color(plot->writer.out, layer->color);
}

/* A clause and not an object, so that it lies between the layers and the legend's entries. */
static void plot_legend_box(plotter *plot) {
    const frm_panel *panel = plot->panel;
    const frm_page_legend *legend = &panel->legend;
    frm_edges area = panel->area;
    double pad = FRM_LINE_HEIGHT / 6, row[4];
    double across[] = {legend->x, legend->x + legend->width + 2 * pad};
    double down[] = {legend->y - pad, legend->y + legend->height + pad};
    for (int i = 0; i < 2; i++) {
        row[i] = frm_scale_value(&panel->x, (across[i] - area.left) / (area.right - area.left));
        row[2 + i] = frm_scale_value(&panel->y, (area.bottom - down[i]) / (area.bottom - area.top));
    }
    begin_block(plot, "legend", 0);
    write_numbers(plot->data, FRM_COUNT(row), row);
    end_block(plot);
    frm_buffer_print(plot->writer.out,
                     "using 1:3:1:2:3:4 with boxxyerror lc rgb 'white' lw %.3g "
                     "fs transparent solid 0.85 border lc rgb '#CCCCCC'",
                     plot->writer.line);
}

static void plot_legend_entry(plotter *plot, const frm_legend_entry *entry) {
    const frm_page_legend *legend = &plot->panel->legend;
    const frm_layer *layer = entry->layer < 0 ? NULL : &plot->panel->figure->layers[entry->layer];
    frm_buffer *out = plot->writer.out;
    frm_buffer_print(out, ", \\\n  keyentry ");
    if (layer && layer->kind != FRM_LAYER_TEXT) {
        write_style(&plot->writer, layer->filled ? &(frm_layer){FRM_LAYER_BAND} : layer, 0);
        write_color(out, layer->color);
    } else {
        frm_buffer_print(out, "with points pt -1");
    }
    frm_buffer_print(out, " title ");
    if (layer)
        frm_gnuplot_text(out, layer->label, strlen(layer->label));
    else
        frm_buffer_print(out, "'+%d more'", legend->left_out);
    frm_gnuplot_place(&plot->writer, legend->x + entry->x + FRM_SAMPLE_WIDTH,
                      legend->y + entry->y + FRM_LINE_HEIGHT / 2);
}

void frm_gnuplot_plot(const frm_gnuplot_writer *writer, const frm_panel *panel, int number) {
    frm_buffer command = {.ctx = writer->out->ctx};
    plotter plot = {*writer, writer->out, panel, number};
    plot.writer.out = &command;
    for (int i = 0; i < panel->figure->layer_count; i++) {
        const frm_layer *layer = &panel->figure->layers[i];
        if (layer->kind == FRM_LAYER_CONTOUR && layer->filled)
            plot_shades(&plot, layer, i);
        plot_body(&plot, layer, i);
        plot_error_bars(&plot, layer, i, 'x');
        plot_error_bars(&plot, layer, i, 'y');
        if (layer->kind == FRM_LAYER_LINE && layer->arrow && layer->x.count > 1)
            plot_arrowhead(&plot, layer, i);
    }
    if (panel->legend.inside)
        plot_legend_box(&plot);
    for (int i = 0; i < panel->legend.count; i++)
        plot_legend_entry(&plot, &panel->legend.entries[i]);
    /* The function keeps a panel without data from being an error. */
    frm_buffer_print(writer->out, "plot NaN%s\n", frm_buffer_text(&command));
    writer->out->failed |= command.failed;
    frm_buffer_free(&command);
}
