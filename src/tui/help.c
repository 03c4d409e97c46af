/* The list of keys, and the line of hints. */
#include "tui/explorer.h"

#include "base/text.h"

#include <string.h>

enum { COLUMN_WIDTH = 38, KEY_WIDTH = 9 };

static const frm_ink plain = {0}, dim = {.color = FRM_COLOR_DIM}, bold = {.bold = true};

void frm_draw_help(frm_explorer *explorer) {
    frm_canvas *canvas = &explorer->canvas;
    int count = 0, columns = canvas->width >= 2 * COLUMN_WIDTH + 4 ? 2 : 1;
    while (frm_key_at(explorer->view, count))
        count++;
    int rows = (count - 1) / columns + 1;
    frm_box box = {.width = FRM_MIN(columns * COLUMN_WIDTH + 4, canvas->width),
                   .height = FRM_MIN(rows + 2, canvas->height - 1)};
    box.x = (canvas->width - box.width) / 2;
    box.y = (canvas->height - 1 - box.height) / 2;
    frm_canvas_fill(canvas, box, ' ', plain);
    frm_box inside = frm_draw_border(canvas, box, "Keys", rows + 2 > box.height ? "↑↓ more" : NULL);
    explorer->help_scroll = FRM_MAX(FRM_MIN(explorer->help_scroll, rows - inside.height), 0);
    for (int i = 0; i < count; i++) {
        const frm_key_view *key = frm_key_at(explorer->view, i);
        int x = inside.x + 1 + i / rows * COLUMN_WIDTH, row = i % rows - explorer->help_scroll;
        if (row < 0 || row >= inside.height)
            continue;
        frm_canvas_text(canvas, x, inside.y + row, KEY_WIDTH - 1, key->key, bold);
        frm_canvas_text(canvas, x + KEY_WIDTH, inside.y + row,
                        (inside.width - 2) / columns - KEY_WIDTH, key->help, plain);
    }
}

/* Draws it if it ends before `limit`, and returns where the next one starts. */
static int draw_hint(frm_canvas *canvas, int x, int y, int limit, const char *key,
                     const char *hint) {
    /* Of a pair such as "r R", the first is enough here. */
    char first[16] = {0};
    memcpy(first, key, FRM_MIN(strcspn(key, " "), sizeof first - 1));
    if (x + frm_text_width(first) + 1 + frm_text_width(hint) > limit)
        return x;
    x += frm_canvas_text(canvas, x, y, limit - x, first, bold) + 1;
    return x + frm_canvas_text(canvas, x, y, limit - x, hint, dim) + 2;
}

static bool lesson_offers(const frm_view *view, const char *keys) {
    size_t length = strcspn(keys, " ");
    for (int i = 0; i < view->lesson_key_count; i++) {
        const char *offered = view->lesson_keys[i].key;
        if (strlen(offered) == length && strncmp(offered, keys, length) == 0)
            return true;
    }
    return false;
}

/* The lesson's keys come first. The others follow if there are panes for them to work on. */
static int draw_key_hints(frm_explorer *explorer, int x, int y, int limit) {
    const frm_view *view = explorer->view;
    const frm_key_view *key = NULL;
    if (explorer->explaining && view->pane_count > 0) {
        x = draw_hint(&explorer->canvas, x, y, limit, "esc", "close");
        x = draw_hint(&explorer->canvas, x, y, limit, "tab", "another pane");
        x = draw_hint(&explorer->canvas, x, y, limit, "↑↓", "another knob");
        return draw_hint(&explorer->canvas, x, y, limit, "←→", "turn it");
    }
    for (int i = 0; i < view->lesson_key_count; i++)
        x = draw_hint(&explorer->canvas, x, y, limit, view->lesson_keys[i].key,
                      view->lesson_keys[i].hint);
    if (view->passage_count > 0 && view->pane_count == 0)
        return x;
    for (int i = 0; (key = frm_key_at(view, i)); i++)
        if (*key->hint && !lesson_offers(view, key->key))
            x = draw_hint(&explorer->canvas, x, y, limit, key->key, key->hint);
    return x;
}

void frm_draw_hints(frm_explorer *explorer, int y) {
    static const char *const by_mode[][17] = {
        [FRM_MODE_KEYS] = {"?", "help", "q", "quit"},
        [FRM_MODE_PROMPT] = {"esc", "back", "tab", "complete", "?name", "help", "ctrl-c", "stop",
                             "pgup", "scroll", "ctrl-r", "search"},
        [FRM_MODE_VALUE] = {"enter", "set", "esc", "cancel"},
        [FRM_MODE_HELP] = {"esc", "back", "/", "search"},
        [FRM_MODE_PICKER] = {"esc", "back", "↑↓", "choose", "enter", "do it"},
        [FRM_MODE_READER] = {"esc", "back", "←↑↓→", "move, pan", "+-", "zoom", "x/y", "log", "0",
                             "reset", "f", "full", "tab", "pane"},
    };
    frm_canvas *canvas = &explorer->canvas;
    int x = 1, reserved = (int)strlen("  ? help  q quit");
    if (explorer->mode == FRM_MODE_KEYS)
        x = draw_key_hints(explorer, x, y, canvas->width - reserved);
    for (const char *const *pair = by_mode[explorer->mode]; *pair; pair += 2)
        x = draw_hint(canvas, x, y, canvas->width, pair[0], pair[1]);
}
