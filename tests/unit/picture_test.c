/* The pixel renderer, by reading its pixels back. */
#include "figures.h"
#include "support.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WHITE = 0xFFFFFF, BLACK = 0, RED = 0xFF0000, BLUE = 0x0000FF };

static const frm_picture_style paper = {464, 255, WHITE, BLACK, 13};

static frm_picture draw(frm_context *ctx, frm_figure figure, frm_picture_style style) {
    frm_picture picture = {0};
    assert_int_equal(frm_figure_check(ctx, &figure), FRM_OK);
    assert_int_equal(frm_picture_draw(ctx, &picture, &figure, style), FRM_OK);
    return picture;
}

static uint32_t color_at(const frm_picture *picture, double x, double y) {
    int column = (int)frm_picture_pixel(&picture->x, x);
    int row = (int)frm_picture_pixel(&picture->y, y);
    assert_in_range(column, 0, picture->width - 1);
    assert_in_range(row, 0, picture->height - 1);
    return picture->pixels[row * picture->width + column] & WHITE;
}

static void assert_color_near(uint32_t actual, uint32_t expected, int tolerance) {
    for (int shift = 0; shift < 24; shift += 8)
        if (abs((int)(actual >> shift & 0xFF) - (int)(expected >> shift & 0xFF)) > tolerance)
            fail_msg("the colour is %06X, not %06X", actual, expected);
}

/* Plainly so, on white or grey. */
static bool is_red(uint32_t pixel) {
    return (int)(pixel >> 16 & 0xFF) - (int)(pixel & 0xFF) > 127;
}

static int red_pixels(const frm_picture *picture) {
    int count = 0;
    for (int i = 0; i < picture->width * picture->height; i++)
        count += is_red(picture->pixels[i]);
    return count;
}

static void a_line_has_its_colour_where_the_axes_say(void **state) {
    frm_figure figure = FIGURE({FRM_LAYER_LINE, NUMBERS(0, 4, NAN, 6, 10), NUMBERS(1, 5, 0, 7, 7),
                                .color = FRM_COLOR_ERM});
    frm_picture picture = draw(*state, figure, paper);
    assert_color_near(color_at(&picture, 2.5, 3.5), 0xD55E00, 12);
    assert_color_near(color_at(&picture, 8.5, 7), 0xD55E00, 12);
    assert_int_equal(color_at(&picture, 5.3, 6.3), WHITE); /* the gap */
    assert_int_equal(color_at(&picture, 2.5, 4.5), WHITE);
    assert_true(picture.y.start > picture.y.end);
    assert_near(frm_picture_value(&picture.x, (picture.x.start + picture.x.end) / 2.0), 5, 1e-12);

    frm_picture_style night = {300, 200, 0x101020, WHITE, 13};
    assert_int_equal(frm_picture_draw(*state, &picture, &figure, night), FRM_OK);
    assert_color_near(color_at(&picture, 8.5, 7), frm_picture_color(&night, FRM_COLOR_ERM), 12);
    assert_int_equal(color_at(&picture, 2.5, 4.5), 0x101020);
    frm_picture_free(&picture);
}

static void a_log_axis_gives_each_decade_the_same_room(void **state) {
    frm_figure figure =
        FIGURE({FRM_LAYER_POINTS, NUMBERS(5), NUMBERS(10), .color = FRM_COLOR_RGB | RED});
    figure.y = (frm_axis){.min = 1, .max = 1000, .log = true};
    frm_picture picture = draw(*state, figure, paper);
    assert_near(frm_picture_pixel(&picture.y, 10), (2 * picture.y.start + picture.y.end) / 3.0,
                1e-9);
    assert_int_equal(color_at(&picture, 5, 10), RED);
    assert_true(isnan(frm_picture_pixel(&picture.y, 0)));
    frm_picture_free(&picture);
}

static void bands_let_what_is_beneath_show_through(void **state) {
    frm_figure figure = FIGURE({FRM_LAYER_BAND, NUMBERS(0, 10), NUMBERS(1, 1), NUMBERS(6, 6),
                                .color = FRM_COLOR_RGB | RED},
                               {FRM_LAYER_BAND, NUMBERS(0, 10), NUMBERS(4, 4), NUMBERS(9, 9),
                                .color = FRM_COLOR_RGB | BLUE});
    frm_picture picture = draw(*state, figure, paper);
    /* 85% of 255 is 0xD9, and 85% of that is 0xB8. */
    assert_color_near(color_at(&picture, 3.3, 2.7), 0xFFD9D9, 1);
    assert_color_near(color_at(&picture, 3.3, 7.3), 0xD9D9FF, 1);
    assert_color_near(color_at(&picture, 3.3, 4.7), 0xD9B8DF, 1);
    assert_int_equal(color_at(&picture, 3.3, 9.5), WHITE);
    frm_picture_free(&picture);
}

