#include "tui/terminal.h"

#include "base/platform.h"
#include "base/text.h"
#include "figure/style.h"
#include "tui/signals.h"
#include "tui/tui.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#define MOUSE(mode) "\033[?1002" mode "\033[?1006" mode
#define PASTE(mode) "\033[?2004" mode
#define FOCUS(mode) "\033[?1004" mode
#define SYNCHRONIZE(mode) "\033[?2026" mode
#define END_OF_STRING "\033\\"

enum { LAST_ANSWER_MILLISECONDS = 300 };

/* Global because signal handlers need it. */
static struct {
    SCREEN *screen;
    FILE *in, *out;
    int streams[3]; /* the original standard descriptors */
    struct termios modes;
    char farewell[256]; /* undoes all that was sent */
    bool unicode, color, xterm_modes, mouse, cursor_shown, watches_focus;
    atomic_bool active, answers_expected;
    const char *_Atomic eraser; /* or NULL */
} tty;

static const char *capability(const char *name) {
    const char *text = tigetstr(name);
    return text ? text : "";
}

/* The terminal's number of colours; -1 if it is unknown or cannot place its cursor. */
static int probe(void) {
    int error = 0;
    if (setupterm(NULL, STDOUT_FILENO, &error) != OK)
        return -1;
    int colors = tigetnum("colors");
    bool addressable = *capability("cup");
    del_curterm(cur_term);
    return !addressable ? -1 : colors > 0 ? colors : 0;
}

const char *frm_terminal_problem(void) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return "the explorer needs a terminal";
    return probe() < 0 ? "the explorer needs a terminal that can place its cursor: check TERM"
                       : NULL;
}

