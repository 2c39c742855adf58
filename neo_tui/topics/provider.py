"""Neo's calls to its model servers. Only the current generation records them, and nothing in them is sensitive."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from typing_extensions import TypedDict

from neo_tui.core import kinds
from neo_tui.core.finding import Finding, Level
from neo_tui.core.metric import Metric
from neo_tui.core.reading import NOT_RECORDED, Found
from neo_tui.core.report import Section, json_key
from neo_tui.core.rule import rule
from neo_tui.core.screen import Page, Pane
from neo_tui.core.settings import Setting
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.source import Moment, Pace, Source
from neo_tui.core.text import counted, listed
from neo_tui.core.times import END_OF_TIME, MINUTE, SECOND, iso_or_none, latency, zoned
from neo_tui.core.view.model import Column, Listing, Row, Span, Tone
from neo_tui.core.view.parts import field, figure, muted, tone_of, when
from neo_tui.io.database import Version
from neo_tui.io.reader import Reader
from neo_tui.io.readers import Readers
from neo_tui.topics.calls.model import percentile
from neo_tui.topics.calls.source import CALLS
from neo_tui.topics.databases import GRAPH_DB
from neo_tui.topics.health.parts import not_seen, source_notes
from neo_tui.topics.health.settings import HEALTH_LIMIT

_TABLE = "provider_activity_log"
_NEWEST_CALLS = 2000
_DEEPEST_SEARCH = 50_000
_CANARY = "embedding-canary"
_LAST_CALLS, _LEAST_CALLS, _CALLS_THAT_END_A_SPELL = 10, 5, 5
_FAILURE_IS_FRESH_FOR = 30 * MINUTE
_CONTENTION_WITHIN = 15 * MINUTE
_TEXT_COLUMNS = ("role", "provider", "model", "service", "operation_stage", "priority", "failure_stage")
_TIME_COLUMNS = ("enqueued_at", "started_at", "completed_at")
_FIELDS = ", ".join(
    [
        *(f"substr(coalesce(CAST({name} AS TEXT), 'unknown'), 1, 160)" for name in _TEXT_COLUMNS),
        "CAST(enqueued_at AS INTEGER)",
        *(f"iif({name} <= :until, CAST({name} AS INTEGER), NULL)" for name in _TIME_COLUMNS[1:]),
        "success IS 0",
    ]
)

LONGEST_WAIT = Setting(
    "provider.longest_wait", kinds.DURATION, 30 * SECOND, "How long an interactive model call may stand in the queue"
)


class ModelCall(NamedTuple):
    role: str
    provider: str
    model: str
    service: str
    stage: str
    priority: str
    failure_stage: str
    enqueued_at: int
    started_at: int | None
    completed_at: int | None
    has_failed: bool

    @property
    def failed_at_provider(self) -> bool:
        return bool(self.has_failed) and self.failure_stage == "provider"

    @property
    def took_ms(self) -> int | None:
        return max(0, self.completed_at - self.started_at) if self.completed_at and self.started_at else None


class Model(NamedTuple):
    """One model in one role, as its recent finished calls show it."""

    role: str
    provider: str
    name: str
    calls: int
    failures: int
    median_ms: int | None
    last_at: int
    last_success_at: int | None
    last_calls: tuple[ModelCall, ...]
    """Newest first. They leave out the canary when it passes while the real work fails."""
    failing_since: int | None

    @property
    def key(self) -> str:
        return f"{self.role} {self.provider} {self.name}"


class Wait(NamedTuple):
    """An interactive call that stood in the queue too long, and the stage that ran meanwhile."""

    stage: str
    enqueued_at: int
    ended_at: int | None
    behind: str | None


class ModelActivity(NamedTuple):
    models: tuple[Model, ...]
    waits: tuple[Wait, ...]
    last_at: int | None


def _is_failing(calls: Sequence[ModelCall]) -> bool:
    return len(calls) >= _LEAST_CALLS and sum(call.failed_at_provider for call in calls) * 2 >= len(calls)


def _fails_beside_a_canary(work: Sequence[ModelCall], calls: Sequence[ModelCall]) -> bool:
    """A canary that passed while the work failed cannot show a recovery. One that failed with it can."""
    if not _is_failing(last := work[:_LAST_CALLS]):
        return False
    failed_at = [call.enqueued_at for call in last if call.failed_at_provider]
    first, latest = min(failed_at), max(failed_at)
    return any(call.stage == _CANARY and not call.has_failed and first <= call.enqueued_at <= latest for call in calls)


def _spell_start(calls: Sequence[ModelCall]) -> tuple[int, bool]:
    """When the failures began, and whether that is certain: the spell may reach back beyond these calls."""
    began, good = calls[0].enqueued_at, None
    for call in calls:
        if call.failed_at_provider:
            began, good = call.enqueued_at, 0
        elif good is not None and (good := good + 1) == _CALLS_THAT_END_A_SPELL:
            return began, True
    return began, False


def _stage_in_front(waiting: ModelCall, calls: Sequence[ModelCall], now: int) -> str | None:
    """Each service has a queue of its own."""
    busy: Counter[str] = Counter()
    for call in calls:
        if call is not waiting and call.service == waiting.service and call.started_at:
            end = min(call.completed_at or now, waiting.started_at or now)
            busy[call.stage] += max(0, end - max(call.started_at, waiting.enqueued_at))
    return max(+busy, key=busy.__getitem__, default=None)


class _ActivityReader(Reader[ModelActivity]):
    def __init__(self, readers: Readers) -> None:
        super().__init__(readers.path(GRAPH_DB))
        self._database = readers.database(GRAPH_DB)
        self._longest_wait = readers.settings[LONGEST_WAIT]
        self._version: Version | None = None
        self._has_open_calls = False
        self._mark: object = None
        self._finished: list[ModelCall] = []
        self._models: tuple[Model, ...] = ()

    def read(self, moment: Moment) -> Found[ModelActivity]:
        known, self._version = self._version, self._database.version()
        if self.previous and known == self._version and not self._has_open_calls and not self.previous.ahead_at:
            return self.previous
        if not (columns := self._database.columns(_TABLE)):
            return NOT_RECORDED
        self._database.require(_TABLE, *_TEXT_COLUMNS, *_TIME_COLUMNS, "success")
        until = {"until": moment.horizon}
        ((newest, ahead_at),) = self._database.rows(
            f"SELECT (SELECT max(completed_at) FROM {_TABLE} WHERE completed_at <= :until), "
            f"(SELECT CAST(max(enqueued_at) AS INTEGER) FROM {_TABLE} "
            f"WHERE enqueued_at > :until AND enqueued_at < {END_OF_TIME})",
            until,
        )
        if not self.previous or self._mark != (self._version.layout, newest):
            self._mark = self._version.layout, newest
            self._finished = self._calls("completed_at BETWEEN 1 AND :until ORDER BY completed_at DESC", until)
            self._models = self._summarise(self._finished)
        # Neo writes a dead process's calls off only when its metrics are read, so older open calls prove nothing.
        is_open = "coalesce(+completed_at > :until, 1)"
        is_open += " AND coalesce(reaped_at > :until, 1)" if "reaped_at" in columns else ""
        recent = {**until, "since": moment.now - _CONTENTION_WITHIN}
        under_way = self._calls(f"enqueued_at BETWEEN :since AND :until AND {is_open}", recent)
        self._has_open_calls = bool(under_way)
        last_at = max(
            (call.completed_at or call.enqueued_at for call in [*self._finished[:1], *under_way]), default=None
        )
        activity = ModelActivity(self._models, self._waits([*under_way, *self._finished], moment.now), last_at)
        detail = counted(len(self._models), "model")
        return self.unless_unchanged(
            Found(activity, detail, last_at is None, ahead_at=None if moment.is_past else ahead_at)
        )

    def _calls(self, condition: str, parameters: Mapping[str, object]) -> list[ModelCall]:
        (rows,) = self._database.arrays(
            f"SELECT json_group_array(json_array({_FIELDS})) FROM "
            f"(SELECT * FROM {_TABLE} WHERE +enqueued_at BETWEEN 0 AND :until AND {condition} LIMIT {_NEWEST_CALLS})",
            parameters,
        )
        return list(map(ModelCall._make, rows))

    def _summarise(self, finished: Sequence[ModelCall]) -> tuple[Model, ...]:
        by_model: defaultdict[tuple[str, str, str], list[ModelCall]] = defaultdict(list)
        for call in finished:
            by_model[call.role, call.provider, call.model].append(call)
        return tuple(self._model(calls) for _, calls in sorted(by_model.items()))

    def _model(self, calls: Sequence[ModelCall]) -> Model:
        newest, judged = calls[0], calls
        # A passing canary does not prove that large batches pass.
        work = [call for call in calls if call.stage != _CANARY]
        is_work_recent = work and newest.enqueued_at - work[0].enqueued_at <= _FAILURE_IS_FRESH_FOR
        if is_work_recent and not _is_failing(calls[:_LAST_CALLS]) and _fails_beside_a_canary(work, calls):
            judged = work
        times = sorted(took for call in calls if (took := call.took_ms) is not None)
        return Model(
            *newest[:3],
            calls=len(calls),
            failures=sum(call.failed_at_provider for call in calls),
            median_ms=percentile(times, 50) if times else None,
            last_at=judged[0].completed_at or 0,
            last_success_at=next((call.completed_at for call in judged if not call.has_failed), None),
            last_calls=tuple(judged[:_LAST_CALLS]),
            failing_since=self._failing_since(judged) if _is_failing(judged[:_LAST_CALLS]) else None,
        )

    def _failing_since(self, calls: Sequence[ModelCall]) -> int:
        began, is_certain = _spell_start(calls)
        if is_certain or len(self._finished) < _NEWEST_CALLS:
            return began
        # The outage is longer than what was read. While it lasts, its start is looked for only once.
        if known := next((each.failing_since for each in self._models if each[:3] == calls[0][:3]), None):
            return min(known, began)
        found = self._database.value(
            "SELECT CAST(coalesce(max(completed_at) FILTER (WHERE success = 1), min(completed_at)) AS INTEGER) "
            f"FROM (SELECT role, provider, model, success, completed_at FROM {_TABLE} WHERE completed_at < ? "
            f"ORDER BY completed_at DESC LIMIT {_DEEPEST_SEARCH}) WHERE (role, provider, model) = (?, ?, ?)",
            (began, *calls[0][:3]),
        )
        return int(found or began)

    def _waits(self, calls: Sequence[ModelCall], now: int) -> tuple[Wait, ...]:
        long = (
            call
            for call in calls
            if call.priority == "interactive"
            and (call.started_at or call.completed_at or now) - call.enqueued_at > self._longest_wait
        )
        newest = sorted(long, key=lambda call: -call.enqueued_at)[:_LAST_CALLS]
        return tuple(
            Wait(call.stage, call.enqueued_at, call.started_at or call.completed_at, _stage_in_front(call, calls, now))
            for call in newest
        )


PROVIDER_CALLS: Source[ModelActivity] = Source(
    "provider",
    "Neo's calls to its model servers",
    GRAPH_DB,
    _ActivityReader,
    Pace.COSTLY,
    reads_history=True,
    newest=lambda activity: activity.last_at,
)


def _last_work_at(snapshot: Snapshot, activity: ModelActivity) -> int:
    """The last model call or tool call. Windows end there, so that an outage does not end because everything has."""
    calls = snapshot[CALLS].value
    return max(activity.last_at or 0, (calls.last_finished_at if calls else None) or 0)


def failing_models(snapshot: Snapshot) -> list[Model]:
    """Those that fail, unless another model has taken over their role or Neo has long stopped calling them."""
    if (activity := snapshot[PROVIDER_CALLS].value) is None:
        return []
    in_use_since = _last_work_at(snapshot, activity) - _FAILURE_IS_FRESH_FOR
    return [model for model in activity.models if model.failing_since is not None and model.last_at >= in_use_since]


def _failure_count(model: Model) -> str:
    in_a_row = len(list(takewhile(lambda call: call.failed_at_provider, model.last_calls)))
    if in_a_row == len(model.last_calls):
        return f"each of its last {in_a_row} calls"
    failures = sum(call.failed_at_provider for call in model.last_calls)
    good_since = len(list(takewhile(lambda call: not call.has_failed, model.last_calls)))
    recovery = f", but not the last {good_since}" if good_since > 1 else ""
    return f"{failures} of its last {len(model.last_calls)} calls{recovery}"


@rule("provider.failing", needs=[PROVIDER_CALLS], evidence="models", rank=8)
def failing(snapshot: Snapshot) -> Iterator[Finding]:
    """Half of a model's last ten calls, and at least five in all, failed at the provider, the newest within 30 min."""
    for model in failing_models(snapshot):
        failed = [call for call in model.last_calls if call.failed_at_provider]
        took = percentile(sorted(call.took_ms or 0 for call in failed), 50)
        how = "at once, as a refused connection does" if took < SECOND else "slowly, as under overload"
        yield Finding(
            Level.CRITICAL,
            f"The {model.role} model has failed {_failure_count(model)}",
            f"Check that the model server is up and has the model loaded ({model.provider}, {model.name}).",
            (model.name,),
            (
                f"The calls fail {how}: typically after {latency(took)}",
                f"They were for {listed(sorted({call.stage for call in failed}))}",
                f"The last success was at {zoned(model.last_success_at)}"
                if model.last_success_at
                else "No recent call succeeded",
            ),
            scope=model.key,
            since=model.failing_since,
            evidence_row=model.key,
        )


