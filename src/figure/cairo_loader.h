/* Cairo, loaded when the first picture is drawn. Linking it, with the twenty libraries that it
 * needs, would add several milliseconds to every command. */
#ifndef FRM_FIGURE_CAIRO_LOADER_H
#define FRM_FIGURE_CAIRO_LOADER_H

#include "frm/context.h"

#include <cairo.h>

/* clang-format off */
#define FRM_CAIRO_FUNCTIONS(X)                                                                     \
    X(create) X(destroy) X(status) X(status_to_string) X(surface_destroy)                          \
    X(image_surface_create) X(image_surface_create_for_data) X(image_surface_get_width)            \
    X(image_surface_get_height) X(image_surface_get_stride) X(image_surface_get_data)              \
    X(image_surface_get_format) X(image_surface_create_from_png_stream) X(surface_status)          \
    X(new_path) X(move_to) X(line_to) X(arc) X(rectangle) X(close_path)                            \
    X(set_source_rgba) X(set_line_width) X(set_line_cap) X(set_line_join) X(set_dash)              \
    X(stroke) X(stroke_preserve) X(fill) X(mask_surface)                                           \
    X(font_options_create) X(font_options_destroy) X(font_options_set_antialias)                   \
    X(font_options_set_hint_style) X(set_font_options) X(select_font_face) X(set_font_size)        \
    X(text_extents) X(show_text)
/* clang-format on */

#define FRM_CAIRO_MEMBER(name) __typeof__(cairo_##name) *(name);
typedef struct {
    FRM_CAIRO_FUNCTIONS(FRM_CAIRO_MEMBER)
} frm_cairo_functions;

/* frm_cairo.fill is cairo_fill, once frm_load_cairo has succeeded. */
extern frm_cairo_functions frm_cairo;
frm_status frm_load_cairo(frm_context *ctx);

#endif
