"""Real shared objects that misbehave, loaded by the real program."""
import ctypes
import json
import subprocess
import unittest

import harness
import terminal

# Ids that no real GPU on this machine could answer for.
ROCM_SMI, AMD_SMI, ROGUE = 50011, 50012, 50013
COMMON = ("--set", "gpu.nvml=no", "--set", "gpu.plugin_gpus=1", "-w", "gpu_field:500??")


def plugins(*names):
    return [word for name in names for word in ("--set", f"gpu.plugin={harness.shim(name)}")]


def field(sample, number):
    found = [row for row in sample["tables"]["gpu_field"] if row["field_id"] == number]
    return found[0] if found else {"value": None}


def source(sample, name):
    return next(row for row in sample["tables"]["source"] if name in row["id"])


class Clash(unittest.TestCase):
    def test_the_two_do_clash_in_one_process(self):
        first, second = (ctypes.CDLL(harness.shim(name), mode=ctypes.RTLD_LOCAL)
                         for name in ("vendor_rocm_smi", "vendor_amd_smi"))
        self.assertEqual((first.smi_index(), second.smi_index()), (68, 68))

    def test_each_gives_its_own_value(self):
        for names in ("vendor_rocm_smi", "vendor_amd_smi"), ("vendor_amd_smi", "vendor_rocm_smi"):
            sample = harness.samples(*COMMON, *plugins(*names))[0]
            self.assertEqual(field(sample, ROCM_SMI)["value"], 68)
            self.assertEqual(field(sample, AMD_SMI)["value"], 75)
            self.assertEqual(field(sample, AMD_SMI)["gpu"], field(sample, ROCM_SMI)["gpu"])


class Rogue(unittest.TestCase):
    arguments = (*COMMON, *plugins("vendor_rogue", "vendor_rocm_smi"))

    def run_beside(self, mode, count=3):
        """Every sample must come, and hold the good plugin's value."""
        samples = harness.samples(*self.arguments, env={"VENDOR_ROGUE": mode}, count=count)
        self.assertEqual([field(sample, ROCM_SMI)["value"] for sample in samples], [68] * count)
        return samples

    def assert_costs_only_itself(self, mode, states, words):
        samples = self.run_beside(mode)
        for sample in samples:
            self.assertIsNone(field(sample, ROGUE)["value"])
            self.assertIn(source(sample, "rogue")["state"], states)
        self.assertRegex(source(samples[0], "rogue")["reason"], words)
        return samples

    def test_it_works_when_it_behaves(self):
        self.assertEqual(field(self.run_beside("none", count=1)[0], ROGUE)["value"], 55)

    def test_hanging(self):
        for mode in "hang", "hang-loading":
            with self.subTest(mode):
                samples = self.assert_costs_only_itself(mode, ("stale", "failed"), ".")
                # Waiting for it would stretch every interval; a busy machine stretches some.
                self.assertLess(min(sample["interval_s"] for sample in samples), 0.45)

    def test_hanging_as_it_is_unloaded(self):
        self.assertEqual(field(self.run_beside("hang-unloading", 1)[0], ROGUE)["value"], 55)

    def test_aborting_in_a_constructor(self):
        """rdc 4: the RAS plugin took its host down with it."""
        self.assert_costs_only_itself("abort-loading", ("failed",), "(?i)abort|ABRT")

    def test_crashing(self):
        self.assert_costs_only_itself("crash", ("failed",), "(?i)segmentation|SEGV|status")

    def test_the_sample_in_which_it_crashes_says_how(self):
        rows = [source(sample, "rogue") for sample in self.run_beside("crash-slowly")]
        failed = [row["reason"] for row in rows if row["state"] == "failed"]
        self.assertRegex(failed[0], "(?i)segmentation|SEGV|status")

    def test_exiting(self):
        self.assert_costs_only_itself("exit", ("failed",), "exit|ended")

    def test_too_many_values(self):
        for mode in "flood", "overcount":
            with self.subTest(mode):
                self.assert_costs_only_itself(mode, ("failed",), "too many values")

    def test_a_string_without_an_end(self):
        row = field(self.run_beside("endless-text", count=1)[0], ROGUE)
        self.assertEqual(row["missing"]["value"], "text without an end")

    def test_printing_goes_to_events_as_text(self):
        result = harness.run("-b", "-o", "json", "-n", 2, "-d", 0.3, *self.arguments,
                             env={"VENDOR_ROGUE": "print"})
        samples = [json.loads(line) for line in result.stdout.splitlines()]
        texts = " ".join(row["text"] for sample in samples for row in sample["tables"]["event"])
        self.assertIn("rogue says hello", texts)
        self.assertIn("rogue complains", texts)
        self.assertNotIn("\x1b", result.stdout)
        self.assertEqual(result.stderr, "")
        self.assertEqual(field(samples[-1], ROGUE)["value"], 55)

    def test_printing_never_reaches_the_terminal(self):
        with terminal.Terminal("-v", "events", *self.arguments, size=(160, 24),
                               env={"VENDOR_ROGUE": "print"}) as screen:
            screen.wait_for("rogue says hello")
            self.assertNotIn(b"\x1b[2Jrogue", screen.raw)

    def assert_quits(self, screen):
        workers = harness.children_of(screen.process.pid).values()
        screen.send("q")
        self.assertEqual(screen.wait_for_exit(), 0)
        harness.wait_until(lambda: not any(map(harness.is_alive, workers)), "the workers to end")

    def test_q_quits_while_it_hangs(self):
        for mode in "hang", "hang-loading", "hang-unloading":
            with self.subTest(mode), terminal.Terminal("-v", "watches", *self.arguments,
                                                       env={"VENDOR_ROGUE": mode}) as screen:
                screen.wait_for(r"\s68(\.0+)?\s")
                self.assert_quits(screen)

    def test_a_stuck_nvidia_driver_leaves_the_screen_alive(self):
        """btop 1084: a blank screen that ignored the keyboard."""
        library = f"gpu.nvml_library={harness.shim('vendor_nvml')}"
        with terminal.Terminal("--set", library, env={"VENDOR_NVML": "hang"}) as screen:
            screen.wait_for("Overview")
            harness.wait_until(lambda: "hwtop:nvml" in harness.children_of(screen.process.pid))
            self.assert_quits(screen)

    def test_a_missing_file_is_named(self):
        sample = harness.samples(*COMMON, "--set", "gpu.plugin=/nonexistent/libgone.so")[0]
        self.assertEqual(source(sample, "gone")["state"], "failed")
        self.assertIn("/nonexistent/libgone.so", source(sample, "gone")["reason"])


class Example(unittest.TestCase):
    def test_it_builds_and_runs_as_the_docs_say(self):
        directory = harness.scratch()
        subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o",
                        directory / "libexample.so", harness.ROOT / "plugin/example.c"],
                       check=True)
        sample = harness.samples(*COMMON, "--set", "gpu.plugin=libexample.so", cwd=directory)[0]
        self.assertEqual(field(sample, 50002)["value"], "tray 1, bay 1")
        self.assertEqual(field(sample, 50001)["name"], "FIELD_50001")
        self.assertGreaterEqual(field(sample, 50001)["value"], 0)


if __name__ == "__main__":
    unittest.main()
