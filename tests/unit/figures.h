/* Short ways to write the figures that the renderers are tested on. */
#ifndef FRM_TESTS_FIGURES_H
#define FRM_TESTS_FIGURES_H

#include "frm/figure.h"

#define NUMBERS(...)                                                                               \
    { (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double) }
/* Both axes go from 0 to 10. */
#define FIGURE(...)                                                                                \
    (frm_figure) {                                                                                 \
        .x = {.min = 0, .max = 10}, .y = {.min = 0, .max = 10},                                    \
        .layers = (const frm_layer[]){__VA_ARGS__},                                                \
        .layer_count = sizeof((frm_layer[]){__VA_ARGS__}) / sizeof(frm_layer)                      \
    }

#endif
