#include "tui/probe.h"

#include "base/clock.h"
#include "base/context.h"
#include "base/text.h"
#include "figure/style.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define ASK_KITTY "\033_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\033\\"
#define ASK_SIXEL_COLORS "\033[?1;1;0S"
#define ASK_CELL_SIZE "\033[16t"
#define ASK_COLORS "\033]10;?\033\\\033]11;?\033\\"

#define ESCAPE_SECONDS 0.2

enum { MOST_NUMBERS = 32, SIXEL_ATTRIBUTE = 4 };
enum { NARROWEST_CELL = 3, LOWEST_CELL = 6, LARGEST_CELL = 256 };
enum { INK_ON_DARK = 0xE5E5E5, INK_ON_LIGHT = 0 };
enum { VT340_CELL_WIDTH = 10, VT340_CELL_HEIGHT = 20 };

const char *const frm_graphics_names[] = {"auto", "kitty", "sixel", "text", NULL};

static bool starts_with(const char *text, const char *start) {
    return text && strncmp(text, start, strlen(start)) == 0;
}

const char *frm_probe_obstacle(const frm_probe *probe) {
    const char *name = getenv("TERM");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return "there is no terminal to ask";
    if (probe->wanted == FRM_GRAPHICS_TEXT)
        return "--graphics text asks for them";
    if (probe->wanted != FRM_GRAPHICS_AUTO)
        return NULL;
    if (getenv("TMUX") || getenv("STY") || starts_with(name, "tmux") || starts_with(name, "screen"))
        return "tmux and screen lose pictures";
    if (!name || starts_with(name, "dumb") || starts_with(name, "linux") || starts_with(name, "vt"))
        return "this kind of terminal has no pixels";
    return frm_color_allowed() ? NULL : "NO_COLOR is set";
}

void frm_probe_expect(frm_probe *probe) {
    probe->unanswered++;
    probe->asked_at = frm_clock();
}

const char *frm_probe_questions(frm_probe *probe) {
    frm_probe_expect(probe);
    if (probe->wanted == FRM_GRAPHICS_SIXEL) /* tmux would take kitty's question for a title */
        return ASK_SIXEL_COLORS ASK_CELL_SIZE ASK_COLORS FRM_ASK_ATTRIBUTES;
    return ASK_KITTY ASK_SIXEL_COLORS ASK_CELL_SIZE ASK_COLORS FRM_ASK_ATTRIBUTES;
}

double frm_probe_seconds_left(const frm_probe *probe) {
    return probe->unanswered ? fmax(probe->asked_at + FRM_ANSWER_SECONDS - frm_clock(), 0) : 0;
}

static bool is_cell_size(long width, long height) {
    return width >= NARROWEST_CELL && height >= LOWEST_CELL &&
           FRM_MAX(width, height) <= LARGEST_CELL;
}

/* Those that are missing stay 0. */
static void read_numbers(const char *text, long *numbers) {
    for (int i = 0; i < MOST_NUMBERS; i++) {
        char *end = NULL;
        numbers[i] = strtol(text, &end, 10);
        if (*end != ';')
            return;
        text = end + 1;
    }
}

static void note_sixel_colors(frm_probe *probe, const char *text) {
    long numbers[MOST_NUMBERS] = {0};
    read_numbers(text, numbers);
    if (numbers[0] == 1 && numbers[1] == 0)
        probe->sixel_colors = (int)FRM_MAX(FRM_MIN(numbers[2], INT16_MAX), 0);
}

static void note_attributes(frm_probe *probe, const char *text) {
    long numbers[MOST_NUMBERS] = {0};
    read_numbers(text, numbers);
    for (int i = 1; i < MOST_NUMBERS; i++) /* the first is the terminal's class */
        probe->sixel |= numbers[i] == SIXEL_ATTRIBUTE;
    probe->answered = true;
    probe->answer_gap = frm_clock() - probe->answered_at;
    probe->answered_at += probe->answer_gap;
    probe->unanswered -= probe->unanswered > 0;
}

static void note_cell_size(frm_probe *probe, const char *text) {
    long numbers[MOST_NUMBERS] = {0};
    read_numbers(text, numbers);
    if (!is_cell_size(numbers[1], numbers[0]))
        return;
    probe->cell_height = (int)numbers[0];
    probe->cell_width = (int)numbers[1];
}

