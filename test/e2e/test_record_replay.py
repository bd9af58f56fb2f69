"""hwtop record and replay, as a user runs them."""
import json
import os
import re
import resource
import signal
import struct
import subprocess
import unittest
import zlib

import harness

HEADER = struct.Struct("<4sBBIIIII")
KEPT = harness.ROOT / "test" / "recordings" / "demo-v1.hwtop"


def frames(data):
    """Splits a recording as src/record/format.md says, with zlib's checksum."""
    while data:
        magic, version, _, _, _, length, payload_crc, header_crc = HEADER.unpack_from(data)
        end = HEADER.size + length
        assert (magic, version) == (b"\x89hwt", 1)
        assert header_crc == zlib.crc32(data[:HEADER.size - 4])
        assert payload_crc == zlib.crc32(data[HEADER.size:end])
        yield data[:end]
        data = data[end:]


def resealed(frame, version=1, change=lambda payload: payload):
    magic, _, flags, tick, findings, *_ = HEADER.unpack_from(frame)
    payload = change(frame[HEADER.size:])
    head = HEADER.pack(magic, version, flags, tick, findings, len(payload), zlib.crc32(payload), 0)
    return head[:-4] + struct.pack("<I", zlib.crc32(head[:-4])) + payload


def replay(path, *arguments, **options):
    return harness.run("replay", path, "-o", "json", *arguments, **options)


def start(*arguments, stdout=subprocess.PIPE, **options):
    return subprocess.Popen([harness.HWTOP, "record", "--demo", *map(str, arguments)],
                            env=harness.environment(), stdin=subprocess.DEVNULL,
                            stdout=stdout, stderr=subprocess.PIPE, text=True, **options)


class Case(unittest.TestCase):
    def setUp(self):
        self.directory = harness.scratch()
        self.path = self.directory / "run.hwtop"

    def record(self, *arguments, **options):
        return harness.run("record", "--demo", "-d", 0.05, self.path, *arguments, **options)

    def assert_same_lines(self, replayed, live):
        self.assertEqual(len(replayed), len(live))
        for one, other in zip(replayed, live):
            self.assertEqual(json.loads(one), json.loads(other))
        self.assertTrue(replayed == live)


class SameAsLive(Case):
    def test_every_phase_with_watches_and_thresholds(self):
        live = self.record("-n", 70, "-o", "json", "--set", "demo.phase_length=0.5s",
                           "--set", "findings.raise_after=0.1s", "--set", "cha.remote_pct=20",
                           "-w", "socket:* latency_ns > 120", "-w", "mmr:AR_RTR_0_0_*STALL*",
                           "-w", "gpu_field:500").stdout
        self.assertIn('"finding":[{', live)
        self.assert_same_lines(replay(self.path).stdout.splitlines(), live.splitlines())

    def test_every_register_as_csv(self):
        live = self.record("-n", 2, "-t", "mmr", "-o", "csv").stdout
        again = harness.run("replay", self.path, "-t", "mmr", "-o", "csv")
        self.assertGreater(live.count("\n"), 2686)
        self.assertTrue(again.stdout == live)
        self.assertEqual(again.stderr, "")

    def test_this_machine(self):
        live = harness.run("record", self.path, "-d", 0.1, "-n", 3, "-o", "json").stdout
        self.assert_same_lines(replay(self.path).stdout.splitlines(), live.splitlines())

    def test_a_worker_that_dies_and_returns(self):
        with start(self.path, "-d", 0.05, "-o", "json", "-t", "source,tile,event") as process:
            live = [process.stdout.readline()]
            os.kill(harness.children_of(process.pid)["hwtop:aries"], signal.SIGKILL)
            for wanted in (False, True):
                while (harness.rows(json.loads(live[-1]), "source")["aries"]["state"] ==
                       "ok") != wanted:
                    live.append(process.stdout.readline())
            live += [process.stdout.readline() for _ in range(3)]
            process.terminate()
            process.communicate()
        again = replay(self.path, "-t", "source,tile,event").stdout.splitlines(keepends=True)
        self.assert_same_lines(again[:len(live)], live)

    def test_set_outranks_the_recording(self):
        self.record("-n", 8, "--set", "demo.phase=remote-memory",
                    "--set", "findings.raise_after=1h")
        self.assertNotIn('"finding":[{', replay(self.path).stdout)
        self.assertIn('"finding":[{', replay(self.path, "--set", "findings.raise_after=0").stdout)

    def test_a_table_that_was_left_out(self):
        self.record("-n", 1)
        self.assertIn("recorded without -t mmr", replay(self.path, "-t", "mmr").stderr)

    def test_a_pipe_plays_as_it_arrives(self):
        with start("-", "-d", 0.05) as source:
            played = subprocess.run([harness.HWTOP, "replay", "-", "-o", "json", "-n", "3"],
                                    env=harness.environment(), stdin=source.stdout, check=True,
                                    capture_output=True, timeout=harness.PATIENCE_S)
            source.stdout.close()
            self.assertEqual(source.wait(harness.PATIENCE_S), 0)
        self.assertEqual(played.stdout.count(b'"simulated":true'), 3)


