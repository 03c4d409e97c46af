/* The pixel renderer: the frame around a plot, and its layers on an easel. */
#include "frm/picture.h"

#include "base/context.h"
#include "figure/easel.h"
#include "figure/frame.h"
#include "figure/prose.h"
#include "figure/style.h"

#define SMALLEST_FONT 4.0
#define LARGEST_FONT 400.0
#define WIDEST_SAMPLE 2.5
#define PANEL_OPACITY 0.85
#define FONT_PER_HAIRLINE 13.0
/* How much of the foreground each part of the frame has. */
#define GRID_STRENGTH 0.11
#define AXIS_STRENGTH 0.5
#define LABEL_STRENGTH 0.8
#define DIM_STRENGTH 0.55

uint32_t frm_picture_color(const frm_picture_style *style, frm_color color) {
    if (color & FRM_COLOR_RGB)
        return frm_color_rgb(color);
    if (color == FRM_COLOR_TEXT)
        return style->foreground;
    if (color == FRM_COLOR_DIM)
        return frm_blend(style->background, style->foreground, DIM_STRENGTH);
    return frm_is_dark(style->background) ? frm_color_styles[color].on_dark : frm_color_rgb(color);
}

static uint32_t muted(const frm_easel *easel, double strength) {
    return frm_blend(easel->style.background, easel->style.foreground, strength);
}

static void fill(const frm_easel *easel, frm_box box, uint32_t rgb) {
    frm_easel_use(easel, rgb, 1);
    frm_cairo.rectangle(easel->cairo, box.x, box.y, box.width, box.height);
    frm_cairo.fill(easel->cairo);
}

static void draw_axes(const frm_easel *easel, const frm_frame *frame, const frm_figure *figure) {
    frm_box area = frame->area;
    int hair = FRM_MAX((int)easel->unit, 1), tick = (int)(3 * easel->unit);
    int bottom = area.y + area.height;
    uint32_t grid = muted(easel, GRID_STRENGTH), axis = muted(easel, AXIS_STRENGTH);
    uint32_t label = muted(easel, easel->style.bold ? 1 : LABEL_STRENGTH);
    for (int i = 0; i < frame->x.ticks.count; i++)
        frm_easel_text(easel, frame->x.labels[i], frame->x.ticks.labels[i], label, false);
    for (int i = 0; i < frame->y.ticks.count; i++)
        frm_easel_text(easel, frame->y.labels[i], frame->y.ticks.labels[i], label, false);
    for (int i = 0; frame->x.ruled && i < frame->x.ticks.count; i++) {
        fill(easel, (frm_box){frame->x.places[i], area.y, hair, area.height}, grid);
        fill(easel, (frm_box){frame->x.places[i], bottom, hair, hair + tick}, axis);
    }
    for (int i = 0; frame->y.ruled && i < frame->y.ticks.count; i++) {
        fill(easel, (frm_box){area.x, frame->y.places[i], area.width, hair}, grid);
        fill(easel, (frm_box){area.x - hair - tick, frame->y.places[i], tick, hair}, axis);
    }
    if (frame->x.ruled)
        fill(easel, (frm_box){area.x - hair, bottom, area.width + hair, hair}, axis);
    if (frame->y.ruled)
        fill(easel, (frm_box){area.x - hair, area.y, hair, area.height}, axis);
    frm_easel_text(easel, frame->x.name, figure->x.label, easel->style.foreground, false);
    frm_easel_text(easel, frame->y.name, figure->y.label, easel->style.foreground, false);
}

