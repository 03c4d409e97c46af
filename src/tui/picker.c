/* A list that narrows as the user types: of the keys, or of whatever Lua's menu offers. */
#include "tui/explorer.h"

#include "base/text.h"
#include "tui/flow.h"

#include <string.h>

enum { WIDEST = 100, DETAIL_ROWS = 4 };

static const frm_ink plain = {0}, dim = {.color = FRM_COLOR_DIM};

static bool is_ready(const frm_explorer *explorer) {
    return !explorer->picker.menu || strcmp(explorer->picker.menu, explorer->view->menu) == 0;
}

static const frm_key_view *entry_at(const frm_explorer *explorer, int index) {
    const frm_view *view = explorer->view;
    if (!explorer->picker.menu)
        return frm_key_at(view, index);
    return is_ready(explorer) && index < view->item_count ? &view->items[index] : NULL;
}

/* 0 if a word of the query is nowhere, 2 if all are in the entry's name, and else 1. */
static int rank_of(const frm_key_view *entry, const char *query) {
    int rank = 2;
    while (*(query += strspn(query, " "))) {
        char word[FRM_QUERY_BYTES] = {0};
        size_t length = strcspn(query, " ");
        memcpy(word, query, length);
        query += length;
        if (!strcasestr(entry->key, word))
            rank = FRM_MIN(rank, strcasestr(entry->help, word) || strcasestr(entry->hint, word));
    }
    return rank;
}

/* NULL past the last match. */
static const frm_key_view *match_at(const frm_explorer *explorer, int index) {
    const frm_key_view *entry = NULL;
    for (int rank = 2; rank > 0; rank--)
        for (int i = 0; (entry = entry_at(explorer, i)); i++)
            if (rank_of(entry, explorer->picker.query) == rank && index-- == 0)
                return entry;
    return NULL;
}

void frm_open_picker(frm_explorer *explorer, const char *menu) {
    explorer->mode = FRM_MODE_PICKER;
    explorer->picker = (frm_picker){.menu = menu};
    if (menu)
        frm_worker_send(explorer->worker, "menu", 1, &menu);
}

static void follow_menu(frm_explorer *explorer) {
    if (explorer->picker.menu && is_ready(explorer) && !explorer->picker.touched)
        explorer->picker.chosen = explorer->view->first_item;
}

static void choose(frm_explorer *explorer) {
    const frm_key_view *entry = match_at(explorer, explorer->picker.chosen);
    if (!entry)
        return;
    if (!explorer->picker.menu || !explorer->view->menu_stays)
        explorer->mode = FRM_MODE_KEYS;
    if (explorer->picker.menu)
        frm_worker_send(explorer->worker, "choose", 2,
                        (const char *[]){explorer->picker.menu, entry->key});
    else
        frm_press_described(explorer, entry);
}

void frm_handle_picker(frm_explorer *explorer, const frm_event *event) {
    frm_picker *picker = &explorer->picker;
    size_t length = strlen(picker->query);
    follow_menu(explorer);
    picker->touched = true;
    if (frm_is_key(event, "escape")) {
        explorer->mode = FRM_MODE_KEYS;
    } else if (frm_is_key(event, "enter")) {
        choose(explorer);
    } else if (frm_is_key(event, "up")) {
        picker->chosen = FRM_MAX(picker->chosen - 1, 0);
    } else if (frm_is_key(event, "down") || frm_is_key(event, "tab")) {
        picker->chosen += match_at(explorer, picker->chosen + 1) != NULL;
    } else if (frm_is_key(event, "backspace")) {
        while (length > 0 && (picker->query[--length] & 0xC0) == 0x80)
            continue;
        picker->query[length] = '\0';
        picker->chosen = 0;
    } else if ((unsigned char)*event->bytes >= ' ' && length + event->length < FRM_QUERY_BYTES) {
        memcpy(picker->query + length, event->bytes, event->length);
        picker->query[length + event->length] = '\0';
        picker->chosen = 0;
    }
}

static void draw_matches(frm_explorer *explorer, frm_box box) {
    const frm_key_view *entry = NULL;
    int name_width = 0, chosen = explorer->picker.chosen,
        first = FRM_MAX(chosen - box.height + 1, 0);
    for (int i = 0; (entry = entry_at(explorer, i)); i++)
        name_width = FRM_MAX(name_width, FRM_MIN(frm_text_width(entry->key), box.width / 2));
    for (int row = 0; row < box.height && (entry = match_at(explorer, first + row)); row++) {
        bool here = first + row == chosen;
        frm_ink ink = {.color = here ? FRM_COLOR_ACCENT : FRM_COLOR_TEXT, .bold = true};
        frm_canvas_put(&explorer->canvas, box.x, box.y + row, here ? 0x25B8 : ' ', ink);
        frm_canvas_text(&explorer->canvas, box.x + 2, box.y + row, name_width, entry->key, ink);
        frm_canvas_text(&explorer->canvas, box.x + name_width + 4, box.y + row,
                        box.width - name_width - 4, entry->help, plain);
    }
    if (!match_at(explorer, 0) && is_ready(explorer))
        frm_canvas_text(&explorer->canvas, box.x + 2, box.y, box.width - 2, "nothing matches", dim);
}

void frm_draw_picker(frm_explorer *explorer) {
    frm_canvas *canvas = &explorer->canvas;
    const frm_picker *picker = &explorer->picker;
    follow_menu(explorer);
    int count = 0, details = 0;
    for (const frm_key_view *entry = NULL; (entry = entry_at(explorer, count)); count++)
        details = picker->menu && *entry->hint && canvas->height > 14 ? DETAIL_ROWS + 1 : details;
    frm_box box = {.width = FRM_MIN(WIDEST, canvas->width),
                   .height = FRM_MIN(FRM_MAX(count, 1) + details + 3, canvas->height - 2)};
    box.x = (canvas->width - box.width) / 2;
    box.y = (canvas->height - box.height) / 2;
    frm_canvas_fill(canvas, box, ' ', plain);
    bool more = match_at(explorer, FRM_MAX(box.height - details - 3, picker->chosen + 1));
    frm_box inside = frm_draw_border(canvas, box, picker->menu ? picker->menu : "Commands",
                                     more ? "↓ more" : NULL);
    inside = (frm_box){inside.x + 1, inside.y, inside.width - 2, inside.height};
    int x = inside.x + frm_canvas_text(canvas, inside.x, inside.y, inside.width, "search: ", dim);
    explorer->cursor_x =
        x + frm_canvas_text(canvas, x, inside.y, inside.x + inside.width - x, picker->query, plain);
    explorer->cursor_y = inside.y;
    draw_matches(explorer,
                 (frm_box){inside.x, inside.y + 1, inside.width, inside.height - details - 1});
    const frm_key_view *chosen = match_at(explorer, picker->chosen);
    if (details && chosen && inside.width > 0)
        frm_flow(
            canvas,
            (frm_box){inside.x, inside.y + inside.height - DETAIL_ROWS, inside.width, DETAIL_ROWS},
            0, chosen->hint, plain, true);
}
