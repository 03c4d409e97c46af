/* kitty's graphics protocol: RGB, deflated, in chunks of base64. */
#include "tui/encode.h"

#include "base/context.h"
#include "base/text.h"

#include <zlib.h>

enum { CHUNK_BYTES = 3072 }; /* 4,096 characters, the most that the protocol allows */

static void pack_rgb(frm_patch patch, unsigned char *rgb) {
    for (int y = 0; y < patch.height; y++) {
        const uint32_t *row = frm_patch_row(patch, y);
        for (int x = 0; x < patch.width; x++) {
            *rgb++ = (unsigned char)(row[x] >> 16);
            *rgb++ = (unsigned char)(row[x] >> 8);
            *rgb++ = (unsigned char)row[x];
        }
    }
}

/* q=2 asks for no answer, and C=1 leaves the cursor alone. Images lie above text: with one below
 * it, kitty 0.26 leaves old letters on the screen. */
static void append_chunks(frm_buffer *out, const unsigned char *bytes, size_t length) {
    for (size_t at = 0; at < length; at += CHUNK_BYTES) {
        size_t count = FRM_MIN(length - at, CHUNK_BYTES);
        frm_buffer_print(out, "%sq=2,m=%d;", at ? "\033_G" : "C=1,", at + count < length);
        frm_append_base64(out, bytes + at, count);
        frm_buffer_print(out, "\033\\");
    }
}

void frm_kitty_show(frm_buffer *out, frm_patch patch, int columns, int rows, uint32_t id) {
    uLong size = 3 * (uLong)patch.width * (uLong)patch.height, deflated = compressBound(size);
    unsigned char *rgb = frm_allocate(out->ctx, size + deflated, 1);
    if (rgb)
        pack_rgb(patch, rgb);
    if (rgb && compress2(rgb + size, &deflated, rgb, size, Z_BEST_SPEED) == Z_OK) {
        frm_buffer_print(out, "\033_Ga=T,f=24,o=z,s=%d,v=%d,c=%d,r=%d,i=%u,", patch.width,
                         patch.height, columns, rows, id);
        append_chunks(out, rgb + size, deflated);
    } else {
        out->failed = true;
    }
    frm_free(rgb);
}

void frm_kitty_erase(frm_buffer *out, uint32_t id) {
    frm_buffer_print(out, "\033_Ga=d,d=I,i=%u,q=2\033\\", id);
}

void frm_kitty_hide(frm_buffer *out, uint32_t id) {
    frm_buffer_print(out, "\033_Ga=d,d=i,i=%u,q=2\033\\", id);
}

void frm_kitty_show_part(frm_buffer *out, uint32_t id, int first, int columns, int cell_width) {
    frm_buffer_print(out, "\033_Ga=p,i=%u,x=%d,w=%d,c=%d,r=1,C=1,q=2\033\\", id, first * cell_width,
                     columns * cell_width, columns);
}
