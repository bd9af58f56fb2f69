"""The real binary in a pseudo-terminal: keys, mouse, sizes, terminals and ways of ending."""
import os
import random
import re
import signal
import time
import unittest

import harness
import terminal
import usage
from terminal import DOWN, END, ENTER, ESCAPE, HOME, PAGE_DOWN, RIGHT, Terminal

DEMO = ("--demo", "-d", "0.2", "--set", "demo.phase=streaming")
TERMINFO_ROOTS = ("/lib", "/usr/share")
COLOUR = re.compile(rb"\x1b\[(?:\d+;)*[349]\d(?:;\d+)*m")


def selected_id(screen):
    return (screen.selected_line()[2:].split() or [""])[0]


def wait_selected(screen, row):
    screen.wait_until(lambda: selected_id(screen) == row, f"{row} to be selected")


class Keys(unittest.TestCase):
    def test_digits_and_tab_choose_the_view(self):
        with Terminal(*DEMO) as screen:
            screen.wait_for(r"SIMULATED: local streaming[\s\S]*\[1 Overview\]")
            for digit, title in enumerate("CHA Aries GPU PCIe Ports Watches Events".split(), 2):
                screen.send(str(digit))
                screen.wait_for(rf"\[{digit} {title}\]")
            screen.send("\t" * (len(usage.VIEWS) - usage.VIEWS.index("events")))
            screen.wait_for(r"\[1 Overview\]")
            screen.send("q")
            self.assertEqual(screen.wait_for_exit(), 0)

    def test_moving(self):
        with Terminal(*DEMO, "-v", "cha") as screen:
            wait_selected(screen, "s0.0")
            for keys, row in [(DOWN + "jj", "s0.3"), ("k", "s0.2"), (END, "s1.51"), (HOME, "s0.0")]:
                screen.send(keys)
                wait_selected(screen, row)
            last_shown = re.findall(r"^  (s0\.\d+) +\S+ +\S+ +\S+", screen.text(), re.M)[-1]
            screen.send(PAGE_DOWN)
            wait_selected(screen, f"s0.{int(last_shown[3:]) + 1}")

    def test_the_selection_follows_its_row_through_a_sort(self):
        with Terminal("--demo", "-d", "0.2", "-v", "cha", "--set", "demo.phase=hot-cha") as screen:
            wait_selected(screen, "s0.9")
            screen.send(HOME + "jj")
            wait_selected(screen, "s0.2")
            y, line = next(pair for pair in enumerate(screen.lines()) if "OCCUPANCY" in pair[1])
            screen.send(terminal.click(line.index("OCCUPANCY"), y))
            screen.wait_for("OCCUPANCY▼")
            wait_selected(screen, "s0.2")
            screen.send(HOME)
            wait_selected(screen, "s0.9")

    def test_mouse(self):
        with Terminal(*DEMO) as screen:
            screen.wait_for("2 CHA")
            screen.send(terminal.click(screen.lines()[1].index("CHA"), 1))
            screen.wait_for(r"s0\.4 .* ns")
            y = next(y for y, line in enumerate(screen.lines()) if line.startswith("  s0.4 "))
            screen.send(terminal.click(10, y))
            wait_selected(screen, "s0.4")
            screen.send(terminal.click(10, y, button=65))
            wait_selected(screen, "s0.7")

    def test_filter_detail_help_and_back(self):
        with Terminal(*DEMO, "-v", "cha") as screen:
            wait_selected(screen, "s0.0")
            screen.send("/s1.4" + ENTER)
            wait_selected(screen, "s1.4")
            screen.wait_for(" 1/11 ")
            screen.send(ENTER)
            screen.wait_for(r"cha s1\.4[\s\S]*latency_ns +\S+ ns")
            screen.send(ESCAPE)
            screen.wait_for("OCCUPANCY")
            screen.send(ESCAPE)
            screen.wait_for(" 57/104 ")
            screen.send("?")
            screen.wait_for("Table cha")
            screen.send(END)
            screen.wait_for("The row is watched")

    def test_pause_and_delay(self):
        with Terminal(*DEMO) as screen:
            screen.wait_for(r"0\.2s")
            screen.send("+")
            screen.wait_for(r"0\.5s")
            screen.send("--")
            screen.wait_for(r"0\.1s")
            screen.send("2p")
            screen.wait_for(r"PAUSED[\s\S]*OCCUPANCY")
            screen.pump(1)
            before = screen.text()
            screen.pump(0.5)
            self.assertEqual(screen.text(), before)
            screen.send("p")
            screen.wait_gone("PAUSED")

    def test_an_alarm_is_saved_while_the_picture_is_paused(self):
        path = harness.scratch() / "alarm.hwtop"
        with Terminal(*DEMO, "-v", "watches", "--set", f"record.alarm_file={path}",
                      "-w", "socket:s0 latency_ns > 1 for 2s") as screen:
            screen.wait_for("socket:s0")
            screen.send("p")
            screen.wait_for("PAUSED")
            screen.wait_until(path.exists, "the alarm file")
            self.assertIn("PAUSED", screen.text())

    def test_a_pause_holds_the_demos_phase(self):
        with Terminal("--demo", "-d", "0.1", "--set", "demo.phase_length=1s", "-v", "events",
                      "-w", "socket:s0 latency_ns > 1 for 2s", size=(120, 40)) as screen:
            screen.send("p")
            screen.wait_for("local streaming +PAUSED")
            # A baseline takes a new picture.
            screen.wait_until(lambda: screen.send("b") or "latency_ns > 1" in screen.text())
            self.assertRegex(screen.text(), "local streaming +PAUSED")

    def test_the_keypad_in_application_mode(self):
        with Terminal(*DEMO, env={"TERM": "putty-256color"}) as screen:
            screen.wait_for("1 Overview")
            screen.send("\x1bOt")
            screen.wait_for(r"\[4 GPU\]")
            screen.send("/" + "".join(f"\x1bO{key}" for key in "pqrstuvwxyn"))
            screen.wait_for(r"Filter: 0123456789\.")

    def test_a_remapped_key_replaces_the_old_one(self):
        with Terminal(*DEMO, "--set", "keys.quit=x", "--set", "keys.help=q") as screen:
            screen.wait_for("q help  x quit")
            screen.send("q")
            screen.wait_for("Table finding")
            screen.send("x")
            self.assertEqual(screen.wait_for_exit(), 0)

    def test_bad_keys_and_themes_are_refused(self):
        theme = harness.scratch() / "mine.ini"
        theme.write_text("[colours]\ndim = blue\nwarnign = red\n")
        for arguments, message in [
                (("--set", "keys.quit=x", "--set", "keys.help=x"), "both have the key x"),
                (("--set", "keys.quit=Escape!"), "is no key"),
                (("--theme", "lihgt"), "did you mean light"),
                (("--theme", theme), "mine.ini:3: unknown role warnign; did you mean warning")]:
            self.assertIn(message, harness.run(*arguments, "-n", 1, status=2).stderr)


