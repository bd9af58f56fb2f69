"""Real jobs, each slow for one reason or for none, under `hwtop why` as an ordinary user."""
import os
import pathlib
import re
import subprocess
import time
import unittest

import harness
from real_jobs import CPUS, Verdict, cgroup, folder, mpi, need, program, running, start

RUNS_ALONE = "the jobs need both CPUs"
SECONDS = 3
LIBRARIES = ("openmpi", "mpich")
TCP = {"openmpi": ("--mca", "pml", "ob1", "--mca", "btl", "self,tcp",
                   "--mca", "btl_tcp_if_include", "lo"),
       "mpich": ("-genv", "UCX_TLS", "tcp,self", "-genv", "UCX_NET_DEVICES", "lo",
                 "-genv", "MPIR_CVAR_NOLOCAL", "1")}


def on_disk(name):
    kind = subprocess.run(["stat", "-f", "-c", "%T", folder()], capture_output=True, text=True,
                          check=True).stdout.strip()
    if kind in ("tmpfs", "ramfs", "overlayfs"):
        raise unittest.SkipTest(f"{folder()} is on {kind}, which is no disk of its own")
    return folder() / name


def repeated(script):
    """A fast machine would finish a fixed amount of work before it could be judged."""
    return "bash", "-ec", f"while ((SECONDS <= {SECONDS})); do {script}; done"


