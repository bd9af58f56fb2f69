"""A command that hwtop wraps must not notice it; and following real processes."""
import json
import os
import pathlib
import select
import signal
import subprocess
import sys
import unittest

import harness

# Tells of each signal by its number, until it is sent a line. Python would put off a handler
# whose signal came just before a blocking call, so the numbers come through its wake-up pipe.
LISTENER = """
import os, select, signal, sys
heard, wake_up = os.pipe2(os.O_NONBLOCK)
signal.set_wakeup_fd(wake_up)
for number in map(int, sys.argv[1:]):
    signal.signal(number, lambda *_: None)
os.write(1, b"%d\\n" % os.getpid())
while 0 not in select.select([0, heard], [], [])[0]:
    os.write(1, b"%d\\n" % os.read(heard, 1)[0])
sys.exit(7)
"""
MARK = signal.SIGRTMAX


class Case(unittest.TestCase):
    def setUp(self):
        self.directory = harness.scratch()
        self.path = self.directory / "run.hwtop"

    def start(self, *command):
        process = subprocess.Popen([str(word) for word in command], env=harness.environment(),
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.DEVNULL, text=True, start_new_session=True)
        self.addCleanup(process.communicate)
        self.addCleanup(self.end_group, process.pid)
        return process

    @staticmethod
    def end_group(pid):
        try:
            os.killpg(pid, signal.SIGKILL)
        except ProcessLookupError:
            pass

    def record(self, *command, **options):
        return harness.run("record", self.path, "--force", "--", *command, **options)


class Signals(Case):
    def listen(self, *numbers, prefix=()):
        self.hwtop = self.start(harness.HWTOP, "record", self.path, "--", *prefix, sys.executable,
                                "-c", LISTENER, *map(int, (MARK, *numbers)))
        self.job = self.next_number()

    def next_number(self):
        is_ready = select.select([self.hwtop.stdout], [], [], harness.PATIENCE_S)[0]
        self.assertTrue(is_ready, "the command heard nothing")
        return int(self.hwtop.stdout.readline())

    def hears_only(self, number):
        """hwtop passes signals on in order, so a second copy would come before the mark."""
        self.assertEqual(self.next_number(), number)
        self.hwtop.send_signal(MARK)
        self.assertEqual(self.next_number(), MARK)

    def test_each_arrives_once_from_the_group_or_from_hwtop_alone(self):
        numbers = (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGXCPU, signal.SIGABRT,
                   signal.SIGRTMIN + 1)
        self.listen(*numbers)
        for number in numbers:
            for send in (os.killpg, os.kill):
                send(self.hwtop.pid, number)
                self.hears_only(number)
        print(file=self.hwtop.stdin, flush=True)
        self.assertEqual(self.hwtop.wait(harness.PATIENCE_S), 7)
        self.assertNotIn("cut off", harness.run("replay", self.path, "-b").stderr)

    def test_once_too_when_every_process_gets_its_own_as_in_a_cgroup(self):
        self.listen(signal.SIGTERM)
        for pid in (self.job, *harness.children_of(self.hwtop.pid).values(), self.hwtop.pid):
            os.kill(pid, signal.SIGTERM)
        self.hears_only(signal.SIGTERM)

    def test_once_too_when_pkill_finds_hwtop_or_the_command_by_its_line(self):
        self.listen(signal.SIGTERM)
        family = (self.job, harness.children_of(self.hwtop.pid)["job-keeper"], self.hwtop.pid)
        for pattern in b"hwtop", b"set_wakeup_fd":
            for pid in family:
                if pattern in pathlib.Path(f"/proc/{pid}/cmdline").read_bytes():
                    os.kill(pid, signal.SIGTERM)
            self.hears_only(signal.SIGTERM)

    def test_a_command_that_has_left_the_group_still_hears(self):
        self.listen(signal.SIGTERM, prefix=["setsid"])
        self.addCleanup(self.end_group, self.job)
        os.killpg(self.hwtop.pid, signal.SIGTERM)
        self.hears_only(signal.SIGTERM)

    def test_hwtop_ends_as_the_command_did(self):
        for number in (signal.SIGINT, signal.SIGKILL, signal.SIGSEGV, signal.SIGRTMIN):
            self.record("sh", "-c", f"ulimit -c 0; kill -{int(number)} $$", status=-number)
        self.record("sh", "-c", "exit 130", status=130)

    def test_an_interrupt_stops_a_shells_loop(self):
        loop = 'for i in 1 2; do "$0" record --force "$1" -- sh -c "echo $i; exec sleep 60"; done'
        shell = self.start("bash", "-c", loop, harness.HWTOP, self.path)
        self.assertEqual(shell.stdout.readline(), "1\n")
        os.killpg(shell.pid, signal.SIGINT)
        self.assertEqual(shell.stdout.readline(), "")
        self.assertEqual(shell.wait(harness.PATIENCE_S), -signal.SIGINT)


