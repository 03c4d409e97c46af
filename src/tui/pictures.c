#include "tui/pictures.h"

#include "tui/pace.h"
#include "tui/signals.h"
#include "tui/studio.h"
#include "tui/terminal.h"

#include <math.h>

enum { WHITE = 0xFFFFFF, BLACK = 0 };
enum { WIDEST_STRIP = 256 }; /* pixels: a key may have to wait for one strip */
#define ROOM_SECONDS 0.005   /* between looks at a terminal that does not answer */

struct frm_pictures {
    frm_probe *probe;
    int terminal;
    frm_pace pace;
    frm_display display;
    frm_studio *studio; /* NULL until the terminal is known to show pictures */
    enum { IDLE, DRAWING, SENDING } stage;
    bool ready;    /* the studio has drawn once; until then the panes hold characters */
    bool failed;   /* it could not, and is not asked again before a repaint */
    bool outdated; /* the strips have changed since the last order */
    bool warned;
    size_t next_strip; /* to send */
    long view;
    const frm_view *lent; /* to the studio, or NULL */
    frm_view *retired;    /* the same, once it is ours to free */
    frm_subject ordered[FRM_MOST_PANES];
    int ordered_count;
    struct {
        frm_box box, plot; /* in cells, and in pixels from its corner */
    } drawn[FRM_MOST_PANES];
    frm_buffer strips;    /* those on the canvas */
    frm_buffer leftovers; /* kitty's images from strips that are gone */
};

frm_pictures *frm_pictures_start(frm_context *ctx, frm_probe *probe, int terminal) {
    frm_pictures *pictures = frm_allocate_zeroed(ctx, 1, sizeof *pictures);
    if (!pictures)
        return NULL;
    pictures->probe = probe;
    pictures->terminal = terminal;
    pictures->display.graphics = FRM_GRAPHICS_TEXT;
    pictures->strips.ctx = pictures->leftovers.ctx = ctx;
    frm_terminal_expect_answers();
    frm_terminal_ask(frm_probe_questions(probe));
    return pictures;
}

void frm_pictures_stop(frm_pictures *pictures) {
    if (!pictures)
        return;
    if (pictures->studio)
        frm_studio_stop(pictures->studio);
    frm_view_free(pictures->retired);
    frm_buffer_free(&pictures->strips);
    frm_buffer_free(&pictures->leftovers);
    frm_free(pictures);
}

void frm_pictures_retire(frm_pictures *pictures, frm_view *view) {
    if (pictures)
        pictures->view++;
    if (pictures && view == pictures->lent)
        pictures->retired = view;
    else
        frm_view_free(view);
}

static void give_up(frm_pictures *pictures, frm_explorer *explorer, const char *problem) {
    frm_buffer message = {.ctx = explorer->ctx};
    frm_buffer_print(&message, "the panes are drawn in characters: %s", problem);
    frm_console_say(&explorer->console, FRM_COLOR_ERROR, frm_buffer_text(&message));
    frm_buffer_free(&message);
    pictures->failed = true;
    pictures->ready = false;
    pictures->stage = IDLE;
}

static void collect_order(frm_pictures *pictures, frm_explorer *explorer) {
    const frm_order *order = frm_studio_order(pictures->studio);
    frm_view_free(pictures->retired);
    pictures->lent = pictures->retired = NULL;
    if (order->problem) {
        give_up(pictures, explorer, order->problem);
        return;
    }
    for (int slot = 0; slot < order->count; slot++) {
        const frm_picture_axis *x = &order->x[slot], *y = &order->y[slot];
        int pane = order->subjects[slot].pane;
        pictures->drawn[pane].box = order->subjects[slot].box;
        pictures->drawn[pane].plot =
            (frm_box){x->start, y->end, x->end - x->start, y->start - y->end};
    }
    pictures->ready = true;
    pictures->stage = SENDING;
    pictures->next_strip = 0;
}

