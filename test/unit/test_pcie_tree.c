/* The tree and its verdicts, on a fake /sys. */
#include <linux/pci_regs.h>

#include "base/text.h"
#include "test/support/check.h"
#include "test/support/pcie_fake.h"

#define PORT "0000:00:01.0"
#define CARD "0000:01:00.0"
#define INNER "0000:02:00.0"
#define LEAF "0000:03:00.0"
#define UP .type = PCI_EXP_TYPE_UPSTREAM
#define DOWN .type = PCI_EXP_TYPE_DOWNSTREAM
#define GPU .class_code = 0x030200

static void both_ends_decide_the_verdict(void **state)
{
    static const struct {
        unsigned port_speed, port_width, card_speed, card_width, speed, width;
        uint32_t class_code;
        const char *port, *card;
    } cases[] = {
        {4, 16, 4, 16, 4, 16, 0, "ok", "ok"},
        {3, 16, 4, 16, 3, 16, 0, "ok", "limited"},
        {4, 16, 1, 1, 1, 1, 0, "limited", "ok"},
        {3, 16, 4, 8, 3, 8, 0, "limited", "limited"},
        {4, 16, 4, 16, 4, 8, 0, "degraded", "degraded"},
        {3, 4, 2, 2, 2, 1, 0, "reduced", "reduced"},
        {2, 16, 2, 8, 2, 4, 0x010400, "reduced", "reduced"},
        {4, 4, 4, 4, 4, 2, 0x010802, "degraded", "degraded"},
        {3, 8, 3, 8, 2, 8, 0x020700, "degraded", "degraded"},
        {4, 16, 5, 16, 3, 16, 0, "degraded", "degraded"},
        /* nvtop issue 6: a resting Gen3 GPU shows Gen1. It does not give up lanes, though. */
        {3, 16, 3, 16, 1, 16, 0x030000, "idle", "idle"},
        {3, 16, 3, 16, 1, 4, 0x030000, "degraded", "degraded"},
        {0, 0, 1, 1, 1, 1, 0, "null", "ok"},
        {0, 0, 4, 16, 1, 1, 0, "null", "null"},
        {4, 16, 4, 16, 1, 0, 0, "down", "down"},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const size_t n = i / 2;
        struct rig *rig = fake_bus(NULL);
        FAKE_PUT(
            PORT, FAKE_ROOT_PORT, .is_unprivileged = i % 2,
            FAKE_LINK(cases[n].port_speed, cases[n].port_width, cases[n].speed, cases[n].width));
        FAKE_PUT(
            PORT "/" CARD, .class_code = cases[n].class_code, .is_unprivileged = i % 2,
            FAKE_LINK(cases[n].card_speed, cases[n].card_width, cases[n].speed, cases[n].width));
        fake_run(rig, 10);
        assert_string_equal(fake_verdict(rig, PORT), cases[n].port);
        assert_string_equal(fake_verdict(rig, CARD), cases[n].card);
        assert_int_equal(rig->board.findings.count, text_equal(cases[n].card, "degraded") ||
                                                        text_equal(cases[n].card, "down"));
        rig_free(rig);
    }
    (void)state;
}

static void an_empty_slot_gets_no_verdict(void **state)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(4, 32, 1, 1));
    FAKE_PUT("0000:00:02.0", FAKE_ROOT_PORT, FAKE_LINK(4, 16, 1, 0));
    FAKE_PUT("0000:00:03.0", FAKE_ROOT_PORT, FAKE_LINK(4, 16, 1, 0), .has_card = true);
    fake_run(rig, 10);
    assert_string_equal(fake_verdict(rig, PORT), "null");
    assert_string_equal(fake_verdict(rig, "0000:00:02.0"), "null");
    assert_string_equal(fake_verdict(rig, "0000:00:03.0"), "down");
    assert_non_null(rig_headline(rig, "pcie")->reading.missing);
    rig_free(rig);
    (void)state;
}

static void each_generation_has_its_bandwidth(void **state)
{
    /* MB/s on one lane, after the kernel's PCIE_SPEED2MBS_ENC. */
    static const double per_lane[] = {0, 250, 500, 984.6, 1969.2, 3938.5, 8000};
    for (unsigned gen = 1; gen <= 6; gen++) {
        struct rig *rig = fake_bus(NULL);
        FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(gen, 8, gen, 8));
        FAKE_PUT(PORT "/" CARD, FAKE_LINK(gen, 8, gen, 8));
        fake_run(rig, 1);
        assert_near(rig_number(rig, "pcie", CARD, "path_bytes_per_s"), per_lane[gen] * 8e6, 1e6);
        rig_free(rig);
    }
    (void)state;
}

