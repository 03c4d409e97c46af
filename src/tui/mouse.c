/* The mouse turns knobs, and reaches a scene's panes in the coordinates of their figures. */
#include "tui/explorer.h"

#include <stdio.h>
#include <string.h>

enum { MOST_NUMBERS = 5 };

void frm_send_numbers(frm_explorer *explorer, const char *function, const char *action, int count,
                      const double *numbers) {
    char texts[MOST_NUMBERS][32];
    const char *arguments[MOST_NUMBERS + 1];
    for (int i = 0; i < count; i++) {
        snprintf(texts[i], sizeof texts[i], "%.17g", numbers[i]);
        arguments[i] = texts[i];
    }
    arguments[count] = action;
    frm_worker_send(explorer->worker, function, count + 1, arguments);
}

static void point_at_knobs(frm_explorer *explorer, const frm_event *event) {
    frm_box sliders = explorer->sliders;
    bool dragging = strcmp(event->name, "drag") == 0, pressed = strcmp(event->name, "press") == 0;
    bool wheel = strncmp(event->name, "wheel", 5) == 0;
    bool on_row = event->y >= sliders.y && event->y < sliders.y + sliders.height;
    if (on_row && (pressed || wheel))
        explorer->knob = explorer->first_knob + event->y - sliders.y;
    if (pressed && !frm_box_holds(sliders, event->x, event->y))
        explorer->dragged = FRM_NO_PANE;
    else if (pressed || dragging)
        frm_send_numbers(explorer, "slide", event->name, 2,
                         (double[]){explorer->knob + 1, (event->x - sliders.x) /
                                                            (double)FRM_MAX(sliders.width - 1, 1)});
    else if (on_row && wheel)
        frm_send_numbers(
            explorer, "adjust", event->name, 2,
            (double[]){explorer->knob + 1, strcmp(event->name, "wheel-up") == 0 ? 1 : -1});
}

frm_reader frm_locate(const frm_placed_pane *placed, double column, double row) {
    frm_edges edges = placed->plot.edges;
    return (frm_reader){placed->pane, (column - edges.x) / edges.width,
                        1 - (row - edges.y) / edges.height};
}

static void point_at_plot(frm_explorer *explorer, const frm_placed_pane *placed,
                          const frm_event *event) {
    const frm_plot *plot = &placed->plot;
    frm_box area = plot->area;
    double column = FRM_MIN(FRM_MAX(event->x, area.x), area.x + area.width - 1) + 0.5;
    double row = FRM_MIN(FRM_MAX(event->y, area.y), area.y + area.height - 1) + 0.5;
    frm_reader here = frm_locate(placed, column, row),
               next = frm_locate(placed, column + 1, row + 1);
    double x = frm_scale_value(&plot->x, here.x);
    double y = frm_scale_value(&plot->y, here.y);
    double cell_width = frm_scale_value(&plot->x, next.x) - x;
    double cell_height = y - frm_scale_value(&plot->y, next.y);
    frm_send_numbers(explorer, "point", event->name, MOST_NUMBERS,
                     (double[]){placed->pane + 1, x, y, cell_width, cell_height});
}

void frm_handle_mouse(frm_explorer *explorer, const frm_event *event) {
    bool released = strcmp(event->name, "release") == 0;
    bool held = released || strcmp(event->name, "drag") == 0;
    int dragged = explorer->dragged;
    if (!*event->name || frm_point_at_timeline(explorer, event) ||
        frm_point_at_choice(explorer, event))
        return;
    explorer->dragged = held && !released ? dragged : FRM_NO_PANE;
    for (int i = 0; i < explorer->placed_count; i++) {
        const frm_placed_pane *placed = &explorer->placed[i];
        frm_box target = placed->pane == FRM_KNOB_PANE ? placed->box : placed->plot.area;
        if (target.width < 1 ||
            (held ? placed->pane != dragged : !frm_box_holds(target, event->x, event->y)))
            continue;
        if (strcmp(event->name, "press") == 0)
            explorer->dragged = placed->pane;
        if (placed->pane == FRM_KNOB_PANE)
            point_at_knobs(explorer, event);
        else
            point_at_plot(explorer, placed, event);
    }
}
