/* Axis ranges and ticks, shared by all renderers. */
#ifndef FRM_FIGURE_SCALE_H
#define FRM_FIGURE_SCALE_H

#include "frm/figure.h"

#include <math.h>

enum { FRM_MAX_TICKS = 24 };

/* Finite, with min < max, and min > 0 if `log`. */
typedef struct {
    double min, max;
    bool log;
} frm_scale;

typedef struct {
    int count;
    double values[FRM_MAX_TICKS];
    char labels[FRM_MAX_TICKS][32];
} frm_ticks;

void frm_figure_scales(const frm_figure *figure, frm_scale *x, frm_scale *y);
/* The range of the finite values, for an image's colours. */
frm_scale frm_scale_of(const frm_numbers *numbers);

/* Appends the title if asked, how many points the log axes leave out, and the note or else a heat
 * map's range. */
void frm_figure_heading(frm_buffer *out, const frm_figure *figure, bool with_title);

/* 0 at min and 1 at max; NaN for a value that has no place on the axis. */
double frm_scale_fraction(const frm_scale *scale, double value);

/* The same, prepared for many values. */
typedef struct {
    double low, span;
    bool log;
} frm_ruler;

frm_ruler frm_ruler_of(const frm_scale *scale);

static inline double frm_ruler_fraction(const frm_ruler *ruler, double value) {
    if (!isfinite(value) || (ruler->log && value <= 0))
        return NAN;
    return ((ruler->log ? log10(value) : value / 2) - ruler->low) / ruler->span;
}

double frm_ruler_value(const frm_ruler *ruler, double fraction);
double frm_scale_value(const frm_scale *scale, double fraction);

/* Round values inside the range: at most `most`, unless that leaves fewer than two. */
void frm_scale_ticks(const frm_scale *scale, int most, frm_ticks *ticks);

/* The multiples of `step`; on a log axis, of so many decades. */
void frm_ticks_every(const frm_scale *scale, double step, frm_ticks *ticks);

/* Round values, or the axis's names that lie inside the range. */
void frm_axis_ticks(const frm_axis *axis, const frm_scale *scale, int most, frm_ticks *ticks);

/* The distance between neighbouring bars, or columns or rows of an image. */
double frm_spacing(const frm_numbers *positions);

#endif
