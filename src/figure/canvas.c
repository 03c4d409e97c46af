#include "figure/canvas.h"

#include "base/context.h"
#include "base/text.h"

#include <string.h>

enum { ELLIPSIS = 0x2026 };

frm_status frm_canvas_reset(frm_context *ctx, frm_canvas *canvas, int width, int height) {
    if (width != canvas->width || height != canvas->height) {
        frm_glyph *cells =
            frm_reallocate(ctx, canvas->cells, (size_t)width * (size_t)height, sizeof *cells);
        if (!cells)
            return FRM_ERROR_MEMORY;
        canvas->width = width;
        canvas->height = height;
        canvas->cells = cells;
    }
    canvas->ctx = ctx;
    for (int i = 0; i < width * height; i++)
        canvas->cells[i] = (frm_glyph){.code = ' '};
    return FRM_OK;
}

void frm_canvas_free(frm_canvas *canvas) {
    frm_free(canvas->cells);
    *canvas = (frm_canvas){0};
}

frm_glyph *frm_canvas_cell(const frm_canvas *canvas, int x, int y) {
    if (!frm_box_holds((frm_box){0, 0, canvas->width, canvas->height}, x, y))
        return NULL;
    return &canvas->cells[y * canvas->width + x];
}

void frm_canvas_put(frm_canvas *canvas, int x, int y, uint32_t code, frm_ink ink) {
    frm_glyph *cell = frm_canvas_cell(canvas, x, y), *right = frm_canvas_cell(canvas, x + 1, y);
    if (!cell)
        return;
    /* Covering half of a wide character removes the other half. */
    if (cell->code == 0 && x > 0)
        cell[-1].code = ' ';
    if (right && right->code == 0)
        right->code = ' ';
    *cell = (frm_glyph){.code = frm_printable(code), .ink = ink};
}

void frm_canvas_fill(frm_canvas *canvas, frm_box box, uint32_t code, frm_ink ink) {
    for (int y = box.y; y < box.y + box.height; y++)
        for (int x = box.x; x < box.x + box.width; x++)
            frm_canvas_put(canvas, x, y, code, ink);
}

int frm_canvas_text(frm_canvas *canvas, int x, int y, int room, const char *text, frm_ink ink) {
    room = FRM_MIN(room, canvas->width - x);
    bool cut = frm_text_width(text) > room;
    int used = 0;
    frm_glyph *last = NULL;
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code = frm_utf8_next(&text, end);
        code = code == '\n' || code == '\t' ? ' ' : frm_printable(code);
        int width = frm_character_width(code);
        if (used + width > room - cut)
            break;
        if (width == 0 && last)
            last->accent = code;
        for (int i = width - 1; i >= 0; i--)
            frm_canvas_put(canvas, x + used + i, y, code, ink);
        last = width ? frm_canvas_cell(canvas, x + used, y) : last;
        if (width == 2 && last)
            last[1].code = 0;
        used += width;
    }
    if (cut && room > 0)
        frm_canvas_put(canvas, x + used++, y, ELLIPSIS, ink);
    return used;
}
