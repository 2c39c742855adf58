"""Runs the benchmarks named on the command line, or all of them. Exits 1 when a target is missed."""

import compileall
import os
import sys
import tempfile
from pathlib import Path

from benchmarks import deployments, questions, reading, screen, writing
from tests.support.tools import REPOSITORY

# Those that leave rows in the shared deployment come after those that need it at its stated size.
_BENCHMARKS = (
    reading.metrics,
    reading.longest_read,
    screen.start,
    screen.idle,
    screen.memory,
    screen.commit_latency,
    screen.load,
    screen.growth,
    writing.recording,
    writing.pruning,
    questions.quality,
    questions.scale,
)


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self._built = {}

    def deployment(self, size):
        if size not in self._built:
            self._built[size] = deployments.build(self.folder / size.name.replace(" ", "-"), size)
            os.sync()
        return self._built[size]


def main(names):
    known = {benchmark.__name__: benchmark for benchmark in _BENCHMARKS}
    if unknown := set(names) - set(known):
        return f"no benchmark {', '.join(unknown)}; choose from {', '.join(known)}"
    compileall.compile_dir(REPOSITORY / "neo_tui", quiet=1)  # as installing does, for Textual too
    missed = False
    with tempfile.TemporaryDirectory(prefix="neo-tui-bench-") as folder:
        bench = Bench(Path(folder))
        for name in names or known:
            for figure in known[name](bench):
                print(figure, flush=True)
                missed |= not figure.is_met
    return int(missed)


sys.exit(main(sys.argv[1:]))
