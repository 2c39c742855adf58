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
    ],
)
class TestAPossibleCause:
    def test_is_claimed_when_the_times_agree(self, neo, cause, symptom):
        assert cause_of(neo, symptom, cause) == cause.code

    def test_is_not_when_the_symptom_came_first(self, neo, cause, symptom):
        assert cause_of(neo, symptom._replace(since=BEGAN - DAY), cause) is None

    def test_is_never_its_symptoms_symptom(self, neo, cause, symptom):
        assert cause_of(neo, cause, symptom) is None


@pytest.mark.parametrize(
    ("bystander", "symptom"),
    [
        (CHAT, DRAIN),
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
