/* AER counters and latched bits, on a fake /sys. */
#include <linux/pci_regs.h>

#include "base/text.h"
#include "test/support/check.h"
#include "test/support/pcie_fake.h"

#define PORT "0000:00:01.0"
#define CARD "0000:01:00.0"

static struct rig *bus_with_aer(void)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT(PORT, FAKE_ROOT_PORT, FAKE_LINK(4, 8, 4, 8));
    FAKE_PUT(PORT "/" CARD, FAKE_LINK(4, 8, 4, 8));
    for (int i = 0; i < 2; i++) {
        const char *address = i == 0 ? PORT : CARD;
        fake_file(address, "aer_dev_correctable", "RxErr 7\nBad TLP 0\nTOTAL_ERR_COR 7\n");
        fake_file(address, "aer_dev_nonfatal", "CmpltTO 0\nTOTAL_ERR_NONFATAL 0\n");
        fake_file(address, "aer_dev_fatal", "DLP 0\nTOTAL_ERR_FATAL 0\n");
    }
    fake_file(PORT, "aer_rootport_total_err_cor", "14\n");
    fake_file(PORT, "aer_rootport_total_err_nonfatal", "0\n");
    fake_file(PORT, "aer_rootport_total_err_fatal", "0\n");
    fake_run(rig, 10);
    assert_int_equal(rig->board.findings.count, 0);
    return rig;
}

static void errors_have_types_rates_and_a_rise(void **state)
{
    struct rig *rig = bus_with_aer();
    char text[96];
    for (int second = 1; second <= 10; second++) {
        text_format(text, sizeof text, "RxErr %d\nBad TLP %d\nTOTAL_ERR_COR %d\n", 7 + 3 * second,
                    2 * second, 7 + 4 * second);
        fake_file(CARD, "aer_dev_correctable", text);
        fake_run(rig, 1);
    }
    assert_near(rig_number(rig, "pcie", CARD, "aer_correctable"), 47, 0);
    assert_near(rig_number(rig, "pcie", CARD, "aer_correctable_per_s"), 4, 1e-3);
    assert_near(rig_number(rig, "pcie", CARD, "aer_rise"), 40, 0);
    assert_near(rig_number(rig, "pcie_error", CARD "/correctable/RxErr", "rise"), 30, 0);
    assert_near(rig_number(rig, "pcie_error", CARD "/correctable/BadTLP", "rise"), 20, 0);
    assert_near(rig_number(rig, "pcie_error", CARD "/correctable/BadTLP", "per_s"), 2, 1e-3);
    assert_near(rig_number(rig, "pcie_error", PORT "/correctable/all", "count"), 14, 0);

    fake_file(CARD, "aer_dev_correctable", "RxErr 7\n");
    fake_run(rig, 1);
    assert_non_null(row_number(rig_row(rig, "pcie", CARD), "aer_correctable").missing);
    rig_free(rig);
    (void)state;
}

/* Returns the second at which the finding is raised, or 0 if two minutes raise none. */
static double first_warning_s(double per_minute, double delay_s)
{
    struct rig *rig = bus_with_aer();
    char text[64];
    double raised_s = 0;
    for (int tick = 1; tick * delay_s <= 120 && raised_s == 0; tick++) {
        text_format(text, sizeof text, "TOTAL_ERR_COR %d\n",
                    7 + (int)(per_minute * tick * delay_s / 60));
        fake_file(CARD, "aer_dev_correctable", text);
        rig_tick(rig, delay_s);
        raised_s = rig_finding(rig, "aer_correctable") != NULL ? tick * delay_s : 0;
    }
    rig_free(rig);
    return raised_s;
}

static void corrected_errors_need_a_count_and_a_rate_at_any_delay(void **state)
{
    static const double delays_s[] = {0.25, 1, 10};
    for (size_t i = 0; i < COUNT_OF(delays_s); i++) {
        assert_near(first_warning_s(1, delays_s[i]), 0, 0);
        assert_near(first_warning_s(31, delays_s[i]), 0, 0);
        /* Five a second are four too many, and 31 / 4 is 7.75. */
        assert_near(first_warning_s(300, delays_s[i]), 7.75 + delays_s[i] / 2,
                    delays_s[i] / 2 + 0.01);
    }
    (void)state;
}

static void a_storm_is_told_at_once_and_clears_soon_after(void **state)
{
    struct rig *rig = bus_with_aer();
    fake_file(CARD, "aer_dev_correctable", "TOTAL_ERR_COR 5007\n");
    fake_run(rig, 1);
    assert_contains(rig_finding(rig, "aer_correctable")->text, "5000 errors in 1");
    fake_run(rig, 8);
    assert_null(rig_finding(rig, "aer_correctable"));
    rig_free(rig);
    (void)state;
}

