"""What a refresh costs beside an earlier build, which HWTOP_EARLIER names.

Name views of the demo on the command line to measure only those. `real` is the overview of this
machine, and `real:N` the same beside a job of N busy processes."""
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import time

import harness
from bench_job import running
from cost_monitor import ALL_PHASES_S, VIEWS, Monitor, heading, hwtop, refresh_ms, row, watch

REAL = ("real", "real:2", "real:16")
COPIES = 4  # where its pages happen to lie changes one copy's time by 2%


def options(view):
    return [] if view.startswith("real") else hwtop(view)[1:]


@contextlib.contextmanager
def busy_job(processes):
    """A process's first thread only waits, so one that is busy has two."""
    with running("spin", processes, 2):
        samples = subprocess.check_output([harness.HWTOP, "-n", "3", "-t", "job_process", "-o",
                                           "json"], env=harness.environment())
        seen = len(json.loads(samples.splitlines()[-1])["tables"]["job_process"])
        if seen < processes:
            raise SystemExit(f"hwtop finds {seen} of the job's {processes} processes")
        yield


def job_for(view):
    _, _, processes = view.partition(":")
    return busy_job(int(processes)) if processes else contextlib.nullcontext()


def has_view(program, view):
    return not subprocess.run([program, *options(view), "-n", "1"], capture_output=True,
                              env=harness.environment(), check=False).returncode


def compare(view, programs):
    """Each copy has a file and a part of the second to itself, so that none warms another's."""
    with contextlib.ExitStack() as stack:
        monitors = []
        for number, program in enumerate(programs * COPIES):
            copy = shutil.copy(program, harness.scratch() / f"hwtop{number}")
            monitors.append(stack.enter_context(Monitor([copy, *options(view)])))
            time.sleep(1 / (2 * COPIES))
        watch(monitors, 2)
        before = [monitor.received for monitor in monitors]
        times_ms = refresh_ms(monitors, ALL_PHASES_S)
    earlier_ms, now_ms = (statistics.mean(times_ms[side::2]) for side in (0, 1))
    sent = [(monitors[side].received - before[side]) // ALL_PHASES_S for side in (0, 1)]
    row(view, earlier_ms, now_ms, now_ms / earlier_ms, *sent)


def main():
    earlier = os.environ.get("HWTOP_EARLIER")
    if earlier is None:
        print("the comparison with an earlier build is left out: HWTOP_EARLIER names none")
        return
    heading("A refresh beside an earlier build's", "its CPU ms", "CPU ms", "x earlier",
            "its bytes", "bytes")
    for view in sys.argv[1:] or (*VIEWS, *REAL):
        if has_view(earlier, view):
            with job_for(view):
                compare(view, [earlier, harness.HWTOP])


if __name__ == "__main__":
    main()
