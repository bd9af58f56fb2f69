/* The Job view and the page of `why` on the demo nodes, whose ranks.c gives each phase's shares. */
#include <string.h>

#include "backends/sim/sim.h"
#include "base/text.h"
#include "report/why.h"
#include "test/support/screens.h"

static struct rig *played(const char *node, const char *assignments, int seconds)
{
    struct rig *rig = rig_demo(node, assignments);
    struct demand shown = {0};
    why_demand(&shown);
    board_show(&rig->board, &shown);
    demand_free(&shown);
    for (int second = 0; second < seconds; second++)
        rig_tick(rig, 1);
    return rig;
}

static const struct finding *first_finding(const struct rig *rig, const char *rule)
{
    assert_true(rig->board.findings.count > 0);
    assert_string_equal(rig->board.findings.items[0].rule->name, rule);
    return rig->board.findings.items;
}

static void every_node_has_a_slow_rank_and_slow_storage(void **state)
{
    (void)state;
    for (const struct sim_node *node = sim_nodes; node->name != NULL; node++) {
        struct rig *rig = played(node->name, "demo.phase=imbalance", 5);
        assert_string_equal(first_finding(rig, "rank_imbalance")->subject, "41203");
        assert_string_equal(rig_table(rig, "job_process")->rows[0]->id, "41203");
        assert_near(rig_number(rig, "job_process", "41200", "mpi_pct"), 56, 5);
        rig_free(rig);

        rig = played(node->name, "demo.phase=slow-storage", 5);
        assert_contains(first_finding(rig, "io_wait")->text,
                        "Rank 0 (pid 41200) waits for /scratch");
        assert_contains(rig_finding(rig, "rank_imbalance")->text, "it waits for storage");
        rig_free(rig);
    }
}

static void the_awaited_ranks_gpu_is_in_the_same_finding(void **state)
{
    struct rig *rig = played(NULL, "demo.phase=throttled-gpu", 6);
    const struct finding *finding = rig_finding(rig, "rank_imbalance");
    (void)state;
    first_finding(rig, "gpu_throttled");
    assert_non_null(finding);
    assert_contains(finding->text, "Rank 2 (pid 41202) holds the other ranks up");
    assert_contains(finding->text, "Its GPU is the likely cause: gpu2 is throttled");
    rig_free(rig);
}

static void ranks_get_the_lines_that_are_too_few_for_a_graph(void **state)
{
    struct rig *rig = played("huge", "demo.phase=imbalance", 5);
    (void)state;
    for (int height = 14; height <= 24; height++)
        assert_lacks(rig_screen(rig, 80, height, "9"), "\n\nSpace watch");
    rig_free(rig);
}

/* Rank 3 is on socket 1, with the fourth GPU. */
static const char *blamed_for(const char *node, const struct rule *rule, const char *subject)
{
    static char text[FINDING_TEXT_SIZE];
    struct rig *rig = played(node, "demo.phase=imbalance findings.clear_after=1h", 5);
    struct finding *planted = findings_report(&rig->board.findings, rule, subject, "Planted.");
    planted->raised = true;
    planted->held_ns = rig->board.findings.observed_ns;
    board_sum_up(&rig->board);
    text_copy(text, sizeof text, rig_finding(rig, "rank_imbalance")->text);
    rig_free(rig);
    return text;
}

static void so_are_its_socket_link_and_port_but_not_anothers(void **state)
{
    static const struct rule socket = {"a", "memory", SEVERITY_WARNING, "socket", .advice = ""};
    static const struct rule link = {"b", "pcie", SEVERITY_WARNING, "pcie", .advice = ""};
    static const struct rule port = {"c", "fabric", SEVERITY_WARNING, "port", .advice = ""};
    char address[SIM_ADDRESS_SIZE];
    (void)state;
    assert_contains(blamed_for("xc", &socket, "s1"), "Its socket is the likely cause: Planted.");
    assert_lacks(blamed_for("xc", &socket, "s0"), "Planted");
    sim_gpu_address(&sim_nodes[0], 3, address);
    assert_contains(blamed_for("xc", &link, address), "Its GPU's link is");
    sim_gpu_address(&sim_nodes[0], 2, address);
    assert_lacks(blamed_for("xc", &link, address), "Planted");
    /* Of eight ranks it is on socket 0, as are the first two ports. */
    assert_contains(blamed_for("epyc", &port, "cxi1"), "Its port is");
    assert_lacks(blamed_for("epyc", &port, "cxi2"), "Planted");
}

