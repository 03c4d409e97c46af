/* The text renderer, by reading its cells back. */
#include "figures.h"
#include "support.h"

#include "base/context.h"
#include "figure/plot.h"
#include "figure/style.h"
#include "frm/picture.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { Y_TICK = 0x2524, X_TICK = 0x252C, FULL_BLOCK = 0x2588, STIPPLE = 0x2591, CIRCLE = 0x25CF };
enum { ON_WHITE = FRM_COLOR_RGB | 0xFFFFFF, ON_BLACK = FRM_COLOR_RGB };

static frm_plot draw(frm_context *ctx, frm_canvas *canvas, int width, int height,
                     frm_figure figure) {
    assert_int_equal(frm_figure_check(ctx, &figure), FRM_OK);
    assert_int_equal(frm_canvas_reset(ctx, canvas, width, height), FRM_OK);
    frm_plot plot = frm_plot_draw(canvas, (frm_box){0, 0, width, height}, &figure);
    assert_false(plot.failed);
    return plot;
}

static int column_of(const frm_plot *plot, double x) {
    return (int)(plot->edges.x + frm_scale_fraction(&plot->x, x) * plot->edges.width);
}

static int row_of(const frm_plot *plot, double y) {
    return (int)(plot->edges.y + (1 - frm_scale_fraction(&plot->y, y)) * plot->edges.height);
}

static frm_glyph cell_at(const frm_canvas *canvas, const frm_plot *plot, double x, double y) {
    const frm_glyph *cell = frm_canvas_cell(canvas, column_of(plot, x), row_of(plot, y));
    assert_non_null(cell);
    return *cell;
}

/* The cell in which the ASCII text starts, or -1. */
static int find(const frm_canvas *canvas, const char *text) {
    int length = (int)strlen(text);
    for (int start = 0; start + length <= canvas->width * canvas->height; start++) {
        int matched = 0;
        while (matched < length && canvas->cells[start + matched].code == (uint32_t)text[matched])
            matched++;
        if (matched == length)
            return start;
    }
    return -1;
}

/* Fails unless there are two such ticks or more, all equally far apart. */
static void assert_even(const frm_canvas *canvas, uint32_t tick) {
    int previous = -1, gap = 0;
    for (int i = 0; i < canvas->width * canvas->height; i++) {
        if (canvas->cells[i].code != tick)
            continue;
        if (gap)
            assert_int_equal(i - previous, gap);
        gap = previous < 0 ? 0 : i - previous;
        previous = i;
    }
    assert_true(gap > 0);
}

static void ticks_are_even_and_true_at_any_size(void **state) {
    static const double ranges[][2] = {{0, 1},       {-135, 185},  {1, 5},     {0, 111},
                                       {0.013, 0.7}, {1990, 2026}, {-7e8, 3e9}};
    frm_canvas canvas = {0};
    for (int i = 0; i < FRM_COUNT(ranges); i++) {
        for (int height = 8; height < 40; height++) {
            frm_figure figure = {0};
            figure.x = figure.y = (frm_axis){.min = ranges[i][0], .max = ranges[i][1]};
            frm_plot plot = draw(*state, &canvas, 3 * height + i, height, figure);
            assert_even(&canvas, Y_TICK);
            if (height >= 12) /* a lower plot has no line to hold the ticks */
                assert_even(&canvas, X_TICK);
            assert_true(plot.edges.height > 0.6 * (height - 2));
            if (ranges[i][0] < 0)
                assert_int_equal(find(&canvas, " 0") / canvas.width, row_of(&plot, 0));
        }
    }
    frm_figure decades = {.x = {.min = 0, .max = 1}, .y = {.min = 3e-5, .max = 200, .log = true}};
    frm_plot plot = draw(*state, &canvas, 60, 19, decades);
    assert_even(&canvas, Y_TICK);
    assert_int_equal(find(&canvas, "0.01") / canvas.width, row_of(&plot, 0.01));
    frm_canvas_free(&canvas);
}

