/* gnuplot's own GIFs have no dashes, translucency or smooth edges, so its PNGs are joined here. */
#include "figure/raster.h"

#include "base/context.h"
#include "figure/cairo_loader.h"

#include <gif_lib.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>

enum { SHADES = 1 << 15, COLORS = 255, UNCHANGED = COLORS };

/* The colours that agree in the top five bits of each channel. */
typedef struct {
    uint64_t count, sums[3];
    int mean[3];
    int distance; /* squared, to the palette's nearest colour */
    GifByteType nearest;
} shade;

typedef struct {
    GifFileType *gif;
    cairo_surface_t *picture, *previous; /* the first picture has none before it */
    int width, height;
    shade shades[SHADES];
    int used[SHADES], used_count;
    GifColorType palette[COLORS + 1];
} film;

static uint32_t pixel_of(cairo_surface_t *surface, int x, int y) {
    uint32_t pixel = 0;
    size_t row = (size_t)y * (size_t)frm_cairo.image_surface_get_stride(surface);
    memcpy(&pixel, frm_cairo.image_surface_get_data(surface) + row + 4 * (size_t)x, 4);
    return pixel;
}

/* The shade of a pixel, or NULL if the previous picture already shows it. */
static shade *changed_shade(film *self, int x, int y) {
    uint32_t rgb = pixel_of(self->picture, x, y);
    if (self->previous && pixel_of(self->previous, x, y) == rgb)
        return NULL;
    return &self->shades[(rgb >> 9 & 0x7C00) | (rgb >> 6 & 0x3E0) | (rgb >> 3 & 0x1F)];
}

static void count_shades(film *self) {
    memset(self->shades, 0, sizeof self->shades);
    self->used_count = 0;
    for (int y = 0; y < self->height; y++) {
        for (int x = 0; x < self->width; x++) {
            shade *found = changed_shade(self, x, y);
            if (found && found->count++ == 0)
                self->used[self->used_count++] = (int)(found - self->shades);
            for (int channel = 0; found && channel < 3; channel++)
                found->sums[channel] += pixel_of(self->picture, x, y) >> (16 - 8 * channel) & 0xFF;
        }
    }
    for (int i = 0; i < self->used_count; i++) {
        shade *each = &self->shades[self->used[i]];
        for (int channel = 0; channel < 3; channel++)
            each->mean[channel] = (int)((each->sums[channel] + each->count / 2) / each->count);
        each->distance = INT_MAX;
    }
}

static double error_of(const shade *each) {
    return (double)each->count * each->distance;
}

/* Takes in turn the shade that is worst served, so that a small marker keeps its colour beside a
 * large image. giflib's own quantizer rounds every colour, and white with them. */
static void choose_palette(film *self) {
    const shade *worst = self->used_count ? &self->shades[self->used[0]] : NULL;
    for (int color = 0; color < COLORS && worst && worst->distance > 0; color++) {
        const int *rgb = worst->mean;
        self->palette[color] =
            (GifColorType){(GifByteType)rgb[0], (GifByteType)rgb[1], (GifByteType)rgb[2]};
        worst = NULL;
        for (int i = 0; i < self->used_count; i++) {
            shade *each = &self->shades[self->used[i]];
            int distance = 0;
            for (int channel = 0; channel < 3; channel++)
                distance +=
                    (each->mean[channel] - rgb[channel]) * (each->mean[channel] - rgb[channel]);
            if (distance < each->distance) {
                each->distance = distance;
                each->nearest = (GifByteType)color;
            }
            if (!worst || error_of(each) > error_of(worst))
                worst = each;
        }
    }
}

static bool start_film(film *self) {
    self->width = frm_cairo.image_surface_get_width(self->picture);
    self->height = frm_cairo.image_surface_get_height(self->picture);
    EGifSetGifVersion(self->gif, true);
    return EGifPutScreenDesc(self->gif, self->width, self->height, 8, 0, NULL) &&
           EGifPutExtensionLeader(self->gif, APPLICATION_EXT_FUNC_CODE) &&
           EGifPutExtensionBlock(self->gif, 11, "NETSCAPE2.0") &&
           EGifPutExtensionBlock(self->gif, 3, "\1\0\0") && /* loop for ever */
           EGifPutExtensionTrailer(self->gif);
}