class Slow(unittest.TestCase):
    def first(self, verdict, rule, severity="warning"):
        verdict.is_uneven = rule == "rank_imbalance"
        findings = verdict.findings if rule == "cpu_contended" else verdict.on_a_quiet_machine()
        self.assertEqual([(row["rule"], row["severity"]) for row in findings[:1]],
                         [(rule, severity)], verdict)
        self.assertAlmostEqual(sum(share or 0 for share in verdict.budget.values()), 100, places=3)
        return findings[0]

    def test_a_rank_with_four_times_the_work_and_the_time_that_the_other_waits(self):
        for library in LIBRARIES:
            with self.subTest(library):
                verdict = Verdict("--", *mpi(library, 8, 40))
                finding = self.first(verdict, "rank_imbalance")
                self.assertEqual(finding["subject"], str(verdict.reports[1]["pid"]))
                self.assertRegex(finding["text"], r"^Rank 1 .* in MPI\. Costs about [34]\d%")
                for rank in (0, 1):
                    self.assertEqual(verdict.process(rank)["rank"], rank)
                    self.assertAlmostEqual(verdict.process(rank)["runtime_pct"],
                                           verdict.waited_pct(rank), delta=5)
                    print(f"{library} rank {rank}: {verdict.process(rank)['runtime_pct']:.1f}% "
                          f"sampled, {verdict.waited_pct(rank):.1f}% by MPI_Wtime")

    def test_a_rank_that_waits_in_the_kernel_or_works_in_libc(self):
        for how, command in {
            "yielding": mpi("openmpi", SECONDS, 40, options=("--mca", "mpi_yield_when_idle", 1)),
            "memcpy": mpi("mpich", SECONDS, 40, "copy"),
            "reading": mpi("openmpi", SECONDS, 40, "read"),
        }.items():
            with self.subTest(how):
                verdict = Verdict("--", *command)
                self.assertEqual(self.first(verdict, "rank_imbalance")["subject"],
                                 str(verdict.reports[1]["pid"]))

    def test_a_thread_with_four_times_the_work(self):
        for name, env in (("loop_gomp", {}), ("loop_llvm", {}),
                          ("loop_gomp", {"OMP_WAIT_POLICY": "PASSIVE"})):
            with self.subTest(name, **env):
                verdict = Verdict("--", program(name), SECONDS, 40, env=env)
                pid = verdict.reports[0]["pid"]
                finding = self.first(verdict, "rank_imbalance")
                self.assertEqual(finding["subject"], str(pid))
                self.assertRegex(finding["text"], rf"^Thread {pid} .* in OpenMP")

    def test_two_ranks_bound_to_one_cpu(self):
        verdict = Verdict("--", *mpi("mpich", SECONDS, options=("taskset", "-c", CPUS[0])))
        self.assertIn(f"bound to CPU {CPUS[0]} ", self.first(verdict, "cpu_shared")["text"])

    def test_a_ranks_threads_on_the_one_core_that_mpirun_gave_it(self):
        self.first(Verdict("--", need("mpirun.openmpi"), "-n", 1, "--bind-to", "hwthread",
                           program("loop_gomp"), SECONDS, env={"OMP_NUM_THREADS": 2}), "cpu_shared")

    def test_too_many_ranks_or_threads(self):
        for command, env in ((mpi("openmpi", SECONDS, ranks=4, options=("--bind-to", "none")), {}),
                             ([program("loop_llvm"), SECONDS], {"OMP_NUM_THREADS": 6})):
            with self.subTest(command[0]):
                self.first(Verdict("--", *command, env=env), "cpu_oversubscribed")

    def test_ranks_that_yield_in_a_crowd_get_no_wrong_share(self):
        options = ("--bind-to", "none", "--mca", "mpi_yield_when_idle", 1)
        verdict = Verdict("--", *mpi("openmpi", SECONDS, 40, ranks=5, options=options))
        self.first(verdict, "cpu_oversubscribed")
        for rank in range(5):
            if verdict.process(rank)["runtime_pct"] is not None:
                self.assertAlmostEqual(verdict.process(rank)["runtime_pct"],
                                       verdict.waited_pct(rank), delta=15)

    def test_one_thread_on_two_cpus_is_only_worth_knowing(self):
        finding = self.first(Verdict("--", program("serial"), SECONDS, "compute"), "cpu_unused",
                             "info")
        self.assertIn("of its 2 CPUs busy", finding["text"])

    def test_a_cpuset_that_stands_idle(self):
        files = {"cpuset.mems": 0, "cpuset.cpus": CPUS[0]}
        with cgroup("cpuset", files, files) as cgroups:
            self.first(Verdict("--", program("serial"), SECONDS, "threads", 2, cgroups=cgroups),
                       "cpu_unused")

    def test_a_stranger_on_a_ranks_cpu(self):
        with running(["taskset", "-c", CPUS[1], program("serial"), 60, "compute"]) as hog:
            verdict = Verdict("--", *mpi("openmpi", SECONDS))
        self.assertIn(f"serial (pid {hog.pid})", self.first(verdict, "cpu_contended")["text"])

    def test_a_quota_of_half_a_cpu(self):
        limits = ({"cpu.cfs_quota_us": 50000, "cpu.shares": 100000},
                  {"cpu.max": "50000 100000", "cpu.weight": 10000})
        with cgroup("cpu", *limits) as cgroups, \
                running([program("loop_gomp"), 60], cgroups=cgroups) as job:
            verdict = Verdict("-p", job.pid, "-n", SECONDS)
        self.assertIn("quota of 0.5 CPUs", self.first(verdict, "cpu_quota")["text"])

    def test_deadlocks_are_watched_until_it_is_certain(self):
        with running(mpi("mpich", 60, 10, "deadlock")) as ranks, \
                running([program("serial"), 60, "locks"]) as threads:
            time.sleep(1)
            with start([folder() / "hwtop", "why", "-p", threads.pid]) as other:
                verdict = Verdict("-p", ranks.pid)
                page = other.communicate()[0]
        verdict.others_share = 1
        self.assertIn("2 ranks in MPI", self.first(verdict, "job_stalled")["text"])
        self.assertRegex(page, r"1\. For 10[.\d]* s the job has run .* 1 process asleep on locks")

    def test_memory_that_is_given_back_and_asked_for_again(self):
        self.first(Verdict("--", program("serial"), SECONDS, "churn"), "page_faults")

    def test_a_file_that_does_not_fit_the_memory_limit(self):
        path = on_disk("large")
        with path.open("wb") as file:
            file.write(os.urandom(1 << 20) * 96)
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        path.chmod(0o666)
        with cgroup("memory", {"memory.limit_in_bytes": "32M"}, {"memory.max": "32M"}) as cgroups, \
                running([program("serial"), 60, "scan", path], cgroups=cgroups) as job:
            verdict = Verdict("-p", job.pid, "-n", SECONDS)
        self.assertIn("limit of 32.0 MiB", self.first(verdict, "memory_limit")["text"])

    def test_a_process_that_is_killed_at_the_limit(self):
        limits = ({"memory.limit_in_bytes": "128M", "memory.swappiness": 0},
                  {"memory.max": "128M", "memory.swap.max": 0})
        with cgroup("memory", *limits) as cgroups:
            verdict = Verdict("--", "sh", "-c", f"sleep 0.6; {program('serial')} 9 grow; exit 3",
                              cgroups=cgroups)
        self.assertIn("killed 1 process", self.first(verdict, "memory_limit")["text"])
        self.assertEqual(verdict.status, 3)

    def test_small_synchronous_writes(self):
        path = on_disk("output")
        device = os.stat(folder()).st_dev
        link = pathlib.Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}").resolve()
        disk = link.parent.name if (link / "partition").exists() else link.name
        for command in ([program("serial"), 6, "write", path], mpi("mpich", 6, 10, "write", path)):
            with self.subTest(command[0]):
                verdict = Verdict("--", *command)
                own = verdict.reports[0]
                if own["cpu_s"] + own["queued_s"] > 0.65 * own["wall_s"]:
                    self.skipTest(f"by its own account the job hardly waited for the disk: {own}")
                finding = self.first(verdict, "io_wait")
                self.assertEqual(finding["subject"], str(verdict.reports[0]["pid"]))
                self.assertRegex(finding["text"], rf"waits for {disk} .* in calls of 51\d B")

    def test_tcp_beside_an_idle_fabric(self):
        """The traffic is real and on loopback, which a made-up /sys calls Ethernet."""
        tree = folder() / "class"
        for name, text in {
            "net/lo/type": 1, "net/lo/operstate": "up", "net/lo/speed": 10000,
            "net/lo/device/class": "0x020000", "infiniband/mlx5_0/node_type": "1: CA",
            **{f"infiniband/mlx5_0/ports/1/{name}": text for name, text in {
                "state": "4: ACTIVE", "phys_state": "5: LinkUp", "link_layer": "InfiniBand",
                "rate": "200 Gb/sec (4X HDR)", "counters/port_xmit_data": 7,
                "counters/port_rcv_data": 7}.items()},
        }.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_text(f"{text}\n")
        command = mpi("openmpi", SECONDS, 10, "chatter",
                      options=("--allow-run-as-root", *TCP["openmpi"]))
        verdict = Verdict("--", *command, prefix=harness.mounted({"/sys/class": tree}))
        self.assertIn("Ethernet (lo)", self.first(verdict, "mpi_over_tcp")["text"])


