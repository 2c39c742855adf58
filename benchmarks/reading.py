"""How fast the sources are read, against Neo's own metrics tool."""

import uuid
from contextlib import closing
from statistics import median
from unittest.mock import patch

from benchmarks import writer
from benchmarks.deployments import TEN_TIMES, TOOLS, USUAL
from benchmarks.figures import Figure, milliseconds
from neo_tui.core.times import DAY, HOUR
from neo_tui.io.clock import wall_clock
from neo_tui.io.database import Database, Databases
from neo_tui.io.reader import Moment
from neo_tui.services.snapshots import CALL_SOURCES, assemble, read_snapshot
from neo_tui.sources.catalogue import all_sources
from neo_tui.topics.storage.prune_telemetry import plan_prune_telemetry
from neo_tui.views.documents import calls_document
from tests.support import peer

RECORDER = """
    await boot();
    const recorder = (await neo('ai/services/memory-core/MemoryCoreRecorderService.mjs')).default;
    await recorder.ready();
    const timed = work => { const started = performance.now(); work(); return performance.now() - started; };
"""
_METRICS = """
    const times = Array.from({length: 5}, () => timed(() => recorder.getMemoryCoreToolMetrics()));
    answer({times, totalCalls: recorder.getMemoryCoreToolMetrics().totalCalls});
"""


def _cold(neo):
    deployment, documents = neo.deployment(), []
    times = [
        milliseconds(lambda: documents.append(calls_document(read_snapshot(deployment, CALL_SOURCES))))
        for _ in range(7)
    ]
    return median(times), documents[-1]["totalCalls"]


def _refresh(neo, size):
    """From the changed database to a diagnosed snapshot, while as many calls leave the window as enter it."""
    deployment, now, times, added = neo.deployment(), wall_clock(), [], []
    with closing(Databases()) as databases, closing(writer.connect(neo.db)) as connection:
        sources = all_sources(deployment, databases)
        readings = {name: source.read(Moment(now)) for name, source in sources.items()}

        def refresh():
            readings["calls"] = sources["calls"].read(Moment(now))
            assemble(deployment, Moment(now), readings)

        for _ in range(41):
            for number in range(100):
                now += DAY // size.calls_a_day
                added.append((call := str(uuid.uuid4()),))
                connection.execute(writer.START, (call, now, f"tool_{number % TOOLS}"))
                connection.execute(writer.COMPLETE, (call, number * 37))
            times.append(milliseconds(refresh))
        assert readings["calls"].value == read_snapshot(deployment, ["calls"], lambda: now).calls.value
        connection.executemany("DELETE FROM mc_tool_call_log WHERE id = ?", added)
    return median(times)


def metrics(bench):
    refreshes = {}
    for size, factor in ((USUAL, 10), (TEN_TIMES, 5)):
        neo = bench.deployment(size)
        theirs = peer.run(peer.install(), RECORDER + _METRICS, NEO_MEMORY_DB_PATH=str(neo.db))
        neo_ms, (cold, total) = median(theirs["times"]), _cold(neo)
        assert abs(total - theirs["totalCalls"]) < size.calls_a_day / 1000, "the two must measure the same window"
        yield Figure(
            f"Tool metrics from cold, {size.name}",
            neo_ms / cold,
            "x Neo",
            (">=", factor),
            f"{cold:.0f} ms, Neo {neo_ms:.0f} ms",
        )
        refreshes[size] = took = _refresh(neo, size)
        yield Figure(f"Refresh after 100 calls, {size.name}", neo_ms / took, "x Neo", (">=", 200), f"{took:.2f} ms")
    yield Figure("Refresh at ten times, against usual", refreshes[TEN_TIMES] / refreshes[USUAL], "x", ("<=", 2))


def longest_read(bench):
    neo, reads, rows = bench.deployment(TEN_TIMES), [], Database.rows

    def timed(database, sql, parameters=()):
        found = []
        reads.append((milliseconds(lambda: found.extend(rows(database, sql, parameters))), " ".join(sql.split())[:50]))
        return found

    with patch.object(Database, "rows", timed):
        read_snapshot(neo.deployment())
        read_snapshot(neo.deployment(at=wall_clock() - HOUR))
        plan_prune_telemetry(neo.deployment(), wall_clock() - DAY)
    longest, sql = max(reads)
    yield Figure("Longest single read, ten times", longest, "ms", ("<=", 250), f"of {len(reads)}: {sql}")
