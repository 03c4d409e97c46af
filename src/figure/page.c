#include "figure/page.h"

#include "base/context.h"

#define PADDING 0.5       /* around a panel, and within a legend that covers the plot */
#define TICK_DEPTH 1.0    /* from an axis to its labels */
#define NAME_DEPTH 1.5    /* of an axis's name */
#define LEGEND_GAP 0.25   /* between that name and a legend below it */
#define USUAL_SIDES 6.0   /* the margins left and right, before they are known */
#define TICK_PITCH 2.3    /* the least distance between ticks */
#define SLANT 0.71        /* the sine of 45 degrees */
#define MOST_MARGINS 0.75 /* the share of a panel that is not its plot */
#define LEGEND_SHARE 0.35 /* of a panel, at most */

#define SMALL_PRINT 8.0 /* points: the least that journals like */
#define ROOMY_WIDTH 22.0
#define ROOMY_HEIGHT 14.0
#define LEAST_WIDTH 10.0
#define LEAST_HEIGHT 6.0

enum { MOST_TICKS = 9 };

static int rows_of(const frm_page *page, int count) {
    return FRM_MAX((count - 1) / page->columns + 1, 1);
}

static frm_page usual_page(int count, int columns, frm_page_use use) {
    static const frm_page alone = {1100, 740, .font_size = 13}, /* in pixels, for each panel */
        among_others = {860, 620, .font_size = 13}, moving = {680, 480, .font_size = 11};
    frm_page page = use == FRM_PAGE_MOVING ? moving : count > 1 ? among_others : alone;
    page.columns = FRM_MAX(columns ? FRM_MIN(columns, count) : (int)ceil(sqrt(count)), 1);
    page.width *= page.columns / FRM_SCREEN_DPI;
    page.height *= rows_of(&page, count) / FRM_SCREEN_DPI;
    return page;
}

static bool is_measure(double value) {
    return isfinite(value) && value >= 0;
}

frm_status frm_page_settle(frm_context *ctx, frm_page *page, int count, frm_page_use use) {
    if (!is_measure(page->width) || !is_measure(page->height) || !is_measure(page->dpi) ||
        !is_measure(page->font_size) || page->columns < 0)
        return frm_fail(ctx, FRM_ERROR_ARGUMENT,
                        "a page's measures must be finite, and not negative");
    frm_page usual = usual_page(count, page->columns, use);
    page->columns = usual.columns;
    if (page->width == 0)
        page->width = page->height > 0 ? page->height * usual.width / usual.height : usual.width;
    if (page->height == 0)
        page->height = page->width * usual.height / usual.width;
    if (page->dpi == 0)
        page->dpi = FRM_SCREEN_DPI;

    double panel_width = FRM_POINTS_PER_INCH * page->width / page->columns;
    double panel_height = FRM_POINTS_PER_INCH * page->height / rows_of(page, count);
    if (page->font_size == 0) { /* in proportion, but legible for as long as there is room */
        double proportion = fmin(page->width / usual.width, page->height / usual.height);
        double roomy = fmin(panel_width / ROOMY_WIDTH, panel_height / ROOMY_HEIGHT);
        page->font_size = fmax(usual.font_size * proportion, fmin(SMALL_PRINT, roomy));
    }
    double largest = fmin(panel_width / LEAST_WIDTH, panel_height / LEAST_HEIGHT);
    if (page->font_size > largest)
        return frm_fail(ctx, FRM_ERROR_ARGUMENT,
                        "a font of %g points leaves no room in a panel of %.0f by %.0f points; "
                        "make the picture larger, or the font at most %g",
                        page->font_size, panel_width, panel_height, floor(10 * largest) / 10);
    return FRM_OK;
}

static double width_of(frm_edges box) {
    return box.right - box.left;
}

static double height_of(frm_edges box) {
    return box.bottom - box.top;
}

static double widest_label(const frm_ticks *ticks) {
    double widest = 0;
    for (int i = 0; i < ticks->count; i++)
        widest = fmax(widest, frm_page_text_width(ticks->labels[i]));
    return widest;
}

static int ticks_along(double length, double pitch) {
    return (int)fmax(fmin(length / pitch, MOST_TICKS), 2);
}

