#include "tui/signals.h"

#include "base/clock.h"
#include "base/context.h"
#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static const int forwarded[] = {SIGINT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP, SIGCONT};
static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGQUIT, SIGTRAP, SIGXCPU};

static struct sigaction previous[NSIG];
static int ends[2] = {-1, -1};
static void (*restore_terminal)(void);
static atomic_int unread_interrupts;
static _Atomic double unread_since;
static atomic_bool lent;

static void forward(int number) {
    int saved = errno;
    unsigned char byte = (unsigned char)number;
    ssize_t written = write(ends[1], &byte, 1); /* a full pipe will wake the loop anyway */
    (void)written;
    errno = saved;
}

/* A Ctrl-C is the event loop's to handle, unless that is itself stuck. */
static void forward_interrupt(int number) {
    if (unread_interrupts++ == 0)
        unread_since = frm_clock();
    if (!lent && unread_interrupts >= FRM_STUCK_INTERRUPTS &&
        frm_clock() > unread_since + FRM_STUCK_SECONDS) {
        restore_terminal();
        _exit(128 + number);
    }
    forward(number);
}

static void die(int number) {
    restore_terminal();
    sigaction(number, &previous[number], NULL);
    raise(number);
}

static void install(int number, void (*handler)(int), struct sigaction *old) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK};
    sigaction(number, &action, old);
}

int frm_signals_start(void (*restore)(void)) {
    if (!frm_open_pipe(ends, false))
        return -1;
    restore_terminal = restore;
    for (int i = 0; i < FRM_COUNT(forwarded); i++)
        install(forwarded[i], forwarded[i] == SIGINT ? forward_interrupt : forward,
                &previous[forwarded[i]]);
    for (int i = 0; i < FRM_COUNT(fatal); i++) {
        install(fatal[i], die, &previous[fatal[i]]);
        if (previous[fatal[i]].sa_handler == SIG_IGN) /* we would outlive the restored terminal */
            install(fatal[i], SIG_IGN, NULL);
    }
    return ends[0];
}

void frm_signals_stop(void) {
    for (int i = 0; i < FRM_COUNT(forwarded); i++)
        sigaction(forwarded[i], &previous[forwarded[i]], NULL);
    for (int i = 0; i < FRM_COUNT(fatal); i++)
        sigaction(fatal[i], &previous[fatal[i]], NULL);
    close(ends[0]);
    close(ends[1]);
    ends[0] = ends[1] = -1;
}

size_t frm_signals_read(unsigned char *numbers, size_t room) {
    unread_interrupts = 0;
    ssize_t count = read(ends[0], numbers, room);
    return count < 0 ? 0 : (size_t)count;
}

void frm_signals_lend(bool lending) {
    unread_interrupts = 0;
    lent = lending;
}

void frm_signals_wake(void) {
    forward(0);
}

void frm_signals_guard_thread(void) {
    static char spare[1 << 16]; /* only the Lua thread recurses deeply */
    stack_t stack = {0};
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
}

void frm_signals_suspend(void) {
    install(SIGTSTP, SIG_DFL, NULL);
    kill(0, SIGTSTP);
    install(SIGTSTP, forward, NULL);
}