/* "rgb:R/G/B", each of one to four hexadecimal digits. */
static bool read_color(const char *text, uint32_t *color) {
    const char *at = strchr(text, ':');
    uint32_t rgb = 0;
    for (int i = 0; i < 3; i++) {
        size_t digits = at && *at ? strspn(++at, "0123456789abcdefABCDEF") : 0;
        if (digits < 1 || digits > 4)
            return false;
        double level = (double)strtol(at, NULL, 16) / ((1 << 4 * digits) - 1);
        rgb = rgb << 8 | ((uint32_t)lround(255 * level) & 0xFF);
        at += digits;
    }
    *color = rgb;
    return true;
}

static void note_foreground(frm_probe *probe, const char *text) {
    probe->knows_foreground |= read_color(text, &probe->foreground);
}

static void note_background(frm_probe *probe, const char *text) {
    probe->knows_background |= read_color(text, &probe->background);
}

static void note_kitty(frm_probe *probe, const char *text) {
    probe->kitty |= starts_with(text, "i=31;OK");
}

static void note_focus(frm_probe *probe, const char *text) {
    probe->refocused |= strcmp(text, "I") == 0;
}

/* Each of the next two returns the answer's last byte, or the end of the text. */
static const char *after_numbers(const char *text) {
    return text + strspn(text, "0123456789;");
}

static const char *after_string(const char *text) {
    text += strcspn(text, "\a\033");
    return text + (*text == '\033');
}

static const struct {
    const char *start, *endings;
    const char *(*find_ending)(const char *rest);
    void (*note)(frm_probe *probe, const char *rest);
} answers[] = {
    {"\033[?", "c", after_numbers, note_attributes},
    {"\033[?", "S", after_numbers, note_sixel_colors},
    {"\033[6;", "t", after_numbers, note_cell_size},
    {"\033]10;", "\a\\", after_string, note_foreground},
    {"\033]11;", "\a\\", after_string, note_background},
    {"\033_G", "\\", after_string, note_kitty},
    {"\033[", "IO", after_numbers, note_focus},
};

typedef enum { NO_ANSWER, PART_OF_ONE, WHOLE_ANSWER } verdict;

/* Judges the bytes held, of which only the last is new, and notes a whole answer. */
static verdict judge(frm_probe *probe) {
    const char *text = probe->held;
    if (probe->held_length == FRM_LONGEST_ANSWER || strlen(text) < probe->held_length)
        return NO_ANSWER;
    for (int i = 0; i < FRM_COUNT(answers); i++) {
        if (starts_with(answers[i].start, text))
            return PART_OF_ONE;
        if (!starts_with(text, answers[i].start))
            continue;
        const char *rest = text + strlen(answers[i].start), *ending = answers[i].find_ending(rest);
        if (!*ending)
            return PART_OF_ONE;
        if (!strchr(answers[i].endings, *ending)) /* such as Page Down with Ctrl */
            continue;
        answers[i].note(probe, rest);
        return WHOLE_ANSWER;
    }
    return NO_ANSWER;
}

static void release(frm_probe *probe, frm_buffer *typed) {
    frm_buffer_append(typed, probe->held, probe->held_length);
    probe->held_length = 0;
}

static void hear_byte(frm_probe *probe, char byte, frm_buffer *typed) {
    probe->held[probe->held_length++] = byte;
    probe->held[probe->held_length] = '\0';
    verdict found = judge(probe);
    if (found == WHOLE_ANSWER)
        probe->held_length = 0;
    if (found != NO_ANSWER)
        return;
    bool starts_anew = byte == '\033';
    probe->held_length -= starts_anew;
    release(probe, typed);
    if (starts_anew)
        probe->held[probe->held_length++] = byte;
}

/* The Escape key looks like the start of any answer, so it waits briefly, and only if one is due.
 */
static double seconds_to_hold(const frm_probe *probe) {
    if (probe->unanswered == 0)
        return 0;
    return probe->held_length > 1 ? FRM_ANSWER_SECONDS : ESCAPE_SECONDS;
}

void frm_probe_hear(frm_probe *probe, const char *bytes, size_t length, frm_buffer *typed) {
    if (probe->asked_at == 0) {
        frm_buffer_append(typed, bytes, length);
        return;
    }
    for (size_t i = 0; i < length; i++)
        hear_byte(probe, bytes[i], typed);
    if (length > 0)
        probe->heard_at = frm_clock();
    if (frm_clock() >= probe->heard_at + seconds_to_hold(probe))
        release(probe, typed);
}

bool frm_probe_release_escape(frm_probe *probe, char next, frm_buffer *typed) {
    if (probe->held_length != 1)
        return false;
    for (int i = 0; i < FRM_COUNT(answers); i++)
        if (answers[i].start[1] == next)
            return false;
    release(probe, typed);
    return true;
}