static void an_image_keeps_its_colours_and_its_holes(void **state) {
    frm_figure figure = FIGURE({FRM_LAYER_IMAGE, NUMBERS(2.5, 7.5), NUMBERS(7.5, 2.5),
                                NUMBERS(1, 0, 0, 0, 0, 1, 0.2, 0.4, 0.6, NAN, 0, 0)});
    frm_picture picture = draw(*state, figure, paper);
    assert_int_equal(color_at(&picture, 4.9, 5.1), RED);
    assert_int_equal(color_at(&picture, 5.1, 5.1), BLUE);
    assert_int_equal(color_at(&picture, 4.9, 4.9), 0x336699);
    assert_int_equal(color_at(&picture, 7.3, 2.7), WHITE);
    frm_picture_free(&picture);
}

/* The box that holds every plainly red pixel, in the figure's coordinates. */
typedef struct {
    double left, right, bottom, top;
} bounds;

static bounds red_bounds(const frm_picture *picture) {
    bounds box = {INFINITY, -INFINITY, INFINITY, -INFINITY};
    for (int row = 0; row < picture->height; row++) {
        for (int column = 0; column < picture->width; column++) {
            if (!is_red(picture->pixels[row * picture->width + column]))
                continue;
            double x = frm_picture_value(&picture->x, column + 0.5);
            double y = frm_picture_value(&picture->y, row + 0.5);
            box = (bounds){fmin(box.left, x), fmax(box.right, x), fmin(box.bottom, y),
                           fmax(box.top, y)};
        }
    }
    return box;
}

static bounds bounds_of(frm_context *ctx, frm_figure figure) {
    frm_picture picture = draw(ctx, figure, paper);
    bounds box = red_bounds(&picture);
    frm_picture_free(&picture);
    return box;
}

static double ink_of(frm_context *ctx, frm_layer layer) {
    frm_picture picture = draw(ctx, FIGURE(layer), paper);
    double sum = 0;
    for (int i = 0; i < picture.width * picture.height; i++)
        sum += (picture.pixels[i] >> 16 & 0xFF) - (picture.pixels[i] & 0xFF);
    frm_picture_free(&picture);
    return sum;
}

static void filled_contours_deepen_towards_the_valley(void **state) {
    /* z = |x - 5|, on a grid that is uneven, and falls along y. */
    frm_figure figure = FIGURE({FRM_LAYER_CONTOUR, NUMBERS(0, 5, 6, 10), NUMBERS(9, 1),
                                NUMBERS(5, 0, 1, 5, 5, 0, 1, 5), NUMBERS(3.5, 1.5),
                                .color = FRM_COLOR_RGB | RED, .filled = true});
    frm_picture picture = draw(*state, figure, paper);
    assert_color_near(color_at(&picture, 6.3, 3.3), 0xFFB3B3, 1); /* twice 15% */
    assert_color_near(color_at(&picture, 6.7, 3.3), 0xFFD9D9, 1);
    assert_color_near(color_at(&picture, 1.7, 3.3), 0xFFD9D9, 1);
    assert_int_equal(color_at(&picture, 1.3, 3.3), WHITE);
    assert_int_equal(color_at(&picture, 5.3, 9.5), WHITE); /* off the grid */
    frm_picture_free(&picture);
}

static void widths_and_dashes_change_the_ink(void **state) {
    frm_layer line = {FRM_LAYER_LINE, NUMBERS(0, 10), NUMBERS(5.3, 5.3),
                      .color = FRM_COLOR_RGB | RED};
    double usual = ink_of(*state, line);
    line.width = 3;
    assert_true(fabs(ink_of(*state, line) / usual - 3) < 0.1);
    line.dashed = true;
    double dashes = ink_of(*state, line);
    line.dash = FRM_DASH_DOTS;
    double dots = ink_of(*state, line);
    assert_true(dashes < 2 * usual && dots < 0.7 * dashes && dots > 0.3 * dashes);
}

