/* From text to records. They are cut from a window on the file, in place; one that runs past the
 * window's end is cut again after more has been read. */
#include "io/csv.h"

#include "base/arena.h"
#include "io/encoding.h"
#include "io/number.h"
#include "io/workbook.h"

#include <inttypes.h>
#include <string.h>

/* Fields are searched and read a word at a time, so this many zeros follow the window. */
enum { PADDING = sizeof(uint64_t) };

struct frm_csv {
    frm_arena arena;
    frm_decoder decoder;
    frm_workbook *workbook; /* if there is one, the records are its rows */
    char decimal;
    frm_buffer window;
    size_t position;
    int64_t line;
    char delimiter;
    frm_field fields[FRM_MOST_COLUMNS];
    bool escaped[FRM_MOST_COLUMNS]; /* holds doubled quotes */
};

/* One attempt at a record. */
typedef struct {
    const char *at, *end;
    int64_t line;
    int count;
    bool quoted;
    int64_t open_quote; /* its line, if the window ended inside one */
} cut;

frm_context *frm_csv_context(const frm_csv *csv) {
    return csv->arena.ctx;
}

void frm_csv_locate_error(const frm_csv *csv, int64_t line) {
    frm_set_error(csv->arena.ctx, FRM_ERROR_FORMAT, "%s: line %" PRId64 ": %s",
                  csv->decoder.stream.path, line, frm_error_text(csv->arena.ctx));
}

static frm_status open_source(frm_csv *csv, const char *path, const char *encoding) {
    frm_decoder *decoder = &csv->decoder;
    frm_status status = frm_decoder_open(csv->arena.ctx, decoder, path);
    if (status)
        return status;
    if (!frm_may_be_workbook(&decoder->bytes))
        return frm_decoder_choose(decoder, encoding);
    csv->workbook = frm_workbook_open(&decoder->stream, &decoder->bytes);
    return csv->workbook ? FRM_OK : frm_error_status(csv->arena.ctx);
}

frm_csv *frm_csv_open(frm_context *ctx, const char *path, const char *encoding) {
    frm_csv *csv = frm_allocate_zeroed(ctx, 1, sizeof *csv);
    if (!csv)
        return NULL;
    csv->arena.ctx = csv->window.ctx = ctx;
    const char *own_path = frm_arena_text(&csv->arena, path, strlen(path));
    const char *name = encoding ? frm_arena_text(&csv->arena, encoding, strlen(encoding)) : NULL;
    if (own_path && (name || !encoding) && !open_source(csv, own_path, name))
        return csv;
    frm_csv_close(csv);
    return NULL;
}

void frm_csv_close(frm_csv *csv) {
    if (!csv)
        return;
    frm_workbook_close(csv->workbook);
    frm_decoder_close(&csv->decoder);
    frm_buffer_free(&csv->window);
    frm_arena_clear(&csv->arena);
    frm_free(csv);
}

const char *frm_csv_encoding(const frm_csv *csv) {
    return csv->decoder.encoding;
}

const frm_sheet_entry *frm_csv_sheets(const frm_csv *csv, int *count) {
    *count = 0;
    return csv->workbook ? frm_workbook_sheets(csv->workbook, count) : NULL;
}

frm_status frm_csv_choose_sheet(frm_csv *csv, int index, frm_sheet_size *size) {
    if (!csv->workbook)
        return frm_fail(csv->arena.ctx, FRM_ERROR_ARGUMENT, "%s is not a workbook",
                        csv->decoder.stream.path);
    return frm_workbook_choose(csv->workbook, index, size);
}

void frm_csv_set_decimal(frm_csv *csv, char decimal) {
    csv->decimal = decimal;
}

/* At least doubles what is unread, so that cutting a long record again takes linear time. */
static frm_status read_more(frm_csv *csv) {
    frm_buffer *window = &csv->window;
    size_t unread = window->length - csv->position;
    if (unread > 0)
        memmove(window->data, window->data + csv->position, unread);
    frm_buffer_truncate(window, unread);
    csv->position = 0;
    frm_status status = FRM_OK;
    while (!status && !csv->decoder.stream.ended && window->length <= 2 * unread)
        status = frm_decoder_read(&csv->decoder, window);
    char *padding = frm_buffer_reserve(window, PADDING);
    if (!padding)
        return FRM_ERROR_MEMORY;
    memset(padding, 0, PADDING);
    return status;
}

static bool ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

