/* Sending snapshots and errors to the explorer's screen. */
#include "script/binding.h"

#include <math.h>
#include <string.h>

void frm_view_free(frm_view *view) {
    if (view)
        frm_arena_clear(&view->arena);
    frm_free(view);
}

/* Both read a field of the table on top of the stack. */
static const char *copy_text(lua_State *L, frm_view *view, const char *name) {
    const char *text = frm_text_field(L, -1, name, "");
    const char *copy = frm_arena_text(&view->arena, text, strlen(text));
    frm_require(L, copy);
    return copy;
}

static void *copy_list(lua_State *L, frm_view *view, const char *name, int *count, size_t size,
                       void (*read)(lua_State *, frm_view *, void *)) {
    lua_getfield(L, -1, name);
    *count = frm_check_list(L, -1);
    char *items = frm_arena_take(&view->arena, (size_t)*count, size);
    frm_require(L, items);
    for (int i = 0; i < *count; i++) {
        lua_rawgeti(L, -1, i + 1);
        read(L, view, items + (size_t)i * size);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return items;
}

static void read_pane(lua_State *L, frm_view *view, void *pane) {
    frm_check_figure(L, -1, &view->arena, pane);
}

static void read_knob(lua_State *L, frm_view *view, void *knob) {
    *(frm_knob_view *)knob =
        (frm_knob_view){copy_text(L, view, "label"), copy_text(L, view, "value"),
                        frm_number_field(L, -1, "fraction", NAN), copy_text(L, view, "text"),
                        copy_text(L, view, "help")};
}

static void read_key(lua_State *L, frm_view *view, void *key) {
    *(frm_key_view *)key = (frm_key_view){copy_text(L, view, "key"), copy_text(L, view, "help"),
                                          copy_text(L, view, "hint")};
}

static void read_note(lua_State *L, frm_view *view, void *note) {
    *(const char **)note = copy_text(L, view, "text");
}

static void read_passage(lua_State *L, frm_view *view, void *passage) {
    static const char *const tones[] = {"plain", "strong", "accent", "dim", NULL};
    lua_getfield(L, -1, "tone");
    frm_tone tone = (frm_tone)luaL_checkoption(L, -1, "plain", tones);
    lua_pop(L, 1);
    *(frm_passage *)passage = (frm_passage){copy_text(L, view, "text"), copy_text(L, view, "key"),
                                            tone, frm_flag_field(L, -1, "optional")};
}

static void read_lesson(lua_State *L, frm_view *view) {
    view->passages =
        copy_list(L, view, "passages", &view->passage_count, sizeof(frm_passage), read_passage);
    view->lesson_keys =
        copy_list(L, view, "lesson_keys", &view->lesson_key_count, sizeof(frm_key_view), read_key);
    view->lesson_turn = (int)frm_number_field(L, -1, "lesson_turn", 0);
    view->lesson_knob = (int)frm_number_field(L, -1, "lesson_knob", 0) - 1;
    view->beside = (int)frm_number_field(L, -1, "beside", 0) - 1;
    view->has_task = frm_flag_field(L, -1, "has_task");
}

static void release_view(void *view) {
    frm_view_free(*(frm_view **)view);
}

static const frm_listener *check_listener(lua_State *L) {
    if (!frm_host_of(L)->listener.publish)
        frm_raise(L, "the explorer is not open");
    return &frm_host_of(L)->listener;
}

static int publish(lua_State *L) {
    static const frm_class class = {"view", sizeof(frm_view *), release_view, NULL};
    const frm_listener *listener = check_listener(L);
    luaL_checktype(L, 1, LUA_TTABLE);
    frm_view **owner = frm_push_object(L, &class);
    frm_view *view = *owner = frm_allocate_zeroed(frm_context_of(L), 1, sizeof *view);
    frm_require(L, view);
    view->arena.ctx = frm_context_of(L);
    lua_pushvalue(L, 1);
    view->title = copy_text(L, view, "title");
    view->status = copy_text(L, view, "status");
    view->caption = copy_text(L, view, "caption");
    view->panes = copy_list(L, view, "panes", &view->pane_count, sizeof(frm_figure), read_pane);
    view->pane_helps =
        copy_list(L, view, "pane_helps", &view->pane_help_count, sizeof(char *), read_note);
    view->knobs = copy_list(L, view, "knobs", &view->knob_count, sizeof(frm_knob_view), read_knob);
    view->keys = copy_list(L, view, "keys", &view->key_count, sizeof(frm_key_view), read_key);
    view->notes = copy_list(L, view, "notes", &view->note_count, sizeof(char *), read_note);
    view->prompt_pane = (int)frm_number_field(L, 1, "prompt_pane", 0) - 1;
    view->menu = copy_text(L, view, "menu");
    view->edited = copy_text(L, view, "edited");
    view->items = copy_list(L, view, "items", &view->item_count, sizeof(frm_key_view), read_key);
    view->first_item = (int)frm_number_field(L, 1, "first_item", 1) - 1;
    view->edits = (int)frm_number_field(L, 1, "edits", 0);
    view->highlight = (int)frm_number_field(L, 1, "highlight", 0) - 1;
    view->step = (int)frm_number_field(L, 1, "step", 0);
    view->furthest_step = (int)frm_number_field(L, 1, "furthest_step", 0);
    view->has_steps = frm_flag_field(L, 1, "has_steps");
    view->knobs_closed = frm_flag_field(L, 1, "knobs_closed");
    view->menu_stays = frm_flag_field(L, 1, "menu_stays");
    view->long_caption = frm_flag_field(L, 1, "long_caption");
    view->contrast = frm_flag_field(L, 1, "contrast");
    view->wants_prompt = frm_flag_field(L, 1, "wants_prompt");
    read_lesson(L, view);
    *owner = NULL;
    listener->publish(listener->user, view);
    return 0;
}

static int complain(lua_State *L) {
    const frm_listener *listener = check_listener(L);
    listener->complain(listener->user, luaL_checkstring(L, 1));
    return 0;
}

/* An interrupt that C raised looks like any error until the hook next runs. This tells at once. */
static int heed_interrupt(lua_State *L) {
    frm_require(L, !frm_check_cancel(frm_context_of(L)));
    return 0;
}

void frm_open_view(lua_State *L) {
    static const luaL_Reg functions[] = {{"publish", publish},
                                         {"complain", complain},
                                         {"heed_interrupt", heed_interrupt},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
