"""A guest of two sockets in which Linux's intel-uncore driver runs over xeon/xeon.c."""
import json

import harness
import xeons
from guest import LabTest


class UncoreTest(LabTest):
    """Guest time is counted in instructions and skips what is idle. So a busy host does not bend a
    rate and a sleep costs little, but a test must do its waiting within one shell line."""
    kernel_options = f"{xeons.KERNEL_OPTIONS} tsc=reliable maxcpus=1 lpj=4000000"
    machine = [
        # The driver refuses a CPU that admits to a hypervisor.
        "-cpu", "Westmere,-hypervisor", "-smp", "4,sockets=2,cores=2",
        "-icount", "shift=2,sleep=off",
        *(word for node in range(2) for word in (
            "-object", f"memory-backend-ram,id=ram{node},size=256M",
            "-numa", f"node,memdev=ram{node},cpus={2 * node}-{2 * node + 1}"))]

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        # The others start from the CPU on which the module's timer lets them run.
        cls.guest.run("modprobe xeon && modprobe msr && taskset 1 sh -c 'for cpu in 1 2 3; do "
                      "echo 1 >/sys/devices/system/cpu/cpu$cpu/online; done'")

    def become(self, name, driver=True):
        """Turns the guest into one of xeons.XEONS, and returns that."""
        self.sh(f"rmmod intel_uncore 2>/dev/null; dd if=/xeons/{name} of=/proc/xeon bs=1M"
                + (" && modprobe intel_uncore" if driver else ""))
        return xeons.XEONS[name]

    def samples(self, line, user="root"):
        """What a line that runs `hwtop -o json` prints: for each sample, tables of rows by id."""
        printed = map(json.loads, self.sh(line, user=user).splitlines())
        return [{name: harness.rows(sample, name) for name in sample["tables"]}
                for sample in printed]

    def perf_rates(self, cpu, events):
        """What `perf stat` counts in a second on one CPU's socket, summed over each PMU's boxes."""
        options = " ".join(f"-e {event}" for event in events)
        lines = self.sh(f"perf stat -x ';' -C {cpu} -I 2000 --interval-count 2 {options}")
        cells = [line.split(";") for line in lines.splitlines()]
        self.assertEqual(len(cells), 2 * len(events), lines)
        # The first interval also holds the time that it took to start them all.
        seconds = float(cells[-1][0]) - float(cells[0][0])
        return [float(row[1]) / seconds for row in cells[len(events):]]