static void a_finding_follows_its_phase_in_and_out(void **state)
{
    /* Imbalance is the seventh phase: from 60 to 70 s. */
    struct rig *rig = played(NULL, "demo.phase_length=10s", 61);
    (void)state;
    assert_null(rig_finding(rig, "rank_imbalance"));
    for (int second = 61; second < 67; second++)
        rig_tick(rig, 1);
    assert_string_equal(first_finding(rig, "rank_imbalance")->subject, "41203");
    for (int second = 67; second < 87; second++)
        rig_tick(rig, 1);
    assert_null(rig_finding(rig, "rank_imbalance"));
    rig_free(rig);
}

static void the_page_keeps_a_trouble_that_has_passed(void **state)
{
    /* Remote memory from 10 to 20 s, and a hot CHA until 30. */
    struct rig *rig = played(NULL, "demo.phase_length=10s", 29);
    struct buffer page = {0};
    (void)state;
    assert_null(rig_finding(rig, "remote_share"));
    why_conclude(&rig->board);
    why_page(&rig->board, 80, false, &page);
    assert_string_equal(row_text(rig_row(rig, "area", "memory"), "state"), "suspect");
    assert_near(rig_number(rig, "finding", "remote_share:s0", "duration_s"), 10, 1);
    assert_contains(unwrapped(buffer_text(&page)), " of 28 s.)");
    assert_snapshot(buffer_text(&page), "why_page");
    buffer_free(&page);
    rig_free(rig);
}

static void the_jobs_local_share_is_that_of_its_ranks(void **state)
{
    /* Two of four equal ranks have 41% of their pages on the other socket. */
    struct rig *rig = played(NULL, "demo.phase=remote-memory", 2);
    (void)state;
    assert_near(rig_number(rig, "job", "88123", "ranks_local_pct"), 79.5, 0.1);
    assert_contains(rig_screen(rig, 80, 24, "9"), "59%");
    rig_free(rig);
}

static void the_map_holds_384_cpus_at_80_by_24(void **state)
{
    struct sim_node node = sim_nodes[2];
    (void)state;
    node.cores_per_socket = 192;
    struct rig *rig = rig_new("demo.phase=imbalance");
    sim_build(&node, &rig->settings);
    rig_add_backend(rig, "node");
    rig_add_backend(rig, "job");
    const char *screen = rig_screen(rig, 80, 24, "9 Tick Tick Tick");
    size_t computing = 0;
    size_t waiting = 0;
    for (const char *at = strstr(screen, " s0 "); *at != '\0'; at++) {
        computing += text_after(at, "■") != NULL;
        waiting += text_after(at, "○") != NULL;
    }
    assert_int_equal(computing, 48);
    assert_int_equal(waiting, 384 - 48);
    rig_free(rig);
    sim_stop();
}

static void enter_opens_a_ranks_threads(void **state)
{
    struct rig *rig = played(NULL, "demo.phase=imbalance", 12);
    (void)state;
    assert_screens(rig, "9", "job");
    const char *screen = rig_screen(rig, 80, 24, "9 Enter");
    assert_contains(screen, "‹Threads›");
    assert_contains(screen, " 1/26 ");
    assert_contains(screen, "41203");
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_node_has_a_slow_rank_and_slow_storage),
        cmocka_unit_test(the_awaited_ranks_gpu_is_in_the_same_finding),
        cmocka_unit_test(ranks_get_the_lines_that_are_too_few_for_a_graph),
        cmocka_unit_test(so_are_its_socket_link_and_port_but_not_anothers),
        cmocka_unit_test(a_finding_follows_its_phase_in_and_out),
        cmocka_unit_test(the_page_keeps_a_trouble_that_has_passed),
        cmocka_unit_test(the_jobs_local_share_is_that_of_its_ranks),
        cmocka_unit_test(the_map_holds_384_cpus_at_80_by_24),
        cmocka_unit_test(enter_opens_a_ranks_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