def hpcc_ran_unevenly(_):
    """Its Star sections give each rank the same work, and print the least and greatest rate."""
    text = (folder() / "hpccoutf.txt").read_text()
    least, greatest = ([float(rate) for rate in re.findall(rf"(?m)^{word} .*/s +([\d.]+)$", text)]
                       for word in ("Minimum", "Maximum"))
    return min(low / high for low, high in zip(least, greatest)) < 0.8


class Healthy(unittest.TestCase):
    def spared(self, *command, ran_unevenly=Verdict.waited_unevenly, **options):
        """A host can halve one virtual CPU's speed and report no steal. An imbalance that the job
        itself measured is then true."""
        verdict = Verdict("--", *command, **options)
        self.assertEqual(verdict.status, 0, verdict.stderr)
        true_rule = "rank_imbalance" if ran_unevenly(verdict) else None
        self.assertEqual([row["text"] for row in verdict.on_a_quiet_machine()
                          if row["severity"] != "info" and row["rule"] != true_rule], [])
        self.assertIn("ruled out", {row["state"] for row in verdict.tables["cause"]}, verdict)
        return verdict

    def test_even_ranks_with_a_serial_start_and_end(self):
        for library in LIBRARIES:
            with self.subTest(library):
                self.spared(*mpi(library, SECONDS, 10, "startup"))

    def test_ranks_that_do_little_but_talk(self):
        self.spared(*mpi("mpich", SECONDS, 10, "chatter"))

    def test_the_time_that_mpi_spends_in_the_kernel(self):
        for name, command in {
            "small messages over TCP": mpi("openmpi", 8, 10, "chatter", options=TCP["openmpi"]),
            "large ones over TCP": mpi("mpich", 8, 10, "exchange", options=TCP["mpich"]),
            "large ones that the kernel copies": mpi("openmpi", 8, 10, "exchange"),
        }.items():
            with self.subTest(name):
                verdict = self.spared(*command)
                errors = [verdict.process(rank)["runtime_pct"] - verdict.waited_pct(rank)
                          for rank in (0, 1)]
                print(f"{name}: {errors[0]:+.1f} and {errors[1]:+.1f} points from MPI_Wtime")
                # The ranks are alike, and their mean is steady enough for a test.
                self.assertAlmostEqual(sum(errors) / 2, 0, delta=5)

    def test_kernel_time_that_may_be_either_sides_gives_no_number(self):
        verdict = self.spared(*mpi("mpich", SECONDS, 10, "read,exchange", options=TCP["mpich"]))
        for rank in (0, 1):
            reason = verdict.process(rank)["missing"]["runtime_pct"]
            self.assertIn("may be MPI's or its own", reason)

    def test_even_threads(self):
        for name in ("loop_gomp", "loop_llvm"):
            with self.subTest(name):
                self.spared(program(name), SECONDS)

    def test_a_program_that_first_touches_its_memory(self):
        self.spared(program("serial"), SECONDS, "grow")

    def test_a_static_program_is_said_to_be_blind(self):
        verdict = self.spared(program("loop_static"), SECONDS)
        notes = {row["id"]: row["note"] for row in verdict.tables["budget"]}
        self.assertIsNone(verdict.budget["runtime"])
        self.assertIn("linked statically", notes["runtime"])
        self.assertIn("including any waiting", notes["compute"])

    def test_hpcc(self):
        example = pathlib.Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
        if not example.exists():
            self.skipTest(f"{example} is not installed")
        lines = example.read_text().splitlines()
        lines[5], lines[10], lines[11] = "2400 Ns", "1 Ps", "2 Qs"
        (folder() / "hpccinf.txt").write_text("\n".join(lines) + "\n")
        verdict = self.spared(*mpi("openmpi")[:-1], need("hpcc"), env={"OMP_NUM_THREADS": 1},
                              ran_unevenly=hpcc_ran_unevenly)
        self.assertGreater(verdict.budget["runtime"], 1)

    def test_xz(self):
        self.spared(*repeated(f"head -c 24M /dev/urandom | {need('xz')} -1 -T2 >/dev/null"))

    def test_fio_from_the_cache(self):
        self.spared(need("fio"), "--name=cached", "--rw=randread", "--size=16m", "--numjobs=2",
                    "--invalidate=0", "--time_based", f"--runtime={SECONDS}", "--output=/dev/null")

    def test_stress_ng(self):
        for load in (("--cpu", 2), ("--matrix", 1, "--stream", 1, "--stream-l3-size", "4m")):
            with self.subTest(load[0]):
                self.spared(need("stress-ng"), *load, "--timeout", SECONDS, "--quiet")

    def test_a_build(self):
        sources = folder() / "sources"
        subprocess.run(["cp", "-r", harness.ROOT / "src", sources], check=True)
        subprocess.run(["chmod", "-R", "a+rX", sources], check=True)
        self.spared(*repeated("ls sources/[bm]*/*.c sources/table/*.c | xargs -P2 -n1 gcc -O2 "
                              "-D_GNU_SOURCE -Isources -c -o /dev/null"))


