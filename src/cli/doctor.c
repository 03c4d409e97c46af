#include "cli/doctor.h"

#include "base/clock.h"
#include "base/text.h"
#include "frm/tensor.h"
#include "io/process.h"
#include "tui/tui.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#define GNUPLOT_PATIENCE 10.0

static void report(frm_context *ctx, const char *subject, const char *text) {
    frm_buffer clean = {.ctx = ctx};
    frm_append_printable(&clean, text, strcspn(text, "\n"), false);
    printf("%-10s %s\n", subject, frm_buffer_text(&clean));
    frm_buffer_free(&clean);
}

static void describe_gnuplot(frm_buffer *out) {
    static const char probe[] =
        "set print '-'\n"
        "missing = ''\n"
        "do for [name in 'pngcairo svg pdfcairo'] {\n"
        "  if (!strstrt(GPVAL_TERMINALS, ' '.name.' ')) { missing = missing.', no '.name }\n"
        "}\n"
        "if (GPVAL_VERSION < 5.4 || !strstrt(GPVAL_TERMINALS, 'wxt') && !strstrt(GPVAL_TERMINALS, "
        "'qt')) {\n"
        "  missing = missing.'; --window needs 5.4 or later, with wxt or qt'\n"
        "}\n"
        "print sprintf('%.1f.%s%s', GPVAL_VERSION, GPVAL_PATCHLEVEL, missing)\n";
    frm_process gnuplot;
    char *arguments[] = {"gnuplot", "-d", "/dev/stdin", NULL};
    if (frm_process_start(out->ctx, &gnuplot, arguments, probe, strlen(probe))) {
        frm_buffer_print(out, "%s; figures need it (Debian, Ubuntu: sudo apt install gnuplot-nox)",
                         frm_error_text(out->ctx));
    } else {
        double deadline = frm_clock() + GNUPLOT_PATIENCE;
        while (!frm_process_poll(&gnuplot, 100) && frm_clock() < deadline)
            continue;
        bool answered = !gnuplot.pid && gnuplot.exit_status == 0;
        frm_buffer_print(out, "%s",
                         answered ? frm_buffer_text(&gnuplot.output) : "it does not work");
    }
    frm_process_free(&gnuplot);
}

static void describe_blas_kernel(frm_buffer *out) {
    int threads = frm_blas_threads();
    frm_buffer_print(out, "kernel %s, %d thread%s", frm_blas_kernel(), threads,
                     threads == 1 ? "" : "s");
    if (strcmp(frm_blas_kernel(), "Prescott") == 0 &&
        strcmp(frm_vector_kernel(out->ctx), "AVX2") == 0)
        frm_buffer_print(out, "; slow for this processor: set OPENBLAS_CORETYPE=Haswell");
}

static void report_described(frm_context *ctx, const char *subject,
                             void (*describe)(frm_buffer *)) {
    frm_buffer text = {.ctx = ctx};
    describe(&text);
    report(ctx, subject, frm_buffer_text(&text));
    frm_buffer_free(&text);
}

void frm_doctor(frm_context *ctx, const char *root) {
    report(ctx, "frmlab", frm_version());
    report(ctx, "library", root ? root : "not found");
    report(ctx, "Lua", frm_lua_version());
    report(ctx, "BLAS", frm_blas_config());
    report_described(ctx, "", describe_blas_kernel);
    report(ctx, "vectors", frm_vector_kernel(ctx));
    report(ctx, "curses", frm_curses_version());
    report(ctx, "Readline", frm_readline_version());
    report(ctx, "Jansson", jansson_version_str());
    report(ctx, "zlib", zlibVersion());
    report_described(ctx, "gnuplot", describe_gnuplot);
    report_described(ctx, "terminal", frm_terminal_describe);
    report_described(ctx, "pictures", frm_graphics_describe);
}
