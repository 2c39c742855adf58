"""FAQs and documentation gaps."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from neo_tui.core.reading import State
from neo_tui.core.screen import Page
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted
from neo_tui.core.times import DAY, midnight, stamp
from neo_tui.core.view.model import Cell, Column, Drawing, Line, Listing, Row, Span, Tone
from neo_tui.core.view.parts import MOST_ROWS, field, figure, muted, sparkline, trouble, when
from neo_tui.topics.questions.concepts_source import CONCEPTS
from neo_tui.topics.questions.grouping_source import GROUPING
from neo_tui.topics.questions.model import GAP_TAG, Faq, Questions, Score
from neo_tui.topics.questions.source import QUESTIONS

_TREND_DAYS = 10
_COLUMNS = (
    Column("Question"),
    Column("Asked", 5, numeric=True),
    Column("Failed", 6, numeric=True),
    Column("Wordings", 8, numeric=True, needs=130),
    Column(f"{_TREND_DAYS} days", _TREND_DAYS),
    Column("Guide", 7),
    Column("Best concept", 22, needs=110),
    Column("Last asked", 11, needs=140),
)


def _coverage(faq: Faq) -> Span:
    if faq.covered is None:
        return muted("unknown")
    return Span("covered", Tone.OK) if faq.covered else Span("GAP", Tone.WARNING)


def _trend(faq: Faq, today: int) -> Drawing:
    def draw(width: int) -> Line:
        edges = [today + DAY * (1 - back) - 1 for back in range(_TREND_DAYS, -1, -1)]
        asked = [sum(bisect_right(wording.asked_at, edge) for wording in faq.variants) for edge in edges]
        counts = [asked[day + 1] - asked[day] for day in range(_TREND_DAYS)]
        days = sparkline(counts, max(*counts, 3) * 4 / 3)  # short of full height, so that rows do not touch
        return [muted("·") if bar == " " else Span(bar, Tone.ACCENT) for bar in days]

    return draw


def faq_rows(faqs: Sequence[Faq], today: int) -> list[Row]:
    return [
        Row(
            faq.cluster_id,
            (
                faq.question,
                figure(faq.count),
                figure(faq.failures, tone=Tone.WARNING if faq.failures else Tone.MUTED),
                figure(len(faq.variants)),
                _trend(faq, today),
                _coverage(faq),
                faq.matches[0].concept.id if faq.matches else muted("-"),
                when(faq.last_seen, today),
            ),
        )
        for faq in faqs[:MOST_ROWS]
    ]


def _method(questions: Questions) -> Span:
    if questions.method == "exact":
        return Span("exact repeats only: nothing is embedded", Tone.WARNING)
    waiting = f", {questions.not_embedded:,} new grouped exactly" if questions.not_embedded else ""
    return Span(f"by meaning at {questions.threshold:g}{waiting}")


def faqs_listing(snapshot: Snapshot, faqs: Sequence[Faq] | None = None) -> Listing:
    questions, concepts, now = snapshot[QUESTIONS].shown, snapshot[CONCEPTS], snapshot.now
    notes = trouble(snapshot[QUESTIONS], now)
    if questions is None:
        return Listing("Frequent questions", notes=notes)
    if concepts.value is None and concepts.state is not State.UNREADABLE:
        notes += [muted("No concept files: guide coverage is unknown, and no gap is claimed")] * bool(questions.faqs)
    else:
        notes += trouble(concepts, now)
    notes += trouble(snapshot[GROUPING], now) if snapshot[GROUPING].problems else []
    empty = (
        f"None was asked {counted(questions.min_count, 'time')}" if questions.wordings else "The question log is empty"
    )
    rows = snapshot.memo(faq_rows, questions.faqs if faqs is None else faqs, midnight(now))
    return Listing("Frequent questions", _COLUMNS, rows, notes, muted(empty), _method(questions))


def find_faq(snapshot: Snapshot, cluster_id: str | None) -> Faq | None:
    questions = snapshot[QUESTIONS].shown
    return next((faq for faq in questions.faqs if faq.cluster_id == cluster_id), None) if questions else None


def _concept_notes(faq: Faq) -> list[Cell]:
    if faq.matches is None:
        return []
    concepts = ", ".join(
        f"{match.concept.id} ({min(match.score, 1):.2f}{'' if match.concept.has_guide else ', no guide'})"
        for match in faq.matches
    )
    return [field("Concepts", Span(f"{GAP_TAG} " * (not faq.covered), Tone.WARNING), concepts or "none matches")]


def wordings_listing(faq: Faq | None) -> Listing:
    if faq is None:
        return Listing("Wordings", empty=muted("No question is selected"))
    rows = [
        Row(wording.text, (wording.text, figure(len(wording.asked_at)), figure(len(wording.failed_at))))
        for wording in faq.variants[:MOST_ROWS]
    ]
    return Listing("Wordings", (Column("Wording"), *_COLUMNS[1:3]), rows, _concept_notes(faq))


def faq_page(faq: Faq) -> Page:
    lines = [
        field("Question", faq.question),
        field("Asked", f"{counted(faq.count, 'time')}, {faq.failures:,} failed"),
        field("Between", f"{stamp(faq.first_seen)} and {stamp(faq.last_seen)} UTC"),
        field("Guide", _coverage(faq)),
    ]
    return Page("Frequent question", [*lines, wordings_listing(faq)], faq.question)


def gaps_listing(snapshot: Snapshot) -> Listing:
    questions = snapshot[QUESTIONS].value
    listing = faqs_listing(snapshot, questions.gaps if questions else ())
    rows = [row._replace(cells=(*row.cells[:5], Span(GAP_TAG, Tone.WARNING), *row.cells[6:])) for row in listing.rows]
    empty = muted("None") if questions and questions.faqs and snapshot[CONCEPTS].value else listing.empty
    return replace(
        listing, title="Documentation gaps", rows=rows, empty="" if snapshot[CONCEPTS].value is None else empty
    )


def calibration_listing(scores: Sequence[Score], best: Score) -> Listing:
    rows = [
        Row("", (*(figure(part, "{:.2f}".format) for part in score), Span("best F1" * (score is best), Tone.OK)))
        for score in scores
    ]
    return Listing(
        "", [*(Column(name, numeric=True) for name in ("Threshold", "Precision", "Recall", "F1")), Column("")], rows
    )