/* nvtop issue 138: x16 was shown for a GPU on an x1 riser, and speed divided by lanes. */
static void the_narrowest_hop_is_found_above_a_switch(void **state)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(3, 1, 3, 1));
    FAKE_PUT(PORT "/" CARD, UP, .vendor = 0x10b5, FAKE_LINK(3, 16, 3, 1));
    FAKE_PUT(PORT "/" CARD "/" INNER, DOWN, .vendor = 0x10b5, FAKE_LINK(3, 16, 3, 16));
    FAKE_PUT(PORT "/" CARD "/" INNER "/" LEAF, GPU, .vendor = 0x10de, FAKE_LINK(3, 16, 3, 16));
    fake_run(rig, 1);
    assert_string_equal(fake_verdict(rig, LEAF), "ok");
    assert_near(rig_number(rig, "pcie", LEAF, "speed_gts"), 8, 0);
    assert_string_equal(fake_text(rig, "pcie", LEAF, "bottleneck"), CARD);
    assert_near(rig_number(rig, "pcie", LEAF, "path_bytes_per_s"), 984.6e6, 1e5);
    rig_free(rig);
    (void)state;
}

/* nvtop pull request 344: Arc's inner links say Gen1 x1. AMD's say more than the slot can. */
static void a_cards_own_switch_is_seen_through(void **state)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(4, 16, 4, 16));
    FAKE_PUT(PORT "/" CARD, UP, FAKE_LINK(4, 16, 4, 16));
    FAKE_PUT(PORT "/" CARD "/" INNER, DOWN, FAKE_LINK(1, 1, 1, 1));
    FAKE_PUT(PORT "/" CARD "/" INNER "/" LEAF, GPU, FAKE_LINK(1, 1, 1, 1));
    fake_run(rig, 1);
    assert_string_equal(fake_text(rig, "pcie", LEAF, "rate"), "Gen4 x16");
    assert_string_equal(fake_verdict(rig, INNER), "null");
    assert_near(rig_number(rig, "pcie", LEAF, "path_bytes_per_s"), 31.5e9, 1e8);

    FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(4, 16, 4, 2));
    FAKE_PUT(PORT "/" CARD, UP, FAKE_LINK(4, 16, 4, 2));
    fake_run(rig, 10);
    assert_string_equal(fake_verdict(rig, LEAF), "degraded");
    assert_int_equal(rig->board.findings.count, 1);
    assert_string_equal(rig_finding(rig, "link_degraded")->subject, LEAF);
    assert_contains(rig_finding(rig, "link_degraded")->text,
                    "Gen4 x2 where both ends allow Gen4 x16");
    assert_true(rig_logged(rig, "link changed from 16 GT/s x16 to 16 GT/s x2"));
    assert_near(rig_headline(rig, "pcie")->reading.value, 12.5, 0.01);
    rig_free(rig);
    (void)state;
}

/* hwloc issue 354: VMD's domains do not fit in 16 bits. */
static void domains_keep_32_bits(void **state)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT("0000:00:0e.0", .class_code = 0x010400, .type = PCI_EXP_TYPE_RC_END);
    FAKE_PUT("0000:00:0e.0/pci10000:00/10000:00:0e.0", FAKE_ROOT_PORT, FAKE_LINK(4, 4, 4, 4));
    FAKE_PUT("0000:00:0e.0/pci10000:00/10000:00:0e.0/10000:01:00.0", FAKE_LINK(4, 4, 4, 4));
    FAKE_PUT("ffff:00:00.0", .type = PCI_EXP_TYPE_ENDPOINT);
    fake_run(rig, 1);
    const struct table *table = rig_table(rig, "pcie");
    assert_int_equal(table->count, 4);
    assert_string_equal(table->rows[2]->id, "10000:01:00.0");
    assert_string_equal(fake_text(rig, "pcie", "10000:00:0e.0", "parent"), "0000:00:0e.0");
    assert_string_equal(fake_verdict(rig, "10000:01:00.0"), "ok");
    rig_free(rig);
    (void)state;
}

