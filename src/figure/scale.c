#include "figure/scale.h"

#include "base/context.h"
#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MARGIN 0.04

/* Whether the value can be drawn on it: it is finite, and on a log axis above 0. */
static bool holds(const frm_scale *scale, double value) {
    return isfinite(value) && (!scale->log || value > 0);
}

/* Halved, so that the difference of two huge values stays finite. */
static double warp(const frm_scale *scale, double value) {
    return scale->log ? log10(value) : value / 2;
}

frm_ruler frm_ruler_of(const frm_scale *scale) {
    double low = warp(scale, scale->min);
    return (frm_ruler){low, warp(scale, scale->max) - low, scale->log};
}

double frm_scale_fraction(const frm_scale *scale, double value) {
    frm_ruler ruler = frm_ruler_of(scale);
    return frm_ruler_fraction(&ruler, value);
}

double frm_ruler_value(const frm_ruler *ruler, double fraction) {
    double warped = ruler->low + fraction * ruler->span;
    return fmin(fmax(ruler->log ? pow(10, warped) : 2 * warped, ruler->log ? DBL_MIN : -DBL_MAX),
                DBL_MAX);
}

double frm_scale_value(const frm_scale *scale, double fraction) {
    frm_ruler ruler = frm_ruler_of(scale);
    return frm_ruler_value(&ruler, fraction);
}

static void include(frm_scale *scale, const frm_numbers *numbers, double reach) {
    double min = scale->min, max = scale->max, floor = scale->log ? 0 : -INFINITY;
    for (size_t i = 0; i < numbers->count; i++) {
        double low = numbers->values[i] - reach, high = numbers->values[i] + reach;
        if (low > floor && high < INFINITY) {
            min = FRM_MIN(min, low);
            max = FRM_MAX(max, high);
        }
    }
    *scale = (frm_scale){min, max, scale->log};
}

/* A NaN is a gap on any axis, such as a mean that has no trials yet, so it does not count. */
static bool is_left_out(const frm_figure *figure, double x, double y) {
    const frm_scale logarithmic = {.log = true};
    if (isnan(x) || isnan(y))
        return false;
    return (figure->x.log && !holds(&logarithmic, x)) || (figure->y.log && !holds(&logarithmic, y));
}

static size_t count_left_out(const frm_figure *figure) {
    size_t count = 0;
    for (int i = 0; i < figure->layer_count && (figure->x.log || figure->y.log); i++) {
        const frm_layer *layer = &figure->layers[i];
        bool pointwise = layer->kind == FRM_LAYER_LINE || layer->kind == FRM_LAYER_POINTS ||
                         layer->kind == FRM_LAYER_BARS;
        for (size_t j = 0; pointwise && j < layer->x.count; j++)
            count += is_left_out(figure, layer->x.values[j], layer->y.values[j]);
    }
    return count;
}

void frm_figure_heading(frm_buffer *out, const frm_figure *figure, bool with_title) {
    size_t start = out->length, left_out = count_left_out(figure);
    frm_buffer_print(out, "%s", with_title && figure->title ? figure->title : "");
    const char *separator = out->length > start ? ": " : "";
    if (left_out) /* first, as a narrow pane cuts the end */
        frm_buffer_print(out, "%s%zu left out%s", separator, left_out,
                         with_title ? " by the log axis" : "");
    if (figure->note)
        frm_buffer_print(out, "%s%s", left_out ? "; " : separator, figure->note);
    for (int i = 0; i < figure->layer_count && !figure->note; i++) {
        const frm_layer *layer = &figure->layers[i];
        if (layer->kind != FRM_LAYER_IMAGE || layer->z.count != layer->x.count * layer->y.count)
            continue;
        frm_scale range = frm_scale_of(&layer->z);
        frm_buffer_print(out, "%s%.3g (dark) to %.3g", left_out ? "; " : separator,
                         fabs(range.min) < 1e-9 * range.max ? 0 : range.min, range.max);
        break;
    }
}

