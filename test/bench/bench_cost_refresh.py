"""The CPU time of a refresh beside htop's. docs/performance.md has the method.

Name views or peers on the command line to measure only those."""
import sys

from cost_monitor import (EVERYONE, HEAVY, INSTALLED, PEERS, SLEEPERS, UNSHARE, Monitor,
                          can_unshare, heading, process_count, refresh_ms, row, start, watch)

REFRESHES = 30
HTOP_SETTLES_S = 15  # at first it takes little more than half of what it does from then on


def among_sleepers(command):
    """A peer that sees these and no others, since each process adds to its work."""
    script = f'for _ in $(seq {SLEEPERS}); do sleep 3600 & done; exec "$@"'
    return [*UNSHARE, "sh", "-c", script, "sh", *command]


def beside(name, command, peer):
    """Its time and the peer's, in the same seconds."""
    watch([peer], 0.3)
    with start(name, among_sleepers(command) if name in PEERS else command) as monitor:
        watch([monitor, peer], 2)
        own_ms, peer_ms = refresh_ms([monitor, peer], REFRESHES)
    row(name, own_ms, peer_ms, own_ms / peer_ms)


def main():
    """One at a time, since copies would keep each other's code in the caches."""
    if "htop" not in INSTALLED or not can_unshare():
        print("the cost of a refresh is left out: it needs htop and PID namespaces")
        return
    chosen = {name: command for name, command in (EVERYONE | HEAVY).items()
              if name != "htop" and (len(sys.argv) == 1 or name.split()[-1] in sys.argv)}
    columns = ("CPU ms", "htop's ms", "x htop")
    heading(f"A refresh, beside htop among {SLEEPERS} sleeping processes", *columns)
    with Monitor(among_sleepers(PEERS["htop"])) as htop:
        watch([htop], HTOP_SETTLES_S)
        for name, command in chosen.items():
            beside(name, command, htop)
    heading(f"The same on this machine as it is, with {process_count()} processes", *columns)
    with Monitor(PEERS["htop"]) as htop:
        watch([htop], HTOP_SETTLES_S)
        for name in sorted(chosen.keys() & {"hwtop overview", "hwtop cha"}):
            beside(name, chosen[name], htop)


if __name__ == "__main__":
    main()
