/* Curves cut down to what is visible, so that no surface sees a huge or endless one. */
#include "figure/surface.h"

#include "base/context.h"

enum { MOST_COATS = 3, CROWD_PER_DOT = 4 };
enum {
    MOST_SHORT_PIECES = 20000,
    SPECK_DOTS = 2
}; /* further ones as short as a speck are specks */

/* Moves `end` along the segment until `along` is within 0 and 1. It is measured from the nearer
 * end, since the other may be so far away that it has no digits left for the plot. */
static void cut_at_side(double *along, double *across, double other_along, double other_across) {
    double side = fmin(fmax(*along, 0), 1);
    if (side == *along)
        return;
    double slope = (other_across / 2 - *across / 2) / (other_along / 2 - *along / 2);
    if (fabs(*along) < fabs(other_along))
        *across += (side - *along) * slope;
    else
        *across = other_across + (side - other_along) * slope;
    *along = side;
}

static bool both_beyond(double a, double b) {
    return (a < 0 && b < 0) || (a > 1 && b > 1);
}

bool frm_clip(frm_point *a, frm_point *b) {
    if (!isfinite(a->x) || !isfinite(a->y) || !isfinite(b->x) || !isfinite(b->y) ||
        both_beyond(a->x, b->x))
        return false;
    cut_at_side(&a->x, &a->y, b->x, b->y);
    cut_at_side(&b->x, &b->y, a->x, a->y);
    if (both_beyond(a->y, b->y))
        return false;
    cut_at_side(&a->y, &a->x, b->y, b->x);
    cut_at_side(&b->y, &b->x, a->y, a->x);
    return frm_place_inside(*a) && frm_place_inside(*b);
}

static bool is_scribble(const frm_path *path) {
    return path->length > MOST_COATS * (double)path->surface->width * path->surface->height;
}

static void add_speck(const frm_path *path, frm_point at) {
    if (!path->visit && frm_place_inside(at))
        path->surface->speck(path->surface, at, path->color);
}

void frm_path_segment(frm_path *path, frm_point from, frm_point to) {
    if (is_scribble(path)) {
        add_speck(path, to);
        return;
    }
    if (!(frm_place_inside(from) && frm_place_inside(to)) && !frm_clip(&from, &to))
        return;
    double across = (to.x - from.x) * path->surface->width;
    double up = (to.y - from.y) * path->surface->height;
    double length = sqrt(across * across + up * up);
    if (path->visit)
        path->visit(path->user, from, to, path->length, length);
    else if (++path->pieces > MOST_SHORT_PIECES && length < SPECK_DOTS)
        add_speck(path, to);
    else
        path->surface->segment(path->surface, from, to);
    path->length += length;
}

/* Points that follow each other within one column of dots, of which only the extremes show. */
typedef struct {
    frm_point first, last;
    double low, high;
    size_t count;
} column_run;

static bool continues(const column_run *run, frm_point at, int width) {
    bool both_in_columns = at.x >= 0 && at.x <= 1 && run->first.x >= 0 && run->first.x <= 1;
    return both_in_columns && isfinite(at.y + run->first.y) &&
           frm_among(at.x, width) == frm_among(run->first.x, width);
}

static void end_run(frm_path *path, const column_run *run) {
    if (run->count < 2)
        return;
    bool monotone = run->high - run->low <= fabs(run->last.y - run->first.y);
    if (monotone)
        frm_path_segment(path, run->first, run->last);
    else
        frm_path_segment(path, (frm_point){run->first.x, run->low},
                         (frm_point){run->first.x, run->high});
}

void frm_path_curve(frm_path *path, const frm_numbers *x, const frm_numbers *y) {
    if (x->count == 0)
        return;
    frm_surface *surface = path->surface;
    bool crowded = x->count > CROWD_PER_DOT * (size_t)surface->width;
    frm_point start = frm_surface_place(surface, x->values[0], y->values[0]);
    column_run run = {start, start, start.y, start.y, 1};
    for (size_t i = 1; i < x->count; i++) {
        frm_point at = frm_surface_place(surface, x->values[i], y->values[i]);
        if (crowded && continues(&run, at, surface->width)) {
            run = (column_run){run.first, at, FRM_MIN(run.low, at.y), FRM_MAX(run.high, at.y),
                               run.count + 1};
            continue;
        }
        end_run(path, &run);
        frm_path_segment(path, run.last, at);
        run = (column_run){at, at, at.y, at.y, 1};
    }
    end_run(path, &run);
    if (path->length < 1)
        add_speck(path, start);
}