static void a_band_is_a_tint_behind_what_crosses_it(void **state) {
    frm_figure figure = FIGURE(
        {FRM_LAYER_BAND, NUMBERS(0, 10), NUMBERS(2, 2), NUMBERS(6, 6), .color = FRM_COLOR_FRM},
        {FRM_LAYER_POINTS, NUMBERS(5), NUMBERS(4), .color = FRM_COLOR_ERM});
    frm_canvas canvas = {.backdrop = ON_WHITE};
    frm_plot plot = draw(*state, &canvas, 60, 22, figure);
    frm_glyph point = cell_at(&canvas, &plot, 5, 4);
    assert_int_equal(point.code, CIRCLE);
    assert_int_equal(frm_color_xterm(point.ink.background), 189); /* pale blue */
    assert_int_equal(cell_at(&canvas, &plot, 2, 4).code, ' ');
    assert_int_equal(cell_at(&canvas, &plot, 2, 4).ink.background, point.ink.background);
    assert_int_equal(cell_at(&canvas, &plot, 2, 8).ink.background, FRM_COLOR_TEXT);

    canvas.backdrop = ON_BLACK;
    draw(*state, &canvas, 60, 22, figure);
    assert_int_equal(frm_color_xterm(cell_at(&canvas, &plot, 2, 4).ink.background), 17); /* navy */
    assert_int_equal(cell_at(&canvas, &plot, 2, 8).ink.background, FRM_COLOR_TEXT);

    canvas.backdrop = 0; /* unknown, so the plot brings a dark one */
    draw(*state, &canvas, 60, 22, figure);
    assert_int_equal(frm_color_xterm(cell_at(&canvas, &plot, 2, 8).ink.background), 232);

    canvas.plain = true;
    draw(*state, &canvas, 60, 22, figure);
    assert_int_equal(cell_at(&canvas, &plot, 2, 4).code, STIPPLE);
    assert_int_equal(cell_at(&canvas, &plot, 2, 8).code, ' ');
    for (int i = 0; i < canvas.width * canvas.height; i++)
        assert_int_equal(canvas.cells[i].ink.background, FRM_COLOR_TEXT);
    frm_canvas_free(&canvas);
}

static void a_valley_is_shaded_without_lines(void **state) {
    frm_figure figure = FIGURE({FRM_LAYER_CONTOUR, NUMBERS(0, 5, 10), NUMBERS(0, 10),
                                NUMBERS(5, 0, 5, 5, 0, 5), NUMBERS(1, 3), .filled = true});
    frm_canvas canvas = {.backdrop = ON_BLACK};
    frm_plot plot = draw(*state, &canvas, 60, 22, figure);
    int deep = frm_color_xterm(cell_at(&canvas, &plot, 5, 5).ink.background);
    int shallow = frm_color_xterm(cell_at(&canvas, &plot, 7, 5).ink.background);
    assert_true(232 < shallow && shallow < deep); /* up the ramp of greys */
    assert_int_equal(cell_at(&canvas, &plot, 9, 5).ink.background, FRM_COLOR_TEXT);
    for (int i = 0; i < canvas.width * canvas.height; i++)
        assert_int_not_equal(canvas.cells[i].code >> 8, FRM_BRAILLE >> 8);
    frm_canvas_free(&canvas);
}

static void a_bar_is_as_high_as_its_value_to_an_eighth(void **state) {
    frm_canvas canvas = {0};
    for (int tenths = 5; tenths < 100; tenths += 7) {
        double value = tenths / 10.0;
        canvas.plain = tenths % 2;
        frm_plot plot =
            draw(*state, &canvas, 40, 9,
                 FIGURE({FRM_LAYER_BARS, NUMBERS(5), NUMBERS(value), .color = FRM_COLOR_FRM}));
        double eighths = 0;
        for (int row = plot.area.y; row < plot.area.y + plot.area.height; row++) {
            uint32_t code = frm_canvas_cell(&canvas, column_of(&plot, 4.9), row)->code;
            eighths += code == ' ' ? 0 : 8 - (FULL_BLOCK - code);
        }
        assert_true(fabs(eighths - 8 * plot.edges.height * value / 10) < 0.6);
    }
    frm_canvas_free(&canvas);
}

