#include "support.h"

#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

enum { THREADS = 4, PIECES = 100 };

typedef struct {
    frm_context *ctx;
    int visits[PIECES];
    atomic_int inside[THREADS], clashes, arrived, open_to_signals;
} record;

static void visit(void *argument, int64_t piece, int worker) {
    record *seen = argument;
    seen->clashes += seen->inside[worker]++;
    seen->visits[piece]++;
    seen->inside[worker]--;
}

static void each_piece_runs_once_and_no_worker_runs_two_at_a_time(void **state) {
    for (int threads = 1; threads <= THREADS; threads++) {
        frm_set_threads(*state, threads);
        record seen = {0};
        for (int round = 0; round < 20 * PIECES; round++)
            frm_parallel_for(*state, round % PIECES + 1, visit, &seen);
        for (int piece = 0; piece < PIECES; piece++)
            assert_int_equal(seen.visits[piece], 20 * (PIECES - piece));
        assert_int_equal(seen.clashes, 0);
    }
}

/* Returns only once every thread holds a piece. */
static void meet(void *argument, int64_t piece, int worker) {
    record *seen = argument;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    seen->open_to_signals += !sigismember(&blocked, SIGINT);
    seen->visits[worker] += 1 + (int)piece;
    for (seen->arrived++; seen->arrived < THREADS;)
        sched_yield();
}

static void all_threads_take_part_and_only_the_caller_gets_signals(void **state) {
    frm_set_threads(*state, THREADS);
    record seen = {0};
    frm_parallel_for(*state, THREADS, meet, &seen);
    for (int worker = 0; worker < THREADS; worker++)
        assert_in_range(seen.visits[worker], 1, THREADS);
    assert_int_equal(seen.open_to_signals, 1);
}

static void count_items(void *argument, int64_t first, int64_t end, int worker) {
    for (int64_t i = first; i < end; i++)
        ((int *)argument)[i] += 1 + worker;
}

static void visit_ten(void *argument, int64_t piece, int worker) {
    (void)worker;
    record *seen = argument;
    frm_parallel_ranges(seen->ctx, 10, 3, count_items, seen->visits + 10 * piece);
}

static void a_loop_inside_a_task_stays_on_its_thread(void **state) {
    frm_set_threads(*state, THREADS);
    record seen = {*state};
    frm_parallel_for(*state, PIECES / 10, visit_ten, &seen);
    for (int piece = 0; piece < PIECES; piece++)
        assert_int_equal(seen.visits[piece], 1);
}

static void cancel(void *argument, int64_t piece, int worker) {
    (void)piece, (void)worker;
    record *seen = argument;
    seen->arrived++;
    frm_cancel(seen->ctx);
}

static void cancelling_skips_the_pieces_that_are_left(void **state) {
    frm_set_threads(*state, THREADS);
    record seen = {*state};
    frm_parallel_for(*state, PIECES, cancel, &seen);
    assert_in_range(seen.arrived, 1, THREADS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(each_piece_runs_once_and_no_worker_runs_two_at_a_time),
        CONTEXT_TEST(all_threads_take_part_and_only_the_caller_gets_signals),
        CONTEXT_TEST(a_loop_inside_a_task_stays_on_its_thread),
        CONTEXT_TEST(cancelling_skips_the_pieces_that_are_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
