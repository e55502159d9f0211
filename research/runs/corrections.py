"""Correct an answer, whatever it rests on. Slack, the console and REST all call `run_correct`."""

from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from memory.access import Actor
from memory.citations.sources import Source
from memory.errors import InvalidInput, NotFound
from memory.facts.permissions import may_correct
from memory.facts.quotations import quotation_remember, stored_fact
from memory.facts.remember import fact_correct, fact_dispute, fact_remember
from memory.facts.selectors import fact_get
from memory.models import Fact, Message
from memory.timeline.chain import Step
from memory.timeline.selectors import FactView
from research.answering.from_timeline import value_of
from research.models import Run


@dataclass(frozen=True)
class Basis:
    """The stored message and fact behind one source of an answer."""

    source: Source
    fact: Fact | None
    """The fact that holds now, if one is stored."""
    message: Message | None

    def step(self, actor: Actor) -> Step:
        return fact_get(actor=actor, fact_id=self.fact.pk).step if self.fact else unstored_step(self.message)


def unstored_step(message: Message | None) -> Step:
    """A timeline step for a message that no stored fact comes from."""
    assert message
    return Step([Fact(text=message.text, author=message.author, channel=message.channel)])


def run_get(*, actor: Actor, run_id: UUID) -> Run:
    if run := Run.objects.visible_to(actor).filter(pk=run_id).first():
        return run
    raise NotFound("There is no such run.")


def correctable_sources(run: Run) -> dict[int, Source]:
    """The citations by their index. A web page or a live result is not Lore's to correct."""
    citations = enumerate(run.answer.get("citations", []))
    return {index: each for index, each in citations if each.keys() & {"message", "passage_id", "fact"}}


def basis_of(actor: Actor, run: Run, index: int | None = None) -> Basis | None:
    """The basis of one citation, by default the first. None where the answer rests on nothing in memory."""
    sources = correctable_sources(run)
    if index is None:
        if not sources:
            return None
        index = min(sources)
    if (source := sources.get(index)) is None:
        raise InvalidInput("That is not one of the answer's citations from memory.")
    channel, _, ts = source.get("message", "").partition("/")
    named = {"channel__slack_id": channel, "ts": ts} if ts else {"pk": source.get("passage_id")}
    message = Message.objects.visible_to(actor).filter(**named).first()
    fact_id = source.get("fact") or (run.answer.get("fact_id") if index == 0 else None)
    if not fact_id and message and (stored := stored_fact(actor, message, source.get("quote", ""))):
        fact_id = stored.pk
    if not fact_id and not message:
        raise NotFound("That source is no longer kept.")
    return Basis(source, current_fact_for(fact_get(actor=actor, fact_id=fact_id)) if fact_id else None, message)


def current_fact_for(view: FactView) -> Fact:
    return (view.step.latest_successor or view.step).first


@transaction.atomic
def run_correct(
    *, actor: Actor, run_id: UUID, value: str, reason: str, citation: int | None = None, scope: str = ""
) -> FactView:
    """Say what is right. It corrects or disputes the fact behind a citation, which is stored first if need be.

    Where the answer rests on nothing in memory, the words are remembered for the audience of the question.
    """
    run = run_get(actor=actor, run_id=run_id)
    if (basis := basis_of(actor, run, citation)) is None:
        return fact_remember(actor=actor, text=value, scope=run.scope)
    if (fact := basis.fact) is None:
        assert basis.message
        fact = quotation_remember(actor=actor, message=basis.message, quote=basis.source.get("quote", "")).fact
    # A second click finds the first one's correction in place.
    if fact.amends_id and (fact.author, fact.text) == (actor.person, value.strip()):
        return fact_get(actor=actor, fact_id=fact.pk)
    return correct_or_dispute(actor, fact_get(actor=actor, fact_id=fact.pk).step, value, reason, scope)


def correct_or_dispute(actor: Actor, step: Step, value: str, reason: str, scope: str) -> FactView:
    amend = fact_correct if may_correct(actor, step) else fact_dispute
    return amend(actor=actor, fact_id=step.first.pk, value=value, reason=reason, scope=scope)


def outcome_of(fact: Fact) -> str:
    """What to tell the person who wrote it."""
    outcomes: dict[str, str] = {
        Fact.Origin.CORRECTED: "Corrected to {}.",
        Fact.Origin.DISPUTED: "Noted {} as a dispute. The people involved can settle it.",
    }
    return outcomes.get(fact.origin, "Remembered: {}").format(value_of(fact))
