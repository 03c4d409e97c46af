#include "cli/interrupt.h"

#include "base/clock.h"

#include <sys/time.h>
#include <unistd.h>

enum { GRACE_MICROSECONDS = 150000 };
#define REPEAT_SECONDS 0.25

static frm_host *interruptible;
static bool patient;

static void give_up(int number) {
    static const char message[] = "frmlab: interrupted\n";
    ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)number, (void)written;
    _exit(FRM_EXIT_INTERRUPTED);
}

static void on_interrupt(int number) {
    static double asked_at;
    if (!frm_cancelled(frm_host_context(interruptible))) {
        asked_at = frm_clock();
        frm_host_interrupt(interruptible);
        if (!patient)
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = GRACE_MICROSECONDS},
                      NULL);
    } else if (frm_clock() > asked_at + REPEAT_SECONDS) {
        give_up(number);
    }
}

void frm_catch_interrupts(frm_host *host, bool at_prompt) {
    interruptible = host;
    patient = at_prompt;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
}

void frm_release_interrupts(void) {
    signal(SIGINT, SIG_DFL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}
