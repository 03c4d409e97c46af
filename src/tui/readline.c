#include "tui/readline.h"

#include "frm/io.h"
#include "tui/tui.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <readline/history.h>
#include <readline/readline.h>

enum { HISTORY_LINES = 2000 };

static struct {
    frm_completer *complete;
    void *user;
    frm_buffer history_path, names;
    const char *next_name;
} editor;

const char *frm_readline_version(void) {
    return rl_library_version;
}

static char *next_name(const char *word, int state) {
    if (state == 0) {
        frm_buffer_truncate(&editor.names, 0);
        editor.complete(editor.user, word, &editor.names);
        editor.next_name = frm_buffer_text(&editor.names);
    }
    const char *name = editor.next_name;
    size_t length = strcspn(name, "\n");
    editor.next_name += length + (name[length] == '\n');
    return length ? strndup(name, length) : NULL;
}

/* Inside quotes, Readline's own completion of paths takes over. */
static char **complete_word(const char *word, int start, int end) {
    (void)start, (void)end;
    rl_completion_append_character = '\0';
    rl_attempted_completion_over = !rl_completion_quote_character;
    return rl_completion_quote_character ? NULL : rl_completion_matches(word, next_name);
}

/* Without a place for it, history lasts for this run only. */
static void load_history(frm_context *ctx) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    frm_buffer *path = &editor.history_path;
    if (state && *state == '/')
        frm_buffer_print(path, "%s/frmlab", state);
    else if (home && *home)
        frm_buffer_print(path, "%s/.local/state/frmlab", home);
    if (!path->length || frm_make_directory(ctx, path->data)) {
        frm_buffer_free(path);
        return;
    }
    frm_buffer_print(path, "/history");
    history_comment_char = '#'; /* timestamps keep an entry of several lines together */
    history_write_timestamps = 1;
    read_history(path->data);
    if (history_length > HISTORY_LINES) {
        stifle_history(HISTORY_LINES / 2);
        unstifle_history();
        write_history(path->data);
    }
}

void frm_readline_start(frm_context *ctx, frm_completer *complete, void *user) {
    editor.complete = complete;
    editor.user = user;
    editor.history_path.ctx = editor.names.ctx = ctx;
    rl_readline_name = "frmlab";
    rl_change_environment = 0;
    rl_catch_signals = 0;
    rl_attempted_completion_function = complete_word;
    rl_completer_word_break_characters = " \t\n\"'=,;+-*/%^#<>~&|(){}[]?";
    rl_completer_quote_characters = "\"'";
    /* Or Escape with Enter close behind would switch to vi mode. An inputrc can still do so. */
    rl_unbind_function_in_map(rl_vi_editing_mode, emacs_meta_keymap);
    /* Readline 8.2 crashes if a search is left by an unbound sequence that starts with Ctrl-X. */
    rl_variable_bind("isearch-terminators", "\\e\\C-j\\C-x");
    using_history();
    load_history(ctx);
}

void frm_readline_stop(void) {
    rl_callback_handler_remove();
    frm_buffer_free(&editor.history_path);
    frm_buffer_free(&editor.names);
}

void frm_readline_remember(const char *line) {
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (!line[strspn(line, " \t\n")] || (last && strcmp(last->line, line) == 0))
        return;
    add_history(line);
    if (editor.history_path.length && append_history(1, editor.history_path.data) == ENOENT)
        write_history(editor.history_path.data);
}

void frm_readline_discard(void) {
    rl_free_line_state();
    rl_callback_sigcleanup();
    rl_replace_line("", 1);
    rl_point = 0;
    using_history();
}