static void an_image_has_two_colours_in_a_cell(void **state) {
    frm_figure figure =
        FIGURE({FRM_LAYER_IMAGE, NUMBERS(5), NUMBERS(2.5, 7.5), NUMBERS(1, 0, 0, 0, 0, 1)});
    frm_canvas canvas = {0};
    frm_plot plot = draw(*state, &canvas, 40, 8, figure);
    frm_glyph border = cell_at(&canvas, &plot, 5, 5);
    assert_int_equal(border.code, 0x2584); /* the lower half */
    assert_int_equal(border.ink.color, FRM_COLOR_RGB | 0xFF0000);
    assert_int_equal(border.ink.background, FRM_COLOR_RGB | 0x0000FF);
    frm_canvas_free(&canvas);
}

static void a_small_plot_leaves_out_details(void **state) {
    frm_figure figure =
        FIGURE({FRM_LAYER_POINTS, NUMBERS(5), NUMBERS(5), .label = "minor", .detail = true});
    frm_canvas canvas = {0};
    frm_plot plot = draw(*state, &canvas, 40, 9, figure);
    assert_int_equal(cell_at(&canvas, &plot, 5, 5).code, ' ');
    assert_int_equal(find(&canvas, "minor"), -1);
    plot = draw(*state, &canvas, 40, 17, figure);
    assert_int_equal(cell_at(&canvas, &plot, 5, 5).code, CIRCLE);
    assert_int_not_equal(find(&canvas, "minor"), -1);
    frm_canvas_free(&canvas);
}

static void tags_cover_no_marker_and_no_other_tag(void **state) {
    frm_figure figure = FIGURE({FRM_LAYER_POINTS, NUMBERS(5), NUMBERS(5), .tag = "one"},
                               {FRM_LAYER_POINTS, NUMBERS(5), NUMBERS(5), .tag = "two"},
                               {FRM_LAYER_POINTS, NUMBERS(5.6), NUMBERS(5)},
                               {FRM_LAYER_POINTS, NUMBERS(10), NUMBERS(10), .tag = "corner"});
    frm_canvas canvas = {0};
    frm_plot plot = draw(*state, &canvas, 40, 9, figure);
    assert_true(find(&canvas, "one") >= 0 && find(&canvas, "two") >= 0);
    assert_true(find(&canvas, "corner") >= 0);
    assert_int_equal(cell_at(&canvas, &plot, 5, 5).code, CIRCLE);
    assert_int_equal(cell_at(&canvas, &plot, 5.6, 5).code, CIRCLE);
    frm_canvas_free(&canvas);
}

static void error_bars_arrows_words_and_legends_are_drawn(void **state) {
    frm_figure figure =
        FIGURE({FRM_LAYER_POINTS, NUMBERS(3), NUMBERS(5), .y_low = NUMBERS(2), .y_high = NUMBERS(8),
                .label = "measured"},
               {FRM_LAYER_LINE, NUMBERS(9, 6), NUMBERS(5, 5), .arrow = true},
               {FRM_LAYER_TEXT, NUMBERS(8), NUMBERS(8), .text = "note", .align = FRM_ALIGN_RIGHT});
    figure.legend = FRM_LEGEND_BOTTOM_RIGHT;
    frm_canvas canvas = {0};
    frm_plot plot = draw(*state, &canvas, 60, 23, figure);
    assert_int_equal(cell_at(&canvas, &plot, 3, 7.5).code >> 8, FRM_BRAILLE >> 8);
    assert_int_equal(cell_at(&canvas, &plot, 3, 9).code, ' ');
    assert_int_equal(cell_at(&canvas, &plot, 6, 5).code, 0x2190);
    assert_int_equal(cell_at(&canvas, &plot, 8, 8).code, 'e');
    int entry = find(&canvas, "measured");
    assert_true(entry / canvas.width > row_of(&plot, 1) && entry % canvas.width > 40);
    frm_canvas_free(&canvas);
}

