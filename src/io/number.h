/* Decimal numbers, correctly rounded and independent of the locale. */
#ifndef FRM_IO_NUMBER_H
#define FRM_IO_NUMBER_H

#include "frm/table.h"

/* The common case, quickly: digits with at most a minus sign and one mark, 15 characters or fewer.
 * Sets the cell's kind and value if it returns true. */
static inline bool frm_read_short_number(frm_field field, char mark, frm_cell *cell) {
    static const double tens[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    if (field.length == 0 || field.length > 15)
        return false;
    bool negative = *field.text == '-';
    const char *first = field.text + negative, *end = field.text + field.length, *point = NULL;
    int64_t digits = 0;
    for (const char *at = first; at < end; at++) {
        if (*at >= '0' && *at <= '9')
            digits = 10 * digits + (*at - '0');
        else if (*at == mark && !point)
            point = at;
        else
            return false;
    }
    if (end - first == (point != NULL))
        return false;
    ptrdiff_t decimals = point ? end - point - 1 : 0;
    /* Both are exact, so their quotient is rounded once. */
    cell->value = (double)digits / tens[decimals] * (1 - 2 * negative);
    cell->kind = point ? FRM_CELL_MARKED : FRM_CELL_PLAIN;
    if (decimals == 3 && point > first && point - first <= 3 && *first != '0')
        cell->kind = FRM_CELL_MAYBE_GROUPED;
    return true;
}

/* Any number as people write it: with an exponent, thousands separators, a currency or percent
 * sign, or parentheses for a minus. Sets the cell's kind, value and unit if it returns true. */
bool frm_read_number(frm_field field, char mark, frm_cell *cell);

#endif
