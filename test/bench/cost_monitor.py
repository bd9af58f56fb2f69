"""A monitor running in a 200x50 pseudo-terminal, and what the kernel says it has used."""
import fcntl
import os
import pathlib
import select
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import time

import harness

COLUMNS, LINES = 200, 50
VIEWS = ("overview", "cha", "aries", "gpu", "pcie", "ports", "watches", "events", "job", "counters")
PEERS = {"top": ["top", "-d", "1"], "htop": ["htop", "-d", "10"], "btop": ["btop"]}
ALL_PHASES_S = 120
QUIET_S = 0.02
SLEEPERS = 100
UNSHARE = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]


def hwtop(view, *options, node="xc"):
    """A hung source stays hung."""
    return [harness.HWTOP, f"--demo={node}", "--set", "general.hang_timeout=600", "-v", view,
            *options]


INSTALLED = {name: command for name, command in PEERS.items() if shutil.which(name)}
EVERY_REGISTER = "hwtop all MMRs"
EVERYONE = INSTALLED | {f"hwtop {view}": hwtop(view) for view in VIEWS}
HEAVY = {EVERY_REGISTER: hwtop("aries"), "hwtop huge node": hwtop("overview", node="huge")}


def fresh_home():
    """htop and btop save their settings, and btop takes its delay from nowhere else."""
    home = pathlib.Path(tempfile.mkdtemp(dir=harness.HOME))
    (home / ".config/btop").mkdir(parents=True)
    (home / ".config/btop/btop.conf").write_text("update_ms = 1000\n")
    return home


def process_count():
    return sum(name.isdigit() for name in os.listdir("/proc"))


def can_unshare():
    return bool(shutil.which("unshare")) and not subprocess.run(
        [*UNSHARE, "true"], capture_output=True, check=False).returncode


def run_parts(*functions):
    """Those that the command line names, or all."""
    parts = {part.__name__: part for part in functions}
    if unknown := set(sys.argv[1:]) - parts.keys():
        raise SystemExit(f"no part is called {unknown.pop()}; there are {', '.join(parts)}")
    for name in sys.argv[1:] or parts:
        parts[name]()


def heading(title, *columns):
    print(f"\n{title} (load average {os.getloadavg()[0]:.1f})")
    row("", *columns)


def row(name, *cells):
    texts = (f"{cell:.2f}" if isinstance(cell, float) else "-" if cell is None else str(cell)
             for cell in cells)
    print(f"{name:<18}" + "".join(f"{text:>15}" for text in texts), flush=True)


class Monitor:
    """Use it in a `with`. Nothing interprets the output, so that reading it takes no time."""

    def __init__(self, command, env=None, cpu=None):
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", LINES, COLUMNS, 0, 0))
        environment = harness.environment({"HOME": fresh_home(), **(env or {})})

        def take_terminal():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            if cpu is not None:
                os.sched_setaffinity(0, {cpu})

        self.process = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave,
                                        env=environment, start_new_session=True,
                                        preexec_fn=take_terminal)
        os.close(slave)
        self.received = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def fileno(self):
        return self.master

    def read(self, patience_s, most=65536):
        """What has come, b"" if nothing has in this time, or None once the terminal is closed."""
        if not select.select([self], [], [], patience_s)[0]:
            return b""
        try:
            data = os.read(self.master, most)
        except OSError:
            return None
        self.received += len(data)
        return data

    def wait_for(self, text):
        seen = b""
        while text not in seen:
            data = self.read(harness.PATIENCE_S)
            if not data:
                raise SystemExit(f"{self.process.args} never drew {text}: {seen[-300:]}")
            seen += data

    def press(self, key):
        """The seconds until the last byte of the answer, or None if the key changes nothing."""
        while self.read(QUIET_S):
            continue
        start = time.perf_counter()
        os.write(self.master, key)
        took, patience_s = None, 0.25
        while self.read(patience_s):
            took, patience_s = time.perf_counter() - start, QUIET_S
        return took

    def workers(self):
        return list(harness.children_of(self.process.pid).values())

    def files(self, pattern):
        return [path for pid in (self.process.pid, *self.workers())
                for path in pathlib.Path(f"/proc/{pid}").glob(pattern)]

    def cpu_ms(self):
        """From the process clocks, which also count threads that have ended."""
        def clock_of(pid):
            return ~pid << 3 | 2  # clock_getcpuclockid(3), which Python lacks
        return 1e3 * sum(time.clock_gettime(clock_of(pid))
                         for pid in (self.process.pid, *self.workers()))

    def memory_mib(self, label):
        return sum(int(line.split()[1]) for path in self.files("smaps_rollup")
                   for line in path.read_text().splitlines() if line.startswith(label)) / 1024

    def hang_a_source(self):
        os.kill(harness.children_of(self.process.pid)["hwtop:cha"], signal.SIGSTOP)


def start(name, command):
    """A sort is one of the things that make the Aries view read every register."""
    monitor = Monitor(command)
    if name == EVERY_REGISTER:
        monitor.wait_for(b"AR_NIC")
        os.write(monitor.master, b"S")
    return monitor


def refresh_ms(monitors, seconds):
    """Each one's CPU time for a refresh of 1 s."""
    before = [monitor.cpu_ms() for monitor in monitors]
    watch(monitors, seconds)
    return [(monitor.cpu_ms() - then) / seconds for monitor, then in zip(monitors, before)]


def watch(monitors, seconds):
    """Takes in their output for this long."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        for monitor in select.select(monitors, [], [], left)[0]:
            if monitor.read(0) is None:
                raise SystemExit(f"{monitor.process.args} ended early")
