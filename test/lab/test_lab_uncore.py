"""hwtop on Linux's own uncore and msr drivers, for every Xeon that it knows.

The silicon counts only for the exact control and filter values in xeons.py, so a right figure shows
that the driver wrote what Intel lists.
"""
import csv
import os
import pathlib
import re
import unittest

import counters
import uncore
import xeons
from xeons import CHA, HBM, IMC, LINK, RATES

TABLES = "-t socket,channel,socket_link,source"
MSR_ROUTE = "--set cha.route=msr --allow-writes"
LATENCY_NS = (90, 130)
# By the kind of unit: its PMU, on Xeons that have not renamed it.
PMUS = {CHA: "uncore_cha", IMC: "uncore_imc", LINK: "uncore_upi", HBM: "uncore_hbm"}
# What Linux 6.1 knows only from their discovery tables.
NEWER_THAN_6_1 = ("granite-rapids", "sierra-forest", "clearwater-forest")


def is_ring(xeon):
    return xeon.events.get(LINK) is xeons.CBOX_EVENTS[LINK]


def pmu_of(xeon, kind):
    if is_ring(xeon):
        return {CHA: "uncore_cbox", LINK: "uncore_qpi"}.get(kind, PMUS[kind])
    return "uncore_edc_eclk" if kind == HBM and not xeon.discovery else PMUS[kind]


def bytes_of(xeon, kind):
    """In one count."""
    if kind == LINK:
        return 8 if is_ring(xeon) else 64 / 9
    return 32 if kind == HBM and xeon.discovery else 64


# A column of `socket`, and the counts that make it.
TRAFFIC = {"read_bytes_per_s": [(IMC, "reads"), (HBM, "reads")],
           "write_bytes_per_s": [(IMC, "writes"), (HBM, "writes")],
           "link_tx_bytes_per_s": [(LINK, "sent")],
           "link_rx_bytes_per_s": [(LINK, "received"), (LINK, "received_bypass")]}


def counted(xeon, column):
    return [(kind, meaning) for kind, meaning in TRAFFIC[column]
            if xeon.count(kind) and meaning in xeon.events[kind]]


class Checks:
    # The guest's four CPUs run by turns, so a count can lag by 35 ms. Hence long intervals.
    tolerance = 0.02

    def assert_close(self, actual, expected, what=None):
        self.assertIsNotNone(actual, what)
        self.assertAlmostEqual(actual / expected, 1, delta=self.tolerance, msg=what)

    def look(self, options="", user="root"):
        return self.samples(f"hwtop -o json -n 1 -d 4 {TABLES} {options}", user)[0]

    def check_latency(self, xeon, tables):
        for socket in range(xeon.sockets):
            row = tables["socket"][f"s{socket}"]
            self.assert_close(row["latency_ns"], LATENCY_NS[socket])
            self.assert_close(row["inserts_per_s"],
                              xeon.count(CHA) * RATES["inserts"][socket] * 1e6)
            if xeon.events[CHA]["remote"]:
                self.assert_close(row["remote_pct"], (10, 25)[socket])

    def check_traffic(self, xeon, tables):
        for socket in range(xeon.sockets):
            for column in TRAFFIC:
                actual = tables["socket"][f"s{socket}"][column]
                expected = sum(xeon.count(kind) * RATES[meaning][socket] * bytes_of(xeon, kind)
                               for kind, meaning in counted(xeon, column))
                if expected:
                    self.assert_close(actual, expected * 1e6, column)
                else:
                    self.assertIsNone(actual, column)

    def check_peaks(self, xeon, tables):
        if len(xeon.events[IMC]["reads"]) == 1:
            self.assert_close(tables["channel"]["s0.0"]["peak_bytes_per_s"], 16e6 * xeon.dram_mhz)
        if xeon.count(LINK):
            # QPI runs at 8 GT/s on Ivy Bridge and 9.6 later, and a flit takes four transfers.
            busy = (900 * 9 / 8 / (2000 if xeon.model == 0x3E else 2400) if is_ring(xeon)
                    else (900 + 300) / 3 / (xeon.link_mhz * 5 / 6))
            self.assert_close(tables["socket_link"]["s0.link0"]["busy_pct"], 100 * busy)

    def check_xeon(self, name):
        xeon = self.become(name)
        tables = self.look()
        if xeon.count(CHA):
            self.check_latency(xeon, tables)
        self.check_traffic(xeon, tables)
        self.check_peaks(xeon, tables)
        return xeon, tables


