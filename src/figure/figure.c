#include "frm/figure.h"

#include "base/context.h"
#include "figure/prose.h"

#include <math.h>

static bool are_ends(const frm_layer *layer, const frm_numbers *low, const frm_numbers *high) {
    bool takes_error_bars = layer->kind == FRM_LAYER_LINE || layer->kind == FRM_LAYER_POINTS ||
                            layer->kind == FRM_LAYER_BARS;
    if (low->count == 0 && high->count == 0)
        return true;
    return takes_error_bars && low->count == layer->x.count && high->count == layer->x.count;
}

static bool is_multiple(double value) {
    return isfinite(value) && value >= 0;
}

static const char *problem_with(const frm_layer *layer) {
    size_t x = layer->x.count, y = layer->y.count, z = layer->z.count;
    if (!are_ends(layer, &layer->y_low, &layer->y_high) ||
        !are_ends(layer, &layer->x_low, &layer->x_high))
        return "error bars need a line, points or bars, and two ends for each x";
    if (!is_multiple(layer->width) || !is_multiple(layer->size))
        return "width and size must be finite, and not negative";
    if (layer->kind == FRM_LAYER_IMAGE && z == 3 * x * y)
        return NULL;
    if (layer->kind == FRM_LAYER_CONTOUR || layer->kind == FRM_LAYER_IMAGE)
        return z == x * y ? NULL : "z must have a row for each y and a column for each x";
    if (x != y)
        return "x and y differ in length";
    if (layer->kind == FRM_LAYER_BAND && z != x)
        return "a band needs a low and a high value for each x";
    if (layer->kind == FRM_LAYER_TEXT && (x != 1 || !layer->text))
        return "a text needs its words, one x and one y";
    if (layer->kind == FRM_LAYER_PARAGRAPH && !layer->text)
        return "a paragraph needs its words";
    if (layer->series.count != 0 && layer->series.count != x)
        return "colors must have one entry for each point";
    return NULL;
}

frm_status frm_figure_check(frm_context *ctx, const frm_figure *figure) {
    for (int i = 0; i < figure->layer_count; i++) {
        const frm_layer *layer = &figure->layers[i];
        const char *problem = problem_with(layer);
        if ((layer->kind == FRM_LAYER_PARAGRAPH) != frm_figure_is_prose(figure))
            problem = "a figure of paragraphs cannot have other layers";
        if (problem)
            return frm_fail(ctx, FRM_ERROR_SHAPE, "figure: layer %d (%zu x, %zu y): %s", i + 1,
                            layer->x.count, layer->y.count, problem);
    }
    return FRM_OK;
}