/* Gives an empty or flat range some width. */
static void open_up(frm_scale *scale) {
    if (scale->min > scale->max)
        scale->min = scale->max = scale->log ? 1 : 0;
    double size = fmax(fabs(scale->min), fabs(scale->max));
    if (scale->max / 2 - scale->min / 2 > size * 1e-13 && size > 1e-290)
        return;
    double reach = size > 1e-290 || scale->log ? size / 2 : 1;
    scale->min = fmax(scale->min - reach, scale->log ? DBL_TRUE_MIN : -DBL_MAX);
    scale->max = fmin(scale->max + reach + (scale->log ? DBL_MIN : 0), DBL_MAX);
}

/* Data that lie wholly beyond the limits still get a range, so that the mistake can be seen. */
static void keep_within(frm_scale *scale, const frm_axis *axis) {
    frm_scale kept = {fmax(scale->min, axis->least), fmin(scale->max, axis->most), scale->log};
    if (kept.min < kept.max)
        *scale = kept;
}

static void finish(frm_scale *scale, const frm_axis *axis, bool pad) {
    open_up(scale);
    frm_scale tight = *scale;
    if (pad) { /* but never past zero, where the data stop short of it */
        scale->min = fmax(frm_scale_value(&tight, -MARGIN), tight.min >= 0 ? 0 : -INFINITY);
        scale->max = frm_scale_value(&tight, 1 + MARGIN);
    }
    keep_within(scale, axis);
    if (holds(scale, axis->min))
        *scale = (frm_scale){axis->min, fmax(scale->max, axis->min), scale->log};
    if (holds(scale, axis->max))
        *scale = (frm_scale){fmin(scale->min, axis->max), axis->max, scale->log};
    open_up(scale);
}

double frm_spacing(const frm_numbers *positions) {
    if (positions->count < 2)
        return 1;
    const double *at = positions->values;
    return fabs(at[positions->count - 1] - at[0]) / (double)(positions->count - 1);
}

void frm_figure_scales(const frm_figure *figure, frm_scale *x, frm_scale *y) {
    *x = (frm_scale){INFINITY, -INFINITY, figure->x.log};
    *y = (frm_scale){INFINITY, -INFINITY, figure->y.log};
    bool pad = true;
    for (int i = 0; i < figure->layer_count; i++) {
        const frm_layer *layer = &figure->layers[i];
        bool image = layer->kind == FRM_LAYER_IMAGE, bars = layer->kind == FRM_LAYER_BARS;
        if (layer->background)
            continue;
        include(x, &layer->x, image || bars ? frm_spacing(&layer->x) / 2 : 0);
        include(y, &layer->y, image ? frm_spacing(&layer->y) / 2 : 0);
        include(x, &layer->x_low, 0);
        include(x, &layer->x_high, 0);
        include(y, &layer->y_low, 0);
        include(y, &layer->y_high, 0);
        if (layer->kind == FRM_LAYER_BAND)
            include(y, &layer->z, 0);
        if (bars)
            include(y, &(frm_numbers){&(double){0}, 1}, 0);
        pad &= !image && layer->kind != FRM_LAYER_CONTOUR;
    }
    finish(x, &figure->x, pad);
    finish(y, &figure->y, pad);
}

frm_scale frm_scale_of(const frm_numbers *numbers) {
    frm_scale scale = {INFINITY, -INFINITY, false};
    include(&scale, numbers, 0);
    open_up(&scale);
    return scale;
}

/* printf's 1e+09 becomes 1e9. */
static void shorten_exponent(char *label) {
    char *exponent = strchr(label, 'e');
    if (!exponent)
        return;
    char *digits = exponent + 1 + (exponent[1] == '-');
    const char *kept = digits + strspn(digits, "+0");
    memmove(digits, kept, strlen(kept) + 1);
}