@rule("provider.contended", needs=[PROVIDER_CALLS], evidence="models", rank=26)
def contended(snapshot: Snapshot) -> Iterator[Finding]:
    """Interactive model calls stood in the queue for over 30 s, in the last 15 min of work."""
    activity, now = snapshot.need(PROVIDER_CALLS), snapshot.now
    since = min(now, _last_work_at(snapshot, activity)) - _CONTENTION_WITHIN
    if waits := [wait for wait in activity.waits if (wait.ended_at or now) >= since]:
        longest = max((wait.ended_at or now) - wait.enqueued_at for wait in waits)
        stages = [stage for stage, _ in Counter(wait.behind for wait in waits).most_common() if stage]
        behind = f" behind {stages[0]}" if stages else ""
        yield Finding(
            Level.WARNING,
            f"Agents' model calls wait up to {latency(longest)} in the queue{behind}",
            "Batch work has the model server busy. Let it finish, shrink its batches, or give it its own server.",
            tuple(stages[:1]),
            tuple(f"{wait.stage} was queued at {zoned(wait.enqueued_at)}" for wait in waits[:5]),
            since=waits[-1].enqueued_at,
        )


def provider_state(snapshot: Snapshot) -> Span:
    """One word for the overview."""
    if failing_models(snapshot):
        return Span("FAILING", Tone.CRITICAL)
    activity = snapshot[PROVIDER_CALLS].value
    return Span("ok") if activity and activity.models else muted("?")