static void error_bars_arrows_and_words_stand_where_they_should(void **state) {
    const frm_color red = FRM_COLOR_RGB | RED;
    bounds bars = bounds_of(
        *state, FIGURE({FRM_LAYER_POINTS, NUMBERS(5), NUMBERS(5), .color = red, .y_low = NUMBERS(2),
                        .y_high = NUMBERS(9), .x_low = NUMBERS(4), .x_high = NUMBERS(8)}));
    assert_true(fabs(bars.left - 4) < 0.05 && fabs(bars.right - 8) < 0.05);
    assert_true(fabs(bars.bottom - 2) < 0.1 && fabs(bars.top - 9) < 0.1);

    frm_layer shaft = {FRM_LAYER_LINE, NUMBERS(1, 7), NUMBERS(5, 5), .color = red};
    assert_true(bounds_of(*state, FIGURE(shaft)).top < 5.08);
    shaft.arrow = true;
    bounds arrow = bounds_of(*state, FIGURE(shaft));
    assert_true(arrow.top > 5.15 && fabs(arrow.right - 7) < 0.1);

    frm_layer words = {FRM_LAYER_TEXT, NUMBERS(5),   NUMBERS(5),
                       .text = "HHHH", .color = red, .align = FRM_ALIGN_RIGHT};
    bounds before = bounds_of(*state, FIGURE(words));
    assert_true(before.right < 5 && before.right > 4.85);
    words.align = FRM_ALIGN_CENTER;
    words.size = 2;
    bounds around = bounds_of(*state, FIGURE(words));
    assert_true(fabs(around.left + around.right - 10) < 0.1);
    assert_true(fabs((around.right - around.left) / (before.right - before.left) - 2) < 0.2);
}

static void the_legend_goes_where_it_is_asked(void **state) {
    frm_figure figure = FIGURE({FRM_LAYER_LINE, .label = "red", .color = FRM_COLOR_RGB | RED});
    assert_true(bounds_of(*state, figure).bottom > 10);
    figure.legend = FRM_LEGEND_BELOW;
    assert_true(bounds_of(*state, figure).top < 0);
    figure.legend = FRM_LEGEND_RIGHT;
    assert_true(bounds_of(*state, figure).left > 10);
    figure.legend = FRM_LEGEND_BOTTOM_LEFT;
    bounds corner = bounds_of(*state, figure);
    assert_true(corner.left > 0 && corner.right < 2 && corner.bottom > 0 && corner.top < 1);
    figure.legend = FRM_LEGEND_NONE;
    assert_true(isinf(bounds_of(*state, figure).left));
}

static void a_tag_keeps_clear_of_a_line(void **state) {
    frm_layer point = {FRM_LAYER_POINTS, NUMBERS(5), NUMBERS(5), .color = FRM_COLOR_RGB | RED,
                       .tag = "HHHH"};
    frm_layer line = {FRM_LAYER_LINE, NUMBERS(5, 10), NUMBERS(5, 5)};
    bounds alone = bounds_of(*state, FIGURE(point));
    assert_true(alone.right > 5.8 && alone.top < 5.4);
    assert_true(bounds_of(*state, FIGURE(line, point)).top > 5.7);
}

static void pictures_side_by_side_have_square_pixels(void **state) {
    static const char *const no_names[] = {NULL};
    frm_figure figure =
        FIGURE({FRM_LAYER_IMAGE, NUMBERS(1, 2), NUMBERS(1), NUMBERS(1, 0, 0, 1, 0, 0)});
    figure.x = figure.y = (frm_axis){.min = NAN, .max = NAN, .names = no_names};
    frm_picture picture = draw(*state, figure, (frm_picture_style){900, 200, WHITE, BLACK, 13});
    int height = picture.y.start - picture.y.end;
    assert_true(height > 150);
    assert_int_equal(red_pixels(&picture), 2 * height * height);
    frm_picture_free(&picture);
}

static void a_crowd_is_thinned_but_keeps_its_extremes(void **state) {
    enum { COUNT = 200000 };
    static double x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i] = 1 + 8.0 * i / COUNT;
        y[i] = i == 77777 ? 9 : 3 + sin(i);
    }
    for (frm_layer_kind kind = FRM_LAYER_LINE; kind <= FRM_LAYER_POINTS; kind++) {
        bounds box =
            bounds_of(*state, FIGURE({kind, {x, COUNT}, {y, COUNT}, .color = FRM_COLOR_RGB | RED}));
        assert_true(fabs(box.top - 9) < 0.15 && fabs(box.bottom - 2) < 0.15);
        assert_true(fabs(box.left - 1) < 0.1 && fabs(box.right - 9) < 0.1);
    }
}