/* `size` picks the unit for the whole axis, and `step` how many digits tell ticks apart. */
static void add_tick(frm_ticks *ticks, double value, double size, double step) {
    if (ticks->count == FRM_MAX_TICKS)
        return;
    double unit = size >= 1e6 && size < 1e9 ? 1e6 : size >= 1e4 && size < 1e6 ? 1e3 : 1;
    unit = step < unit / 100 || value == 0 ? 1 : unit;
    const char *suffix = unit == 1e6 ? "M" : unit == 1e3 ? "k" : "";
    int digits = (int)fmin(fmax(log10(size / step) + 2, 6), 15);
    frm_print_text(ticks->labels[ticks->count], sizeof *ticks->labels, "%.*g%s", digits,
                   value / unit, suffix);
    shorten_exponent(ticks->labels[ticks->count]);
    ticks->values[ticks->count++] = value;
}

static void even_ticks(const frm_scale *scale, double step, frm_ticks *ticks) {
    double size = fmax(fabs(scale->min), fabs(scale->max));
    double first = ceil(scale->min / step - 1e-9), last = floor(scale->max / step + 1e-9);
    ticks->count = 0;
    for (int i = 0; i <= last - first && i < FRM_MAX_TICKS; i++)
        if (holds(scale, (first + i) * step))
            add_tick(ticks, (first + i) * step + 0.0, size, step);
}

static void linear_ticks(const frm_scale *scale, int most, frm_ticks *ticks) {
    static const double factors[] = {1, 2, 5, 10, 20, 50};
    double decade = pow(10, floor(log10((scale->max / 2 - scale->min / 2) / most)));
    even_ticks(scale, decade, ticks);
    for (int i = 1; i < FRM_COUNT(factors) && ticks->count > most; i++) {
        frm_ticks fewer;
        even_ticks(scale, factors[i] * decade, &fewer);
        if (fewer.count < 2)
            break;
        *ticks = fewer;
    }
}

/* `per_decade` ticks in every decade whose power is a multiple of `stride`. */
static void decade_ticks(const frm_scale *scale, int stride, int per_decade, frm_ticks *ticks) {
    static const double factors[] = {1, 2, 5};
    ticks->count = 0;
    for (int power = (int)floor(log10(scale->min)); power <= log10(scale->max) + 1e-9; power++) {
        for (int i = 0; i < per_decade && power % stride == 0; i++) {
            double value = factors[i] * pow(10, power);
            if (value >= scale->min * (1 - 1e-9) && value / (1 + 1e-9) <= scale->max)
                add_tick(ticks, value, value, value);
        }
    }
}

static void log_ticks(const frm_scale *scale, int most, frm_ticks *ticks) {
    double decades = log10(scale->max) - log10(scale->min);
    int per_decade = decades * 3 <= most || decades < 2 ? 3 : 1;
    for (int stride = (int)ceil(decades / most); stride > 0 && ticks->count < 2; stride--)
        decade_ticks(scale, stride, per_decade, ticks);
}

void frm_ticks_every(const frm_scale *scale, double step, frm_ticks *ticks) {
    if (scale->log)
        decade_ticks(scale, (int)step, 1, ticks);
    else
        even_ticks(scale, step, ticks);
}

void frm_scale_ticks(const frm_scale *scale, int most, frm_ticks *ticks) {
    most = FRM_MIN(FRM_MAX(most, 2), FRM_MAX_TICKS / 2);
    ticks->count = 0;
    if (scale->log)
        log_ticks(scale, most, ticks);
    if (ticks->count < 2)
        linear_ticks(scale, most, ticks);
}

void frm_axis_ticks(const frm_axis *axis, const frm_scale *scale, int most, frm_ticks *ticks) {
    if (!axis->names) {
        frm_scale_ticks(scale, most, ticks);
        return;
    }
    ticks->count = 0;
    for (int place = 1; place <= axis->name_count && ticks->count < FRM_MAX_TICKS; place++) {
        if (place < scale->min || place > scale->max)
            continue;
        snprintf(ticks->labels[ticks->count], sizeof *ticks->labels, "%s", axis->names[place - 1]);
        ticks->values[ticks->count++] = place;
    }
}
