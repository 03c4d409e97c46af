/* What each key does. */
#include "tui/explorer.h"

#include "tui/prompt.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name;
    void (*action)(frm_explorer *explorer, const char *detail);
    const char *detail;
    frm_key_view described; /* empty where the row above speaks for this one too */
    bool
        yields; /* to a scene's own use of the key, which was free when older scenes were written */
} binding;

static void send_command(frm_explorer *explorer, const char *function) {
    frm_worker_send(explorer->worker, function, 0, NULL);
}

static void send_to_knob(frm_explorer *explorer, const char *function, const char *argument) {
    char number[16];
    snprintf(number, sizeof number, "%d", explorer->knob + 1);
    if (explorer->view->knob_count > 0)
        frm_worker_send(explorer->worker, function, 2, (const char *[]){number, argument});
}

static void adjust(frm_explorer *explorer, const char *notches) {
    send_to_knob(explorer, "adjust", notches);
}

static void reseed(frm_explorer *explorer, const char *change) {
    frm_worker_send(explorer->worker, "reseed", 1, &change);
}

static void walk(frm_explorer *explorer, const char *steps) {
    if (frm_turn_page(explorer, *steps != '-'))
        return;
    explorer->zoomed = FRM_NO_PANE; /* or the pane that the step speaks of might be out of sight */
    frm_worker_send(explorer->worker, "walk", 1, &steps);
}

static void change_speed(frm_explorer *explorer, const char *factor) {
    frm_worker_send(explorer->worker, "speed", 1, &factor);
}

static void step_by(frm_explorer *explorer, const char *steps) {
    frm_worker_send(explorer->worker, "step_by", 1, &steps);
}

static void jump(frm_explorer *explorer, const char *direction) {
    frm_worker_send(explorer->worker, "jump", 1, &direction);
}

static void scrub(frm_explorer *explorer, const char *fraction) {
    frm_worker_send(explorer->worker, "scrub", 1, &fraction);
}

static void open_reader(frm_explorer *explorer, const char *unused) {
    (void)unused;
    frm_open_reader(explorer);
}

static void choose_knob(frm_explorer *explorer, const char *direction) {
    int count = FRM_MAX(explorer->view->knob_count, 1);
    explorer->knob = (explorer->knob + (*direction == '+' ? 1 : count - 1)) % count;
}

/* Empty unless the chosen knob takes any text. */
static const char *knob_text(const frm_explorer *explorer) {
    const frm_view *view = explorer->view;
    return explorer->knob < view->knob_count ? view->knobs[explorer->knob].text : "";
}

static void type_value(frm_explorer *explorer, const char *unused) {
    (void)unused;
    if (explorer->view->knob_count == 0)
        return;
    frm_buffer_print(&explorer->shelved, "%s", frm_prompt_line());
    frm_readline_discard();
    frm_prompt_paste(knob_text(explorer), strlen(knob_text(explorer)));
    explorer->mode = FRM_MODE_VALUE;
}

static void end_value(frm_explorer *explorer) {
    frm_readline_discard();
    frm_prompt_paste(explorer->shelved.data, explorer->shelved.length);
    frm_buffer_truncate(&explorer->shelved, 0);
    explorer->mode = FRM_MODE_KEYS;
}

static void open_mode(frm_explorer *explorer, const char *name) {
    explorer->mode = strcmp(name, "help") == 0 ? FRM_MODE_HELP : FRM_MODE_PROMPT;
    explorer->help_scroll = explorer->console.scroll = 0;
}

static void zoom(frm_explorer *explorer, const char *digit) {
    int pane = *digit - '1', count = explorer->view->pane_count;
    pane = pane < 0 || pane > count ? FRM_NO_PANE : pane == count ? FRM_KNOB_PANE : pane;
    explorer->zoomed = pane == explorer->zoomed ? FRM_NO_PANE : pane;
}

static void go_back(frm_explorer *explorer, const char *unused) {
    (void)unused;
    if (explorer->zoomed == FRM_NO_PANE)
        send_command(explorer, "leave_lesson");
    explorer->zoomed = FRM_NO_PANE;
}

static void quit(frm_explorer *explorer, const char *unused) {
    (void)unused;
    explorer->quitting = true;
}