class Header(unittest.TestCase):
    def test_its_own_cost_is_what_the_kernel_counts_for_all_its_processes(self):
        """Beside other tests the cost varies, so each figure is held to its own two seconds."""
        with Terminal("--demo=huge", "-d", 0.1, size=(120, 24)) as screen:
            screen.wait_for(r"self [\d.]+%")
            pids = [screen.process.pid, *harness.children_of(screen.process.pid).values()]

            def next_figure():
                shown = screen.wait_for(r"self ([\d.]+)%")
                screen.wait_gone(re.escape(shown[0]))
                return (float(screen.wait_for(r"self ([\d.]+)%")[1]), time.monotonic(),
                        sum(time.clock_gettime(~pid << 3 | 2) for pid in pids))

            def agrees():
                (_, then_s, then_cpu_s), (pct, now_s, cpu_s) = next_figure(), next_figure()
                return abs(pct / (100 * (cpu_s - then_cpu_s) / (now_s - then_s)) - 1) < 0.1

            screen.wait_until(agrees, "the figure to agree with the process clocks")


class Watches(unittest.TestCase):
    def test_a_watched_register_is_sampled_off_screen(self):
        name = "AR_NIC_RSPMON_NPT_EVENT_CNTR_NL_FLITS"
        with Terminal(*DEMO, "-v", "aries", size=(160, 40)) as screen:
            screen.send(f"/{name}" + ENTER)
            wait_selected(screen, name)
            screen.send(" 7")
            first = screen.wait_for(rf"mmr:{name} +per_s +(\d.*)").group(1)
            screen.wait_until(lambda: first not in screen.text(), "a new value")
            screen.wait_for(r"NOW +MIN +MEAN +MAX")
            screen.send(" ")
            screen.wait_for("Nothing is watched")

    def test_a_condition_is_edited_on_screen_logged_and_saved(self):
        config = harness.scratch() / "hwtop.ini"
        config.write_text("# mine\n[general]\ndelay = 0.2 ; quick\n")
        with Terminal("--demo", "-c", config, "-v", "cha", size=(120, 30)) as screen:
            wait_selected(screen, "s0.0")
            screen.send("e\x15cha:s0.0 latency_ns > 1" + ENTER)
            screen.wait_for(r"^▸!s0\.0")
            screen.send("8")
            screen.wait_for(r"! watch .* s0\.0: latency_ns > 1: now \S+ ns")
            screen.send("W")
            screen.wait_for("Saved this view and 1 watch")
        self.assertIn("# mine\n", config.read_text())
        self.assertIn("; quick", config.read_text())
        self.assertEqual(list(harness.rows(harness.samples("--demo", "-c", config)[0], "watch")),
                         ["cha:s0.0 latency_ns > 1"])


