#include "figure/prose.h"

#include "base/text.h"

#include <string.h>

#define ELLIPSIS "\xE2\x80\xA6"
#define SPACES " \t\n"

enum { MOST_LINE_BYTES = 400 };

typedef struct {
    char text[MOST_LINE_BYTES + sizeof ELLIPSIS];
} line;

bool frm_figure_is_prose(const frm_figure *figure) {
    return figure->layer_count > 0 && figure->layers[0].kind == FRM_LAYER_PARAGRAPH;
}

static line line_of(const char *start, const char *end, const char *ending) {
    line made;
    size_t length = (size_t)(end - start);
    memcpy(made.text, start, length);
    for (size_t i = 0; i < length; i++)
        if (strchr(SPACES, made.text[i]))
            made.text[i] = ' ';
    memcpy(made.text + length, ending, strlen(ending) + 1);
    return made;
}

static bool fits(const frm_column *column, const char *start, const char *end, const char *ending) {
    if (end - start > MOST_LINE_BYTES)
        return false;
    line tried = line_of(start, end, ending);
    return column->width_of(column->user, tried.text) <= column->width;
}

static const char *after_word(const char *at) {
    at += strspn(at, SPACES);
    return at + strcspn(at, SPACES);
}

/* After as many letters as fit, but at least one. */
static const char *cut_word(const frm_column *column, const char *start, const char *ending) {
    const char *word_end = after_word(start), *end = start;
    while (end < word_end) {
        const char *next = end;
        frm_utf8_next(&next, word_end);
        if (end > start && !fits(column, start, next, ending))
            break;
        end = next;
    }
    return end;
}

/* After as many words as fit together with `ending`. */
static const char *line_end(const frm_column *column, const char *start, const char *ending) {
    const char *end = start;
    while (*end && fits(column, start, after_word(end), ending))
        end = after_word(end);
    return end > start ? end : cut_word(column, start, ending);
}

static bool is_shown(const frm_layer *layer, const frm_column *column) {
    return !(column->brief && layer->detail);
}

static bool is_blank(const char *text) {
    return text[strspn(text, SPACES)] == '\0';
}

static bool has_words_after(const frm_figure *figure, int index, const frm_column *column) {
    for (int i = index + 1; i < figure->layer_count; i++)
        if (is_shown(&figure->layers[i], column) && !is_blank(figure->layers[i].text))
            return true;
    return false;
}

/* Returns the row after its last. An empty paragraph takes one too. */
static int write_paragraph(const frm_figure *figure, int index, const frm_column *column, int row) {
    const frm_layer *layer = &figure->layers[index];
    const char *start = layer->text;
    do {
        start += strspn(start, SPACES);
        const char *end = line_end(column, start, "");
        bool is_cut =
            row == column->rows - 1 && (!is_blank(end) || has_words_after(figure, index, column));
        if (is_cut)
            end = line_end(column, start, ELLIPSIS);
        line written = line_of(start, end, is_cut ? ELLIPSIS : "");
        column->write(column->user, row++, written.text, layer->color);
        start = end;
    } while (!is_blank(start) && row < column->rows);
    return row;
}

void frm_write_prose(const frm_figure *figure, const frm_column *column) {
    int row = 0;
    for (int i = 0; i < figure->layer_count && row < column->rows; i++)
        if (is_shown(&figure->layers[i], column))
            row = write_paragraph(figure, i, column, row);
}
