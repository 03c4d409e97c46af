/* A figure as lines of text, for a terminal that ncurses does not hold. */
#include "figure/plot.h"

#include "base/context.h"
#include "base/text.h"
#include "figure/style.h"

static void print_ink(frm_buffer *out, frm_ink ink) {
    frm_buffer_print(out, "\033[0%s", ink.bold ? ";1" : "");
    if (ink.color != FRM_COLOR_TEXT)
        frm_buffer_print(out, ";38;5;%d", frm_color_xterm(ink.color));
    if (ink.background != FRM_COLOR_TEXT)
        frm_buffer_print(out, ";48;5;%d", frm_color_xterm(ink.background));
    frm_buffer_print(out, "m");
}

static bool same_ink(frm_ink a, frm_ink b) {
    return a.color == b.color && a.background == b.background && a.bold == b.bold;
}

static void print_code(frm_buffer *out, uint32_t code) {
    char bytes[4];
    if (code)
        frm_buffer_append(out, bytes, (size_t)frm_utf8_encode(code, bytes));
}

static void print_row(frm_buffer *out, const frm_canvas *canvas, int y, frm_text_style style) {
    const frm_glyph *cells = frm_canvas_cell(canvas, 0, y);
    int end = canvas->width;
    while (end > 0 && cells[end - 1].code == ' ' && !cells[end - 1].ink.background)
        end--;
    frm_ink ink = {0};
    for (const frm_glyph *cell = cells; cell < cells + end; cell++) {
        if (style.color && !same_ink(cell->ink, ink))
            print_ink(out, ink = cell->ink);
        print_code(out, style.unicode ? cell->code
                                      : (uint32_t)frm_ascii_for(cell->code ? cell->code : '?'));
        print_code(out, style.unicode ? cell->accent : 0);
    }
    frm_buffer_print(out, same_ink(ink, (frm_ink){0}) ? "\n" : "\033[0m\n");
}

frm_status frm_figure_print(frm_buffer *out, const frm_figure *figure, frm_text_style style) {
    if (style.width < 20 || style.height < 6 || style.width > 1000 || style.height > 1000)
        return frm_fail(out->ctx, FRM_ERROR_ARGUMENT,
                        "a plot is from 20 by 6 to 1000 by 1000 characters, not %d by %d",
                        style.width, style.height);
    frm_canvas canvas = {.plain = !style.color || !style.unicode};
    if (frm_canvas_reset(out->ctx, &canvas, style.width, style.height))
        return FRM_ERROR_MEMORY;
    frm_buffer heading = {.ctx = out->ctx};
    frm_figure_heading(&heading, figure, true);
    int top = heading.length > 0;
    frm_canvas_text(&canvas, 0, 0, style.width, frm_buffer_text(&heading), (frm_ink){.bold = true});
    frm_plot plot =
        frm_plot_draw(&canvas, (frm_box){0, top, style.width, style.height - top}, figure);
    for (int y = 0; y < style.height; y++)
        print_row(out, &canvas, y, style);
    bool failed = plot.failed || out->failed || heading.failed;
    frm_buffer_free(&heading);
    frm_canvas_free(&canvas);
    return failed ? FRM_ERROR_MEMORY : FRM_OK;
}
