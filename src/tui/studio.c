#include "tui/studio.h"

#include "base/platform.h"
#include "figure/style.h"
#include "tui/encode.h"

#include <pthread.h>

#define CURSOR_LINE_OPACITY 0.45

struct frm_studio {
    frm_context *ctx; /* its own, which Ctrl-C does not cancel */
    void (*wake)(void);
    pthread_t thread;
    pthread_mutex_t lock; /* guards the next two */
    bool busy, stopping;
    pthread_cond_t changed;
    frm_order order;
    /* The rest is the thread's: the last pictures, and what they were drawn from. */
    frm_display display;
    frm_palette *palette;
    frm_subject subjects[FRM_MOST_PANES];
    frm_picture pictures[FRM_MOST_PANES];
    uint32_t last_id;
};

bool frm_same_subject(const frm_subject *first, const frm_subject *second) {
    return first->view == second->view && first->pane == second->pane &&
           frm_same_box(first->box, second->box) && first->cursor_x == second->cursor_x &&
           first->cursor_y == second->cursor_y;
}

static void tint(frm_picture *picture, frm_box box, uint32_t rgb, double opacity) {
    for (int y = FRM_MAX(box.y, 0); y < FRM_MIN(box.y + box.height, picture->height); y++) {
        uint32_t *row = picture->pixels + (size_t)y * (size_t)picture->width;
        for (int x = FRM_MAX(box.x, 0); x < FRM_MIN(box.x + box.width, picture->width); x++)
            row[x] = frm_blend(row[x], rgb, opacity);
    }
}

/* An upright line, at which the heights are read, and a cross. */
static void draw_cursor(frm_picture *picture, const frm_subject *subject,
                        const frm_display *display) {
    const frm_picture_axis *across = &picture->x, *up = &picture->y;
    int x = across->start + (int)(subject->cursor_x * (across->end - across->start));
    int y = up->start + (int)(subject->cursor_y * (up->end - up->start));
    int arm = display->cell_height / 2, edge = FRM_MAX(display->cell_height / 16, 1);
    uint32_t ink = display->foreground;
    tint(picture, (frm_box){x, up->end, 1, up->start - up->end}, ink, CURSOR_LINE_OPACITY);
    tint(picture, (frm_box){x - arm, y - edge, 2 * arm + 1, 2 * edge + 1}, ink, 1);
    tint(picture, (frm_box){x - edge, y - arm, 2 * edge + 1, 2 * arm + 1}, ink, 1);
}

static frm_status draw_subject(frm_studio *studio, int slot) {
    frm_order *order = &studio->order;
    const frm_subject *subject = &order->subjects[slot];
    frm_picture *picture = &studio->pictures[slot];
    if (!picture->pixels || !frm_same_subject(subject, &studio->subjects[slot])) {
        frm_picture_style style =
            frm_display_style(&order->display, subject->box.width, subject->box.height);
        frm_status status = frm_picture_draw(studio->ctx, picture, &order->figures[slot], style);
        if (status)
            return status;
        if (subject->cursor_x >= 0)
            draw_cursor(picture, subject, &order->display);
        studio->subjects[slot] = *subject;
    }
    order->x[slot] = picture->x;
    order->y[slot] = picture->y;
    return FRM_OK;
}

/* Never 0. */
static uint64_t hash_of(frm_patch patch) {
    uint64_t hash = 0;
    for (int y = 0; y < patch.height; y++) {
        const uint32_t *row = frm_patch_row(patch, y);
        for (int x = 0; x < patch.width; x++)
            hash = (hash ^ hash >> 32 ^ (row[x] | 1U << 31)) * 0x9E3779B97F4A7C15U;
    }
    return hash | 1;
}

static void encode_if_changed(frm_studio *studio, frm_strip *strip) {
    frm_order *order = &studio->order;
    frm_box pane = order->subjects[strip->slot].box;
    frm_box cells = {strip->x - pane.x, strip->y - pane.y, strip->width, 1};
    frm_patch patch = frm_display_patch(&order->display, &studio->pictures[strip->slot], cells);
    uint64_t hash = hash_of(patch);
    strip->start = strip->end = order->bytes.length;
    if (hash == strip->hash)
        return;
    strip->hash = hash;
    frm_move_cursor(&order->bytes, strip->x, strip->y);
    if (order->display.graphics == FRM_GRAPHICS_SIXEL) {
        frm_sixel_show(&order->bytes, patch, studio->palette);
    } else { /* the old image goes only once the new one covers it, so nothing flickers */
        studio->last_id = studio->last_id % INT32_MAX + 1;
        frm_kitty_show(&order->bytes, patch, strip->width, 1, studio->last_id);
        if (strip->id)
            frm_kitty_erase(&order->bytes, strip->id);
        strip->id = studio->last_id;
    }
    strip->end = order->bytes.length;
}

