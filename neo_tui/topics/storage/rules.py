"""Rules about storage, documentation gaps and the sources themselves."""

from collections.abc import Iterator, Sequence
from typing import Any

from neo_tui.core.finding import Finding, Level
from neo_tui.core.memo import remember_last
from neo_tui.core.reading import Reading, State
from neo_tui.core.settings import MIB
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import byte_size, counted, shorten
from neo_tui.topics.questions.model import Faq

_ESSENTIAL = ("calls", "runs")


def storage(snapshot: Snapshot) -> Iterator[Finding]:
    settings = snapshot.settings
    for size in snapshot.storage.value or ():
        live, found = size.live_wal_bytes, []
        if live is not None and live > settings.checkpoint_blocked_mib * MIB:
            summary = f"{byte_size(live)} of the WAL is not checkpointed: some reader holds it"
            advice = "Find the process with a long read open (`fuser -v` on the -shm file), and end that read."
            found.append(("storage.checkpoint-blocked", Level.WARNING, summary, advice))
        if live is not None and size.wal_bytes > max(settings.wal_oversized_mib * MIB, 2 * live):
            summary = f"The WAL file is {byte_size(size.wal_bytes)}, and only {byte_size(live)} of it is live"
            advice = "SQLite reuses this space. Leave the file alone: it holds committed data."
            found.append(("storage.wal-oversized", Level.INFO, summary, advice))
        if size.free_disk_bytes < settings.disk_low_mib * MIB:
            summary = f"Only {byte_size(size.free_disk_bytes)} is free on the database's file system"
            found.append(("storage.disk-low", Level.WARNING, summary, f"Free disk space. {size.pruning_outlook}"))
        for finding in found:
            evidence = f"{size.path} is {byte_size(size.file_bytes)}, with a WAL of {byte_size(size.wal_bytes)}"
            yield Finding(*finding, (size.path,), (evidence,), size.path)


@remember_last
def _gaps_finding(gaps: Sequence[Faq]) -> Finding:
    return Finding(
        "kb.demand-gap",
        Level.INFO,
        f"{counted(len(gaps), 'frequent question has', 'frequent questions have')} no guide",
        "Write a guide, or link an existing one to its concept with an EXPLAINED_BY edge.",
        tuple(faq.cluster_id for faq in gaps),
        tuple(f"Asked {faq.count:,} times: {shorten(faq.question, 200)}" for faq in gaps[:5]),
    )


def demand_gap(snapshot: Snapshot) -> Iterator[Finding]:
    if gaps := (snapshot.questions.value.gaps if snapshot.questions.value else ()):
        yield _gaps_finding(gaps)


def unreadable(snapshot: Snapshot) -> Iterator[Finding]:
    by_path: dict[str, list[Reading[Any]]] = {}
    for reading in snapshot.readings:
        if reading.state is State.UNREADABLE or (reading.state is State.MISSING and reading.name in _ESSENTIAL):
            by_path.setdefault(reading.path or reading.name, []).append(reading)
    for path, readings in by_path.items():
        yield Finding(
            "source.unreadable",
            Level.UNKNOWN,
            f"Cannot read {readings[0].name}: {readings[0].detail} ({path})",
            "Nothing is known about it, good or bad. Check the path with `neo-tui sources`, or turn the source off.",
            (path,),
            tuple(f"{reading.name} is {reading.state}: {reading.detail}" for reading in readings),
            path,
        )


RULES = (storage, demand_gap, unreadable)
