/* Where the cursor opens, pause, and the Watches, Events and Aries views. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "test/support/screens.h"

static struct rig *demo_after(const char *node, const char *assignments, int ticks)
{
    struct rig *rig = rig_demo(node, assignments);
    while (ticks-- > 0)
        rig_tick(rig, 1);
    return rig;
}

static const char *selected_line(const char *screen)
{
    static char line[1024];
    const char *start = strstr(screen, "\n▸");
    assert_non_null(start);
    text_format(line, sizeof line, "%.*s", (int)strcspn(start + 1, "\n"), start + 1);
    return line;
}

static void every_view_opens_on_the_row_in_trouble(void **state)
{
    static const char *const cases[][4] = {
        {"xc", "demo.phase=hot-cha", "2", "s0.9 "},
        {"xc", "demo.phase=throttled-gpu", "4", "gpu2 "},
        {"xc", "demo.phase=link-down", "5", "degraded"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig = demo_after(cases[i][0], cases[i][1], 8);
        assert_contains(selected_line(rig_screen(rig, 80, 24, cases[i][2])), cases[i][3]);
        rig_free(rig);
    }
}

static void a_chosen_row_stays_until_the_view_opens_on_new_trouble(void **state)
{
    struct rig *rig = demo_after(NULL, "demo.phase_length=2", 2);
    (void)state;
    assert_contains(selected_line(rig_screen(rig, 80, 24, "2 Down 1 Tick Tick Tick Tick 2")),
                    "s0.9 ");
    assert_contains(selected_line(rig_screen(rig, 80, 24, "2 Home Down Tick 1 2")), "s0.1 ");
    rig_free(rig);
}

/* All but the header, which says that the screen is paused. */
static char *body_after(const char *node, const char *keys)
{
    struct rig *rig = demo_after(node, "demo.phase_length=2", 3);
    rig_watch(rig, "socket:* latency_ns > 120");
    char *body = xstrdup(strchr(rig_screen(rig, 160, 50, keys), '\n'));
    rig_free(rig);
    return body;
}

static void a_paused_screen_is_browsed_as_it_was(void **state)
{
    static const char *const cases[][2] = {
        {"1", ""},
        {"2", "Down Down"},
        {"2 Right Right", ""},
        {"3", "Down"},
        {"4", "Down Space 7"},
        {"5", "End"},
        {"7 Tick Left", "Left"},
        {"8", "Down i"},
        {"9", "Down"},
        {"9 Right Right", "End"},
        {"6", "Down"},
        {"0", ""},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char keys[128];
        text_format(keys, sizeof keys, "%s Tick Tick %s", cases[i][0], cases[i][1]);
        char *then = body_after(NULL, keys);
        text_format(keys, sizeof keys, "%s Tick Tick p Tick Tick Tick %s Tick", cases[i][0],
                    cases[i][1]);
        char *paused = body_after(NULL, keys);
        assert_contains(paused, then);
        free(then);
        free(paused);
    }
}

static void watches_and_findings_go_on_behind_a_pause(void **state)
{
    struct rig *rig = demo_after(NULL, "demo.phase_length=4", 2);
    (void)state;
    rig_watch(rig, "socket:s0 latency_ns > 120");
    assert_lacks(rig_screen(rig, 120, 24, "8 p Tick Tick Tick Tick Tick 2 Space 8"), "latency_ns");
    assert_true(rig_logged(rig, "latency_ns > 120"));
    assert_non_null(rig_finding(rig, "remote_share"));
    assert_int_equal(rig->board.watches.count, 2);
    assert_contains(rig_screen(rig, 120, 24, "8 p Tick p"), "latency_ns > 120");
    rig_free(rig);
}

static void watches_share_a_time_axis_and_a_cursor(void **state)
{
    struct rig *rig = demo_after(NULL, "demo.phase_length=8", 2);
    char then[64];
    (void)state;
    rig_watch(rig, "socket:* latency_ns > 120");
    rig_watch(rig, "nic:aries0");
    rig_watch(rig, "gpu:gpu2 clock_hz");
    for (int i = 0; i < 56; i++)
        rig_tick(rig, 1);
    text_format(then, sizeof then, "● aries0 (this) %s",
                UNIT_STRING(UNIT_BYTES_PER_S, rig_number(rig, "nic", "aries0", "tx_bytes_per_s")));
    assert_contains(rig_screen(rig, 120, 36, "7 Tick Left Tick"), then);
    assert_lacks(rig_screen(rig, 120, 36, "7 Right Right"), "Cursor at");
    assert_screens(rig, "7 Left Left Left", "watches");
    rig_free(rig);
}

static void events_are_whole_at_80_columns(void **state)
{
    struct rig *rig = demo_after(NULL, "demo.phase_length=4", 2);
    (void)state;
    rig_watch(rig, "socket:* latency_ns > 120");
    for (int i = 0; i < 26; i++)
        rig_tick(rig, 1);
    assert_screens(rig, "8", "events");
    const struct event_log *log = &rig->model.events;
    assert_contains(unwrapped(rig_screen(rig, 80, 24, "8")), event_get(log, log->count)->text);
    assert_contains(unwrapped(rig_screen(rig, 80, 24, "8 End")), event_get(log, 1)->text);
    rig_free(rig);
}

static void aries_lists_the_registers_that_count(void **state)
{
    struct rig *rig = demo_after(NULL, "demo.phase=congestion", 2);
    (void)state;
    assert_lacks(rig_screen(rig, 200, 50, "3 Tick Tick Tick"), " 0x0 ");
    for (int i = 0; i < 20; i++)
        rig_tick(rig, 1);
    assert_screens(rig, "3 Tick Tick Tick", "aries");
    assert_contains(rig_screen(rig, 200, 50, "3 Tick End Tick End"), "AR_RTR_");
    assert_contains(rig_screen(rig, 200, 50, "3 Tick Tick /ORB_EVENT_CNTR_NTT_SBE Enter"), " 0x0 ");
    assert_contains(rig_screen(rig, 200, 50, "3 z Tick Tick"), " 0x0 ");
    rig_free(rig);
}

static void the_hosts_stalls_are_not_drawn_against_the_networks_limit(void **state)
{
    struct rig *rig = demo_after(NULL, "aries.congestion_stalls_per_flit=3", 3);
    (void)state;
    assert_contains(rig_screen(rig, 200, 50, "3"), "■ host");
    assert_lacks(rig_screen(rig, 200, 50, "3"), "┄ limit");
    rig_set(rig, "aries.back_pressure_stalls_per_flit", "3");
    assert_contains(rig_screen(rig, 200, 50, "3"), "■ host  ┄ limit 3");
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_view_opens_on_the_row_in_trouble),
        cmocka_unit_test(a_chosen_row_stays_until_the_view_opens_on_new_trouble),
        cmocka_unit_test(a_paused_screen_is_browsed_as_it_was),
        cmocka_unit_test(watches_and_findings_go_on_behind_a_pause),
        cmocka_unit_test(watches_share_a_time_axis_and_a_cursor),
        cmocka_unit_test(events_are_whole_at_80_columns),
        cmocka_unit_test(aries_lists_the_registers_that_count),
        cmocka_unit_test(the_hosts_stalls_are_not_drawn_against_the_networks_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