void frm_probe_await(frm_probe *probe, int keys, frm_buffer *typed) {
    while (frm_probe_seconds_left(probe) > 0) {
        int milliseconds = (int)ceil(1000 * frm_probe_seconds_left(probe));
        if (poll(&(struct pollfd){keys, POLLIN, 0}, 1, milliseconds) <= 0)
            continue;
        char bytes[FRM_LONGEST_ANSWER];
        ssize_t count = read(keys, bytes, sizeof bytes);
        if (count == 0 || (count < 0 && errno != EINTR))
            return;
        frm_probe_hear(probe, bytes, (size_t)FRM_MAX(count, 0), typed);
    }
}

void frm_probe_now(frm_probe *probe, frm_buffer *typed) {
    struct termios usual;
    bool is_background_job = tcgetpgrp(STDIN_FILENO) != getpgrp(); /* which reading would stop */
    if (is_background_job || tcgetattr(STDIN_FILENO, &usual) != 0)
        return;
    struct termios quiet = usual;
    quiet.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG); /* a signal would leave it in this mode */
    quiet.c_cc[VMIN] = 1;
    quiet.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
    printf("\0337%s\0338\033[J", frm_probe_questions(probe)); /* erases whatever of them showed */
    fflush(stdout);
    frm_probe_await(probe, STDIN_FILENO, typed);
    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
}

static bool has_enough_colors(const frm_probe *probe) {
    return probe->sixel_colors == 0 || probe->sixel_colors >= FRM_SIXEL_COLORS;
}

/* The terminal's own word comes first, since the window's size may include a margin. */
static bool find_cell_size(const frm_probe *probe, int terminal, frm_display *display) {
    struct winsize size = {0};
    int width = probe->cell_width, height = probe->cell_height;
    if (!width && ioctl(terminal, TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_row) {
        width = size.ws_xpixel / size.ws_col;
        height = size.ws_ypixel / size.ws_row;
    }
    bool known = is_cell_size(width, height);
    display->cell_width = known ? width : VT340_CELL_WIDTH;
    display->cell_height = known ? height : VT340_CELL_HEIGHT;
    return known;
}

frm_display frm_probe_display(const frm_probe *probe, int terminal) {
    frm_display display = {FRM_GRAPHICS_TEXT, .background = probe->background};
    display.foreground = frm_is_dark(display.background) ? INK_ON_DARK : INK_ON_LIGHT;
    if (probe->knows_background && probe->knows_foreground)
        display.foreground = probe->foreground;
    bool knows_cells = find_cell_size(probe, terminal, &display);
    if (probe->asked_at == 0 || (!probe->answered && frm_probe_seconds_left(probe) > 0))
        return display;
    if (probe->wanted != FRM_GRAPHICS_AUTO)
        display.graphics = probe->wanted;
    else if (probe->kitty) /* which fits a picture to its cells, whatever their size */
        display.graphics = FRM_GRAPHICS_KITTY;
    else if (probe->sixel && frm_has_sixel && knows_cells && has_enough_colors(probe))
        display.graphics = FRM_GRAPHICS_SIXEL;
    return display;
}

static const char *why_characters(const frm_probe *probe) {
    if (!probe->answered)
        return "the terminal did not answer";
    if (!probe->sixel)
        return "the terminal has neither kitty's protocol nor sixel";
    if (!frm_has_sixel)
        return "the terminal has sixel, but this frmlab was built without libsixel";
    return has_enough_colors(probe) ? "the terminal has sixel, but does not tell its cells' size"
                                    : "the terminal has sixel, but with fewer than 256 colours";
}

void frm_graphics_describe(frm_buffer *out) {
    frm_probe probe = {FRM_GRAPHICS_AUTO};
    const char *obstacle = frm_probe_obstacle(&probe);
    frm_buffer typed = {.ctx = out->ctx};
    if (!obstacle)
        frm_probe_now(&probe, &typed);
    frm_buffer_free(&typed);
    frm_display display = frm_probe_display(&probe, STDOUT_FILENO);
    if (display.graphics == FRM_GRAPHICS_TEXT) {
        frm_buffer_print(out, "characters, because %s",
                         obstacle ? obstacle : why_characters(&probe));
        return;
    }
    frm_buffer_print(out, "%s, cells of %dx%d pixels, background #%06x%s",
                     display.graphics == FRM_GRAPHICS_KITTY ? "kitty's protocol" : "sixel",
                     display.cell_width, display.cell_height, display.background,
                     probe.knows_background ? "" : " (assumed)");
}
