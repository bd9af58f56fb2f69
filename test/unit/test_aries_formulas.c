/* Worked examples and published captures, from the device's registers to the tables. */
#include "test/support/aries_fake.h"
#include "test/support/check.h"

#define ORB "AR_NIC_NETMON_ORB_EVENT_CNTR_"
#define TARB "AR_NIC_NETMON_TARB_EVENT_CNTR_"

static struct rig *primed(const char *assignments)
{
    struct rig *rig = fake_start(assignments);
    rig_tick(rig, 1);
    return rig;
}

static void bandwidth_leaves_out_header_flits(void **state)
{
    (void)state;
    struct rig *rig = primed(NULL);
    *fake_register("AR_NL_PRF_REQ_NIC_2_TO_PTILES_FLITS") = 5000000;
    *fake_register("AR_NL_PRF_REQ_NIC_2_TO_PTILES_PKTS") = 1000000;
    *fake_register("AR_NL_PRF_RSP_NIC_2_TO_PTILES_FLITS") = 200000;
    *fake_register("AR_NL_PRF_RSP_NIC_2_TO_PTILES_PKTS") = 200000;
    *fake_register("AR_NL_PRF_REQ_PTILES_TO_NIC_2_FLITS") = 300000;
    *fake_register("AR_NL_PRF_REQ_PTILES_TO_NIC_2_PKTS") = 100000;
    *fake_register("AR_NL_PRF_RSP_PTILES_TO_NIC_2_FLITS") = 2500000;
    *fake_register("AR_NL_PRF_RSP_PTILES_TO_NIC_2_PKTS") = 500000;
    rig_tick(rig, 2);
    assert_near(rig_number(rig, "nic", "aries2", "tx_bytes_per_s"), 32000000, 1);
    assert_near(rig_number(rig, "nic", "aries2", "rx_bytes_per_s"), 17600000, 1);
    assert_near(rig_number(rig, "nic", "aries2", "link_bytes_per_s"), 10.24e9, 1);
    assert_near(rig_number(rig, "nic", "aries1", "tx_bytes_per_s"), 0, 0);
    assert_string_equal(
        row_number(rig_row(rig, "nic", "aries1"), "network_stalls_per_flit").missing, "no flits");
}

static void own_nic_has_engines_latency_and_exact_bytes(void **state)
{
    (void)state;
    struct rig *rig = primed(NULL);
    *fake_register(TARB "DLA_FLITS") = *fake_register(TARB "BTE_FLITS") = 5000;
    *fake_register(TARB "DLA_PKTS") = *fake_register(TARB "BTE_PKTS") = 1000;
    *fake_register(ORB "REQ_STALLED") = 1500000;
    *fake_register(ORB "REQ_FLITS") = 5000000;
    *fake_register("AR_NIC_ORB_PRF_NET_RSP_TRACK_2") = 2400000;
    *fake_register(ORB "RSP_NET_TRACK") = 1000000;
    *fake_register("AR_NIC_RAT_PRF_REQ_BYTES_RCVD") = 1000;
    *fake_register("AR_NIC_ORB_PRF_RSP_BYTES_RCVD") = 24;
    *fake_register("AR_NIC_ORB_PRF_REQ_BYTES_SENT") = 100;
    *fake_register("AR_NL_PRF_RSP_NIC_3_TO_PTILES_FLITS") = 5;
    *fake_register("AR_NL_PRF_RSP_NIC_3_TO_PTILES_PKTS") = 1;
    rig_tick(rig, 1);
    assert_near(rig_number(rig, "nic", "aries3", "local"), 1, 0);
    assert_near(rig_number(rig, "nic", "aries3", "fma_bytes_per_s"), 64000, 1e-6);
    assert_near(rig_number(rig, "nic", "aries3", "bte_bytes_per_s"), 64000, 1e-6);
    assert_near(rig_number(rig, "nic", "aries3", "orb_stalls_per_flit"), 0.3, 1e-9);
    assert_near(rig_number(rig, "nic", "aries3", "latency_us"), 2.4, 1e-9);
    assert_near(rig_number(rig, "nic", "aries3", "exact_rx_bytes_per_s"), 1024, 1e-6);
    assert_near(rig_number(rig, "nic", "aries3", "exact_tx_bytes_per_s"), 164, 1e-6);
    assert_near(rig_number(rig, "nic", "aries0", "local"), 0, 0);
    assert_non_null(row_number(rig_row(rig, "nic", "aries0"), "latency_us").missing);
}