static double name_depth(const frm_axis *axis) {
    return axis->label && *axis->label ? NAME_DEPTH : 0;
}

static bool legend_is_below(const frm_figure *figure) {
    return figure->legend == FRM_LEGEND_AUTO || figure->legend == FRM_LEGEND_BELOW;
}

static void fill_legend(frm_panel *panel) {
    frm_edges cell = panel->cell;
    if (legend_is_below(panel->figure))
        frm_page_legend_fill(&panel->legend, panel->figure, width_of(cell) - 2 * PADDING,
                             LEGEND_SHARE * height_of(cell));
    else
        frm_page_legend_fill(&panel->legend, panel->figure, 0, 2 * LEGEND_SHARE * height_of(cell));
}

/* The margins that the panel needs above and below, and on the right. */
static void measure_across(frm_panel *panel) {
    const frm_figure *figure = panel->figure;
    frm_page_legend *legend = &panel->legend;
    double beside = figure->legend == FRM_LEGEND_RIGHT ? legend->width : 0;
    double length = width_of(panel->cell) - USUAL_SIDES - beside;
    frm_axis_ticks(&figure->x, &panel->x, MOST_TICKS, &panel->x_ticks);
    double pitch = widest_label(&panel->x_ticks) + TICK_PITCH / 2;
    frm_axis_ticks(&figure->x, &panel->x, ticks_along(length, fmax(pitch, TICK_PITCH)),
                   &panel->x_ticks);
    double widest = widest_label(&panel->x_ticks);
    panel->slanted = figure->x.names && (widest + PADDING) * panel->x_ticks.count > length;

    double labels = TICK_DEPTH + fmax(panel->slanted ? SLANT * widest : 0, 1);
    panel->x_name_y = labels + NAME_DEPTH / 2;
    panel->margins.bottom = labels + name_depth(&figure->x) + PADDING;
    if (legend_is_below(figure))
        panel->margins.bottom += legend->count ? LEGEND_GAP + legend->height : 0;
    panel->margins.top = PADDING + panel->heading_lines.count * FRM_LINE_HEIGHT + PADDING;
    double overhang = figure->x.names ? PADDING : widest / 2;
    panel->margins.right = PADDING + fmax(overhang, beside + PADDING);
}

/* The margin on the left, once the plot's height is known. */
static void measure_up(frm_panel *panel) {
    const frm_axis *axis = &panel->figure->y;
    double length = height_of(panel->cell) - panel->margins.top - panel->margins.bottom;
    frm_axis_ticks(axis, &panel->y, ticks_along(length, FRM_LINE_HEIGHT + PADDING),
                   &panel->y_ticks);
    panel->margins.left = PADDING + name_depth(axis) + widest_label(&panel->y_ticks) + TICK_DEPTH;
    if (panel->slanted && panel->x_ticks.count > 0) /* the first name reaches to the left */
        panel->margins.left =
            fmax(panel->margins.left, SLANT * frm_page_text_width(panel->x_ticks.labels[0]));
}

static void widen(frm_edges *margins, frm_edges other, bool sides) {
    if (sides) {
        margins->left = fmax(margins->left, other.left);
        margins->right = fmax(margins->right, other.right);
    } else {
        margins->top = fmax(margins->top, other.top);
        margins->bottom = fmax(margins->bottom, other.bottom);
    }
}

/* Panels in a column share their `sides`, and those in a row their tops and bottoms. */
static void align(frm_layout *layout, bool sides) {
    int columns = layout->page.columns, total = layout->count * layout->frames;
    for (int pass = 0; pass < 2; pass++) { /* gather in the first of each, and then hand out */
        for (int i = 0; i < total; i++) {
            int place = i % layout->count;
            frm_panel *first = &layout->panels[sides ? place % columns : place - place % columns];
            widen(&first->margins, layout->panels[i].margins, sides);
            widen(&layout->panels[i].margins, first->margins, sides);
        }
    }
}