class Files(Case):
    def test_names(self):
        harness.run("record", "--demo", "-n", 1, "-d", 0.05, "--set", "demo.host=n7",
                    self.directory / "%h-%j-100%%")
        self.assertEqual(os.listdir(self.directory), ["n7-88123-100%"])
        self.assertIn("followed by", harness.run("record", "a%x", status=2).stderr)

    def test_no_overwriting_unasked(self):
        self.path.write_text("precious")
        ran = self.directory / "ran"
        self.assertIn("exists", self.record("--", "touch", ran, status=1).stderr)
        self.assertEqual((self.path.read_text(), ran.exists()), ("precious", False))
        self.record("-n", 1, "--force")
        self.assertEqual(len(list(frames(self.path.read_bytes()))), 2)

    def test_no_paths_are_recorded(self):
        self.record("-n", 1, "--allow-writes", "--set", f"writes.log={self.directory}/secret",
                    "--set", "cha.remote_pct=33")
        data = self.path.read_bytes()
        self.assertIn(b"cha.remote_pct\x0033\x00", data)
        self.assertNotIn(b"writes.", data)

    def test_sigkill_loses_nothing_that_was_sampled(self):
        with start(self.path, "-d", 0.05, "-o", "json", "-t", "socket") as process:
            live = [process.stdout.readline() for _ in range(5)]
            writer = harness.children_of(process.pid)["hwtop:record"]
            process.kill()
        harness.wait_until(lambda: not harness.is_alive(writer), "the writer's end")
        again = replay(self.path, "-t", "socket").stdout.splitlines(keepends=True)
        self.assertEqual(again[:5], live)

    def test_a_full_disk(self):
        arguments = ("record", "--demo", "-d", 0.05, "--force", "/dev/full")
        self.assertIn("No space left", harness.run(*arguments, status=1).stderr)

    def test_a_quota_leaves_the_command_alone(self):
        result = self.record("--", "sh", "-c", "sleep 0.5; echo survived", preexec_fn=lambda:
                             resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertEqual(result.stdout, "survived\n")
        self.assertIn("File too large", result.stderr)

    def test_a_stalled_file_stops_no_sampling(self):
        os.mkfifo(self.path)
        with start(self.path, "--force", "-d", 0.05, "-n", 5, "-o", "json", "-t", "socket") as run:
            live = [run.stdout.readline() for _ in range(5)]
            data = self.path.read_bytes()
            self.assertEqual(run.wait(harness.PATIENCE_S), 0)
        self.assertTrue(all(live))
        self.assertEqual(len(list(frames(data))), 6)


class Stall(Case):
    """Long watches make key frames of a megabyte, which soon fill the queue."""

    def setUp(self):
        super().setUp()
        os.mkfifo(self.path)
        self.config = self.directory / "bulky.ini"
        self.config.write_text("[watches]\n" +
                               "".join(f"watch = area:{n:0250}\n" for n in range(4000)))

    def test_samples_are_dropped_with_a_message_and_none_besides(self):
        printed = self.directory / "printed.json"
        with printed.open("w") as out, start(self.path, "--force", "-d", 0.01, "-n", 5000, "-t",
                                             "area", "-o", "json", "-c", self.config,
                                             stdout=out) as process:
            self.addCleanup(process.kill)
            self.assertIn(f"writing {self.path} has stalled; samples are dropped",
                          next(line for line in process.stderr if "watch" not in line))
            with self.path.open("rb") as pipe:
                data = pipe.read(12 << 20)
                process.terminate()
                data += pipe.read()
            dropped = int(re.search(r"(\d+) samples were dropped", process.stderr.read())[1])
        queued = 0
        for tick, frame in enumerate(frames(data)):
            if HEADER.unpack_from(frame)[3] != tick:
                break
            queued += len(frame)
        self.assertIn(queued >> 20, (8, 9))
        ticks = [HEADER.unpack_from(frame)[3] for frame in frames(data)]
        # The first tick has no rates, and so no line.
        self.assertEqual(len(ticks) + dropped, len(printed.read_text().splitlines()) + 1)
        # Those dropped after the last frame leave no gap.
        self.assertIn(f" {ticks[-1] + 1 - len(ticks)} samples are damaged or missing",
                      replay("-", "-t", "area", input=data, text=False).stderr.decode())


class Command(Case):
    def test_streams_and_status(self):
        result = self.record("--", "sh", "-c", "cat; echo oops >&2; exit 7", input="in\n", status=7)
        self.assertEqual(result.stdout, "in\n")
        self.assertRegex(result.stderr, r"^oops\nhwtop: recorded \d+ SIMULATED sample")

    def test_a_short_command_still_gets_a_sample(self):
        harness.run("record", "--demo", "-d", 3600, self.path, "--", "true")
        self.assertEqual(len(replay(self.path).stdout.splitlines()), 1)

    def test_a_command_that_cannot_run(self):
        self.assertIn("cannot run", self.record("--", self.directory / "no", status=127).stderr)

    def test_it_inherits_nothing_from_hwtop(self):
        probe = ["sh", "-c", "grep -E 'Sig(Blk|Ign)|Cpus_allowed:' /proc/self/status; "
                 "ls /proc/self/fd; env | sort"]
        alone = subprocess.run(probe, env=harness.environment(), capture_output=True, text=True,
                               check=True)
        cpu = min(os.sched_getaffinity(0))
        self.assertEqual(self.record("--set", f"general.cpu={cpu}", "--", *probe).stdout,
                         alone.stdout)

    def test_signals_reach_it(self):
        script = "trap 'echo got' USR1; echo up; while :; do sleep 0.05; done"
        with start(self.path, "--", "sh", "-c", script) as process:
            self.assertEqual(process.stdout.readline(), "up\n")
            process.send_signal(signal.SIGUSR1)
            self.assertEqual(process.stdout.readline(), "got\n")
            process.terminate()
            self.assertEqual(process.wait(harness.PATIENCE_S), -signal.SIGTERM)
        self.assertTrue(replay(self.path).stdout)


class Damage(Case):
    @classmethod
    def setUpClass(cls):
        path = harness.scratch() / "whole"
        cls.live = harness.run("record", "--demo", path, "-d", 0.02, "-n", 70, "-o", "json",
                               "-t", "socket,event").stdout.splitlines()
        cls.frames = list(frames(path.read_bytes()))

    def play(self, *pieces, **options):
        self.path.write_bytes(b"".join(pieces))
        return replay(self.path, "-t", "socket,event", **options)

    def test_a_cut_file_plays_up_to_the_cut(self):
        for kept in (1, HEADER.size, -1):
            result = self.play(*self.frames[:10], self.frames[10][:kept])
            self.assertEqual(result.stdout.splitlines(), self.live[:9])
            self.assertIn("cut off", result.stderr)

    def test_it_resumes_and_shows_the_gap(self):
        for at in (0, 15, HEADER.size + 40):
            spoilt = bytearray(self.frames[5])
            spoilt[at] ^= 0x10
            result = self.play(*self.frames[:5], spoilt, *self.frames[6:])
            played = [json.loads(line) for line in result.stdout.splitlines()]
            expected = [json.loads(line) for line in self.live[:4] + self.live[60:]]
            self.assertEqual([one["time"] for one in played], [one["time"] for one in expected])
            self.assertEqual(played[-1]["tables"]["socket"], expected[-1]["tables"]["socket"])
            self.assertIn("gap in the recording: 55 samples", str(played[4]["tables"]["event"]))
            self.assertIn("55 samples", result.stderr)

    def test_what_is_no_recording(self):
        self.assertIn("is empty", self.play(status=1).stderr)
        self.assertIn("no hwtop recording", self.play(b"hello\n" * 99, status=1).stderr)
        self.assertIn("no hwtop recording", replay("-", input="hello", status=1).stderr)
        self.assertIn("no hwtop recording", replay("/dev/zero", status=1).stderr)
        self.assertIn("No such file", replay(self.directory / "no", status=1).stderr)
        self.assertIn("version 2", self.play(resealed(self.frames[0], 2), status=1).stderr)


class FirstVersion(unittest.TestCase):
    """The kept recording is never made again: every release must read these numbers from it."""

    def test_it_plays(self):
        played = [json.loads(line) for line in replay(KEPT).stdout.splitlines()]
        expected = json.loads(KEPT.with_suffix(".json").read_text())
        self.assertEqual(len(played), expected["samples"])
        self.assertEqual(played[-1]["time"], expected["time"])
        for table, rows in expected["tables"].items():
            for row in rows:
                found = harness.rows(played[-1], table)[row["id"]]
                for key, value in row.items():
                    self.assertAlmostEqual(found[key], value, msg=f"{table} {row['id']} {key}",
                                           delta=value * 1e-6 if isinstance(value, float) else 0)

    def test_it_is_reported(self):
        self.assertIn("warning, memory", harness.run("report", KEPT).stdout)
