"""Mashes keys, clicks, pastes and resizes at the real monitor on a real pty, while its sources vanish.

    python -m tests.support.masher [--seeds 20] [--events 2000] [--first-seed 1]

A seed fixes what is sent, though not how it falls among the monitor's own work. The keys come from the catalogue, so
a new screen or action is covered as soon as it is declared.
"""

import argparse
import itertools
import os
import random
import shutil
import signal
import string
import sys
import tempfile
import time
from pathlib import Path

import psutil

from neo_tui.catalogue import CATALOGUE
from neo_tui.demo import Demo
from neo_tui.ui.commands import ACT, SCREENS, all_commands
from neo_tui.ui.keymap import key_label
from tests.support.terminal import Terminal
from tests.support.tools import REPOSITORY

ESC, ENTER, PALETTE = "\x1b", "\r", "\x10"

_PLAIN_ESC = "\x1b[27u"  # as some terminals send it, so that it cannot merge with the next key into Alt+key
_SEQUENCES = {"enter": ENTER, "escape": ESC, "tab": "\t", "shift+tab": "\x1b[Z", "space": " ", "f1": "\x1bOP"}
_SEQUENCES |= {"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D", "backspace": "\x7f"}
_SEQUENCES |= {"home": "\x1b[H", "end": "\x1b[F", "pageup": "\x1b[5~", "pagedown": "\x1b[6~"}
_SIZES = [(80, 24), (120, 40), (200, 55), (100, 30)] * 3 + [(1, 1), (9, 5), (40, 10), (300, 4), (12, 80)]
_TEXTS = ["5m", "7d", "0", "1", "3", "why", "a|b !c", "11:30", "-1", "9" * 30, "1e999", "out.md", "界e\u0301", "[/x]"]
_PASTES = [*_TEXTS, "", "two\nlines\n", "\x1b[2J\x1b]0;title\x07", "[@click=app.quit]x", "\x00\u202e", "x" * 5000]
_PAUSES = [0, 0, 0, 0.005, 0.02, 0.04, 0.07, 0.15, 0.3]
_PATIENCE_SECONDS = 120


class MonitorDied(AssertionError):
    pass


def _sequence(key):
    if key.startswith("ctrl+"):
        return chr(ord(key[-1].upper()) - 64)
    return _SEQUENCES.get(key) or key_label(key)


