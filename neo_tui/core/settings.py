"""Every tunable value, with its default. `sources.config` says where each can be set."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from neo_tui.core.times import DAY, HOUR, MINUTE

MIB = 1024 * 1024


@dataclass(frozen=True)
class Settings:
    telemetry_enabled: bool = True
    window_ms: int = DAY
    call_limit: int = 50
    slow_after_ms: int = MINUTE
    slow_within_ms: int = HOUR
    abandoned_after_ms: int = HOUR
    silent_after_ms: int = 5 * MINUTE
    steady_for_ms: int = 3 * HOUR
    steady_gap_ms: int = 2 * MINUTE
    failing_within_ms: int = 15 * MINUTE
    failing_min_calls: int = 10
    failing_share: float = 0.5

    cadence_ms: int = HOUR
    overflow_threshold: float = 0.8
    retention_limit: int = 200
    recent_limit: int = 5
    batch_limit: int = 10
    rem_stalled_after_ms: int = 6 * HOUR
    backlog_batches: int = 6
    forecast_cycles: int = 12
    session_collection: str = "neo-agent-sessions"
    chroma_database: str = "default_database"

    strategy_version: str = "mc-repair-v1"
    provider: str = "openAiCompatible"
    context_budget: str = "28672"
    blocked_after_ms: int = HOUR

    checkpoint_blocked_mib: int = 64
    wal_oversized_mib: int = 256
    disk_low_mib: int = 1024

    faq_min_count: int = 3
    concept_limit: int = 5
    similarity_threshold: float = 0.75
    embedder: str = "local"
    model: str = "Xenova/all-MiniLM-L6-v2"
    multilingual: bool = False
    endpoint_host: str = ""
    endpoint_model: str = ""
    endpoint_key: str = field(default="", repr=False)

    theme: str = "dark"
    ascii: bool = False

    origins: Mapping[str, str] = field(default_factory=dict)
    """Where each value that is not a default came from."""

    def origin(self, name: str) -> str:
        return self.origins.get(name, "default")
