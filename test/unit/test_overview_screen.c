/* The first screen, and where Enter leads from it, on the smallest usual terminal. */
#include <string.h>

#include "base/text.h"
#include "table/layout.h"
#include "table/roster.h"
#include "test/support/node_tree.h"
#include "test/support/screens.h"

static struct rig *demo(const char *node, const char *assignments)
{
    struct rig *rig = rig_demo(node, assignments);
    for (int i = 0; i < 8; i++)
        rig_tick(rig, 1);
    return rig;
}

static void evidence_and_advice_are_whole_at_80x24(void **state)
{
    (void)state;
    static const char *const phases[] = {"remote-memory", "hot-cha", "congestion", "throttled-gpu",
                                         "link-down"};
    for (size_t i = 0; i < 2 * COUNT_OF(phases); i++) {
        char assignment[64];
        text_format(assignment, sizeof assignment, "demo.phase=%s", phases[i / 2]);
        struct rig *rig = demo(i % 2 == 0 ? "xc" : "granite", assignment);
        const char *screen = unwrapped(rig_screen(rig, 80, 24, "1"));
        const struct row *worst = rig_table(rig, "finding")->rows[0];
        assert_contains(screen, row_text(worst, "text"));
        assert_contains(screen, row_text(worst, "advice"));
        rig_free(rig);
    }
}

static void a_slow_gpu_link_stands_beside_other_gpus_and_no_chipset_function(void **state)
{
    (void)state;
    struct rig *rig = demo("xc", "demo.phase=link-down");
    const char *screen = rig_screen(rig, 200, 50, "1");
    assert_contains(screen, "0000:18:00.0");
    assert_lacks(screen, "0000:00:08.0");
    rig_free(rig);
}

static size_t line_of_first_panel(const char *assignments)
{
    struct rig *rig = demo("xc", assignments);
    const char *screen = rig_screen(rig, 200, 50, "1");
    assert_contains(screen, " CPUs ─");
    size_t line = 0;
    for (const char *end = strstr(screen, " CPUs ─"); screen < end; screen++)
        line += *screen == '\n';
    rig_free(rig);
    return line;
}

static void on_a_slow_link_a_finding_moves_no_panel(void **state)
{
    (void)state;
    assert_int_equal(line_of_first_panel("general.slow_link=yes demo.phase=link-down"),
                     line_of_first_panel("general.slow_link=yes demo.phase=streaming"));
}

static void enter_leads_from_a_finding_to_its_port_and_on_to_the_counters(void **state)
{
    (void)state;
    struct rig *rig = demo("granite", "demo.phase=congestion");
    const char *screen = rig_screen(rig, 80, 24, "1 Down Enter");
    assert_contains(screen, "WAIT/WORD");
    assert_contains(screen, "Wait ticks per word sent at mlx5_1/1");

    rig_show(rig, "port_counter");
    rig_tick(rig, 1);
    screen = rig_screen(rig, 80, 24, "1 Down Enter Enter");
    assert_contains(screen, "mlx5_1/1/port_xmit_wait");
    assert_lacks(screen, "mlx5_0/1/");
    rig_free(rig);
}

static void a_machine_without_the_hardware_still_shows_its_nodes(void **state)
{
    (void)state;
    const struct tree *tree = tree_new("node", NULL);
    tree_put(tree, "cpu 0\ncpu0 0 0 0 0 0 0 0 0", "proc/stat");
    tree_put(tree, "0", "sys/devices/system/cpu/online");
    rig_tick(tree->rig, 1);
    tree_put(tree, "cpu 0\ncpu0 37 0 0 63 0 0 0 0", "proc/stat");
    rig_tick(tree->rig, 1);
    const char *screen = unwrapped(rig_screen(tree->rig, 80, 24, "1"));
    assert_contains(screen, "37%");
    assert_contains(screen, "Not measurable: Memory, PCIe, GPU, Fabric");
    assert_contains(screen, "hwtop doctor");
    assert_lacks(screen, "GPUs");
    assert_contains(screen, "CPU fine");
    assert_lacks(screen, "Memory fine");
}

static enum role role_of_tab(const char *screen, const char *title)
{
    const char *tabs = strchr(screen, '\n') + 1;
    assert_contains(tabs, title);
    return canvas_at(rig_canvas(), (int)(strstr(tabs, title) - tabs), 1)->role;
}

