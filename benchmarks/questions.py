"""How well, and how fast, questions are clustered."""

import itertools
import json
import random
import subprocess
import sys
import time

from benchmarks.figures import Figure
from neo_tui.core.settings import Settings
from neo_tui.topics.questions.embedding import calibrate
from tests.support.neo import Neo
from tests.support.tools import SHARED

_FLOORS = {"nl2bash": {"f1": 0.5, "precision": 0.45}, "banking77": {"precision": 0.8, "recall": 0.15}}
_FRAMES = ["How do I {} {}", "What is the way to {} {}", "Steps to {} {}", "Can I {} {}", "Why can't I {} {}"]
_VERBS = "mount unmount sort filter style test debug create delete resize export import cache animate validate scroll"
_THINGS = "grid list form button dialog store toolbar chart tree tab menu field window theme worker model route table"
_PLACES = "in a worker,on mobile,at start-up,with TypeScript,in production,from a controller,in v10,lazily,in a test"
_PLACES += ",after login,in Neo.grid.Container,offline,across windows,with a custom config"
# `ru_maxrss` would start from this process's own peak, which a child inherits.
_FAQS_THEN_STATUS = """
import atexit, sys
from neo_tui.cli import main
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
sys.exit(main(["faqs", "--json"]))
"""


def quality(bench):
    deployment = Neo(bench.folder / "calibration").deployment()
    for name, floors in _FLOORS.items():
        scores = calibrate(deployment, SHARED / f"questions/{name}.dev.jsonl", lambda done, total: None)
        (score,) = (each for each in scores if each.threshold == Settings().similarity_threshold)
        for measure in ("precision", "recall", "f1"):
            target = (">=", floors[measure]) if measure in floors else None
            yield Figure(f"Clustering {name}, pairwise {measure}", getattr(score, measure), "", target)


def _faqs(neo):
    started = time.perf_counter()
    run = subprocess.run([sys.executable, "-c", _FAQS_THEN_STATUS], cwd=neo.root, capture_output=True, check=True)
    assert json.loads(run.stdout)["method"] == "semantic"
    peak_mib = int(run.stderr.rpartition(b"VmHWM:")[2].split()[0]) / 1024
    ((cached,),) = neo.sql("SELECT count(*) FROM vectors", db=neo.state / "cache/vectors.sqlite")
    return time.perf_counter() - started, peak_mib, cached


def scale(bench):
    """Templated questions are the hard case: each has hundreds of near neighbours, and most of those conflict."""
    neo, chance = Neo(bench.folder / "questions"), random.Random(1)
    parts = itertools.product(_FRAMES, _VERBS.split(), _THINGS.split(), _PLACES.split(","))
    texts = chance.sample([frame.format(verb, f"a {thing} {place}?") for frame, verb, thing, place in parts], 20_010)
    neo.ask(*texts[:20_000], *chance.choices(texts[:20_000], k=80_000))
    first, _, cached = _faqs(neo)
    seconds, peak_mib, _ = _faqs(neo)
    neo.ask(*texts[20_000:])
    yield Figure(
        "100,000 questions, 20,000 distinct, once embedded", seconds, "s", ("<", 60), f"{first:.0f} s with embedding"
    )
    yield Figure("Its peak memory", peak_mib, "MiB", ("<", 1024))
    yield Figure("Texts embedded after 10 new ones", _faqs(neo)[2] - cached, "", ("<=", 10))
