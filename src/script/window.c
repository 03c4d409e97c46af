/* The live window. A thread of its own draws the pictures and waits for gnuplot, so Lua only leaves
 * a copy of the newest figures, and those that were not reached in time are dropped. */
#include "script/binding.h"

#include "base/clock.h"
#include "base/platform.h"
#include "figure/window.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define FRAME_SECONDS 0.04

typedef struct {
    frm_arena arena;
    frm_window_content content;
} snapshot;

typedef enum { OPENING, OPEN, CLOSED, FAILED } stage;

typedef struct {
    frm_context *ctx; /* the thread's own; its error is Lua's to read once the stage is FAILED */
    frm_window window;
    pthread_t thread;
    bool running;
    int bell[2]; /* a pipe, to which Lua writes when it has left a snapshot */
    _Atomic(snapshot *) newest;
    _Atomic stage stage;
} mirror;

static void free_snapshot(snapshot *shot) {
    if (shot)
        frm_arena_clear(&shot->arena);
    frm_free(shot);
}

/* Sleeps until there is news from Lua or from gnuplot. */
static frm_status await_news(mirror *self) {
    struct pollfd waiting[] = {{self->bell[0], POLLIN, 0}, {self->window.channel, POLLIN, 0}};
    char rings[64];
    poll(waiting, FRM_COUNT(waiting), -1);
    while (read(self->bell[0], rings, sizeof rings) > 0)
        continue;
    return waiting[1].revents ? frm_window_listen(&self->window) : FRM_OK;
}

static frm_status draw(mirror *self, const snapshot *shot) {
    double next = frm_clock() + FRAME_SECONDS;
    frm_status status = frm_window_draw(&self->window, shot->content);
    if (status)
        return status;
    atomic_compare_exchange_strong(&self->stage, &(stage){OPENING}, OPEN);
    poll(NULL, 0, (int)(1000 * FRM_MAX(next - frm_clock(), 0)));
    return FRM_OK;
}

static void *follow(void *argument) {
    mirror *self = argument;
    snapshot *shown = NULL;
    frm_status status = frm_window_set_up(&self->window);
    while (!status) {
        snapshot *newest = atomic_exchange(&self->newest, NULL);
        if (newest) {
            free_snapshot(shown);
            shown = newest;
        }
        status = newest || (shown && self->window.stale) ? draw(self, shown) : await_news(self);
    }
    free_snapshot(shown);
    self->stage = self->window.dismissed || frm_cancelled(self->ctx) ? CLOSED : FAILED;
    frm_window_end(&self->window);
    return NULL;
}

static void ask_to_close(mirror *self) {
    frm_cancel(self->ctx);
    frm_window_hang_up(&self->window);
}

static void release_mirror(void *object) {
    mirror *self = object;
    if (!self->ctx)
        return;
    if (self->running) {
        ask_to_close(self);
        pthread_join(self->thread, NULL);
    }
    frm_window_free(&self->window);
    free_snapshot(self->newest);
    for (int i = 0; i < 2 && self->bell[i] >= 0; i++)
        close(self->bell[i]);
    frm_context_free(self->ctx);
    self->ctx = NULL;
}

static void release_snapshot(void *owner) {
    free_snapshot(*(snapshot **)owner);
}

static const frm_class window_class;

/* (window, figures, title, bold) */
static int show(lua_State *L) {
    static const frm_class class = {"snapshot", sizeof(snapshot *), release_snapshot, NULL};
    mirror *self = frm_check_object(L, 1, &window_class);
    int count = frm_check_list(L, 2);
    const char *title = luaL_checkstring(L, 3);
    bool bold = lua_toboolean(L, 4);
    snapshot **owner = (snapshot **)frm_push_object(L, &class);
    snapshot *shot = *owner = frm_allocate_zeroed(frm_context_of(L), 1, sizeof *shot);
    frm_require(L, shot);
    shot->arena.ctx = frm_context_of(L);
    frm_figure *figures = frm_arena_take(&shot->arena, (size_t)count, sizeof *figures);
    shot->content = (frm_window_content){figures, count,
                                         frm_arena_text(&shot->arena, title, strlen(title)), bold};
    frm_require(L, shot->content.title && figures);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(L, 2, i + 1);
        frm_check_figure(L, -1, &shot->arena, &figures[i]);
        lua_pop(L, 1);
    }
    *owner = NULL;
    free_snapshot(atomic_exchange(&self->newest, shot));
    ssize_t written = write(self->bell[1], "", 1); /* if the pipe is full, it has been rung */
    (void)written;
    return 0;
}

/* "opening", "open" or "closed"; or "failed" and the reason. */
static int read_stage(lua_State *L) {
    static const char *const names[] = {"opening", "open", "closed", "failed"};
    mirror *self = frm_check_object(L, 1, &window_class);
    stage now = self->stage;
    lua_pushstring(L, names[now]);
    lua_pushstring(L, now == FAILED ? frm_error_text(self->ctx) : NULL);
    return 2;
}

/* It does not wait for gnuplot to leave. */
static int close_window(lua_State *L) {
    ask_to_close(frm_check_object(L, 1, &window_class));
    return 0;
}

static const frm_class window_class = {
    "window", sizeof(mirror), release_mirror,
    (const luaL_Reg[]){
        {"show", show}, {"stage", read_stage}, {"close", close_window}, {NULL, NULL}}};

static int open_window(lua_State *L) {
    mirror *self = frm_push_object(L, &window_class);
    self->ctx = frm_context_new();
    if (!self->ctx)
        frm_raise_no_memory(L, "opening a window");
    frm_memory_set_limit(self->ctx, frm_memory_limit(frm_context_of(L)));
    if (!frm_open_pipe(self->bell, false))
        self->bell[0] = self->bell[1] = -1;
    if (!frm_window_start(self->ctx, &self->window)) {
        self->running = self->bell[0] >= 0 &&
                        frm_start_thread(&self->thread, FRM_AMPLE_STACK, follow, self) == 0;
        if (!self->running)
            frm_set_error(self->ctx, FRM_ERROR_SYSTEM, "cannot start a thread to draw in it");
    }
    if (!self->running)
        self->stage = FAILED;
    return 1;
}

void frm_open_window(lua_State *L) {
    lua_pushcfunction(L, open_window);
    lua_setfield(L, -2, "open_window");
}
