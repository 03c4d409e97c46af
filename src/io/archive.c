#include "io/archive.h"

#include "base/text.h"
#include "frm/table.h"
#include "io/zip_loader.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = 1 << 20, PARSER_MEMORY = 32 << 20 };

typedef struct {
    frm_archive *archive;
    const char *part;
    XML_Parser parser;
    const frm_xml_handlers *handlers;
    void *state;
    frm_status status;
} parsing;

void frm_archive_set_damaged(const frm_archive *archive, const char *format, ...) {
    char fault[FRM_ERROR_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    frm_print_list(fault, sizeof fault, format, arguments);
    va_end(arguments);
    frm_set_error(archive->ctx, FRM_ERROR_FORMAT,
                  "%s is a damaged workbook: %s; if a spreadsheet can open it, save it again or "
                  "save the sheet as CSV",
                  archive->path, fault);
}

frm_status frm_archive_open(frm_archive *archive, const char *path, const frm_buffer *bytes) {
    *archive = (frm_archive){bytes->ctx, path};
    if (frm_load_zip(archive->ctx))
        return FRM_ERROR_SYSTEM;
    archive->zip = frm_open_zip(bytes->data, bytes->length);
    if (archive->zip)
        return FRM_OK;
    return frm_archive_damaged(archive, "its list of parts cannot be read, so it may be cut short");
}

void frm_archive_close(frm_archive *archive) {
    if (archive->zip)
        frm_zip.discard(archive->zip);
    archive->zip = NULL;
}

bool frm_archive_has(const frm_archive *archive, const char *part) {
    return frm_zip.name_locate(archive->zip, part, ZIP_FL_NOCASE) >= 0;
}

frm_status frm_archive_spend(frm_archive *archive, uint64_t bytes) {
    if (bytes > FRM_LARGEST_WORKBOOK - archive->spent)
        return frm_fail(archive->ctx, FRM_ERROR_FORMAT,
                        "%s unpacks to more than the limit of %d MiB for a workbook; save the "
                        "sheet as CSV, which has no such limit",
                        archive->path, FRM_LARGEST_WORKBOOK >> 20);
    archive->spent += bytes;
    return FRM_OK;
}

static const char *without_prefix(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

const char *frm_xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(without_prefix(*attributes), name) == 0 && strncmp(*attributes, "xmlns", 5) != 0)
            return attributes[1];
    return "";
}

bool frm_xml_flag(const char **attributes, const char *name) {
    const char *value = frm_xml_attribute(attributes, name);
    return strcmp(value, "1") == 0 || strcmp(value, "true") == 0;
}

int frm_xml_count(const char *text) {
    int count = 0, digits = 0;
    for (; digits < 9 && text[digits] >= '0' && text[digits] <= '9'; digits++)
        count = 10 * count + (text[digits] - '0');
    return digits > 0 && !text[digits] ? count : -1;
}

/* Expat reuses its memory, so only endless nesting, names or tags make it ask for much. Its
 * allocator takes no argument that could hold this sum. */
static _Thread_local size_t requested;

static void *reallocate_for_parser(void *block, size_t size) {
    requested += FRM_MIN(size, (size_t)PARSER_MEMORY);
    return requested < PARSER_MEMORY ? realloc(block, size) : NULL;
}

static void *allocate_for_parser(size_t size) {
    return reallocate_for_parser(NULL, size);
}

static void settle(parsing *p, frm_status status) {
    p->status = status;
    if (status)
        XML_StopParser(p->parser, XML_FALSE);
}

static void on_open(void *data, const char *name, const char **attributes) {
    parsing *p = data;
    if (!p->status)
        settle(p, p->handlers->open(p->state, without_prefix(name), attributes));
}

static void on_close(void *data, const char *name) {
    parsing *p = data;
    if (!p->status && p->handlers->close)
        settle(p, p->handlers->close(p->state, without_prefix(name)));
}

