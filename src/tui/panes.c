/* The grid of panes. A small terminal drops the later ones; digits bring any of them back. */
#include "tui/explorer.h"

#include "base/text.h"
#include "tui/pictures.h"

enum { NARROWEST = 35, LOWEST = 8, TOP_ROW_PERCENT = 59 };
enum { ROOMY_ROWS = 32, ROOMY_COLUMNS = 100, LESSON_PERCENT = 57, SIDE_PANE_ROWS = 10 };
enum { MOST_SIDE_PANES = 3 };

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

/* The corners change too, so that it shows without colour. */
static void highlight(frm_canvas *canvas, frm_box box) {
    static const uint32_t heavy[][2] = {{0x2500, 0x2501}, {0x2502, 0x2503}, {0x256D, 0x250F},
                                        {0x256E, 0x2513}, {0x2570, 0x2517}, {0x256F, 0x251B}};
    for (int y = box.y; y < box.y + box.height; y++) {
        for (int x = box.x; x < box.x + box.width; x++) {
            frm_glyph *cell = frm_canvas_cell(canvas, x, y);
            for (int i = 0; cell && i < FRM_COUNT(heavy); i++)
                if (cell->code == heavy[i][0])
                    *cell =
                        (frm_glyph){heavy[i][1], .ink = {.color = FRM_COLOR_ACCENT, .bold = true}};
        }
    }
}

static void place(frm_explorer *explorer, int pane, frm_box box) {
    frm_placed_pane *placed = &explorer->placed[explorer->placed_count++];
    *placed = (frm_placed_pane){.pane = pane, .box = box};
    if (pane == FRM_KNOB_PANE) {
        frm_draw_knobs(explorer, box);
        return;
    }
    const frm_figure *figure = &explorer->view->panes[pane];
    frm_buffer note = {.ctx = explorer->ctx};
    frm_figure_heading(&note, figure, false);
    frm_box inside = frm_draw_border(&explorer->canvas, box, figure->title, frm_buffer_text(&note));
    frm_buffer_free(&note);
    if (pane == (explorer->explaining ? frm_explained_pane(explorer) : explorer->view->highlight))
        highlight(&explorer->canvas, box);
    placed->inside = inside;
    placed->pictured = frm_pictures_place(explorer, placed);
    if (placed->pictured)
        return;
    placed->plot = frm_plot_draw(&explorer->canvas, inside, figure);
    frm_plot_legend_row(&explorer->canvas,
                        (frm_box){inside.x, inside.y + inside.height, inside.width - 1, 1}, figure,
                        placed->plot.unlisted);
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
    knobs &= !view->knobs_closed;
    int count = FRM_MIN(FRM_MIN(view->pane_count, FRM_MOST_PANES) + knobs, slots);
    for (int i = 0; i < count; i++)
        order[i] = i;
    bool crowded = count < view->pane_count + knobs;
    int wanted = explorer->mode == FRM_MODE_READER ? explorer->reader.pane : view->highlight;
    if (crowded && wanted >= count - knobs && wanted < view->pane_count)
        order[0] = wanted;
    if (crowded && explorer->mode == FRM_MODE_PROMPT && view->prompt_pane >= count - 1 &&
        view->prompt_pane < view->pane_count && count > 0)
        order[count - 1] = view->prompt_pane;
    else if (knobs && count > (crowded ? 1 : 0))
        order[count - 1] = FRM_KNOB_PANE;
    return count;
}

/* On the last pane's lower border, each with the digit that shows it. */
static void name_the_dropped(frm_explorer *explorer, const int *order, int count) {
    frm_buffer line = {.ctx = explorer->ctx};
    for (int pane = 0; pane < FRM_MIN(explorer->view->pane_count, FRM_MOST_PANES); pane++) {
        const char *title = explorer->view->panes[pane].title;
        bool shown = false;
        for (int i = 0; i < count; i++)
            shown |= order[i] == pane;
        if (!shown)
            frm_buffer_print(&line, "%s %d: %s ", line.length ? "" : " key", pane + 1,
                             title ? title : "");
    }
    frm_box box = explorer->placed[count - 1].box;
    frm_canvas_text(&explorer->canvas, box.x + 1, box.y + box.height - 1, box.width - 2,
                    frm_buffer_text(&line), (frm_ink){.color = FRM_COLOR_DIM});
    frm_buffer_free(&line);
}

static bool lesson_leads(const frm_explorer *explorer) {
    const frm_view *view = explorer->view;
    bool user_leads = explorer->zoomed != FRM_NO_PANE || explorer->mode == FRM_MODE_PROMPT;
    return !user_leads && view->pane_count > 0 && (view->highlight >= 0 || view->has_task);
}