def models_listing(snapshot: Snapshot) -> Listing:
    reading, now, broken = snapshot[PROVIDER_CALLS], snapshot.now, failing_models(snapshot)
    rows = [
        Row(
            model.key,
            (
                model.role,
                model.name,
                Span("FAILING", Tone.CRITICAL) if model in broken else muted("unused" if model.failing_since else "ok"),
                figure(model.calls),
                figure(model.failures, tone=Tone.WARNING if model.failures else Tone.MUTED),
                figure(model.median_ms, latency),
                when(model.last_at, now),
                muted(model.provider),
            ),
        )
        for model in (reading.shown.models if reading.shown else ())
    ]
    numbers = (Column(title, numeric=True) for title in ("Calls", "Failed", "p50"))
    columns = (
        Column("Role", 9),
        Column("Model"),
        Column("State", 7),
        *numbers,
        Column("Last", extra=True),
        Column("Provider", extra=True),
    )
    if broken:
        status = Span(f"{broken[0].role} FAILING", Tone.CRITICAL)
    elif reading.shown:
        status = muted("" if rows else "none has finished")
    else:
        status = not_seen(reading) if reading.is_recorded else muted(reading.detail)
    return Listing("Model calls", columns, rows, source_notes(now, reading), "", status, tone_of(snapshot, "provider."))


