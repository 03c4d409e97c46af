/* The colours of sixel pictures. They are fixed, so that a method's colour is exact and no area
 * changes its shade from one frame or patch to the next. There are more than a terminal has
 * registers, and each patch defines only those that it uses. */
#include "tui/encode.h"

#include "base/context.h"
#include "figure/style.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { GREYS = 32, HEATS = 64, CUBE_SIDE = 8, MOST_COLORS = 1024, REMEMBERED_BITS = 16 };
enum { FEW_PIXELS = 48, SIMILAR = 36 };       /* the second is a distance in RGB */
enum { EXACT_COLORS = 1 + FRM_NAMED_COLORS }; /* the first ones: the background and the named */

/* Close together near the background, where translucent fills lie. */
static const double tints[] = {0.03, 0.06, 0.09, 0.12, FRM_BAND_OPACITY, 0.19, 0.24, 0.3,
                               0.38, 0.46, 0.56, 0.68, FRM_BAR_OPACITY,  0.9};

struct frm_palette {
    uint32_t colors[MOST_COLORS];
    int count;
    struct {
        uint32_t rgb;
        int nearest;
    } remembered[1 << REMEMBERED_BITS];
};

static void add(frm_palette *palette, uint32_t rgb) {
    if (palette->count < MOST_COLORS)
        palette->colors[palette->count++] = rgb;
}

static int squared_distance(uint32_t first, uint32_t second) {
    int red = (int)(first >> 16) - (int)(second >> 16);
    int green = (int)(first >> 8 & 0xFF) - (int)(second >> 8 & 0xFF);
    int blue = (int)(first & 0xFF) - (int)(second & 0xFF);
    return red * red + green * green + blue * blue;
}

static int nearest(const uint32_t *colors, int count, uint32_t rgb) {
    int least = INT_MAX;
    for (int i = 0; i < count; i++) { /* the index is in the low bits, so that this vectorizes */
        int ranked = squared_distance(colors[i], rgb) * MOST_COLORS + i;
        least = FRM_MIN(ranked, least);
    }
    return least % MOST_COLORS;
}

static void add_figure_colors(frm_palette *palette, const frm_picture_style *style) {
    add(palette, style->background);
    for (frm_color color = 0; color < FRM_NAMED_COLORS; color++)
        add(palette, frm_picture_color(style, color));
    for (frm_color color = 0; color < FRM_NAMED_COLORS; color++)
        for (int i = 0; i < FRM_COUNT(tints); i++)
            add(palette, frm_blend(style->background, frm_picture_color(style, color), tints[i]));
    for (frm_color under = FRM_COLOR_ERM; under <= FRM_COLOR_ADAPTIVE; under++) {
        uint32_t band =
            frm_blend(style->background, frm_picture_color(style, under), FRM_BAND_OPACITY);
        for (frm_color over = FRM_COLOR_ERM; over <= FRM_COLOR_ADAPTIVE; over++)
            add(palette, frm_blend(band, frm_picture_color(style, over), FRM_BAND_OPACITY));
    }
}

static void add_image_colors(frm_palette *palette) {
    for (uint32_t i = 0; i < GREYS; i++)
        add(palette, 0x010101 * (255 * i / (GREYS - 1)));
    for (int i = 0; i < HEATS; i++)
        add(palette, frm_heat_rgb(i / (HEATS - 1.0)));
    for (uint32_t i = 0; i < CUBE_SIDE * CUBE_SIDE * CUBE_SIDE; i++) {
        uint32_t rgb = 0;
        for (uint32_t rest = i, channel = 0; channel < 3; channel++, rest /= CUBE_SIDE)
            rgb = rgb << 8 | 255 * (rest % CUBE_SIDE) / (CUBE_SIDE - 1);
        add(palette, rgb);
    }
}

frm_palette *frm_palette_new(frm_context *ctx, const frm_picture_style *style) {
    frm_palette *palette = frm_allocate_zeroed(ctx, 1, sizeof *palette);
    if (!palette)
        return NULL;
    add_figure_colors(palette, style);
    add_image_colors(palette);
    memset(palette->remembered, 0xFF, sizeof palette->remembered); /* no colour has these bits */
    return palette;
}

static int look_up(frm_palette *palette, uint32_t pixel) {
    uint32_t rgb = pixel & 0xFFFFFF, slot = rgb * 0x9E3779B1U >> (32 - REMEMBERED_BITS);
    if (palette->remembered[slot].rgb != rgb) {
        palette->remembered[slot].rgb = rgb;
        palette->remembered[slot].nearest = nearest(palette->colors, palette->count, rgb);
    }
    return palette->remembered[slot].nearest;
}

static int run_length(const uint32_t *pixels, int most) {
    int length = 1;
    while (length < most && pixels[length] == pixels[0])
        length++;
    return length;
}

typedef struct {
    int color, pixels;
} use;

static int weight(const use *item) {
    return item->color < EXACT_COLORS && item->pixels > 0 ? INT_MAX : item->pixels;
}

static int weightiest_first(const void *first, const void *second) {
    int difference = weight(second) - weight(first);
    return difference ? difference : ((const use *)first)->color - ((const use *)second)->color;
}

/* Lists the colours that the patch uses, the exact and then the commonest first. */
static int list_uses(frm_palette *palette, frm_patch patch, use *uses) {
    int pixels[MOST_COLORS] = {0}, count = 0;
    for (int y = 0; y < patch.height; y++) {
        const uint32_t *row = frm_patch_row(patch, y);
        for (int x = 0, run = 0; x < patch.width; x += run) {
            run = run_length(row + x, patch.width - x);
            pixels[look_up(palette, row[x])] += run;
        }
    }
    for (int color = 0; color < palette->count; color++)
        if (pixels[color] > 0)
            uses[count++] = (use){color, pixels[color]};
    qsort(uses, (size_t)count, sizeof *uses, weightiest_first);
    return count;
}

/* Gives each colour in use a register, and returns how many that takes. A colour of a few pixels,
 * as on a line's edge, shares that of a similar one: its own would cost more bytes than they do. */
static int assign_registers(const frm_palette *palette, const use *uses, int count,
                            unsigned char *registers, uint32_t *chosen) {
    int taken = 0;
    for (int i = 0; i < count; i++) {
        uint32_t rgb = palette->colors[uses[i].color];
        int index = taken > 0 ? nearest(chosen, taken, rgb) : 0;
        bool would_vanish = taken > 0 && chosen[index] == palette->colors[0];
        bool can_share = taken > 0 && weight(&uses[i]) <= FEW_PIXELS && !would_vanish &&
                         squared_distance(chosen[index], rgb) <= SIMILAR * SIMILAR;
        if (!can_share && taken < FRM_SIXEL_COLORS) {
            index = taken++;
            chosen[index] = rgb;
        }
        registers[uses[i].color] = (unsigned char)index;
    }
    return taken;
}

int frm_palette_apply(frm_palette *palette, frm_patch patch, unsigned char *indices,
                      uint32_t chosen[FRM_SIXEL_COLORS]) {
    use uses[MOST_COLORS];
    unsigned char registers[MOST_COLORS] = {0};
    int taken = assign_registers(palette, uses, list_uses(palette, patch, uses), registers, chosen);
    for (int y = 0; y < patch.height; y++, indices += patch.width) {
        const uint32_t *row = frm_patch_row(patch, y);
        for (int x = 0, run = 0; x < patch.width; x += run) {
            run = run_length(row + x, patch.width - x);
            memset(indices + x, registers[look_up(palette, row[x])], (size_t)run);
        }
    }
    return taken;
}