/* A small layer in the same style, drawn like any other. */
static frm_status draw_sample(frm_easel *easel, frm_box box, const frm_layer *layer) {
    static const double ends[] = {0, 1}, low[] = {0.2, 0.2}, high[] = {0.8, 0.8};
    static const double middle[] = {0.5, 0.5};
    const frm_scale whole = {0, 1};
    frm_easel_aim(easel, box, &whole, &whole);
    frm_surface *surface = &easel->surface;
    frm_layer sample = {FRM_LAYER_LINE,
                        {ends, 2},
                        {middle, 2},
                        .color = layer->color,
                        .dashed = layer->dashed,
                        .background = layer->background,
                        .dash = layer->dash,
                        .width = fmin(layer->width, WIDEST_SAMPLE)};
    frm_status status = FRM_OK;
    if (layer->kind == FRM_LAYER_BARS || layer->kind == FRM_LAYER_IMAGE) {
        frm_box block = {box.width / 4, box.height / 5, box.width / 2, box.height * 3 / 5};
        surface->shade(surface, block, layer->color, FRM_BAR_OPACITY);
    } else if (layer->kind == FRM_LAYER_BAND || layer->filled) {
        sample.kind = FRM_LAYER_BAND;
        sample.y.values = low;
        sample.z = (frm_numbers){high, 2};
        status = frm_draw_layer(surface, &sample, 0);
    } else if (layer->kind != FRM_LAYER_POINTS) {
        status = frm_draw_layer(surface, &sample, 0);
    }
    frm_marker marker = layer->kind == FRM_LAYER_POINTS ? frm_points_marker(layer) : layer->marker;
    if (marker != FRM_MARKER_NONE)
        surface->marker(surface, (frm_point){0.5, 0.5}, marker, layer->color, &sample);
    return status;
}

static frm_status draw_legend(frm_easel *easel, const frm_legend *legend, const frm_figure *figure,
                              const frm_lettering *lettering) {
    frm_box panel = legend->panel;
    frm_easel_use(easel, easel->style.background, PANEL_OPACITY);
    frm_cairo.rectangle(easel->cairo, panel.x, panel.y, panel.width, panel.height);
    frm_cairo.fill(easel->cairo);
    frm_status status = FRM_OK;
    for (int i = 0; i < legend->count && !status; i++) {
        const frm_layer *layer = &figure->layers[legend->layers[i]];
        frm_box sample = legend->boxes[i], label = legend->boxes[i];
        sample.width = lettering->sample - lettering->letter * 2 / 3;
        label.x += lettering->sample;
        label.width -= lettering->sample;
        status = draw_sample(easel, sample, layer);
        frm_easel_text(easel, label, layer->label, frm_picture_color(&easel->style, layer->color),
                       false);
    }
    return status;
}

/* Takes its row from the top of `box`. */
static frm_status draw_title(frm_easel *easel, frm_box *box, const frm_figure *figure, int line) {
    frm_buffer heading = {.ctx = easel->surface.ctx};
    frm_figure_heading(&heading, figure, true);
    if (heading.length > 0) {
        frm_easel_font(easel, 1, true);
        frm_easel_text(easel, (frm_box){box->x, box->y, box->width, line},
                       frm_buffer_text(&heading), easel->style.foreground, false);
        frm_easel_font(easel, 1, easel->style.bold);
        box->y += line;
        box->height -= line;
    }
    bool failed = heading.failed;
    frm_buffer_free(&heading);
    return failed ? FRM_ERROR_MEMORY : FRM_OK;
}

static frm_picture_axis axis_between(int start, int end, const frm_scale *scale) {
    return (frm_picture_axis){start, end, scale->min, scale->max, scale->log};
}

typedef struct {
    frm_easel *easel;
    frm_box first_line;
} prose_page;

static double line_width(void *user, const char *text) {
    const prose_page *page = user;
    return frm_easel_text_width(page->easel, text);
}

static void write_line(void *user, int row, const char *text, frm_color color) {
    const prose_page *page = user;
    frm_box box = page->first_line;
    box.y += row * box.height;
    frm_easel_text(page->easel, box, text, frm_picture_color(&page->easel->style, color), false);
}

static void draw_prose(frm_easel *easel, frm_box box, const frm_figure *figure, int line) {
    const frm_scale whole = {0, 1};
    easel->picture->x = axis_between(box.x, box.x + box.width, &whole);
    easel->picture->y = axis_between(box.y + box.height, box.y, &whole);
    prose_page page = {easel, {box.x, box.y, box.width, line}};
    frm_write_prose(
        figure, &(frm_column){box.width, box.height / line, false, line_width, write_line, &page});
}