static void devices_come_and_go(void **state)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(4, 8, 1, 0));
    FAKE_PUT("0000:00:1f.0", .type = PCI_EXP_TYPE_RC_END);
    fake_run(rig, 1);
    FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(4, 8, 4, 8));
    FAKE_PUT(PORT "/" CARD, FAKE_LINK(4, 8, 4, 8));
    FAKE_PUT(PORT "/0000:01:00.1", FAKE_LINK(4, 8, 0, 0));
    fake_link("0000:01:00.1", "physfn", "../" CARD);
    fake_link("0000:09:00.0", "", "../../../devices/gone");
    fake_run(rig, 1);
    assert_true(rig_logged(rig, "8086:1234 added"));
    assert_true(rig_logged(rig, "link came up at 16 GT/s x8"));
    assert_int_equal(rig_table(rig, "pcie")->count, 4);
    assert_string_equal(rig_table(rig, "pcie")->rows[1]->id, CARD);
    assert_string_equal(fake_verdict(rig, "0000:01:00.1"), "null");
    assert_string_equal(fake_text(rig, "pcie", "0000:01:00.1", "bottleneck"), CARD);

    rig_watch(rig, "pcie:eth4");
    fake_run(rig, 1);
    fake_link(CARD, "driver", "../../../bus/pci/drivers/ice");
    fake_file(CARD, "net/eth4/mtu", "1500\n");
    fake_run(rig, 1);
    assert_string_equal(fake_text(rig, "pcie", CARD, "driver"), "ice");
    assert_string_equal(fake_text(rig, "pcie", CARD, "known_as"), "eth4");
    assert_true(rig_row(rig, "pcie", CARD)->watched);

    fake_remove(CARD);
    fake_remove("0000:01:00.1");
    fake_run(rig, 1);
    assert_true(rig_logged(rig, "8086:1234 removed"));
    assert_int_equal(rig_table(rig, "pcie")->count, 2);
    rig_free(rig);
    (void)state;
}

static void names_follow_a_new_driver_closely_and_an_old_one_slowly(void **state)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT(CARD, FAKE_LINK(4, 8, 4, 8));
    fake_run(rig, 60);
    fake_link(CARD, "driver", "../../../bus/pci/drivers/ice");
    fake_run(rig, 5);
    assert_string_equal(fake_text(rig, "pcie", CARD, "driver"), "ice");
    fake_file(CARD, "net/eth4/mtu", "1500\n");
    fake_run(rig, 5);
    assert_string_equal(fake_text(rig, "pcie", CARD, "known_as"), "eth4");

    fake_run(rig, 60);
    fake_file(CARD, "net/eth5/mtu", "1500\n");
    fake_run(rig, 35);
    assert_string_equal(fake_text(rig, "pcie", CARD, "known_as"), "eth4 eth5");
    rig_free(rig);
    (void)state;
}

static void a_device_that_reads_all_ones_is_down(void **state)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(4, 8, 4, 8));
    FAKE_PUT(PORT "/" CARD, FAKE_LINK(4, 8, 4, 8));
    fake_run(rig, 1);
    for (size_t offset = 0; offset < 0x200; offset += 4)
        fake_poke(CARD, offset, UINT32_MAX, 4);
    fake_run(rig, 10);
    assert_string_equal(fake_verdict(rig, CARD), "down");
    assert_non_null(row_number(rig_row(rig, "pcie", CARD), "width").missing);
    assert_non_null(row_number(rig_row(rig, "pcie", CARD), "mps_bytes").missing);
    assert_int_equal(rig_table(rig, "pcie_error")->count, 0);
    assert_contains(rig_finding(rig, "link_down")->text, "does not answer");
    FAKE_PUT(PORT "/" CARD, FAKE_LINK(4, 8, 4, 8));
    fake_run(rig, 1);
    assert_string_equal(fake_verdict(rig, CARD), "ok");
    rig_free(rig);
    (void)state;
}

static void a_stale_source_gives_no_verdict(void **state)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(4, 8, 4, 8));
    FAKE_PUT(PORT "/" CARD, FAKE_LINK(4, 8, 4, 8));
    fake_run(rig, 1);
    model_source(&rig->model, "pcie")->state = SOURCE_STALE;
    board_tick(&rig->board);
    assert_string_equal(fake_verdict(rig, CARD), "null");
    assert_string_equal(row_number(rig_row(rig, "pcie", CARD), "speed_gts").missing, "stale");
    assert_string_equal(row_number(rig_row(rig, "pcie", CARD), "path_bytes_per_s").missing,
                        "stale");
    assert_non_null(rig_headline(rig, "pcie")->reading.missing);
    rig_free(rig);
    (void)state;
}

