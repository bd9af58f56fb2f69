/* The demo nodes' buses, and the outline that the screen shows of them. */
#include "backends/sim/scenario.h"
#include "backends/sim/sim.h"
#include "base/text.h"
#include "os/sysfs.h"
#include "test/support/check.h"
#include "test/support/pcie_fake.h"
#include "test/support/screens.h"
#include "views/pcie/tables.h"

static struct rig *settled(const char *node, const char *assignments)
{
    struct rig *rig = rig_demo(node, assignments);
    fake_run(rig, 8);
    return rig;
}

static struct rig *settled_and_printed(const char *node, const char *assignments)
{
    struct rig *rig = rig_demo(node, assignments);
    rig_show(rig, "pcie");
    fake_run(rig, 8);
    return rig;
}

static size_t findings_in_pcie(const struct rig *rig)
{
    size_t count = 0;
    for (size_t i = 0; i < rig->board.findings.count; i++)
        count += text_equal(rig->board.findings.items[i].rule->area, "pcie");
    return count;
}

static size_t rows_on_screen(const struct rig *rig)
{
    const struct table *table = rig_table(rig, "pcie");
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++)
        count += !table->rows[i]->hidden;
    return count;
}

static void healthy_nodes_raise_nothing(void **state)
{
    for (const struct sim_node *node = sim_nodes; node->name != NULL; node++) {
        struct rig *rig = settled_and_printed(node->name, "demo.phase=streaming");
        char address[SIM_ADDRESS_SIZE];
        assert_true(rig_table(rig, "pcie")->count >= 60);
        assert_int_equal(findings_in_pcie(rig), 0);
        assert_near(rig_headline(rig, "pcie")->reading.value, 100, 0);
        assert_string_equal(fake_verdict(rig, "0000:01:00.0"), "limited");
        assert_string_equal(fake_verdict(rig, "0000:00:0b.0"), "asleep");
        sim_gpu_address(node, node->gpu_count - 1, address);
        assert_near(rig_number(rig, "pcie", address, "numa_node"), node->sockets - 1, 0);
        rig_free(rig);
    }
    (void)state;
}

static void the_link_that_trains_down_is_found_on_every_node(void **state)
{
    for (const struct sim_node *node = sim_nodes; node->name != NULL; node++) {
        struct rig *rig = settled(node->name, "demo.phase=link-down");
        char address[SIM_ADDRESS_SIZE];
        sim_gpu_address(node, SIM_DEGRADED_GPU, address);
        assert_int_equal(findings_in_pcie(rig), 2);
        assert_string_equal(row_text(rig_row(rig, "pcie", address), "known_as"), "GPU 1");
        assert_string_equal(rig_finding(rig, "link_degraded")->subject, address);
        assert_string_equal(rig_finding(rig, "aer_correctable")->subject, address);
        assert_near(rig_headline(rig, "pcie")->reading.value, 25, 1e-9);
        assert_true(sim_gpu_rx_bytes_per_s(SIM_DEGRADED_GPU, PHASE_LINK_DOWN) <
                    rig_number(rig, "pcie", address, "path_bytes_per_s"));
        rig_free(rig);
    }
    (void)state;
}

static void a_nics_traffic_is_a_share_of_its_link(void **state)
{
    struct rig *rig = settled(NULL, "demo.phase=streaming");
    char address[SIM_ADDRESS_SIZE];
    sim_nic_address(&sim_nodes[0], 0, address);
    double sent = rig_number(rig, "port", "aries0", "tx_bytes_per_s");
    double received = rig_number(rig, "port", "aries0", "rx_bytes_per_s");
    assert_near(rig_number(rig, "pcie", address, "rx_bytes_per_s"), sent, 1);
    assert_near(rig_number(rig, "pcie", address, "util_pct"),
                100 * (sent > received ? sent : received) / (16 * 984.6e6), 0.01);
    rig_free(rig);
    (void)state;
}

static void a_gpu_watched_by_its_number_has_its_traffic_counted(void **state)
{
    struct rig *rig = settled(NULL, "demo.phase=streaming");
    assert_non_null(row_number(rig_row(rig, "pcie", "0000:28:00.0"), "util_pct").missing);
    rig_watch(rig, "pcie:GPU 1");
    fake_run(rig, 4);
    assert_true(rig_number(rig, "pcie", "0000:28:00.0", "util_pct") > 0);
    assert_non_null(row_number(rig_row(rig, "pcie", "0000:18:00.0"), "util_pct").missing);
    rig_watch(rig, "pcie:gpu0");
    fake_run(rig, 4);
    assert_true(rig_number(rig, "pcie", "0000:18:00.0", "util_pct") > 0);
    rig_free(rig);
    (void)state;
}