static void the_tab_of_absent_hardware_recedes_and_its_digit_works(void **state)
{
    (void)state;
    struct rig *rig = demo("epyc", NULL);
    const char *screen = rig_screen(rig, 200, 24, "1");
    assert_int_equal(role_of_tab(screen, "Aries"), ROLE_DIM);
    assert_int_equal(role_of_tab(screen, "GPU"), ROLE_TEXT);
    assert_contains(rig_screen(rig, 50, 24, "1"), "2 CHA 3 4 GPU");
    assert_contains(rig_screen(rig, 50, 24, "3"), "[3 Aries]");
    rig_free(rig);
}

static struct rig *demo_in_phase(const char *node, const char *phase)
{
    struct rig *rig = rig_demo(node, "demo.phase_length=12s");
    rig_screen(rig, 80, 24, "1"); /* for what it asks to have read */
    for (int left = 10; left > 0; left -= text_equal(rig->model.phase, phase))
        rig_tick(rig, 1);
    return rig;
}

static void snapshots(void **state)
{
    (void)state;
    struct rig *rig = demo_in_phase("xc", "remote memory");
    assert_screens(rig, "1", "overview");
    rig_free(rig);
    rig = demo_in_phase("epyc", "local streaming");
    assert_screens(rig, "1", "overview_healthy");
    rig_free(rig);
}

static void evidence_is_numbers_and_a_graph_and_no_echo(void **state)
{
    (void)state;
    struct rig *rig = demo("xc", "demo.phase=congestion");
    const char *text = rig_finding(rig, "aries_congestion")->text;
    const char *screen = unwrapped(rig_screen(rig, 120, 36, "1"));
    assert_contains(screen, text);
    assert_lacks(strstr(screen, text) + 1, text);
    assert_contains(screen, "Evidence NIC NET STALL");
    assert_contains(screen, "◆ aries0");
    rig_free(rig);
}

static void a_small_panel_keeps_the_row_in_trouble(void **state)
{
    (void)state;
    struct rig *rig = demo("huge", "demo.phase=throttled-gpu");
    const char *panel = strstr(rig_screen(rig, 200, 36, "1"), "GPUs !");
    assert_contains(panel, "gpu2 ");
    assert_contains(panel, " more");
    rig_free(rig);
}

/* Every page, in every phase that shows a different trouble. */
static void every_screen_says_the_same_in_mono_and_ascii(void **state)
{
    static const char *const nodes[] = {"xc", "granite", "epyc"};
    (void)state;
    for (size_t node = 0; node < COUNT_OF(nodes); node++) {
        struct rig *rig = rig_demo(nodes[node], "demo.phase_length=2s findings.clear_after=1min");
        for (int i = 0; i < 4 + 4 * (int)node; i++)
            rig_tick(rig, 1);
        char keys[256] = "";
        for (size_t view = 0; view < roster()->view_count; view++) {
            char turned[256];
            text_copy(turned, sizeof turned, keys);
            for (size_t page = 0; page < roster()->views[view]->page_count; page++) {
                const char *screen = rig_screen(rig, 160, 40, turned);
                if (screen_loss(rig_canvas()) != NULL)
                    fail_msg("%s%s", screen, screen_loss(rig_canvas()));
                text_append(turned, sizeof turned, " Right");
            }
            text_append(keys, sizeof keys, " Tab");
        }
        rig_free(rig);
    }
}

static void the_evidence_of_every_rule_names_columns_of_its_table(void **state)
{
    (void)state;
    struct rig *rig = rig_new(NULL);
    for (size_t i = 0; i < roster()->rule_count; i++) {
        const struct rule *rule = roster()->rules[i];
        struct layout layout;
        layout_init(&layout, rig_table(rig, rule->table)->spec);
        if (rule->evidence == NULL)
            continue;
        layout_keep_only(&layout, rule->evidence);
        int keys = 1;
        for (const char *letter = rule->evidence; *letter != '\0'; letter++)
            keys += *letter == ' ';
        assert_int_equal(layout.only_count, keys);
    }
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(evidence_and_advice_are_whole_at_80x24),
        cmocka_unit_test(a_slow_gpu_link_stands_beside_other_gpus_and_no_chipset_function),
        cmocka_unit_test(on_a_slow_link_a_finding_moves_no_panel),
        cmocka_unit_test(enter_leads_from_a_finding_to_its_port_and_on_to_the_counters),
        cmocka_unit_test(the_tab_of_absent_hardware_recedes_and_its_digit_works),
        cmocka_unit_test(snapshots),
        cmocka_unit_test(evidence_is_numbers_and_a_graph_and_no_echo),
        cmocka_unit_test(a_small_panel_keeps_the_row_in_trouble),
        cmocka_unit_test(every_screen_says_the_same_in_mono_and_ascii),
        cmocka_unit_test(the_evidence_of_every_rule_names_columns_of_its_table),
        tree_test(a_machine_without_the_hardware_still_shows_its_nodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
