#include "io/encoding.h"

#include "base/context.h"
#include "base/text.h"

#include <iconv.h>
#include <string.h>

static bool starts_with(const frm_buffer *text, const char *prefix) {
    return text->length >= strlen(prefix) && memcmp(text->data, prefix, strlen(prefix)) == 0;
}

static const char *foreign_encoding(const frm_buffer *text) {
    const char *bytes = text->data;
    bool long_enough = text->length >= 4;
    if (starts_with(text, "\xFF\xFE") || (long_enough && bytes[0] && !bytes[1] && !bytes[3]))
        return "UTF-16LE";
    if (starts_with(text, "\xFE\xFF") || (long_enough && !bytes[0] && bytes[1] && !bytes[2]))
        return "UTF-16BE";
    return frm_utf8_valid(bytes, text->length) ? NULL : "WINDOWS-1252";
}

static bool convert(frm_buffer *text, const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    frm_buffer result = {.ctx = text->ctx};
    size_t left = text->length, capacity = 3 * left, room = capacity;
    char *from = text->data, *to = frm_buffer_reserve(&result, capacity);
    bool ok = to && iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    if (ok)
        frm_buffer_commit(&result, capacity - room);
    frm_buffer_free(text);
    *text = result;
    return ok;
}

frm_status frm_decode_text(frm_buffer *text, const char *path) {
    frm_context *ctx = text->ctx;
    if (starts_with(text, "PK\3\4") || starts_with(text, "\xD0\xCF\x11\xE0"))
        return frm_fail(ctx, FRM_ERROR_FORMAT,
                        "%s is a workbook or an archive: save the sheet as CSV and open that",
                        path);
    const char *encoding = foreign_encoding(text);
    if ((encoding && !convert(text, encoding)) || strlen(frm_buffer_text(text)) != text->length)
        return text->failed ? FRM_ERROR_MEMORY
                            : frm_fail(ctx, FRM_ERROR_FORMAT,
                                       "%s is not text in UTF-8, UTF-16 or Windows-1252", path);
    if (starts_with(text, "\xEF\xBB\xBF")) {
        memmove(text->data, text->data + 3, text->length - 3);
        frm_buffer_truncate(text, text->length - 3);
    }
    return FRM_OK;
}
