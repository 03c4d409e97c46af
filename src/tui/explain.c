/* Explanations below the panes: of one pane, and of the chosen knob. All other keys work meanwhile.
 */
#include "tui/explorer.h"

#include "tui/flow.h"

enum { FEWEST_PANE_ROWS = 6 };

int frm_explained_pane(const frm_explorer *explorer) {
    int pane = explorer->mode == FRM_MODE_READER ? explorer->reader.pane
               : explorer->zoomed != FRM_NO_PANE ? explorer->zoomed
                                                 : explorer->explained;
    if (!explorer->explaining || explorer->view->pane_count == 0)
        return FRM_NO_PANE;
    return pane < explorer->view->pane_count ? pane : 0;
}

void frm_toggle_explanations(frm_explorer *explorer, const char *unused) {
    (void)unused;
    explorer->explaining = !explorer->explaining;
    explorer->explained = FRM_MAX(explorer->view->highlight, 0);
}

static void explain_next_pane(frm_explorer *explorer) {
    int count = explorer->view->pane_count;
    int next = (frm_explained_pane(explorer) + 1) % count;
    bool is_on_screen = false;
    for (int i = 0; i < explorer->placed_count; i++)
        is_on_screen |= explorer->placed[i].pane == next;
    explorer->explained = next;
    if (explorer->zoomed != FRM_NO_PANE || !is_on_screen)
        explorer->zoomed = next == 0 ? FRM_NO_PANE : next;
}

/* A click that chooses a pane does no more, or it might add a point to it. */
static bool explain_clicked_pane(frm_explorer *explorer, const frm_event *event) {
    for (int i = 0; i < explorer->placed_count; i++) {
        const frm_placed_pane *placed = &explorer->placed[i];
        bool is_another = placed->pane >= 0 && placed->pane != frm_explained_pane(explorer);
        if (is_another && frm_box_holds(placed->box, event->x, event->y)) {
            explorer->explained = placed->pane;
            return true;
        }
    }
    return false;
}

bool frm_handle_explanations(frm_explorer *explorer, const frm_event *event) {
    if (!explorer->explaining || explorer->mode != FRM_MODE_KEYS)
        return false;
    if (event->kind == FRM_EVENT_MOUSE)
        return frm_is_key(event, "press") && explain_clicked_pane(explorer, event);
    if (frm_is_key(event, "escape"))
        explorer->explaining = false;
    else if (frm_is_key(event, "tab") && explorer->view->pane_count > 0)
        explain_next_pane(explorer);
    else
        return false;
    return true;
}

/* Draws "name: help" upwards from the row `bottom`, and returns its own top row. */
static int draw_entry(frm_explorer *explorer, int bottom, const char *name, const char *help) {
    frm_buffer line = {.ctx = explorer->ctx};
    frm_box box = {.x = 1, .width = FRM_MAX(explorer->canvas.width - 2, 1)};
    frm_buffer_print(&line, "%s: %s", name, help);
    int rows = frm_flow(NULL, box, 0, frm_buffer_text(&line), (frm_ink){0}, true);
    box.height = FRM_MAX(FRM_MIN(rows, bottom - 1 - FEWEST_PANE_ROWS), 0);
    box.y = bottom - box.height;
    frm_flow(&explorer->canvas, box, 0, frm_buffer_text(&line), (frm_ink){0}, true);
    frm_flow(&explorer->canvas, box, 0, name, (frm_ink){.color = FRM_COLOR_ACCENT, .bold = true},
             true);
    frm_buffer_free(&line);
    return box.y;
}

int frm_draw_explanations(frm_explorer *explorer, int bottom) {
    const frm_view *view = explorer->view;
    int pane = frm_explained_pane(explorer);
    if (view->knob_count > 0)
        bottom = draw_entry(explorer, bottom, view->knobs[explorer->knob].label,
                            view->knobs[explorer->knob].help);
    if (pane < 0 || pane >= view->pane_help_count)
        return bottom;
    const char *title = view->panes[pane].title;
    return draw_entry(explorer, bottom, title ? title : "", view->pane_helps[pane]);
}
