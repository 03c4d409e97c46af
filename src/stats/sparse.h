/* Regression on a design whose columns are mostly the indicators of categories. A row has at most
 * one indicator of each factor, so the largest factor costs a few operations a row, however many
 * levels it has. The results are frm_solve_design's, but for the form of the root. */
#ifndef FRM_STATS_SPARSE_H
#define FRM_STATS_SPARSE_H

#include "base/arena.h"
#include "frm/stats.h"

enum { FRM_NO_COLUMN = -1 };

/* Columns are numbered as in the dense design, with any intercept first. Memory is the arena's. */
typedef struct {
    frm_arena *arena;
    int64_t rows;
    int size;
    bool intercept;
    const double *y;

    int factor_count;             /* the first is the largest */
    int *marks;                   /* [rows, factor_count]: the row's indicator, or FRM_NO_COLUMN */
    double *units;                /* [rows]: the value of the row's indicators */
    int first_start, first_count; /* the columns of the first factor */
    int other_count, *other_columns;

    int number_count, *number_columns;
    double *numbers; /* [rows, number_count] */
} frm_sparse;

/* sparse.c. Where levels[j] is above 0, column j of x holds a level's number, from 0, and stands
 * for an indicator of each level but that first. */
frm_status frm_sparse_from_codes(frm_arena *arena, const frm_design *coded, const int *levels,
                                 frm_sparse *design);
/* Looks for runs of indicators in a dense design. Leaves factor_count 0 if there are none. */
frm_status frm_sparse_from_dense(frm_arena *arena, const frm_design *dense, frm_sparse *design);

/* The inverse of X'X on the kept columns is diag(own)^2 + shared shared'. */
typedef struct {
    const frm_sparse *design;
    int width;      /* the columns outside the first factor */
    double *own;    /* [size]; 0 outside the first factor */
    double *shared; /* [size, width] */
    bool *dropped;  /* [size] */
    /* For each column that is dropped, unless it is all zeros: weights under which every row sums
     * to 0. That column's is -1, and the other dropped columns' are 0. */
    int relation_count, *related;
    double *relations; /* [relation_count, size] */
    struct frm_sparse_work *work;
} frm_sparse_fit;

/* sparse_solve.c. The first solve settles which columns are dropped, so later ones must leave out
 * the same rows. solution->root is not used. */
frm_status frm_sparse_prepare(const frm_sparse *design, frm_sparse_fit *fit);
frm_status frm_sparse_solve(frm_sparse_fit *fit, const double *spreads, frm_solution *solution);

/* sparse_relations.c. Recombines the relations, so that each one's column is the last that it
 * involves. `lengths` are the columns'. */
void frm_sparse_relate_to_earlier(frm_sparse_fit *fit, const double *lengths);

/* sparse_rows.c. As frm_examine_rows, after a solve with these spreads. */
frm_status frm_sparse_examine(const frm_sparse_fit *fit, const double *spreads,
                              const frm_solution *solution, const frm_row_results *results);
/* Writes T [size, size], with T T' the inverse of X'X. It is not triangular. */
void frm_sparse_write_root(const frm_sparse_fit *fit, double *root);

#endif