class Refused(unittest.TestCase):
    def test_another_users_job_is_judged_without_its_samples(self):
        if os.geteuid() != 0:
            self.skipTest("it takes root to be two users")
        with subprocess.Popen(["taskset", "-c", str(CPUS[0]), program("loop_gomp"), "60"],
                              env={"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "active",
                                   "PATH": os.environ["PATH"]}) as job:
            try:
                verdict = Verdict("-p", job.pid, "-n", 2)
            finally:
                job.kill()
        notes = {row["id"]: row["note"] for row in verdict.tables["budget"]}
        self.assertIsNone(verdict.budget["runtime"])
        self.assertRegex(notes["runtime"], "only its owner may sample it|paranoid is above 2")
        self.assertIn("including any waiting", notes["compute"])
        self.assertIn("cpu_oversubscribed", [row["rule"] for row in verdict.findings])


class Pidstat(unittest.TestCase):
    def test_cpu_fault_and_io_figures_agree(self):
        for how in (["churn"], ["write", on_disk("pidstat")]):
            with self.subTest(how[0]), running([program("serial"), 60, *how]) as job:
                time.sleep(0.3)
                with start([need("pidstat"), "-h", "-u", "-r", "-d", "-p", job.pid, SECONDS, 1],
                           env={"LC_ALL": "C"}) as pidstat:
                    ours = Verdict("-p", job.pid, "-n", SECONDS).processes[str(job.pid)]
                    headings, numbers = pidstat.communicate()[0].strip().splitlines()[-2:]
                theirs = dict(zip(headings.split()[1:], numbers.split()))
                for key, heading in (("cpu_pct", "%CPU"), ("kernel_pct", "%system"),
                                     ("queued_pct", "%wait")):
                    self.assertAlmostEqual(ours[key], float(theirs[heading]), delta=5, msg=key)
                faults = float(theirs["minflt/s"])
                self.assertAlmostEqual(ours["minor_faults_per_s"], faults, delta=0.15 * faults + 5)
                # pidstat counts the page that each 512-byte write dirties.
                pages = float(theirs["kB_wr/s"]) / 4
                self.assertAlmostEqual(ours["io_calls_per_s"], pages, delta=0.15 * pages + 5)
                self.assertAlmostEqual(ours["write_bytes_per_s"], 512 * ours["io_calls_per_s"],
                                       delta=512)
