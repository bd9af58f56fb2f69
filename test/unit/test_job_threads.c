/* What is read of a thread that mostly sleeps, on a made-up /proc in the formats of proc(5). */
#include "base/text.h"
#include "test/support/node_tree.h"

/* The thread as hwtop has it a second later. */
static const struct entity *becomes(const struct tree *tree, unsigned run_ms, char state,
                                    const char *wchan, unsigned faults)
{
    char text[128];
    text_format(text, sizeof text, "%u000000 0 1", run_ms);
    tree_put(tree, text, "proc/100/task/100/schedstat");
    text_format(text, sizeof text, "100 (solver) %c 1 1 1 0 -1 0 %u 0 0 0 0 0 0 0 20 0 1 0 0 9 9",
                state, faults);
    tree_put(tree, text, "proc/100/task/100/stat");
    tree_put(tree, wchan, "proc/100/task/100/wchan");
    rig_tick(tree->rig, 1);
    return model_find(&tree->rig->model, "job_thread", "100");
}

static struct tree *start(void)
{
    struct tree *tree = tree_new("job", "job.pid=100");
    tree_put(tree, "0-7", "sys/devices/system/cpu/online");
    tree_put_process(tree, &(struct fake_process){.pid = 100});
    becomes(tree, 500, 'S', "do_sys_poll", 0);
    return tree;
}

static void its_stat_waits_until_it_has_run_for_a_clock_tick(void **state)
{
    (void)state;
    const struct tree *tree = start();
    const struct entity *thread = becomes(tree, 506, 'S', "do_sys_poll", 3);
    assert_near(entity_delta(thread, "run").value, 6e6, 0);
    assert_int_equal(entity_word(thread, "faults").bits, 0);
    assert_int_equal(entity_word(becomes(tree, 512, 'S', "do_sys_poll", 7), "faults").bits, 7);
}

static void another_sleep_is_seen_at_once(void **state)
{
    (void)state;
    const struct tree *tree = start();
    becomes(tree, 501, 'S', "do_sys_poll", 0);
    const struct entity *thread = becomes(tree, 502, 'D', "folio_wait_bit_common", 0);
    assert_int_equal(entity_word(thread, "state").bits, 'D');
    assert_string_equal(entity_text(thread, "sleeps_in"), "folio_wait_bit_common");
    assert_int_equal(entity_word(becomes(tree, 503, 'R', "0", 0), "state").bits, 'R');
}

static void after_a_habit_of_dozing_it_is_seen_within_two_looks(void **state)
{
    (void)state;
    const struct tree *tree = start();
    unsigned run_ms = 500;
    for (unsigned dozes = 4; dozes <= 5; dozes++) {
        becomes(tree, run_ms += 10, 'S', "do_sys_poll", 0);
        for (unsigned i = 0; i < dozes; i++)
            becomes(tree, ++run_ms, 'S', "do_sys_poll", 0);
        becomes(tree, ++run_ms, 'D', "folio_wait_bit_common", 0);
        /* It is stuck there, and runs no more. */
        const struct entity *thread = becomes(tree, run_ms, 'D', "folio_wait_bit_common", 0);
        assert_int_equal(entity_word(thread, "state").bits, 'D');
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(its_stat_waits_until_it_has_run_for_a_clock_tick),
        tree_test(another_sleep_is_seen_at_once),
        tree_test(after_a_habit_of_dozing_it_is_seen_within_two_looks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
