#include "base/context.h"
#include "base/platform.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/doctor.h"
#include "cli/interrupt.h"
#include "cli/resources.h"
#include "tensor/routines.h"
#include "tui/tui.h"

#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

/* share/frmlab beside the program, as built, or beside its folder, as installed. */
static const char *find_root(frm_arena *arena, const char *program) {
    size_t length = strlen(program);
    for (int level = 0; level < 2; level++) {
        while (length > 0 && program[--length] != '/')
            continue;
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%.*s/share/frmlab/lua/frm/init.lua", (int)length, program);
        if (access(path, R_OK) == 0)
            return frm_arena_text(arena, path, length + strlen("/share/frmlab"));
    }
    return NULL;
}

static int complain(frm_context *ctx, int exit_status, const char *text) {
    frm_buffer clean = {.ctx = ctx};
    frm_append_printable(&clean, text, strlen(text), true);
    fflush(stdout);
    fprintf(stderr, "frmlab: %s\n", clean.failed ? "out of memory" : frm_buffer_text(&clean));
    frm_buffer_free(&clean);
    return exit_status;
}

static int call_command(frm_host *host, const char *module, const frm_arguments *arguments) {
    frm_context *ctx = frm_host_context(host);
    frm_reply reply =
        frm_host_call(host, (frm_request){module, "main", arguments->word_count, arguments->words});
    frm_release_interrupts();
    int status = reply.outcome == FRM_CALL_EXITED ? (int)reply.number : EXIT_SUCCESS;
    if (reply.outcome == FRM_CALL_INTERRUPTED)
        status = complain(ctx, FRM_EXIT_INTERRUPTED, "interrupted");
    else if (reply.outcome == FRM_CALL_FAILED || reply.outcome == FRM_CALL_MISUSED)
        status = complain(ctx, reply.outcome == FRM_CALL_FAILED ? EXIT_FAILURE : EXIT_USAGE,
                          frm_buffer_text(&reply.text));
    frm_buffer_free(&reply.text);
    return status;
}

static bool has_option(const frm_arguments *arguments, const char *name) {
    for (int i = 0; i < arguments->word_count; i += 2)
        if (strcmp(arguments->words[i], name) == 0)
            return true;
    return false;
}

static bool opens_screen(const frm_arguments *arguments) {
    if (arguments->command == FRM_COMMAND_COURSE)
        return !has_option(arguments, "list") && !has_option(arguments, "restart");
    return arguments->command == FRM_COMMAND_EXPLORE;
}

static int explore(frm_host *host, const frm_arguments *arguments) {
    bool is_course = arguments->command == FRM_COMMAND_COURSE;
    int status =
        call_command(host, is_course ? "frm.commands.course" : "frm.commands.explore", arguments);
    const char *problem = status ? NULL : frm_terminal_problem();
    if (problem) {
        fprintf(stderr, "frmlab: %s\nWithout one, try: %s\n", problem,
                is_course ? "frmlab course --list" : "frmlab run house --out figures");
        return EXIT_FAILURE;
    }
    return status ? status : frm_explorer_run(host, arguments->graphics);
}

static int run_in_lua(frm_context *ctx, const char *root, const frm_arguments *arguments) {
    if (!root)
        return complain(ctx, EXIT_FAILURE, "cannot find share/frmlab/lua near the program");
    frm_host *host = frm_host_new(ctx, root);
    if (!host)
        return complain(ctx, EXIT_FAILURE, frm_error_text(ctx));
    frm_catch_interrupts(host, arguments->command == FRM_COMMAND_REPL && isatty(STDIN_FILENO));
    char module[32];
    snprintf(module, sizeof module, "frm.commands.%s", arguments->name);
    int status = opens_screen(arguments)                  ? explore(host, arguments)
                 : arguments->command == FRM_COMMAND_REPL ? frm_repl_run(host, arguments->graphics)
                                                          : call_command(host, module, arguments);
    frm_release_interrupts();
    frm_host_free(host);
    return status;
}