def _model_page(snapshot: Snapshot, key: str) -> Page | None:
    activity = snapshot[PROVIDER_CALLS].shown
    if (model := next((each for each in activity.models if each.key == key), None) if activity else None) is None:
        return None
    rows = [
        Row(
            str(number),
            (
                when(call.completed_at, snapshot.now),
                call.stage,
                figure(call.started_at and call.started_at - call.enqueued_at, latency),
                figure(call.took_ms, latency),
                Span(f"failed at {call.failure_stage}", Tone.WARNING) if call.has_failed else muted("succeeded"),
            ),
        )
        for number, call in enumerate(model.last_calls)
    ]
    columns = (
        Column("Ended"),
        Column("Stage"),
        Column("Queued", numeric=True),
        Column("Took", numeric=True),
        Column("Outcome"),
    )
    facts = [
        field("Model", f"{model.name}, through {model.provider}"),
        field("Recent calls", f"{model.calls:,}, of which {model.failures:,} failed at the provider"),
        field("Last success", figure(model.last_success_at, zoned)),
    ]
    return Page(f"The {model.role} model", [*facts, Listing("Last calls", columns, rows)], model.name)


PANE = Pane("models", models_listing, _model_page, joins="Health", rank=30)
SECTION = Section(
    "Model calls", lambda context, snapshot, since: [replace(models_listing(snapshot), title="")], rank=42
)


