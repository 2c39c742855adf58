"""Each action as the confirm dialog needs it: what to ask, how to plan, and which service applies it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from neo_tui.core.errors import UsageError
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted
from neo_tui.core.times import parse_duration
from neo_tui.core.values import Json
from neo_tui.core.view.model import Block
from neo_tui.services.journal import Journal
from neo_tui.topics.questions import save_faqs
from neo_tui.topics.questions.embedding_process import EmbeddingProcess
from neo_tui.topics.residue import acknowledge, policy, settle
from neo_tui.topics.residue.judgement import Judgement
from neo_tui.topics.storage import prune_runs, prune_telemetry
from neo_tui.views import plans

Plan = TypeVar("Plan")
Progress = Callable[[int, int], None]


class Field(NamedTuple):
    name: str
    label: str
    hint: str = ""
    default: str = ""
    shapes_plan: bool = False


class Answers(NamedTuple):
    texts: Mapping[str, str]
    archive: bool


_NOTE = Field("note", "Note", "Type why, for whoever reads the history")


class Action(ABC, Generic[Plan]):
    title: str
    verb: str
    fields: Sequence[Field] = ()
    can_archive = False

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.is_cancelled = False

    @abstractmethod
    def plan(self, answers: Answers) -> Plan:
        """Runs in a thread, and may read the deployment."""

    @abstractmethod
    def describe(self, plan: Plan, answers: Answers) -> Sequence[Block]: ...

    @abstractmethod
    async def apply(self, plan: Plan, answers: Answers, on_progress: Progress) -> str:
        """Returns what was done."""

    def objection(self, plan: Plan, answers: Answers) -> str | None:
        return "A note is needed." if answers.texts.get("note") == "" else None

    def cancel(self) -> None:
        self.is_cancelled = True


class Acknowledge(Action[Judgement]):
    verb = "Acknowledge"

    def __init__(self, journal: Journal, judgement: Judgement) -> None:
        super().__init__(journal)
        self.title = f"Accept the loss in {judgement.collection}"
        count = Field("count", "Row count", "This loss is systemic: type how many rows it is")
        self.fields = (_NOTE, count) if judgement.residue.is_systemic else (_NOTE,)
        self._judgement = judgement

    def plan(self, answers: Answers) -> Judgement:
        return self._judgement

    def describe(self, plan: Judgement, answers: Answers) -> Sequence[Block]:
        return plans.ack_plan(plan, self.journal.deployment.settings, self.journal.operator)

    def objection(self, plan: Judgement, answers: Answers) -> str | None:
        if plan.residue.is_systemic and answers.texts["count"].replace(",", "") != str(plan.residue.total):
            return "This loss is systemic: type its number of rows to accept it."
        return super().objection(plan, answers)

    async def apply(self, plan: Judgement, answers: Answers, on_progress: Progress) -> str:
        shown = plan.collection, plan.verdict.fingerprint or "", answers.texts["note"]
        await asyncio.to_thread(acknowledge.acknowledge, self.journal, *shown, accept_systemic=plan.residue.is_systemic)
        return f"Acknowledged the loss of {counted(plan.residue.total, 'row')} of {plan.collection}."


class Revoke(Action[Json]):
    title, verb, fields = "Revoke an acknowledgement", "Revoke", (_NOTE,)

    def __init__(self, journal: Journal, ack: Json) -> None:
        super().__init__(journal)
        self._ack = ack

    def plan(self, answers: Answers) -> Json:
        return self._ack

    def describe(self, plan: Json, answers: Answers) -> Sequence[Block]:
        return plans.revoke_plan(plan)

    async def apply(self, plan: Json, answers: Answers, on_progress: Progress) -> str:
        await asyncio.to_thread(acknowledge.revoke, self.journal, plan["collectionName"], answers.texts["note"], plan)
        return f"Revoked the acknowledgement of {plan['collectionName']}."


class ChangePolicy(Action[policy.PolicyPlan]):
    title, verb = "Change the policy", "Change"

    def __init__(self, journal: Journal, blocking_reason: str) -> None:
        super().__init__(journal)
        hint = "A reason to add, or one in the policy to remove"
        self.fields = (Field("reason", "Reason", hint, blocking_reason, shapes_plan=True), _NOTE)

    def plan(self, answers: Answers) -> policy.PolicyPlan:
        reason = answers.texts["reason"]
        return policy.plan_policy(self.journal, "remove" if reason in self.journal.ledger().policy else "add", reason)

    def describe(self, plan: policy.PolicyPlan, answers: Answers) -> Sequence[Block]:
        return plans.policy_plan(plan)

    async def apply(self, plan: policy.PolicyPlan, answers: Answers, on_progress: Progress) -> str:
        await asyncio.to_thread(policy.apply_policy, self.journal, plan, answers.texts["note"])
        return f"{plan.reason} is {'now' if plan.change == 'add' else 'no longer'} terminal."


class Settle(Action[settle.SettlePlan]):
    title, verb = "Settle the repair", "Settle"

    def plan(self, answers: Answers) -> settle.SettlePlan:
        if (plan := settle.plan_settle(self.journal)) is None:
            raise UsageError(plans.ALREADY_SETTLED)
        return plan

    def describe(self, plan: settle.SettlePlan, answers: Answers) -> Sequence[Block]:
        return plans.settle_plan(plan)

    async def apply(self, plan: settle.SettlePlan, answers: Answers, on_progress: Progress) -> str:
        await asyncio.to_thread(settle.apply_settle, self.journal, plan)
        return plans.SETTLED


class PruneRuns(Action[prune_runs.RunsPlan]):
    title, verb, can_archive = "Prune REM runs", "Prune", True

    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        limit = str(journal.deployment.settings.retention_limit)
        self.fields = (Field("keep", "Keep", "How many of the newest", limit, shapes_plan=True),)

    def plan(self, answers: Answers) -> prune_runs.RunsPlan:
        try:
            keep = int(answers.texts["keep"].replace(",", ""))
        except ValueError:
            raise UsageError("type how many runs to keep, as a whole number") from None
        return prune_runs.plan_prune_runs(self.journal.deployment, keep)

    def describe(self, plan: prune_runs.RunsPlan, answers: Answers) -> Sequence[Block]:
        return plans.runs_plan(plan, answers.archive)

    def objection(self, plan: prune_runs.RunsPlan, answers: Answers) -> str | None:
        return None if plan.removed else "There is nothing to remove. Type a lower number to keep."

    async def apply(self, plan: prune_runs.RunsPlan, answers: Answers, on_progress: Progress) -> str:
        done = await asyncio.to_thread(prune_runs.apply_prune_runs, self.journal, plan, archive=answers.archive)
        return plans.runs_done(*done)


class PruneTelemetry(Action[prune_telemetry.TelemetryPlan]):
    title, verb, can_archive = "Prune telemetry", "Prune", True
    fields = (Field("age", "Older than", "Such as 30d", "30d", shapes_plan=True),)

    def plan(self, answers: Answers) -> prune_telemetry.TelemetryPlan:
        cutoff = self.journal.clock() - parse_duration(answers.texts["age"])
        return prune_telemetry.plan_prune_telemetry(self.journal.deployment, cutoff)

    def describe(self, plan: prune_telemetry.TelemetryPlan, answers: Answers) -> Sequence[Block]:
        return plans.telemetry_plan(plan, answers.archive)

    def objection(self, plan: prune_telemetry.TelemetryPlan, answers: Answers) -> str | None:
        return None if plan.rows else "There is nothing to remove. Type a shorter age."

    async def apply(self, plan: prune_telemetry.TelemetryPlan, answers: Answers, on_progress: Progress) -> str:
        result = await prune_telemetry.apply_prune_telemetry(
            self.journal,
            plan,
            archive=answers.archive,
            on_progress=lambda done: on_progress(done, plan.rows),
            is_cancelled=lambda: self.is_cancelled,
        )
        return plans.telemetry_done(result)


class Embed(Action[Snapshot]):
    title, verb = "Group questions by meaning", "Embed"

    def __init__(self, journal: Journal, snapshot: Snapshot, process: EmbeddingProcess) -> None:
        super().__init__(journal)
        self._snapshot = snapshot
        self._process = process

    def plan(self, answers: Answers) -> Snapshot:
        return self._snapshot

    def describe(self, plan: Snapshot, answers: Answers) -> Sequence[Block]:
        return plans.embed_plan(plan)

    async def apply(self, plan: Snapshot, answers: Answers, on_progress: Progress) -> str:
        return await self._process.run(on_progress)

    def cancel(self) -> None:
        self._process.cancel()


class SaveFaqs(Action[save_faqs.SavePlan]):
    title, verb = "Save the FAQs", "Save"

    def __init__(self, journal: Journal, snapshot: Snapshot) -> None:
        super().__init__(journal)
        self._snapshot = snapshot

    def plan(self, answers: Answers) -> save_faqs.SavePlan:
        return save_faqs.plan_save(self._snapshot)

    def describe(self, plan: save_faqs.SavePlan, answers: Answers) -> Sequence[Block]:
        return plans.save_plan(plan)

    async def apply(self, plan: save_faqs.SavePlan, answers: Answers, on_progress: Progress) -> str:
        await save_faqs.apply_save(self.journal, plan)
        return f"Saved {counted(len(plan.faqs), 'FAQ')}."
