"""Evidence as the passages that a language model or an AI tool reads, with people's decisions marked."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.armor import WITHHELD, for_prompt
from memory.citations.sources import statement_source
from memory.conversations.excerpts import excerpt
from memory.conversations.transcript import Passage, passages_of
from memory.models import Fact, Ruling
from memory.models.exposure import Exposure, exposure_of
from memory.timeline.chain import Chain, Step, when_said
from memory.timeline.selectors import rulings_on
from research.answering.evidence import LATEST_STEPS, LONGEST_BEST, Evidence

TOLD = "told to Lore directly"
NOTES: dict[str, str] = {
    Fact.Origin.CORRECTED: "a person's correction, which holds",
    Fact.Origin.DISPUTED: "a person's dispute",
    Fact.Origin.GOVERNED: "reviewed guidance",
}
UPHELD, OVERRULED, DONE = "a person ruled that this holds", "a person overruled this", "marked done"


@dataclass(frozen=True)
class Decision:
    """A timeline whose present state a person set, by a correction, a dispute or a ruling."""

    chain: Chain
    is_ruling: bool

    @property
    def standing(self) -> list[Fact]:
        return [fact for step in self.chain.standing for fact in step.facts]

    @property
    def overruled(self) -> list[Fact]:
        values = {fact.value_key for fact in self.standing if fact.value_key}
        ended = (fact for step in self.chain.steps if step.successor for fact in step.facts)
        return [fact for fact in ended if fact.value_key not in values]

    @property
    def exposure(self) -> Exposure:
        return max(map(exposure_of, self.standing))


def decisions_in(evidence: Evidence) -> list[Decision]:
    rulings = rulings_on(evidence.actor, evidence.facts) if evidence.facts else {}
    settled = [pair for pair, ruling in rulings.items() if ruling.verdict != Ruling.Verdict.UNRELATED]
    decisions = []
    for chain in evidence.chains:
        anchors, standing = {fact.anchor for fact in chain.facts}, [f for step in chain.standing for f in step.facts]
        is_ruling = any(pair <= anchors and fact.anchor in pair for pair in settled for fact in standing)
        if is_ruling or any(fact.origin in (Fact.Origin.CORRECTED, Fact.Origin.DISPUTED) for fact in standing):
            decisions.append(Decision(chain, is_ruling))
    return decisions


def states(passage: Passage, facts: Sequence[Fact]) -> bool:
    message = passage.message
    return passage.fact in facts or any(message and message.pk in (f.message_id, f.proposal_id) for f in facts)


def passages_in(evidence: Evidence, clearance: Exposure = Exposure.SLACK_ONLY) -> list[Passage]:
    """In time order, less what is held more closely than `clearance`."""
    passages = [each for talk in evidence.conversations for each in passages_of(talk, evidence.excerpts)]
    steps = [step for chain in evidence.chains for step in chain.steps[-LATEST_STEPS:]]
    told = sorted((fact for step in steps for fact in facts_without_message(step)), key=when_said)
    passages += [passage for fact in told if (passage := fact_passage(fact, evidence)).text != WITHHELD]
    done = [fact for step in steps if step.is_done for fact in step.facts]
    decisions = [each for each in decisions_in(evidence) if each.exposure <= clearance]
    for passage in passages:
        passage.notes += [DONE] if states(passage, done) else []
        for each in decisions:
            if states(passage, each.standing):
                passage.notes += [UPHELD] if each.is_ruling else []
            elif states(passage, each.overruled):
                passage.notes.append(OVERRULED)
    return [each for each in passages if each.exposure <= clearance]


def facts_without_message(step: Step) -> list[Fact]:
    """Those that people told Lore, and those whose message no longer answers as another part of it was forgotten."""
    return [fact for fact in step.facts if fact.message is None or fact.message.state != fact.message.State.LIVE]


def fact_passage(fact: Fact, evidence: Evidence) -> Passage:
    subject = f"{fact.subject}: " if fact.amends_id and fact.subject else ""
    text = f"{subject}{fact.text}" + (f" (reason: {fact.reason})" if fact.reason else "")
    shown = for_prompt(excerpt(text, evidence.weights, LONGEST_BEST))
    notes = [NOTES[fact.origin]] if fact.origin in NOTES else []
    return Passage(statement_source(fact), shown, TOLD, fact.pk, exposure_of(fact), fact.author, None, fact, notes)
