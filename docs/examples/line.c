/* Fits a line by ERM and by FRM.  cc line.c $(pkg-config --cflags --libs frm) */
#include <frm/frm.h>
#include <stdio.h>

int main(void) {
    double areas[] = {50, 80, 120, 200}, prices[] = {190, 300, 390, 580};
    double erm[2], frm[2], root[4], spreads[4];
    frm_array x = {FRM_F64, {2, {4, 1}}, areas}, y = {FRM_F64, {1, {4}}, prices};
    frm_design plain = {&x, &y, true, NULL}, weighted = {&x, &y, true, spreads};
    frm_solution first = {.coefficients = erm, .root = root}, second = {.coefficients = frm};
    frm_context *ctx = frm_context_new();
    if (!ctx)
        return 1;
    /* For a linear model, FRM is least squares with each row's leverage as its variance. */
    bool failed = frm_solve_design(ctx, &plain, &first) ||
                  frm_examine_rows(ctx, &plain, &first, &(frm_row_results){.reach = spreads}) ||
                  frm_solve_design(ctx, &weighted, &second);
    if (failed)
        fprintf(stderr, "%s\n", frm_error_text(ctx));
    else
        printf("ERM %.9g + %.9g x\nFRM %.9g + %.9g x\n", erm[0], erm[1], frm[0], frm[1]);
    frm_context_free(ctx);
    return failed;
}
