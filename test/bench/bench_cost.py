"""What hwtop costs beside top, htop and btop. docs/performance.md has the method.

Name parts on the command line to run only those: alone, sent, keys, aged, link, batch, steady,
neighbour."""
import concurrent.futures
import contextlib
import json
import os
import statistics
import subprocess
import sys
import time

import harness
from cost_monitor import (ALL_PHASES_S, EVERYONE, HEAVY, INSTALLED, PEERS, SLEEPERS, UNSHARE, VIEWS,
                          Monitor, can_unshare, heading, hwtop, process_count, row, run_parts,
                          start, watch)

PRESSES = 50
LINK_BYTES_PER_S = 8000
ARROWS = (b"\x1bOB", b"\x1bOA")
BTOP_ARROWS = (b"\x1b[B", b"\x1b[A")
HELP = (b"?", b"?")
EVERY_PHASE = ("--set", "demo.phase_length=5s")
SLOW = ("--set", "general.slow_link=yes")


@contextlib.contextmanager
def padded():
    """The peers' work follows the number of processes."""
    sleepers = [subprocess.Popen(["sleep", "600"]) for _ in range(SLEEPERS)]
    try:
        yield
    finally:
        for sleeper in sleepers:
            sleeper.kill()
            sleeper.wait()


def bytes_per_refresh(commands):
    """Over two minutes, since a graph costs more once it has filled."""
    with contextlib.ExitStack() as stack:
        monitors = [stack.enter_context(Monitor(command)) for command in commands]
        watch(monitors, 2.5)
        before = [monitor.received for monitor in monitors]
        watch(monitors, ALL_PHASES_S)
        return [round((it.received - then) / ALL_PHASES_S) for it, then in zip(monitors, before)]


def sent():
    heading("Sent to the terminal for a refresh", "bytes", "slow link", "at demo pace")
    with padded():
        for name, count in zip(INSTALLED, bytes_per_refresh(INSTALLED.values())):
            row(name, count, None, None)
    counts = [bytes_per_refresh(hwtop(view, *options) for view in VIEWS)
              for options in (EVERY_PHASE, EVERY_PHASE + SLOW, SLOW)]
    for view, *cells in zip(VIEWS, *counts):
        row(f"hwtop {view}", *cells)


def first_frame_ms(name, command):
    with Monitor(command) as monitor:
        started = time.perf_counter()  # Popen returns at the exec
        monitor.wait_for({"top": b"PID", "htop": b"PID", "btop": b"Pid:"}.get(name, b"quit"))
        return 1e3 * (time.perf_counter() - started)


def alone():
    """One at a time: copies would share their pages, and delay each other. hwtop's memory is
    taken after it has hurried through every phase."""
    hurry = ["-d", "0.05", "--set", "demo.phase_length=0.3s"]
    with padded():
        heading(f"Alone, among {process_count()} processes", "first frame ms", "PSS MiB",
                "anonymous MiB")
        for name, command in (EVERYONE | HEAVY).items():
            first_ms = statistics.median(first_frame_ms(name, command) for _ in range(9))
            with start(name, command + hurry * (name not in PEERS)) as monitor:
                watch([monitor], 3)
                row(name, first_ms, monitor.memory_mib("Pss:"), monitor.memory_mib("Pss_Anon:"))


def key_ms(monitors, keys_of):
    """{name: the lower quartile of each key's times}, since htop answers some presses by first
    reading every process. They take turns, so that a slow moment of the machine hits all alike."""
    times = {name: [] for name in monitors if keys_of(name)}
    for press in range(PRESSES):
        for name, taken in times.items():
            taken.append(monitors[name].press(keys_of(name)[press % 2]))
        watch(list(monitors.values()), 0.001)
    return {name: [1e3 * statistics.quantiles(filter(None, taken[key::2]))[0] for key in (0, 1)]
            for name, taken in times.items()}


def keys():
    """An arrow needs a second row to go to, also among the findings and the watches."""
    two_rows = ["--set", "demo.phase=link-down", "-w", "socket:*"]
    with contextlib.ExitStack() as stack:
        monitors = {name: stack.enter_context(start(name, command + two_rows * (name not in PEERS)))
                    for name, command in (EVERYONE | HEAVY).items()}
        ours = {name: monitor for name, monitor in monitors.items() if name not in PEERS}
        stack.enter_context(padded())
        watch(list(monitors.values()), 2.5)
        arrow = key_ms(monitors, lambda name: BTOP_ARROWS if name == "btop" else ARROWS)
        help_ = key_ms(monitors, lambda name: None if name in ("top", "btop") else HELP)
        for monitor in ours.values():
            monitor.hang_a_source()
        watch(list(monitors.values()), 1)
        hung = key_ms(monitors, lambda name: name in ours and ARROWS)
    heading("Key to redraw", "arrow ms", "arrow, hung ms", "open help ms", "close it ms")
    for name in monitors:
        row(name, min(arrow[name]), min(hung.get(name, [None])), *help_.get(name, [None, None]))


def aged():
    """The histories fill. Short phases log 28 events in 100 ticks, so the log fills."""
    heading("After 4,500 ticks", "PSS MiB")
    with padded():
        for view in ("overview", "events"):
            with Monitor(hwtop(view, "-d", "0.01", "--set", "demo.phase_length=0.1s",
                               "--set", "findings.clear_after=0s")) as monitor:
                watch([monitor], 45)
                row(f"hwtop {view}", monitor.memory_mib("Pss:"))


