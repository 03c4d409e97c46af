#include "support.h"

#include "base/context.h"
#include "base/philox.h"
#include "io/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t draw(uint32_t *counter, uint32_t below) {
    return (uint32_t)frm_random_words(0, 0, ++*counter).first % below;
}

static void assert_reads_as_strtod(const char *text) {
    frm_cell cell = frm_cell_read((frm_field){text, strlen(text)}, &(frm_notation){'.'});
    double expected = strtod(text, NULL);
    if (cell.kind >= FRM_CELL_OTHER_MARK || cell.value != expected ||
        !signbit(cell.value) != !signbit(expected))
        fail_msg("%s: expected %a, got %a of kind %d", text, expected, cell.value, cell.kind);
}

static void numbers_are_rounded_as_by_strtod(void **state) {
    (void)state;
    static const char *const hard[] = {"9007199254740993",
                                       "9007199254740992.5",
                                       "1e23",
                                       "2.2250738585072011e-308",
                                       "4.9e-324",
                                       "-0.0",
                                       "1.7976931348623157e308",
                                       "18446744073709551616",
                                       "1e-999"};
    for (int i = 0; i < FRM_COUNT(hard); i++)
        assert_reads_as_strtod(hard[i]);
    uint32_t counter = 0;
    for (int trial = 0; trial < 300000; trial++) {
        char text[64] = "-", *end = text + draw(&counter, 2);
        uint32_t digits = 1 + draw(&counter, 22), point = draw(&counter, digits + 1);
        for (uint32_t i = 0; i < digits; i++) {
            if (i == point)
                *end++ = '.';
            *end++ = (char)('0' + draw(&counter, 10));
        }
        if (trial % 2)
            snprintf(end, 8, "e%d", (int)draw(&counter, 61) - 30);
        assert_reads_as_strtod(text);
    }
}

/* Where rounding twice goes wrong. */
static void so_are_those_nearly_halfway_between_doubles(void **state) {
    (void)state;
    uint32_t counter = 0;
    for (int trial = 0; trial < 100000; trial++) {
        double low = (1 + draw(&counter, 1U << 30)) / 1234.567;
        char text[64];
        snprintf(text, sizeof text, "%.18Le", ((long double)low + nextafter(low, INFINITY)) / 2);
        assert_reads_as_strtod(text);
    }
}

static void the_short_path_agrees_with_the_general_one(void **state) {
    (void)state;
    static const char alphabet[] = "01234567890123456789012345678900..,-/: e\xB9\xFF";
    uint32_t counter = 0;
    int taken = 0;
    for (int trial = 0; trial < 300000; trial++) {
        char text[24], mark = trial % 2 ? '.' : ',';
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = alphabet[draw(&counter, sizeof alphabet - 1)];
        frm_field field = {text, 1 + draw(&counter, 10)};
        frm_cell quick = {0}, general = frm_cell_read(field, &(frm_notation){mark});
        if (!frm_read_short_number(field, mark, &quick))
            continue;
        taken++;
        if (quick.kind != general.kind || quick.value != general.value)
            fail_msg("%.*s with '%c'", (int)field.length, text, mark);
    }
    assert_true(taken > 50000);
}

static void a_resized_tensor_keeps_its_rows_and_alignment(void **state) {
    frm_tensor *tensor = frm_tensor_new(*state, FRM_F64, &(frm_shape){2, {0, 3}});
    for (int64_t rows = 1; rows <= 2000; rows++) {
        frm_tensor *obstacle = frm_tensor_scalar(*state, FRM_F64, 0); /* so that it has to move */
        assert_int_equal(frm_tensor_resize(*state, &tensor, rows), FRM_OK);
        frm_tensor_release(obstacle);
        assert_int_equal((uintptr_t)frm_tensor_array(tensor)->data % FRM_ALIGNMENT, 0);
        frm_array_set(frm_tensor_array(tensor), 3 * rows - 1, (double)rows);
    }
    frm_memory_set_limit(*state, 1 << 20);
    assert_int_equal(frm_tensor_resize(*state, &tensor, 1 << 20), FRM_ERROR_MEMORY);
    for (int64_t row = 1; row <= 2000; row++)
        assert_near(frm_array_get(frm_tensor_array(tensor), 3 * row - 1), (double)row, 0);
    frm_tensor_release(tensor);
}

/* The context's teardown checks that no failure leaks. */
static void running_out_of_memory_anywhere_is_an_error(void **state) {
    char path[] = "/tmp/frm-table-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    assert_non_null(file);
    for (int row = 0; row < 20000; row++)
        fprintf(file, "%d.5,label%d\n", row, row % 500);
    fclose(file);
    const frm_column_plan columns[] = {{FRM_INPUT}, {FRM_UNUSED}};
    const frm_table_plan plan = {
        .delimiter = ',', .column_count = 2, .columns = columns, .notation = {'.'}};
    frm_table *table = NULL;
    int failures = 0;
    for (size_t limit = 0; !table; limit += 8000) {
        frm_memory_set_limit(*state, limit);
        frm_csv *csv = frm_csv_open(*state, path, NULL);
        table = csv ? frm_table_read(*state, csv, &plan) : NULL;
        frm_csv_close(csv);
        failures += !table;
        assert_true(table || frm_error_status(*state) == FRM_ERROR_MEMORY);
    }
    remove(path);
    assert_true(failures > 10);
    assert_int_equal(table->rows, 20000);
    assert_int_equal(table->columns[1].level_count, 500);
    frm_table_free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_rounded_as_by_strtod),
        cmocka_unit_test(so_are_those_nearly_halfway_between_doubles),
        cmocka_unit_test(the_short_path_agrees_with_the_general_one),
        CONTEXT_TEST(a_resized_tensor_keeps_its_rows_and_alignment),
        CONTEXT_TEST(running_out_of_memory_anywhere_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
