/* Delimited text or a workbook's sheet: first as raw records, then as rows of numbers. This layer
 * guesses nothing. It reads as it is told and reports what it met, so that its caller can choose a
 * layout, check the choice and read again. */
#ifndef FRM_TABLE_H
#define FRM_TABLE_H

#include "frm/tensor.h"

enum {
    FRM_MOST_COLUMNS = 10000,
    FRM_MOST_LEVELS = 1000,
    FRM_MOST_GROUPS = 250000,
    FRM_LONGEST_FIELD = 1 << 20,
    FRM_LONGEST_RECORD = 16 << 20,
    FRM_LARGEST_WORKBOOK = 1 << 30, /* the unpacked bytes of the parts that are read */
    FRM_MOST_SHEETS = 1000,
    FRM_MOST_SHEET_CELLS = 100000000, /* rows times columns */
};

/* Any other delimiter is the character itself. */
enum {
    FRM_NO_DELIMITER = '\n',
    FRM_SPACES = ' ',      /* a run of spaces and tabs */
    FRM_WIDE_SPACES = '\r' /* the same, but a single space is part of its field */
};

/* UTF-8, not NUL-terminated. */
typedef struct {
    const char *text;
    size_t length;
} frm_field;

typedef struct {
    int count; /* 0 at the end of the file */
    const frm_field *fields;
    int64_t line, next_line; /* where this record and the next start, from 1 */
    bool quoted;             /* whether any field was */
} frm_record;

typedef struct frm_csv frm_csv;

/* "-" is standard input, and gzip is unpacked. `encoding` is a name that iconv knows, or NULL for
 * UTF-8, UTF-16, UTF-32 or Windows-1252 as the bytes suggest. */
frm_csv *frm_csv_open(frm_context *ctx, const char *path, const char *encoding);
/* Starts reading, or starts again, at a line of the file. */
frm_status frm_csv_start(frm_csv *csv, char delimiter, int64_t line);
/* One record of RFC 4180, with nothing trimmed or skipped. Lines may end in LF, CRLF or CR. The
 * fields last until the next call. */
frm_status frm_csv_next(frm_csv *csv, frm_record *record);
/* Of the text read so far. */
const char *frm_csv_encoding(const frm_csv *csv);
void frm_csv_close(frm_csv *csv);

typedef struct {
    const char *name;
    bool hidden;
    bool has_cells; /* a chart has none */
} frm_sheet_entry;

typedef struct {
    int rows, columns; /* up to the last that hold anything */
    int hidden_rows;
} frm_sheet_size;

/* The sheets of an Excel workbook (.xlsx), or NULL if the file is text. */
const frm_sheet_entry *frm_csv_sheets(const frm_csv *csv, int *count);
/* A workbook has no records until a sheet is chosen, from 0. Then a line is a row of that sheet,
 * the delimiter does not matter, and dates are written as in ISO 8601. */
frm_status frm_csv_choose_sheet(frm_csv *csv, int index, frm_sheet_size *size);

/* What a cell holds, given the decimal mark. The examples are for a point. */
typedef enum {
    FRM_CELL_PLAIN,         /* 12: the same number with either mark */
    FRM_CELL_MARKED,        /* 12.5: a number with this mark only */
    FRM_CELL_MAYBE_GROUPED, /* 1.234: a thousand times more with the other mark */
    FRM_CELL_MAYBE_DECIMAL, /* 1,234: a thousand times less with the other mark */
    FRM_CELL_OTHER_MARK,    /* 12,5: no number with this mark. Nor are the kinds below. */
    FRM_CELL_INFINITE,
    FRM_CELL_MISSING,
    FRM_CELL_TEXT,
    FRM_CELL_KINDS
} frm_cell_kind;

typedef struct {
    char decimal;
    const frm_field *missing; /* spellings beyond the usual ones */
    int missing_count;
} frm_notation;

typedef struct {
    frm_field text; /* trimmed */
    frm_cell_kind kind;
    double value;     /* correctly rounded; 12% is 0.12 */
    const char *unit; /* the currency or percent sign, or NULL; equal units are equal pointers */
} frm_cell;