static void an_uncorrectable_error_is_laid_at_one_door(void **state)
{
    struct rig *rig = bus_with_aer();
    fake_file(PORT, "aer_rootport_total_err_fatal", "1\n");
    fake_run(rig, 10);
    assert_string_equal(rig_finding(rig, "aer_uncorrectable")->subject, PORT);
    rig_free(rig);

    rig = bus_with_aer();
    fake_file(PORT, "aer_rootport_total_err_nonfatal", "1\n");
    fake_file(CARD, "aer_dev_nonfatal", "CmpltTO 1\nTOTAL_ERR_NONFATAL 1\n");
    fake_run(rig, 10);
    assert_int_equal(rig->board.findings.count, 1);
    assert_string_equal(rig_finding(rig, "aer_uncorrectable")->subject, CARD);
    rig_free(rig);
    (void)state;
}

static void uncorrectable_errors_are_seen_on_a_large_bus(void **state)
{
    for (int is_firmware_first = 0; is_firmware_first < 2; is_firmware_first++) {
        struct rig *rig = bus_with_aer();
        char address[16];
        for (unsigned device = 0; device < 30; device++) {
            text_format(address, sizeof address, "0000:7f:%02x.0", device);
            FAKE_PUT(address, .type = PCI_EXP_TYPE_RC_END);
        }
        fake_run(rig, 1);
        fake_file(CARD, "aer_dev_nonfatal", "CmpltTO 1\nTOTAL_ERR_NONFATAL 1\n");
        fake_file(PORT, "aer_rootport_total_err_nonfatal", is_firmware_first ? "0\n" : "1\n");
        fake_run(rig, is_firmware_first ? 32 / 8 : 1);
        assert_near(rig_number(rig, "pcie", CARD, "aer_nonfatal"), 1, 0);
        rig_free(rig);
    }
    (void)state;
}

static void latched_bits_show_unless_they_were_counted(void **state)
{
    struct rig *rig = bus_with_aer();
    fake_poke(CARD, FAKE_EXPRESS + PCI_EXP_DEVSTA, PCI_EXP_DEVSTA_CED, 2);
    fake_poke(CARD, FAKE_AER + PCI_ERR_COR_STATUS, PCI_ERR_COR_RCVR | PCI_ERR_COR_BAD_DLLP, 4);
    fake_poke(CARD, FAKE_AER + PCI_ERR_UNCOR_STATUS, PCI_ERR_UNC_POISON_TLP, 4);
    fake_run(rig, 1);
    assert_string_equal(fake_text(rig, "pcie_error", CARD "/correctable/RxErr", "origin"),
                        "counted");
    assert_string_equal(fake_text(rig, "pcie_error", CARD "/correctable/BadDLLP", "origin"),
                        "latched");
    assert_string_equal(fake_text(rig, "pcie_error", CARD "/uncorrectable/TLP", "origin"),
                        "latched");
    rig_free(rig);
    (void)state;
}

static void a_part_of_the_processor_is_listed_as_soon_as_it_has_an_error(void **state)
{
    struct rig *rig = fake_bus(NULL);
    FAKE_PUT(PORT, .type = PCI_EXP_TYPE_RC_END, .class_code = 0x088000);
    fake_poke(PORT, FAKE_AER, 0, 4);
    fake_run(rig, 2);
    assert_int_equal(rig_table(rig, "pcie")->unlisted_count, 1);
    fake_poke(PORT, FAKE_EXPRESS + PCI_EXP_DEVSTA, PCI_EXP_DEVSTA_FED, 2);
    fake_run(rig, 2);
    assert_string_equal(fake_text(rig, "pcie_error", PORT "/uncorrectable/FatalErr", "origin"),
                        "latched");
    rig_free(rig);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_have_types_rates_and_a_rise),
        cmocka_unit_test(corrected_errors_need_a_count_and_a_rate_at_any_delay),
        cmocka_unit_test(a_storm_is_told_at_once_and_clears_soon_after),
        cmocka_unit_test(an_uncorrectable_error_is_laid_at_one_door),
        cmocka_unit_test(uncorrectable_errors_are_seen_on_a_large_bus),
        cmocka_unit_test(latched_bits_show_unless_they_were_counted),
        cmocka_unit_test(a_part_of_the_processor_is_listed_as_soon_as_it_has_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
