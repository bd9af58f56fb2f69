"""test/tidy.sh may spare clang-tidy only an input that it has passed before."""
import os
import shutil
import subprocess
import unittest

import harness

DIVIDES = "clang-analyzer-core.DivideZero"


@unittest.skipUnless(shutil.which("clang-tidy"), "clang-tidy is not installed")
class Remembering(unittest.TestCase):
    def setUp(self):
        self.folder = harness.scratch()
        self.program = self.put("clang-tidy",
                                f'#!/bin/sh\necho ran\nexec {shutil.which("clang-tidy")} "$@"\n')
        self.program.chmod(0o755)
        self.choose(DIVIDES)
        self.put("parts.h", "#ifndef PARTS\n#define PARTS 2\n#endif\n")
        self.put("share.c", "#include <parts.h>\nint share(int n) { return n / PARTS; }\n")
        self.assertEqual(self.tidy(), "passed")

    def put(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def choose(self, checks):
        self.put(".clang-tidy", f"Checks: '-*,{checks}'\nWarningsAsErrors: '*'\n")

    def tidy(self, *flags):
        done = subprocess.run(
            [harness.ROOT / "test/tidy.sh", "share.c", "-isystem", ".", *flags], cwd=self.folder,
            env={"PATH": f"{self.folder}:{os.environ['PATH']}", "XDG_CACHE_HOME": self.folder},
            capture_output=True, text=True, check=False)
        return "failed" if done.returncode else "passed" if "ran" in done.stdout else "spared"

    def test_the_same_input_is_spared_until_the_program_changes(self):
        self.assertEqual(self.tidy(), "spared")
        os.utime(self.program, (0, 0))
        self.assertEqual(self.tidy(), "passed")

    def test_a_fault_in_a_system_header_fails_every_time(self):
        self.put("parts.h", "#define PARTS 0\n")
        self.assertEqual([self.tidy(), self.tidy()], ["failed", "failed"])

    def test_other_flags_checks_or_code_are_another_input(self):
        self.assertEqual(self.tidy("-DPARTS=0"), "failed")
        self.choose("bugprone-*")
        self.assertEqual(self.tidy(), "passed")
        self.choose(DIVIDES)
        self.put("share.c", "int share(int n) { return n / 0; }\n")
        self.assertEqual(self.tidy(), "failed")