static bool write_picture(film *self, int delay, GifPixelType *row) {
    count_shades(self);
    choose_palette(self);
    GifByteType control[4];
    EGifGCBToExtension(&(GraphicsControlBlock){DISPOSE_DO_NOT, false, delay, UNCHANGED}, control);
    ColorMapObject colors = {COLORS + 1, 8, false, self->palette};
    bool fine = EGifPutExtension(self->gif, GRAPHICS_EXT_FUNC_CODE, sizeof control, control) &&
                EGifPutImageDesc(self->gif, 0, 0, self->width, self->height, false, &colors);
    for (int y = 0; fine && y < self->height; y++) {
        for (int x = 0; x < self->width; x++) {
            const shade *found = changed_shade(self, x, y);
            row[x] = found ? found->nearest : UNCHANGED;
        }
        fine = EGifPutLine(self->gif, row, self->width);
    }
    return fine;
}

typedef struct {
    const char *next, *end;
} stream;

static cairo_status_t read_bytes(void *user, unsigned char *bytes, unsigned length) {
    stream *input = user;
    if ((size_t)(input->end - input->next) < length)
        return CAIRO_STATUS_READ_ERROR;
    memcpy(bytes, input->next, length);
    input->next += length;
    return CAIRO_STATUS_SUCCESS;
}

static int write_bytes(GifFileType *gif, const GifByteType *bytes, int length) {
    frm_buffer_append(gif->UserData, bytes, (size_t)length);
    return length; /* the buffer remembers a failure */
}

static frm_status add_picture(frm_context *ctx, film *self, int delay) {
    cairo_format_t format = frm_cairo.image_surface_get_format(self->picture);
    if (frm_cairo.surface_status(self->picture) ||
        (format != CAIRO_FORMAT_RGB24 && format != CAIRO_FORMAT_ARGB32))
        return frm_fail(ctx, FRM_ERROR_FORMAT, "what gnuplot drew is not a whole PNG picture");
    bool fine = self->previous || start_film(self);
    if (frm_cairo.image_surface_get_width(self->picture) != self->width ||
        frm_cairo.image_surface_get_height(self->picture) != self->height)
        return frm_fail(ctx, FRM_ERROR_FORMAT, "the frames of the animation differ in size");
    GifPixelType *row = frm_allocate(ctx, (size_t)self->width, sizeof *row);
    if (!row)
        return FRM_ERROR_MEMORY;
    fine = fine && write_picture(self, delay, row);
    frm_free(row);
    if (!fine)
        return frm_fail(ctx, FRM_ERROR_SYSTEM, "cannot make the GIF: %s",
                        GifErrorString(self->gif->Error));
    return frm_check_cancel(ctx);
}

frm_status frm_gif_of_pngs(frm_buffer *out, const char *pngs, size_t length, int delay,
                           int last_delay) {
    if (frm_load_cairo(out->ctx))
        return FRM_ERROR_SYSTEM;
    film *self = frm_allocate_zeroed(out->ctx, 1, sizeof *self);
    if (!self)
        return FRM_ERROR_MEMORY;
    self->gif = EGifOpen(out, write_bytes, NULL);
    frm_status status = self->gif ? FRM_OK : frm_fail(out->ctx, FRM_ERROR_MEMORY, "out of memory");
    for (stream input = {pngs, pngs + length}; !status && input.next < input.end;) {
        self->picture = frm_cairo.image_surface_create_from_png_stream(read_bytes, &input);
        status = add_picture(out->ctx, self, input.next < input.end ? delay : last_delay);
        frm_cairo.surface_destroy(self->previous);
        self->previous = self->picture;
    }
    frm_cairo.surface_destroy(self->previous);
    EGifCloseFile(self->gif, NULL);
    frm_free(self);
    return !status && out->failed ? FRM_ERROR_MEMORY : status;
}