/* Hints appear in this order, as far as they fit. */
static const binding bindings[] = {
    {"space", send_command, "pause", {"space", "pause or go on", "pause"}},
    {"right", adjust, "1", {"←→", "turn the knob; shift: fast", "adjust"}},
    {"left", adjust, "-1", {0}},
    {"shift-right", adjust, "5", {0}},
    {"shift-left", adjust, "-5", {0}},
    {"n", walk, "1", {"n N", "lesson: next, back; or PgDn", "lesson"}},
    {"pagedown", walk, "1", {0}},
    {"N", walk, "-1", {0}},
    {"pageup", walk, "-1", {0}},
    {"!", send_command, "hint", {"!", "a hint for the lesson's task", ""}, true},
    {"I", frm_toggle_explanations, "", {"I F1", "explain a pane and a knob", "explain"}, true},
    {"f1", frm_toggle_explanations, "", {0}, true},
    {"down", choose_knob, "+", {"↑↓", "choose a knob", ""}},
    {"up", choose_knob, "-", {0}},
    {"tab", choose_knob, "+", {0}},
    {"enter", type_value, "", {"enter", "type the knob's value", ""}},
    {"r", reseed, "1", {"r R", "next seed, previous seed", "reseed"}},
    {"R", reseed, "-1", {0}},
    {":", open_mode, "prompt", {":", "the Lua prompt", "prompt"}},
    {"e", send_command, "export", {"e", "export the figures", "export"}},
    {"g", frm_open_picker, "Scenes", {"g", "go to another scene", "scenes"}},
    {"C", frm_open_picker, "Course", {"C", "the course's chapters", ""}, true},
    {"/", frm_open_picker, NULL, {"/", "search these commands", ""}},
    {".", send_command, "step", {". ,", "take one step; go one back", ""}},
    {",", step_by, "-1", {0}, true},
    {"<", jump, "-1", {"< >", "jump back, on; or Home, End", ""}, true},
    {">", jump, "1", {0}, true},
    {"home", scrub, "0", {0}, true},
    {"end", scrub, "1", {0}, true},
    {"w", send_command, "rewind", {"w", "rewind, with the same seed", ""}},
    {"p", send_command, "pin", {"p", "pin this run as a ghost", ""}},
    {"u", send_command, "undo", {"u", "undo a change", ""}},
    {"1", zoom, "1", {"1-9", "one pane, full screen", ""}},
    {"P", frm_open_picker, "Panes", {"P", "choose which panes are shown", ""}, true},
    {"escape", go_back, "", {0}},
    {"z", open_reader, "", {"z", "cursor, zoom, pan, log axes", "zoom"}},
    {"m", frm_open_picker, "Hide or reveal", {"m", "hide or reveal a method", ""}},
    {"]", change_speed, "2", {"] [", "play faster, slower", ""}},
    {"[", change_speed, "0.5", {0}},
    {"T", send_command, "theme", {"T", "the high-contrast theme", ""}},
    {"W", send_command, "window", {"W", "the panes in a window too", ""}, true},
    {"E", send_command, "edit", {"E", "edit the scene's file", ""}},
    {"ctrl-s", send_command, "save", {"ctrl-s", "save this state", ""}},
    {"H", send_command, "handout", {"H", "the lesson as a handout", ""}},
    {"G", send_command, "animate", {"G", "the run as an animated GIF", ""}},
    {"?", open_mode, "help", {"?", "this list", ""}},
    {"q", quit, "", {"q", "quit", ""}},
};

static bool has_yielded(const binding *bound, const frm_view *view) {
    size_t length = strlen(bound->name);
    for (int i = 0; bound->yields && i < view->key_count; i++) {
        for (const char *name = view->keys[i].key; *name; name += strspn(name, " ")) {
            size_t own_length = strcspn(name, " ");
            if (own_length == length && strncmp(name, bound->name, length) == 0)
                return true;
            name += own_length;
        }
    }
    return false;
}

const frm_key_view *frm_key_at(const frm_view *view, int index) {
    for (int i = 0; i < FRM_COUNT(bindings); i++)
        if (bindings[i].described.key && !has_yielded(&bindings[i], view) && index-- == 0)
            return &bindings[i].described;
    return index < view->key_count ? &view->keys[index] : NULL;
}

static void handle_key(frm_explorer *explorer, const frm_event *event) {
    explorer->console.seen = explorer->console.count;
    for (int i = 0; i < FRM_COUNT(bindings); i++) {
        if (frm_is_key(event, bindings[i].name) && !has_yielded(&bindings[i], explorer->view)) {
            bindings[i].action(explorer, bindings[i].detail);
            return;
        }
    }
    if (event->name[0] >= '0' && event->name[0] <= '9')
        zoom(explorer, event->name);
    else if (event->name[0])
        frm_worker_send(explorer->worker, "key", 1, (const char *[]){event->name});
}

