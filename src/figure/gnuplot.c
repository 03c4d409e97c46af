/* The gnuplot renderer. Data blocks hold only numbers, and all text goes through write_text. */
#include "frm/figure.h"

#include "base/stoppable.h"
#include "base/text.h"
#include "figure/contour.h"
#include "figure/scale.h"
#include "figure/style.h"

#include <math.h>
#include <string.h>

/* Inside double quotes gnuplot runs `commands`, so every byte that is not plainly harmless goes in
 * octal. So does a digit after an escape, which would be taken as part of it. */
static void write_text(frm_buffer *out, const char *text) {
    frm_buffer clean = {.ctx = out->ctx};
    frm_append_printable(&clean, text, strlen(text), false);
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
        write_text(out, layer->text);
        frm_buffer_print(out, ")");
    }
    frm_buffer_print(out, " ");
}

/* Whether the key can show the layer's style without its data. */
static bool has_sample(const frm_layer *layer) {
    return layer->kind != FRM_LAYER_IMAGE && layer->kind != FRM_LAYER_TEXT && !layer->series.count;
}

static void write_style(frm_buffer *out, const frm_layer *layer, int index) {
    bool points = layer->kind == FRM_LAYER_POINTS;
    const frm_marker_style *marker =
        &frm_marker_styles[points ? frm_points_marker(layer) : layer->marker];
    const char *stroke = layer->background || layer->kind == FRM_LAYER_CONTOUR ? "1.2" : "2.5";
    switch (layer->kind) {
    case FRM_LAYER_LINE:
    case FRM_LAYER_CONTOUR:
        if (layer->marker != FRM_MARKER_NONE && layer->kind == FRM_LAYER_LINE)
            frm_buffer_print(out, "with linespoints pt %d ps %g pointnumber %d",
                             marker->gnuplot_type, marker->gnuplot_size, 5 + index % 3);
        else
            frm_buffer_print(out, "with lines");
        frm_buffer_print(out, " lw %s dt %d", stroke, layer->dashed ? 2 : 1);
        break;
    case FRM_LAYER_POINTS:
        frm_buffer_print(out, "with points pt %d ps %g lw 2", marker->gnuplot_type,
                         marker->gnuplot_size);
        break;
    case FRM_LAYER_BAND:
        frm_buffer_print(out, "with filledcurves fs transparent solid 0.09 noborder");
        break;
    case FRM_LAYER_BARS: frm_buffer_print(out, "with boxes fs solid 0.8 noborder"); break;
    case FRM_LAYER_IMAGE: frm_buffer_print(out, "with rgbimage"); return;
    case FRM_LAYER_TEXT:
        frm_buffer_print(out, "with labels left tc rgb '#%06X'", frm_color_rgb(layer->color));
        return;
    }
    if (points && layer->series.count)
        frm_buffer_print(out, " lc rgb variable");
    else
        frm_buffer_print(out, " lc rgb '#%06X'", frm_color_rgb(layer->color));
}

static void write_axis(frm_buffer *out, char name, const frm_axis *axis, const frm_scale *scale) {
    frm_buffer_print(out, "unset logscale %c\nset %crange [%.17g:%.17g]\n", name, name, scale->min,
                     scale->max);
    if (scale->log)
        frm_buffer_print(out, "set logscale %c\n", name);
    frm_buffer_print(out, "set %clabel ", name);
    write_text(out, axis->label ? axis->label : "");
    frm_ticks ticks;
    frm_axis_ticks(axis, scale, 9, &ticks);
    frm_buffer_print(out, "\nset %ctics (", name);
    for (int i = 0; i < ticks.count; i++) {
        frm_buffer_print(out, "%s", i ? ", " : "");
        write_text(out, ticks.labels[i]);
        frm_buffer_print(out, " %.17g", ticks.values[i]);
    }
    if (ticks.count == 0) /* an empty list would bring gnuplot's own */
        frm_buffer_print(out, "\"\" %.17g", scale->min);
    frm_buffer_print(out, ")\n");
}

static void write_title(frm_buffer *out, const frm_figure *figure) {
    frm_buffer title = {.ctx = out->ctx};
    frm_figure_heading(&title, figure, true);
    frm_buffer_print(out, "set title ");
    write_text(out, frm_buffer_text(&title));
    frm_buffer_print(out, "\n");
    out->failed |= title.failed;
    frm_buffer_free(&title);
}

/* Left to itself, gnuplot sets the key of a panel on top of the x label. */
static void write_key(frm_buffer *out, const frm_figure *figure) {
    enum { KEY_WIDTH = 66, SAMPLE_WIDTH = 6 }; /* in characters */
    int entries = 0, widest = 0;
    for (int i = 0; i < figure->layer_count; i++) {
        const char *label = figure->layers[i].label;
        entries += label != NULL;
        widest = FRM_MAX(widest, label ? frm_text_width(label) : 0);
    }
    int columns = FRM_MAX(KEY_WIDTH / (widest + SAMPLE_WIDTH), 1);
    int rows = FRM_MIN((entries + columns - 1) / columns, 8);
    frm_buffer_print(out, "set key maxcols %d\nset bmargin %g\n", columns, 4.2 + 1.2 * rows);
}