static void place_legend(frm_panel *panel) {
    frm_page_legend *legend = &panel->legend;
    frm_legend_place place = panel->figure->legend;
    frm_edges area = panel->area, cell = panel->cell;
    if (legend_is_below(panel->figure)) {
        double centred = (area.left + area.right - legend->width) / 2;
        legend->x = fmax(fmin(centred, cell.right - PADDING - legend->width), cell.left);
        legend->y = area.bottom + panel->x_name_y - NAME_DEPTH / 2 + name_depth(&panel->figure->x) +
                    LEGEND_GAP;
    } else if (place == FRM_LEGEND_RIGHT) {
        legend->x = area.right + PADDING;
        legend->y = area.top;
    } else {
        bool left = place == FRM_LEGEND_TOP_LEFT || place == FRM_LEGEND_BOTTOM_LEFT;
        bool top = place == FRM_LEGEND_TOP_LEFT || place == FRM_LEGEND_TOP_RIGHT;
        legend->x = left ? area.left + PADDING : area.right - 2 * PADDING - legend->width;
        legend->y = top ? area.top + PADDING : area.bottom - 2 * PADDING - legend->height;
        legend->inside = legend->count > 0;
    }
}

/* Margins that would leave no plot are cut, and their text then overlaps. */
static void place_parts(frm_panel *panel) {
    frm_edges cell = panel->cell, margins = panel->margins;
    double across = fmin(MOST_MARGINS * width_of(cell) / (margins.left + margins.right), 1);
    double down = fmin(MOST_MARGINS * height_of(cell) / (margins.top + margins.bottom), 1);
    panel->area =
        (frm_edges){cell.left + across * margins.left, cell.right - across * margins.right,
                    cell.top + down * margins.top, cell.bottom - down * margins.bottom};
    panel->y_name_x = cell.left + PADDING + NAME_DEPTH / 3;
    place_legend(panel);
    panel->x_name_y += panel->area.bottom;
}

static double title_depth(const frm_layout *layout) {
    int lines = 0;
    for (int i = 0; i < layout->frames; i++)
        if (layout->titles[i])
            lines = FRM_MAX(lines,
                            frm_page_wrap(layout->titles[i], layout->width / FRM_TITLE_SIZE).count);
    return lines ? PADDING + lines * FRM_TITLE_SIZE * FRM_LINE_HEIGHT : 0;
}

static frm_edges cell_of(const frm_layout *layout, double top, int place) {
    int column = place % layout->page.columns, row = place / layout->page.columns;
    double width = layout->width / layout->page.columns;
    double height = (layout->height - top) / rows_of(&layout->page, layout->count);
    return (frm_edges){column * width, (column + 1) * width, top + row * height,
                       top + (row + 1) * height};
}

frm_status frm_layout_arrange(frm_context *ctx, frm_layout *layout, const frm_figure *figures) {
    int total = layout->count * layout->frames;
    layout->width = layout->page.width * FRM_POINTS_PER_INCH / layout->page.font_size;
    layout->height = layout->page.height * FRM_POINTS_PER_INCH / layout->page.font_size;
    layout->panels = frm_allocate_zeroed(ctx, (size_t)total + 1, sizeof *layout->panels);
    if (!layout->panels)
        return FRM_ERROR_MEMORY;
    double top = fmin(title_depth(layout), layout->height / 2);
    for (int i = 0; i < total; i++) {
        frm_panel *panel = &layout->panels[i];
        panel->figure = &figures[i];
        panel->cell = cell_of(layout, top, i % layout->count);
        frm_figure_scales(panel->figure, &panel->x, &panel->y);
        panel->heading.ctx = ctx;
        frm_figure_heading(&panel->heading, panel->figure, true);
        if (panel->heading.failed)
            return FRM_ERROR_MEMORY;
        panel->heading_lines =
            frm_page_wrap(frm_buffer_text(&panel->heading), width_of(panel->cell) - 2 * PADDING);
        fill_legend(panel);
        measure_across(panel);
    }
    align(layout, false);
    for (int i = 0; i < total; i++)
        measure_up(&layout->panels[i]);
    align(layout, true);
    for (int i = 0; i < total; i++)
        place_parts(&layout->panels[i]);
    return FRM_OK;
}

void frm_layout_free(frm_layout *layout) {
    for (int i = 0; layout->panels && i < layout->count * layout->frames; i++)
        frm_buffer_free(&layout->panels[i].heading);
    frm_free(layout->panels);
    layout->panels = NULL;
}