void frm_press_described(frm_explorer *explorer, const frm_key_view *entry) {
    frm_event event = {FRM_EVENT_KEY};
    snprintf(event.name, sizeof event.name, "%.*s", (int)strcspn(entry->key, " "), entry->key);
    for (int i = 0; i < FRM_COUNT(bindings); i++)
        if (entry == &bindings[i].described)
            snprintf(event.name, sizeof event.name, "%s", bindings[i].name);
    handle_key(explorer, &event);
}

static void leave_prompt(frm_explorer *explorer) {
    explorer->mode = FRM_MODE_KEYS;
    explorer->console.seen = explorer->console.count;
    explorer->console.scroll = 0;
}

static void edit_value(frm_explorer *explorer, const frm_event *event) {
    if (frm_is_key(event, "enter") && (*frm_prompt_line() || *knob_text(explorer)))
        send_to_knob(explorer, "enter", frm_prompt_line());
    if (frm_is_key(event, "enter") || frm_is_key(event, "escape"))
        end_value(explorer);
    else if (!frm_is_key(event, "tab") && !frm_is_key(event, "ctrl-d"))
        frm_prompt_feed(event->bytes, event->length);
}

static void edit_line(frm_explorer *explorer, const frm_event *event) {
    int page = FRM_MAX(explorer->canvas.height / 3, 1), *scroll = &explorer->console.scroll;
    if (frm_is_key(event, "pageup") || frm_is_key(event, "pagedown")) {
        *scroll = FRM_MAX(*scroll + (frm_is_key(event, "pageup") ? page : -page), 0);
    } else if (!frm_is_key(event, "escape")) {
        *scroll = 0;
        frm_prompt_feed(event->bytes, event->length);
    } else if (!frm_prompt_escape()) {
        leave_prompt(explorer);
    }
}

void frm_accept_line(void *user, const char *line) {
    frm_explorer *explorer = user;
    if (!line) {
        leave_prompt(explorer);
        return;
    }
    frm_buffer echo = {.ctx = explorer->ctx};
    frm_buffer_print(&echo, "%s %s", explorer->lua.unfinished ? "...>" : "lua>", line);
    if (!explorer->lua.unfinished)
        explorer->console.seen = explorer->console.count;
    frm_console_say(&explorer->console, FRM_COLOR_DIM, frm_buffer_text(&echo));
    frm_buffer_free(&echo);
    frm_readline_remember(line);
    frm_worker_send(explorer->worker, "evaluate", 1, &line);
    explorer->lua.evaluating = true;
}

void frm_handle_event(frm_explorer *explorer, const frm_event *event) {
    if (frm_handle_explanations(explorer, event))
        return;
    if (explorer->mode == FRM_MODE_READER && event->kind != FRM_EVENT_PASTE) {
        if (!frm_handle_reader(explorer, event))
            handle_key(explorer, event);
        explorer->reader.pane = explorer->zoomed >= 0 ? explorer->zoomed : explorer->reader.pane;
    } else if (explorer->mode == FRM_MODE_PICKER && event->kind != FRM_EVENT_MOUSE) {
        frm_handle_picker(explorer, event);
    } else if (event->kind == FRM_EVENT_PASTE) { /* never taken for keys */
        explorer->mode = explorer->mode == FRM_MODE_VALUE ? FRM_MODE_VALUE : FRM_MODE_PROMPT;
        frm_prompt_paste(event->bytes, event->length);
    } else if (event->kind == FRM_EVENT_MOUSE) {
        if (explorer->mode == FRM_MODE_KEYS)
            frm_handle_mouse(explorer, event);
    } else if (frm_is_key(event, "ctrl-l")) {
        explorer->repaint = true;
    } else if (explorer->mode == FRM_MODE_KEYS) {
        handle_key(explorer, event);
    } else if (explorer->mode == FRM_MODE_VALUE) {
        edit_value(explorer, event);
    } else if (explorer->mode == FRM_MODE_PROMPT) {
        edit_line(explorer, event);
    } else if (frm_is_key(event, "up") || frm_is_key(event, "down")) {
        explorer->help_scroll += frm_is_key(event, "up") ? -1 : 1;
    } else if (frm_is_key(event, "/")) {
        frm_open_picker(explorer, NULL);
    } else {
        explorer->mode = FRM_MODE_KEYS;
    }
}

void frm_handle_interrupt(frm_explorer *explorer) {
    bool typing = explorer->mode == FRM_MODE_PROMPT && *frm_prompt_line();
    if (explorer->mode == FRM_MODE_VALUE) {
        end_value(explorer);
        return;
    }
    if (explorer->mode != FRM_MODE_PROMPT)
        explorer->mode = FRM_MODE_KEYS;
    frm_readline_discard();
    if (!typing || explorer->lua.evaluating || explorer->lua.unfinished)
        frm_worker_interrupt(explorer->worker);
}
