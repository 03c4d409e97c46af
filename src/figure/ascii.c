#include "figure/canvas.h"

#include "base/context.h"

/* Picks the character whose ink lies where the dots do. */
static char braille_as_ascii(unsigned dots) {
    static const unsigned rows[] = {0x09, 0x12, 0x24, 0xC0};
    int top = -1, bottom = -1;
    for (int row = 0; row < 4; row++) {
        if (dots & rows[row]) {
            top = top < 0 ? row : top;
            bottom = row;
        }
    }
    if (top < 0)
        return ' ';
    if (__builtin_popcount(dots) >= 6)
        return '#';
    if (bottom - top < 2)
        return (char)(bottom == 0 ? '\'' : top >= 2 || __builtin_popcount(dots) == 1 ? '.' : '-');
    const unsigned left = 0x47;
    bool starts_left = dots & rows[top] & left, ends_left = dots & rows[bottom] & left;
    return (char)(starts_left == ends_left ? '|' : starts_left ? '\\' : '/');
}

char frm_ascii_for(uint32_t code) {
    static const struct {
        uint32_t first, last;
        char ascii;
    } stand_ins[] = {
        {0x00B7, 0x00B7, '.'},  {0x00B2, 0x00B2, '2'}, {0x00D7, 0x00D7, 'x'}, {0x2010, 0x2015, '-'},
        {0x2018, 0x2019, '\''}, {0x201C, 0x201D, '"'}, {0x2026, 0x2026, '~'}, {0x2190, 0x2190, '<'},
        {0x2191, 0x2191, '^'},  {0x2192, 0x2192, '>'}, {0x2193, 0x2193, 'v'}, {0x2500, 0x2500, '-'},
        {0x2501, 0x2501, '='},  {0x2502, 0x2503, '|'}, {0x2504, 0x2504, '.'}, {0x2505, 0x257F, '+'},
        {0x2581, 0x2583, '_'},  {0x2584, 0x2588, '#'}, {0x25A0, 0x25A0, '#'}, {0x25B2, 0x25B2, '^'},
        {0x25B8, 0x25B8, '>'},  {0x25C6, 0x25C6, '%'}, {0x25C9, 0x25C9, '@'}, {0x25CF, 0x25CF, 'o'},
        {0x2022, 0x2022, 'o'},  {0x2591, 0x2591, ':'}, {0x2580, 0x2580, '"'}, {0x2039, 0x2039, '<'},
        {0x203A, 0x203A, '>'},
    };
    if (code < 0x80)
        return (char)code;
    if (code >> 8 == FRM_BRAILLE >> 8)
        return braille_as_ascii(code & 0xFF);
    for (int i = 0; i < FRM_COUNT(stand_ins); i++)
        if (code >= stand_ins[i].first && code <= stand_ins[i].last)
            return stand_ins[i].ascii;
    return '?';
}
