#include "tui/keys.h"

#include "base/context.h"

#include <stdio.h>
#include <string.h>

enum { ESC = 27, MOST_NUMBERS = 3 };

static const char paste_end[] = "\033[201~";

static void name_byte(frm_event *event, unsigned char byte) {
    const char *name = byte == '\r' || byte == '\n' ? "enter"
                       : byte == '\t'               ? "tab"
                       : byte == ' '                ? "space"
                       : byte == ESC                ? "escape"
                       : byte == 127 || byte == 8   ? "backspace"
                                                    : NULL;
    if (name)
        snprintf(event->name, sizeof event->name, "%s", name);
    else if (byte < ' ')
        snprintf(event->name, sizeof event->name, "ctrl-%c", byte | 0x60);
    else if (byte < 127)
        event->name[0] = (char)byte;
}

static void name_sequence(frm_event *event, char final, const int *numbers) {
    static const char letters[] = "ABCDHFP";
    static const char *const by_letter[] = {"up", "down", "right", "left", "home", "end", "f1"};
    static const char *const by_number[] = {"",         "home", "insert", "delete", "end", "pageup",
                                            "pagedown", "home", "end",    "",       "",    "f1"};
    const char *letter = final ? strchr(letters, final) : NULL;
    const char *name = letter ? by_letter[letter - letters]
                       : final == '~' && numbers[0] < FRM_COUNT(by_number) ? by_number[numbers[0]]
                                                                           : "";
    snprintf(event->name, sizeof event->name, "%s%s", *name && numbers[1] == 2 ? "shift-" : "",
             name);
}

static void name_mouse(frm_event *event, int code, int column, int row, bool released) {
    int button = code & 3;
    const char *name = code & 64     ? (button == 0   ? "wheel-up"
                                        : button == 1 ? "wheel-down"
                                                      : "")
                       : released    ? "release"
                       : code & 32   ? (button == 0 ? "drag" : "")
                       : button == 0 ? "press"
                       : button == 2 ? "right-press"
                                     : "";
    *event = (frm_event){FRM_EVENT_MOUSE, .x = column - 1, .y = row - 1};
    snprintf(event->name, sizeof event->name, "%s", name);
}

static size_t decode_paste(const char *input, size_t start, size_t length, frm_event *event) {
    const char *end = memmem(input + start, length - start, paste_end, strlen(paste_end));
    if (!end)
        return 0;
    *event = (frm_event){FRM_EVENT_PASTE, .bytes = input + start,
                         .length = (size_t)(end - input) - start};
    return (size_t)(end - input) + strlen(paste_end);
}

/* The report of terminals without the SGR form: three bytes, each offset by 32. */
static size_t decode_old_mouse(const char *input, size_t length, frm_event *event) {
    const unsigned char *report = (const unsigned char *)input + 3;
    if (length < 6)
        return 0;
    name_mouse(event, report[0] - 32, report[1] - 32, report[2] - 32, (report[0] & 67) == 3);
    return 6;
}

/* ESC [ or ESC O, then numbers, then a final byte. Sets *pasting once a paste has begun. */
static size_t decode_sequence(const char *input, size_t length, frm_event *event, bool *pasting) {
    int numbers[MOST_NUMBERS] = {0}, count = 0;
    size_t at = 2;
    for (; at < length && input[at] >= ' ' && input[at] < '@'; at++) {
        if (input[at] == ';')
            count++;
        else if (input[at] >= '0' && input[at] <= '9' && count < MOST_NUMBERS &&
                 numbers[count] < 9999)
            numbers[count] = 10 * numbers[count] + input[at] - '0';
    }
    if (at == length)
        return 0;
    char final = input[at++];
    *pasting = final == '~' && numbers[0] == 200;
    if (*pasting)
        return decode_paste(input, at, length, event);
    if (final == 'M' && at == 3 && input[1] == '[')
        return decode_old_mouse(input, length, event);
    if (input[2] == '<') {
        name_mouse(event, numbers[0], numbers[1], numbers[2], final == 'm');
    } else {
        name_sequence(event, final, numbers);
        event->length = at;
    }
    return at;
}

size_t frm_decode_event(const char *input, size_t length, bool waited, frm_event *event) {
    *event = (frm_event){FRM_EVENT_KEY, .bytes = input, .length = 1};
    if (length == 0 || (length == 1 && input[0] == ESC && !waited))
        return 0;
    if (input[0] != ESC || length == 1 || input[1] == ESC) {
        name_byte(event, (unsigned char)input[0]);
        return 1;
    }
    if (input[1] != '[' && input[1] != 'O') /* Meta and a key */
        return event->length = 2;
    bool pasting = false;
    size_t used = decode_sequence(input, length, event, &pasting);
    event->length = used ? event->length : 0;
    return used || pasting || !waited ? used : length;
}

bool frm_is_key(const frm_event *event, const char *name) {
    return strcmp(event->name, name) == 0;
}
