#include "tui/pace.h"

#include "base/clock.h"
#include "base/context.h"
#include "tui/terminal.h"

#include <math.h>

enum { FEWEST_BYTES = 1 << 10, FIRST_BYTES = 1 << 12, MOST_BYTES = 1 << 18 };
#define BATCH_SECONDS 0.02
#define MOST_GROWTH 2.0

static void learn_speed(frm_pace *pace, double seconds) {
    double sent = (double)pace->sent, allowed = (double)pace->allowed;
    double fitting = sent * BATCH_SECONDS / fmax(seconds, 1e-6);
    if (seconds > BATCH_SECONDS)
        allowed = fmax(fitting, FEWEST_BYTES);
    else /* a small batch that went quickly says little about a large one */
        allowed = fmax(allowed, fmin(fitting, MOST_GROWTH * sent));
    pace->allowed = (size_t)fmin(allowed, MOST_BYTES);
}

size_t frm_pace_allowance(frm_pace *pace, frm_probe *probe) {
    if (!probe->answered) /* then only the system's buffer tells anything */
        return frm_terminal_has_room() ? FEWEST_BYTES : 0;
    if (frm_probe_seconds_left(probe) > 0)
        return 0;
    if (probe->unanswered > 0) /* lost, or the line is all but dead */
        pace->allowed = FEWEST_BYTES;
    else if (pace->sent)
        learn_speed(pace, pace->blocked_seconds + probe->answer_gap);
    probe->unanswered = 0;
    pace->sent = 0;
    pace->allowed = pace->allowed ? pace->allowed : FIRST_BYTES;
    return pace->allowed;
}

static void ask(frm_probe *probe) {
    if (!probe->answered)
        return;
    frm_probe_expect(probe);
    frm_terminal_ask(FRM_ASK_ATTRIBUTES);
}

void frm_pace_send(frm_pace *pace, frm_probe *probe, const frm_buffer *batch) {
    double start = frm_clock();
    ask(probe);
    frm_terminal_paint(batch);
    ask(probe);
    *pace = (frm_pace){pace->allowed, batch->length, frm_clock() - start};
}
