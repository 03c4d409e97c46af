/* Files and stored tensors. */
#ifndef FRM_IO_H
#define FRM_IO_H

#include "frm/buffer.h"
#include "frm/tensor.h"

#include <stdint.h>

/* Appends the file's bytes to `out`, unpacked if it is gzipped. "-" is standard input. */
frm_status frm_read_file(const char *path, frm_buffer *out);
/* Writes beside `path` and renames, so a failure leaves any earlier file whole. A device or a pipe
 * is written to directly. */
frm_status frm_write_file(frm_context *ctx, const char *path, const void *bytes, size_t length);

typedef struct {
    const char *path;
    const void *bytes;
    size_t length;
} frm_file;

/* The same for files that belong together: a failure leaves all the earlier ones. */
frm_status frm_write_files(frm_context *ctx, const frm_file *files, int count);
/* The errno value with which writing `path` would fail just now, or 0. Nothing is left behind. */
int frm_try_writing(const frm_context *ctx, const char *path);
/* As mkdir -p. */
frm_status frm_make_directory(frm_context *ctx, const char *path);

/* NPY. Decoding takes any version, byte order and layout. Floats of up to four bytes become f32,
 * and other floats, integers and booleans f64. Encoding appends to `out`. */
bool frm_npy_recognize(const char *bytes, size_t length);
frm_tensor *frm_npy_decode(frm_context *ctx, const char *bytes, size_t length);
frm_status frm_npy_encode(frm_buffer *out, const frm_array *array);

/* Image files, as f32 values from 0 to 255, up to `most_rows`. IDX keeps its shape. A CIFAR-10
 * batch gives a row for each record: the label, then the pixels as [32, 32, 3]. */
frm_tensor *frm_idx_decode(frm_context *ctx, const char *bytes, size_t length, int64_t most_rows);
frm_tensor *frm_cifar_decode(frm_context *ctx, const char *bytes, size_t length, int64_t most_rows);

typedef struct {
    const char *name;
    frm_tensor *tensor;
} frm_named_tensor;

typedef struct {
    frm_named_tensor *items;
    int count;
} frm_named_tensors;

/* safetensors, with the same types. Free a decoded set with frm_named_tensors_free. */
frm_status frm_safetensors_decode(frm_context *ctx, const char *bytes, size_t length,
                                  frm_named_tensors *set);
frm_status frm_safetensors_encode(frm_buffer *out, const frm_named_tensors *set);
/* NPZ, packed or not, with up to 100,000 arrays. */
bool frm_npz_recognize(const char *bytes, size_t length);
frm_status frm_npz_decode(frm_context *ctx, const char *bytes, size_t length,
                          frm_named_tensors *set);
void frm_named_tensors_free(frm_named_tensors *set);

/* Appends the words of UTF-8 text, with spaces between. Each punctuation mark and ideograph is a
 * word; control characters and bad bytes vanish. `uncased` also strips accents, and lowers the
 * case. */
frm_status frm_split_words(frm_buffer *out, const char *text, size_t length, bool uncased);

typedef struct {
    bool lower_case, strip_accents, split_ideographs;
} frm_word_rules;

frm_status frm_split_words_by(frm_buffer *out, const char *text, size_t length,
                              frm_word_rules rules);

#endif
