/* Bytes from the terminal: decoded, handled and drawn as in the explorer, but with no Lua behind.
 * The first two bytes are the screen's size. */
#include "fuzz.h"

#include "base/context.h"
#include "tui/explorer.h"
#include "tui/probe.h"
#include "tui/prompt.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <stdio.h>

#include <readline/history.h>
#include <readline/readline.h>

void send(frm_worker *worker, const char *function, int count,
          const char *const *arguments) __asm__("__wrap_frm_worker_send");
void interrupt(frm_worker *worker) __asm__("__wrap_frm_worker_interrupt");

void send(frm_worker *worker, const char *function, int count, const char *const *arguments) {
    (void)worker;
    EXPECT(*function);
    for (int i = 0; i < count; i++)
        EXPECT(strlen(arguments[i]) < 1 << 30);
}

void interrupt(frm_worker *worker) {
    (void)worker;
}

static void complete(void *user, const char *word, frm_buffer *out) {
    (void)user;
    frm_buffer_print(out, "%sone\n%stwo", word, word);
}

static void feed(frm_explorer *explorer, int width, int height, const char *bytes, size_t length) {
    frm_event event;
    for (size_t used = 1, count = 0; used; bytes += used, length -= used) {
        if (count++ % 8 == 0 || length == 0) { /* keys that come together share a frame */
            EXPECT(!frm_canvas_reset(explorer->ctx, &explorer->canvas, width, height));
            frm_draw_screen(explorer);
        }
        used = frm_decode_event(bytes, length, true, &event);
        EXPECT(used <= length);
        if (used && *bytes == '\3')
            frm_handle_interrupt(explorer);
        else if (used)
            frm_handle_event(explorer, &event);
    }
}

void fuzz_keys(frm_context *ctx, const char *bytes, size_t length) {
    static const double xs[] = {1, 2, 3, 4}, ys[] = {0.5, 40, NAN, 1e3};
    const frm_layer line = {FRM_LAYER_LINE, {xs, 4}, {ys, 4}, .label = "ERM"};
    const frm_axis plain = {"x", NAN, NAN}, logarithmic = {"y", NAN, NAN, true};
    frm_figure panes[] = {{"data", NULL, plain, plain, &line, 1},
                          {"训练", "a note", plain, logarithmic, &line, 1}};
    frm_knob_view knobs[] = {{"rows", "40", 0.5, "", "How many."},
                             {"file", "(none)", NAN, "a.csv", ""}};
    frm_key_view keys[] = {{"d D", "draw", "draw"}};
    frm_passage passages[] = {{"Which of the two fits better?", "", FRM_TONE_PLAIN, true},
                              {"[a] ERM", "a", FRM_TONE_STRONG},
                              {"[b] 训练", "b", FRM_TONE_STRONG}};
    frm_view view = {.arena = {ctx},
                     .title = "title",
                     .status = "running",
                     .caption = "A caption.",
                     .menu = "Scenes",
                     .edited = "",
                     .panes = panes,
                     .pane_helps = (const char *[]){"It shows the data.", ""},
                     .pane_help_count = 2,
                     .knobs = knobs,
                     .keys = keys,
                     .items = keys,
                     .notes = (const char *[]){"a note"},
                     .passages = passages,
                     .lesson_keys = keys,
                     .pane_count = 2,
                     .knob_count = 2,
                     .key_count = 1,
                     .item_count = 1,
                     .note_count = 1,
                     .highlight = -1,
                     .prompt_pane = 1};
    if (length < 2)
        return;
    if (bytes[0] & 128) { /* in a lesson */
        view.passage_count = FRM_COUNT(passages);
        view.lesson_key_count = view.highlight = 1;
        view.has_task = bytes[1] & 128;
    }
    frm_explorer *explorer = frm_allocate_zeroed(ctx, 1, sizeof *explorer);
    EXPECT(explorer);
    explorer->ctx = explorer->console.ctx = explorer->shelved.ctx = ctx;
    explorer->view = &view;
    explorer->zoomed = explorer->dragged = FRM_NO_PANE;
    unsetenv("HOME"); /* so that no history is read or written */
    unsetenv("XDG_STATE_HOME");
    EXPECT(frm_prompt_start(&explorer->console, frm_accept_line, complete, explorer));
    rl_unbind_function_in_map(rl_digit_argument, emacs_meta_keymap); /* millions of repeats */
    frm_probe probe = {FRM_GRAPHICS_AUTO};
    frm_buffer typed = {.ctx = ctx};
    frm_probe_expect(&probe);
    frm_probe_hear(&probe, bytes + 2, length - 2, &typed);
    EXPECT(typed.length + probe.held_length <= length - 2);
    frm_buffer_append(&typed, probe.held, probe.held_length);
    feed(explorer, 1 + (bytes[0] & 127), 1 + (bytes[1] & 31), frm_buffer_text(&typed),
         typed.length);
    frm_buffer_free(&typed);
    frm_readline_discard();
    clear_history();
    frm_prompt_stop();
    frm_console_free(&explorer->console);
    frm_canvas_free(&explorer->canvas);
    frm_buffer_free(&explorer->shelved);
    frm_free(explorer);
}
