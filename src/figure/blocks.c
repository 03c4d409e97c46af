/* Regions in a text plot. A cell has two colours, so it is split where its samples change most,
 * and shown as a block of so many eighths. Under a line or a marker it is only a background. */
#include "figure/cells.h"

#include "base/context.h"
#include "figure/style.h"

enum { LOWER_EIGHTH = 0x2581, UPPER_HALF = 0x2580, FULL_BLOCK = 0x2588, STIPPLE = 0x2591 };
enum { BLACK = 0, WHITE = 0xFFFFFF };
/* Flags on a sample. The text's own colour needs one, as its number stands for nothing there. */
enum { TINT = FRM_COLOR_RGB << 1, SOLID = FRM_COLOR_RGB << 2, FLAGS = TINT | SOLID };
/* What a plot with tints brings along, if nobody knows the terminal's background. */
enum { OWN_BACKDROP = 0x080808 };

#define SOLID_OPACITY 0.5
#define GREY_PER_OPACITY 0.6
#define OVERLAP_OPACITY 0.22
#define STRONG_CHANNEL 0.68 /* of the way from a colour's weakest channel to its strongest */

static uint32_t backdrop_of(const frm_canvas *canvas) {
    if (canvas->contrast)
        return WHITE;
    return canvas->backdrop ? frm_color_rgb(canvas->backdrop) : OWN_BACKDROP;
}

static frm_color grey_tint(uint32_t backdrop, double opacity) {
    double level = frm_brightness(backdrop);
    level += (frm_is_dark(backdrop) - level) * opacity * GREY_PER_OPACITY;
    return FRM_COLOR_RGB | 0x010101U * (uint32_t)lround(255 * level);
}

/* A true blend would round to grey among 256 colours. These are the nearest that keep a hue. */
static frm_color tint_of(uint32_t backdrop, frm_color color, double opacity) {
    uint32_t rgb = frm_color_rgb(color), tint = 0;
    int channels[] = {(int)(rgb & 0xFF), (int)(rgb >> 8 & 0xFF), (int)(rgb >> 16)};
    int least = FRM_MIN(channels[0], FRM_MIN(channels[1], channels[2]));
    int most = FRM_MAX(channels[0], FRM_MAX(channels[1], channels[2]));
    if (least == most)
        return grey_tint(backdrop, opacity);
    uint32_t weak = frm_is_dark(backdrop) ? 0 : 0xD7, strong = frm_is_dark(backdrop) ? 0x5F : 0xFF;
    for (int i = 0; i < 3; i++)
        tint |= (channels[i] - least >= STRONG_CHANNEL * (most - least) ? strong : weak) << 8 * i;
    return FRM_COLOR_RGB | tint;
}

/* A solid region hides the marks in the cells that it covers from top to bottom. */
static void erase_marks(const frm_cells *cells, frm_box box) {
    int first = (box.y + FRM_EIGHTHS - 1) / FRM_EIGHTHS, end = (box.y + box.height) / FRM_EIGHTHS;
    for (int y = cells->area.y + first; y < cells->area.y + end; y++) {
        for (int x = cells->area.x + box.x; x < cells->area.x + box.x + box.width; x++) {
            frm_canvas_put(cells->canvas, x, y, ' ', (frm_ink){0});
            frm_glyph *cell = frm_canvas_cell(cells->canvas, x, y);
            if (cell)
                cell->faint = true;
        }
    }
}

void frm_cells_shade(frm_surface *surface, frm_box box, frm_color color, double opacity) {
    frm_cells *cells = (frm_cells *)surface;
    bool solid = opacity >= SOLID_OPACITY;
    if (cells->failed)
        return;
    size_t columns = (size_t)surface->columns;
    if (!cells->samples)
        cells->samples =
            frm_allocate_zeroed(surface->ctx, columns * (size_t)surface->rows, sizeof(frm_color));
    cells->failed = !cells->samples;
    if (cells->failed)
        return;
    uint32_t backdrop = backdrop_of(cells->canvas);
    frm_color paint = solid ? SOLID | color : TINT | tint_of(backdrop, color, opacity);
    frm_color overlap = TINT | grey_tint(backdrop, OVERLAP_OPACITY);
    if (cells->canvas->plain && !solid) {
        paint = TINT | color;
        overlap = TINT | FRM_COLOR_DIM;
    }
    for (int y = box.y; y < box.y + box.height; y++) {
        frm_color *sample = cells->samples + (size_t)y * columns + box.x;
        for (int x = 0; x < box.width; x++, sample++) {
            if (solid || !*sample)
                *sample = paint;
            else if (*sample & TINT && *sample != paint)
                *sample = overlap;
        }
    }
    cells->tinted |= !solid;
    if (solid)
        erase_marks(cells, box);
}

static uint32_t rgb_of(frm_color sample, uint32_t backdrop) {
    if (sample == (SOLID | FRM_COLOR_TEXT))
        return backdrop ^ WHITE;
    return sample ? frm_color_rgb(sample & ~(frm_color)FLAGS) : backdrop;
}

