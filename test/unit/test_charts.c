/* Axes, sparklines and graphs. */
#include <math.h>

#include "draw/axis.h"
#include "draw/charts.h"
#include "test/support/screens.h"

static struct history history_of(double first, double last, size_t count)
{
    struct history history;
    history_init(&history, 240);
    for (size_t i = 0; i < count; i++)
        history_push(&history, reading_of(i < count / 2 ? first : last));
    return history;
}

static const char *text_of(const struct canvas *canvas)
{
    static struct buffer text;
    buffer_clear(&text);
    canvas_dump(canvas, &text);
    return buffer_text(&text);
}

static void an_axis_holds_its_values_between_round_ends(void **state)
{
    uint64_t seed = 7;
    (void)state;
    const struct axis latency = axis_around(105, 125, UNIT_NS);
    assert_true(latency.low == 90 && latency.high == 150);
    assert_true(axis_around(30, 125, UNIT_NS).low == 0);
    assert_true(axis_around(95, 97, UNIT_PERCENT).low == 0);
    assert_true(axis_around(0, 0x1.ep32, UNIT_BYTES).high == 0x1p33);
    for (int i = 0; i < 2000; i++) {
        const int exponent = (int)(random_next(&seed) % 200) - 100;
        const double least = ldexp((double)(random_next(&seed) % 2000) - 500, exponent);
        const double most = least + ldexp((double)(random_next(&seed) % 1000), exponent - i % 20);
        const struct axis axis = axis_around(least, most, i % 2 == 0 ? UNIT_BYTES : UNIT_NS);
        const double slack = (axis.high - axis.low) * 1e-9;
        assert_true(axis.low <= least + slack && axis.high >= most - slack && axis.high > axis.low);
        assert_in_range(axis.steps, 1, 6);
    }
    assert_int_equal(axis_around(-1e308, 1e308, UNIT_NUMBER).steps, 1);
}

static void a_sparkline_is_thin_while_steady_and_never_touches_the_row_above(void **state)
{
    static const struct {
        double first;
        double last;
        double top;
        const char *drawn;
    } cases[] = {
        {96, 98, 100, "▁▁▁▁\n"},
        {105, 125, 0, "▁▁▃▃\n"},
        {0, 100, 100, "▁▁▆▆\n"},
        {0, 0, 0, "▁▁▁▁\n"},
    };
    struct canvas canvas = canvas_new(4, 1);
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct history history = history_of(cases[i].first, cases[i].last, 4);
        chart_sparkline(&canvas, 0, 0, 4, ROLE_ACCENT, &history, cases[i].top);
        assert_string_equal(text_of(&canvas), cases[i].drawn);
        history_free(&history);
    }
    canvas_free(&canvas);
}

static void a_sparkline_tells_a_step_from_noise_of_the_same_size(void **state)
{
    struct history step = history_of(105, 125, 10);
    struct history noise = history_of(0, 0, 0);
    struct canvas canvas = canvas_new(10, 2);
    (void)state;
    for (int i = 0; i < 10; i++)
        history_push(&noise, reading_of(105 + i * 7 % 21));
    chart_sparkline(&canvas, 0, 0, 10, ROLE_ACCENT, &step, 0);
    chart_sparkline(&canvas, 0, 1, 10, ROLE_ACCENT, &noise, 0);
    assert_string_equal(text_of(&canvas), "▁▁▁▁▁▃▃▃▃▃\n▁▁▁▁▁▁▁▁▁▁\n");
    canvas_free(&canvas);
    history_free(&step);
    history_free(&noise);
}

static void time_labels_are_round_whatever_the_delay(void **state)
{
    struct history history = history_of(105, 125, 240);
    const struct chart_line line = {.history = &history, .role = ROLE_SERIES_0};
    struct canvas canvas = canvas_new(200, 8);
    (void)state;
    chart_over_time(
        &canvas,
        &(struct time_chart){.lines = &line, .line_count = 1, .step_s = 0.275, .unit = UNIT_NS});
    assert_contains(text_of(&canvas), "─ -10 s ─");
    assert_contains(text_of(&canvas), "─ -1 min ─");
    assert_lacks(text_of(&canvas), ".");
    /* 105 of 90 to 150 is 1.75 of 7 lines above the axis, and a full history fills the width. */
    assert_int_equal(canvas_at(&canvas, 11, 5)->role, ROLE_SERIES_0);
    canvas_free(&canvas);
    history_free(&history);
}

static void a_rise_shows_on_the_lowest_graph(void **state)
{
    struct history history = history_of(105, 125, 30);
    const struct chart_line line = {.history = &history, .role = ROLE_SERIES_0};
    struct canvas canvas = canvas_new(60, CHART_MIN_HEIGHT);
    (void)state;
    chart_over_time(&canvas, &(struct time_chart){
                                 .title = "", .lines = &line, .line_count = 1, .unit = UNIT_NS});
    assert_int_equal(canvas_at(&canvas, 20, 2)->role, ROLE_SERIES_0);
    assert_int_equal(canvas_at(&canvas, 50, 1)->role, ROLE_SERIES_0);
    canvas_free(&canvas);
    history_free(&history);
}

