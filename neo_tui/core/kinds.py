"""Every setting's config key, variable and type, in one table."""

import math
from collections.abc import Callable
from typing import NamedTuple

from neo_tui.core.errors import UsageError
from neo_tui.core.times import END_OF_TIME, parse_duration

Parser = Callable[[object], object]

_SWITCH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def _text(given: object) -> str:
    if not isinstance(given, str):
        raise UsageError("it must be text in quotes")
    if "\0" in given:
        raise UsageError("it cannot hold a NUL character")
    return given


def _switch(given: object) -> bool:
    if (state := _SWITCH.get(str(given).strip().lower())) is None:
        raise UsageError("it must be true or false")
    return state


def _float(given: object) -> float:
    try:
        return float(str(given))
    except ValueError:
        raise UsageError("it must be a number") from None


def _positive(given: object) -> float:
    if not 0 < (number := _float(given)) <= END_OF_TIME:
        raise UsageError("it must be a number above 0")
    return number


def _whole(given: object) -> int:
    if not (number := _positive(given)).is_integer():
        raise UsageError("it must be a whole number")
    return int(number)


def _share(given: object) -> float:
    if not 0 < (number := _float(given)) <= 1:
        raise UsageError("it must be above 0 and at most 1")
    return number


def _duration(given: object) -> int:
    return parse_duration(str(given))


def _retention(given: object) -> int:
    number = _float(given)
    return math.ceil(number) if 0 < number < math.inf else 0


def _retention_variable(given: object) -> int:
    """What is not a number keeps all, since guessing a limit would delete runs."""
    try:
        return _retention(given)
    except UsageError:
        return 0


def _budget(given: object) -> str:
    """Neo reads a number and fingerprints its JavaScript text, so `28672.0` is `28672`."""
    if not math.isfinite(number := _float(given)):
        raise UsageError("it must be a finite number")
    return str(int(number) if number.is_integer() else number)


def _one_of(*choices: str) -> Parser:
    def parse(given: object) -> str:
        if (choice := str(given).strip().lower()) not in choices:
            raise UsageError(f"it must be {' or '.join(choices)}")
        return choice

    return parse


class Option(NamedTuple):
    name: str
    key: str | None
    parse: Parser = _text
    variable: str | None = None

    def parse_variable(self, given: str) -> object:
        # Neo's variables give durations as plain milliseconds.
        special: dict[Parser, Parser] = {_duration: _whole, _retention: _retention_variable}
        return special.get(self.parse, self.parse)(given)


PLACES = (
    Option("root", "root", variable="NEO_TUI_ROOT"),
    Option("db", "db", variable="NEO_MEMORY_DB_PATH"),
    Option("kb_db", "kb_db", variable="NEO_MEMORY_DB_PATH"),
    Option("runs", "runs", variable="NEO_REM_RUN_STATE_DIR"),
    Option("repair_dir", "repair_dir"),
    Option("handoff", "handoff", variable="NEO_HANDOFF_FILE_PATH"),
    Option("concepts", "concepts"),
    Option("orchestrator_dir", "orchestrator_dir", variable="NEO_AI_ORCHESTRATOR_DIR"),
    Option("chroma", "chroma", variable="NEO_CHROMA_HOST"),
    Option("state_dir", "state_dir", variable="NEO_TUI_STATE_DIR"),
)
CHROMA_PORT = Option("chroma_port", None, _whole, "NEO_CHROMA_PORT")
READ_ONLY = Option("read_only", "read_only", _switch, "NEO_TUI_READ_ONLY")

