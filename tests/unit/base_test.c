#include "support.h"

#include "base/blind.h"
#include "base/philox.h"
#include "base/platform.h"
#include "base/text.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The known-answer vectors of Random123, by Salmon, Moraes, Dror and Shaw. */
static void philox_gives_the_published_answers(void **state) {
    (void)state;
    frm_words words = frm_random_words(0, 0, 0);
    assert_int_equal(words.first, 0xe169c58d6627e8d5);
    assert_int_equal(words.second, 0x9b00dbd8bc57ac4c);
    words = frm_random_words(0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88);
    assert_int_equal(words.first, 0x94fdccebd16cfe09);
    assert_int_equal(words.second, 0x24126ea15001e420);
}

static void all_permutations_are_equally_likely(void **state) {
    int seen[9] = {0};
    for (uint64_t step = 0; step < 60000; step++) {
        int64_t order[3];
        frm_random_permutation(*state, frm_key_from_seed(1), step, 3, order);
        seen[order[0] * 3 + order[1]]++;
    }
    for (int i = 0; i < 9; i++) /* five standard deviations */
        assert_in_range(seen[i], i % 4 ? 9540 : 0, i % 4 ? 10460 : 0);
}

static void control_characters_and_bad_utf8_become_replacements(void **state) {
    frm_buffer out = {.ctx = *state};
    const char text[] = "a\033[2J\xC2\x9B\xFF\xC3\xA9\n";
    frm_append_printable(&out, text, strlen(text), false);
    assert_string_equal(frm_buffer_text(&out), "a\uFFFD[2J\uFFFD\uFFFD\u00E9 ");
    frm_buffer_free(&out);
}

static void the_memory_limit_refuses_at_once(void **state) {
    frm_memory_set_limit(*state, 1 << 20);
    assert_null(frm_tensor_new(*state, FRM_F64, &(frm_shape){2, {1000, 1000}}));
    assert_int_equal(frm_error_status(*state), FRM_ERROR_MEMORY);
    assert_null(frm_tensor_new(*state, FRM_F64, &(frm_shape){3, {1L << 40, 1L << 40, 4}}));
}

enum { LENGTH = 300000 }; /* more than a socket holds */

typedef struct {
    double factor, *values, *kept;
} scaling;

static int scale_and_tell_who(void *argument) {
    const scaling *s = argument;
    for (int i = 0; i < LENGTH; i++)
        s->values[i] = s->factor * s->values[i] + *s->kept;
    return getpid();
}

static char *server[4];
static const frm_routine scale = {"scale", scale_and_tell_who, sizeof(scaling)};

static void a_long_call_runs_in_a_server_that_returns_its_results(void **state) {
    frm_context *ctx = *state;
    static double values[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        values[i] = i;
    const frm_blind_call call = {&scale,
                                 &(scaling){2, values, &(double){1}},
                                 1e12,
                                 {{offsetof(scaling, values), sizeof values, FRM_CHANGED},
                                  {offsetof(scaling, kept), sizeof(double), FRM_READ}}};
    char *const absent[] = {"/dev/null/absent", NULL};
    /* In an emulator, posix_spawn cannot report a failure. */
    char *const *const servers[] = {NULL, getenv("FRMLAB_EMULATOR") ? NULL : absent, server};
    for (int i = 0; i < FRM_COUNT(servers); i++) {
        int process = 0;
        ctx->server = servers[i];
        assert_int_equal(frm_call_stoppably(ctx, &call, &process), FRM_OK);
        assert_int_equal(process != getpid(), ctx->server == server);
    }
    for (int i = 0; i < LENGTH; i++)
        assert_near(values[i], 8 * i + 7, 0);
}

static frm_context *signalled;

static void cancel_signalled(int number) {
    (void)number;
    frm_cancel(signalled);
}

static int signal_parent_and_hang(void *unused) {
    (void)unused;
    kill(getppid(), SIGUSR1);
    return pause();
}

static int die(void *unused) {
    (void)unused;
    return raise(SIGKILL);
}

static const frm_routine hang = {"hang", signal_parent_and_hang, 1}, death = {"death", die, 1};

static void a_server_that_hangs_is_cancelled_and_one_that_dies_is_an_error(void **state) {
    signalled = *state;
    signalled->server = server;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = cancel_signalled}, NULL);
    int returned = 0;
    assert_int_equal(frm_call_stoppably(*state, &(frm_blind_call){&death, "", 1e12}, &returned),
                     FRM_ERROR_SYSTEM);
    assert_int_equal(frm_call_stoppably(*state, &(frm_blind_call){&hang, "", 1e12}, &returned),
                     FRM_CANCELLED);
    assert_int_equal(wait(NULL), -1);
}

int main(int argc, char **argv) {
    static char program[PATH_MAX];
    char **word = server;
    frm_program_path(program);
    if (getenv("FRMLAB_EMULATOR"))
        *word++ = getenv("FRMLAB_EMULATOR");
    word[0] = program;
    word[1] = "serve";
    if (argc == 2 && strcmp(argv[1], "serve") == 0)
        frm_serve_call((const frm_routine *const[]){&scale, &hang, &death, NULL});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_published_answers),
        CONTEXT_TEST(all_permutations_are_equally_likely),
        CONTEXT_TEST(control_characters_and_bad_utf8_become_replacements),
        CONTEXT_TEST(the_memory_limit_refuses_at_once),
        CONTEXT_TEST(a_long_call_runs_in_a_server_that_returns_its_results),
        CONTEXT_TEST(a_server_that_hangs_is_cancelled_and_one_that_dies_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