/* The panes other than the main one, starting with the one that the lesson compares it with. */
static int list_others(const frm_view *view, int main_pane, int *others) {
    int count = 0, listed = FRM_MIN(view->pane_count, FRM_MOST_PANES);
    if (view->beside >= 0 && view->beside < listed && view->beside != main_pane)
        others[count++] = view->beside;
    for (int pane = 0; pane < listed; pane++)
        if (pane != main_pane && pane != view->beside)
            others[count++] = pane;
    return count;
}

/* The knobs at the bottom, and above them as many of the other panes as fit well. */
static void draw_side(frm_explorer *explorer, frm_box box, int main_pane, bool knobs) {
    const frm_view *view = explorer->view;
    int order[FRM_MOST_PANES + 2] = {main_pane};
    int others = list_others(view, main_pane, order + 1);
    others = FRM_MIN(others, view->beside >= 0 ? 1 : MOST_SIDE_PANES);
    int most_knob_rows = box.height / (view->has_task || others < 2 ? 2 : 4);
    int knob_rows =
        knobs ? FRM_MIN(view->knob_count + 2 * view->note_count + 2, most_knob_rows) : 0;
    int count = FRM_MIN(others, (box.height - knob_rows) / SIDE_PANE_ROWS);
    int pane_rows = count > 0 ? box.height - knob_rows : 0;
    for (int i = 0; i < count; i++) {
        int top = pane_rows * i / count, end = pane_rows * (i + 1) / count;
        place(explorer, order[i + 1], (frm_box){box.x, box.y + top, box.width, end - top});
    }
    if (knobs) {
        order[++count] = FRM_KNOB_PANE;
        place(explorer, FRM_KNOB_PANE,
              (frm_box){box.x, box.y + pane_rows, box.width, box.height - pane_rows});
    }
    if (knobs) /* or the names would cover a legend */
        name_the_dropped(explorer, order, count + 1);
}

/* The pane that the lesson speaks of gets most of the room. On a small screen only the knobs of a
 * task stand beside it, or else the pane to compare it with. */
static void draw_for_lesson(frm_explorer *explorer, frm_box box) {
    const frm_view *view = explorer->view;
    int pane = explorer->mode == FRM_MODE_READER ? explorer->reader.pane : view->highlight;
    pane = pane >= 0 && pane < view->pane_count ? pane : 0;
    bool roomy = explorer->canvas.height >= ROOMY_ROWS && box.width >= ROOMY_COLUMNS;
    bool knobs = view->knob_count + view->note_count > 0 && !view->knobs_closed;
    bool compares = view->beside >= 0;
    knobs &= roomy || view->has_task;
    bool has_other = (roomy || compares) && view->pane_count > 1 && box.height >= SIDE_PANE_ROWS;
    bool has_side = (knobs || has_other) && box.width >= 2 * NARROWEST;
    int percent = compares && !view->has_task ? 50 : LESSON_PERCENT;
    int width = has_side ? box.width * percent / 100 : box.width;
    place(explorer, pane, (frm_box){box.x, box.y, width, box.height});
    if (has_side)
        draw_side(explorer, (frm_box){box.x + width, box.y, box.width - width, box.height}, pane,
                  knobs);
}

void frm_draw_panes(frm_explorer *explorer, frm_box box) {
    const frm_view *view = explorer->view;
    explorer->placed_count = 0;
    if (box.height < 6 || box.width < 14)
        return;
    if (lesson_leads(explorer)) {
        draw_for_lesson(explorer, box);
        return;
    }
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
        if (row == 0 && rows == 2 && count == columns + 1 && order[columns] == FRM_KNOB_PANE)
            end = FRM_MAX(end, box.height - 2 -
                                   FRM_MIN(view->knob_count + view->note_count, box.height / 4));
        int across = FRM_MIN(columns, count - row * columns);
        for (int i = 0; i < across; i++) {
            int left = box.width * i / across, right = box.width * (i + 1) / across;
            place(explorer, order[row * columns + i],
                  (frm_box){box.x + left, box.y + y, right - left, end - y});
        }
        y = end;
    }
    if (count > 1)
        name_the_dropped(explorer, order, count);
}

bool frm_knobs_shown(const frm_explorer *explorer) {
    for (int i = 0; i < explorer->placed_count; i++)
        if (explorer->placed[i].pane == FRM_KNOB_PANE)
            return true;
    return false;
}
