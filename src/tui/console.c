#include "tui/console.h"

#include "tui/flow.h"
#include "tui/worker.h"

#include <string.h>

enum { LONGEST_LINE = 2000 };

#define LINE(console, number) (&(console)->lines[(number) % FRM_CONSOLE_LINES])

static void start_line(frm_console *console, frm_color color) {
    LINE(console, console->count)->text.ctx = console->ctx;
    frm_buffer_truncate(&LINE(console, console->count)->text, 0);
    LINE(console, console->count)->color = color;
    console->count++;
    console->open = true;
}

static void write_bytes(frm_console *console, const char *bytes, size_t length, frm_color color) {
    for (size_t i = 0; i < length; i++) {
        bool marked = bytes[i] == FRM_ERROR_MARK;
        if (marked || !console->open)
            start_line(console, marked ? FRM_COLOR_ERROR : color);
        frm_buffer *line = &LINE(console, console->count - 1)->text;
        if (!marked && bytes[i] != '\n' && bytes[i] != '\r')
            frm_buffer_append(line, bytes[i] ? &bytes[i] : "\177", 1);
        console->open = bytes[i] != '\n' && line->length < LONGEST_LINE;
    }
}

void frm_console_write(frm_console *console, const char *bytes, size_t length) {
    write_bytes(console, bytes, length, FRM_COLOR_TEXT);
}

void frm_console_say(frm_console *console, frm_color color, const char *text) {
    start_line(console, color);
    write_bytes(console, text, strlen(text), color);
    console->open = false;
}

void frm_console_free(frm_console *console) {
    for (int i = 0; i < FRM_CONSOLE_LINES; i++)
        frm_buffer_free(&console->lines[i].text);
}

static long oldest(const frm_console *console) {
    return FRM_MAX(console->count - FRM_CONSOLE_LINES, 0);
}

static int flow_line(const frm_console *console, long number, frm_canvas *canvas, frm_box box,
                     int skip) {
    frm_ink ink = {.color = LINE(console, number)->color};
    return frm_flow(canvas, box, skip, frm_buffer_text(&LINE(console, number)->text), ink, true);
}

static int rows_since(const frm_console *console, long first, int width, int most) {
    int rows = 0;
    for (long i = console->count - 1; i >= FRM_MAX(first, oldest(console)) && rows < most; i--)
        rows += flow_line(console, i, NULL, (frm_box){.width = width}, 0);
    return FRM_MIN(rows, most);
}

int frm_console_fresh_rows(const frm_console *console, int width, int most) {
    return rows_since(console, console->seen, width, most);
}

void frm_console_draw(frm_console *console, frm_canvas *canvas, frm_box box) {
    int available = rows_since(console, 0, box.width, console->scroll + box.height);
    console->scroll = FRM_MAX(available - box.height, 0);
    int top = box.height + console->scroll; /* of the line being drawn, relative to the box */
    for (long i = console->count - 1; i >= oldest(console) && top > 0; i--) {
        top -= flow_line(console, i, NULL, box, 0);
        flow_line(console, i, canvas, box, -top);
    }
}
