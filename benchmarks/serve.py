"""Keeps a benchmark's deployment alive and at work until Ctrl+C, to look at it or to profile the monitor on it.

BENCH_FOLDER=path python -m benchmarks.serve [ten-times] [troubled]
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.deployments import TEN_TIMES, USUAL, alive, catch_up, troubled, up_to_date

_WORK_EVERY_SECONDS = 120


def main(words):
    size = TEN_TIMES if TEN_TIMES.folder_name in words else USUAL
    neo = up_to_date(Path(os.environ["BENCH_FOLDER"]).absolute() / size.folder_name, size)
    print(f"neo-tui --root {neo.root}", flush=True)
    with alive(neo), suppress(KeyboardInterrupt):
        while True:
            if "troubled" in words:
                troubled(neo, unfinished=4)
            time.sleep(_WORK_EVERY_SECONDS)
            catch_up(neo, size)


main(sys.argv[1:])