static void forget_pictures(frm_studio *studio, int first) {
    for (int slot = first; slot < FRM_MOST_PANES; slot++)
        frm_picture_free(&studio->pictures[slot]);
}

static frm_status fulfil(frm_studio *studio) {
    frm_order *order = &studio->order;
    if (!studio->palette || !frm_same_display(&order->display, &studio->display)) {
        frm_picture_style style = frm_display_style(&order->display, 0, 0);
        forget_pictures(studio, 0);
        frm_free(studio->palette);
        studio->palette = frm_palette_new(studio->ctx, &style);
        studio->display = order->display;
    }
    forget_pictures(studio, order->count);
    frm_status status = studio->palette ? FRM_OK : FRM_ERROR_MEMORY;
    for (int slot = 0; slot < order->count && !status; slot++)
        status = draw_subject(studio, slot);
    frm_buffer_truncate(&order->bytes, 0);
    for (size_t i = 0; i < frm_strip_count(&order->strips) && !status; i++)
        encode_if_changed(studio, &frm_strips(&order->strips)[i]);
    if (!order->bytes.failed && !order->strips.failed)
        return status;
    frm_buffer_free(&order->bytes);
    frm_buffer_free(&order->strips);
    return frm_fail(studio->ctx, FRM_ERROR_MEMORY, "out of memory");
}

static void *work(void *argument) {
    frm_studio *studio = argument;
    pthread_mutex_lock(&studio->lock);
    while (!studio->stopping) {
        if (!studio->busy) {
            pthread_cond_wait(&studio->changed, &studio->lock);
            continue;
        }
        pthread_mutex_unlock(&studio->lock);
        studio->order.problem = fulfil(studio) ? frm_error_text(studio->ctx) : NULL;
        pthread_mutex_lock(&studio->lock);
        studio->busy = false;
        studio->wake();
    }
    pthread_mutex_unlock(&studio->lock);
    return NULL;
}

static void release(frm_studio *studio) {
    frm_context *ctx = studio->ctx;
    forget_pictures(studio, 0);
    frm_buffer_free(&studio->order.strips);
    frm_buffer_free(&studio->order.bytes);
    frm_free(studio->palette);
    pthread_cond_destroy(&studio->changed);
    pthread_mutex_destroy(&studio->lock);
    frm_free(studio);
    frm_context_free(ctx);
}

frm_studio *frm_studio_start(void (*wake)(void)) {
    frm_context *ctx = frm_context_new();
    frm_studio *studio = ctx ? frm_allocate_zeroed(ctx, 1, sizeof *studio) : NULL;
    if (!studio) {
        frm_context_free(ctx);
        return NULL;
    }
    studio->ctx = studio->order.strips.ctx = studio->order.bytes.ctx = ctx;
    studio->wake = wake;
    pthread_mutex_init(&studio->lock, NULL);
    pthread_cond_init(&studio->changed, NULL);
    if (frm_start_thread(&studio->thread, FRM_AMPLE_STACK, work, studio) == 0)
        return studio;
    release(studio);
    return NULL;
}

static void raise_flag(frm_studio *studio, bool *flag) {
    pthread_mutex_lock(&studio->lock);
    *flag = true;
    pthread_cond_signal(&studio->changed);
    pthread_mutex_unlock(&studio->lock);
}

void frm_studio_stop(frm_studio *studio) {
    frm_cancel(studio->ctx);
    raise_flag(studio, &studio->stopping);
    pthread_join(studio->thread, NULL);
    release(studio);
}

frm_order *frm_studio_order(frm_studio *studio) {
    return &studio->order;
}

void frm_studio_submit(frm_studio *studio) {
    raise_flag(studio, &studio->busy);
}

bool frm_studio_is_done(frm_studio *studio) {
    pthread_mutex_lock(&studio->lock);
    bool done = !studio->busy;
    pthread_mutex_unlock(&studio->lock);
    return done;
}