def quit_s(command, after_s, at_a_frame):
    """Reads at the link's pace, and gives the time from `q` until the last byte has crossed."""
    with Monitor(command) as monitor:
        press_at, pressed, was_idle = time.monotonic() + after_s, None, False
        while (data := monitor.read(0.005, LINK_BYTES_PER_S // 100)) is not None:
            late_s = time.monotonic() - press_at
            # A link that is never idle shows no start of a frame.
            is_the_moment = not at_a_frame or (data and was_idle) or late_s > 2
            if pressed is None and late_s >= 0 and is_the_moment:
                pressed = time.monotonic()
                os.write(monitor.master, b"q")
            was_idle = not data
            time.sleep(len(data) / LINK_BYTES_PER_S)
        return time.monotonic() - pressed


def link():
    """Five copies quit at moments spread over a second, and a sixth just as a frame sets out."""
    heading("q at 64 kbit/s", "median s", "at a frame s")
    moments = [(5 + fifth / 5, False) for fifth in range(5)] + [(5, True)]
    commands = EVERYONE | {"hwtop slow link": hwtop("cha", *SLOW),
                           "hwtop at 0.1 s": hwtop("cha", "-d", "0.1")}
    with concurrent.futures.ProcessPoolExecutor(4 * len(moments)) as pool:
        waits = {name: [pool.submit(quit_s, command, *moment) for moment in moments]
                 for name, command in commands.items()}
        for name, futures in waits.items():
            *spread, at_a_frame = (future.result() for future in futures)
            row(name, statistics.median(spread), at_a_frame)


def batch():
    heading("Batch at 10 ms, every default table as JSON", "samples", "missed ticks")
    path = harness.scratch() / "samples"
    with path.open("w") as out:
        subprocess.run([harness.HWTOP, "--demo", "-o", "json", "-d", "0.01", "-n", "500"],
                       stdout=out, stdin=subprocess.DEVNULL, env=harness.environment(), check=True)
    with path.open() as lines:
        intervals = [json.loads(line)["interval_s"] for line in lines]
    row("hwtop", len(intervals), round(sum(intervals) / 0.01) - len(intervals))


def steady():
    """The whole program, at a 20 ms delay and in one phase. bench_scale.c runs for far longer."""
    heading("250 steady ticks of all processes", "allocations", "descriptors")
    for view in VIEWS:
        counter = harness.scratch() / "allocations"
        counter.write_bytes(bytes(8))

        def counts():
            return int.from_bytes(counter.read_bytes(), sys.byteorder), len(monitor.files("fd/*"))

        with Monitor(hwtop(view, "-d", "0.02", "--set", "demo.phase=streaming"),
                     {"LD_PRELOAD": harness.shim("cost_allocations"),
                      "ALLOCATIONS_FILE": counter}) as monitor:
            watch([monitor], 1)
            before = counts()
            watch([monitor], 5)
            row(f"hwtop {view}", *(f"{now - then:+}" for now, then in zip(counts(), before)))


def spin(cpu, seconds):
    """Rounds of arithmetic in this time, and the percentage of it spent off the core."""
    os.sched_setaffinity(0, {cpu})
    deadline, cpu_s, rounds = time.monotonic() + seconds, time.process_time(), 0
    while time.monotonic() < deadline:
        sum(range(2000))
        rounds += 1
    return rounds, 100 * (1 - (time.process_time() - cpu_s) / seconds)


def work_beside(command, cpu):
    with Monitor(command, cpu=None if command[0] == harness.HWTOP else cpu) as monitor:
        watch([monitor], 0.5)
        with concurrent.futures.ProcessPoolExecutor(1) as pool:
            work = pool.submit(spin, cpu, 4)
            watch([monitor], 4)
            return work.result()


def neighbour():
    """Turns are taken, so that drift hits all alike. `sleep` is the control."""
    cpu = max(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    commands = {"sleep": ["sleep", "60"], **INSTALLED,
                "hwtop overview": hwtop("overview", "--set", f"general.cpu={cpu}")}
    heading("A compute loop on the same core", "time lost %", "work done %", "spread %")
    with padded():
        turns = [[work_beside(command, cpu) for command in commands.values()] for _ in range(5)]
    control = statistics.median(turn[0][0] for turn in turns)
    for name, trials in zip(commands, zip(*turns)):
        work = [100 * rounds / control for rounds, _ in trials]
        row(name, statistics.median(lost for _, lost in trials), statistics.median(work),
            max(work) - min(work))


def hide_other_processes():
    """Starts again in a PID namespace, where allowed. The shell is there to reap orphans."""
    is_inside = process_count() <= 2
    if not is_inside and can_unshare():
        sys.exit(subprocess.call([*UNSHARE, "sh", "-c", '"$@"; exit', "sh", sys.executable,
                                  *sys.argv]))


def main():
    hide_other_processes()
    for name in PEERS.keys() - INSTALLED.keys():
        print(f"{name} is not installed, and is left out")
    run_parts(alone, sent, keys, aged, link, batch, steady, neighbour)


if __name__ == "__main__":
    main()
