"""What recording costs, and that pruning costs Neo nothing."""

import asyncio
import os
import time
from statistics import median

from benchmarks import deployments, writer
from benchmarks.figures import Figure, milliseconds
from benchmarks.reading import RECORDER
from neo_tui.recording import ToolCallRecorder
from neo_tui.topics.storage.prune_telemetry import apply_prune_telemetry, plan_prune_telemetry
from tests.support import peer

_CALLS = 2000
_ARGUMENTS = {"prompt": "A prompt of ordinary length. " * 8, "limit": 10, "tags": ["one", "two"]}
_LOG_CALLS = f"""
    const log = () => recorder.logToolCall({{tool: 't', args: input, result: input, success: true, t0: Date.now()}});
    answer(timed(() => {{ for (let n = 0; n < {_CALLS}; n++) log(); }}));
"""


def recording(bench):
    """Each writes to a new database of its own, in turns, since the disk's speed drifts."""
    ours, theirs = [], []
    for turn in range(5):
        database = str(bench.folder / f"neo-recorder-{turn}.sqlite")
        theirs.append(peer.run(peer.install(), RECORDER + _LOG_CALLS, _ARGUMENTS, NEO_MEMORY_DB_PATH=database))
        with ToolCallRecorder(bench.folder / f"our-recorder-{turn}.sqlite") as recorder:

            def record_calls():
                for _ in range(_CALLS):
                    with recorder.call("t", _ARGUMENTS) as call:
                        call.result = _ARGUMENTS

            ours.append(milliseconds(record_calls))
        assert recorder.dropped == 0
    detail = f"{median(ours) * 1000 / _CALLS:.0f} us, Neo {median(theirs) * 1000 / _CALLS:.0f} us"
    yield Figure("Recording one call, start and completion", median(ours) / median(theirs), "x Neo", ("<=", 3), detail)


def pruning(bench):
    neo = deployments.build(bench.folder / "pruned", deployments.USUAL)
    ((cutoff,),) = neo.sql("SELECT timestamp FROM mc_tool_call_log ORDER BY timestamp LIMIT 1 OFFSET 500000")
    plan = plan_prune_telemetry(neo.deployment(), cutoff, ["mc_tool_call_log"])
    os.sync()  # or the first checkpoint would flush all that building the deployment wrote
    with writer.writing(neo.db, 100) as tally:
        started = time.perf_counter()
        result = asyncio.run(apply_prune_telemetry(neo.journal(), plan, archive=True))
        seconds = time.perf_counter() - started
    assert result.removed == {"mc_tool_call_log": 500_000}
    detail = f"of {tally['commits']:,}, at {tally['rate']:.0f} a second"
    yield Figure("Writes lost while pruning 500,000 rows", tally["lost"], "", ("<=", 0), detail)
    yield Figure("Pruning rate, with the archive", 500_000 / seconds, "rows/s", None, f"{seconds:.0f} s")
    yield Figure("Longest lock while pruning", result.longest_lock * 1000, "ms", ("<", 50))
