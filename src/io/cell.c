#include "io/cell.h"

#include "base/context.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NUMBER = 400 };

#define NO_BREAK_SPACE "\xC2\xA0"

char *frm_cell_trim(char *cell) {
    while (*cell == ' ' || *cell == '\t' || strncmp(cell, NO_BREAK_SPACE, 2) == 0)
        cell += *cell == *NO_BREAK_SPACE ? 2 : 1;
    for (char *end = cell + strlen(cell); end > cell; *end = '\0') {
        if (end[-1] == ' ' || end[-1] == '\t')
            end--;
        else if (end - cell >= 2 && strcmp(end - 2, NO_BREAK_SPACE) == 0)
            end -= 2;
        else
            break;
    }
    return cell;
}

static bool is_missing(const char *cell) {
    static const char *const spellings[] = {"",     "NA",   "N/A", "#N/A", "NaN",
                                            "null", "None", "-",   "?",    "."};
    for (int i = 0; i < FRM_COUNT(spellings); i++)
        if (strcasecmp(cell, spellings[i]) == 0)
            return true;
    return false;
}

frm_cell_kind frm_cell_parse(const char *cell, char decimal_mark, double *value) {
    char digits[LONGEST_NUMBER], *end = digits;
    size_t length = strspn(cell, decimal_mark == ',' ? "0123456789+-eE," : "0123456789+-eE.");
    if (length > 0 && length < sizeof digits && !cell[length]) {
        memcpy(digits, cell, length + 1);
        char *comma = strchr(digits, ',');
        if (comma)
            *comma = '.';
        *value = strtod(digits, &end);
        if (!*end && isfinite(*value))
            return FRM_CELL_NUMBER;
    }
    *value = NAN;
    return is_missing(cell) ? FRM_CELL_MISSING : FRM_CELL_TEXT;
}
