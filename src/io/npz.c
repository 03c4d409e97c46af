/* NumPy's NPZ: a zip archive with an NPY file for each name. */
#include "frm/io.h"

#include "base/context.h"
#include "io/zip_loader.h"

#include <stdio.h>
#include <string.h>

#define ENDING ".npy"
enum { MOST_ARRAYS = 100000, CHUNK = 1 << 22 };

bool frm_npz_recognize(const char *bytes, size_t length) {
    bool is_zip =
        length > 8 && (memcmp(bytes, "PK\3\4", 4) == 0 || memcmp(bytes, "PK\5\6", 4) == 0);
    return is_zip && bytes[8] != '{'; /* which would be safetensors, of just that length */
}

static bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcmp(text + length - tail, ending) == 0;
}

/* Reading past the end makes libzip compare the checksum. */
static frm_status unpack(frm_context *ctx, zip_file_t *file, char *bytes, uint64_t size) {
    uint64_t done = 0;
    zip_int64_t got = 1;
    while (got > 0 && done <= size) {
        if (frm_check_cancel(ctx))
            return FRM_CANCELLED;
        got = frm_zip.fread(file, bytes + done, FRM_MIN(size + 1 - done, (uint64_t)CHUNK));
        done += (uint64_t)FRM_MAX(got, 0);
    }
    return got == 0 && done == size ? FRM_OK : frm_fail(ctx, FRM_ERROR_FORMAT, "it is damaged");
}

/* The size that the archive claims counts against the memory limit before anything is unpacked. */
static frm_tensor *decode_member(frm_context *ctx, zip_t *zip, const zip_stat_t *facts) {
    zip_file_t *file = frm_zip.fopen_index(zip, facts->index, 0);
    if (!file) {
        frm_set_error(ctx, FRM_ERROR_FORMAT, "it cannot be unpacked");
        return NULL;
    }
    char *bytes = frm_allocate(ctx, FRM_MIN(facts->size, SIZE_MAX - 1) + 1, 1);
    bool is_whole = bytes && !unpack(ctx, file, bytes, facts->size);
    frm_tensor *tensor = is_whole ? frm_npy_decode(ctx, bytes, facts->size) : NULL;
    frm_free(bytes);
    frm_zip.fclose(file);
    return tensor;
}

static frm_status add_member(frm_context *ctx, zip_t *zip, frm_named_tensors *set) {
    zip_stat_t facts;
    if (frm_zip.stat_index(zip, (zip_uint64_t)set->count, 0, &facts) != 0)
        return frm_fail(ctx, FRM_ERROR_FORMAT, "its list of arrays is damaged");
    if (ends_with(facts.name, ".pkl"))
        return frm_fail(
            ctx, FRM_ERROR_FORMAT,
            "it is a pickle from torch.save, which frmlab does not run; in Python, save "
            "it with safetensors.torch.save_file(model.state_dict(), PATH)");
    if (!ends_with(facts.name, ENDING))
        return frm_fail(ctx, FRM_ERROR_FORMAT, "it is a zip archive, but its '%.200s' is no array",
                        facts.name);
    size_t length = strlen(facts.name) - strlen(ENDING);
    char *name = frm_allocate(ctx, length + 1, 1);
    if (!name)
        return FRM_ERROR_MEMORY;
    frm_named_tensor *item = &set->items[set->count++];
    snprintf(name, length + 1, "%s", facts.name);
    item->name = name;
    item->tensor = decode_member(ctx, zip, &facts);
    if (!item->tensor)
        return frm_fail(ctx, frm_error_status(ctx), "array '%.200s': %s", name,
                        frm_error_text(ctx));
    return FRM_OK;
}

static frm_status add_members(frm_context *ctx, zip_t *zip, frm_named_tensors *set) {
    zip_int64_t count = frm_zip.get_num_entries(zip, 0);
    if (count > MOST_ARRAYS)
        return frm_fail(ctx, FRM_ERROR_FORMAT, "it has more than %d arrays", MOST_ARRAYS);
    set->items = frm_allocate_zeroed(ctx, (size_t)count + 1, sizeof *set->items);
    frm_status status = set->items ? FRM_OK : FRM_ERROR_MEMORY;
    while (!status && set->count < count)
        status = add_member(ctx, zip, set);
    return status;
}

frm_status frm_npz_decode(frm_context *ctx, const char *bytes, size_t length,
                          frm_named_tensors *set) {
    *set = (frm_named_tensors){0};
    if (frm_load_zip(ctx))
        return FRM_ERROR_SYSTEM;
    zip_t *zip = frm_open_zip(bytes, length);
    if (!zip)
        return frm_fail(ctx, FRM_ERROR_FORMAT,
                        "its list of arrays cannot be read, so it may be cut short");
    frm_status status = add_members(ctx, zip, set);
    frm_zip.discard(zip);
    if (status)
        frm_named_tensors_free(set);
    return status;
}