void frm_terminal_describe(frm_buffer *out) {
    const char *name = getenv("TERM"), *problem = frm_terminal_problem();
    struct winsize size = {0};
    frm_buffer_print(out, "TERM=%s, %s", name ? name : "",
                     frm_locale_is_utf8() ? "UTF-8" : "ASCII (the locale is not UTF-8)");
    if (problem || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        frm_buffer_print(out, "; %s", problem ? problem : "its size is unknown");
    else
        frm_buffer_print(out, ", %dx%d, %d colours%s", size.ws_col, size.ws_row, probe(),
                         frm_color_allowed() ? "" : " (unused: NO_COLOR is set)");
}

const char *frm_curses_version(void) {
    return curses_version();
}

static void transmit(const char *text) {
    for (size_t left = text ? strlen(text) : 0; left > 0;) {
        ssize_t written = write(tty.streams[STDOUT_FILENO], text, left);
        if (written <= 0) /* a terminal that is gone needs no restoring */
            return;
        text += written;
        left -= (size_t)written;
    }
}

static void restore_streams(void) {
    for (int i = 0; i < 3; i++)
        dup2(tty.streams[i], i);
}

static void restore_in_emergency(void) {
    if (!tty.active)
        return;
    tty.active = false;
    if (tty.answers_expected) { /* those on their way must not reach the shell */
        transmit(END_OF_STRING SYNCHRONIZE("l") FOCUS("l"));
        poll(NULL, 0, LAST_ANSWER_MILLISECONDS);
        tcflush(tty.streams[STDIN_FILENO], TCIFLUSH);
    }
    transmit(tty.eraser);
    transmit(tty.farewell);
    tcsetattr(tty.streams[STDIN_FILENO], TCSANOW, &tty.modes);
    restore_streams();
}

static void enter_modes(void) {
    if (tty.watches_focus)
        transmit(FOCUS("h"));
    if (tty.xterm_modes)
        transmit(tty.mouse ? PASTE("h") MOUSE("h") : PASTE("h") MOUSE("l"));
}

static void leave_curses(void) {
    transmit(tty.eraser);
    if (tty.watches_focus)
        transmit(FOCUS("l"));
    if (tty.xterm_modes)
        transmit(PASTE("l") MOUSE("l"));
    endwin();
}

void frm_terminal_capture_mouse(bool capture) {
    if (capture != tty.mouse) {
        tty.mouse = capture;
        enter_modes();
    }
}

static bool divert_streams(frm_terminal *terminal) {
    int ends[2], nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0 || !frm_open_pipe(ends, true))
        return false;
    fflush(stdout);
    dup2(nothing, STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    close(nothing);
    close(ends[1]);
    terminal->printed = ends[0];
    return fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
}

static void start_curses(void) {
    cbreak();
    noecho();
    nonl();
    typeahead(-1);
    idcok(stdscr, FALSE); /* shifting a row's characters would shift its pictures too */
    struct termios modes;
    if (tcgetattr(tty.streams[STDIN_FILENO], &modes) == 0) {
        modes.c_iflag &= ~(tcflag_t)IXON; /* Ctrl-S searches the history */
        tcsetattr(tty.streams[STDIN_FILENO], TCSANOW, &modes);
        def_prog_mode();
    }
    tty.unicode = frm_locale_is_utf8();
    tty.color =
        frm_color_allowed() && has_colors() && start_color() == OK && use_default_colors() == OK;
    tty.xterm_modes = *capability("kmous");
    /* Only terminals with these modes have reset strings that are free of padding codes. */
    snprintf(tty.farewell, sizeof tty.farewell, "%s%s%s\r\n",
             tty.xterm_modes ? PASTE("l") MOUSE("l") "\033[m" : "", capability("cnorm"),
             capability("rmcup"));
    enter_modes();
}

bool frm_terminal_open(frm_terminal *terminal) {
    unsetenv("LINES"); /* they would freeze the size */
    unsetenv("COLUMNS");
    for (int i = 0; i < 3; i++)
        tty.streams[i] = fcntl(i, F_DUPFD_CLOEXEC, 3);
    tty.in = fdopen(tty.streams[STDIN_FILENO], "r");
    tty.out = fdopen(tty.streams[STDOUT_FILENO], "w");
    if (!tty.in || !tty.out || tcgetattr(STDIN_FILENO, &tty.modes) != 0)
        return false;
    terminal->keys = tty.streams[STDIN_FILENO];
    terminal->signals = frm_signals_start(restore_in_emergency);
    tty.screen = terminal->signals < 0 ? NULL : newterm(NULL, tty.out, tty.in);
    if (!tty.screen)
        return false;
    tty.active = true;
    atexit(restore_in_emergency);
    start_curses();
    terminal->plain = !tty.unicode || !tty.color || COLORS < 256;
    if (divert_streams(terminal))
        return true;
    restore_in_emergency();
    return false;
}

void frm_terminal_close(const frm_terminal *terminal) {
    leave_curses();
    tty.active = false;
    restore_streams();
    frm_signals_stop();
    close(terminal->printed);
    delscreen(tty.screen);
    fclose(tty.in);
    fclose(tty.out);
    close(tty.streams[STDERR_FILENO]);
}

void frm_terminal_refit(int *width, int *height) {
    struct winsize size;
    if (ioctl(tty.streams[STDOUT_FILENO], TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    transmit(tty.eraser);
    clearok(curscr, TRUE);
    getmaxyx(stdscr, *height, *width);
}

void frm_terminal_suspend(void) {
    leave_curses();
    frm_signals_suspend();
    reset_prog_mode();
    enter_modes();
}

int frm_terminal_edit(const char *path) {
    char *arguments[] = {"sh", "-c",         "exec ${VISUAL:-${EDITOR:-vi}} \"$1\"",
                         "sh", (char *)path, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        posix_spawn_file_actions_adddup2(&actions, tty.streams[i], i);
    leave_curses();
    pid_t editor = 0;
    int status = posix_spawnp(&editor, "sh", &actions, NULL, arguments, frm_environment());
    for (bool running = status == 0; running;) {
        pid_t changed = waitpid(editor, &status, WUNTRACED);
        running = changed < 0 ? errno == EINTR : WIFSTOPPED(status);
        if (changed > 0 && running) { /* the shell gets the terminal back only once we stop too */
            frm_signals_suspend();
            kill(editor, SIGCONT);
        }
    }
    posix_spawn_file_actions_destroy(&actions);
    reset_prog_mode();
    enter_modes();
    return status;
}

void frm_terminal_expect_answers(void) {
    tty.answers_expected = true;
    noqiflush();
    def_prog_mode();
    refresh(); /* so that a terminal which shows the questions does so on our own screen */
}

void frm_terminal_ask(const char *questions) {
    if (tty.active)
        transmit(questions);
}

void frm_terminal_paint(const frm_buffer *bytes) {
    if (!tty.active)
        return;
    transmit(tty.cursor_shown ? SYNCHRONIZE("h") "\033[?25l\0337" : SYNCHRONIZE("h") "\0337");
    transmit(frm_buffer_text(bytes));
    transmit(tty.cursor_shown ? "\0338\033[?25h" SYNCHRONIZE("l") : "\0338" SYNCHRONIZE("l"));
}

bool frm_terminal_has_room(void) {
    return poll(&(struct pollfd){tty.streams[STDOUT_FILENO], POLLOUT, 0}, 1, 0) > 0;
}

void frm_terminal_watch_focus(void) {
    if (!tty.watches_focus)
        transmit(FOCUS("h"));
    tty.watches_focus = true;
}

void frm_terminal_set_eraser(const char *eraser) {
    tty.eraser = eraser;
}

static int color_number(frm_color color) {
    if (color == FRM_COLOR_TEXT)
        return -1;
    if (COLORS > 256) /* direct colour */
        return (int)frm_color_rgb(color);
    return COLORS == 256 || color & FRM_COLOR_RGB ? frm_color_xterm(color)
                                                  : frm_color_styles[color].basic;
}

/* The theme brings its own background, white, as that is what a projector shows best. */
static int contrast_pair(const frm_ink *ink) {
    int white = COLORS > 256    ? 0xFFFFFF
                : COLORS == 256 ? 231
                                : COLOR_WHITE,
        color = color_number(ink->color);
    if (COLORS == 256 && !(ink->color & FRM_COLOR_RGB))
        color = frm_color_styles[ink->color].strong;
    return alloc_pair(color < 0 ? COLOR_BLACK : color,
                      ink->background ? color_number(ink->background) : white);
}

static void show_cell(int x, int y, const frm_glyph *cell, bool contrast) {
    wchar_t text[] = {(wchar_t)cell->code, (wchar_t)cell->accent, 0};
    if (!tty.unicode) {
        text[0] = cell->code ? (unsigned char)frm_ascii_for(cell->code) : '?';
        text[1] = 0;
    }
    if (!text[0])
        return;
    const frm_ink *ink = &cell->ink;
    attr_t attributes = (ink->bold ? A_BOLD : 0) | (ink->reverse ? A_REVERSE : 0);
    if (contrast)
        attributes |= ink->color == FRM_COLOR_DIM || ink->dim ? 0 : A_BOLD;
    else if (ink->color == FRM_COLOR_DIM ? !tty.color || COLORS < 256 : ink->dim)
        attributes |= A_DIM;
    if (cell->code == FRM_PICTURE_CELL) { /* a blank that ncurses can tell from all others */
        text[0] = ' ';
        attributes = A_PROTECT;
    }
    int pair = 0;
    if (tty.color && contrast)
        pair = contrast_pair(ink);
    else if (tty.color && (ink->color || ink->background))
        pair = alloc_pair(color_number(ink->color), color_number(ink->background));
    pair = pair < 0 ? 0 : pair;
    cchar_t glyph;
    setcchar(&glyph, text, attributes, 0, &pair);
    mvadd_wch(y, x, &glyph);
}

static bool has_pictures(const frm_canvas *canvas) {
    for (int i = 0; i < canvas->width * canvas->height; i++)
        if (canvas->cells[i].code == FRM_PICTURE_CELL)
            return true;
    return false;
}

void frm_terminal_show(const frm_canvas *canvas, int cursor_x, int cursor_y) {
    /* Given several rows at once, ncurses may scroll them, pictures and all. */
    bool row_by_row = has_pictures(canvas) && !is_cleared(curscr);
    leaveok(stdscr, TRUE);
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++)
            show_cell(x, y, frm_canvas_cell(canvas, x, y), canvas->contrast);
        if (!row_by_row)
            continue;
        wnoutrefresh(stdscr);
        if (is_linetouched(newscr, y))
            doupdate();
    }
    leaveok(stdscr, cursor_x < 0);
    if (cursor_x >= 0)
        move(cursor_y, cursor_x);
    refresh();
    tty.cursor_shown = cursor_x >= 0;
    curs_set(tty.cursor_shown);
}
