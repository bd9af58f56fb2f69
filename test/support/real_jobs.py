"""Builds the programs of test/jobs, and runs them under hwtop as an ordinary user on two CPUs."""
import contextlib
import functools
import json
import os
import pathlib
import resource
import shutil
import subprocess
import time
import unittest

import harness

NOBODY = 65534
CPUS = sorted(os.sched_getaffinity(0))[:2]
COMPILERS = {
    "solver_openmpi": ("solver.c", "mpicc.openmpi"), "solver_mpich": ("solver.c", "mpicc.mpich"),
    "loop_gomp": ("loop.c", "gcc", "-fopenmp"), "loop_llvm": ("loop.c", "clang", "-fopenmp"),
    "loop_static": ("loop.c", "gcc", "-fopenmp", "-static"),
    "serial": ("serial.c", "gcc", "-pthread")}


@functools.cache
def folder():
    """Open to the user, with a copy of hwtop, which may have been built where they cannot look."""
    path = harness.scratch()
    path.chmod(0o777)
    shutil.copy(harness.HWTOP, path)
    return path


def need(program):
    if shutil.which(program) is None:
        raise unittest.SkipTest(f"{program} is not installed")
    return program


@functools.cache
def program(name):
    source, compiler, *flags = COMPILERS[name]
    subprocess.run([need(compiler), "-O1", "-D_GNU_SOURCE", f"-I{harness.ROOT}", *flags, "-o",
                    folder() / name, harness.ROOT / "test/jobs" / source], check=True,
                   capture_output=True)
    return folder() / name


def mpi(library, *arguments, ranks=2, options=()):
    """The solver under `openmpi` or `mpich`, over shared memory or loopback."""
    own = ["--oversubscribe", "--mca", "oob_tcp_if_include", "lo"] if library == "openmpi" else []
    return [need(f"mpirun.{library}"), "-n", ranks, *own, *options, program(f"solver_{library}"),
            *arguments]


def become_user(cgroups=()):
    """Root first puts the job ahead of whatever else the machine is doing."""
    os.setsid()
    os.sched_setaffinity(0, CPUS)
    if os.geteuid() != 0:
        return
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, -20)
        pathlib.Path("/proc/self/autogroup").write_text("-20")
    for cgroup in cgroups:
        (cgroup / "cgroup.procs").write_text("0")
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)


def start(command, env=None, cgroups=(), **options):
    if len(CPUS) < 2:
        raise unittest.SkipTest("these jobs need two CPUs")
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.Popen([str(word) for word in command], cwd=folder(), text=True,
                            env=harness.environment({"HOME": folder(), **(env or {})}),
                            stdin=subprocess.DEVNULL, preexec_fn=lambda: become_user(cgroups),
                            **options)


@contextlib.contextmanager
def running(command, **options):
    with start(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def read_lines(path):
    return pathlib.Path(path).read_text().splitlines()


def busy_s():
    """The time that the two CPUs have not been idle, by /proc/stat."""
    lines = dict(line.split(maxsplit=1) for line in read_lines("/proc/stat"))
    ticks = [[int(n) for n in lines[f"cpu{cpu}"].split()[:8]] for cpu in CPUS]
    return sum(sum(row) - row[3] - row[4] for row in ticks) / os.sysconf("SC_CLK_TCK")


def children_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Verdict:
    """What `hwtop why -o json` said, and what the job's processes reported of themselves."""

    def __init__(self, *arguments, prefix=(), **options):
        before = (time.monotonic(), busy_s() - children_s())
        with start([*prefix, folder() / "hwtop", "why", "-o", "json", "--file", "-", *arguments],
                   stderr=subprocess.PIPE, **options) as process:
            out, self.stderr = process.communicate(timeout=3 * harness.PATIENCE_S)
        self.status = process.returncode
        self.others_share = ((busy_s() - children_s() - before[1])
                             / (len(CPUS) * (time.monotonic() - before[0])))
        objects = [json.loads(line) for line in out.splitlines() if line.startswith('{"')]
        assert any("tables" in item for item in objects), self.stderr
        self.reports = {item["rank"]: item for item in objects if "waited_s" in item}
        self.tables = next(item["tables"] for item in objects if "tables" in item)
        self.budget = {row["id"]: row["share_pct"] for row in self.tables["budget"]}
        self.processes = {row["id"]: row for row in self.tables["job_process"]}
        self.findings = [row for row in self.tables["finding"] if row["area"] in ("cpu", "storage")]

    def __str__(self):
        return "\n".join(map(str, [*(row["text"] for row in self.findings), self.budget,
                                   *self.tables["job"], *self.tables["cause"], self.reports,
                                   *list(self.processes.values())[:4], self.stderr]))

    def waited_pct(self, rank):
        return 100 * self.reports[rank]["waited_s"] / self.reports[rank]["wall_s"]

    def process(self, rank):
        return self.processes[str(self.reports[rank]["pid"])]

    def waited_unevenly(self):
        waits = [self.waited_pct(rank) for rank in self.reports]
        return len(waits) > 1 and max(waits) - min(waits) >= 15

    def on_a_quiet_machine(self):
        """The findings, less those that are true only because the machine was busy with more."""
        if self.others_share < 0.05:
            return self.findings
        is_even = len(self.reports) > 1 and not self.waited_unevenly()
        return [row for row in self.findings if row["rule"] != "cpu_contended"
                and (row["rule"] != "rank_imbalance" or is_even or self.is_uneven)]

    is_uneven = False


@contextlib.contextmanager
def cgroup(controller, v1_files, v2_files):
    """A new cgroup with these files written. Skips the test where none can be made."""
    root = pathlib.Path("/sys/fs/cgroup")
    is_unified = (root / "cgroup.controllers").exists()
    own = next((line.split(":", 2)[2].strip() for line in read_lines("/proc/self/cgroup")
                if controller in line.split(":")[1].split(",")), "/")
    parent = root if is_unified else root / controller / own.lstrip("/")
    path = parent / f"hwtop-test-{os.getpid()}"
    try:
        path.mkdir()
    except OSError as error:
        raise unittest.SkipTest(f"cannot make a {controller} cgroup: {error}")
    try:
        for name, value in (v2_files if is_unified else v1_files).items():
            if not (path / name).exists():
                raise unittest.SkipTest(f"the {controller} controller is not enabled for {path}")
            (path / name).write_text(str(value))
        yield [path]
    finally:
        harness.wait_until(lambda: not (path / "cgroup.procs").read_text(), "the job's end")
        path.rmdir()
