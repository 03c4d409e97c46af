/* Sixel, through libsixel, in the colours that palette.c chooses. */
#include "tui/encode.h"

#include "base/context.h"
#include "tui/tui.h"

#ifdef FRM_HAVE_SIXEL
#include <sixel.h>

const bool frm_has_sixel = true;

static int append(char *bytes, int length, void *out) {
    frm_buffer_append(out, bytes, (size_t)length);
    return length;
}

static bool encode(frm_buffer *out, frm_patch patch, unsigned char *indices, const uint32_t *chosen,
                   int color_count) {
    unsigned char colors[3 * FRM_SIXEL_COLORS];
    for (int i = 0; i < 3 * color_count; i++)
        colors[i] = (unsigned char)(chosen[i / 3] >> (16 - 8 * (i % 3)));
    sixel_output_t *output = NULL;
    sixel_dither_t *dither = NULL;
    bool done = SIXEL_SUCCEEDED(sixel_output_new(&output, append, out, NULL)) &&
                SIXEL_SUCCEEDED(sixel_dither_new(&dither, color_count, NULL));
    if (done) {
        sixel_output_set_skip_dcs_envelope(output, 1);
        sixel_dither_set_palette(dither, colors);
        sixel_dither_set_pixelformat(dither, SIXEL_PIXELFORMAT_PAL8);
        done = SIXEL_SUCCEEDED(sixel_encode(indices, patch.width, patch.height, 1, dither, output));
    }
    sixel_dither_unref(dither);
    sixel_output_unref(output);
    return done;
}

void frm_sixel_show(frm_buffer *out, frm_patch patch, frm_palette *palette) {
    uint32_t chosen[FRM_SIXEL_COLORS] = {0};
    unsigned char *indices = frm_allocate(out->ctx, (size_t)patch.width, (size_t)patch.height);
    /* The 1 keeps a terminal from clearing first, and from filling the last band of six rows. */
    frm_buffer_print(out, "\033P0;1");
    if (!indices ||
        !encode(out, patch, indices, chosen, frm_palette_apply(palette, patch, indices, chosen)))
        out->failed = true;
    frm_buffer_print(out, "\033\\");
    frm_free(indices);
}
#else
const bool frm_has_sixel = false;

void frm_sixel_show(frm_buffer *out, frm_patch patch, frm_palette *palette) {
    (void)patch, (void)palette;
    out->failed = true;
}
#endif