static void add_pressure(uint64_t scale, uint64_t stalls, uint64_t response_stalls)
{
    *fake_register("AR_NL_PRF_REQ_PTILES_TO_NIC_3_FLITS") += 1000 * scale;
    *fake_register("AR_NL_PRF_REQ_PTILES_TO_NIC_3_STALLED") += stalls * scale;
    *fake_register("AR_NL_PRF_RSP_NIC_3_TO_PTILES_FLITS") += 200 * scale;
    *fake_register("AR_NL_PRF_RSP_NIC_3_TO_PTILES_STALLED") += response_stalls * scale;
}

static void host_is_excused_by_stalled_responses(void **state)
{
    (void)state;
    struct rig *rig = primed(NULL);
    add_pressure(1, 500, 900);
    rig_tick(rig, 1);
    assert_near(rig_number(rig, "nic", "aries3", "host_stalls_per_flit"), 0.5, 1e-9);
    add_pressure(1, 500, 1201); /* 401 of the 500 are explained */
    rig_tick(rig, 1);
    assert_near(rig_number(rig, "nic", "aries3", "host_stalls_per_flit"), 0, 0);
}

static struct rig *under_pressure(uint64_t scale, uint64_t stalls, uint64_t response_stalls)
{
    fake_stop(NULL);
    struct rig *rig = primed(NULL);
    for (int tick = 0; tick < 15; tick++) {
        add_pressure(scale, stalls, response_stalls);
        rig_tick(rig, 1);
    }
    return rig;
}

static void findings_tell_the_host_from_the_network(void **state)
{
    (void)state;
    struct rig *rig = under_pressure(100000, 3000, 10);
    assert_string_equal(rig_finding(rig, "aries_back_pressure")->subject, "aries3");
    assert_contains(rig_finding(rig, "aries_back_pressure")->text, "3.0 cycles per flit");
    assert_null(rig_finding(rig, "aries_congestion"));

    /* The same stalls towards the host, but because responses cannot leave. */
    rig = under_pressure(100000, 3000, 3600);
    assert_null(rig_finding(rig, "aries_back_pressure"));
    assert_contains(rig_finding(rig, "aries_congestion")->text, "18.0 cycles per flit");

    /* The same ratios on a NIC that is all but idle. */
    assert_null(rig_finding(under_pressure(1, 3000, 10), "aries_back_pressure"));
    assert_null(rig_finding(under_pressure(1, 3000, 3600), "aries_congestion"));
}

/* Flits and row-bus stalls of a router of NERSC's Cori during one job in May 2021, from the
 * Darshan project's example log mpi-io-test.darshan. */
static const uint64_t cori[48][2] = {
    {7132300, 4581455},
    {8325729, 11701896},
    {2503941, 10328550},
    {17219403, 10416157},
    {0, 0},
    {0, 0},
    {0, 0},
    {5183752, 19604918},
    {4919013, 8319311},
    {4645369, 12987604},
    {10593339, 10278278},
    {9243161, 9384550},
    {8578144, 9343096},
    {0, 0},
    {4417717, 25066905},
    {9702347, 26528898},
    {6378015, 18250191},
    {45028782, 10577126},
    {8354579, 17293046},
    {2685616, 9936792},
    {3445441, 36859756},
    {5191089, 36889402},
    {5299532, 38266890},
    {6793604, 36065138},
    {2791693, 8409385},
    {7812485, 11524153},
    {1558163, 8177554},
    {4374015, 8698827},
    {8651901, 36136846},
    {3407008, 31329033},
    {9052201, 34226388},
    {5352331, 35090193},
    {2046357, 8831584},
    {36844951, 9926874},
    {169388971, 10418154},
    {5908720, 7317249},
    {6791714, 34898606},
    {1608904, 30156002},
    {7953330, 35948809},
    {4786729, 35233241},
    {5836, 548},
    {5828, 442},
    {5825, 523},
    {5839, 429},
    {3112327, 259653},
    {3112081, 289087},
    {3112103, 323385},
    {3111994, 294919},
};

