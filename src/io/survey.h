/* What is learned about a column as its cells go by. */
#ifndef FRM_IO_SURVEY_H
#define FRM_IO_SURVEY_H

#include "base/arena.h"
#include "frm/buffer.h"
#include "io/cell.h"

#include <math.h>

void frm_tally_set(frm_tally *tally, frm_field text, int64_t line);

static inline void frm_tally_add(frm_tally *tally, frm_field text, int64_t line) {
    if (tally->count++ == 0)
        frm_tally_set(tally, text, line);
}

/* NaN is passed over. */
static inline void frm_moments_add(frm_moments *moments, double value) {
    if (isnan(value))
        return;
    if (moments->count++ == 0)
        moments->origin = value;
    double distance = value - moments->origin;
    moments->sum += distance;
    moments->squares += distance * distance;
    moments->least = FRM_MIN(moments->least, value);
    moments->greatest = FRM_MAX(moments->greatest, value);
}

/* Counts a word for a missing value among the column's spellings, if there is room. */
void frm_survey_spelling(frm_column *column, frm_field text, int64_t line);

/* Inline, because it runs for every cell of the file. */
static inline void frm_survey_cell(frm_column *column, const frm_cell *cell, int64_t line) {
    frm_tally_add(&column->kinds[cell->kind], cell->text, line);
    if (!frm_is_number(cell->kind))
        return;
    double value = cell->value;
    if (!column->fractional) {
        column->fractional = value != trunc(value);
        column->steps_of_one += value == column->last_value + 1;
        if (cell->kind == FRM_CELL_PLAIN && cell->text.length >= 4 && *cell->text.text == '0')
            frm_tally_add(&column->zero_padded, cell->text, line);
    }
    column->last_value = value;
    if (cell->unit) {
        column->unit = column->unit ? column->unit : cell->unit;
        frm_tally_add(cell->unit == column->unit ? &column->with_unit : &column->other_unit,
                      cell->text, line);
    }
}

/* It holds the start of its level's name, so that a short one is found without a look elsewhere. */
typedef struct {
    uint64_t start;
    int32_t level; /* its index plus one, or 0 in an empty slot */
    uint16_t length;
    bool is_text; /* a cell of just this name has been read as text */
} frm_level_slot;

/* A hash table over one column's levels. */
typedef struct {
    int capacity, most_levels;
    frm_level_slot *slots; /* 2 * capacity of them */
} frm_level_index;

/* One spelling for a label: 2.0 is 2, and a Latin letter and its accent are one character. The
 * result may lie in `scratch`. */
frm_field frm_level_name(const frm_cell *cell, frm_buffer *scratch);
/* Finds or adds a level. `*level` is -1 if it is new and the column has too many. */
frm_status frm_find_level(frm_arena *arena, frm_column *column, frm_level_index *index,
                          frm_field name, bool is_text, int *level);
/* The level that was added as text under just this name, or -1. Such a cell need not be read. */
int frm_known_text(const frm_column *column, const frm_level_index *index, frm_field name);

#endif