SETTINGS = (
    Option("telemetry_enabled", "calls.enabled", _switch, "NEO_MC_TOOL_TELEMETRY_ENABLED"),
    Option("window_ms", "calls.window", _duration, "NEO_MC_TOOL_TELEMETRY_WINDOW_MS"),
    Option("call_limit", "calls.limit", _whole, "NEO_MC_TOOL_TELEMETRY_LIMIT"),
    Option("slow_after_ms", "calls.slow_after", _duration, "NEO_MC_TOOL_TELEMETRY_SLOW_AFTER_MS"),
    Option("slow_within_ms", "calls.slow_within", _duration),
    Option("abandoned_after_ms", "calls.abandoned_after", _duration),
    Option("silent_after_ms", "calls.silent_after", _duration),
    Option("steady_for_ms", "calls.steady_for", _duration),
    Option("steady_gap_ms", "calls.steady_gap", _duration),
    Option("failing_within_ms", "calls.failing_within", _duration),
    Option("failing_min_calls", "calls.failing_min_calls", _whole),
    Option("failing_share", "calls.failing_share", _share),
    Option("cadence_ms", "rem.cadence", _duration, "NEO_ORCHESTRATOR_DREAM_INTERVAL_MS"),
    Option("overflow_threshold", "rem.overflow_threshold", _positive, "NEO_ORCHESTRATOR_DREAM_OVERFLOW_THRESHOLD"),
    Option("retention_limit", "rem.keep", _retention, "NEO_REM_RUN_RETENTION_LIMIT"),
    Option("recent_limit", "rem.limit", _whole, "NEO_REM_RUN_RECENT_LIMIT"),
    Option("batch_limit", "rem.batch", _whole, "NEO_REM_SLEEP_BATCH_LIMIT"),
    Option("rem_stalled_after_ms", "rem.stalled_after", _duration, "NEO_REM_CONSOLIDATION_STALL_THRESHOLD_MS"),
    Option("backlog_batches", "rem.backlog_batches", _whole),
    Option("forecast_cycles", "rem.forecast_cycles", _whole),
    Option("session_collection", "rem.collection", variable="NEO_SESSION_COLLECTION_NAME"),
    Option("chroma_database", "rem.chroma_database", variable="NEO_CHROMA_DATABASE"),
    Option("strategy_version", "repair.strategy", variable="NEO_MEMORY_REPAIR_STRATEGY_VERSION"),
    Option("provider", "repair.provider", variable="NEO_EMBEDDING_PROVIDER"),
    Option("context_budget", "repair.budget", _budget, "NEO_LOCAL_MODELS_EMBEDDING_SAFE_PROCESSING_LIMIT_TOKENS"),
    Option("blocked_after_ms", "repair.blocked_after", _duration),
    Option("checkpoint_blocked_mib", "storage.checkpoint_blocked_mib", _whole),
    Option("wal_oversized_mib", "storage.wal_oversized_mib", _whole),
    Option("disk_low_mib", "storage.disk_low_mib", _whole),
    Option("faq_min_count", "questions.min_count", _whole, "NEO_KB_FAQ_MIN_COUNT"),
    Option("concept_limit", "questions.concept_limit", _whole, "NEO_KB_FAQ_CONCEPT_LIMIT"),
    Option("similarity_threshold", "questions.threshold", _share, "NEO_TUI_THRESHOLD"),
    Option("embedder", "questions.embedder", _one_of("local", "endpoint", "off"), "NEO_TUI_EMBEDDER"),
    Option("model", "questions.model", variable="NEO_TUI_MODEL"),
    Option("multilingual", "questions.multilingual", _switch),
    Option("endpoint_host", "questions.endpoint", variable="NEO_OPENAI_COMPATIBLE_HOST"),
    Option("endpoint_model", "questions.endpoint_model", variable="NEO_OPENAI_COMPATIBLE_EMBEDDING_MODEL"),
    Option("endpoint_key", None, variable="NEO_OPENAI_COMPATIBLE_API_KEY"),
    Option("theme", "ui.theme", _one_of("dark", "light"), "NEO_TUI_THEME"),
    Option("ascii", "ui.ascii", _switch, "NEO_TUI_ASCII"),
)
ALL_OPTIONS = (*PLACES, CHROMA_PORT, READ_ONLY, *SETTINGS)