class Terminals(unittest.TestCase):
    def tour(self, *arguments, **options):
        with Terminal(*DEMO, *arguments, **options) as screen:
            for keys, text in [("2", r"s0\.1 .* ns"), ("3", "AR_NIC"), ("5", "0000:"),
                               ("2" + RIGHT, "now")]:
                screen.send(keys)
                screen.wait_for(text)
            self.assertEqual(screen.quit(), 0)
            return screen.raw

    def test_colour_and_unicode_by_default(self):
        raw = self.tour()
        self.assertRegex(raw, COLOUR)
        self.assertFalse(raw.isascii())

    def test_ascii_in_the_c_locale(self):
        self.assertTrue(self.tour(env={"LANG": "C"}).isascii())

    def test_no_colour(self):
        for env in ({"NO_COLOR": "1"}, {"TERM": "vt100"}):
            self.assertNotRegex(self.tour(env=env), COLOUR)
        self.assertNotRegex(self.tour("--theme", "mono").replace(b"\x1b[39;49m", b""), COLOUR)

    def test_a_terminal_without_a_terminfo_entry(self):
        self.assertRegex(self.tour(env={"TERM": "not-in-any-database"}), COLOUR)

    def test_direct_colours(self):
        if not any(os.path.exists(f"{root}/terminfo/x/xterm-direct") for root in TERMINFO_ROOTS):
            self.skipTest("there is no terminfo entry for xterm-direct (Debian's ncurses-term)")
        for name in ("xterm-direct", "tmux-direct"):
            with Terminal(*DEMO, "-v", "cha", env={"TERM": name}) as screen:
                # xterm's colours 244 and 24 are 808080 and 005f87.
                screen.wait_until(lambda: re.search(rb"38:2::128:128:128m.*48:2::0:95:135m",
                                                    screen.raw, re.DOTALL), "the theme's colours")

    def test_a_bar_is_written_out_to_the_edge(self):
        with Terminal(*DEMO, "-v", "events", size=(120, 24)) as screen:
            screen.send(RIGHT)
            screen.wait_for("REASON")
            y = next(y for y, line in enumerate(screen.lines()) if "REASON" in line)
            screen.wait_until(lambda: screen.screen.buffer[y][119].bg == "cyan")
            self.assertNotEqual(screen.screen.buffer[y][119].data, " ")

    def test_many_small_changes_leave_what_a_whole_frame_would(self):
        def picture():
            return [[(cell.data, cell.bg, cell.reverse, cell.underscore)
                     + ((cell.fg, cell.bold) if cell.data != " " else ())
                     for cell in map(screen.screen.buffer[y].__getitem__, range(120))]
                    for y in range(1, 36)]
        for term, theme in ("xterm-256color", "default"), ("screen", "light"), ("xterm", "mono"):
            with self.subTest(term), Terminal(
                    "--demo", "-d", "0.1", "--set", "demo.phase_length=0.3", "--set",
                    f"general.theme={theme}", size=(120, 36), env={"TERM": term}) as screen:
                for key, title in ("2", "CHA"), ("9", "Job"), ("3", "Aries"), ("1", "Overview"):
                    screen.wait_for("q quit")
                    screen.send(key)
                    screen.wait_for(rf"\[{key} {title}\]")
                screen.wait_for("SIMULATED: slow storage")
                screen.send("p")
                screen.wait_for("PAUSED")
                screen.wait_for("q quit")
                pieced, sent = picture(), len(screen.raw)
                screen.send("\x0c")
                screen.wait_until(lambda: len(screen.raw) > sent + 2000 and picture() == pieced,
                                  "the same picture")

    def test_a_users_theme(self):
        home = harness.scratch()
        (home / "hwtop/themes").mkdir(parents=True)
        (home / "hwtop/themes/mine.ini").write_text("[colours]\naccent = #ff8700 # orange\n")
        # 208 is xterm's own number for ff8700.
        self.assertIn(b"38;5;208m", self.tour("--theme", "mine", env={"XDG_CONFIG_HOME": home}))

    def test_root_takes_no_theme_that_others_can_change(self):
        if os.geteuid() != 0:
            self.skipTest("the rule is for root")
        home = harness.scratch()
        (home / "hwtop/themes").mkdir(parents=True)
        for name in ("mine", "default"):
            (home / f"hwtop/themes/{name}.ini").write_text("not a theme\n")
            (home / f"hwtop/themes/{name}.ini").chmod(0o666)
        once = ("--demo", "-n", 1, "-d", 0.05, "-t", "source")
        harness.run(*once, env={"XDG_CONFIG_HOME": home})
        refusal = harness.run(*once, "--theme", "mine", env={"XDG_CONFIG_HOME": home}, status=2)
        self.assertIn("other users can change", refusal.stderr)

    def test_a_frame_is_one_write_and_the_palette_is_left_alone(self):
        with Terminal(*DEMO, "-v", "cha") as screen:
            def writes():
                with open(f"/proc/{screen.process.pid}/io") as counts:
                    return int(re.search(r"syscw: (\d+)", counts.read()).group(1))
            if not os.path.exists("/proc/self/io"):
                self.skipTest("this kernel does not count system calls")
            screen.wait_for(r"s0\.1 .* ns")
            screen.send("p")
            screen.wait_for("PAUSED")
            before = writes()
            screen.send("?")
            screen.wait_for("Table cha")
            # A tick that was under way may add its frame, and 24 lines would be 24 writes.
            self.assertLess(writes() - before, 6)
            self.assertNotIn(b"\x1b]104", screen.raw)

    def test_plain_text_without_a_capable_terminal(self):
        for name in ("dumb", None):
            with Terminal(*DEMO, env={"TERM": name}) as screen:
                screen.wait_until(lambda: b"s1.51" in screen.raw)
                self.assertNotIn(b"\x1b", screen.raw)

    def test_an_empty_view_says_why_and_mentions_the_demo(self):
        if os.path.exists("/dev/gpcd0"):
            self.skipTest("this machine has an Aries")
        with Terminal("-v", "aries") as screen:
            screen.wait_for(r"/dev/gpcd0[\s\S]*--demo")
            screen.send("7")
            screen.wait_for(r"Nothing is watched[\s\S]*--demo")

    def test_any_size_and_a_storm_of_resizes(self):
        sizes = random.Random(1)
        with Terminal(*DEMO, size=(0, 0)) as screen:
            screen.wait_until(lambda: b"hwtop" in screen.raw)
            screen.stream.feed = lambda data: None
            for size in [(1, 1), (1000, 500), (2, 300), (300, 2)] + [
                    (sizes.randrange(200), sizes.randrange(60)) for _ in range(60)]:
                terminal.fcntl.ioctl(screen.master, terminal.termios.TIOCSWINSZ,
                                     terminal.struct.pack("HHHH", size[1], size[0], 0, 0))
                screen.send(sizes.choice("12345678"))
                screen.pump(0.01)
            screen.pump(0.5)
            screen.stream = terminal.Stream(screen.screen)
            screen.resize(81, 25)
            screen.send("2\x0c")
            screen.wait_until(lambda: screen.lines()[24].endswith("q quit"), "the footer")
            self.assertEqual(screen.quit(), 0)


