#include "figure/raster.h"

#include "base/context.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#define INCHES_PER_METRE (1 / 0.0254)
#define SIGNATURE "\x89PNG\r\n\x1A\n"

static void store_big_endian(unsigned char *bytes, uint32_t value) {
    for (int i = 0; i < 4; i++)
        bytes[i] = (unsigned char)(value >> (24 - 8 * i));
}

static void append_chunk(frm_buffer *out, const char *kind, const unsigned char *data,
                         size_t length) {
    unsigned char size[4], check[4];
    store_big_endian(size, (uint32_t)length);
    store_big_endian(check, (uint32_t)crc32_z(crc32_z(0, (const Bytef *)kind, 4), data, length));
    frm_buffer_append(out, size, sizeof size);
    frm_buffer_append(out, kind, 4);
    frm_buffer_append(out, data, length);
    frm_buffer_append(out, check, sizeof check);
}

frm_status frm_png_with_resolution(frm_buffer *out, const char *png, size_t length, double dpi) {
    enum { HEADER = 33, METRE = 1 }; /* the bytes of the signature and the first chunk */
    if (length < HEADER || memcmp(png, SIGNATURE, strlen(SIGNATURE)) != 0)
        return frm_fail(out->ctx, FRM_ERROR_FORMAT, "what gnuplot drew is not a PNG picture");
    unsigned char resolution[9] = {[8] = METRE};
    store_big_endian(resolution, (uint32_t)lround(dpi * INCHES_PER_METRE));
    memcpy(resolution + 4, resolution, 4);
    frm_buffer_append(out, png, HEADER);
    append_chunk(out, "pHYs", resolution, sizeof resolution);
    frm_buffer_append(out, png + HEADER, length - HEADER);
    return out->failed ? FRM_ERROR_MEMORY : FRM_OK;
}

/* Each starts with a zero, for no filter. */
static void store_rows(unsigned char *bytes, const uint32_t *pixels, int width, int height) {
    for (int y = 0; y < height; y++) {
        *bytes++ = 0;
        for (int x = 0; x < width; x++, pixels++)
            for (int shift = 16; shift >= 0; shift -= 8)
                *bytes++ = (unsigned char)(*pixels >> shift);
    }
}

frm_status frm_png_of_pixels(frm_buffer *out, const uint32_t *pixels, int width, int height) {
    enum { BITS = 8, RGB = 2 };
    uLong length = (3 * (uLong)width + 1) * (uLong)height, packed = compressBound(length);
    unsigned char *rows = frm_allocate(out->ctx, length + packed, 1);
    if (!rows)
        return FRM_ERROR_MEMORY;
    store_rows(rows, pixels, width, height);
    out->failed |= compress2(rows + length, &packed, rows, length, Z_NO_COMPRESSION) != Z_OK;
    unsigned char header[13] = {[8] = BITS, [9] = RGB};
    store_big_endian(header, (uint32_t)width);
    store_big_endian(header + 4, (uint32_t)height);
    frm_buffer_append(out, SIGNATURE, strlen(SIGNATURE));
    append_chunk(out, "IHDR", header, sizeof header);
    append_chunk(out, "IDAT", rows + length, packed);
    append_chunk(out, "IEND", header, 0);
    frm_free(rows);
    return out->failed ? frm_fail(out->ctx, FRM_ERROR_MEMORY, "out of memory for a picture")
                       : FRM_OK;
}
