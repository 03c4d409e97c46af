#include "io/csv.h"

#include "base/context.h"

#include <inttypes.h>
#include <string.h>

frm_csv frm_csv_start(frm_context *ctx, const char *text, char delimiter) {
    return (frm_csv){.next = text, .delimiter = delimiter, .next_line = 1, .fields = {.ctx = ctx}};
}

void frm_csv_free(frm_csv *csv) {
    frm_buffer_free(&csv->fields);
}

static bool ends_field(const frm_csv *csv, char c) {
    return c == csv->delimiter || c == '\n' || c == '\r' || c == '\0';
}

static frm_status read_quoted(frm_csv *csv) {
    int64_t opened = csv->next_line;
    const char *at = csv->next + 1;
    for (;; at += 2) {
        const char *quote = strchr(at, '"');
        if (!quote)
            return frm_fail(csv->fields.ctx, FRM_ERROR_FORMAT,
                            "line %" PRId64 ": a quote opens and never closes", opened);
        frm_buffer_append(&csv->fields, at, (size_t)(quote - at) + (quote[1] == '"'));
        for (; at < quote; at++)
            csv->next_line += *at == '\n' || (*at == '\r' && at[1] != '\n');
        if (quote[1] != '"')
            break;
    }
    for (at++; *at == ' ' && csv->delimiter != ' ';)
        at++;
    csv->next = at;
    if (!ends_field(csv, *at))
        return frm_fail(csv->fields.ctx, FRM_ERROR_FORMAT,
                        "line %" PRId64 ": text follows a closing quote; a quote inside a quoted "
                        "field must be doubled",
                        csv->next_line);
    return FRM_OK;
}

frm_status frm_csv_next(frm_csv *csv) {
    frm_buffer_truncate(&csv->fields, 0);
    csv->count = 0;
    csv->line = csv->next_line;
    for (;; csv->next++) {
        const char *start = csv->next;
        if (start[strspn(start, " ")] == '"') {
            csv->next += strspn(start, " ");
            if (read_quoted(csv))
                return FRM_ERROR_FORMAT;
        } else {
            while (!ends_field(csv, *csv->next))
                csv->next++;
            frm_buffer_append(&csv->fields, start, (size_t)(csv->next - start));
        }
        frm_buffer_append(&csv->fields, "", 1);
        csv->count++;
        if (*csv->next != csv->delimiter)
            break;
    }
    csv->next += *csv->next == '\r';
    csv->next += *csv->next == '\n';
    csv->next_line++;
    return csv->fields.failed ? FRM_ERROR_MEMORY : FRM_OK;
}
