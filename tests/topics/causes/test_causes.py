import pytest

from neo_tui.core.finding import Finding, Level
from neo_tui.core.times import DAY, HOUR, MINUTE
from neo_tui.topics.causes.rules import link_causes
from tests.support import operations as ops
from tests.support.neo import NOW

BEGAN = NOW - 8 * HOUR


def finding(code, scope="", since=BEGAN, subjects=(), level=Level.CRITICAL):
    return Finding(level, "", "", subjects, scope=scope, since=since, code=code)


def cause_of(neo, symptom, *others):
    cause = next(iter(link_causes(neo.snapshot(), [symptom, *others]))).cause
    return cause and cause.code


EMBEDDER = finding("provider.failing", "embedding ollama small")
CHAT = finding("provider.failing", "chat ollama large")
DRAIN = finding("memory.drain-stalled", "embedding")


@pytest.mark.parametrize(
    ("cause", "symptom"),
    [
        (EMBEDDER, DRAIN),
        (EMBEDDER, finding("calls.refused", "query_raw_memories")),
        (EMBEDDER, finding("kb.failing")),
        (EMBEDDER, finding("task.failing", "kbSync")),
        (EMBEDDER, finding("provider.contended")),
        (CHAT, finding("kb.failing", subjects=("ask_knowledge_base",))),
        (finding("task.failing", "ollama"), EMBEDDER),
        (finding("task.failing", "embedDaemon"), DRAIN),
        (finding("task.failing", "chroma"), finding("calls.refused", "query_summaries")),
        (finding("deployment.inactive"), finding("rem.stalled")),
        (finding("service.unheard"), finding("calls.silent")),
        (finding("calls.crash-loop"), finding("calls.unfinished")),
        (finding("calls.refused", "query_summaries"), finding("calls.failing", "query_summaries")),
        (finding("rem.stalled"), finding("rem.backlog")),
        (finding("service.down", "chroma"), finding("service.restarting", "chroma", level=Level.WARNING)),
        (CHAT, finding("rem.failed")),
        (CHAT, finding("rem.stalled")),
        (finding("service.down", "local-model"), EMBEDDER),
        (finding("service.down", "chroma"), DRAIN),
        (finding("service.down", "mc-server"), finding("calls.silent")),
        (finding("service.down", "mc-server"), finding("memory.messages-undelivered")),
        (finding("service.down", "kb-server"), finding("kb.failing")),
        (finding("service.down", "orchestrator"), finding("rem.missed")),
        (finding("service.restarting", "orchestrator"), finding("service.down", "orchestrator")),
        (finding("task.starved", subjects=("dream",)), finding("rem.stalled")),
        (finding("task.starved", subjects=("backup",)), finding("backup.stale")),
        (finding("lease.orphaned", subjects=("kbSync", "dream")), finding("task.starved")),
        (finding("calls.stalled"), DRAIN),
        (finding("calls.frozen"), finding("calls.slow")),
        (finding("store.empty"), finding("backup.unusable")),
        (EMBEDDER, finding("calls.regressed", "query_summaries")),
        (CHAT, finding("rem.no-summaries")),
        (finding("task.failing", "summary"), finding("rem.no-summaries")),
        (finding("task.starved", subjects=("summary",)), finding("rem.no-summaries")),
    ],
)
class TestAPossibleCause:
    @pytest.fixture(autouse=True)
    def _on_a_host_where_it_takes_one(self, neo, cause):
        if cause.scope == "embedDaemon":
            ops.task(neo, "embedDaemon", NOW - DAY)

    def test_is_claimed_when_the_times_agree(self, neo, cause, symptom):
        assert cause_of(neo, symptom, cause) == cause.code

    def test_is_not_when_the_symptom_came_first(self, neo, cause, symptom):
        assert cause_of(neo, symptom._replace(since=BEGAN - 2 * DAY), cause) is None

    def test_is_never_its_symptoms_symptom(self, neo, cause, symptom):
        assert cause_of(neo, cause, symptom) is None


