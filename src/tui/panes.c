/* The grid of panes. A small terminal drops the later ones; digits bring any of them back. */
#include "tui/explorer.h"

#include "base/text.h"

enum { NARROWEST = 35, LOWEST = 8, TOP_ROW_PERCENT = 59 };

frm_box frm_draw_border(frm_canvas *canvas, frm_box box, const char *title, const char *note) {
    const frm_ink dim = {.color = FRM_COLOR_DIM};
    int right = box.x + box.width - 1, bottom = box.y + box.height - 1;
    for (int side = 0; side < 2; side++) {
        frm_canvas_fill(canvas, (frm_box){box.x, side ? bottom : box.y, box.width, 1}, 0x2500, dim);
        frm_canvas_fill(canvas, (frm_box){side ? right : box.x, box.y, 1, box.height}, 0x2502, dim);
    }
    frm_canvas_put(canvas, box.x, box.y, 0x256D, dim);
    frm_canvas_put(canvas, right, box.y, 0x256E, dim);
    frm_canvas_put(canvas, box.x, bottom, 0x2570, dim);
    frm_canvas_put(canvas, right, bottom, 0x256F, dim);

    int x = box.x + 1;
    for (int i = 0; i < 2; i++) {
        const char *text = i == 0 ? title : note;
        int width = text ? FRM_MIN(frm_text_width(text), right - x - 2) : 0;
        if (width < 1)
            continue;
        x = i == 0 ? x : right - width - 2;
        frm_canvas_fill(canvas, (frm_box){x, box.y, width + 2, 1}, ' ', dim);
        frm_canvas_text(canvas, x + 1, box.y, width, text, (frm_ink){.bold = i == 0});
        x += width + 3;
    }
    return (frm_box){box.x + 1, box.y + 1, box.width - 2, box.height - 2};
}

static void place(frm_explorer *explorer, int pane, frm_box box) {
    frm_placed_pane *placed = &explorer->placed[explorer->placed_count++];
    *placed = (frm_placed_pane){.pane = pane, .box = box};
    if (pane == FRM_KNOB_PANE) {
        frm_draw_knobs(explorer, box);
        return;
    }
    const frm_figure *figure = &explorer->view->panes[pane];
    frm_box inside = frm_draw_border(&explorer->canvas, box, figure->title, figure->note);
    placed->plot = frm_plot_draw(&explorer->canvas, inside, figure);
}

/* Fills `order` with the panes for at most `slots` places, and returns how many. */
static int choose(const frm_explorer *explorer, int slots, int *order) {
    const frm_view *view = explorer->view;
    bool knobs = view->knob_count + view->note_count > 0;
    if (explorer->zoomed == FRM_KNOB_PANE
            ? knobs
            : explorer->zoomed >= 0 && explorer->zoomed < view->pane_count) {
        order[0] = explorer->zoomed;
        return 1;
    }
    int count = FRM_MIN(FRM_MIN(view->pane_count, FRM_MOST_PANES) + knobs, slots);
    for (int i = 0; i < count; i++)
        order[i] = i;
    bool crowded = count < view->pane_count + knobs;
    if (crowded && explorer->mode == FRM_MODE_PROMPT && view->prompt_pane >= count - 1 &&
        view->prompt_pane < view->pane_count && count > 0)
        order[count - 1] = view->prompt_pane;
    else if (knobs && count > (crowded ? 1 : 0))
        order[count - 1] = FRM_KNOB_PANE;
    return count;
}

void frm_draw_panes(frm_explorer *explorer, frm_box box) {
    explorer->placed_count = 0;
    if (box.height < 6 || box.width < 14)
        return;
    int most_columns = FRM_MAX(box.width / NARROWEST, 1),
        most_rows = FRM_MAX(box.height / LOWEST, 1);
    int order[FRM_MOST_PANES + 1] = {0};
    int count = choose(explorer, FRM_MIN(most_columns, 3) * FRM_MIN(most_rows, 3), order);
    if (count == 0)
        return;
    int columns = FRM_MIN(FRM_MIN(count > 4 ? 3 : 2, count), most_columns);
    columns = FRM_MAX(columns, (count - 1) / most_rows + 1);
    int rows = (count - 1) / columns + 1;
    for (int row = 0, y = 0; row < rows; row++) {
        int end = rows == 2 && row == 0 ? box.height * TOP_ROW_PERCENT / 100
                                        : box.height * (row + 1) / rows;
        int across = FRM_MIN(columns, count - row * columns);
        for (int i = 0; i < across; i++) {
            int left = box.width * i / across, right = box.width * (i + 1) / across;
            place(explorer, order[row * columns + i],
                  (frm_box){box.x + left, box.y + y, right - left, end - y});
        }
        y = end;
    }
}

bool frm_knobs_shown(const frm_explorer *explorer) {
    for (int i = 0; i < explorer->placed_count; i++)
        if (explorer->placed[i].pane == FRM_KNOB_PANE)
            return true;
    return false;
}
