"""FAQs and documentation gaps as JSON, and their MCP tools. The commands embed first, so `cli.questions` has them."""

from typing_extensions import TypedDict

from neo_tui.core import kinds
from neo_tui.core.context import Context
from neo_tui.core.field import Field
from neo_tui.core.report import Answer, report
from neo_tui.core.snapshot import Snapshot
from neo_tui.topics.questions.concepts_source import CONCEPTS
from neo_tui.topics.questions.grouping_source import GROUPING
from neo_tui.topics.questions.model import GAP_TAG, Faq, Questions, wordings_within
from neo_tui.topics.questions.settings import FAQ_MIN_COUNT, SIMILARITY_THRESHOLD
from neo_tui.topics.questions.source import QUESTION_SOURCES, QUESTIONS, regrouped
from neo_tui.topics.questions.views import faqs_listing, gaps_listing


class FaqJson(TypedDict):
    clusterId: str
    canonicalQuery: str
    normalizedQuery: str
    variants: list[str]
    count: int
    failureCount: int
    firstSeen: int
    lastSeen: int
    relatedConceptIds: list[str] | None
    hasStrongGuideCoverage: bool | None
    similarityThreshold: float


class FaqsJson(TypedDict):
    count: int | None
    minCount: int
    similarityThreshold: float
    method: str
    faqs: list[FaqJson] | None


class GapJson(TypedDict):
    tag: str
    clusterId: str
    canonicalQuery: str
    count: int
    relatedConceptIds: list[str] | None


class GapsJson(TypedDict):
    gaps: list[GapJson] | None
    coverageKnown: bool
    method: str


def _concept_ids(faq: Faq) -> list[str] | None:
    return None if faq.matches is None else [match.concept.id for match in faq.matches]


def _emptiness(snapshot: Snapshot) -> list[str]:
    questions = snapshot[QUESTIONS].value
    return ["the question log is empty"] if questions and not questions.wordings else []


def _faq(faq: Faq, questions: Questions) -> FaqJson:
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


def faqs_document(snapshot: Snapshot, limit: int) -> FaqsJson:
    questions = snapshot[QUESTIONS].value
    faqs = [_faq(faq, questions) for faq in questions.faqs[:limit]] if questions else None
    return {
        "count": None if faqs is None else len(faqs),
        "minCount": snapshot.settings[FAQ_MIN_COUNT],
        "similarityThreshold": snapshot.settings[SIMILARITY_THRESHOLD],
        "method": questions.method if questions else "exact",
        "faqs": faqs,
    }


def gaps_document(snapshot: Snapshot) -> GapsJson:
    questions = snapshot[QUESTIONS].value
    gaps: list[GapJson] = [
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
        "coverageKnown": snapshot[CONCEPTS].value is not None,
        "method": questions.method if questions else "exact",
    }


@report(
    None,
    tool="list_agent_faqs",
    sources=QUESTION_SOURCES,
    fields=[
        Field("limit", kinds.WHOLE, "How many to list", 25, mcp_name="limit"),
        Field(
            "min_count", kinds.WHOLE, "How often a question must be asked", setting=FAQ_MIN_COUNT, mcp_name="minCount"
        ),
        Field("refresh", kinds.SWITCH, "Changes nothing, since every answer is fresh", False, mcp_name="refresh"),
        Field(
            "since", kinds.COUNT, "Count only questions from this epoch millisecond on", 0, mcp_name="sinceTimestamp"
        ),
    ],
)
def faqs(context: Context, snapshot: Snapshot, limit: int, refresh: bool = False, since: int = 0) -> Answer[FaqsJson]:
    """List what agents ask the Knowledge Base most."""
    if since and (asked := snapshot[QUESTIONS].value):
        snapshot = regrouped(snapshot, wordings_within(asked.wordings, since, None), snapshot[GROUPING].value)
    found = snapshot[QUESTIONS].value
    return Answer(
        faqs_document(snapshot, limit),
        lambda: [faqs_listing(snapshot, found.faqs[:limit] if found else ())],
        int(found is None),
        _emptiness(snapshot),
    )


@report(None, tool="list_demand_gaps", sources=QUESTION_SOURCES)
def gaps(context: Context, snapshot: Snapshot) -> Answer[GapsJson]:
    """List the frequent questions that no guide covers."""
    return Answer(
        gaps_document(snapshot),
        lambda: [gaps_listing(snapshot)],
        int(snapshot[QUESTIONS].value is None),
        _emptiness(snapshot),
    )
