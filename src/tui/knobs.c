/* The Knobs pane: sliders, and the scene's notes below them. */
#include "tui/explorer.h"

#include "base/text.h"
#include "tui/flow.h"

#include <math.h>
#include <stdio.h>

enum { VALUE_WIDTH = 7, LONGEST_SLIDER = 28 };

void frm_draw_slider(frm_canvas *canvas, frm_box box, double fraction, frm_ink lit) {
    int handle = (int)lround(fmin(fmax(fraction, 0), 1) * (box.width - 1));
    frm_canvas_fill(canvas, box, 0x2500, (frm_ink){.color = FRM_COLOR_DIM});
    frm_canvas_fill(canvas, (frm_box){box.x, box.y, handle, 1}, 0x2501, lit);
    frm_canvas_put(canvas, box.x + handle, box.y, 0x25CF, lit);
}

static void draw_knob(frm_explorer *explorer, int index, frm_box box, int y) {
    frm_canvas *canvas = &explorer->canvas;
    const frm_knob_view *knob = &explorer->view->knobs[index];
    bool chosen = index == explorer->knob;
    frm_ink text = {.bold = chosen};
    frm_ink lit = {.color = chosen ? FRM_COLOR_ACCENT : FRM_COLOR_TEXT};
    int x = explorer->sliders.x, width = explorer->sliders.width;
    frm_canvas_put(canvas, box.x, y, chosen ? 0x25B8 : ' ', lit);
    frm_canvas_text(canvas, box.x + 2, y, x - box.x - 3, knob->label, text);
    if (!isnan(knob->fraction) && width > 1) {
        frm_draw_slider(canvas, (frm_box){x, y, width, 1}, knob->fraction, lit);
        x += width + 1;
    }
    frm_canvas_text(canvas, x, y, box.x + box.width - x, knob->value, text);
}

/* Draws the notes that fit whole, and returns their rows. A NULL canvas only measures. */
static int flow_notes(const frm_view *view, frm_canvas *canvas, frm_box box, int count) {
    int used = 0;
    for (int i = 0; i < count && i < view->note_count; i++) {
        int rows = frm_flow(NULL, box, 0, view->notes[i], (frm_ink){0}, true);
        if (used + rows > box.height)
            break;
        frm_flow(canvas, box, -used, view->notes[i], (frm_ink){.bold = i == 0}, true);
        used += rows;
    }
    return used;
}

void frm_draw_knobs(frm_explorer *explorer, frm_box box) {
    const frm_view *view = explorer->view;
    frm_box notes = {box.x + 2, 0, box.width - 3, box.height - 2 - (view->knob_count > 0)};
    int rows = FRM_MIN(view->knob_count, box.height - 2 - flow_notes(view, NULL, notes, 1));
    int *first = &explorer->first_knob;
    *first = FRM_MAX(FRM_MIN(*first, explorer->knob), explorer->knob - rows + 1);
    *first = FRM_MAX(FRM_MIN(*first, view->knob_count - rows), 0);

    char position[48] = "";
    if (rows < view->knob_count)
        snprintf(position, sizeof position, "↑↓ %d of %d", explorer->knob + 1, view->knob_count);
    frm_box inside =
        frm_draw_border(&explorer->canvas, box, view->knob_count ? "Knobs" : "Results", position);
    int label_width = 0;
    for (int i = 0; i < view->knob_count; i++)
        label_width = FRM_MAX(label_width, frm_text_width(view->knobs[i].label));
    label_width = FRM_MIN(label_width, inside.width / 2) + 4;
    explorer->sliders =
        (frm_box){inside.x + label_width, inside.y,
                  FRM_MIN(inside.width - label_width - VALUE_WIDTH - 1, LONGEST_SLIDER), rows};
    for (int i = 0; i < rows; i++)
        draw_knob(explorer, *first + i, inside, inside.y + i);

    notes.height = inside.height - rows;
    notes.height = flow_notes(view, NULL, notes, view->note_count);
    notes.y = inside.y + inside.height - notes.height;
    flow_notes(view, &explorer->canvas, notes, view->note_count);
}