class Endings(unittest.TestCase):
    def assert_restored(self, screen):
        self.assertEqual(screen.modes(), screen.modes_at_start)
        for on, off in [(b"?1049h", b"?1049l"), (b"?2004h", b"?2004l"), (b"?1000h", b"?1000l"),
                        (b"?25l", b"?25h")]:
            self.assertGreater(screen.raw.rfind(off), screen.raw.rfind(on), off)

    def test_the_terminal_is_restored_and_no_worker_is_left(self):
        for number in (0, signal.SIGTERM, signal.SIGHUP, signal.SIGSEGV, signal.SIGABRT):
            with self.subTest(number), Terminal(*DEMO, prefix=("prlimit", "--core=0")) as screen:
                screen.wait_for("Memory +fine")
                workers = harness.children_of(screen.process.pid).values()
                self.assertNotEqual(screen.modes(), screen.modes_at_start)
                screen.process.send_signal(number) if number else screen.send("q")
                self.assertIn(screen.wait_for_exit(), (-number, 99) if number else (0,))
                self.assert_restored(screen)
                harness.wait_until(lambda: not any(map(harness.is_alive, workers)))

    def test_ctrl_z_and_fg_under_a_shell(self):
        with Terminal("--norc", "--noediting", "-i", program="bash", env={"PS1": "$ "}) as screen:
            screen.wait_for(r"^\$")
            screen.send(f"{harness.HWTOP} --demo\n")
            screen.wait_for("Memory +fine")
            screen.send("\x1a")
            screen.wait_until(lambda: b"Stopped" in screen.raw)
            self.assert_restored(screen)
            screen.send("fg\n")
            screen.wait_until(lambda: screen.modes() != screen.modes_at_start)
            screen.send("2")
            screen.wait_for("OCCUPANCY")
            screen.send("q")
            screen.wait_until(lambda: screen.modes() == screen.modes_at_start)

    def test_it_ends_when_its_terminal_goes_without_a_sighup(self):
        with Terminal(*DEMO, controlling=False) as screen:
            screen.wait_for("Memory")
            screen.hang_up()
            harness.wait_until(lambda: screen.process.poll() is not None, "hwtop to end")

    def test_q_works_while_the_terminal_reads_nothing(self):
        with Terminal("--demo", "-d", "0.01", "-v", "cha", size=(200, 50)) as screen:
            screen.wait_for("OCCUPANCY")
            time.sleep(2)
            screen.send("q")
            self.assertEqual(screen.wait_for_exit(), 0)