static frm_status draw_figure(frm_easel *easel, const frm_figure *figure) {
    frm_picture *picture = easel->picture;
    double font = easel->style.font_size;
    frm_easel_font(easel, 1, easel->style.bold);
    frm_lettering lettering = {.line = (int)lround(1.3 * font),
                               .letter = (int)lround(0.6 * font),
                               .sample = (int)lround(1.9 * font),
                               .width_of = frm_easel_text_width,
                               .user = easel};
    int margin = lettering.letter / 2;
    frm_box box = {margin, 0, picture->width - 2 * margin, picture->height};
    frm_status status = FRM_OK;
    if (easel->style.titled)
        status = draw_title(easel, &box, figure, lettering.line);
    if (frm_figure_is_prose(figure)) {
        draw_prose(easel, box, figure, lettering.line);
        return status;
    }

    frm_frame frame;
    frm_frame_lay_out(&frame, figure, box, &lettering);
    frm_box area = frame.area;
    picture->x = axis_between(area.x, area.x + area.width, &frame.x.scale);
    picture->y = axis_between(area.y + area.height, area.y, &frame.y.scale);
    if (area.width == 0)
        return status;
    draw_axes(easel, &frame, figure);
    frm_easel_aim(easel, area, &frame.x.scale, &frame.y.scale);
    if (!status)
        status = frm_draw_layers(&easel->surface, figure, false);
    return status ? status : draw_legend(easel, &frame.legend, figure, &lettering);
}

static frm_status resize(frm_context *ctx, frm_picture *picture, const frm_picture_style *style) {
    if (style->width < 1 || style->height < 1 || style->width > FRM_LARGEST_PICTURE ||
        style->height > FRM_LARGEST_PICTURE)
        return frm_fail(ctx, FRM_ERROR_ARGUMENT,
                        "a picture is from 1 by 1 to %d by %d pixels, not %d by %d",
                        FRM_LARGEST_PICTURE, FRM_LARGEST_PICTURE, style->width, style->height);
    if (style->width == picture->width && style->height == picture->height)
        return FRM_OK;
    size_t count = (size_t)style->width * (size_t)style->height;
    uint32_t *pixels = frm_reallocate(ctx, picture->pixels, count, sizeof *pixels);
    if (!pixels)
        return FRM_ERROR_MEMORY;
    *picture = (frm_picture){style->width, style->height, pixels};
    return FRM_OK;
}

frm_status frm_picture_draw(frm_context *ctx, frm_picture *picture, const frm_figure *figure,
                            frm_picture_style style) {
    if (!(style.font_size >= SMALLEST_FONT && style.font_size <= LARGEST_FONT))
        return frm_fail(ctx, FRM_ERROR_ARGUMENT, "a picture's font is %g to %g pixels, not %g",
                        SMALLEST_FONT, LARGEST_FONT, style.font_size);
    frm_status status = frm_load_cairo(ctx);
    if (!status)
        status = resize(ctx, picture, &style);
    if (status)
        return status;
    cairo_surface_t *target = frm_cairo.image_surface_create_for_data(
        (unsigned char *)picture->pixels, CAIRO_FORMAT_RGB24, style.width, style.height,
        style.width * (int)sizeof *picture->pixels);
    frm_easel easel = {.surface.ctx = ctx,
                       .cairo = frm_cairo.create(target),
                       .picture = picture,
                       .style = style,
                       .unit = style.font_size / FONT_PER_HAIRLINE * (style.bold ? 1.3 : 1)};
    frm_cairo.set_line_cap(easel.cairo, CAIRO_LINE_CAP_ROUND);
    frm_cairo.set_line_join(easel.cairo, CAIRO_LINE_JOIN_ROUND);
    fill(&easel, (frm_box){0, 0, style.width, style.height}, style.background);
    status = draw_figure(&easel, figure);
    cairo_status_t trouble = frm_cairo.status(easel.cairo);
    frm_cairo.surface_destroy(easel.stamp);
    frm_cairo.destroy(easel.cairo);
    frm_cairo.surface_destroy(target);
    if (trouble && !status)
        return frm_fail(ctx, FRM_ERROR_MEMORY, "Cairo could not draw the figure: %s",
                        frm_cairo.status_to_string(trouble));
    return status;
}

void frm_picture_free(frm_picture *picture) {
    frm_free(picture->pixels);
    *picture = (frm_picture){0};
}

double frm_picture_value(const frm_picture_axis *axis, double pixel) {
    frm_scale scale = {axis->min, axis->max, axis->log};
    return frm_scale_value(&scale, (pixel - axis->start) / (axis->end - axis->start));
}

double frm_picture_pixel(const frm_picture_axis *axis, double value) {
    frm_scale scale = {axis->min, axis->max, axis->log};
    return axis->start + frm_scale_fraction(&scale, value) * (axis->end - axis->start);
}
