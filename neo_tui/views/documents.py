"""The JSON that commands and MCP tools return. These keys are public: add to them, never rename them."""

import math
from collections.abc import Sequence
from typing import Any

from neo_tui.core.reading import Reading, State
from neo_tui.core.settings import Settings
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import LONE_SURROGATE
from neo_tui.core.times import iso
from neo_tui.core.values import Json
from neo_tui.topics.calls.model import ToolStats
from neo_tui.topics.calls.views import blocks_in_window
from neo_tui.topics.questions.model import GAP_TAG, Faq, Questions
from neo_tui.topics.rem.cycles import parse_cycle
from neo_tui.topics.residue.judgement import Judgement


def portable(value: Any, *, keep_surrogates: bool = True) -> Any:
    """Without what strict JSON cannot hold: NaN, infinity and, where it must be UTF-8, lone surrogates."""
    if isinstance(value, dict):
        pairs = ([portable(half, keep_surrogates=keep_surrogates) for half in pair] for pair in value.items())
        return dict(pairs)
    if isinstance(value, list | tuple):
        return [portable(item, keep_surrogates=keep_surrogates) for item in value]
    if isinstance(value, str) and not keep_surrogates:
        return LONE_SURROGATE.sub("\ufffd", value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _iso(at: int | None) -> str | None:
    return None if at is None else iso(at)


def problems(*readings: Reading[Any]) -> list[str]:
    """Why a value is null, and what was skipped."""
    found = []
    for reading in readings:
        if reading.state in (State.MISSING, State.UNREADABLE, State.OFF):
            found.append(f"{reading.name} is {reading.why_unknown}")
        found += [f"{reading.name}: {problem}" for problem in reading.problems[:20]]
    return found


def sources_document(snapshot: Snapshot) -> Json:
    return {
        "sources": [
            {
                "name": reading.name,
                "path": reading.path,
                "state": reading.state.value,
                "detail": "; ".join(filter(None, (reading.detail, *reading.problems[:20]))),
            }
            for reading in snapshot.readings
        ]
    }


def status_document(snapshot: Snapshot) -> Json:
    findings = [
        {
            "code": finding.code,
            "level": finding.level.value,
            "summary": finding.summary,
            "advice": finding.advice,
            "subjects": finding.subjects,
            "evidence": finding.evidence,
        }
        for finding in snapshot.findings
    ]
    return {"at": iso(snapshot.now), "level": snapshot.level.value, "findings": findings}


def _tool(tool: ToolStats) -> Json:
    return {
        "tool": tool.tool,
        "calls": tool.calls,
        "failures": tool.failures,
        "minDurationMs": tool.min_ms,
        "avgDurationMs": tool.average_ms,
        "maxDurationMs": tool.max_ms,
        "lastSeenAt": iso(tool.last_seen_at),
        "p50DurationMs": tool.p50_ms,
        "p95DurationMs": tool.p95_ms,
        "p99DurationMs": tool.p99_ms,
        "totalDurationMs": tool.total_ms,
    }


def calls_document(snapshot: Snapshot) -> Json:
    log, settings = snapshot.calls.value, snapshot.settings
    limit, counts_unfinished = settings.call_limit, log is not None and log.records_starts
    blocks = [
        {
            "endedAt": iso(block.ended_at),
            "durationMs": block.duration_ms,
            "gcMs": block.gc_ms,
            "attribution": block.attribution,
            "candidates": block.candidates,
        }
        for block in blocks_in_window(snapshot)[:limit]
    ]
    return {
        "status": "ok" if log else "unavailable" if settings.telemetry_enabled else "disabled",
        "sinceMs": settings.window_ms,
        "limit": limit,
        "slowAfterMs": settings.slow_after_ms,
        "totalCalls": log.total_calls if log else None,
        "totalUnfinished": len(log.unfinished) if log and counts_unfinished else None,
        "olderUnfinished": len(log.older_unfinished) if log and counts_unfinished else None,
        "tools": [_tool(tool) for tool in (log.tools[:limit] if log else ())],
        "unfinishedCalls": [
            {
                "callId": call.call_id,
                "tool": call.tool,
                "startedAt": iso(call.started_at),
                "elapsedMs": max(0, snapshot.now - call.started_at),
            }
            for call in (log.unfinished[:limit] if log else ())
        ],
        "recentSlowCalls": [
            {
                "callId": call.call_id,
                "tool": call.tool,
                "startedAt": iso(call.started_at),
                "completedAt": iso(call.completed_at),
                "durationMs": call.duration_ms,
                "success": call.success,
                "failureStage": call.failure_stage,
            }
            for call in (log.slow[:limit] if log else ())
        ],
        "eventLoopBlocks": None if snapshot.blocks.value is None else blocks,
        "problems": problems(snapshot.calls),
    }


def rem_document(snapshot: Snapshot, session_id: str | None) -> Json:
    summaries, nodes, cycles = snapshot.chroma.value, snapshot.graph.value, snapshot.runs.value
    call, lease, since = snapshot.active_call.value, snapshot.lease.value, snapshot.cycle_running_since
    recent = [
        {
            "runId": cycle.run_id,
            "wallClockMs": cycle.wall_clock_ms,
            "cycleOverflowSignal": cycle.overflow,
            "cycleOverflowRatio": cycle.ratio,
            "outcome": cycle.outcome,
        }
        for cycle in (cycles or ())[: snapshot.settings.recent_limit]
    ]
    document = {
        "undigested": summaries.undigested if summaries else None,
        "pending": len(summaries.pending) if summaries else None,
        "parked": len(summaries.parked) if summaries else None,
        "digested": len(summaries.digested) if summaries else None,
        "sessionNodes": None if nodes is None else len(nodes),
        "digestedWithoutNode": snapshot.digested_without_node,
        "topologyConflicts": snapshot.handoff.value,
        "recentCycles": None if cycles is None else recent,
        "activeCall": call.entry if call else None,
        "cycleInProgress": since
        and {"startedAt": iso(since), "cadenceUsed": (snapshot.now - since) / snapshot.cadence_ms},
        "lease": lease
        and {
            "owner": lease.owner,
            "reason": lease.reason,
            "acquiredAt": _iso(lease.acquired_at),
            "expiresAt": _iso(lease.expires_at),
        },
        "problems": problems(
            snapshot.chroma,
            snapshot.graph,
            snapshot.handoff,
            snapshot.runs,
            snapshot.active_call,
            snapshot.orchestrator,
        ),
    }
    if session_id is not None:
        document["perSession"] = {"sessionId": session_id, "entityCount": snapshot.entity_count(session_id)}
    return document


def cycle_document(entry: Json, settings: Settings) -> Json:
    return {**entry, "phaseTotalsMs": parse_cycle(entry, "", settings.overflow_threshold).phase_totals}


def _collection(judgement: Judgement) -> Json:
    return {
        "collectionName": judgement.collection,
        "outcome": judgement.verdict.outcome,
        "reasonCode": judgement.verdict.reason_code,
        "fingerprint": judgement.verdict.fingerprint,
        "nonTerminalReasons": judgement.verdict.non_terminal_reasons,
        "residueCount": judgement.residue.total,
        "ack": judgement.ack,
        "systemic": judgement.residue.is_systemic,
        "staleBecause": judgement.changes,
    }


def residue_document(snapshot: Snapshot) -> Json:
    """`collections` is null, not empty, when what a marker holds is not known."""
    markers = [reading.value for reading in snapshot.markers if reading.value]
    unknown = any(reading.state in (State.UNREADABLE, State.OFF) for reading in snapshot.markers)
    losses = snapshot.auto_accepted.value
    settled = [
        {
            "collectionName": loss.collection,
            "fingerprint": loss.fingerprint,
            "residueCount": loss.total,
            "settledAt": _iso(loss.settled_at),
        }
        for loss in losses or ()
    ]
    return {
        "collections": [_collection(judgement) for judgement in snapshot.judgements] or (None if unknown else []),
        "markers": [{"target": each.target, "phase": each.phase, "resumable": each.resumes} for each in markers],
        "autoAccepted": None if losses is None else settled,
        "problems": problems(*snapshot.markers, snapshot.ledger),
    }


def _concept_ids(faq: Faq) -> list[str] | None:
    return None if faq.matches is None else [match.concept.id for match in faq.matches]


def _question_problems(snapshot: Snapshot, notes: Sequence[str]) -> list[str]:
    questions = snapshot.questions.value
    empty = ["the question log is empty"] if questions and not questions.wordings else []
    return [*problems(snapshot.questions, snapshot.concepts), *empty, *notes]


def _faq(faq: Faq, questions: Questions) -> Json:
    return {
        "clusterId": faq.cluster_id,
        "canonicalQuery": faq.question,
        "normalizedQuery": faq.variants[0].normalised,
        "variants": [wording.text for wording in faq.variants],
        "count": faq.count,
        "failureCount": faq.failures,
        "firstSeen": faq.first_seen,
        "lastSeen": faq.last_seen,
        "relatedConceptIds": _concept_ids(faq),
        "hasStrongGuideCoverage": faq.covered,
        "similarityThreshold": questions.threshold,
    }


def faqs_document(snapshot: Snapshot, limit: int, notes: Sequence[str] = ()) -> Json:
    questions = snapshot.questions.value
    faqs = [_faq(faq, questions) for faq in questions.faqs[:limit]] if questions else None
    return {
        "count": None if faqs is None else len(faqs),
        "minCount": snapshot.settings.faq_min_count,
        "similarityThreshold": snapshot.settings.similarity_threshold,
        "method": questions.method if questions else "exact",
        "faqs": faqs,
        "problems": _question_problems(snapshot, notes),
    }


def gaps_document(snapshot: Snapshot, notes: Sequence[str] = ()) -> Json:
    questions = snapshot.questions.value
    gaps = [
        {
            "tag": GAP_TAG,
            "clusterId": faq.cluster_id,
            "canonicalQuery": faq.question,
            "count": faq.count,
            "relatedConceptIds": _concept_ids(faq),
        }
        for faq in (questions.gaps if questions else ())
    ]
    return {
        "gaps": gaps if questions else None,
        "coverageKnown": snapshot.concepts.value is not None,
        "method": questions.method if questions else "exact",
        "problems": _question_problems(snapshot, notes),
    }