static struct rig *play_cori(const char *assignments)
{
    static const uint64_t first_tile[] = {65, 1445014, 224119, 25617, 8518, 4283246, 1136679, 9042};
    struct rig *rig = primed(assignments);
    for (unsigned vc = 0; vc < 8; vc++)
        *fake_register("AR_RTR_0_0_INQ_PRF_INCOMING_FLIT_VC%u", vc) = first_tile[vc];
    for (unsigned i = 0; i < 40; i++) {
        if (i > 0)
            *fake_register("AR_RTR_%u_%u_INQ_PRF_INCOMING_FLIT_VC%u", i / 8, i % 8, i % 8) =
                cori[i][0];
        *fake_register("AR_RTR_%u_%u_INQ_PRF_ROWBUS_STALL_CNT", i / 8, i % 8) = cori[i][1];
    }
    for (unsigned i = 0; i < 8; i++) {
        *fake_register("AR_RTR_5_%u_PT_INQ_PRF_INCOMING_FLIT_VC0", i) = cori[40 + i][0] - 100;
        *fake_register("AR_RTR_5_%u_PT_INQ_PRF_INCOMING_FLIT_VC4", i) = 100;
        *fake_register("AR_RTR_5_%u_PT_INQ_PRF_REQ_ROWBUS_STALL_CNT", i) = cori[40 + i][1] - 7;
        *fake_register("AR_RTR_5_%u_PT_INQ_PRF_RSP_ROWBUS_STALL_CNT", i) = 7;
    }
    rig_tick(rig, 1);
    return rig;
}

static void cori_gives_its_published_ratios(void **state)
{
    (void)state;
    struct rig *rig = play_cori(NULL);
    const struct table *tiles = rig_table(rig, "tile");
    assert_int_equal(tiles->count, 48);
    for (size_t i = 0; i < 48; i++) {
        assert_near(row_number(tiles->rows[i], "flits_per_s").value, (double)cori[i][0], 1e-3);
        assert_int_equal(row_number(tiles->rows[i], "row").value, i / 8);
        assert_int_equal(row_number(tiles->rows[i], "col").value, i % 8);
    }
    assert_near(rig_number(rig, "tile", "0_0", "stalls_per_flit"), 0.6424, 5e-5);
    assert_near(rig_number(rig, "tile", "4_5", "stalls_per_flit"), 18.7432, 5e-5);
    assert_near(rig_number(rig, "tile", "5_0", "stalls_per_flit"), 548.0 / 5836, 1e-9);
    assert_near(rig_number(rig, "tile", "0_0", "bytes_per_s"), 47548666.7, 0.05);
    assert_string_equal(row_number(rig_row(rig, "tile", "0_4"), "stalls_per_flit").missing,
                        "no flits");

    /* The six blue tiles with traffic add up to these, so the total is no mean of ratios. */
    assert_near(rig_number(rig, "tile_colour", "blue", "stalls_per_flit"), 61452527.0 / 56463717,
                1e-9);
    assert_near(rig_number(rig, "tile_colour", "green", "tiles"), 15, 0);
    assert_near(rig_number(rig, "tile_colour", "black", "tiles"), 15, 0);
    assert_near(rig_number(rig, "tile_colour", "blue", "tiles"), 10, 0);
    assert_near(rig_number(rig, "tile_colour", "processor", "tiles"), 8, 0);
}