static void the_path_tells_of_payload_and_peer_traffic(void **state)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(4, 16, 4, 16), .mps_code = 1);
    FAKE_PUT(PORT "/" CARD, UP, FAKE_LINK(4, 16, 4, 16), .mps_code = 0);
    FAKE_PUT(PORT "/" CARD "/" INNER, DOWN, FAKE_LINK(4, 16, 4, 16), .acs_control = PCI_ACS_SV);
    FAKE_PUT(PORT "/" CARD "/" INNER "/" LEAF, FAKE_LINK(4, 16, 4, 16));
    rig_show(rig, "pcie_detail");
    fake_run(rig, 1);
    assert_string_equal(fake_text(rig, "pcie_detail", LEAF "/MPS mismatch", "value"),
                        CARD " has 128 bytes, but " PORT " above it 256");
    assert_string_equal(fake_text(rig, "pcie_detail", LEAF "/Peer to peer", "value"),
                        "no ACS redirection on the path");
    fake_poke(INNER, FAKE_ACS + PCI_ACS_CTRL, PCI_ACS_RR, 2);
    fake_run(rig, 1);
    assert_string_equal(fake_text(rig, "pcie_detail", LEAF "/Peer to peer", "value"),
                        "ACS on " INNER " sends it through the host");
    rig_free(rig);
    (void)state;
}

static void without_root_or_library_it_says_what_is_missing(void **state)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(4, 8, 4, 8), .is_unprivileged = true);
    FAKE_PUT(PORT "/" CARD, FAKE_LINK(4, 8, 4, 8), .is_unprivileged = true);
    rig_show(rig, "pcie_detail");
    fake_run(rig, 1);
    assert_string_equal(row_number(rig_row(rig, "pcie", CARD), "mps_bytes").missing, "needs root");
    assert_contains(fake_text(rig, "pcie_detail", CARD "/Capabilities", "value"), "root would add");
    assert_string_equal(fake_text(rig, "pcie_detail", CARD "/Peer to peer", "value"),
                        "unknown: needs root");
    assert_contains(model_source(&rig->model, "pcie")->reason, "root would add");
    assert_contains(model_source(&rig->model, "pcie")->reason, "BAR access needs libpciaccess");
    rig_free(rig);
    (void)state;
}

static void names_come_from_pci_ids_or_are_numbers(void **state)
{
    for (int has_ids = 0; has_ids < 2; has_ids++) {
        struct rig *rig = fake_bus(NULL);
        FAKE_PUT(PORT, FAKE_ROOT_PORT, .vendor = 0x1b36);
        FAKE_PUT(PORT "/" CARD, .vendor = 0x8086);
        if (has_ids)
            scratch_text(fake_root(), "usr/share/hwdata/pci.ids",
                         "# 8086  No\n1b35  Other\n\t1234  Wrong\n1b36  Red Hat\n8086  Intel\n"
                         "\t1233  Near\n\t\t1234 0001  Card\n# remark\n\t1234  Right\n"
                         "C 06  Bridge\nC 02  Network\n\t00  Ethernet");
        fake_run(rig, 1);
        assert_string_equal(fake_text(rig, "pcie", CARD, "name"),
                            has_ids ? "Intel Right" : "Device 8086:1234");
        assert_string_equal(fake_text(rig, "pcie", PORT, "name"),
                            has_ids ? "Red Hat Device 1234" : "Device 1b36:1234");
        assert_string_equal(row_number(rig_row(rig, "pcie", CARD), "revision").missing,
                            "not provided");
        assert_string_equal(fake_text(rig, "pcie", CARD, "class"),
                            has_ids ? "Ethernet" : "Network controller");
        rig_free(rig);
    }
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ends_decide_the_verdict),
        cmocka_unit_test(an_empty_slot_gets_no_verdict),
        cmocka_unit_test(each_generation_has_its_bandwidth),
        cmocka_unit_test(the_narrowest_hop_is_found_above_a_switch),
        cmocka_unit_test(a_cards_own_switch_is_seen_through),
        cmocka_unit_test(domains_keep_32_bits),
        cmocka_unit_test(devices_come_and_go),
        cmocka_unit_test(names_follow_a_new_driver_closely_and_an_old_one_slowly),
        cmocka_unit_test(a_device_that_reads_all_ones_is_down),
        cmocka_unit_test(a_stale_source_gives_no_verdict),
        cmocka_unit_test(the_path_tells_of_payload_and_peer_traffic),
        cmocka_unit_test(without_root_or_library_it_says_what_is_missing),
        cmocka_unit_test(names_come_from_pci_ids_or_are_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