static void the_tree_is_cut_down_and_folded(void **state)
{
    struct rig *rig = settled(NULL, "demo.phase=link-down pcie.show=problems");
    assert_int_equal(rows_on_screen(rig), 4);
    assert_string_equal(rig_row(rig, "pcie", "0000:28:00.0")->branch, "    └─");

    /* Four GPUs below three bridges each; a NIC, a drive and three Ethernet functions below one. */
    rig_set(rig, "pcie.show", "devices");
    rig_tick(rig, 1);
    assert_int_equal(rows_on_screen(rig), 4 * 4 + 2 + 2 + 4);
    assert_string_equal(rig_row(rig, "pcie", "0000:02:00.0")->branch, "├─");

    pcie_toggle_fold(rig_table(rig, "pcie")->state, "0000:20:01.0");
    rig_tick(rig, 1);
    assert_int_equal(rows_on_screen(rig), 21);
    assert_string_equal(rig_row(rig, "pcie", "0000:20:01.0")->label, "0000:20:01.0 [!]");
    pcie_toggle_all_folds(rig_table(rig, "pcie")->state);
    pcie_toggle_all_folds(rig_table(rig, "pcie")->state);
    rig_tick(rig, 1);
    assert_int_equal(rows_on_screen(rig), 7);
    rig_free(rig);
    (void)state;
}

static void the_screen_points_at_the_bad_link(void **state)
{
    struct rig *rig = settled(NULL, "demo.phase=link-down");
    assert_screens(rig, "5", "pcie");
    rig_free(rig);
    (void)state;
}

static void every_gpu_is_in_sight_with_its_name_whole_and_a_key_shows_the_rest(void **state)
{
    for (const struct sim_node *node = sim_nodes; node->gpu_count <= 8; node++) {
        struct rig *rig = settled(node->name, "demo.phase=streaming");
        const char *screen = rig_screen(rig, 80, 24, "5");
        for (unsigned gpu = 0; gpu < node->gpu_count; gpu++)
            assert_contains(screen, ((const char[]){'G', 'P', 'U', ' ', (char)('0' + gpu), '\0'}));
        assert_lacks(screen, "…");
        assert_lacks(screen, "Chipset");
        assert_contains(rig_screen(rig, 80, 24, "5 v"), "SMBus controller");
        rig_free(rig);
    }
    (void)state;
}

static void printed_it_is_the_whole_tree(void **state)
{
    struct rig *rig = settled_and_printed(NULL, NULL);
    assert_int_equal(rows_on_screen(rig), rig_table(rig, "pcie")->count);
    rig_free(rig);
    (void)state;
}

static void a_processors_own_functions_get_rows_only_when_someone_looks(void **state)
{
    static const char *const looks[] = {"5", "p 5"};
    for (size_t i = 0; i < COUNT_OF(looks); i++) {
        struct rig *rig = settled(NULL, NULL);
        struct listing functions = {0};
        assert_int_equal(sysfs_list(&functions, "/sys/bus/pci/devices"), 0);
        const struct table *table = rig_table(rig, "pcie");
        assert_true(table->unlisted_count > table->count);
        assert_int_equal(table->count + table->unlisted_count, functions.count);
        char caption[32];
        text_format(caption, sizeof caption, " of %zu functions", functions.count);
        assert_contains(rig_screen(rig, 200, 50, looks[i]), caption);
        listing_free(&functions);
        rig_free(rig);
    }
    (void)state;
}

static void the_hex_view_marks_changed_bytes(void **state)
{
    struct rig *rig = fake_bus(NULL);
    fake_put((struct fake_function){.path = "0000:00:01.0"});
    rig_detail(rig, "pcie", "0000:00:01.0");
    rig_tick(rig, 1);
    fake_poke("0000:00:01.0", 0x4, 0x06, 1);
    rig_tick(rig, 1);
    const char *screen = rig_screen(rig, 80, 100, "5 Enter");
    assert_contains(screen, "000:  86 80 34 12 *06 00 10 00  00 00 00 02");
    assert_contains(screen, "090:  00 00 00 00  .. .. .. ..");
    rig_free(rig);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healthy_nodes_raise_nothing),
        cmocka_unit_test(the_link_that_trains_down_is_found_on_every_node),
        cmocka_unit_test(a_nics_traffic_is_a_share_of_its_link),
        cmocka_unit_test(a_gpu_watched_by_its_number_has_its_traffic_counted),
        cmocka_unit_test(the_tree_is_cut_down_and_folded),
        cmocka_unit_test(the_screen_points_at_the_bad_link),
        cmocka_unit_test(every_gpu_is_in_sight_with_its_name_whole_and_a_key_shows_the_rest),
        cmocka_unit_test(printed_it_is_the_whole_tree),
        cmocka_unit_test(a_processors_own_functions_get_rows_only_when_someone_looks),
        cmocka_unit_test(the_hex_view_marks_changed_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