static void cori_fits_a_small_screen(void **state)
{
    (void)state;
    struct rig *rig = play_cori(NULL);
    const char *screen = rig_screen(rig, 80, 24, "3");
    assert_contains(screen, "aries3 (this)");
    assert_contains(screen, "0 G 0.6 B 1.4 B 4.1 B 0.6 B   - B   - B   - K 3.8");
    assert_contains(screen, "4 G 4.3 G 0.3 G 0.1 G 1.2 K 5.1 K18.7 K 4.5 K 7.4");
    assert_contains(screen, "B blue        376 MB/s    1.1");
    assert_contains(screen, "colours are assumed");
    assert_contains(rig_screen(rig, 80, 24, "3 t"), "4 G0.01 G0.25 G1.13");
}

/* 1.13 of 5.25 GB/s is four half cells of twenty; log(1 + 1.24) / log(1 + 8) is seven. */
static void a_wide_grid_has_the_other_measure_as_a_bar(void **state)
{
    (void)state;
    struct rig *rig = play_cori(NULL);
    assert_contains(rig_screen(rig, 200, 50, "3"), "G  0.1 ━━········   G  1.2");
    assert_contains(rig_screen(rig, 200, 50, "3 t"), "━━━╸······   K");
}

static void a_tiles_detail_reads_its_channels(void **state)
{
    (void)state;
    struct rig *rig = fake_start(NULL);
    rig_detail(rig, "tile", "0_0");
    rig_tick(rig, 1);
    *fake_register("AR_RTR_0_0_INQ_PRF_INCOMING_FLIT_VC1") = 700;
    *fake_register("AR_RTR_0_0_INQ_PRF_INCOMING_FLIT_VC5") = 300;
    *fake_register("AR_RTR_0_0_INQ_PRF_INCOMING_PKT_VC1_FILTER_FLIT1_CNT") = 56;
    rig_tick(rig, 1);
    assert_contains(rig_screen(rig, 80, 50, "3 Right Enter"),
                    "VC1 requests        700/s         70%        56/s        12.5");
}

static void clock_and_flit_size_are_settings(void **state)
{
    (void)state;
    struct rig *rig = play_cori("aries.flit_bytes=6");
    assert_near(rig_number(rig, "tile", "0_0", "bytes_per_s"), 42793800, 0.05);
    *fake_register("AR_RTR_0_0_INQ_PRF_ROWBUS_STALL_CNT") += 40000000;
    rig_tick(rig, 1);
    assert_near(rig_number(rig, "tile", "0_0", "stall_pct"), 5.00, 0.005);
    rig_set(rig, "aries.router_clock_hz", "875e6");
    *fake_register("AR_RTR_0_0_INQ_PRF_ROWBUS_STALL_CNT") += 40000000;
    rig_tick(rig, 1);
    assert_near(rig_number(rig, "tile", "0_0", "stall_pct"), 4.57, 0.005);
}

/* The values are those of LDMS's manual pages. */
static void histogram_has_the_low_bin_in_the_low_half(void **state)
{
    (void)state;
    struct rig *rig = fake_start(NULL);
    rig_show(rig, "orb_histogram");
    rig_show(rig, "mmr");
    *fake_register("AR_NIC_ORB_CFG_NET_RSP_HIST_1") = 0xa000500010000;
    *fake_register("AR_NIC_ORB_CFG_NET_RSP_HIST_2") = 0x03E801F400640032;
    rig_tick(rig, 1);
    *fake_register("AR_NIC_ORB_PRF_NET_RSP_HIST_BIN01") = 0xcb400000d6b;
    *fake_register(ORB "RSP_NET_TRACK") = 3435 + 3252;
    *fake_register("AR_NIC_RSPMON_NPT_EVENT_CNTR_NL_FLITS") = 5968204876;
    rig_tick(rig, 1);
    assert_near(rig_number(rig, "orb_histogram", "bin0", "responses_per_s"), 3435, 1e-6);
    assert_near(rig_number(rig, "orb_histogram", "bin1", "responses_per_s"), 3252, 1e-6);
    assert_near(rig_number(rig, "orb_histogram", "bin1", "share_pct"), 48.63, 0.005);
    static const double edges[] = {0, 1, 5, 10, 50, 100, 500, 1000};
    for (size_t bin = 0; bin < 8; bin++)
        assert_near(row_number(rig_table(rig, "orb_histogram")->rows[bin], "from_us").value,
                    edges[bin], 1e-9);
    assert_string_equal(
        row_text(rig_row(rig, "mmr", "AR_NIC_ORB_PRF_NET_RSP_HIST_BIN01"), "fields"),
        "BIN0_COUNT=3435 BIN1_COUNT=3252");
    assert_near(rig_number(rig, "mmr", "AR_NIC_RSPMON_NPT_EVENT_CNTR_NL_FLITS", "per_s"),
                5968204876, 1e-3);

    /* A bin that went right round looks as if it had counted little. */
    *fake_register(ORB "RSP_NET_TRACK") += 0x100000005;
    *fake_register("AR_NIC_ORB_PRF_NET_RSP_HIST_BIN01") += 5;
    rig_tick(rig, 60);
    assert_contains(row_number(rig_row(rig, "orb_histogram", "bin0"), "share_pct").missing,
                    "overflowed");
}

