/* Allocations fail in turn, under the work of tests/support/workloads.lua. It must then give its
 * usual result or say that memory ran out, work again afterwards, and leak nothing. The linker
 * sends the allocators' callers here. */
#include "support.h"

#include "script/host.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Lua's heap makes tens of thousands of allocations, so an even sample of them fails. */
typedef enum { ENGINE, JANSSON, HEAP, SOURCES } source;
enum { MOST_HEAP_TRIES = 150 };

/* Only the sanitizers see all that can go wrong, so without them a sample will do. */
#ifdef FRM_SANITIZED
enum { THINNING = 1 };
#else
enum { THINNING = 5 };
#endif

static struct {
    source source;
    long first, last, count; /* those from `first` to `last` fail */
} plan = {SOURCES};

static bool fails(source from) {
    return from == plan.source && ++plan.count >= plan.first && plan.count <= plan.last;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
#define WRAP(name, parameters, call)                                                               \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        return call;                                                                               \
    }
#define SIZE(size) (fails(ENGINE) ? SIZE_MAX : (size))

WRAP(frm_allocate, (frm_context * ctx, size_t count, size_t size),
     __real_frm_allocate(ctx, 1, SIZE(count *size)))
WRAP(frm_allocate_zeroed, (frm_context * ctx, size_t count, size_t size),
     __real_frm_allocate_zeroed(ctx, 1, SIZE(count *size)))
WRAP(frm_reallocate, (frm_context * ctx, void *block, size_t count, size_t size),
     __real_frm_reallocate(ctx, block, 1, SIZE(count *size)))
WRAP(realloc, (void *block, size_t size), fails(HEAP) ? NULL : __real_realloc(block, size))
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void *allocate_json(size_t size) {
    if (!fails(JANSSON))
        return malloc(size);
    errno = ENOMEM;
    return NULL;
}

static char folder[] = "/tmp/frmlab-allocation-XXXXXX";

typedef struct {
    frm_host *host;
    const char *name;
    frm_reply usual;
} workload;

static frm_reply run(const workload *work, source from, long first, long last) {
    plan.source = from, plan.first = first, plan.last = last, plan.count = 0;
    frm_reply reply = frm_host_call(
        work->host, (frm_request){"support.workloads", work->name, 1, (const char *[]){folder}});
    plan.source = SOURCES;
    return reply;
}

/* Returns whether the work failed. A reply that could not be stored stands for a failure. */
static bool check_run(const workload *work, source from, long first, long last) {
    frm_reply reply = run(work, from, first, last);
    const char *text = frm_buffer_text(&reply.text);
    bool done = reply.outcome == FRM_CALL_DONE;
    if (!reply.text.failed &&
        (done ? strcmp(text, frm_buffer_text(&work->usual.text)) != 0 : !strstr(text, "memory")))
        fail_msg("%s, source %d, allocations %ld to %ld: %s", work->name, from, first, last, text);
    frm_buffer_free(&reply.text);
    return !done;
}

static void fail_in_turn(frm_context *ctx, const char *name) {
    workload work = {frm_host_new(ctx, SOURCE_FOLDER), name};
    assert_non_null(work.host);
    work.usual = run(&work, SOURCES, 0, 0);
    if (work.usual.outcome != FRM_CALL_DONE)
        fail_msg("%s", frm_buffer_text(&work.usual.text));
    long failures = 0;
    for (source from = ENGINE; from < SOURCES; from++) {
        check_run(&work, from, 0, 0);
        long count = plan.count, stride = from == HEAP ? count / MOST_HEAP_TRIES + 1 : 1;
        for (long first = 1; first <= count; first += stride * THINNING) {
            /* A lone failure is often mended by collecting garbage and trying again. */
            failures += check_run(&work, from, first, first);
            failures += check_run(&work, from, first, first + 1);
        }
        assert_false(check_run(&work, SOURCES, 0, 0));
    }
    assert_true(failures * THINNING > MOST_HEAP_TRIES / 2);
    frm_buffer_free(&work.usual.text);
    frm_host_free(work.host);
}

#define WORKLOAD(name)                                                                             \
    static void name(void **state) {                                                               \
        fail_in_turn(*state, #name);                                                               \
    }
WORKLOAD(tensors)
WORKLOAD(maps)
WORKLOAD(adaptive)
WORKLOAD(categories)
WORKLOAD(network)
WORKLOAD(files)
WORKLOAD(figures)

static void remove_folder(void) {
    static const char *const names[] = {"table.csv", "x.npy", "set.safetensors", ""};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char path[sizeof folder + 32];
        snprintf(path, sizeof path, "%s/%s", folder, names[i]);
        remove(path);
    }
}

int main(void) {
    if (!mkdtemp(folder) || setenv("LUA_PATH", SOURCE_FOLDER "/tests/?.lua", 1) != 0)
        return 1;
    json_set_alloc_funcs(allocate_json, free);
    const struct CMUnitTest tests[] = {CONTEXT_TEST(tensors),  CONTEXT_TEST(maps),
                                       CONTEXT_TEST(adaptive), CONTEXT_TEST(categories),
                                       CONTEXT_TEST(network),  CONTEXT_TEST(files),
                                       CONTEXT_TEST(figures)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    remove_folder();
    return failed;
}
