/* The screen from top to bottom: header, panes, caption, console, prompt, hints. */
#include "tui/explorer.h"

#include "base/text.h"
#include "tui/flow.h"
#include "tui/prompt.h"

#include <string.h>

enum { CAPTION_ROWS = 3, SUMMARY_GAP = 3 };
enum { BADGE = 8, HEADER_GAPS = 4 };
enum { USUAL_STATUS = 25 }; /* cells kept for it, so that the title does not jump as it changes */

static const frm_ink plain = {0}, dim = {.color = FRM_COLOR_DIM}, bold = {.bold = true};

/* The title's question matters most, so the program's name gives way to it, and then the scene's.
 */
static void draw_header(frm_explorer *explorer) {
    frm_canvas *canvas = &explorer->canvas;
    const frm_view *view = explorer->view;
    int status = FRM_MIN(frm_text_width(view->status), canvas->width);
    int room = canvas->width - FRM_MAX(status, USUAL_STATUS) - HEADER_GAPS;
    const char *title = view->title;
    const char *name_end = strstr(title, ": ");
    int x = 0;
    if (frm_text_width(title) + BADGE <= room)
        x = frm_canvas_text(canvas, 0, 0, BADGE, " frmlab ",
                            (frm_ink){.bold = true, .reverse = true});
    else if (name_end && frm_text_width(title) > room && frm_text_width(name_end + 2) <= room)
        title = name_end + 2;
    frm_canvas_text(canvas, x + 1, 0, canvas->width - x - status - HEADER_GAPS, title, bold);
    frm_canvas_text(canvas, FRM_MAX(canvas->width - status - 1, 0), 0, status, view->status, plain);
}

/* Each of the next three draws upwards from the row `bottom`, and returns its own top row. */
static int draw_line_editor(frm_explorer *explorer, int bottom) {
    frm_buffer label = {.ctx = explorer->ctx}, line = {.ctx = explorer->ctx};
    if (explorer->mode == FRM_MODE_VALUE && explorer->view->knob_count > 0)
        frm_buffer_print(&label, "%s = ", explorer->view->knobs[explorer->knob].label);
    else
        frm_buffer_print(&label, explorer->lua.evaluating   ? "busy "
                                 : explorer->lua.unfinished ? "...> "
                                                            : "lua> ");
    size_t cursor = frm_prompt_display(frm_buffer_text(&label), &line);

    frm_box box = {1, 0, FRM_MAX(explorer->canvas.width - 2, 1), 0};
    int rows = frm_flow(NULL, box, 0, frm_buffer_text(&line), plain, false), x = 0, y = 0;
    frm_flow_locate(frm_buffer_text(&line), cursor, box.width, &x, &y);
    box.height = FRM_MIN(rows, FRM_MAX(explorer->canvas.height / 2, 1));
    box.y = bottom - box.height;
    int skip = FRM_MAX(y - box.height + 1, 0);
    frm_flow(&explorer->canvas, box, skip, frm_buffer_text(&line), plain, false);
    explorer->cursor_x = box.x + x;
    explorer->cursor_y = box.y + y - skip;
    frm_buffer_free(&label);
    frm_buffer_free(&line);
    return box.y;
}

/* It grows to hold the latest output, at the cost of the panes. */
static int draw_console(frm_explorer *explorer, int bottom) {
    frm_console *console = &explorer->console;
    int width = FRM_MAX(explorer->canvas.width - 2, 1), room = FRM_MAX(bottom - 1, 0);
    bool prompting = explorer->mode == FRM_MODE_PROMPT;
    int most = prompting ? room : room / 3;
    int rows = frm_console_fresh_rows(console, width, most);
    if (prompting)
        rows = FRM_MAX(rows, console->scroll ? room / 2 : room / 7 + (room >= 30));
    if (explorer->view->pane_count + explorer->view->passage_count == 0)
        rows = room;
    else if (explorer->lua.evaluating && rows > room / 2)
        rows = room / 2; /* the Training pane stays in sight */
    frm_console_draw(console, &explorer->canvas, (frm_box){1, bottom - rows, width, rows});
    return bottom - rows;
}

static int draw_caption(frm_explorer *explorer, int bottom) {
    const frm_view *view = explorer->view;
    if (bottom < 12 || !*view->caption)
        return bottom;
    frm_box box = {1, 0, FRM_MAX(explorer->canvas.width - 2, 1), 0};
    int rows = frm_flow(NULL, box, 0, view->caption, plain, true);
    box.height = FRM_MIN(rows, view->long_caption ? bottom / 3 : CAPTION_ROWS);
    box.y = bottom - box.height;
    frm_flow(&explorer->canvas, box, 0, view->caption, plain, true);
    if (rows > box.height)
        frm_canvas_text(&explorer->canvas, box.x + box.width, bottom - 1, 1, "…", bold);
    return box.y;
}