/* A repaint clears the screen. The font or the colours may have changed too, so we ask again. */
static void start_afresh(frm_pictures *pictures) {
    frm_buffer_free(&pictures->strips);
    frm_buffer_free(&pictures->leftovers);
    pictures->outdated = true;
    pictures->failed = false;
    if (pictures->probe->answered && pictures->display.graphics != FRM_GRAPHICS_TEXT)
        frm_terminal_ask(frm_probe_questions(pictures->probe));
}

/* xterm remembers only its last 16 sixels, and loses the others while its window is out of sight.
 */
static void send_again_on_return(frm_pictures *pictures) {
    frm_terminal_watch_focus();
    if (!pictures->probe->refocused)
        return;
    pictures->probe->refocused = false;
    pictures->outdated = true;
    for (size_t i = 0; i < frm_strip_count(&pictures->strips); i++)
        frm_strips(&pictures->strips)[i].hash = 0;
}

static void warn_if_forced(frm_pictures *pictures, frm_explorer *explorer) {
    bool kitty = pictures->display.graphics == FRM_GRAPHICS_KITTY;
    if (pictures->warned || (kitty ? pictures->probe->kitty : pictures->probe->sixel))
        return;
    pictures->warned = true;
    frm_console_say(&explorer->console, FRM_COLOR_DIM,
                    "This terminal does not say that it shows such pictures. If the panes are "
                    "empty, start with --graphics text.");
}

void frm_pictures_prepare(frm_pictures *pictures, frm_explorer *explorer) {
    if (!pictures)
        return;
    frm_display display = frm_probe_display(pictures->probe, pictures->terminal);
    if (pictures->probe->knows_background) /* for the tints of plots in characters */
        explorer->canvas.backdrop = FRM_COLOR_RGB | display.background;
    if (explorer->view->contrast) {
        display.background = WHITE;
        display.foreground = BLACK;
        display.bold = true;
    }
    if (explorer->repaint)
        start_afresh(pictures);
    pictures->outdated |= !frm_same_display(&display, &pictures->display);
    pictures->display = display;
    if (pictures->stage == DRAWING && frm_studio_is_done(pictures->studio))
        collect_order(pictures, explorer);
    if (display.graphics == FRM_GRAPHICS_TEXT) {
        pictures->ready = false;
        return;
    }
    warn_if_forced(pictures, explorer);
    if (display.graphics == FRM_GRAPHICS_KITTY)
        frm_terminal_set_eraser(FRM_KITTY_ERASE_ALL);
    else
        send_again_on_return(pictures);
    if (pictures->studio || pictures->failed)
        return;
    pictures->studio = frm_studio_start(frm_signals_wake);
    if (!pictures->studio)
        give_up(pictures, explorer, "no thread can be started for pictures");
}

static bool can_be_pictured(const frm_placed_pane *placed) {
    return placed->pane >= 0 && placed->pane < FRM_MOST_PANES && placed->inside.width > 0 &&
           placed->inside.height > 0;
}

bool frm_pictures_place(frm_explorer *explorer, frm_placed_pane *placed) {
    const frm_pictures *pictures = explorer->pictures;
    if (!pictures || !pictures->ready || !can_be_pictured(placed))
        return false;
    frm_box inside = placed->inside, plot = pictures->drawn[placed->pane].plot;
    double width = pictures->display.cell_width, height = pictures->display.cell_height;
    frm_edges edges = {inside.x + plot.x / width, inside.y + plot.y / height, plot.width / width,
                       plot.height / height};
    if (!frm_same_box(inside, pictures->drawn[placed->pane].box)) /* until it is drawn there */
        edges = frm_edges_of(inside);
    int left = (int)lround(edges.x), top = (int)lround(edges.y);
    placed->plot.edges = edges;
    placed->plot.area = (frm_box){left, top, (int)lround(edges.x + edges.width) - left,
                                  (int)lround(edges.y + edges.height) - top};
    frm_figure_scales(&explorer->view->panes[placed->pane], &placed->plot.x, &placed->plot.y);
    frm_canvas_fill(&explorer->canvas, inside, FRM_PICTURE_CELL, (frm_ink){0});
    return true;
}

