/* Pages as gnuplot scripts: the terminal, and each panel's frame. */
#include "figure/gnuplot.h"

#include "base/context.h"
#include "figure/prose.h"
#include "figure/style.h"

#include <string.h>

#define USUAL_FONT 13.0 /* in points: the size for which lines and markers are given */
#define PIXELS_PER_POINT (FRM_SCREEN_DPI / FRM_POINTS_PER_INCH)
#define LONGEST_SIDE 30000.0 /* in pixels; Cairo's limit is a little more */
#define MOST_PIXELS 250e6
#define SHORTEST_SIDE 32.0
#define PROSE_MARGIN 1.5 /* in ems */

static void write_text(frm_buffer *out, const char *text) {
    frm_gnuplot_text(out, text, strlen(text));
}

void frm_gnuplot_place(const frm_gnuplot_writer *writer, double x, double y) {
    frm_buffer_print(writer->out, " at screen %.5f,%.5f", x / writer->layout->width,
                     1 - y / writer->layout->height);
}

/* Centred on `x`, with the first line's top at `y`. */
static void write_lines(const frm_gnuplot_writer *writer, const char *text, frm_wrapping lines,
                        double x, double y, double size) {
    for (int i = 0; i < lines.count; i++) {
        frm_buffer_print(writer->out, "set label ");
        frm_gnuplot_text(writer->out, text + lines.starts[i], lines.lengths[i]);
        frm_gnuplot_place(writer, x, y + (i + 0.5) * size * FRM_LINE_HEIGHT);
        frm_buffer_print(writer->out, " center font ',%.4g'\n", size * writer->font);
    }
}

static void write_name(const frm_gnuplot_writer *writer, const char *name, double x, double y,
                       int angle) {
    if (!name)
        return;
    frm_buffer_print(writer->out, "set label ");
    write_text(writer->out, name);
    frm_gnuplot_place(writer, x, y);
    frm_buffer_print(writer->out, " center rotate by %d\n", angle);
}

static void write_axis(frm_buffer *out, char name, const frm_scale *scale, const frm_ticks *ticks,
                       const char *lettering) {
    frm_buffer_print(out, "unset logscale %c\nset %crange [%.17g:%.17g]\n", name, name, scale->min,
                     scale->max);
    if (scale->log)
        frm_buffer_print(out, "set logscale %c\n", name);
    frm_buffer_print(out, "set %ctics %s (", name, lettering);
    for (int i = 0; i < ticks->count; i++) {
        frm_buffer_print(out, "%s", i ? ", " : "");
        write_text(out, ticks->labels[i]);
        frm_buffer_print(out, " %.17g", ticks->values[i]);
    }
    if (ticks->count == 0) /* an empty list would bring gnuplot's own */
        frm_buffer_print(out, "\"\" %.17g", scale->min);
    frm_buffer_print(out, ")\n");
}

/* Over the plot, or as near to that as the panel allows. */
static void write_heading(const frm_gnuplot_writer *writer, const frm_panel *panel) {
    frm_wrapping lines = panel->heading_lines;
    double middle = (panel->area.left + panel->area.right) / 2;
    double x = fmin(middle, panel->cell.right - lines.width / 2 - 0.5);
    x = fmax(x, fmin(middle, panel->cell.left + lines.width / 2));
    double y = panel->area.top - (lines.count + 0.4) * FRM_LINE_HEIGHT;
    write_lines(writer, frm_buffer_text(&panel->heading), lines, x, y, 1);
}

static void write_frame_style(const frm_gnuplot_writer *writer) {
    frm_buffer_print(writer->out,
                     "set border 3 lc rgb '#555555' lw %.3g\nset tics nomirror out scale 0.6\n"
                     "set grid lt 1 lc rgb '#E8E8E8' lw %.3g\nset clip two\n"
                     "set key Left reverse samplen %g noautotitle\n",
                     writer->line, writer->line, writer->sample);
}

typedef struct {
    const frm_gnuplot_writer *writer;
    double left, top;
} prose_page;

static double line_width(void *page, const char *text) {
    (void)page;
    return frm_page_text_width(text);
}

static void write_line(void *user, int row, const char *text, frm_color color) {
    const prose_page *page = user;
    frm_buffer_print(page->writer->out, "set label ");
    write_text(page->writer->out, text);
    frm_gnuplot_place(page->writer, page->left, page->top + (row + 0.5) * FRM_LINE_HEIGHT);
    frm_buffer_print(page->writer->out, " left tc rgb '#%06X'\n", frm_color_rgb(color));
}

