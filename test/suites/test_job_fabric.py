"""Real jobs beside a neighbour that keeps a far port busy. The port and its device are files."""
import itertools
import json
import subprocess
import threading
import unittest

import harness
from machine import ENDPOINT, Machine, config_space, require_namespaces
from real_jobs import CPUS, need, program

ADDRESS = "0000:81:00.0"
# The job sees the made-up /dev, and hwtop the made-up /sys as well.
SCRIPT = '''root=$1 hwtop=$2; shift 2
for name in null zero urandom; do mount --bind "/dev/$name" "$root/dev/$name" || exit 97; done
mount --rbind /dev/shm "$root/dev/shm" && mount --rbind "$root/dev" /dev || exit 97
"$@" >/dev/null &
until [ -e /dev/started ] || ! kill -0 $!; do sleep 0.1; done; sleep 0.5
unshare -m sh -c 'mount --bind "$0/sys" /sys && exec "$@"' "$root" \\
    "$hwtop" -b -o json -t finding,job_process -d 0.25 -n 10 -p $!
kill $!; wait'''
HOLDING = ("sh", "-c", 'exec "$@" 9</dev/infiniband/uverbs0', "sh")
STARTING = ("sh", "-c", ': >/dev/started; exec "$@"', "sh")


class FarPort(unittest.TestCase):
    def setUp(self):
        require_namespaces()
        self.machine = machine = Machine("two sockets")
        machine.write("/sys/devices/system/node/online", "0-1")
        for node, cpus, distances in ((0, "0-1023", "10 21"), (1, "1024", "21 10")):
            machine.write(f"/sys/devices/system/node/node{node}/cpulist", cpus)
            machine.write(f"/sys/devices/system/node/node{node}/distance", distances)
        config = config_space((0x15b3, 0x101b), 0x020700, ENDPOINT, (16, 16), (16, 16))
        machine.write(f"{machine.add_function(ADDRESS, config)}/numa_node", 1)
        adapter = machine.add_class_device("infiniband", "mlx5_0", ADDRESS)
        machine.write(f"{adapter}/node_type", "1: CA")
        for name, text in {"state": "4: ACTIVE", "phys_state": "5: LinkUp",
                           "link_layer": "InfiniBand", "rate": "200 Gb/sec (4X HDR)",
                           "counters/port_xmit_data": 0, "counters/port_rcv_data": 0}.items():
            machine.write(f"{adapter}/ports/1/{name}", text)
        for name in "null", "zero", "urandom", "infiniband/uverbs0":
            machine.write(f"/dev/{name}", "")
        machine.path("/dev/shm").mkdir()
        done = threading.Event()

        def talk():
            for words in itertools.count(step=10**6):
                machine.write(f"{adapter}/ports/1/counters/port_xmit_data", words)
                if done.wait(0.02):
                    return
        neighbour = threading.Thread(target=talk)
        neighbour.start()
        self.addCleanup(neighbour.join)
        self.addCleanup(done.set)

    def is_blamed(self, *launcher):
        command = ["unshare", "-rm", "sh", "-c", SCRIPT, "sh", self.machine.root, harness.HWTOP,
                   "taskset", "-c", CPUS[0], *launcher, *STARTING, program("serial"), 60, "compute"]
        self.machine.path("/dev/started").unlink(missing_ok=True)
        result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                                env=harness.environment(), timeout=harness.PATIENCE_S, check=False)
        samples = [json.loads(line)["tables"] for line in result.stdout.splitlines()]
        self.assertIn("serial", {row["command"] for tables in samples
                                 for row in tables["job_process"]}, result.stderr)
        return any(row["rule"] == "job_far_from_nic"
                   for tables in samples for row in tables["finding"])

    def test_ranks_on_two_hosts_that_hold_the_adapter_are_far_from_it(self):
        self.assertTrue(self.is_blamed(need("mpirun.mpich"), "-launcher", "fork", "-hosts",
                                       "127.0.0.1,127.0.0.2", "-n", 2, *HOLDING))

    def test_a_job_without_the_adapter_sends_nothing(self):
        self.assertFalse(self.is_blamed())

    def test_nor_do_ranks_that_are_all_on_this_node(self):
        self.assertFalse(self.is_blamed(need("mpirun.mpich"), "-n", 2, *HOLDING))
        self.assertFalse(self.is_blamed(need("mpirun.openmpi"), "--allow-run-as-root", "-n", 2,
                                        "--oversubscribe", "--mca", "oob_tcp_if_include", "lo",
                                        *HOLDING))


if __name__ == "__main__":
    unittest.main()