/* The lesson, or else the caption. Explanations take the place of a caption that is no error. */
static int draw_words(frm_explorer *explorer, int bottom) {
    const frm_view *view = explorer->view;
    if (view->pane_count > 0 && explorer->explaining)
        bottom = frm_draw_explanations(explorer, bottom);
    if (view->pane_count > 0 && view->passage_count > 0)
        return frm_draw_lesson(explorer, bottom);
    if (view->pane_count > 0 && (!explorer->explaining || view->long_caption))
        return draw_caption(explorer, bottom);
    if (view->passage_count == 0)
        return bottom;
    frm_draw_lesson_alone(explorer, bottom);
    return 1;
}

/* The timeline, beside a reminder of the prompt if nothing else is below the panes. */
static int draw_resting_row(frm_explorer *explorer, int bottom, bool is_lowest) {
    frm_canvas *canvas = &explorer->canvas;
    bool shows_timeline = explorer->view->has_steps && explorer->mode != FRM_MODE_PROMPT &&
                          explorer->mode != FRM_MODE_READER;
    bool is_page = explorer->view->passage_count > 0 && explorer->view->pane_count == 0;
    if (canvas->height < 20 || is_page || !(is_lowest || shows_timeline))
        return bottom;
    if (is_lowest)
        frm_canvas_text(canvas, 1, bottom - 1, canvas->width - 1,
                        explorer->lua.evaluating ? "busy" : "lua>", dim);
    if (shows_timeline)
        frm_draw_timeline(explorer, bottom - 1);
    return bottom - 1;
}

/* Stands in for the Knobs pane when that is not on screen. */
static void draw_summary(frm_explorer *explorer, int y) {
    const frm_view *view = explorer->view;
    frm_buffer line = {.ctx = explorer->ctx};
    int room = explorer->canvas.width - 1;
    if (view->knob_count > 0)
        frm_buffer_print(&line, "▸ %s %s", view->knobs[explorer->knob].label,
                         view->knobs[explorer->knob].value);
    /* A long note gives way, or the knob would be turned unseen. */
    int knob_width = FRM_MIN(frm_text_width(frm_buffer_text(&line)) + SUMMARY_GAP, room / 2);
    int x = 1;
    if (view->note_count > 0)
        x += frm_canvas_text(&explorer->canvas, x, y, room - knob_width, view->notes[0], bold) +
             SUMMARY_GAP;
    frm_canvas_text(&explorer->canvas, x, y, explorer->canvas.width - x, frm_buffer_text(&line),
                    bold);
    frm_buffer_free(&line);
}

void frm_draw_screen(frm_explorer *explorer) {
    frm_canvas *canvas = &explorer->canvas;
    bool editing = explorer->mode == FRM_MODE_PROMPT || explorer->mode == FRM_MODE_VALUE;
    int bottom = canvas->height - 1;
    explorer->cursor_x = -1;
    canvas->contrast = explorer->view->contrast;
    frm_draw_hints(explorer, bottom);
    explorer->timeline = (frm_box){0};
    explorer->lesson = (frm_lesson_area){.first_row = explorer->lesson.first_row};
    int top = draw_console(explorer, editing ? draw_line_editor(explorer, bottom) : bottom);
    int readings = explorer->mode == FRM_MODE_READER ? --top : -1;
    top = draw_resting_row(explorer, top, top == bottom);
    if (explorer->mode != FRM_MODE_PROMPT)
        top = draw_words(explorer, top);

    frm_box box = {0, 1, canvas->width, top - 1};
    frm_draw_panes(explorer, box);
    if (!frm_knobs_shown(explorer) && box.height > 0 &&
        explorer->view->knob_count + explorer->view->note_count > 0) {
        frm_canvas_fill(canvas, box, ' ', plain);
        box.height--;
        frm_draw_panes(explorer, box);
        draw_summary(explorer, top - 1);
    }
    draw_header(explorer);
    if (explorer->mode == FRM_MODE_HELP)
        frm_draw_help(explorer);
    else if (explorer->mode == FRM_MODE_PICKER)
        frm_draw_picker(explorer);
    else if (readings >= 0)
        frm_draw_reader(explorer, readings);
}