class Slips(Case):
    def test_a_command_that_cannot_run_leaves_no_file(self):
        script = self.directory / "script"
        script.write_text("#!/no/such/shell\n")
        for command, mode, status in (("./typo", 0, 127), ("no-such-program", 0, 127),
                                      (script, 0o644, 126), (script, 0o755, 127),
                                      (self.directory, 0, 126)):
            script.chmod(mode)
            self.assertIn("cannot run", self.record(command, status=status).stderr)
            self.assertFalse(self.path.exists())

    def test_a_typo_spares_the_file_that_it_was_to_replace(self):
        self.path.write_text("old")
        script = self.directory / "script"
        script.write_text("#!/no/such/shell\n")
        script.chmod(0o755)
        for command, status in (("./typo", 127), (script, 127), (self.directory, 126)):
            self.record(command, status=status)
            self.assertEqual(self.path.read_text(), "old")

    def test_nothing_stays_of_a_longer_file_that_is_replaced(self):
        self.path.write_text("old" * 1000000)
        self.record("true")
        self.assertNotIn(b"oldold", self.path.read_bytes())

    def test_a_pid_that_does_not_exist_is_an_error(self):
        pid = 2**22 + 1
        for words, status in ((["-b"], 1), (["check"], 3), (["record", self.path], 1)):
            self.assertIn(f"there is no process {pid}",
                          harness.run(*words, "-p", pid, status=status).stderr)
        self.assertIn("give one", harness.run("-p", 1, "--job", 5, status=2).stderr)

    def test_check_says_that_a_named_job_is_not_found(self):
        check = ("check", "--demo", "-d", 0.05, "--set", "findings.raise_after=0", "--job")
        healthy, troubled = ("--set", "demo.phase=streaming"), ("--set", "demo.phase=link-down")
        self.assertRegex(harness.run(*check, 99999, *healthy, status=3).stdout,
                         r"\AUNKNOWN job 99999 is not found: .*\n\Z")
        self.assertRegex(harness.run(*check, 99999, *troubled, status=1).stdout,
                         r"\AWARNING pcie: .*\nUNKNOWN job 99999 is not found")
        self.assertIn("not found", harness.run(*check, 99999, "-o", "json", status=3).stderr)
        self.assertIn("storage", harness.run(*check, 88123, *healthy).stdout)
        self.assertNotIn("storage", harness.run(*check[:-1], *healthy).stdout)


class Following(Case):
    def commands(self, sample):
        return sorted(row["command"] for row in sample["tables"]["job_process"])

    def test_a_commands_orphans_are_the_job_and_hwtop_is_not(self):
        job = self.start(harness.HWTOP, "record", self.path, "-o", "json", "-t", "job_process",
                         "-d", 0.05, "--", "sh", "-c", "(sleep 60 &); exec cat")
        harness.wait_until(
            lambda: self.commands(json.loads(job.stdout.readline())) == ["cat", "sleep"])

    def test_a_tree_is_followed_whatever_its_names(self):
        odd = self.directory / "a) R 1 (\nb"
        odd.symlink_to("/bin/sleep")
        root = self.start("sh", "-c", '"$0" 60 & wait', odd)
        harness.wait_until(lambda: odd.name in harness.children_of(root.pid))
        sample = harness.samples("--pid", root.pid, "-t", "job,job_process")[0]
        self.assertEqual(self.commands(sample), [odd.name, "sh"])
        self.assertEqual(harness.rows(sample, "job")[f"pid{root.pid}"]["cpus"],
                         len(os.sched_getaffinity(0)))


if __name__ == "__main__":
    unittest.main()