/* Under the sanitizers, this finds what overflows or strays. Both renderers share the marks. */
static void odd_numbers_stay_inside_the_plot(void **state) {
    static const double odd[] = {0,     1,      -1,      2.5,      7,   1e-320,   1e-300,   1e18,
                                 1e300, -1e300, DBL_MAX, -DBL_MAX, NAN, INFINITY, -INFINITY};
    static const char *const names[] = {"one", "two"};
    frm_canvas canvas = {0};
    frm_picture picture = {0};
    uint32_t seed = 1;
    for (int trial = 0; trial < 3000; trial++) {
        double values[32];
        uint32_t picks[32];
        for (int i = 0; i < 32; i++) {
            seed = seed * 1664525 + 1013904223;
            picks[i] = seed >> 12;
            values[i] = odd[picks[i] % (picks[i] & 256 ? 5 : FRM_COUNT(odd))];
        }
        frm_layer_kind kind = (frm_layer_kind)(trial % FRM_LAYER_TEXT);
        size_t z_count = kind == FRM_LAYER_BAND                      ? 2
                         : kind == FRM_LAYER_IMAGE && trial % 4 == 1 ? 12
                                                                     : 4;
        size_t bar_count = kind == FRM_LAYER_LINE || kind == FRM_LAYER_BARS ? 2 : 0;
        frm_layer layer = {kind,
                           {values, 2},
                           {values + 2, 2},
                           {values + 4, z_count},
                           {values + 16, 2},
                           .label = "a label",
                           .marker = FRM_MARKER_RING,
                           .dashed = picks[0] & 512,
                           .y_low = {values + 18, bar_count},
                           .y_high = {values + 20, bar_count},
                           .arrow = true,
                           .filled = true,
                           .tag = "tag"};
        frm_figure figure = {
            .x = {"x", values[22], values[23], picks[1] % 3 == 0, picks[3] % 3 ? NULL : names, 2},
            .y = {"y", values[24], values[25], picks[2] % 3 == 0, picks[3] % 3 ? NULL : names, 2},
            .layers = &layer,
            .layer_count = 1,
            .legend = (frm_legend_place)(picks[4] % 8)};
        int width = 12 + (int)(picks[5] % 40), height = 4 + (int)(picks[6] % 12);
        canvas.plain = picks[7] & 512;
        frm_plot plot = draw(*state, &canvas, width, height, figure);
        assert_true(plot.area.x >= 0 && plot.area.x + plot.area.width <= width);
        assert_true(plot.area.y >= 0 && plot.area.y + plot.area.height <= height);
        assert_true(plot.area.width > 0 && plot.area.height > 0);
        frm_picture_style style = {8 * width, 15 * height, .foreground = 0xFFFFFF, .font_size = 12};
        assert_int_equal(frm_picture_draw(*state, &picture, &figure, style), FRM_OK);
    }
    frm_picture_free(&picture);
    frm_canvas_free(&canvas);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(ticks_are_even_and_true_at_any_size),
        CONTEXT_TEST(a_band_is_a_tint_behind_what_crosses_it),
        CONTEXT_TEST(a_valley_is_shaded_without_lines),
        CONTEXT_TEST(a_bar_is_as_high_as_its_value_to_an_eighth),
        CONTEXT_TEST(an_image_has_two_colours_in_a_cell),
        CONTEXT_TEST(a_small_plot_leaves_out_details),
        CONTEXT_TEST(tags_cover_no_marker_and_no_other_tag),
        CONTEXT_TEST(error_bars_arrows_words_and_legends_are_drawn),
        CONTEXT_TEST(odd_numbers_stay_inside_the_plot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
