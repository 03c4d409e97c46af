/* Each worker is dealt a share of a loop's pieces, and goes on to the others' shares when its own
 * is done. The calling thread is worker 0. It never waits for a thread to wake, only for pieces
 * that have been begun. */
#include "base/parallel.h"

#include "base/clock.h"
#include "base/platform.h"
#include "base/stoppable.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { STACK_BYTES = 1 << 20 };

#define WATCH_SECONDS 2e-4 /* before sleeping: the next loop of a step comes sooner than this */
#define NOTABLE_LOSS 5e-4
#define ALONE_PER_LOSS 16
#define LONGEST_ALONE 0.2

typedef struct {
    _Alignas(FRM_ALIGNMENT) _Atomic int64_t unclaimed; /* the pieces just before `end` */
    int64_t end;
    atomic_bool asleep;
    pthread_mutex_t lock;
    pthread_cond_t alarm;
    pthread_t thread;
    struct frm_pool *pool;
} worker;

typedef struct frm_pool {
    int wanted, count; /* the system may refuse some threads */
    worker *workers;   /* NULL until a loop needs them */
    atomic_bool busy, closing;
    double alone_until;
    /* The current loop. Only a thread that holds one of its pieces may read the first three. */
    const frm_context *ctx;
    frm_task *task;
    void *argument;
    atomic_int shares;
    _Atomic int64_t unfinished;
} pool;

static bool is_called(const worker *self) {
    return self->unclaimed > 0 || self->pool->closing;
}

static bool loop_is_done(const worker *self) {
    return self->pool->unfinished == 0;
}

static void sleep_until(worker *self, bool (*ready)(const worker *)) {
    pthread_mutex_lock(&self->lock);
    self->asleep = true;
    while (!ready(self))
        pthread_cond_wait(&self->alarm, &self->lock);
    self->asleep = false;
    pthread_mutex_unlock(&self->lock);
}

static void wake(worker *sleeper) {
    if (!sleeper->asleep)
        return;
    pthread_mutex_lock(&sleeper->lock);
    pthread_mutex_unlock(&sleeper->lock); /* it is now waiting, or has seen the news */
    pthread_cond_signal(&sleeper->alarm);
}

/* A helper offers its core to other programs while it watches. The caller would get it back late.
 */
static void await(worker *self, bool (*ready)(const worker *)) {
    double deadline = frm_clock() + WATCH_SECONDS;
    while (!ready(self)) {
        if (frm_clock() > deadline) {
            sleep_until(self, ready);
            return;
        }
        if (self != self->pool->workers)
            sched_yield();
    }
}

static bool claim(worker *owner, int64_t *piece) {
    int64_t left = owner->unclaimed;
    while (left > 0 && !atomic_compare_exchange_weak(&owner->unclaimed, &left, left - 1))
        continue;
    if (left > 0)
        *piece = owner->end - left;
    return left > 0;
}

/* Returns how many pieces this worker did. */
static int64_t work(pool *all, int number) {
    int64_t done = 0;
    int shares = all->shares;
    for (int i = 0; i < shares; i++) {
        worker *owner = &all->workers[(number + i) % shares];
        for (int64_t piece = 0; claim(owner, &piece); done++)
            if (!frm_stopping(all->ctx))
                all->task(all->argument, piece, number);
    }
    if (done > 0 && atomic_fetch_sub(&all->unfinished, done) == done)
        wake(all->workers);
    return done;
}

static void *help(void *argument) {
    worker *self = argument;
    pool *all = self->pool;
    while (!all->closing) {
        work(all, (int)(self - all->workers));
        await(self, is_called);
    }
    return NULL;
}

static bool prepare(worker *self, pool *all) {
    *self = (worker){.pool = all};
    if (pthread_mutex_init(&self->lock, NULL) != 0)
        return false;
    if (pthread_cond_init(&self->alarm, NULL) == 0)
        return true;
    pthread_mutex_destroy(&self->lock);
    return false;
}

static void dismiss(worker *self) {
    pthread_cond_destroy(&self->alarm);
    pthread_mutex_destroy(&self->lock);
}