class Masher:
    """One seed's run, in a scratch folder of its own."""

    def __init__(self, seed, folder, deployment):
        self.chance = random.Random(seed)
        self.seed, self.folder, self.sent, self.quits = seed, folder, 0, 0
        self.root = shutil.copytree(deployment, folder / "neo")
        self._sources = sorted(path for path in self.root.rglob("*") if len(path.relative_to(self.root).parts) <= 4)
        self._hidden = []
        self._size = (120, 40)
        self._recent, self._tail = [], b""
        (folder / "config.toml").write_text('[keys]\nquit = ""\n')

        commands = [each for each in all_commands(CATALOGUE.screens, CATALOGUE.actions) if each.id != "quit"]
        self._keys = [_sequence(key) for each in commands for key in each.keys]
        self._tabs = [_sequence(key) for each in commands if each.group == SCREENS for key in each.keys]
        self._tab_cycle = itertools.cycle(self.chance.sample(self._tabs, len(self._tabs)))
        self._actions = [each for each in commands if each.group == ACT]

    # What is sent. Each of these gives a burst, as a list of events.

    def _any_keys(self):
        # The keys of a page are known only once it is open, so every printable one gets a turn.
        pools = [self._keys, self._keys, [ENTER, ENTER, ESC, "\t", "\x7f"], string.ascii_letters + string.punctuation]
        return [self.chance.choice(self.chance.choice(pools)) for _ in range(self.chance.randint(1, 8))]

    def _drill_down(self):
        moves = self.chance.choices(["\t", "j", "h"], k=self.chance.randint(0, 3))
        return [*self.chance.choice([[], [_PLAIN_ESC, next(self._tab_cycle)]]), *moves, ENTER]

    def _open_an_action(self):
        action = self.chance.choice(self._actions)
        screens = [each.key for each in CATALOGUE.screens if each.title in self._hinted_on(action.id)]
        opening = [_sequence(action.keys[0])] if action.keys else [PALETTE, *action.id, ENTER]
        return [_PLAIN_ESC, "n", self.chance.choice(screens or self._tabs), *opening]

    @staticmethod
    def _hinted_on(name):
        return next(action.hinted_on for action in CATALOGUE.actions if action.name == name)

    def _fill_in(self):
        return [*self.chance.choice(_TEXTS)[:6], *[ENTER] * self.chance.randint(0, 4)]

    def _leave(self):
        return [ESC]

    def _mouse(self):
        columns, rows = self._size
        x = self.chance.randint(1, columns + 1)
        y = self.chance.choice([2, 3, rows, *(self.chance.randint(1, rows + 1) for _ in range(4))])
        click, wheel = f"\x1b[<0;{x};{y}M\x1b[<0;{x};{y}m", f"\x1b[<{self.chance.choice((64, 65))};{x};{y}M"
        drag = f"\x1b[<0;{x};{y}M\x1b[<32;{x // 2 + 1};{y // 2 + 1}M\x1b[<0;1;1m"
        focus_lost_and_regained = ["\x1b[O", "\x1b[I"]
        return self.chance.choice([[click], [click], [click] * 2, [wheel] * 3, [drag], focus_lost_and_regained])

    def _paste(self):
        return [f"\x1b[200~{self.chance.choice(_PASTES)}\x1b[201~"]

    def _resize(self):
        self._size = self.chance.choice(_SIZES)
        self.terminal.resize(*self._size)
        return [""]

    def _disturb_a_source(self):
        """Hide a file or a folder, leave half of a file, or put back what was hidden."""
        if self._hidden and self.chance.random() < 0.5:
            path, hiding_place = self._hidden.pop()
            if path.parent.is_dir() and not path.is_dir():
                path.unlink(missing_ok=True)
                hiding_place.rename(path)
        elif (path := self.chance.choice(self._sources)).exists():
            hiding_place = path.rename(self.folder / f"hidden-{self.sent}")
            self._hidden.append((path, hiding_place))
            if hiding_place.is_file() and self.chance.random() < 0.4 and not path.name.endswith("-shm"):
                path.write_bytes(hiding_place.read_bytes()[: hiding_place.stat().st_size // 2])
        return [""]

    # The run

    def run(self, events):
        """Raises `MonitorDied` unless the monitor still answers after that many events."""
        weights = {self._any_keys: 7, self._drill_down: 7, self._fill_in: 3, self._leave: 5, self._mouse: 5}
        weights |= {self._open_an_action: 2, self._paste: 1, self._resize: 2, self._disturb_a_source: 2}
        self._start()
        try:
            while self.sent < events:
                (burst,) = self.chance.choices(list(weights), list(weights.values()))
                self._send(burst(), self.chance.choice(_PAUSES))
                if self.chance.random() < 0.3:
                    self._let_it_catch_up()
            self._require_an_answer()
        finally:
            self.terminal.__exit__()

    def _start(self):
        command = [sys.executable, "-m", "tests.support.confined", self.folder, "--root", self.root]
        variables = {name: None for name in os.environ if name.startswith(("NEO_", "XDG_"))}
        variables |= {"HOME": str(self.folder), "TMPDIR": str(self.folder), "PYTHONPATH": f"{self.folder}:{REPOSITORY}"}
        variables |= {"NEO_TUI_DEBUG": "1", "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        self.terminal = Terminal(
            [*command, "--config", self.folder / "config.toml"], self._size, cwd=self.folder, **variables
        )
        os.set_blocking(self.terminal.master, False)
        self._tail, deadline = b"", time.monotonic() + _PATIENCE_SECONDS
        while b"\x1b[?2004h" not in self._tail:  # it takes keys from here on
            self._require(time.monotonic() < deadline, "never started")
            self._watch(0.05)

    def _send(self, burst, pause):
        self.sent += len(burst)
        self._recent = [*self._recent[-30:], "".join(burst)[:60]]
        unsent, deadline = "".join(burst).encode(), time.monotonic() + _PATIENCE_SECONDS
        while unsent:
            try:
                unsent = unsent[os.write(self.terminal.master, unsent) :]
            except BlockingIOError:
                self._require(time.monotonic() < deadline, "stopped reading its input")
                self._watch(0.05)
        self._watch(pause)

    def _watch(self, seconds):
        """Take its output, continue it after Ctrl+Z, and start it again if the palette's Quit was chosen."""
        process, end = self.terminal.process, time.monotonic() + seconds
        while (output := self.terminal.read(end - time.monotonic())) or time.monotonic() < end:
            self._tail = self._tail[-30_000:] + output
        if process.poll() == 0:
            self.quits += 1
            self.terminal.__exit__()
            self._start()
            return
        self._require(process.returncode is None, f"ended with exit code {process.returncode}")
        if psutil.Process(process.pid).status() == psutil.STATUS_STOPPED:
            process.send_signal(signal.SIGCONT)

    def _let_it_catch_up(self):
        """On a busy machine the input would pile up, and every key would then arrive as part of one long burst."""
        idle_looks, deadline = 0, time.monotonic() + 10
        while idle_looks < 3 and time.monotonic() < deadline:
            self._watch(0.01)
            is_idle = psutil.Process(self.terminal.process.pid).status() != psutil.STATUS_RUNNING
            idle_looks = idle_looks + 1 if is_idle else 0

    def _require_an_answer(self):
        self.terminal.resize(100, 30)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while b"still-alive" not in self._tail:
            self._require(time.monotonic() < deadline, "no longer answers")
            self._send([ESC], 0.3)
            self._send([PALETTE, "\x1b[200~still-alive\x1b[201~"], 1)

    def _require(self, is_fine, trouble):
        if not is_fine:
            while output := self.terminal.read(0.2 if self.terminal.process.poll() is not None else 0):
                self._tail += output
            printed = self._tail.rpartition(b"\x1b[?1049l")[2].decode(errors="replace").replace(ESC, "^[")[-6000:]
            raise MonitorDied(
                f"Seed {self.seed}: after {self.sent} events the monitor {trouble}.\n{self._recent}\n{printed}"
            )


def write_deployment(folder):
    Demo(folder).write_history(live=False)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for flag, default in (("--seeds", 20), ("--events", 2000), ("--first-seed", 1)):
        parser.add_argument(flag, type=int, default=default)
    options, deaths = parser.parse_args(), 0
    with tempfile.TemporaryDirectory(prefix="neo-mash-") as scratch:
        deployment = write_deployment(Path(scratch) / "demo")
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            masher = Masher(seed, Path(scratch) / f"seed-{seed}", deployment)
            try:
                masher.run(options.events)
                print(f"Seed {seed}: alive after {masher.sent} events, and {masher.quits} quits from the palette")
            except MonitorDied as death:
                deaths += 1
                print(death)
            sys.stdout.flush()
            shutil.rmtree(masher.folder)
    print(f"{options.seeds - deaths} of {options.seeds} seeds ended with the monitor alive")
    sys.exit(1 if deaths else 0)


if __name__ == "__main__":
    main()