@pytest.mark.parametrize(
    ("bystander", "symptom"),
    [
        (CHAT, DRAIN),
        (CHAT, finding("kb.failing", subjects=("query_documents",))),
        (finding("task.failing", "golden-path"), DRAIN),
        (finding("deployment.inactive"), finding("calls.stalled")),
        (finding("service.unheard", "kb-server"), finding("calls.silent")),
        (finding("calls.refused", "query_summaries"), finding("calls.failing", "list_messages")),
        (EMBEDDER, finding("memory.drain-stalled", "graph")),
        (EMBEDDER, finding("calls.failing", "list_messages")),
        (EMBEDDER, finding("rem.failed")),
        (finding("service.down", "kb-server"), finding("calls.silent")),
        (finding("service.down", "orchestrator"), DRAIN),
        (finding("service.down", "mc-server", since=None), DRAIN),
        (finding("service.restarting", "orchestrator", level=Level.WARNING), finding("rem.stalled")),
        (finding("task.starved", subjects=("summary",)), finding("rem.stalled")),
        (finding("lease.orphaned", subjects=("dream",)), finding("rem.stalled")),
    ],
)
def test_a_bystander_is_no_cause(neo, bystander, symptom):
    assert cause_of(neo, symptom, bystander) is None


@pytest.mark.parametrize("cause", [EMBEDDER, finding("provider.contended")], ids=["failing", "contended"])
@pytest.mark.parametrize(
    ("tools", "is_claimed"), [(["query_summaries"], True), (["query_summaries", "add_message"], False)]
)
def test_the_model_explains_slow_calls_only_if_all_are_searches(neo, cause, tools, is_claimed):
    ids = tuple(neo.call(NOW - HOUR, tool, 2 * MINUTE) for tool in tools)
    assert (cause_of(neo, finding("calls.slow", subjects=ids), cause) == cause.code) is is_claimed


@pytest.mark.parametrize(("code", "expected"), [("KB_VECTOR_EMBED_FAILED", "provider.failing"), ("KB_AUTH", None)])
def test_the_model_explains_a_tenant_sync_by_its_error(neo, code, expected):
    ops.repositories(neo, app={"consecutiveFailures": 5, "lastErrorCode": code})
    assert cause_of(neo, finding("kb.sync-failing"), EMBEDDER) == expected


def test_a_wedge_does_not_explain_a_drain_that_runs_elsewhere(neo):
    ops.task(neo, "embedDaemon", NOW - DAY, running=True)
    assert cause_of(neo, DRAIN, finding("calls.stalled")) is None


def test_on_a_host_the_drain_dies_with_the_orchestrator(neo):
    ops.task(neo, "embedDaemon", NOW - DAY, running=True)
    assert cause_of(neo, DRAIN, finding("service.down", "orchestrator")) == "service.down"


def test_a_dead_server_is_one_headline(neo):
    ops.pulse(neo)
    ops.task(neo, "summary", NOW - 5 * MINUTE)
    ops.heartbeat(neo, "mc-server", NOW - 40 * MINUTE)
    ops.traffic(neo, NOW - 5 * HOUR, NOW - 40 * MINUTE)
    ops.memories(neo, [NOW - 40 * MINUTE], embedded_after=None)
    causes = {each["code"]: each["causedBy"] for each in neo.answer("status")["findings"]}
    assert causes == {"service.down": None, "calls.silent": "service.down", "memory.drain-stalled": "service.down"}


class TestAFailedHealthCheck:
    """It has no date, so it takes the one from which callers have felt it."""

    CHROMA = finding("service.down", "chroma", since=None)
    REFUSALS = finding("calls.refused", "query_summaries")

    def test_explains_what_callers_feel_now(self, neo):
        assert cause_of(neo, self.REFUSALS, self.CHROMA) == "service.down"

    def test_explains_what_began_with_that(self, neo):
        assert cause_of(neo, DRAIN, self.CHROMA, self.REFUSALS) == "service.down"

    def test_does_not_explain_what_is_older(self, neo):
        assert cause_of(neo, DRAIN._replace(since=BEGAN - DAY), self.CHROMA, self.REFUSALS) is None


def test_a_deployment_that_stopped_days_ago_is_one_headline(neo):
    ops.traffic(neo, NOW - 5 * HOUR)
    neo.cycle(NOW - 30 * MINUTE)
    neo.summaries(2, "pending", at=NOW - 20 * MINUTE)
    headlines = [each.code for each in neo.snapshot(NOW + 3 * DAY).findings if each.cause is None]
    assert headlines == ["deployment.inactive"]