frm_cell frm_cell_read(frm_field field, const frm_notation *notation);

typedef enum { FRM_UNUSED, FRM_INPUT, FRM_TARGET } frm_column_use;

typedef struct {
    frm_column_use use;
    int position;            /* its first column in x or y */
    bool numbers_are_labels; /* so they count among the levels seen */
    const frm_field *levels; /* if any, each but the first gets an indicator */
    int level_count;
    const frm_field *labels; /* spellings of a missing value that are labels in this column */
    int label_count;
    bool coded; /* in place of its indicators, one column holds the level's number, from 0 */
    /* It has no `levels`, but may meet FRM_MOST_GROUPS. One column holds each row's place among
     * those that the survey lists, from 0. */
    bool grouping;
    bool dates; /* an ISO date is a number: the days since the start of 1970 */
} frm_column_plan;

typedef struct {
    char delimiter;
    int64_t first_line, end_line, most_rows; /* end_line is not read; 0 is no limit */
    int column_count, least_fields;
    const frm_column_plan *columns;
    frm_notation notation;
    bool keep_every_row; /* with zeros, where a row is not usable */
    /* Columns that a row needs a number in, whatever their use; from 1, or 0 for none. A row of
     * weight 0 is in the tail, since totals include it, and is otherwise passed over. */
    int weight_column, time_column;
} frm_table_plan;

/* How often something was met, and its first case. */
typedef struct {
    int64_t count, line;
    char text[64];
} frm_tally;

typedef struct {
    frm_field name;
    int64_t line, count;
    int64_t complete; /* its rows that have a value in every used column */
} frm_level;

/* Of some numbers. The sums are of their distances from the first, which keeps their digits. */
typedef struct {
    int64_t count;
    double origin, sum, squares, least, greatest;
} frm_moments;

enum { FRM_SPELLINGS_LISTED = 6 };

typedef struct {
    frm_tally kinds[FRM_CELL_KINDS];
    frm_tally unseen;      /* labels outside the plan's levels */
    frm_tally zero_padded; /* as 0042 */
    frm_tally dates;       /* they count as plain numbers too */
    frm_tally with_unit, other_unit;
    const char *unit; /* the first that was met */
    double least, greatest, last_value;
    frm_moments before_tail;
    int64_t steps_of_one; /* numbers that are one more than the number before */
    bool fractional;
    frm_tally spellings[FRM_SPELLINGS_LISTED]; /* the usual words for a missing value, as met */
    frm_level *levels;                         /* the plan's, and then others in the order met */
    int level_count;
    bool too_many_levels;
} frm_column;

/* The last rows, in a ring: row n of the table, from 0, is at n % capacity. */
typedef struct {
    int capacity;  /* a power of two */
    int64_t first; /* the rows before it are in each column's `before_tail` */
    int64_t end;   /* the rows that have entered it */
    int64_t *lines;
    double *values;    /* [capacity, columns]; NaN for a cell that is no number */
    frm_tally *labels; /* the same shape; where the value is NaN, the cell's text or "" */
} frm_tail;

enum { FRM_LINES_LISTED = 5 };

typedef struct {
    frm_tensor *x, *y, *lines, *usable; /* `usable` is filled only if every row is kept */
    frm_tensor *weights, *times;        /* filled only if the plan has their columns */
    frm_tally weightless, negative_weights;
    int64_t rows, unusable, unusable_lines[FRM_LINES_LISTED];
    frm_tail tail;
    frm_tally footnote; /* lines of text below the rows */
    frm_tally overlong; /* rows with more trailing delimiters than the header or the first row */
    int column_count;
    frm_column *columns;
} frm_table;

/* One pass, which fills x and y as planned and surveys every column, used or not. */
frm_table *frm_table_read(frm_context *ctx, frm_csv *csv, const frm_table_plan *plan);
void frm_table_free(frm_table *table);

#endif
