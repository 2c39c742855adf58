"""Rules about what agents ask."""

from collections.abc import Iterator, Sequence

from neo_tui.core.finding import Finding, Level
from neo_tui.core.rule import rule
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted, shorten
from neo_tui.topics.questions.model import Faq
from neo_tui.topics.questions.source import QUESTIONS


def _gaps_finding(gaps: Sequence[Faq]) -> Finding:
    return Finding(
        Level.INFO,
        f"{counted(len(gaps), 'frequent question has', 'frequent questions have')} no guide",
        "Write a guide, or link an existing one to its concept with an EXPLAINED_BY edge.",
        tuple(faq.cluster_id for faq in gaps),
        tuple(f"Asked {faq.count:,} times: {shorten(faq.question, 200)}" for faq in gaps[:5]),
    )


@rule("kb.demand-gap", needs=[QUESTIONS], evidence="faqs", rank=70)
def demand_gap(snapshot: Snapshot) -> Iterator[Finding]:
    """A frequent question has no guide."""
    if gaps := snapshot.need(QUESTIONS).gaps:
        yield snapshot.memo(_gaps_finding, gaps)
