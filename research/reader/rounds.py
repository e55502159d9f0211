"""The model reads the evidence, may ask for more once, and gets one retry for claims that the checker refuses."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date

from integrations.llm.session import CHARACTERS_PER_TOKEN, Session, tokens_of, with_schema
from integrations.llm.wire import ModelFailed, NotAsked, TooLong
from memory.armor import for_prompt
from memory.checker.claims import Checked, Checker, Refused
from memory.conversations.transcript import Passage, numbered, transcript
from memory.models.exposure import Exposure, exposure_of_question
from memory.screening.redact import screen
from memory.search.query import FILTER
from memory.text.terms import query_terms
from research.answering.evidence import USUAL_CHARACTERS, Evidence, EvidenceBuilder
from research.answering.passages import passages_in
from research.reader import prompts
from research.reader.prompts import ProposedAnswer, ProposedClaim

MAX_CLAIMS = 8
MAX_SEARCHES = 3
LONGEST_SEARCH = 200
MAX_READ = 2
READ_WEIGHT = 3
KEPT_WEIGHT = 0.7
REPORT_SIZE = 1.5
MIN_CHARACTERS = 600
TOKENS_FOR_RETRY = 300


@dataclass
class Round:
    """One reading: what the model was shown, what it said, and which of its claims the checker accepted."""

    evidence: Evidence
    passages: dict[int, Passage]
    proposed: ProposedAnswer
    checker: Checker
    claims: list[Checked] = field(default_factory=list)
    refusals: list[tuple[ProposedClaim, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        for claim in self.proposed.claims[:MAX_CLAIMS]:
            try:
                self.claims.append(self.check(claim))
            except Refused as refusal:
                self.refusals.append((claim, str(refusal)))

    def check(self, claim: ProposedClaim) -> Checked:
        checked = self.checker.check(claim.text, claim.cited)
        replaces_member = any(not each.is_from_visitor for each in self.named(self.proposed.replaced))
        if claim is self.proposed.claims[0] and checked.passages[0].is_from_visitor and replaces_member:
            raise Refused("A guest or outsider cannot replace what a member said. Lead with the member's words.")
        replaces_chat = any("document" not in each.source for each in self.named(self.proposed.replaced))
        if claim is self.proposed.claims[0] and checked.passages[0].is_undated and replaces_chat:
            raise Refused("A document with no date cannot replace what was said in chat. Lead with the chat.")
        return checked

    def named(self, numbers: Sequence[int]) -> list[Passage]:
        return [self.passages[number] for number in dict.fromkeys(numbers) if number in self.passages]

    @property
    def is_supported(self) -> bool:
        """Whether its main claim passed. Saying that it does not know needs no claim."""
        claims = self.proposed.claims
        is_refused = not claims or any(claim is claims[0] for claim, _ in self.refusals)
        return self.proposed.status == "unknown" or not is_refused


@dataclass
class ModelReader:
    """Its methods raise `ModelFailed`."""

    model: Session
    question: str
    today: date
    earlier_question: str = ""
    live: Sequence[Passage] = ()
    is_report: bool = False
    shown: list[Passage] = field(default_factory=list)
    """Everything that the model has seen, in any round."""
    steps: list[tuple[str, str, list[str]]] = field(default_factory=list)
    """For the trace: a name, a summary and details."""

    @property
    def clearance(self) -> Exposure:
        return self.model.endpoint.clearance

    def read(self, builder: EvidenceBuilder) -> Round:
        last = self.first_round(builder)
        if last.proposed.search or last.proposed.read:
            with suppress(ModelFailed):  # what it has said so far stands
                last = self.further_round(builder, last)
        if last.refusals and last.proposed.status != "unknown":
            with suppress(ModelFailed):
                last = self.after_retry(last)
        return last

    def first_round(self, builder: EvidenceBuilder) -> Round:
        try:
            return self.ask(*self.evidence_that_fits(builder))
        except TooLong:  # the endpoint's context is known now
            return self.ask(*self.evidence_that_fits(builder))

    def further_round(self, first: EvidenceBuilder, last: Round) -> Round:
        proposed = (FILTER.sub("", screen(each)[:LONGEST_SEARCH]) for each in last.proposed.search[:MAX_SEARCHES])
        searches = [each for each in proposed if query_terms(each)]
        wanted = message_ids(last.named(last.proposed.read)[:MAX_READ])
        cited = [number for claim in last.proposed.claims for number, _ in claim.cited]
        kept = message_ids(last.named([*cited, *last.proposed.replaced, *last.proposed.nearest]))
        builder = first.for_another_round([each.pk for each in last.evidence.messages])
        builder.add(dict.fromkeys(wanted, 0), READ_WEIGHT)
        builder.add(dict.fromkeys(kept, 0), KEPT_WEIGHT, whole=len(kept))
        for text in searches:
            builder.search(text, whole=1)
        self.steps.append(("Further search", "The language model asked for more evidence.", searches))
        further = self.ask(*self.evidence_that_fits(builder), prompts.LAST_ROUND)
        further.evidence.hits = last.evidence.hits + [h for h in further.evidence.hits if h not in last.evidence.hits]
        return further

    def after_retry(self, last: Round) -> Round:
        lines = [f"- “{for_prompt(claim.text[:300])}” {reason}" for claim, reason in last.refusals]
        self.steps.append(("Check", f"Refused {len(lines)} of its claims, and asked again.", []))
        again = self.ask(last.evidence, last.passages, "\n".join([prompts.MEND, *lines]))
        return again if again.is_supported or not last.is_supported else last

    def evidence_that_fits(self, builder: EvidenceBuilder) -> tuple[Evidence, dict[int, Passage]]:
        """As much evidence as is usual, or as the endpoint's context and the run's budget leave room for."""
        overhead = with_schema(prompts.ANSWER, ProposedAnswer) + self.question_prompt(prompts.LAST_ROUND)
        room = self.model.prompt_room - tokens_of(overhead) - TOKENS_FOR_RETRY
        characters = min(int(USUAL_CHARACTERS * (REPORT_SIZE if self.is_report else 1)), room * CHARACTERS_PER_TOKEN)
        live = [replace(each) for each in self.live if each.exposure <= self.clearance]
        while characters >= MIN_CHARACTERS:
            evidence = builder.build(characters, self.clearance)
            passages = numbered([*passages_in(evidence, self.clearance), *live])
            if (tokens := tokens_of(transcript(passages.values(), evidence.adjacent))) <= room:
                return evidence, passages
            characters = int(0.9 * characters * room / tokens)
            live = live[: len(live) // 2]
        raise NotAsked("was not asked, as its context or this run's budget leaves no room for the evidence")

    def question_prompt(self, note: str) -> str:
        earlier = f"The question before it: {for_prompt(self.earlier_question)}" if self.earlier_question else ""
        lines = [f"Today is {self.today}.", f"Question: {for_prompt(self.question)}", earlier]
        return "\n".join(filter(None, [*lines, prompts.REPORT if self.is_report else "", note]))

    def ask(self, evidence: Evidence, passages: dict[int, Passage], note: str = "") -> Round:
        self.shown += passages.values()
        proposed = self.model.structured(
            ProposedAnswer,
            purpose="answer",
            exposure=max([exposure_of_question(evidence.actor), *(each.exposure for each in passages.values())]),
            system=prompts.ANSWER,
            prompt=f"{transcript(passages.values(), evidence.adjacent)}\n\n{self.question_prompt(note)}",
        )
        checker = Checker(passages, f"{self.question} {self.earlier_question}", self.today)
        return Round(evidence, passages, proposed, checker)


def message_ids(passages: Sequence[Passage]) -> list[int]:
    return [each.message.pk for each in passages if each.message]
