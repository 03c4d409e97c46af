#include "figure/style.h"

#include "base/context.h"

#include <math.h>

/* The methods have Okabe and Ito's colour-blind-safe hues. Terminal colours are of middle
 * brightness, to be legible on black and on white. */
const frm_color_style frm_color_styles[FRM_NAMED_COLORS] = {
    [FRM_COLOR_TEXT] = {"text", 0x000000, 0xFFFFFF, -1, -1, 16, FRM_MARKER_NONE},
    [FRM_COLOR_DIM] = {"dim", 0x8C8C8C, 0x8C8C8C, 244, -1, 238, FRM_MARKER_NONE},
    [FRM_COLOR_ERM] = {"erm", 0xD55E00, 0xF5862E, 166, 1, 130, FRM_MARKER_SQUARE},
    [FRM_COLOR_FRM] = {"frm", 0x0072B2, 0x4DB0F5, 33, 6, 20, FRM_MARKER_TRIANGLE},
    [FRM_COLOR_ADAPTIVE] = {"adaptive", 0x009E73, 0x2BCB9B, 35, 2, 22, FRM_MARKER_DIAMOND},
    [FRM_COLOR_ACCENT] = {"accent", 0xC2388F, 0xEE77BB, 169, 5, 90, FRM_MARKER_NONE},
    [FRM_COLOR_ERROR] = {"error", 0xCC0000, 0xFF5C5C, 160, 1, 124, FRM_MARKER_NONE},
    [FRM_COLOR_SERIES] = {NULL, 0x5F875F, 0x7FB87F, 65, 2, 22, FRM_MARKER_NONE},
    {NULL, 0x8787AF, 0xA3A3DB, 103, -1, 55, FRM_MARKER_NONE},
    {NULL, 0xAF875F, 0xD7AF78, 137, 3, 94, FRM_MARKER_NONE},
    {NULL, 0x5FAFAF, 0x6FCFCF, 73, -1, 24, FRM_MARKER_NONE},
    {NULL, 0xAF8787, 0xD7A3A3, 138, 2, 88, FRM_MARKER_NONE},
    {NULL, 0x87AF5F, 0xA8D478, 107, -1, 28, FRM_MARKER_NONE},
    {NULL, 0x875FAF, 0xB58AE0, 97, 3, 54, FRM_MARKER_NONE},
    {NULL, 0x878700, 0xBDBD4A, 100, -1, 58, FRM_MARKER_NONE},
};

const frm_marker_style frm_marker_styles[FRM_MARKERS] = {
    [FRM_MARKER_NONE] = {"none", ' ', 0, 0},
    [FRM_MARKER_DOT] = {"dot", 0x00B7, 7, 0.5},
    [FRM_MARKER_CIRCLE] = {"circle", 0x25CF, 7, 1.3},
    [FRM_MARKER_SQUARE] = {"square", 0x25A0, 5, 1.3},
    [FRM_MARKER_TRIANGLE] = {"triangle", 0x25B2, 9, 1.8},
    [FRM_MARKER_DIAMOND] = {"diamond", 0x25C6, 13, 1.7},
    [FRM_MARKER_PLUS] = {"plus", '+', 1, 2.4},
    [FRM_MARKER_CROSS] = {"cross", 0x00D7, 2, 1.8},
    [FRM_MARKER_RING] = {"ring", 0x25C9, 6, 2.6},
};

frm_color frm_series_color(double index) {
    double wrapped = isfinite(index) ? fmod(fabs(index), FRM_SERIES_COLORS) : 0;
    return FRM_COLOR_SERIES + (frm_color)wrapped;
}

uint32_t frm_color_rgb(frm_color color) {
    return color & FRM_COLOR_RGB ? color & 0xFFFFFF : frm_color_styles[color].rgb;
}

double frm_brightness(uint32_t rgb) {
    return (0.299 * (rgb >> 16 & 0xFF) + 0.587 * (rgb >> 8 & 0xFF) + 0.114 * (rgb & 0xFF)) / 255;
}

static int cube_level(uint32_t channel) {
    channel &= 0xFF;
    return channel < 48 ? 0 : channel < 115 ? 1 : ((int)channel - 35) / 40;
}

int frm_color_distance(uint32_t a, uint32_t b) {
    int sum = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        int difference = (int)(a >> shift & 0xFF) - (int)(b >> shift & 0xFF);
        sum += difference * difference;
    }
    return sum;
}

/* The nearer of the cube of 6 x 6 x 6 colours and the ramp of 24 greys. */
int frm_color_xterm(frm_color color) {
    enum { HUED = 32 * 32 }; /* so far from a grey, a colour keeps its hue at any cost */
    static const uint32_t cube[] = {0, 95, 135, 175, 215, 255};
    if (!(color & FRM_COLOR_RGB))
        return frm_color_styles[color].xterm;
    int red = cube_level(color >> 16), green = cube_level(color >> 8), blue = cube_level(color);
    int grey = FRM_MIN(FRM_MAX(((int)(255 * frm_brightness(color) + 0.5) - 3) / 10, 0), 23);
    int to_cube = frm_color_distance(color, cube[red] << 16 | cube[green] << 8 | cube[blue]);
    int to_ramp = frm_color_distance(color, 0x010101U * (uint32_t)(8 + 10 * grey));
    return to_ramp < FRM_MIN(to_cube, HUED) ? 232 + grey : 16 + 36 * red + 6 * green + blue;
}

uint32_t frm_heat_rgb(double fraction) {
    static const uint32_t viridis[] = {0x440154, 0x3B528B, 0x21918C, 0x5EC962, 0xFDE725};
    double place = fmin(fmax(fraction, 0), 1) * (FRM_COUNT(viridis) - 1);
    int below = FRM_MIN((int)place, FRM_COUNT(viridis) - 2);
    uint32_t rgb = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double low = viridis[below] >> shift & 0xFF, high = viridis[below + 1] >> shift & 0xFF;
        rgb |= (uint32_t)lround(low + (high - low) * (place - below)) << shift;
    }
    return rgb;
}

frm_pixel frm_image_pixel(const frm_layer *layer, const frm_scale *range, size_t index) {
    frm_pixel pixel = {0, 0}, hole = {NAN, 0xFFFFFF};
    if (layer->z.count == layer->x.count * layer->y.count) {
        double shade = frm_scale_fraction(range, layer->z.values[index]);
        return isnan(shade) ? hole : (frm_pixel){shade, frm_heat_rgb(shade)};
    }
    for (size_t i = 3 * index; i < 3 * index + 3; i++) {
        if (isnan(layer->z.values[i]))
            return hole;
        double level = fmin(fmax(layer->z.values[i], 0), 1);
        pixel =
            (frm_pixel){pixel.shade + level / 3, pixel.rgb << 8 | (uint32_t)lround(255 * level)};
    }
    return pixel;
}

frm_marker frm_points_marker(const frm_layer *layer) {
    enum { CROWD = 120 };
    if (layer->marker != FRM_MARKER_NONE)
        return layer->marker;
    return layer->x.count > CROWD ? FRM_MARKER_DOT : FRM_MARKER_CIRCLE;
}
