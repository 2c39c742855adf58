"""What the question log shows without any model: periods, askers, guides and failures."""

import pytest

from neo_tui.core.times import DAY, HOUR, MINUTE, SECOND
from tests.support.app import monitoring
from tests.support.neo import NOON, NOW

OLD, NEW = "how to rotate the key", "how to change the theme"


@pytest.fixture
def asked(neo):
    neo.ask(*[OLD] * 5, at=NOW - 20 * DAY)
    neo.ask(*[NEW] * 3, OLD, at=NOW - HOUR)
    return neo


def faqs(cli, *options):
    return cli("faqs", "--embedder", "off", "--at", NOON, "--json", *options).json


def counts(document):
    return {faq["canonicalQuery"]: faq["count"] for faq in document["faqs"]}


@pytest.mark.parametrize("since", ["7d", "2026-11-24"])
def test_a_period_counts_only_its_own_questions(asked, cli, since):
    assert counts(faqs(cli)) == {OLD: 6, NEW: 3}
    assert counts(faqs(cli, "--since", since)) == {NEW: 3}


def test_a_period_that_is_none_is_bad_usage(asked, cli):
    assert cli("gaps", "--since", "lately").code == 2


@pytest.mark.anyio
async def test_plus_and_minus_change_the_period(asked):
    async with monitoring(asked.deployment()) as operator:
        await operator.press("5", "plus")
        await operator.press("plus")
        assert "last 7d" in operator.text
        assert OLD not in operator.text
        await operator.press("minus")
        assert OLD in operator.text


def test_a_minimum_of_zero_lists_everything(neo):
    neo.ask("only once")
    assert neo.answer("list_agent_faqs", min_count=0)["count"] == 1
    assert neo.deployment({"NEO_KB_FAQ_MIN_COUNT": "0"}).warnings == ()


@pytest.mark.parametrize(
    ("callers", "askers"), [(["SECRET-a", "SECRET-b", "SECRET-a"], 2), (["unknown", None, "root"], None)]
)
def test_askers_are_counted_and_never_named(neo, cli, callers, askers):
    neo.ask(*[OLD] * 3)
    for row, caller in enumerate(callers, 1):
        neo.sql("UPDATE kb_query_log SET agent_id = ? WHERE rowid = ?", (caller, row))
    assert [detail["askers"] for detail in faqs(cli)["details"].values()] == [askers]
    assert "SECRET" not in repr(neo.snapshot())


def test_the_covering_guide_is_named(neo, cli):
    neo.ask(*["What is key rotation?"] * 3)
    neo.concepts(("keys", "Key Rotation", "", True))
    (neo.data / "concepts/edges.jsonl").write_text(
        '{"source": "keys", "target": "file:learn/Keys.md", "type": "EXPLAINED_BY"}'
    )
    assert [detail["guides"] for detail in faqs(cli)["details"].values()] == [["learn/Keys.md"]]
    assert "Keys.md" in cli("faqs", "--embedder", "off").out


class TestFailing:
    def calls(self, neo, outcomes, end=NOW - MINUTE):
        """One a minute, oldest first: `x` failed, and `.` did not."""
        for back, outcome in enumerate(reversed(outcomes)):
            neo.ask("Why?", at=end - back * MINUTE, success=int(outcome == "."), tool="list_documents")

    def test_three_of_the_last_five_are_a_finding_since_the_trouble_began(self, neo):
        self.calls(neo, "x...xx.x.xx")
        finding = neo.findings()["kb.failing"]
        assert finding.summary == "3 of the Knowledge Base's last 5 calls failed"
        assert finding.since == NOW - 7 * MINUTE

    @pytest.mark.parametrize("outcomes", ["xx", "x.x..", "xxxxx..."])
    def test_fewer_are_none(self, neo, outcomes):
        self.calls(neo, outcomes)
        assert "kb.failing" not in neo.findings()

    def test_calls_that_passed_the_deadline_count(self, neo):
        self.calls(neo, "...")
        neo.sql("UPDATE kb_query_log SET duration_ms = ?", (61 * SECOND,))
        assert "took 1m or more" in neo.findings()["kb.failing"].summary

    def test_a_later_success_ends_it_and_waiting_does_not(self, neo):
        self.calls(neo, "xxx", end=NOW - 2 * HOUR)
        assert "kb.failing" in neo.findings()
        self.calls(neo, ".")
        assert "kb.failing" not in neo.findings()

    @pytest.mark.parametrize(("minutes_later", "stands"), [(30, True), (90, False)])
    def test_it_ends_once_the_deployment_has_worked_on_for_an_hour(self, neo, minutes_later, stands):
        self.calls(neo, "xxx", end=NOW - 2 * HOUR)
        neo.call(NOW - 2 * HOUR + minutes_later * MINUTE)
        assert ("kb.failing" in neo.findings()) is stands

    def test_calls_dated_in_the_future_do_not_end_it(self, neo):
        self.calls(neo, "xxx")
        self.calls(neo, ".....", end=NOW + DAY)
        assert {"kb.failing", "clock.ahead"} <= set(neo.findings())