static void huge_coordinates_draw_only_what_crosses_the_plot(void **state) {
    const frm_color red = FRM_COLOR_RGB | RED;
    frm_figure beside =
        FIGURE({FRM_LAYER_LINE, NUMBERS(-1e300, 1e300, NAN, 5, INFINITY, 5),
                NUMBERS(20, 1e300, 5, NAN, 5, -INFINITY), .color = red},
               {FRM_LAYER_POINTS, NUMBERS(1e18, NAN, 5), NUMBERS(5, 5, DBL_MAX), .color = red},
               {FRM_LAYER_BARS, NUMBERS(NAN, 1e300), NUMBERS(5, 5), .color = red});
    frm_picture picture = draw(*state, beside, paper);
    assert_int_equal(red_pixels(&picture), 0);
    frm_picture_free(&picture);

    frm_figure across =
        FIGURE({FRM_LAYER_LINE, NUMBERS(1e300, 3, 3), NUMBERS(7, 7, -1e300), .color = red});
    picture = draw(*state, across, paper);
    assert_color_near(color_at(&picture, 9, 7), RED, 12);
    assert_color_near(color_at(&picture, 3, 1), RED, 12);
    assert_int_equal(color_at(&picture, 1.3, 7), WHITE);
    frm_picture_free(&picture);
}

static void any_bytes_are_drawn_as_text(void **state) {
    char endless[5000] = {0};
    memset(endless, 'W', sizeof endless - 1);
    const char *texts[] = {"\xFF\xC0\033[2J", "\xEF\xBF\xBF\xEF\xB7\x90", "%s%n\n", endless};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        frm_figure figure = FIGURE({FRM_LAYER_TEXT, NUMBERS(1), NUMBERS(5), .text = texts[i],
                                    .color = FRM_COLOR_RGB | RED});
        figure.title = figure.x.label = figure.y.label = texts[i];
        frm_picture_style titled = paper;
        titled.titled = true;
        frm_picture picture = draw(*state, figure, titled);
        assert_true(red_pixels(&picture) > 10);
        frm_picture_free(&picture);
    }
}

static void every_size_is_drawn_or_refused(void **state) {
    frm_figure figure = FIGURE(
        {FRM_LAYER_BAND, NUMBERS(0, 10), NUMBERS(-5, -5), NUMBERS(15, 15), .label = "a band"},
        {FRM_LAYER_BARS, NUMBERS(0, 10), NUMBERS(10, 10), .label = "some bars"},
        {FRM_LAYER_POINTS, NUMBERS(0, 10), NUMBERS(0, 10), .label = "two points"});
    frm_picture picture = {0};
    frm_picture_style style = paper;
    for (style.width = 1; style.width < 200; style.width += 19)
        for (style.height = 1; style.height < 130; style.height += 7)
            assert_int_equal(frm_picture_draw(*state, &picture, &figure, style), FRM_OK);
    style.width = FRM_LARGEST_PICTURE + 1;
    assert_int_equal(frm_picture_draw(*state, &picture, &figure, style), FRM_ERROR_ARGUMENT);
    style = paper;
    style.font_size = NAN;
    assert_int_equal(frm_picture_draw(*state, &picture, &figure, style), FRM_ERROR_ARGUMENT);
    frm_picture_free(&picture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(a_line_has_its_colour_where_the_axes_say),
        CONTEXT_TEST(a_log_axis_gives_each_decade_the_same_room),
        CONTEXT_TEST(bands_let_what_is_beneath_show_through),
        CONTEXT_TEST(an_image_keeps_its_colours_and_its_holes),
        CONTEXT_TEST(filled_contours_deepen_towards_the_valley),
        CONTEXT_TEST(widths_and_dashes_change_the_ink),
        CONTEXT_TEST(error_bars_arrows_and_words_stand_where_they_should),
        CONTEXT_TEST(the_legend_goes_where_it_is_asked),
        CONTEXT_TEST(a_tag_keeps_clear_of_a_line),
        CONTEXT_TEST(pictures_side_by_side_have_square_pixels),
        CONTEXT_TEST(a_crowd_is_thinned_but_keeps_its_extremes),
        CONTEXT_TEST(huge_coordinates_draw_only_what_crosses_the_plot),
        CONTEXT_TEST(any_bytes_are_drawn_as_text),
        CONTEXT_TEST(every_size_is_drawn_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