class Linux612(Checks, counters.ChosenEvents, uncore.UncoreTest):
    kernel = "6.12"

    def check_against_perf(self, xeon, row):
        counts = [part for column in TRAFFIC for part in counted(xeon, column)]
        counts += [(CHA, meaning) for meaning in ("occupancy", "inserts", "clock") * bool(
            xeon.count(CHA))]
        events = [(kind, meaning, config) for kind, meaning in counts
                  for config in xeon.events[kind][meaning]]
        filter_term = "" if xeon.filter == xeons.ANY_FILTER else f",config1={xeon.filter:#x}"
        rates = dict.fromkeys(counts, 0)
        for (kind, meaning, _), rate in zip(events, self.perf_rates(0, [
                f"{pmu_of(xeon, kind)}/config={config:#x}{filter_term * (kind == CHA)}/"
                for kind, _, config in events])):
            rates[kind, meaning] += rate
        for column in filter(lambda column: counted(xeon, column), TRAFFIC):
            self.assert_close(row[column], sum(rates[part] * bytes_of(xeon, part[0])
                                               for part in counted(xeon, column)), column)
        if xeon.count(CHA):
            self.assert_close(row["inserts_per_s"], rates[CHA, "inserts"])
            self.assert_close(row["latency_cycles"],
                              rates[CHA, "occupancy"] / rates[CHA, "inserts"])
            self.assert_close(row["uncore_hz"], rates[CHA, "clock"] / xeon.count(CHA))

    def test_every_xeon_gives_the_true_figures_and_those_of_perf_stat(self):
        for name in sorted(xeons.XEONS.keys() - {"unknown"}):
            with self.subTest(name):
                xeon, tables = self.check_xeon(name)
                self.check_against_perf(xeon, tables["socket"]["s0"])

    def test_an_unknown_model_has_bandwidth_by_the_kernels_events(self):
        self.become("unknown")
        row = self.look()["socket"]["s0"]
        self.assert_close(row["read_bytes_per_s"], 2 * 100e6 * 64)
        self.assertEqual((row["latency_ns"], row["of_peak_pct"]), (None, None))

    def test_the_msr_route_counts_and_puts_every_control_back(self):
        for name in ("haswell", "cascade-lake", "ice-lake", "sapphire-rapids", "granite-rapids"):
            with self.subTest(name):
                xeon = self.become(name, driver=False)
                self.check_latency(xeon, self.look(MSR_ROUTE))
                last = xeon.units[xeon.count(CHA) - 1]
                self.assertEqual(int(self.sh(
                    f"dd if=/dev/cpu/2/msr bs=8 count=1 iflag=skip_bytes status=none "
                    f"skip={last.base + last.control} | od -An -tx8"), 16), 0)

    def test_a_second_reader_shares_the_counters(self):
        xeon = self.become("sapphire-rapids")
        # At each change of turn a group's counters start one by one, and QEMU may run another CPU
        # in between. With turns of 4 ms that bends the latency by up to 8%.
        self.sh("echo 40 | tee /sys/bus/event_source/devices/uncore_cha_*/"
                "perf_event_mux_interval_ms")
        for tables in self.samples("for i in 1 2; do hwtop -o json -n 2 -t socket >/tmp/$i & done; "
                                   "wait; head -qn 1 /tmp/1 /tmp/2"):
            self.check_latency(xeon, tables)
            self.assertTrue(tables["socket"]["s0"]["estimated"])

    def test_the_msr_route_leaves_perfs_counters_alone(self):
        self.become("sapphire-rapids")
        tables, = self.samples("perf stat -o /dev/null -a -e uncore_cha/event=1/ "
                               f"hwtop -o json -n 1 -t source {MSR_ROUTE}")
        self.assertIn("already counting", tables["source"]["cha"]["reason"])

    def meanwhile(self, count, commands, tables="socket,event"):
        """So many samples a second apart, while the shell does something else."""
        return self.samples(f"hwtop -o json -n {count} -t {tables} >/tmp/out & {commands}; wait; "
                            "cat /tmp/out")

    def test_counting_goes_on_when_its_cpu_goes_offline(self):
        xeon = self.become("sapphire-rapids")
        online = "/sys/devices/system/cpu/cpu2/online"
        self.addCleanup(self.sh, f"echo 1 >{online}")
        # The theft makes hwtop open its counters again, on the CPU that has taken over.
        samples = self.meanwhile(13, f"sleep 1.7; echo 0 >{online}; sleep 2; "
                                     "echo steal 1 >/proc/xeon")
        for tables in samples[2], samples[-1]:
            self.check_latency(xeon, tables)
            self.check_traffic(xeon, tables)

    def test_another_tool_that_takes_the_counters_gives_no_false_number(self):
        xeon = self.become("cascade-lake")
        for controls_too, count in (0, 5), (1, 10):
            samples = self.meanwhile(count, f"sleep 1.7; echo steal {controls_too} >/proc/xeon")
            latencies = [tables["socket"]["s0"]["latency_ns"] for tables in samples]
            self.assertIn(None, latencies)
            self.assertIsNotNone(latencies[-1])
            for tables in samples:
                if tables["socket"]["s0"]["inserts_per_s"] is not None:
                    self.check_latency(xeon, tables)
                if tables["socket"]["s0"]["bytes_per_s"] is not None:
                    self.check_traffic(xeon, tables)
            events = str([tables["event"] for tables in samples])
            self.assertEqual("has cleared the counters of the CHAs" in events, bool(controls_too))

    def test_a_table_that_needs_no_counters_opens_none(self):
        self.become("granite-rapids")
        count = ("hwtop -b -n 2 -t {} >/dev/null & sleep 1.5; "
                 "ls -l /proc/[0-9]*/fd 2>/dev/null | grep -c perf_event; wait")
        self.assertEqual(self.sh(count.format("port")), "0")
        self.assertEqual(int(self.sh(count.format("area"))), 2 * 4 * (4 + 2 + 2))

    def test_a_user_needs_cap_perfmon_or_a_lower_paranoia(self):
        xeon = self.become("sapphire-rapids")
        paranoid = "/proc/sys/kernel/perf_event_paranoid"
        self.addCleanup(self.sh, f"echo 3 >{paranoid}")
        perfmon = "--inh-caps +perfmon --ambient-caps +perfmon"
        for level, capabilities, refusal in ((3, perfmon, "CAP_PERFMON is not enough"),
                                             (2, "", "run as root or with CAP_PERFMON"),
                                             (2, perfmon, None), (0, "", None)):
            with self.subTest(level=level, capabilities=capabilities):
                tables, = self.samples(
                    f"echo {level} >{paranoid}; HOME=/tmp /bin/setpriv --reuid 1000 --regid 1000 "
                    f"--clear-groups {capabilities} hwtop -o json -n 1 -d 4 {TABLES}")
                if refusal:
                    self.assertEqual(tables["source"]["cha"]["state"], "denied")
                    self.assertIn(refusal, tables["source"]["cha"]["reason"])
                else:
                    self.check_latency(xeon, tables)


