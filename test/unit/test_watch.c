/* Watches and findings, on a source that the test plays by hand. */
#include "base/clock.h"
#include "base/text.h"
#include "test/support/check.h"
#include "test/support/rig.h"

static void specs_parse_and_print(void **state)
{
    static const char *const pairs[][2] = {
        {"socket:* latency_ns > 200 for 5s", "socket:* latency_ns > 200 for 5s"},
        {" Socket : s0\tLATENCY_NS>=0,5 FOR 500ms", "socket:s0 latency_ns >= 0.5 for 0.5s"},
        {"socket:s1 read_bytes_per_s < 20G", "socket:s1 read_bytes_per_s < 20000000000"},
        {"pcie:0000:3b:00.0 width != 0x10", "pcie:0000:3b:00.0 width != 16"},
        {"pcie:*Virtio 1.0*", "pcie:*Virtio 1.0*"},
        {"gpu_field:500", "gpu_field:500"},
        {"socket:s0\r\nlatency_ns > 1\r", "socket:s0 latency_ns > 1"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        struct watch_spec spec;
        struct error error;
        char text[WATCH_SPEC_SIZE];
        assert_true(watch_spec_parse(pairs[i][0], &spec, &error));
        watch_spec_format(&spec, text);
        assert_string_equal(text, pairs[i][1]);
    }
}

static void bad_specs_name_the_cause(void **state)
{
    static const char *const pairs[][2] = {
        {"socket", "expected TABLE:PATTERN"},
        {"sockt:*", "did you mean socket?"},
        {"socket:", "pattern is empty"},
        {"socket:,\t\n\v\f\r latency_ns > 2ms", "pattern is empty"},
        {"socket:* latency > 1", "did you mean latency_ns?"},
        {"socket:* > 1", "needs a key"},
        {"socket:* latency_ns > fast", "'fast' is not a number"},
        {"socket:* latency_ns > 1 for ever", "'ever' is not a duration"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        struct watch_spec spec;
        struct error error;
        assert_false(watch_spec_parse(pairs[i][0], &spec, &error));
        assert_contains(error.text, pairs[i][1]);
    }
}

static void a_condition_must_hold_for_its_duration(void **state)
{
    static const char id[] = "source:a working == 0 for 2s";
    static const bool works[] = {1, 0, 0, 1, 0, 0, 0, 1};
    static const bool alarms[] = {0, 0, 0, 0, 0, 0, 1, 0};
    struct rig *rig = rig_new(NULL);
    struct source *source = rig_add_source(rig, "a", "none");
    (void)state;
    rig_watch(rig, id);
    for (size_t i = 0; i < COUNT_OF(works); i++) {
        source->state = works[i] ? SOURCE_OK : SOURCE_FAILED;
        rig_tick(rig, 1);
        assert_int_equal(rig_row(rig, "source", "a")->alarmed, alarms[i]);
    }
    assert_int_equal(rig->board.watches.alarms, 1);
    assert_true(rig_logged(rig, "no longer working == 0"));
    assert_near(rig_number(rig, "watch", id, "min"), 0, 0);
    assert_near(rig_number(rig, "watch", id, "mean"), 3.0 / 8, 0);
    assert_near(rig_number(rig, "watch", id, "max"), 1, 0);
    rig_free(rig);
}

static void unwatching_one_row_of_a_glob_keeps_the_others(void **state)
{
    struct rig *rig = rig_new(NULL);
    (void)state;
    rig_add_source(rig, "a", "none");
    rig_add_source(rig, "b *", "none");
    rig_add_source(rig, "c", "none");
    rig_watch(rig, "source:*");
    rig_watch(rig, "source:?");
    rig_tick(rig, 1);
    rig_tick(rig, 1);
    watches_remove_row(&rig->board.watches, rig_row(rig, "source", "a"));
    rig_tick(rig, 1);
    assert_false(rig_row(rig, "source", "a")->watched);
    assert_true(rig_row(rig, "source", "b *")->watched);
    assert_int_equal(watches_series(&rig->board.watches, "source:c")->history.count, 3);
    assert_false(demand_matches(board_demand(&rig->board), WANT_WATCHED, "source", "a"));
    assert_true(demand_matches(board_demand(&rig->board), WANT_WATCHED, "source", "b *"));
    rig_free(rig);
}

static void a_finding_has_hysteresis_in_level_and_time(void **state)
{
    static const struct rule rule = {.name = "r", .area = "gpu", .severity = SEVERITY_WARNING};
    /* The threshold is 100; it clears below 85, and only after 2 s. */
    static const double values[] = {99, 100, 86, 84, 90, 84, 84, 90};
    static const size_t raised[] = {0, 1, 1, 1, 1, 1, 0, 0};
    struct rig *rig = rig_new(NULL);
    struct findings *findings = &rig->board.findings;
    (void)state;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        findings_begin(findings, &rig->settings, i * NS_PER_S);
        findings_test(findings, &rule, "x", reading_of(values[i]), 100, "at %g", values[i]);
        findings_end(findings, &rig->model);
        assert_int_equal(findings->count, raised[i]);
    }
    assert_true(rig_logged(rig, "cleared after 3 s"));
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(specs_parse_and_print),
        cmocka_unit_test(bad_specs_name_the_cause),
        cmocka_unit_test(a_condition_must_hold_for_its_duration),
        cmocka_unit_test(unwatching_one_row_of_a_glob_keeps_the_others),
        cmocka_unit_test(a_finding_has_hysteresis_in_level_and_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
