#include "tui/prompt.h"

#include "base/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <readline/readline.h>

static struct {
    frm_console *console;
    frm_line_handler *accept;
    void *user;
    const char *pending, *end;
    FILE *nowhere;
} prompt;

static int input_available(void) {
    return prompt.pending != prompt.end;
}

/* A command that wants a key which has not been typed yet is aborted, with Ctrl-G. */
static int next_byte(FILE *unused) {
    (void)unused;
    return input_available() ? (unsigned char)*prompt.pending++ : '\a';
}

static void draw_nothing(void) {
}

static void list_matches(char **matches, int count, int longest) {
    (void)longest;
    size_t shared = strlen(matches[0]);
    while (shared > 0 &&
           !strchr(rl_filename_completion_desired ? "/" : ".:", matches[0][shared - 1]))
        shared--;
    frm_buffer list = {.ctx = prompt.console->ctx};
    for (int i = 1; i <= count; i++)
        frm_buffer_print(&list, "%s%s", i > 1 ? "  " : "", matches[i] + shared);
    prompt.console->seen = prompt.console->count;
    frm_console_say(prompt.console, FRM_COLOR_DIM, frm_buffer_text(&list));
    frm_buffer_free(&list);
}

static void accept_line(char *line) {
    prompt.accept(prompt.user, line);
    free(line);
}

bool frm_prompt_start(frm_console *console, frm_line_handler *accept, frm_completer *complete,
                      void *user) {
    prompt.console = console;
    prompt.accept = accept;
    prompt.user = user;
    prompt.nowhere = fopen("/dev/null", "r+e");
    if (!prompt.nowhere)
        return false;
    frm_readline_start(console->ctx, complete, user);
    rl_instream = rl_outstream = prompt.nowhere;
    rl_catch_sigwinch = 0;
    rl_prep_term_function = NULL;
    rl_deprep_term_function = NULL;
    rl_getc_function = next_byte;
    rl_input_available_hook = input_available;
    rl_redisplay_function = draw_nothing;
    rl_completion_display_matches_hook = list_matches;
    rl_variable_bind("show-all-if-ambiguous", "on"); /* before inputrc, which may undo it */
    rl_callback_handler_install("", accept_line);
    /* Pastes come through frm_prompt_paste. Readline would wait for ever for the end of one. */
    rl_variable_bind("enable-bracketed-paste", "off");
    rl_unbind_function_in_map(rl_bracketed_paste_begin, emacs_standard_keymap);
    rl_unbind_function_in_map(rl_bracketed_paste_begin, vi_insertion_keymap);
    return true;
}

void frm_prompt_stop(void) {
    frm_readline_stop();
    fclose(prompt.nowhere);
}

void frm_prompt_feed(const char *bytes, size_t length) {
    prompt.pending = bytes;
    prompt.end = bytes + length;
    while (input_available())
        rl_callback_read_char();
    prompt.pending = prompt.end = NULL;
}

void frm_prompt_paste(const char *bytes, size_t length) {
    frm_buffer text = {.ctx = prompt.console->ctx};
    for (size_t i = 0; i < length; i++) /* terminals paste a line's end as CR */
        if (bytes[i] && !(bytes[i] == '\n' && i > 0 && bytes[i - 1] == '\r'))
            frm_buffer_append(&text, bytes[i] == '\r' ? "\n" : &bytes[i], 1);
    if (RL_ISSTATE(RL_STATE_ISEARCH))
        frm_prompt_escape();
    rl_insert_text(frm_buffer_text(&text));
    frm_buffer_free(&text);
}

bool frm_prompt_escape(void) {
    if (RL_ISSTATE(RL_STATE_ISEARCH))
        frm_prompt_feed("\n", 1); /* ends the search and keeps the line */
    else if (rl_get_keymap() == vi_insertion_keymap)
        rl_vi_movement_mode(1, '\033');
    else
        return false;
    return true;
}

const char *frm_prompt_line(void) {
    return rl_line_buffer;
}

size_t frm_prompt_display(const char *label, frm_buffer *out) {
    frm_buffer_print(out, "%s",
                     rl_display_prompt && *rl_display_prompt ? rl_display_prompt : label);
    size_t cursor = out->length + (size_t)rl_point;
    frm_buffer_append(out, rl_line_buffer, (size_t)rl_end);
    return FRM_MIN(cursor, out->length);
}
