/* A lesson's words on screen: its passages, a question's choices, and pages when they are long. */
#include "tui/explorer.h"

#include "base/text.h"
#include "tui/flow.h"

#include <string.h>

enum { CHOICE_GAP = 3, PANE_ROWS = 10, WIDEST_PAGE = 76, FEWEST_ROWS = 2 };

static frm_ink ink_of(frm_tone tone) {
    static const frm_ink inks[] = {
        [FRM_TONE_PLAIN] = {0},
        [FRM_TONE_STRONG] = {.bold = true},
        [FRM_TONE_ACCENT] = {.color = FRM_COLOR_ACCENT, .bold = true},
        [FRM_TONE_DIM] = {.color = FRM_COLOR_DIM},
    };
    return inks[tone];
}

static void remember_choice(frm_lesson_area *area, const frm_passage *passage, frm_box box) {
    if (area->choice_count < FRM_COUNT(area->choices))
        area->choices[area->choice_count++] = (frm_placed_choice){box, passage->key[0]};
}

/* Returns the rows that the passages take, and draws those from `skip` on that fit in the box. A
 * box without height only measures. Choices share a row for as long as they fit. */
static int flow_passages(frm_explorer *explorer, frm_box box, int skip, bool brief) {
    const frm_view *view = explorer->view;
    int rows = 0;
    int next_choice = box.width; /* the column at which one could follow on the last row */
    for (int i = 0; i < view->passage_count; i++) {
        const frm_passage *passage = &view->passages[i];
        if (brief && passage->optional)
            continue;
        bool is_choice = *passage->key;
        int width = frm_text_width(passage->text);
        bool shares_row = is_choice && next_choice + width <= box.width;
        int column = shares_row ? next_choice : 0;
        int first = shares_row ? rows - 1 : rows;
        frm_box own = {box.x + column, box.y, box.width - column, box.height};
        rows = first + frm_flow(&explorer->canvas, own, skip - first, passage->text,
                                ink_of(passage->tone), true);
        next_choice = is_choice ? column + width + CHOICE_GAP : box.width;
        bool is_visible = first >= skip && first - skip < box.height;
        if (is_choice && is_visible)
            remember_choice(&explorer->lesson, passage,
                            (frm_box){own.x, box.y + first - skip, width, rows - first});
    }
    return rows;
}

static int count_rows(frm_explorer *explorer, int width, bool brief) {
    return flow_passages(explorer, (frm_box){.width = width}, 0, brief);
}

static void draw_page(frm_explorer *explorer, frm_box box, bool brief) {
    frm_lesson_area *area = &explorer->lesson;
    int rows = count_rows(explorer, box.width, brief);
    if (rows <= box.height || area->first_row >= rows)
        area->first_row = 0;
    if (rows - area->first_row > box.height) {
        box.height--;
        area->next_page = area->first_row + box.height;
        frm_canvas_text(&explorer->canvas, box.x, box.y + box.height, box.width,
                        "… n shows the rest", ink_of(FRM_TONE_ACCENT));
    }
    flow_passages(explorer, box, area->first_row, brief);
}

int frm_draw_lesson(frm_explorer *explorer, int bottom) {
    int room = bottom - 1;
    if (room < FEWEST_ROWS)
        return bottom;
    frm_box box = {.x = 1, .width = FRM_MAX(explorer->canvas.width - 2, 1)};
    bool brief = count_rows(explorer, box.width, false) > room / 3;
    int most = FRM_MAX(FRM_MAX(room - PANE_ROWS, room / 3), FEWEST_ROWS);
    box.height = FRM_MIN(count_rows(explorer, box.width, brief), most);
    box.y = bottom - box.height;
    draw_page(explorer, box, brief);
    return box.y;
}

void frm_draw_lesson_alone(frm_explorer *explorer, int bottom) {
    frm_box box = {.width = FRM_MAX(FRM_MIN(explorer->canvas.width - 2, WIDEST_PAGE), 1)};
    int room = bottom - 1;
    if (room < FEWEST_ROWS)
        return;
    box.height = FRM_MIN(count_rows(explorer, box.width, false), room);
    box.x = (explorer->canvas.width - box.width) / 2;
    box.y = 1 + (room - box.height) / 3;
    draw_page(explorer, box, false);
}

void frm_follow_lesson(frm_explorer *explorer, const frm_view *next) {
    if (next->lesson_turn == explorer->view->lesson_turn)
        return;
    explorer->lesson.first_row = 0;
    explorer->explained = FRM_MAX(next->highlight, 0);
    if (next->lesson_knob >= 0)
        explorer->knob = next->lesson_knob;
}

bool frm_turn_page(frm_explorer *explorer, bool forward) {
    frm_lesson_area *area = &explorer->lesson;
    if (!(forward ? area->next_page : area->first_row))
        return false;
    area->first_row = forward ? area->next_page : 0;
    area->next_page = 0;
    return true;
}

bool frm_point_at_choice(frm_explorer *explorer, const frm_event *event) {
    const frm_lesson_area *area = &explorer->lesson;
    for (int i = 0; i < area->choice_count && strcmp(event->name, "press") == 0; i++) {
        if (frm_box_holds(area->choices[i].box, event->x, event->y)) {
            const char key[] = {area->choices[i].key, '\0'};
            frm_worker_send(explorer->worker, "answer", 1, (const char *[]){key});
            return true;
        }
    }
    return false;
}
