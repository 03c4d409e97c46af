/* The bar that shows where in its run the picture is, and that the mouse drags. */
#include "tui/explorer.h"

#include <stdio.h>
#include <string.h>

enum { LEFT_MARGIN = 8, SHORTEST_BAR = 10, NUMBER_WIDTH = 6 };

void frm_draw_timeline(frm_explorer *explorer, int y) {
    frm_canvas *canvas = &explorer->canvas;
    const frm_view *view = explorer->view;
    const frm_ink dim = {.color = FRM_COLOR_DIM};
    int x = LEFT_MARGIN + (int)strlen("< > time ");
    frm_box bar = {x, y, canvas->width - x - NUMBER_WIDTH - 2, 1};
    if (bar.width < SHORTEST_BAR)
        return;

    bool is_past = view->step < view->furthest_step;
    frm_ink lit = {.color = is_past ? FRM_COLOR_ACCENT : FRM_COLOR_DIM};
    char furthest[32];
    snprintf(furthest, sizeof furthest, "%d", view->furthest_step);
    int keys = frm_canvas_text(canvas, LEFT_MARGIN, y, x, "< > ", (frm_ink){.bold = true});
    frm_canvas_text(canvas, LEFT_MARGIN + keys, y, x, "time", dim);
    frm_draw_slider(canvas, bar, view->step / (double)FRM_MAX(view->furthest_step, 1), lit);
    frm_canvas_text(canvas, bar.x + bar.width + 1, y, NUMBER_WIDTH + 1, furthest, dim);
    explorer->timeline = bar;
}

bool frm_point_at_timeline(frm_explorer *explorer, const frm_event *event) {
    frm_box bar = explorer->timeline;
    bool is_over = frm_box_holds(bar, event->x, event->y);
    if (is_over && strncmp(event->name, "wheel", 5) == 0) {
        double direction = strcmp(event->name, "wheel-up") == 0 ? 1 : -1;
        frm_send_numbers(explorer, "jump", event->name, 1, &direction);
        return true;
    }
    if (strcmp(event->name, "drag") != 0)
        explorer->scrubbing = is_over && strcmp(event->name, "press") == 0;
    if (!explorer->scrubbing || bar.width < SHORTEST_BAR)
        return false;
    double fraction = (event->x - bar.x) / (double)(bar.width - 1);
    frm_send_numbers(explorer, "scrub", event->name, 1, &fraction);
    return true;
}