class ModelJson(TypedDict):
    role: str
    provider: str
    model: str
    failing: bool
    failingSince: str | None
    calls: int
    failures: int
    p50DurationMs: int | None
    lastSuccessAt: str | None


@json_key("health", "provider", sources=[PROVIDER_CALLS])
def provider_json(snapshot: Snapshot) -> list[ModelJson] | None:
    activity, broken = snapshot[PROVIDER_CALLS].value, failing_models(snapshot)
    if activity is None:
        return None
    worst_first = sorted(activity.models, key=lambda model: model not in broken)
    return [
        {
            "role": model.role,
            "provider": model.provider,
            "model": model.name,
            "failing": model in broken,
            "failingSince": iso_or_none(model.failing_since),
            "calls": model.calls,
            "failures": model.failures,
            "p50DurationMs": model.median_ms,
            "lastSuccessAt": iso_or_none(model.last_success_at),
        }
        for model in worst_first[: snapshot.settings[HEALTH_LIMIT]]
    ]


@json_key("health", "totalModels", sources=[PROVIDER_CALLS])
def total_models(snapshot: Snapshot) -> int | None:
    return len(activity.models) if (activity := snapshot[PROVIDER_CALLS].value) else None


def _failure_shares(snapshot: Snapshot) -> Iterator[tuple[str, str, str, float]]:
    for model in snapshot.need(PROVIDER_CALLS).models[:20]:
        yield *model[:3], sum(call.failed_at_provider for call in model.last_calls) / len(model.last_calls)


METRIC = Metric(
    "neo_provider_failure_ratio",
    "The share of a model's last ten calls that failed at the provider.",
    _failure_shares,
    [PROVIDER_CALLS],
    ["role", "provider", "model"],
)