static int list_subjects(const frm_pictures *pictures, const frm_explorer *explorer,
                         frm_subject *subjects) {
    int count = 0;
    for (int i = 0; i < explorer->placed_count && count < FRM_MOST_PANES; i++) {
        const frm_placed_pane *placed = &explorer->placed[i];
        bool has_cursor =
            explorer->mode == FRM_MODE_READER && explorer->reader.pane == placed->pane;
        if (can_be_pictured(placed))
            subjects[count++] = (frm_subject){pictures->view, placed->pane, placed->inside,
                                              has_cursor ? explorer->reader.x : -1,
                                              has_cursor ? explorer->reader.y : -1};
    }
    return count;
}

/* Whatever was drawn over a pane, such as the list of keys, has taken the marks from its cells. */
static void list_strips(frm_buffer *list, const frm_canvas *canvas, frm_box box, int slot,
                        int widest) {
    for (int y = box.y; y < box.y + box.height; y++) {
        frm_strip strip = {.y = y, .slot = slot};
        for (int x = box.x; x <= box.x + box.width; x++) {
            const frm_glyph *cell = x < box.x + box.width ? frm_canvas_cell(canvas, x, y) : NULL;
            bool marked = cell && cell->code == FRM_PICTURE_CELL;
            if (strip.width > 0 && (!marked || strip.width == widest)) {
                frm_buffer_append(list, &strip, sizeof strip);
                strip.width = 0;
            }
            if (marked && strip.width++ == 0)
                strip.x = x;
        }
    }
}

/* Strips that have kept their cells keep their pixels. Returns whether any has moved. */
static bool adopt_strips(frm_pictures *pictures, frm_buffer *list) {
    size_t old_count = frm_strip_count(&pictures->strips), count = frm_strip_count(list);
    frm_strip *strips = frm_strips(list);
    bool moved = count != old_count;
    for (size_t i = 0; i < old_count; i++) {
        const frm_strip *old = &frm_strips(&pictures->strips)[i];
        size_t at = 0;
        while (at < count &&
               (strips[at].x != old->x || strips[at].y != old->y || strips[at].width != old->width))
            at++;
        moved |= at != i || at == count;
        if (at < count) {
            strips[at].hash = old->hash;
            strips[at].id = old->id;
        } else if (old->id) {
            frm_buffer_append(&pictures->leftovers, old, sizeof *old);
        }
    }
    frm_buffer_free(&pictures->strips);
    pictures->strips = *list;
    return moved;
}

/* Shows a leftover wherever a strip still lacks its pixels, and returns whether any does. */
static bool fill_gaps(const frm_pictures *pictures, const frm_strip *leftover, frm_buffer *out) {
    bool needed = false;
    frm_kitty_hide(out, leftover->id);
    for (size_t i = 0; i < frm_strip_count(&pictures->strips); i++) {
        const frm_strip *strip = &frm_strips(&pictures->strips)[i];
        int left = FRM_MAX(strip->x, leftover->x);
        int right = FRM_MIN(strip->x + strip->width, leftover->x + leftover->width);
        if (strip->hash || strip->y != leftover->y || left >= right)
            continue;
        frm_move_cursor(out, left, strip->y);
        frm_kitty_show_part(out, leftover->id, left - leftover->x, right - left,
                            pictures->display.cell_width);
        needed = true;
    }
    return needed;
}

/* Text erases the sixels in its cells, but lies hidden below kitty's images. So once strips have
 * moved, their old images are cut to make room for it, and go when their successors have come. */
static void tidy_leftovers(frm_pictures *pictures, frm_buffer *batch, bool moved) {
    frm_strip *leftovers = frm_strips(&pictures->leftovers);
    size_t kept = 0;
    for (size_t i = 0; i < frm_strip_count(&pictures->leftovers); i++) {
        size_t before = batch->length;
        bool needed = fill_gaps(pictures, &leftovers[i], batch);
        if (!needed || !moved)
            frm_buffer_truncate(batch, before);
        if (needed)
            leftovers[kept++] = leftovers[i];
        else
            frm_kitty_erase(batch, leftovers[i].id);
    }
    frm_buffer_truncate(&pictures->leftovers, kept * sizeof *leftovers);
}