class Linux61(Checks, uncore.UncoreTest):
    kernel = "6.1"

    def test_every_xeon_that_it_knows(self):
        for name in sorted(xeons.XEONS.keys() - {"unknown", *NEWER_THAN_6_1}):
            with self.subTest(name):
                self.check_xeon(name)

    def test_newer_ones_have_bandwidth_and_by_the_msr_route_latency(self):
        for name in NEWER_THAN_6_1:
            with self.subTest(name):
                xeon = self.become(name)
                tables = self.look()
                self.check_traffic(xeon, tables)
                self.assertIsNone(tables["socket"]["s0"]["latency_ns"])
                self.assertIn("the kernel is too old", tables["source"]["cha"]["reason"])
                self.check_latency(xeon, self.look(MSR_ROUTE))


class IntelsTables(unittest.TestCase):
    NAMES = {"haswell": "HSX", "broadwell": "BDX", "skylake": "SKX", "cascade-lake": "CLX",
             "ice-lake": "ICX", "sapphire-rapids": "SPR", "emerald-rapids": "EMR",
             "granite-rapids": "GNR", "sierra-forest": "SRF"}
    PATTERNS = {(CHA, "occupancy"): "OCCUPANCY.(MISS_OPCODE|IA_MISS_DRD(_OPT)?)$",
                (CHA, "inserts"): "INSERTS.(MISS_OPCODE|IA_MISS_DRD(_OPT)?)$",
                (CHA, "remote"): "INSERTS.*(REMOTE_OPCODE|DRD(_OPT)?_REMOTE)$",
                (CHA, "clock"): "_(C|CHA)_CLOCKTICKS$",
                (IMC, "reads"): "CAS_COUNT.*RD$", (IMC, "writes"): "CAS_COUNT.*WR$"}

    def test_the_silicon_counts_for_the_codes_that_intel_lists(self):
        path = pathlib.Path(os.environ["HWTOP_SHARED"]) / "data/cha-events.tsv"
        if not path.exists():
            self.skipTest(f"there is no {path}")
        with path.open() as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        for name, generation in self.NAMES.items():
            xeon = xeons.XEONS[name]
            for (kind, meaning), pattern in self.PATTERNS.items():
                listed = [row for row in rows if row["generation"] == generation
                          and re.search(pattern, row["perfmon_name"])]
                self.assertLessEqual(set(xeon.events[kind][meaning]),
                                     {int(row["config"], 0) for row in listed}, (name, meaning))
                for config1 in {int(row["config1"], 0) for row in listed} - {0}:
                    self.assertEqual(xeon.filter, config1)


if __name__ == "__main__":
    unittest.main()