static void a_full_graph_keeps_its_peak_and_seldom_scrolls(void **state)
{
    struct history history = history_of(10, 10, 240);
    const struct chart_line line = {.history = &history, .role = ROLE_SERIES_0};
    struct canvas canvas = canvas_new(41, 8);
    int moves = 0;
    (void)state;
    history_push(&history, reading_of(120));
    for (int tick = 0, last_x = -1; tick < 81; tick++) {
        history_push(&history, reading_of(10));
        canvas_clear(&canvas);
        chart_over_time(&canvas,
                        &(struct time_chart){.lines = &line, .line_count = 1, .unit = UNIT_WATTS});
        int x = canvas.width - 1;
        while (x > 0 && canvas_at(&canvas, x, 0)->role != ROLE_SERIES_0)
            x--;
        assert_true(x > 0);
        moves += tick > 0 && x != last_x;
        last_x = x;
    }
    /* 240 samples on 57 dots are 4 to a dot, and so 8 to a cell. */
    assert_int_equal(moves, 80 / 8);
    canvas_free(&canvas);
    history_free(&history);
}

static void lines_and_limits_keep_their_own_colours_and_shapes(void **state)
{
    struct history low = history_of(0, 0, 30);
    struct history near = history_of(10, 10, 30);
    const struct chart_line lines[] = {{&low, "gpu2", ROLE_WARNING}, {&near, "others", ROLE_DIM}};
    struct canvas canvas = canvas_new(60, 6);
    (void)state;
    chart_over_time(&canvas, &(struct time_chart){.lines = lines,
                                                  .line_count = 2,
                                                  .unit = UNIT_WATTS,
                                                  .threshold = reading_of(120),
                                                  .has_threshold = true});
    assert_contains(text_of(&canvas), "◆ gpu2  ○ others  ┄ limit 120 W");
    assert_contains(text_of(&canvas), "⣀⣀○◆\n");
    assert_int_equal(canvas_at(&canvas, 30, 0)->role, ROLE_LIMIT);
    assert_null(screen_loss(&canvas));
    canvas_free(&canvas);
    history_free(&low);
    history_free(&near);
}

static void lines_in_the_same_cells_all_show(void **state)
{
    struct history history = history_of(10, 10, 30);
    const struct chart_line lines[] = {{&history, "a", ROLE_SERIES_0},
                                       {&history, "b", ROLE_SERIES_1},
                                       {&history, "c", ROLE_SERIES_2}};
    struct canvas canvas = canvas_new(60, CHART_MIN_HEIGHT);
    int cells[ROLE_COUNT] = {0};
    (void)state;
    chart_over_time(&canvas,
                    &(struct time_chart){.lines = lines, .line_count = 3, .unit = UNIT_WATTS});
    for (int i = 0; i < canvas.width * canvas.height; i++)
        cells[canvas.glyphs[i].role] += canvas.glyphs[i].character >> 8 == 0x28;
    /* Of eight dashes of six cells, the first line has four and the others two each. */
    assert_in_range(cells[ROLE_SERIES_0], 20, 25);
    assert_in_range(cells[ROLE_SERIES_1], 10, 12);
    assert_in_range(cells[ROLE_SERIES_2], 10, 12);
    canvas_free(&canvas);
    history_free(&history);
}

static void the_check_of_meaning_sees_what_colour_alone_says(void **state)
{
    static const struct {
        enum role role;
        const char *text;
        const char *loss;
    } cases[] = {
        {ROLE_WARNING, "99 C", "has no !"},
        {ROLE_TEXT, "☃", "U+2603"},
        {ROLE_SERIES_1, "⣀⣀", "only by its colour"},
    };
    struct canvas canvas = canvas_new(10, 3);
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        canvas_clear(&canvas);
        canvas_text(&canvas, 0, 1, cases[i].role, cases[i].text);
        assert_contains(screen_loss(&canvas), cases[i].loss);
    }
    canvas_free(&canvas);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_axis_holds_its_values_between_round_ends),
        cmocka_unit_test(a_sparkline_is_thin_while_steady_and_never_touches_the_row_above),
        cmocka_unit_test(a_sparkline_tells_a_step_from_noise_of_the_same_size),
        cmocka_unit_test(time_labels_are_round_whatever_the_delay),
        cmocka_unit_test(a_rise_shows_on_the_lowest_graph),
        cmocka_unit_test(a_full_graph_keeps_its_peak_and_seldom_scrolls),
        cmocka_unit_test(lines_and_limits_keep_their_own_colours_and_shapes),
        cmocka_unit_test(lines_in_the_same_cells_all_show),
        cmocka_unit_test(the_check_of_meaning_sees_what_colour_alone_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
