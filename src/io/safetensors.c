/* safetensors: the length of a JSON header, the header, and the elements that it points into. */
#include "frm/io.h"

#include "base/context.h"
#include "base/text.h"
#include "io/elements.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define METADATA "__metadata__"
#define VERSION_KEY "frmlab_format"
#define VERSION "1"

enum { LENGTH_BYTES = 8 };

static bool parse_type(const char *name, frm_element_type *type) {
    static const struct {
        const char *name;
        frm_element_type type;
    } types[] = {{"F64", {'f', 8}}, {"F32", {'f', 4}}, {"F16", {'f', 2}}, {"BF16", {'B', 2}},
                 {"I64", {'i', 8}}, {"I32", {'i', 4}}, {"I16", {'i', 2}}, {"I8", {'i', 1}},
                 {"U64", {'u', 8}}, {"U32", {'u', 4}}, {"U16", {'u', 2}}, {"U8", {'u', 1}},
                 {"BOOL", {'b', 1}}};
    for (int i = 0; i < FRM_COUNT(types); i++) {
        *type = types[i].type;
        if (strcmp(name, types[i].name) == 0)
            return true;
    }
    return false;
}

static bool parse_shape(const json_t *list, frm_shape *shape) {
    if (!json_is_array(list) || json_array_size(list) > FRM_MAX_RANK)
        return false;
    *shape = (frm_shape){.rank = (int)json_array_size(list)};
    for (int axis = 0; axis < shape->rank; axis++) {
        const json_t *length = json_array_get(list, (size_t)axis);
        if (!json_is_integer(length))
            return false;
        shape->dims[axis] = json_integer_value(length);
    }
    return true;
}

static frm_tensor *decode_entry(frm_context *ctx, json_t *entry, const char *data, size_t length) {
    const char *type_name = json_string_value(json_object_get(entry, "dtype"));
    const json_t *offsets = json_object_get(entry, "data_offsets");
    const json_t *first = json_array_get(offsets, 0), *last = json_array_get(offsets, 1);
    json_int_t begin = json_integer_value(first), end = json_integer_value(last);
    frm_element_type type;
    frm_shape shape;
    if (!type_name || !parse_shape(json_object_get(entry, "shape"), &shape) ||
        json_array_size(offsets) != 2 || !json_is_integer(first) || !json_is_integer(last) ||
        begin < 0 || end < begin)
        frm_set_error(ctx, FRM_ERROR_FORMAT, "its entry is damaged, or has more than 8 axes");
    else if (!parse_type(type_name, &type))
        frm_set_error(ctx, FRM_ERROR_FORMAT, "its type, %.20s, is not supported", type_name);
    else if ((uint64_t)end > length)
        frm_set_error(ctx, FRM_ERROR_FORMAT, "the file is cut short before its end");
    else
        return frm_decode_elements(ctx, type, &shape, data + begin, (size_t)(end - begin));
    return NULL;
}

static frm_status decode_entries(frm_context *ctx, json_t *header, const char *data, size_t length,
                                 frm_named_tensors *set) {
    const char *name = NULL;
    const char *version =
        json_string_value(json_object_get(json_object_get(header, METADATA), VERSION_KEY));
    if (version && strcmp(version, VERSION) != 0)
        return frm_fail(ctx, FRM_ERROR_FORMAT, "it is in format %.20s, from a newer frmlab",
                        version);
    set->items = frm_allocate_zeroed(ctx, json_object_size(header) + 1, sizeof *set->items);
    if (!set->items)
        return FRM_ERROR_MEMORY;
    json_t *entry = NULL;
    json_object_foreach(header, name, entry) {
        if (strcmp(name, METADATA) == 0)
            continue;
        frm_named_tensor *item = &set->items[set->count++];
        char *copy = frm_allocate(ctx, strlen(name) + 1, 1);
        if (!copy)
            return FRM_ERROR_MEMORY;
        item->name = memcpy(copy, name, strlen(name) + 1);
        item->tensor = decode_entry(ctx, entry, data, length);
        if (!item->tensor)
            return frm_fail(ctx, frm_error_status(ctx), "tensor '%.200s': %s", name,
                            frm_error_text(ctx));
    }
    return FRM_OK;
}

