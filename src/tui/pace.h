/* How many bytes of pictures a terminal may be sent at once. All that is on its way delays the
 * answer to the next key, and the buffers of ssh or of a terminal can hold many frames. So each
 * batch goes between two requests, the time between their answers gives the terminal's speed, and
 * the next batch waits for the second answer. */
#ifndef FRM_TUI_PACE_H
#define FRM_TUI_PACE_H

#include "tui/probe.h"

typedef struct {
    size_t allowed, sent;   /* bytes: of the next batch, and of the one on its way or else 0 */
    double blocked_seconds; /* in writing that one, during which no answer could be read */
} frm_pace;

/* The bytes that may go now; 0 while the last batch is on its way. */
size_t frm_pace_allowance(frm_pace *pace, frm_probe *probe);
void frm_pace_send(frm_pace *pace, frm_probe *probe, const frm_buffer *batch);

#endif