static void write_panel(frm_buffer *out, const frm_figure *figure, int panel) {
    frm_buffer plot = {.ctx = out->ctx};
    frm_scale x, y;
    frm_figure_scales(figure, &x, &y);
    write_title(out, figure);
    write_key(out, figure);
    write_axis(out, 'x', &figure->x, &x);
    write_axis(out, 'y', &figure->y, &y);
    for (int i = 0; i < figure->layer_count; i++) {
        const frm_layer *layer = &figure->layers[i];
        frm_buffer_print(out, "$layer_%d_%d << END\n", panel + 1, i + 1);
        size_t start = out->length;
        write_data(out, layer);
        bool empty = start + strspn(frm_buffer_text(out) + start, "\n") == out->length;
        frm_buffer_print(out, "END\n");
        if (empty && !(layer->label && has_sample(layer)))
            continue;
        if (empty) {
            frm_buffer_print(&plot, ", \\\n  keyentry ");
        } else {
            frm_buffer_print(&plot, ", \\\n  $layer_%d_%d ", panel + 1, i + 1);
            write_columns(&plot, layer);
        }
        write_style(&plot, layer, i);
        frm_buffer_print(&plot, " title ");
        write_text(&plot, layer->label ? layer->label : "");
        if (layer->kind == FRM_LAYER_BAND && !empty) /* overlapping fills blend into grey */
            for (int column = 2; column <= 3; column++)
                frm_buffer_print(&plot,
                                 ", '' using 1:%d with lines lw 0.8 lc rgb '#70%06X' notitle",
                                 column, frm_color_rgb(layer->color));
    }
    /* The function keeps a panel without data from being an error. */
    frm_buffer_print(out, "plot NaN notitle%s\n", frm_buffer_text(&plot));
    out->failed |= plot.failed;
    frm_buffer_free(&plot);
}

static void write_terminal(frm_buffer *out, frm_format format, int width, int height) {
    if (format == FRM_PDF)
        frm_buffer_print(out, "set terminal pdfcairo size %gin,%gin font 'sans,17'", width / 96.0,
                         height / 96.0);
    else if (format == FRM_SVG)
        frm_buffer_print(out, "set terminal svg size %d,%d font 'sans,17' background 'white'",
                         width, height);
    else
        frm_buffer_print(out, "set terminal pngcairo size %d,%d font 'sans,13'", width, height);
    frm_buffer_print(out, " noenhanced rounded\n");
}

static int columns_for(int count) {
    return FRM_MAX((int)ceil(sqrt(count)), 1);
}

static int rows_for(int count) {
    return FRM_MAX((count - 1) / columns_for(count) + 1, 1);
}

static void write_page(frm_buffer *out, const frm_figure *figures, int count, const char *title,
                       int title_size) {
    frm_buffer_print(out, "\nset border 3 lc rgb '#555555'\nset tics nomirror out\n"
                          "set grid lt 1 lc rgb '#E8E8E8'\nset clip two\n"
                          "set key bmargin center horizontal Left reverse samplen 2.5 width 1\n");
    frm_buffer_print(out, "set multiplot layout %d,%d", rows_for(count), columns_for(count));
    if (title) {
        frm_buffer_print(out, " title ");
        write_text(out, title);
        frm_buffer_print(out, " font ',%d'", title_size);
    }
    frm_buffer_print(out, "\n");
    for (int i = 0; i < count; i++)
        write_panel(out, &figures[i], i);
    frm_buffer_print(out, "unset multiplot\n");
}

frm_status frm_gnuplot_script(frm_buffer *script, const frm_figure *figures, int count,
                              const char *title, frm_format format, const char *output) {
    frm_buffer_print(script, "set encoding utf8\n");
    write_terminal(script, format, count > 1 ? 860 * columns_for(count) : 1100,
                   count > 1 ? 620 * rows_for(count) : 740);
    if (output) { /* a name that starts with | would be run as a command */
        frm_buffer_print(script, "set output %s", *output == '/' ? "" : "\"./\".");
        write_text(script, output);
    }
    write_page(script, figures, count, title, format == FRM_PNG ? 16 : 21);
    return script->failed ? FRM_ERROR_MEMORY : frm_check_cancel(script->ctx);
}

frm_status frm_gnuplot_animation(frm_buffer *script, const frm_figure *figures, int count,
                                 int frames, const char *const *titles) {
    frm_buffer_print(script,
                     "set encoding utf8\nset terminal gif animate delay 10 size %d,%d font "
                     "'sans,11' noenhanced rounded\n",
                     680 * columns_for(count), 480 * rows_for(count));
    for (int frame = 0; frame < frames; frame++)
        write_page(script, figures + (size_t)frame * (size_t)count, count, titles[frame], 13);
    frm_buffer_print(script, "unset output\n");
    return script->failed ? FRM_ERROR_MEMORY : frm_check_cancel(script->ctx);
}