/* How many samples, from the top, are best told apart from the rest: the least squared error. */
static int best_split(const frm_color column[FRM_EIGHTHS], uint32_t backdrop) {
    double sums[FRM_EIGHTHS + 1][3] = {{0}}, most = 0;
    for (int i = 0; i < FRM_EIGHTHS; i++)
        for (int channel = 0; channel < 3; channel++)
            sums[i + 1][channel] =
                sums[i][channel] + (rgb_of(column[i], backdrop) >> 8 * channel & 0xFF);
    int best = FRM_EIGHTHS / 2;
    for (int above = 1; above < FRM_EIGHTHS; above++) {
        int below = FRM_EIGHTHS - above;
        double gain = 0;
        for (int channel = 0; channel < 3; channel++) {
            double upper = sums[above][channel], lower = sums[FRM_EIGHTHS][channel] - upper;
            double difference = upper / above - lower / below;
            gain += difference * difference * above * below;
        }
        if (gain > most) {
            most = gain;
            best = above;
        }
    }
    return best;
}

/* Of an image's colours, the nearest to their mean, which itself might be none of a heat map's.
 * Otherwise the middle sample. */
static frm_color typical(const frm_color *samples, int count) {
    const frm_color pixel = SOLID | FRM_COLOR_RGB;
    uint32_t mean = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        uint32_t sum = 0;
        for (int i = 0; i < count; i++) {
            if ((samples[i] & pixel) != pixel)
                return samples[count / 2];
            sum += samples[i] >> shift & 0xFF;
        }
        mean |= sum / (uint32_t)count << shift;
    }
    frm_color nearest = samples[0];
    for (int i = 1; i < count; i++)
        if (frm_color_distance(samples[i], mean) < frm_color_distance(nearest, mean))
            nearest = samples[i];
    return nearest;
}

static frm_color bare(frm_color sample) {
    return sample & ~(frm_color)FLAGS;
}

static frm_glyph block_of(const frm_color column[FRM_EIGHTHS], frm_color nothing,
                          uint32_t backdrop) {
    int above = best_split(column, backdrop), below = FRM_EIGHTHS - above;
    frm_color upper = typical(column, above), lower = typical(column + above, below);
    uint32_t code = LOWER_EIGHTH + (uint32_t)below - 1;
    if (upper == lower && !(upper & SOLID))
        return (frm_glyph){' ', .ink.background = bare(upper)};
    if (upper == lower)
        code = FULL_BLOCK;
    if (lower == nothing) { /* there are no eighths that hang from the top */
        code = above > FRM_EIGHTHS * 3 / 4 ? FULL_BLOCK : above > 1 ? UPPER_HALF : ' ';
        return (frm_glyph){code, .ink = {bare(upper), bare(nothing)}};
    }
    return (frm_glyph){code, .ink = {bare(lower), bare(upper)}};
}

/* With few colours or none, a tint is a stipple, and an image is a ramp of characters. */
static frm_glyph plain_block_of(const frm_color column[FRM_EIGHTHS]) {
    static const char ramp[] = " .:-=+*#%@";
    frm_color whole = typical(column, FRM_EIGHTHS), color = 0;
    if (whole & TINT)
        return (frm_glyph){STIPPLE, .ink = {bare(whole), .dim = true}};
    if (whole & FRM_COLOR_RGB && column[0] && column[FRM_EIGHTHS - 1]) {
        double brightness = frm_brightness(frm_color_rgb(bare(whole)));
        return (frm_glyph){(uint32_t)ramp[frm_among(brightness, (int)sizeof ramp - 1)]};
    }
    uint32_t filled = 0;
    for (int i = 0; i < FRM_EIGHTHS; i++) {
        filled += (column[i] & SOLID) != 0;
        color = column[i] & SOLID ? column[i] : color;
    }
    bool hangs = column[0] & SOLID && !(column[FRM_EIGHTHS - 1] & SOLID);
    uint32_t code = hangs ? UPPER_HALF : filled ? LOWER_EIGHTH + filled - 1 : ' ';
    return (frm_glyph){code, .ink.color = bare(color)};
}

static void put_behind(frm_glyph *cell, frm_color sample, uint32_t backdrop) {
    if (!sample || bare(sample) == cell->ink.color)
        return;
    cell->ink.background = bare(sample);
    if (cell->ink.color == FRM_COLOR_TEXT)
        cell->ink.color = FRM_COLOR_RGB | (frm_is_dark(rgb_of(sample, backdrop)) ? WHITE : BLACK);
}

void frm_cells_finish(frm_cells *cells) {
    const frm_canvas *canvas = cells->canvas;
    frm_box area = cells->area;
    uint32_t backdrop = backdrop_of(canvas);
    bool brings_backdrop =
        cells->tinted && !canvas->backdrop && !canvas->contrast && !canvas->plain;
    frm_color nothing = brings_backdrop ? TINT | FRM_COLOR_RGB | backdrop : 0;
    for (int y = 0; cells->samples && y < area.height; y++) {
        for (int x = 0; x < area.width; x++) {
            frm_glyph *cell = frm_canvas_cell(canvas, area.x + x, area.y + y);
            if (!cell)
                continue;
            frm_color column[FRM_EIGHTHS];
            for (int i = 0; i < FRM_EIGHTHS; i++) {
                frm_color sample = cells->samples[(FRM_EIGHTHS * y + i) * area.width + x];
                column[i] = sample ? sample : nothing;
            }
            if (cell->code == ' ' && cell->faint)
                *cell =
                    canvas->plain ? plain_block_of(column) : block_of(column, nothing, backdrop);
            else if (!canvas->plain)
                put_behind(cell, typical(column, FRM_EIGHTHS), backdrop);
        }
    }
    frm_free(cells->samples);
    cells->samples = NULL;
}
