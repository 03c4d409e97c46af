#include "io/number.h"

#include "base/context.h"
#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 400, GREATEST_EXPONENT = 100000 };

typedef struct {
    const char *at, *end;
} cursor;

/* The value is digits * 10^exponent. */
typedef struct {
    char digits[LONGEST_NUMBER + 16];
    int count, exponent;
    int separators; /* between thousands */
    char separator;
    uint64_t integer; /* the digits' value, if it fits */
    bool marked, could_be_grouped, has_exponent;
} decimal;

static const char *const units[] = {"%",   "$",   "€",   "£",   "¥",   "₹",   "₩",   "₽",
                                    "₺",   "R$",  "US$", "zł",  "Kč",  "kr",  "USD", "EUR",
                                    "GBP", "CHF", "JPY", "CAD", "AUD", "INR", "CNY", "SEK"};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool at_digit(const cursor *c) {
    return c->at < c->end && is_digit(*c->at);
}

static bool take(cursor *c, char wanted) {
    bool found = c->at < c->end && *c->at == wanted;
    c->at += found;
    return found;
}

static void take_unit(cursor *c, const char **unit) {
    take(c, ' ');
    if (c->at == c->end || at_digit(c))
        return;
    for (int i = 0; !*unit && i < FRM_COUNT(units); i++) {
        if (*c->at != *units[i])
            continue;
        size_t length = strlen(units[i]);
        if ((size_t)(c->end - c->at) >= length && memcmp(c->at, units[i], length) == 0) {
            *unit = units[i];
            c->at += length;
            take(c, ' ');
        }
    }
}

static int take_digits(cursor *c, decimal *number) {
    const char *at = c->at, *end = c->end;
    char *copy = number->digits + number->count;
    uint64_t integer = number->integer;
    for (; at < end && is_digit(*at); at++) {
        integer = 10 * integer + (uint64_t)(*at - '0');
        *copy++ = *at;
    }
    int taken = (int)(at - c->at);
    c->at = at;
    number->integer = integer;
    number->count += taken;
    return taken;
}

/* Groups of three, or in India's way of two and then a last three. */
static bool take_whole_part(cursor *c, char mark, decimal *number) {
    int group = take_digits(c, number);
    bool may_lead = group >= 1 && group <= 3 && number->digits[0] != '0';
    number->could_be_grouped = may_lead;
    while (c->end - c->at >= 2 && is_digit(c->at[1]) && *c->at != mark &&
           (*c->at == ',' || *c->at == '.' || *c->at == ' ' || *c->at == '\'')) {
        bool follows = *c->at == number->separator && (group == 3 || (group == 2 && *c->at == ','));
        if (number->separators++ ? !follows : !may_lead)
            return false;
        number->separator = *c->at++;
        group = take_digits(c, number);
    }
    return !number->separators || group == 3;
}

static bool take_magnitude(cursor *c, char mark, decimal *number) {
    number->count = number->separators = 0;
    number->integer = 0;
    number->separator = '\0';
    if (!take_whole_part(c, mark, number))
        return false;
    number->marked = take(c, mark);
    number->exponent = -take_digits(c, number);
    number->could_be_grouped &= number->exponent == -3;
    number->has_exponent = c->end - c->at >= 2 && c->at[1] != 'U' && (take(c, 'e') || take(c, 'E'));
    if (number->has_exponent) {
        bool negative = !take(c, '+') && take(c, '-');
        int power = 0;
        if (!at_digit(c))
            return false;
        for (; at_digit(c); c->at++)
            power = FRM_MIN(10 * power + (*c->at - '0'), GREATEST_EXPONENT);
        number->exponent += negative ? -power : power;
    }
    return number->count > 0;
}

/* With 64 bits, 19 digits and 10^27 are exact. Rounding their product or quotient again, to a
 * double, can go wrong only if it lies just halfway between two of those. */
