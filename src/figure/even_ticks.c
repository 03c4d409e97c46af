/* Ticks among character cells. A round step seldom spans a whole number of cells, and then the
 * ticks look uneven. So the range is widened a little, until it does. */
#include "figure/frame.h"

#include "base/context.h"

#include <string.h>

#define INSIDE 0.01     /* of a cell: how far the ends of the range stay from the plot's edges */
#define MOST_WASTE 0.4  /* the share of the cells that widening may leave empty */
#define WASTE_COST 5.0  /* against the logarithm of how far the number of ticks is off */
#define SPARSE_COST 0.5 /* of having only two */
#define MOST_SNUG_WASTE 0.15
#define FEWEST_DECADES 2.5 /* across; fewer need ticks at 2 and 5 as well */
#define LARGEST 1e300

typedef struct {
    double step; /* in decades, on a log axis */
    double cost; /* of not being very round */
} step_choice;

static double warped(const frm_scale *scale, double value) {
    return scale->log ? log10(value) : value;
}

/* The wider range in which ticks `step` apart are `gap` cells apart, and lie as near to the middles
 * of their cells as the spare room lets them. */
static frm_scale widened(const frm_frame_axis *axis, int cells, double step, int gap) {
    const frm_scale *scale = &axis->range;
    double cell = step / gap, low = warped(scale, scale->min) / cell;
    double spare = cells - (warped(scale, scale->max) / cell - low);
    bool rests_on_zero = !scale->log && low >= 0 && low < spare;
    double start = floor(low - spare / 2) + 0.5;
    if (rests_on_zero)
        start = axis->grounded ? 0 : -0.5;
    start = fmin(fmax(start, low - spare + INSIDE), low - INSIDE);
    double min = start * cell, max = (start + cells) * cell;
    return scale->log ? (frm_scale){pow(10, min), pow(10, max), true} : (frm_scale){min, max};
}

static int widest_label(const frm_ticks *ticks) {
    size_t widest = 0;
    for (int i = 0; i < ticks->count; i++)
        widest = FRM_MAX(widest, strlen(ticks->labels[i]));
    return (int)widest;
}

static int list_steps(const frm_scale *scale, const frm_axis *own, double span,
                      step_choice steps[]) {
    static const step_choice round_steps[] = {{1, 0},   {2, 0},   {2.5, 0.2},
                                              {3, 0.8}, {4, 0.7}, {5, 0}};
    if (own->names) {
        steps[0] = round_steps[0];
        return !scale->log;
    }
    int count = 0, highest = (int)floor(log10(span));
    for (int power = highest - 2; power <= highest; power++) {
        for (int i = 0; i < FRM_COUNT(round_steps); i++) {
            step_choice choice = {round_steps[i].step * pow(10, power), round_steps[i].cost};
            /* Halves would look odd on an axis that counts. */
            bool whole = choice.step == floor(choice.step);
            if (whole || (!scale->log && power != 0))
                steps[count++] = choice;
        }
    }
    return count;
}

/* Whether a tick that widening has brought in lies past an end that the figure has set. */
static bool is_beyond(const frm_axis *own, const frm_scale *range, double tick) {
    double rounding = (range->max - range->min) * 1e-9;
    if (tick >= range->min - rounding && tick <= range->max + rounding)
        return false;
    bool is_impossible = own->least < own->most && (tick < own->least || tick > own->most);
    return is_impossible || tick < own->min || tick > own->max;
}

/* So that an axis of shares never reads 120%. */
static void drop_ticks_beyond(frm_frame_axis *axis, const frm_axis *own) {
    frm_ticks kept = {0};
    for (int i = 0; i < axis->ticks.count; i++) {
        if (is_beyond(own, &axis->range, axis->ticks.values[i]))
            continue;
        memcpy(kept.labels[kept.count], axis->ticks.labels[i], sizeof *kept.labels);
        kept.values[kept.count++] = axis->ticks.values[i];
    }
    if (kept.count >= 2)
        axis->ticks = kept;
}

bool frm_even_ticks(frm_frame_axis *axis, const frm_axis *own, int cells, int wanted, bool across) {
    enum { MOST_STEPS = 18, LABEL_GAP = 2 };
    const frm_scale tight = axis->range;
    if (fmax(-tight.min, tight.max) > LARGEST || (tight.log && tight.min < 1 / LARGEST))
        return false;
    double span = warped(&tight, tight.max) - warped(&tight, tight.min), least_cost = INFINITY;
    if (tight.log && across && span < FEWEST_DECADES)
        return false;
    step_choice steps[MOST_STEPS];
    int count = span > 0 ? list_steps(&tight, own, span, steps) : 0;
    for (int i = 0; i < count; i++) {
        double step = steps[i].step, gap = floor((cells - 2 * INSIDE) * step / span);
        double waste = 1 - span * gap / (step * cells);
        if (waste > (axis->snug ? MOST_SNUG_WASTE : MOST_WASTE) || gap >= cells ||
            cells > gap * FRM_MAX_TICKS)
            continue;
        frm_scale scale = widened(axis, cells, step, (int)gap);
        if (!(scale.min <= tight.min && scale.max >= tight.max && isfinite(scale.max)) ||
            (scale.log && scale.min == 0))
            continue;
        frm_ticks ticks;
        if (own->names)
            frm_axis_ticks(own, &scale, wanted, &ticks);
        else
            frm_ticks_every(&scale, step, &ticks);
        bool crowded = !own->names && gap < (across ? widest_label(&ticks) + LABEL_GAP : 2);
        double cost = WASTE_COST * waste + steps[i].cost + fabs(log(1.0 * ticks.count / wanted));
        cost += ticks.count == 2 ? SPARSE_COST : 0;
        if (ticks.count < 2 || crowded || cost >= least_cost)
            continue;
        least_cost = cost;
        axis->scale = scale;
        axis->ticks = ticks;
    }
    if (isfinite(least_cost))
        drop_ticks_beyond(axis, own);
    return isfinite(least_cost);
}