static void gemini_counts_phits_and_wraps_at_48_bits(void **state)
{
    (void)state;
    struct rig *rig = fake_start("aries.chip=gemini");
    rig_show(rig, "mmr");
    *fake_register("GM_AMO_PERF_CQ_PKT_CNTR") = 0xfffffffffffe;
    rig_tick(rig, 1);
    *fake_register("GM_AMO_PERF_CQ_PKT_CNTR") = 3;
    *fake_register("GM_5_7_TILE_PERFORMANCE_COUNTERS_0") = 700;
    *fake_register("GM_5_7_TILE_PERFORMANCE_COUNTERS_1") = 300;
    *fake_register("GM_5_7_TILE_PERFORMANCE_COUNTERS_4") = 40000000;
    *fake_register("GM_ORB_PERF_VC0_FLITS") = 5000;
    *fake_register("GM_ORB_PERF_VC0_PKTS") = 1000;
    *fake_register("GM_ORB_PERF_VC0_STALLED") = 1500;
    *fake_register("GM_RAT_PERF_DATA_FLITS_VC0") = 10;
    rig_tick(rig, 1);
    assert_int_equal(rig_table(rig, "mmr")->count, 1552);
    assert_near(rig_number(rig, "mmr", "GM_AMO_PERF_CQ_PKT_CNTR", "per_s"), 5, 1e-9);
    assert_near(rig_number(rig, "tile", "5_7", "bytes_per_s"), 3000, 1e-6);
    assert_near(rig_number(rig, "tile", "5_7", "stall_pct"), 5, 1e-9);
    assert_int_equal(rig_table(rig, "nic")->count, 1);
    assert_near(rig_number(rig, "nic", "gemini1", "tx_bytes_per_s"), 64000, 1e-6);
    assert_near(rig_number(rig, "nic", "gemini1", "rx_bytes_per_s"), 160, 1e-6);
    assert_near(rig_number(rig, "nic", "gemini1", "network_stalls_per_flit"), 0.3, 1e-9);
    assert_string_equal(row_number(rig_row(rig, "nic", "gemini1"), "latency_us").missing,
                        "not on Gemini");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKE_TEST(bandwidth_leaves_out_header_flits),
        FAKE_TEST(own_nic_has_engines_latency_and_exact_bytes),
        FAKE_TEST(host_is_excused_by_stalled_responses),
        FAKE_TEST(findings_tell_the_host_from_the_network),
        FAKE_TEST(cori_gives_its_published_ratios),
        FAKE_TEST(cori_fits_a_small_screen),
        FAKE_TEST(a_wide_grid_has_the_other_measure_as_a_bar),
        FAKE_TEST(a_tiles_detail_reads_its_channels),
        FAKE_TEST(clock_and_flit_size_are_settings),
        FAKE_TEST(histogram_has_the_low_bin_in_the_low_half),
        FAKE_TEST(gemini_counts_phits_and_wraps_at_48_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