frm_status frm_safetensors_decode(frm_context *ctx, const char *bytes, size_t length,
                                  frm_named_tensors *set) {
    *set = (frm_named_tensors){0};
    if (length <= LENGTH_BYTES || bytes[LENGTH_BYTES] != '{')
        return frm_fail(ctx, FRM_ERROR_FORMAT, "it is not a safetensors or an NPY file, nor NPZ");
    uint64_t header_length = frm_read_unsigned(bytes, LENGTH_BYTES, false);
    if (header_length > length - LENGTH_BYTES)
        return frm_fail(ctx, FRM_ERROR_FORMAT, "the file is cut short within its header");
    json_error_t error;
    errno = 0; /* Jansson reports a failed allocation as bad syntax */
    json_t *header =
        json_loadb(bytes + LENGTH_BYTES, header_length, JSON_REJECT_DUPLICATES, &error);
    if (errno == ENOMEM) {
        json_decref(header);
        return frm_fail(ctx, FRM_ERROR_MEMORY, "out of memory reading its header");
    }
    if (!header)
        return frm_fail(ctx, FRM_ERROR_FORMAT, "its header is damaged at byte %d: %s",
                        LENGTH_BYTES + error.position, error.text);
    size_t start = LENGTH_BYTES + header_length;
    frm_status status = decode_entries(ctx, header, bytes + start, length - start, set);
    json_decref(header);
    if (status)
        frm_named_tensors_free(set);
    return status;
}

void frm_named_tensors_free(frm_named_tensors *set) {
    for (int i = 0; i < set->count; i++) {
        frm_free((void *)set->items[i].name);
        frm_tensor_release(set->items[i].tensor);
    }
    frm_free(set->items);
    *set = (frm_named_tensors){0};
}

static json_t *describe(const frm_array *array, size_t begin) {
    json_t *shape = json_array();
    for (int axis = 0; axis < array->shape.rank; axis++) {
        if (json_array_append_new(shape, json_integer(array->shape.dims[axis])) != 0) {
            json_decref(shape);
            return NULL;
        }
    }
    return json_pack("{s:s, s:o, s:[II]}", "dtype", array->dtype == FRM_F32 ? "F32" : "F64",
                     "shape", shape, "data_offsets", (json_int_t)begin,
                     (json_int_t)begin + (json_int_t)frm_array_bytes(array));
}

frm_status frm_safetensors_encode(frm_buffer *out, const frm_named_tensors *set) {
    errno = 0; /* Jansson overlooks some failed allocations */
    /* Version 4 of the transformers library refuses metadata that names no framework. */
    json_t *header = json_pack("{s:{s:s, s:s}}", METADATA, VERSION_KEY, VERSION, "format", "pt");
    size_t offset = 0;
    for (int i = 0; i < set->count; i++) {
        const char *name = set->items[i].name;
        const frm_array *array = frm_tensor_array(set->items[i].tensor);
        if (json_object_get(header, name) || !frm_utf8_valid(name, strlen(name))) {
            json_decref(header);
            return frm_fail(out->ctx, FRM_ERROR_ARGUMENT, "the name '%s' is taken, or is not UTF-8",
                            name);
        }
        json_object_set_new(header, name, describe(array, offset));
        offset += frm_array_bytes(array);
    }
    char *text = json_dumps(header, JSON_COMPACT);
    bool whole = text && errno != ENOMEM && json_object_size(header) == (size_t)set->count + 1;
    json_decref(header);
    if (!whole) {
        free(text);
        return frm_fail(out->ctx, FRM_ERROR_MEMORY, "out of memory writing a safetensors header");
    }
    size_t padded = (strlen(text) + 7) / 8 * 8; /* so that the elements are aligned */
    frm_append_unsigned(out, padded, LENGTH_BYTES);
    frm_buffer_print(out, "%-*s", (int)padded, text);
    free(text);
    frm_status status = out->failed ? FRM_ERROR_MEMORY : FRM_OK;
    for (int i = 0; !status && i < set->count; i++)
        status = frm_encode_elements(out, frm_tensor_array(set->items[i].tensor));
    return status;
}
