/* Decimal numbers, correctly rounded and independent of the locale. */
#ifndef FRM_IO_NUMBER_H
#define FRM_IO_NUMBER_H

#include "frm/table.h"

#include <string.h>

/* Eight bytes, the first of them lowest. */
static inline uint64_t frm_load_word(const char *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* The commonest case, with no loop: an optional minus, then up to eight characters, all
 * digits but for one mark. Eight bytes after the field must be readable, as they are in a record.
 * Sets the cell's kind and value if it returns true. */
static inline bool frm_read_short_number(frm_field field, char mark, frm_cell *cell) {
    static const double tens[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    const uint64_t ones = 0x0101010101010101;
    bool negative = *field.text == '-';
    size_t length = field.length - negative;
    if (length == 0 || length > 8)
        return false;
    const char *first = field.text + negative;
    uint64_t digits = (frm_load_word(first) ^ (ones * '0')) << (64 - 8 * length);
    uint64_t others = ((digits + ones * (0x80 - 10)) | digits) & (ones * 0x80);
    size_t decimals = 0;
    cell->kind = FRM_CELL_PLAIN;
    if (others) {
        decimals = 7 - (size_t)__builtin_ctzll(others) / 8;
        if ((others & (others - 1)) || length == 1 || first[length - 1 - decimals] != mark)
            return false;
        uint64_t before = (others >> 7) - 1, after = ~(2 * others - 1);
        digits = (digits & after) | (digits & before) << 8;
        bool like_thousands = decimals == 3 && length >= 5 && length <= 7 && *first != '0';
        cell->kind = like_thousands ? FRM_CELL_MAYBE_GROUPED : FRM_CELL_MARKED;
    }
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
    digits = (digits * 10000 + (digits >> 32)) & 0xFFFFFFFF;
    cell->value = (double)(int32_t)digits * (1 - 2 * negative);
    if (others) /* both are exact, so their quotient is rounded once */
        cell->value /= tens[decimals];
    return true;
}

/* Any number as people write it: with an exponent, thousands separators, a currency or percent
 * sign, or parentheses for a minus. Sets the cell's kind, value and unit if it returns true. */
bool frm_read_number(frm_field field, char mark, frm_cell *cell);

#endif