static bool round_quickly(const decimal *number, double *value) {
    static const long double tens[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                       1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                       1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                       1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    int first = 0, power = abs(number->exponent);
    while (first < number->count && number->digits[first] == '0')
        first++;
    if (LDBL_MANT_DIG < 64 || number->count - first > 19 || power >= FRM_COUNT(tens))
        return false;
    if (number->integer >> DBL_MANT_DIG == 0 && power <= 22) { /* exact even as doubles */
        double digits = (double)(int64_t)number->integer, scale = (double)tens[power];
        *value = number->exponent < 0 ? digits / scale : digits * scale;
        return true;
    }
    long double digits = (long double)number->integer;
    long double wide = number->exponent < 0 ? digits / tens[power] : digits * tens[power];
    *value = (double)wide;
    long double mirrored = wide + (wide - *value);
    return wide == *value || mirrored != (double)mirrored;
}

static double round_to_double(decimal *number) {
    double value = 0;
    if (round_quickly(number, &value))
        return value;
    snprintf(number->digits + number->count, sizeof number->digits - (size_t)number->count, "e%d",
             number->exponent);
    return strtod(number->digits, NULL);
}

static frm_cell_kind kind_of(const decimal *number, const char *unit) {
    bool by_other_mark = number->separator == ',' || number->separator == '.';
    if (number->marked)
        return number->could_be_grouped && !number->separators && !number->has_exponent
                   ? FRM_CELL_MAYBE_GROUPED
                   : FRM_CELL_MARKED;
    if (!by_other_mark)
        return FRM_CELL_PLAIN;
    bool english = number->separator == ',' && unit && (!strcmp(unit, "$") || !strcmp(unit, "£"));
    return number->separators > 1 || english ? FRM_CELL_MARKED : FRM_CELL_MAYBE_DECIMAL;
}

static bool read_ascii(cursor c, char mark, frm_cell *cell) {
    const char *unit = NULL;
    decimal number;
    bool negative = !take(&c, '+') && take(&c, '-'), bracketed = !negative && take(&c, '(');
    take_unit(&c, &unit);
    if (unit && !negative && !bracketed) {
        negative = take(&c, '-');
        bracketed = !negative && take(&c, '(');
    }
    if (!take_magnitude(&c, mark, &number) || (number.separators && number.has_exponent))
        return false;
    take_unit(&c, &unit);
    /* Ledgers put the minus last. Without decimals, 65- is as likely a range. */
    negative = negative || (number.marked && !bracketed && c.at[-1] != ' ' && take(&c, '-'));
    if (bracketed && !take(&c, ')'))
        return false;
    take_unit(&c, &unit);
    if (c.at != c.end)
        return false;
    number.exponent -= unit && *unit == '%' ? 2 : 0;
    cell->value = round_to_double(&number) * (negative || bracketed ? -1 : 1);
    cell->kind = isfinite(cell->value) ? kind_of(&number, unit) : FRM_CELL_INFINITE;
    cell->unit = unit;
    return true;
}

static uint32_t plain_form(uint32_t code) {
    switch (code) {
    case 0x00A0:
    case 0x2009:
    case 0x202F: return ' ';
    case 0x2013:
    case 0x2212: return '-';
    case 0x2019: return '\'';
    default: return code > 0xFF00 && code < 0xFF5F ? code - 0xFF00 + ' ' : code; /* full width */
    }
}

/* Full-width digits start with this byte. */
static bool may_hold_digit(frm_field field) {
    for (size_t i = 0; i < field.length; i++)
        if (is_digit(field.text[i]) || field.text[i] == '\xEF')
            return true;
    return false;
}

bool frm_read_number(frm_field field, char mark, frm_cell *cell) {
    cursor c = {field.text, field.text + field.length};
    if (field.length > LONGEST_NUMBER || !may_hold_digit(field))
        return false;
    if (read_ascii(c, mark, cell))
        return true;
    bool has_wide_characters = false;
    for (size_t i = 0; i < field.length; i++)
        has_wide_characters |= (unsigned char)field.text[i] >= 0x80;
    if (!has_wide_characters)
        return false;
    char plain[LONGEST_NUMBER + 4] = "", *end = plain;
    while (c.at < c.end && end < plain + LONGEST_NUMBER)
        end += frm_utf8_encode(plain_form(frm_utf8_next(&c.at, c.end)), end);
    return c.at == c.end && read_ascii((cursor){plain, end}, mark, cell);
}
