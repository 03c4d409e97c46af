/* Pixels as bytes for a terminal, which shows them with their upper left corner at its cursor. */
#ifndef FRM_TUI_ENCODE_H
#define FRM_TUI_ENCODE_H

#include "frm/picture.h"

enum { FRM_SIXEL_COLORS = 256 };
enum { FRM_LARGEST_PATCH = 1000 }; /* pixels each way: xterm cuts off the rest */

/* A rectangle of a picture. Each pixel is 0xRRGGBB, under a byte that is ignored. */
typedef struct {
    const uint32_t *pixels;
    int width, height;
    size_t stride; /* pixels from one row to the next */
} frm_patch;

static inline const uint32_t *frm_patch_row(frm_patch patch, int y) {
    return patch.pixels + (size_t)y * patch.stride;
}

static inline void frm_move_cursor(frm_buffer *out, int x, int y) {
    frm_buffer_print(out, "\033[%d;%dH", y + 1, x + 1);
}

/* kitty.c */
#define FRM_KITTY_ERASE_ALL "\033_Ga=d,d=A,q=2\033\\"
/* The image fills so many cells. One whose `id` is 0 cannot be erased singly. */
void frm_kitty_show(frm_buffer *out, frm_patch patch, int columns, int rows, uint32_t id);
void frm_kitty_erase(frm_buffer *out, uint32_t id);
/* The terminal keeps a hidden image, so that some columns of it can be shown again, one row high.
 */
void frm_kitty_hide(frm_buffer *out, uint32_t id);
void frm_kitty_show_part(frm_buffer *out, uint32_t id, int first, int columns, int cell_width);

/* palette.c */
typedef struct frm_palette frm_palette;
/* The fixed colours of pictures in that style. Free it with frm_free. */
frm_palette *frm_palette_new(frm_context *ctx, const frm_picture_style *style);
/* Writes an index for each pixel and the colours that they stand for, and returns how many. */
int frm_palette_apply(frm_palette *palette, frm_patch patch, unsigned char *indices,
                      uint32_t chosen[FRM_SIXEL_COLORS]);

/* sixel.c */
void frm_sixel_show(frm_buffer *out, frm_patch patch, frm_palette *palette);

#endif