/* The lines are labels, on a plot that has neither data nor a frame. */
static void write_prose(const frm_gnuplot_writer *writer, const frm_panel *panel) {
    frm_edges cell = panel->cell;
    prose_page page = {writer, cell.left + PROSE_MARGIN, panel->area.top};
    double width = cell.right - PROSE_MARGIN - page.left;
    int rows = (int)((cell.bottom - page.top) / FRM_LINE_HEIGHT);
    frm_write_prose(panel->figure,
                    &(frm_column){width, rows, false, line_width, write_line, &page});
    const frm_scale whole = {0, 1};
    const frm_ticks none = {0};
    write_axis(writer->out, 'x', &whole, &none, "");
    write_axis(writer->out, 'y', &whole, &none, "");
    /* Even those axes have a tick at 0, which these ranges leave out. */
    frm_buffer_print(writer->out, "unset border\nplot [1:2] [1:2] NaN\nunset label\n");
    write_frame_style(writer);
}

static void write_panel(const frm_gnuplot_writer *writer, const frm_panel *panel, int number) {
    const frm_layout *layout = writer->layout;
    frm_edges area = panel->area;
    frm_buffer_print(writer->out,
                     "set margins at screen %.5f, at screen %.5f, at screen %.5f, at screen %.5f\n",
                     area.left / layout->width, area.right / layout->width,
                     1 - area.bottom / layout->height, 1 - area.top / layout->height);
    write_heading(writer, panel);
    if (frm_figure_is_prose(panel->figure)) {
        write_prose(writer, panel);
        return;
    }
    write_name(writer, panel->figure->x.label, (area.left + area.right) / 2, panel->x_name_y, 0);
    write_name(writer, panel->figure->y.label, panel->y_name_x, (area.top + area.bottom) / 2, 90);
    write_axis(writer->out, 'x', &panel->x, &panel->x_ticks,
               panel->slanted ? "rotate by 45 right offset 0,0" : "norotate center offset 0,0.25");
    write_axis(writer->out, 'y', &panel->y, &panel->y_ticks, "offset 0.3,0");
    frm_gnuplot_plot(writer, panel, number);
    frm_buffer_print(writer->out, "unset label\n");
}

static void write_frames(const frm_gnuplot_writer *writer) {
    const frm_layout *layout = writer->layout;
    write_frame_style(writer);
    for (int frame = 0; frame < layout->frames; frame++) {
        const char *title = layout->titles[frame] ? layout->titles[frame] : "";
        frm_buffer_print(writer->out, "set multiplot\n");
        write_lines(writer, title, frm_page_wrap(title, layout->width / FRM_TITLE_SIZE),
                    layout->width / 2, 0.4, FRM_TITLE_SIZE);
        for (int i = 0; i < layout->count; i++)
            write_panel(writer, &layout->panels[frame * layout->count + i], i + 1);
        frm_buffer_print(writer->out, "unset multiplot\n");
    }
}

static frm_status write_layout(frm_gnuplot_writer writer, frm_layout layout,
                               const frm_figure *figures) {
    frm_status status = frm_layout_arrange(writer.out->ctx, &layout, figures);
    writer.layout = &layout;
    if (!status)
        write_frames(&writer);
    frm_layout_free(&layout);
    if (status)
        return status;
    return writer.out->failed ? FRM_ERROR_MEMORY : frm_check_cancel(writer.out->ctx);
}

static frm_status check_size(frm_context *ctx, const frm_page *page, frm_format format) {
    double dpi = format == FRM_PNG ? page->dpi : FRM_SCREEN_DPI;
    double width = round(page->width * dpi), height = round(page->height * dpi);
    if (fmin(width, height) < SHORTEST_SIDE || fmax(width, height) > LONGEST_SIDE)
        return frm_fail(ctx, FRM_ERROR_ARGUMENT,
                        "at %g dpi the picture is %g by %g pixels, but a side must have %g to %g",
                        dpi, width, height, SHORTEST_SIDE, LONGEST_SIDE);
    if (format == FRM_PNG && width * height > MOST_PIXELS)
        return frm_fail(ctx, FRM_ERROR_ARGUMENT,
                        "at %g dpi the picture is %g by %g pixels, which is more than %g million",
                        dpi, width, height, MOST_PIXELS / 1e6);
    return FRM_OK;
}

