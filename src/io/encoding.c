#include "io/encoding.h"

#include "base/context.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>

enum { LONGEST_CHARACTER = 4, BYTES_JUDGED = 1024 };

#define STARTS_WITH(bytes, prefix)                                                                 \
    ((bytes)->length >= sizeof(prefix) - 1 &&                                                      \
     memcmp((bytes)->data, prefix, sizeof(prefix) - 1) == 0)

#define ADVICE "name its encoding with --encoding (option encoding)"

static const char *wide_encoding(const frm_buffer *bytes) {
    if (STARTS_WITH(bytes, "\xFF\xFE\0\0"))
        return "UTF-32LE";
    if (STARTS_WITH(bytes, "\0\0\xFE\xFF"))
        return "UTF-32BE";
    size_t zeros[2] = {0, 0}, judged = FRM_MIN(bytes->length, (size_t)BYTES_JUDGED);
    for (size_t i = 0; i < judged; i++)
        zeros[i % 2] += !bytes->data[i];
    if (STARTS_WITH(bytes, "\xFF\xFE") || (zeros[1] > judged / 4 && zeros[0] <= judged / 16))
        return "UTF-16LE";
    if (STARTS_WITH(bytes, "\xFE\xFF") || (zeros[0] > judged / 4 && zeros[1] <= judged / 16))
        return "UTF-16BE";
    return NULL;
}

static bool looks_binary(const frm_buffer *bytes) {
    size_t controls = 0, judged = FRM_MIN(bytes->length, (size_t)BYTES_JUDGED);
    for (size_t i = 0; i < judged; i++)
        controls += (unsigned char)bytes->data[i] < '\a';
    return controls > 2 + judged / 100;
}

static frm_status refuse_other_formats(const frm_decoder *decoder) {
    const frm_buffer *bytes = &decoder->bytes;
    const char *problem = NULL;
    if (STARTS_WITH(bytes, "PK\3\4") || STARTS_WITH(bytes, "\xD0\xCF\x11\xE0"))
        problem = "is a workbook or an archive: save the sheet as CSV and open that";
    else if (STARTS_WITH(bytes, "BZh91AY") || STARTS_WITH(bytes, "\3757zXZ") ||
             STARTS_WITH(bytes, "\x28\xB5\x2F\xFD"))
        problem = "is compressed, and not with gzip: unpack it first";
    else if (!decoder->encoding && looks_binary(bytes))
        problem = "is not text in UTF-8, UTF-16 or Windows-1252: save it as CSV, or " ADVICE;
    return problem ? frm_fail(bytes->ctx, FRM_ERROR_FORMAT, "%s %s", decoder->stream.path, problem)
                   : FRM_OK;
}

frm_status frm_decoder_open(frm_context *ctx, frm_decoder *decoder, const char *path,
                            const char *encoding) {
    *decoder = (frm_decoder){.bytes = {.ctx = ctx}};
    frm_status status = frm_stream_open(ctx, &decoder->stream, path, true);
    if (!status)
        status = frm_stream_read(&decoder->stream, &decoder->bytes);
    if (status)
        return status;
    decoder->encoding = encoding ? encoding : wide_encoding(&decoder->bytes);
    status = refuse_other_formats(decoder);
    if (status || !decoder->encoding) {
        decoder->encoding = "UTF-8";
        return status;
    }
    decoder->converter = iconv_open("UTF-8", decoder->encoding);
    decoder->converts = (intptr_t)decoder->converter != -1;
    if (!decoder->converts)
        return frm_fail(ctx, FRM_ERROR_ARGUMENT,
                        "--encoding (option encoding): unknown encoding '%s'; iconv -l lists them",
                        decoder->encoding);
    return FRM_OK;
}

static bool is_ascii(const frm_buffer *bytes) {
    unsigned char seen = 0;
    for (size_t i = 0; i < bytes->length; i++)
        seen |= (unsigned char)bytes->data[i];
    return seen < 0x80;
}

static uint32_t from_windows_1252(unsigned char byte) {
    static const uint16_t unlike_latin_1[32] = {
        0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD, 0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};
    return byte >= 0x80 && byte < 0xA0 ? unlike_latin_1[byte - 0x80] : byte;
}

/* Judged character by character: the first byte that is not UTF-8 may come in any chunk. */
static void decode_western(frm_decoder *decoder, char **from, char **to) {
    const char *end = *from + decoder->bytes.length;
    while (end - *from >= (decoder->stream.ended ? 1 : LONGEST_CHARACTER)) {
        const char *next = *from;
        uint32_t code = frm_utf8_next(&next, end);
        if (code == FRM_REPLACEMENT && strncmp(*from, "\xEF\xBF\xBD", 3) != 0) {
            code = from_windows_1252((unsigned char)**from);
            next = *from + 1;
            decoder->encoding = "Windows-1252";
        }
        *to += frm_utf8_encode(code, *to);
        *from += next - *from;
    }
}

frm_status frm_decoder_read(frm_decoder *decoder, frm_buffer *out) {
    frm_buffer *bytes = &decoder->bytes;
    frm_status status = frm_stream_read(&decoder->stream, bytes);
    if (status)
        return status;
    size_t left = bytes->length, room = LONGEST_CHARACTER * (left + 1);
    char *from = bytes->data, *start = frm_buffer_reserve(out, room), *to = start;
    if (!start)
        return FRM_ERROR_MEMORY;
    if (decoder->converts) {
        if (iconv(decoder->converter, &from, &left, &to, &room) == (size_t)-1 &&
            (errno == EILSEQ || decoder->stream.ended))
            status = frm_fail(out->ctx, FRM_ERROR_FORMAT, "%s is not text in %s: " ADVICE,
                              decoder->stream.path, decoder->encoding);
    } else if (is_ascii(bytes)) {
        to = mempcpy(to, from, left);
        from += left;
    } else {
        decode_western(decoder, &from, &to);
    }
    frm_buffer_commit(out, (size_t)(to - start));
    left = bytes->length - (size_t)(from - bytes->data);
    memmove(bytes->data, from, left);
    frm_buffer_truncate(bytes, left);
    return status;
}

frm_status frm_decoder_rewind(frm_decoder *decoder) {
    frm_buffer_truncate(&decoder->bytes, 0);
    if (decoder->converts)
        iconv(decoder->converter, NULL, NULL, NULL, NULL);
    return frm_stream_rewind(&decoder->stream);
}

void frm_decoder_close(frm_decoder *decoder) {
    if (decoder->converts)
        iconv_close(decoder->converter);
    decoder->converts = false;
    frm_buffer_free(&decoder->bytes);
    frm_stream_close(&decoder->stream);
}
