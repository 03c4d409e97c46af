#include "figure/sheet.h"

#include "base/context.h"
#include "figure/raster.h"
#include "frm/picture.h"

#include <math.h>
#include <string.h>

enum { WHITE = 0xFFFFFF, BLACK = 0 };
/* The letters are as large as these allow, for the back of a hall. All are in ems. */
#define SHEET_HEIGHT 34.0
#define PANEL_WIDTH 30.0
#define PANEL_HEIGHT 19.0
#define GAP 0.5        /* around a panel */
#define LEAST_FONT 6.0 /* in pixels */

static void paste(uint32_t *pixels, int stride, const frm_picture *picture) {
    for (size_t row = 0; row < (size_t)picture->height; row++)
        memcpy(pixels + row * (size_t)stride, picture->pixels + row * (size_t)picture->width,
               (size_t)picture->width * sizeof *pixels);
}

/* The panels of a last row that is not full share its width. */
static frm_status draw_panels(frm_context *ctx, uint32_t *pixels, const frm_figure *figures,
                              int count, frm_sheet sheet) {
    int columns = (int)ceil(sqrt(count)), rows = (count - 1) / columns + 1;
    int height = (sheet.height - sheet.top) / rows;
    double by_panel = fmin(sheet.width / (columns * PANEL_WIDTH), height / PANEL_HEIGHT);
    double font_size = fmax(fmin(by_panel, sheet.height / SHEET_HEIGHT), LEAST_FONT);
    int gap = (int)(GAP * font_size);
    frm_picture picture = {0};
    frm_status status = FRM_OK;
    for (int i = 0; i < count && !status; i++) {
        int row = i / columns, width = sheet.width / FRM_MIN(columns, count - row * columns);
        frm_picture_style style = {width - 2 * gap, height - 2 * gap,  WHITE, BLACK, font_size,
                                   .titled = true,  .bold = sheet.bold};
        if (style.width < 1 || style.height < 1)
            continue;
        status = frm_picture_draw(ctx, &picture, &figures[i], style);
        int x = i % columns * width + gap, y = sheet.top + row * height + gap;
        if (!status)
            paste(pixels + (size_t)y * (size_t)sheet.width + x, sheet.width, &picture);
    }
    frm_picture_free(&picture);
    return status;
}

frm_status frm_sheet_draw(frm_buffer *png, const frm_figure *figures, int count, frm_sheet sheet) {
    size_t area = (size_t)sheet.width * (size_t)sheet.height;
    uint32_t *pixels = frm_allocate(png->ctx, area, sizeof *pixels);
    if (!pixels)
        return FRM_ERROR_MEMORY;
    memset(pixels, 0xFF, area * sizeof *pixels);
    frm_status status = count > 0 ? draw_panels(png->ctx, pixels, figures, count, sheet) : FRM_OK;
    if (!status)
        status = frm_png_of_pixels(png, pixels, sheet.width, sheet.height);
    frm_free(pixels);
    return status;
}