/* The thread gets no signals, but for those that its own faults raise. */
static bool launch(worker *self) {
    sigset_t blocked, usual;
    sigfillset(&blocked);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (int i = 0; i < FRM_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &usual);
    bool started = frm_start_thread(&self->thread, STACK_BYTES, help, self) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return started;
}

static void start(pool *all) {
    all->workers = aligned_alloc(FRM_ALIGNMENT, (size_t)all->wanted * sizeof(worker));
    for (; all->workers && all->count < all->wanted; all->count++) {
        worker *next = &all->workers[all->count];
        if (!prepare(next, all))
            return;
        if (all->count > 0 && !launch(next)) {
            dismiss(next);
            return;
        }
    }
}

static void stop(pool *all) {
    all->closing = true;
    for (int i = 1; i < all->count; i++) {
        wake(&all->workers[i]);
        pthread_join(all->workers[i].thread, NULL);
    }
    for (int i = 0; i < all->count; i++)
        dismiss(&all->workers[i]);
    free(all->workers);
    *all = (pool){.wanted = all->wanted};
}

static void deal(pool *all, int64_t pieces) {
    int shares = (int)FRM_MIN(pieces, all->count);
    all->unfinished = pieces;
    all->shares = shares;
    for (int i = 0; i < shares; i++) {
        all->workers[i].end = pieces * (i + 1) / shares;
        all->workers[i].unclaimed = all->workers[i].end - pieces * i / shares;
    }
    for (int i = 1; i < shares; i++)
        wake(&all->workers[i]);
}

/* On a busy machine a helper may lose its core in the middle of a piece. If waiting for it took
 * longer than the helpers' pieces would have, the caller does without them for a while. */
static void share(pool *all, int64_t pieces, double began) {
    all->busy = true;
    deal(all, pieces);
    int64_t own = work(all, 0);
    double worked = frm_clock();
    await(all->workers, loop_is_done);
    all->busy = false;
    double now = frm_clock();
    double saved = (worked - began) * (double)(pieces - own) / (double)FRM_MAX(own, 1);
    double loss = now - worked - saved;
    if (own > 0 && loss > NOTABLE_LOSS)
        all->alone_until = now + FRM_MIN(ALONE_PER_LOSS * loss, LONGEST_ALONE);
}

void frm_parallel_for(const frm_context *ctx, int64_t pieces, frm_task *task, void *argument) {
    pool *all = ctx->pool;
    if (pieces > 1 && all->wanted > 1 && !all->busy) {
        if (!all->workers)
            start(all);
        double now = frm_clock();
        if (all->count > 1 && now >= all->alone_until) {
            all->ctx = ctx;
            all->task = task;
            all->argument = argument;
            share(all, pieces, now);
            return;
        }
    }
    for (int64_t piece = 0; piece < pieces && !frm_stopping(ctx); piece++)
        task(argument, piece, 0);
}

typedef struct {
    int64_t count, grain;
    frm_range_task *task;
    void *argument;
} ranges;

static void run_range(void *argument, int64_t piece, int number) {
    const ranges *all = argument;
    int64_t first = piece * all->grain;
    all->task(all->argument, first, FRM_MIN(first + all->grain, all->count), number);
}

void frm_parallel_ranges(const frm_context *ctx, int64_t count, int64_t grain, frm_range_task *task,
                         void *argument) {
    if (count > grain)
        frm_parallel_for(ctx, (count + grain - 1) / grain, run_range,
                         &(ranges){count, grain, task, argument});
    else if (count > 0 && !frm_stopping(ctx))
        task(argument, 0, count, 0);
}

pool *frm_pool_new(void) {
    pool *all = calloc(1, sizeof *all);
    if (all)
        all->wanted = 1;
    return all;
}

void frm_pool_free(pool *all) {
    stop(all);
    free(all);
}

void frm_set_threads(frm_context *ctx, int count) {
    count = FRM_MIN(FRM_MAX(count, 1), ctx->most_threads);
    if (count == ctx->pool->wanted)
        return;
    stop(ctx->pool);
    ctx->pool->wanted = count;
}

int frm_threads(const frm_context *ctx) {
    return ctx->pool->wanted;
}