/* Not SIG_IGN, which other programs would inherit. */
static void let_the_write_fail(int number) {
    (void)number;
}

static volatile sig_atomic_t pipe_has_broken;

static void note_broken_pipe(int number) {
    (void)number;
    pipe_has_broken = 1;
}

/* A reader that leaves early, as `head` does, must not cost the files that were asked for. So the
 * signal that would end the program waits until they are written. */
static void defer_broken_pipe(void) {
    struct sigaction earlier;
    if (sigaction(SIGPIPE, NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
        sigaction(SIGPIPE, &(struct sigaction){.sa_handler = note_broken_pipe}, NULL);
}

static void heed_broken_pipe(void) {
    if (!pipe_has_broken)
        return;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(SIGPIPE);
}

static int run(frm_arena *arena, const char *program, int argc, char **argv) {
    frm_arguments arguments;
    if (frm_parse_arguments(arena, argc, argv, &arguments) ||
        frm_limit_memory(arena->ctx, &arguments) || frm_choose_threads(arena->ctx, &arguments)) {
        complain(arena->ctx, EXIT_USAGE, frm_error_text(arena->ctx));
        fputs("See frmlab --help.\n", stderr);
        return EXIT_USAGE;
    }
    if (has_option(&arguments, "save") || has_option(&arguments, "out"))
        defer_broken_pipe();
    if (arguments.command == FRM_COMMAND_HELP)
        for (const char *const *section = frm_usage; *section; section++)
            fputs(*section, stdout);
    else if (arguments.command == FRM_COMMAND_VERSION)
        printf("frmlab %s\n", frm_version());
    else if (arguments.command == FRM_COMMAND_DOCTOR)
        frm_doctor(arena->ctx, find_root(arena, program));
    else
        return run_in_lua(arena->ctx, find_root(arena, program), &arguments);
    return EXIT_SUCCESS;
}

/* How the program starts itself for a long call that Ctrl-C must be able to stop. */
#define SERVE_CALL "--serve-call"

static const frm_routine *const routines[] = {
    &frm_routine_condition, &frm_routine_solve, &frm_routine_eigh,         &frm_routine_qr,
    &frm_routine_inversion, &frm_routine_sort,  &frm_routine_inverse_root, NULL};

static bool is_server(int argc, char **argv) {
    return argc == 2 && strcmp(argv[0], frm_program_name()) == 0 &&
           strcmp(argv[1], SERVE_CALL) == 0;
}

int main(int argc, char **argv) {
    frm_settle_blas(argc, argv);
    if (is_server(argc, argv))
        frm_serve_call(routines);
    char program[PATH_MAX];
    frm_program_path(program);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = let_the_write_fail}, NULL);
    setlocale(LC_CTYPE, ""); /* no more: numbers keep their decimal point */

    frm_speed_up_allocation();
    frm_context *ctx = frm_context_new();
    if (!ctx)
        return EXIT_FAILURE;
    char *const server[] = {(char *)frm_program_name(), SERVE_CALL, NULL};
    ctx->server = server;
    const char *kernels = getenv("FRMLAB_KERNELS");
    if (kernels && (strcmp(kernels, "portable") == 0 || strcmp(kernels, "avx2") == 0))
        frm_limit_kernels(ctx, *kernels == 'p' ? FRM_KERNELS_PORTABLE : FRM_KERNELS_AVX2);
    frm_arena arena = {.ctx = ctx};
    int status = run(&arena, program, argc, argv);
    bool results_are_lost = fflush(stdout) != 0 || ferror(stdout);
    if (status == EXIT_SUCCESS)
        heed_broken_pipe();
    if (results_are_lost && status == EXIT_SUCCESS)
        status = complain(ctx, EXIT_FAILURE, "cannot write the results to standard output");
    frm_arena_clear(&arena);
    frm_context_free(ctx);
    return status;
}