/* Adds the order's next strips, as many as are allowed but at least one. */
static void add_strips(frm_pictures *pictures, frm_buffer *batch, size_t allowed) {
    const frm_order *order = frm_studio_order(pictures->studio);
    for (; pictures->next_strip < frm_strip_count(&order->strips); pictures->next_strip++) {
        const frm_strip *strip = &frm_strips(&order->strips)[pictures->next_strip];
        size_t length = strip->end - strip->start;
        if (length == 0)
            continue;
        if (allowed == 0 || (batch->length > 0 && batch->length + length > allowed))
            return;
        frm_buffer_append(batch, order->bytes.data + strip->start, length);
        frm_strips(&pictures->strips)[pictures->next_strip] = *strip;
    }
    pictures->stage = IDLE;
}

static void send_batch(frm_pictures *pictures, bool moved) {
    frm_buffer batch = {.ctx = pictures->strips.ctx};
    if (pictures->stage == SENDING)
        add_strips(pictures, &batch, frm_pace_allowance(&pictures->pace, pictures->probe));
    bool has_pixels = batch.length > 0;
    tidy_leftovers(pictures, &batch, moved);
    if (has_pixels)
        frm_pace_send(&pictures->pace, pictures->probe, &batch);
    else if (batch.length > 0)
        frm_terminal_paint(&batch);
    frm_buffer_free(&batch);
}

static void order_if_changed(frm_pictures *pictures, const frm_view *view,
                             const frm_subject *subjects, int count) {
    bool changed = pictures->outdated || count != pictures->ordered_count;
    for (int slot = 0; slot < count; slot++)
        changed = changed || !frm_same_subject(&subjects[slot], &pictures->ordered[slot]);
    if (!changed || count == 0)
        return;
    frm_order *order = frm_studio_order(pictures->studio);
    order->display = pictures->display;
    order->count = pictures->ordered_count = count;
    for (int slot = 0; slot < count; slot++) {
        order->subjects[slot] = pictures->ordered[slot] = subjects[slot];
        order->figures[slot] = view->panes[subjects[slot].pane];
    }
    frm_buffer_truncate(&order->strips, 0);
    frm_buffer_append(&order->strips, frm_buffer_text(&pictures->strips), pictures->strips.length);
    pictures->lent = view;
    pictures->outdated = false;
    pictures->stage = DRAWING;
    frm_studio_submit(pictures->studio);
}

void frm_pictures_show(frm_pictures *pictures, const frm_explorer *explorer) {
    if (!pictures || !pictures->studio)
        return;
    frm_subject subjects[FRM_MOST_PANES];
    int count = list_subjects(pictures, explorer, subjects);
    frm_buffer strips = {.ctx = explorer->ctx};
    for (int slot = 0; slot < count; slot++)
        list_strips(&strips, &explorer->canvas, subjects[slot].box, slot,
                    WIDEST_STRIP / pictures->display.cell_width);
    bool moved = adopt_strips(pictures, &strips);
    pictures->outdated |= moved;
    if (pictures->outdated && pictures->stage == SENDING)
        pictures->stage = IDLE;
    send_batch(pictures, moved);
    /* Only now, so the frames that came meanwhile are dropped. */
    if (pictures->stage == IDLE && !pictures->failed &&
        pictures->display.graphics != FRM_GRAPHICS_TEXT)
        order_if_changed(pictures, explorer->view, subjects, count);
}

double frm_pictures_patience(const frm_pictures *pictures) {
    if (!pictures)
        return INFINITY;
    double seconds_left = frm_probe_seconds_left(pictures->probe);
    if (pictures->stage == SENDING)
        return fmax(seconds_left, ROOM_SECONDS);
    return seconds_left > 0 && !pictures->probe->answered ? seconds_left : INFINITY;
}
