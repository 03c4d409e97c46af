/* A Lua state with the frm library loaded, as the command line and the explorer see it. One
 * thread at a time may use a host. */
#ifndef FRM_SCRIPT_HOST_H
#define FRM_SCRIPT_HOST_H

#include "frm/buffer.h"
#include "script/view.h"

typedef struct frm_host frm_host;

typedef enum {
    FRM_CALL_DONE,
    FRM_CALL_FAILED,
    FRM_CALL_MISUSED, /* the command line was wrong */
    FRM_CALL_INTERRUPTED,
    FRM_CALL_EXITED, /* os.exit: the reply's number is the status */
} frm_outcome;

/* Strings for the Lua function's arguments, and what it gave back. */
typedef struct {
    const char *module, *function;
    int count;
    const char *const *arguments;
} frm_request;

typedef struct {
    frm_outcome outcome;
    double number;   /* the result if it is a number; 1 or 0 for a boolean; else NaN */
    frm_buffer text; /* the result if it is a string, or the printable error; the caller frees it */
} frm_reply;

/* How Lua reaches the explorer's screen. Both are called on the host's thread. */
typedef struct {
    void *user;
    void (*publish)(void *user, frm_view *view); /* takes ownership */
    void (*complain)(void *user, const char *text);
} frm_listener;

/* Appends a figure for standard output, in place of frm_figure_print. */
typedef frm_status frm_plotter(frm_buffer *out, const frm_figure *figure, frm_text_style style);

/* `root` holds lua/ and scenes/, and must outlive the host. NULL with the context's error set. */
frm_host *frm_host_new(frm_context *ctx, const char *root);
void frm_host_free(frm_host *host);

frm_context *frm_host_context(const frm_host *host);
void frm_host_listen(frm_host *host, frm_listener listener);
void frm_host_plot_with(frm_host *host, frm_plotter *plotter);

/* frm_cancel, with effect at Lua's next instruction: a read that the signal broke off must not
 * pass for the end of a file. Only for a signal handler on the host's own thread. */
void frm_host_interrupt(frm_host *host);

/* From now on frm_cancel interrupts Lua code too, from any thread, at some cost in speed. */
void frm_host_watch_cancel(frm_host *host);

/* require(module)[function](arguments...), protected. */
frm_reply frm_host_call(frm_host *host, frm_request request);

const char *frm_lua_version(void);

#endif
