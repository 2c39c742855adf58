"""Turns logged questions into FAQs, given which wordings belong together."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from neo_tui.core.settings import Settings
from neo_tui.core.times import END_OF_TIME
from neo_tui.topics.questions.concepts import STRONG, ConceptIndex, Match
from neo_tui.topics.questions.settings import CONCEPT_LIMIT, EMBEDDER, FAQ_MIN_COUNT, SIMILARITY_THRESHOLD

QUESTION_TOOLS = ("ask_knowledge_base", "query_documents")
GAP_TAG = "[KB_DEMAND_GAP]"


class Wording(NamedTuple):
    """One exact text, with the sorted times at which it was asked and at which it failed."""

    text: str
    normalised: str
    asked_at: tuple[int, ...]
    failed_at: tuple[int, ...]

    def within(self, since: int, until: int) -> "Wording":
        asked, failed = (
            times[bisect_left(times, since) : bisect_right(times, until)] for times in (self.asked_at, self.failed_at)
        )
        return self._replace(asked_at=asked, failed_at=failed)


@dataclass(frozen=True)
class Grouping:
    """What embedding taught us, by normalised text. A text that is absent stands alone."""

    model: str
    threshold: float
    clusters: Mapping[str, int]
    cosines: Mapping[str, Mapping[str, float]]
    """Each text's similarity to its nearest concepts."""


@dataclass(frozen=True)
class Faq:
    cluster_id: str
    variants: tuple[Wording, ...]
    """The canonical wording first."""
    count: int
    failures: int
    first_seen: int
    last_seen: int
    matches: tuple[Match, ...] | None
    """None without concept files."""

    @property
    def question(self) -> str:
        return self.variants[0].text

    @property
    def covered(self) -> bool | None:
        if self.matches is None:
            return None
        return bool(self.matches) and self.matches[0].score >= STRONG and self.matches[0].concept.has_guide


@dataclass(frozen=True)
class Questions:
    wordings: tuple[Wording, ...]
    faqs: tuple[Faq, ...]
    min_count: int
    threshold: float
    method: str
    not_embedded: int
    last_call_at: int | None
    """Of any Knowledge Base tool: a sign that agents are awake."""

    @cached_property
    def gaps(self) -> tuple[Faq, ...]:
        return tuple(faq for faq in self.faqs if faq.covered is False)


class Score(NamedTuple):
    """How well a threshold recovers known groups."""

    threshold: float
    precision: float | None
    """None when no two texts were put together."""
    recall: float
    f1: float


def wordings_within(wordings: Sequence[Wording], since: int, until: int | None) -> tuple[Wording, ...]:
    if not since and until is None:
        return tuple(wordings)
    clipped = (wording.within(since, END_OF_TIME if until is None else until) for wording in wordings)
    return tuple(wording for wording in clipped if wording.asked_at)


def _build_faqs(
    wordings: Sequence[Wording],
    grouping: Grouping | None,
    concepts: ConceptIndex | None,
    min_count: int,
    concept_limit: int,
) -> tuple[Faq, ...]:
    clusters = grouping.clusters if grouping else {}
    groups: defaultdict[int | str, list[Wording]] = defaultdict(list)
    for wording in wordings:
        groups[clusters.get(wording.normalised, wording.normalised)].append(wording)
    faqs = []
    for variants in groups.values():
        if (count := sum(len(wording.asked_at) for wording in variants)) < min_count:
            continue
        variants.sort(key=lambda wording: (-len(wording.asked_at), -len(wording.text), wording.text))
        canonical = variants[0]
        cosines = grouping.cosines.get(canonical.normalised, {}) if grouping else {}
        faqs.append(
            Faq(
                cluster_id=hashlib.sha256(canonical.normalised.encode(errors="replace")).hexdigest(),
                variants=tuple(variants),
                count=count,
                failures=sum(len(wording.failed_at) for wording in variants),
                first_seen=min(wording.asked_at[0] for wording in variants),
                last_seen=max(wording.asked_at[-1] for wording in variants),
                matches=concepts.match(canonical.text, cosines, concept_limit) if concepts else None,
            )
        )
    return tuple(sorted(faqs, key=lambda faq: (-faq.count, -faq.last_seen, faq.cluster_id)))


def assemble_questions(
    wordings: tuple[Wording, ...],
    grouping: Grouping | None,
    concepts: ConceptIndex | None,
    settings: Settings,
    last_call_at: int | None,
) -> Questions:
    if grouping and (grouping.threshold != settings[SIMILARITY_THRESHOLD] or settings[EMBEDDER] == "off"):
        grouping = None
    texts = {wording.normalised for wording in wordings}
    return Questions(
        wordings=wordings,
        faqs=_build_faqs(wordings, grouping, concepts, settings[FAQ_MIN_COUNT], settings[CONCEPT_LIMIT]),
        min_count=settings[FAQ_MIN_COUNT],
        threshold=settings[SIMILARITY_THRESHOLD],
        method="semantic" if grouping else "exact",
        not_embedded=len(texts.difference(grouping.clusters) if grouping else texts),
        last_call_at=last_call_at,
    )