static void on_text(void *data, const char *text, int length) {
    parsing *p = data;
    if (!p->status && p->handlers->text)
        settle(p, p->handlers->text(p->state, text, (size_t)length));
}

/* Without a document type there are no entities, to multiply or to fetch. */
static void on_doctype(void *data, const char *name, const char *system, const char *public,
                       int has_subset) {
    parsing *p = data;
    (void)name, (void)system, (void)public, (void)has_subset;
    settle(p, frm_archive_damaged(p->archive, "%s declares a document type, which no workbook may",
                                  p->part));
}

static frm_status refuse_xml(const parsing *p) {
    enum XML_Error code = XML_GetErrorCode(p->parser);
    if (code == XML_ERROR_NO_MEMORY)
        return frm_archive_damaged(p->archive, "the tags of %s are too long or too deep", p->part);
    return frm_archive_damaged(p->archive, "%s is not XML (%s)", p->part, XML_ErrorString(code));
}

/* `left` is what the archive claims, and has been counted against the limit. */
static frm_status feed(parsing *p, zip_file_t *file, uint64_t left) {
    for (zip_int64_t got = 1; got > 0; left -= (uint64_t)got) {
        uint64_t wanted = FRM_MIN(left + 1, (uint64_t)CHUNK);
        void *chunk = XML_GetBuffer(p->parser, (int)wanted);
        if (!chunk)
            return refuse_xml(p);
        got = frm_zip.fread(file, chunk, wanted);
        if (got < 0)
            return frm_archive_damaged(p->archive, "%s cannot be unpacked", p->part);
        if ((uint64_t)got > left)
            return frm_archive_damaged(p->archive, "%s is larger than it claims to be", p->part);
        if (XML_ParseBuffer(p->parser, (int)got, got == 0) != XML_STATUS_OK)
            return p->status ? p->status : refuse_xml(p);
        if (frm_check_cancel(p->archive->ctx))
            return FRM_CANCELLED;
    }
    return FRM_OK;
}

static frm_status parse_file(parsing *p, zip_file_t *file, uint64_t size) {
    static const XML_Memory_Handling_Suite memory = {allocate_for_parser, reallocate_for_parser,
                                                     free};
    requested = 0;
    p->parser = XML_ParserCreate_MM(NULL, &memory, NULL);
    if (!p->parser)
        return frm_fail(p->archive->ctx, FRM_ERROR_MEMORY, "out of memory reading %s",
                        p->archive->path);
    XML_SetUserData(p->parser, p);
    XML_SetElementHandler(p->parser, on_open, on_close);
    XML_SetCharacterDataHandler(p->parser, on_text);
    XML_SetStartDoctypeDeclHandler(p->parser, on_doctype);
    frm_status status = feed(p, file, size);
    XML_ParserFree(p->parser);
    return status;
}

frm_status frm_archive_parse(frm_archive *archive, const char *part,
                             const frm_xml_handlers *handlers, void *state) {
    zip_int64_t index = frm_zip.name_locate(archive->zip, part, ZIP_FL_NOCASE);
    zip_stat_t facts;
    if (index < 0 || frm_zip.stat_index(archive->zip, (zip_uint64_t)index, 0, &facts) != 0)
        return frm_archive_damaged(archive, "it lacks the part %s", part);
    if (facts.encryption_method != ZIP_EM_NONE)
        return frm_fail(archive->ctx, FRM_ERROR_FORMAT,
                        "%s is protected by a password: save a copy without one", archive->path);
    if (frm_archive_spend(archive, facts.size))
        return FRM_ERROR_FORMAT;
    zip_file_t *file = frm_zip.fopen_index(archive->zip, (zip_uint64_t)index, 0);
    if (!file)
        return frm_archive_damaged(archive, "%s cannot be unpacked", part);
    parsing p = {.archive = archive, .part = part, .handlers = handlers, .state = state};
    frm_status status = parse_file(&p, file, facts.size);
    frm_zip.fclose(file);
    return status;
}
