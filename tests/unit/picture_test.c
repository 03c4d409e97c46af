/* The pixel renderer, by reading its pixels back. */
#include "support.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NUMBERS(...)                                                                               \
    { (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double) }
#define FIGURE(...)                                                                                \
    (frm_figure) {                                                                                 \
        .x = {.min = 0, .max = 10}, .y = {.min = 0, .max = 10},                                    \
        .layers = (const frm_layer[]){__VA_ARGS__},                                                \
        .layer_count = sizeof((frm_layer[]){__VA_ARGS__}) / sizeof(frm_layer)                      \
    }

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

/* How many pixels are plainly red, on white or grey. */
static int red_pixels(const frm_picture *picture) {
    int count = 0;
    for (int i = 0; i < picture->width * picture->height; i++)
        count += (int)(picture->pixels[i] >> 16 & 0xFF) - (int)(picture->pixels[i] & 0xFF) > 127;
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
        CONTEXT_TEST(huge_coordinates_draw_only_what_crosses_the_plot),
        CONTEXT_TEST(any_bytes_are_drawn_as_text),
        CONTEXT_TEST(every_size_is_drawn_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
