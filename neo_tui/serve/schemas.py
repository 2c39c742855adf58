"""Output schemas of the MCP tools. They describe the commands' JSON, and the SDK checks each answer."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Document(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="allow")


class Tool(Document):
    tool: str
    calls: int
    failures: int
    min_duration_ms: int
    avg_duration_ms: float
    max_duration_ms: int
    last_seen_at: str
    p50_duration_ms: int
    p95_duration_ms: int
    p99_duration_ms: int
    total_duration_ms: int


class StartedCall(Document):
    call_id: str
    tool: str
    started_at: str


class UnfinishedCall(StartedCall):
    elapsed_ms: int


class SlowCall(StartedCall):
    completed_at: str
    duration_ms: int
    success: bool
    failure_stage: str | None


class ToolMetrics(Document):
    status: Literal["ok", "disabled", "unavailable"]
    since_ms: int
    limit: int
    slow_after_ms: int
    total_calls: int | None
    total_unfinished: int | None
    older_unfinished: int | None
    tools: list[Tool]
    unfinished_calls: list[UnfinishedCall]
    recent_slow_calls: list[SlowCall]
    problems: list[str]


class RecentCycle(Document):
    run_id: str
    wall_clock_ms: int | None
    cycle_overflow_signal: bool | None
    cycle_overflow_ratio: float | None
    outcome: str | None


class SessionEntities(Document):
    session_id: str
    entity_count: int | None


class PipelineState(Document):
    undigested: int | None
    pending: int | None
    parked: int | None
    digested: int | None
    session_nodes: int | None
    digested_without_node: list[str] | None
    topology_conflicts: int | None
    recent_cycles: list[RecentCycle] | None
    active_call: dict[str, Any] | None
    per_session: SessionEntities | None = None
    problems: list[str]


class CycleEntry(Document):
    """The whole run entry, whose other keys are as its writer left them."""

    run_id: str
    phase_totals_ms: dict[str, int]


class Finding(Document):
    code: str
    level: Literal["critical", "warning", "unknown", "info"]
    summary: str
    advice: str
    subjects: list[str]
    evidence: list[str]


class Findings(Document):
    at: str
    level: Literal["critical", "warning", "unknown", "ok"]
    findings: list[Finding]


class Verdict(Document):
    collection_name: str
    outcome: Literal["no-residue", "escalate", "accepted-loss"]
    reason_code: str
    fingerprint: str | None
    non_terminal_reasons: list[str]
    residue_count: int
    ack: dict[str, Any] | None


class Verdicts(Document):
    collections: list[Verdict] | None
    problems: list[str]


class Cluster(Document):
    cluster_id: str
    canonical_query: str
    count: int
    related_concept_ids: list[str] | None


class Faq(Cluster):
    normalized_query: str
    variants: list[str]
    failure_count: int
    first_seen: int
    last_seen: int
    has_strong_guide_coverage: bool | None
    similarity_threshold: float


class Faqs(Document):
    count: int | None
    min_count: int
    similarity_threshold: float
    method: Literal["semantic", "exact"]
    faqs: list[Faq] | None
    problems: list[str]


class Gap(Cluster):
    tag: str


class Gaps(Document):
    gaps: list[Gap] | None
    coverage_known: bool
    problems: list[str]