/* For a terminal that draws pixels, and is told the font's size at 96 of them to the inch. */
static frm_gnuplot_writer pixel_writer(frm_buffer *out, const frm_page *page) {
    double font = page->font_size * page->dpi / FRM_SCREEN_DPI;
    return (frm_gnuplot_writer){out, NULL, font, font / USUAL_FONT, font / USUAL_FONT, 2.5};
}

static void write_font(frm_buffer *out, const frm_page *page, double size) {
    frm_buffer_print(out, " font ");
    write_text(out, page->font ? page->font : "sans");
    frm_buffer_print(out, ".',%.4g' noenhanced rounded\n", size);
}

/* The factors make text, lines and markers the same size on paper in every format. */
static frm_gnuplot_writer write_terminal(frm_buffer *out, const frm_page *page, frm_format format) {
    double scale = page->font_size / USUAL_FONT;
    frm_gnuplot_writer writer = pixel_writer(out, page);
    frm_buffer_print(out, "set encoding utf8\nset terminal ");
    if (format == FRM_PDF) {
        writer = (frm_gnuplot_writer){out, NULL, page->font_size, 1.5 * scale, 0.75 * scale, 2.5};
        frm_buffer_print(out, "pdfcairo size %.6gin,%.6gin fontscale 0.75", page->width,
                         page->height);
    } else if (format == FRM_SVG) { /* whose markers grow with the font */
        writer =
            (frm_gnuplot_writer){out, NULL, page->font_size * PIXELS_PER_POINT, scale, 0.54, 1.9};
        frm_buffer_print(out, "svg size %.0f,%.0f dashlength 0.5 background 'white'",
                         page->width * FRM_SCREEN_DPI, page->height * FRM_SCREEN_DPI);
    } else {
        frm_buffer_print(out, "pngcairo size %.0f,%.0f", page->width * page->dpi,
                         page->height * page->dpi);
    }
    write_font(out, page, writer.font);
    return writer;
}

frm_status frm_gnuplot_page(frm_buffer *script, const frm_figure *figures, int count,
                            const char *title, frm_format format, const char *output,
                            frm_page page) {
    if (frm_page_settle(script->ctx, &page, count, FRM_PAGE_STILL) ||
        check_size(script->ctx, &page, format))
        return FRM_ERROR_ARGUMENT;
    frm_gnuplot_writer writer = write_terminal(script, &page, format);
    if (output) { /* a name that starts with | would be run as a command */
        frm_buffer_print(script, "set output %s", *output == '/' ? "" : "\"./\".");
        write_text(script, output);
        frm_buffer_print(script, "\n");
    }
    return write_layout(writer, (frm_layout){page, .count = count, .frames = 1, .titles = &title},
                        figures);
}

frm_status frm_gnuplot_script(frm_buffer *script, const frm_figure *figures, int count,
                              const char *title, frm_format format, const char *output) {
    return frm_gnuplot_page(script, figures, count, title, format, output, (frm_page){0});
}

frm_status frm_gnuplot_frames(frm_buffer *script, const frm_figure *figures, int count, int frames,
                              const char *const *titles, frm_page page) {
    if (frm_page_settle(script->ctx, &page, count, FRM_PAGE_MOVING) ||
        check_size(script->ctx, &page, FRM_PNG))
        return FRM_ERROR_ARGUMENT;
    return write_layout(write_terminal(script, &page, FRM_PNG),
                        (frm_layout){page, .count = count, .frames = frames, .titles = titles},
                        figures);
}

frm_status frm_gnuplot_animation(frm_buffer *script, const frm_figure *figures, int count,
                                 int frames, const char *const *titles) {
    frm_page page = {0};
    if (frm_page_settle(script->ctx, &page, count, FRM_PAGE_MOVING))
        return FRM_ERROR_ARGUMENT;
    frm_gnuplot_writer writer = pixel_writer(script, &page);
    frm_buffer_print(script, "set encoding utf8\nset terminal gif animate delay 10 size %.0f,%.0f",
                     page.width * page.dpi, page.height * page.dpi);
    write_font(script, &page, writer.font);
    frm_status status = write_layout(
        writer, (frm_layout){page, .count = count, .frames = frames, .titles = titles}, figures);
    frm_buffer_print(script, "unset output\n");
    return script->failed ? FRM_ERROR_MEMORY : status;
}
