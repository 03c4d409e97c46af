#include "tui/display.h"

#include "base/context.h"

#include <math.h>

#define FONT_SIZE_PER_CELL_HEIGHT 0.72
#define FONT_SIZE_PER_CELL_WIDTH 1.53

bool frm_same_display(const frm_display *first, const frm_display *second) {
    return first->graphics == second->graphics && first->cell_width == second->cell_width &&
           first->cell_height == second->cell_height && first->background == second->background &&
           first->foreground == second->foreground && first->bold == second->bold;
}

frm_picture_style frm_display_style(const frm_display *display, int columns, int rows) {
    double font_size = fmin(FONT_SIZE_PER_CELL_HEIGHT * display->cell_height,
                            FONT_SIZE_PER_CELL_WIDTH * display->cell_width);
    return (frm_picture_style){.width = columns * display->cell_width,
                               .height = rows * display->cell_height,
                               .background = display->background,
                               .foreground = display->foreground,
                               .font_size = font_size,
                               .bold = display->bold};
}

frm_patch frm_display_patch(const frm_display *display, const frm_picture *picture, frm_box cells) {
    frm_patch whole = {picture->pixels, picture->width, picture->height, (size_t)picture->width};
    int left = cells.x * display->cell_width, top = cells.y * display->cell_height;
    return (frm_patch){frm_patch_row(whole, top) + left, cells.width * display->cell_width,
                       cells.height * display->cell_height, whole.stride};
}

/* The lines are made first, so that the picture itself scrolls nothing. */
static void print_rows(frm_buffer *out, const frm_display *display, const frm_picture *picture,
                       frm_box rows, frm_palette *palette) {
    int widest = FRM_LARGEST_PATCH / display->cell_width;
    for (int i = 0; i < rows.height; i++)
        frm_buffer_print(out, "\n");
    for (int x = 0; x < rows.width; x += widest) {
        frm_box cells = {x, rows.y, FRM_MIN(widest, rows.width - x), rows.height};
        frm_patch patch = frm_display_patch(display, picture, cells);
        frm_buffer_print(out, "\0337\033[%dA\033[%dG", rows.height, x + 1);
        if (display->graphics == FRM_GRAPHICS_SIXEL)
            frm_sixel_show(out, patch, palette);
        else
            frm_kitty_show(out, patch, cells.width, cells.height, 0);
        frm_buffer_print(out, "\0338");
    }
}

frm_status frm_display_print(frm_buffer *out, const frm_display *display, const frm_figure *figure,
                             frm_text_style size, int screen_rows) {
    frm_picture_style style = frm_display_style(display, size.width, size.height);
    style.titled = true;
    frm_picture picture = {0};
    frm_palette *palette = frm_palette_new(out->ctx, &style);
    frm_status status =
        palette ? frm_picture_draw(out->ctx, &picture, figure, style) : FRM_ERROR_MEMORY;
    int highest = FRM_MAX(FRM_MIN(FRM_LARGEST_PATCH / display->cell_height, screen_rows - 1), 1);
    for (int y = 0; y < size.height && !status; y += highest)
        print_rows(out, display, &picture,
                   (frm_box){0, y, size.width, FRM_MIN(highest, size.height - y)}, palette);
    frm_picture_free(&picture);
    frm_free(palette);
    return !status && out->failed ? FRM_ERROR_MEMORY : status;
}