frm_status frm_csv_start(frm_csv *csv, char delimiter, int64_t line) {
    if (csv->workbook) {
        csv->line = FRM_MAX(line, 1);
        csv->decimal = '.';
        return FRM_OK;
    }
    csv->delimiter = delimiter;
    csv->position = csv->window.length;
    csv->line = 1;
    frm_status status = frm_decoder_rewind(&csv->decoder);
    if (!status)
        status = read_more(csv);
    while (!status && strncmp(csv->window.data + csv->position, "\xEF\xBB\xBF", 3) == 0)
        csv->position += 3;
    while (!status && csv->line < line) {
        if (csv->window.length - csv->position < 2 && !csv->decoder.stream.ended)
            status = read_more(csv);
        else if (csv->position < csv->window.length)
            csv->line += ends_line(csv->window.data + csv->position++);
        else
            break;
    }
    return status;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool is_aligned(char delimiter) {
    return delimiter == FRM_SPACES || delimiter == FRM_WIDE_SPACES;
}

static bool at_line_end(const cut *c) {
    return c->at == c->end || *c->at == '\n' || *c->at == '\r';
}

/* The first delimiter or control character up to CR. The padding is one. */
static const char *find_stop(const char *at, char delimiter) {
    const uint64_t ones = 0x0101010101010101;
    for (;; at += sizeof ones) {
        uint64_t word = frm_load_word(at);
        uint64_t unlike = word ^ (ones * (unsigned char)delimiter);
        uint64_t stops = ((unlike - ones) & ~unlike) | ((word - ones * ('\r' + 1)) & ~word);
        if (stops & (ones << 7))
            return at + __builtin_ctzll(stops & (ones << 7)) / 8;
    }
}

/* Between aligned fields, or before the end of their line. */
static bool at_gap(const cut *c, char delimiter) {
    return *c->at == '\t' ||
           (*c->at == ' ' && (delimiter == FRM_SPACES || (unsigned char)c->at[1] <= ' '));
}

static void pass_bare_field(cut *c, char delimiter) {
    if (is_aligned(delimiter)) {
        while (!at_line_end(c) && !at_gap(c, delimiter))
            c->at++;
        return;
    }
    for (;; c->at++) {
        c->at = find_stop(c->at, delimiter);
        if (*c->at == delimiter || at_line_end(c))
            return;
    }
}

static frm_status cut_quoted_field(frm_csv *csv, cut *c) {
    const char *start = ++c->at;
    c->quoted = true;
    c->open_quote = c->line;
    for (; c->at < c->end && (*c->at != '"' || c->at[1] == '"'); c->at++) {
        c->line += ends_line(c->at);
        if (*c->at == '"') {
            csv->escaped[c->count] = true;
            c->at++;
        }
    }
    csv->fields[c->count] = (frm_field){start, (size_t)(c->at - start)};
    if (c->at == c->end)
        return FRM_OK;
    c->open_quote = 0;
    c->at++;
    bool aligned = is_aligned(csv->delimiter);
    while (!aligned && *c->at == ' ')
        c->at++;
    if (at_line_end(c) || (aligned ? at_gap(c, csv->delimiter) : *c->at == csv->delimiter))
        return FRM_OK;
    return frm_csv_fail(csv, c->line,
                        "text follows a closing quote; a quote inside a quoted field must be "
                        "doubled");
}

static frm_status cut_field(frm_csv *csv, cut *c) {
    const char *start = c->at;
    while (*c->at == ' ')
        c->at++;
    csv->escaped[c->count] = false;
    if (*c->at == '"')
        return cut_quoted_field(csv, c);
    pass_bare_field(c, csv->delimiter);
    csv->fields[c->count] = (frm_field){start, (size_t)(c->at - start)};
    return FRM_OK;
}

static frm_status cut_record(frm_csv *csv, cut *c) {
    bool aligned = is_aligned(csv->delimiter);
    while (aligned && is_blank(*c->at))
        c->at++;
    for (;; c->at += !aligned) {
        if (c->count == FRM_MOST_COLUMNS)
            return frm_csv_fail(csv, csv->line, "more than the limit of %d columns",
                                FRM_MOST_COLUMNS);
        if (cut_field(csv, c))
            return FRM_ERROR_FORMAT;
        if (csv->fields[c->count++].length > FRM_LONGEST_FIELD)
            return frm_csv_fail(csv, csv->line, "a field is longer than the limit of %d MiB%s",
                                FRM_LONGEST_FIELD >> 20,
                                c->quoted ? "; is a closing quote missing?" : "");
        while (aligned && is_blank(*c->at))
            c->at++;
        if (at_line_end(c))
            return FRM_OK;
    }
}

static void undouble_quotes(frm_csv *csv, frm_field *field) {
    char *text = csv->window.data + (field->text - csv->window.data);
    size_t length = 0;
    for (size_t i = 0; i < field->length; i += text[i] == '"' ? 2 : 1)
        text[length++] = text[i];
    field->length = length;
}

frm_status frm_csv_next(frm_csv *csv, frm_record *record) {
    *record = (frm_record){.fields = csv->fields, .line = csv->line, .next_line = csv->line};
    if (csv->workbook) {
        record->count = frm_workbook_row(csv->workbook, csv->line, csv->decimal, csv->fields);
        record->next_line = csv->line += record->count > 0;
        return frm_check_cancel(csv->arena.ctx);
    }
    cut c;
    for (;;) {
        const char *start = csv->window.data + csv->position;
        c = (cut){start, csv->window.data + csv->window.length, csv->line};
        if (c.at == c.end && csv->decoder.stream.ended)
            return FRM_OK;
        if (cut_record(csv, &c))
            return FRM_ERROR_FORMAT;
        if (c.at - start > FRM_LONGEST_RECORD)
            return frm_csv_fail(csv, csv->line, "the row is longer than the limit of %d MiB",
                                FRM_LONGEST_RECORD >> 20);
        if (c.end - c.at >= 2 || csv->decoder.stream.ended) /* two, to see all of a CRLF */
            break;
        frm_status status = read_more(csv);
        if (status)
            return status;
    }
    if (c.open_quote)
        return frm_csv_fail(csv, c.open_quote, "a quote opens and never closes");
    for (int i = 0; c.quoted && i < c.count; i++)
        if (csv->escaped[i])
            undouble_quotes(csv, &csv->fields[i]);
    c.at += *c.at == '\r';
    c.at += *c.at == '\n';
    csv->position = (size_t)(c.at - csv->window.data);
    record->count = c.count;
    record->quoted = c.quoted;
    record->next_line = csv->line = c.line + 1;
    return FRM_OK;
}
