#include "io/encoding.h"

#include "base/context.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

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

#define COMPRESSED "compressed, and not with gzip: unpack it first"
#define STATA "a Stata data file: save it as CSV, in Stata with export delimited using data.csv"
#define SPSS "an SPSS data file: save it as CSV, in SPSS with File > Save As and the type CSV"
#define SAS "a SAS data file: save it as CSV, in SAS with proc export and dbms=csv"
#define R_DATA "an R data file: save it as CSV, in R with write.csv(data, \"data.csv\")"
#define MATLAB "a MATLAB data file: save it as CSV, in MATLAB with writetable or writematrix"
#define OTHER(format) format ": save the table as CSV from the program that wrote it"

#define SIGNATURE(offset, bytes, format)                                                           \
    { offset, bytes, sizeof(bytes) - 1, format }

static const struct {
    size_t offset;
    const char *bytes;
    size_t length;
    const char *format;
} signatures[] = {
    SIGNATURE(4, "1AY&SY", COMPRESSED),
    SIGNATURE(0, "\3757zXZ", COMPRESSED),
    SIGNATURE(0, "\x28\xB5\x2F\xFD", COMPRESSED),
    SIGNATURE(0, "<stata_dta>", STATA),
    SIGNATURE(1, "\1\1\0", STATA), /* up to Stata 12: after the version, the byte order */
    SIGNATURE(1, "\2\1\0", STATA),
    SIGNATURE(0, "$FL2", SPSS),
    SIGNATURE(0, "$FL3", SPSS),
    SIGNATURE(40, "ASCII SPSS PORT FILE", SPSS),
    SIGNATURE(12, "\xC2\xEA\x81\x60", SAS),
    SIGNATURE(0, "HEADER RECORD*******LIB", SAS),
    SIGNATURE(0, "RDX2\nX\n", R_DATA),
    SIGNATURE(0, "RDX3\nX\n", R_DATA),
    SIGNATURE(0, "RDA2\nA\n", R_DATA),
    SIGNATURE(0, "RDA3\nA\n", R_DATA),
    SIGNATURE(0, "X\n\0\0\0", R_DATA),
    SIGNATURE(0, "MATLAB 5.0 MAT-file", MATLAB),
    SIGNATURE(0, "MATLAB 7.3 MAT-file", MATLAB),
    SIGNATURE(0, "PAR1\x15", OTHER("a Parquet file")),
    SIGNATURE(0, "ARROW1\0", OTHER("an Arrow or Feather file")),
    SIGNATURE(0, "\x89HDF", OTHER("an HDF5 file")),
    SIGNATURE(0, "SQLite format 3", OTHER("an SQLite database")),
};

static const char *other_format(const frm_buffer *bytes) {
    for (int i = 0; i < FRM_COUNT(signatures); i++) {
        size_t offset = signatures[i].offset;
        size_t length = signatures[i].length;
        if (bytes->length >= offset + length &&
            memcmp(bytes->data + offset, signatures[i].bytes, length) == 0)
            return signatures[i].format;
    }
    return NULL;
}

/* R may pack its files with bzip2 or xz, which hides their signature. */
static bool is_named_as_r_data(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && (!strcasecmp(ending, ".rds") || !strcasecmp(ending, ".rda") ||
                      !strcasecmp(ending, ".rdata"));
}

static frm_status refuse_other_formats(const frm_decoder *decoder) {
    const char *path = decoder->stream.path;
    const char *format = other_format(&decoder->bytes);
    if (!format && !decoder->encoding && looks_binary(&decoder->bytes))
        format = "not text in UTF-8, UTF-16 or Windows-1252: save it as CSV, or " ADVICE;
    if (!format)
        return FRM_OK;
    return frm_fail(decoder->bytes.ctx, FRM_ERROR_FORMAT, "%s is %s", path,
                    is_named_as_r_data(path) ? R_DATA : format);
}

frm_status frm_decoder_open(frm_context *ctx, frm_decoder *decoder, const char *path) {
    *decoder = (frm_decoder){.bytes = {.ctx = ctx}, .encoding = "UTF-8"};
    frm_status status = frm_stream_open(ctx, &decoder->stream, path, true);
    return status ? status : frm_stream_read(&decoder->stream, &decoder->bytes);
}

frm_status frm_decoder_choose(frm_decoder *decoder, const char *encoding) {
    decoder->encoding = encoding ? encoding : wide_encoding(&decoder->bytes);
    frm_status status = refuse_other_formats(decoder);
    if (status || !decoder->encoding) {
        decoder->encoding = "UTF-8";
        return status;
    }
    decoder->converter = iconv_open("UTF-8", decoder->encoding);
    decoder->converts = (intptr_t)decoder->converter != -1;
    if (!decoder->converts)
        return frm_fail(decoder->bytes.ctx, FRM_ERROR_ARGUMENT,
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

/* Once for the file, since a call of iconv for each accent would be slow. */
static frm_status learn_western(frm_decoder *decoder) {
    iconv_t converter = iconv_open("UTF-8", "WINDOWS-1252");
    if ((intptr_t)converter == -1)
        return frm_fail(decoder->bytes.ctx, FRM_ERROR_SYSTEM,
                        "%s is not UTF-8, and iconv cannot read Windows-1252 here: %s",
                        decoder->stream.path, strerror(errno));
    for (int i = 0; i < FRM_COUNT(decoder->western); i++) {
        char byte = (char)(0x80 + i);
        char *from = &byte, *to = decoder->western[i];
        size_t left = 1, room = sizeof decoder->western[i] - 1;
        if (iconv(converter, &from, &left, &to, &room) == (size_t)-1) /* five are undefined */
            frm_utf8_encode(FRM_REPLACEMENT, decoder->western[i]);
    }
    iconv_close(converter);
    decoder->encoding = "Windows-1252";
    return FRM_OK;
}

/* Judged character by character: the first byte that is not UTF-8 may come in any chunk. */
static frm_status decode_western(frm_decoder *decoder, char **from, char **to) {
    const char *end = *from + decoder->bytes.length;
    while (end - *from >= (decoder->stream.ended ? 1 : LONGEST_CHARACTER)) {
        const char *next = *from;
        uint32_t code = frm_utf8_next(&next, end);
        if (code != FRM_REPLACEMENT || strncmp(*from, "\xEF\xBF\xBD", 3) == 0) {
            *to += frm_utf8_encode(code, *to);
            *from += next - *from;
            continue;
        }
        if (!*decoder->western[0] && learn_western(decoder))
            return FRM_ERROR_SYSTEM;
        *to = stpcpy(*to, decoder->western[(unsigned char)**from - 0x80]);
        (*from)++;
    }
    return FRM_OK;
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
        memcpy(to, from, left);
        to += left;
        from += left;
    } else {
        status = decode_western(decoder, &from, &to);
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
