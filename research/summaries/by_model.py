"""A language model writes a summary, in stages where the talk is long, and the checker verifies each line."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

from integrations.llm.session import Session, tokens_of, with_schema
from integrations.llm.wire import ModelFailed, NotAsked, TooLong
from memory.armor import for_prompt
from memory.checker.claims import Checked, Checker, Refused
from memory.conversations.transcript import Passage, numbered, plain, transcript
from memory.models import Message
from memory.models.exposure import Exposure, exposure_of_question
from memory.text.terms import query_terms
from research.answering.passages import decisions_in, passages_in, states
from research.questions.periods import period_words
from research.questions.summary_request import SummaryKind
from research.reader.rulings import contradicts
from research.summaries import prompts
from research.summaries.cues import PROMISES, SETTLES
from research.summaries.lines import CHANGED_SINCE, Line, Section, full_stop
from research.summaries.material import Material
from research.summaries.prompts import Choice, ProposedSummary
from research.summaries.quotations import best_sentence, has_substance, quoted

STAGE_TOKENS = 22_000
MAX_STAGES = 6
# Of what is left of the run's tokens. The rest is for the replies and the last choice.
SHARE_FOR_READING = 0.6
MIN_TOKENS = 200
TOKENS_OF_A_HEADING = 15
MAX_LINES = 50
EARLIER = "earlier"


def size_of(passages: list[Passage]) -> int:
    return TOKENS_OF_A_HEADING + sum(tokens_of(str(each)) + 2 for each in passages)


def pieces_of(talk: list[Passage], room: int) -> Iterator[list[Passage]]:
    piece: list[Passage] = []
    used = size_of([])
    for passage in talk:
        size = size_of([passage]) - size_of([])
        if piece and used + size > room:
            yield piece
            piece = []
            used = size_of([])
        piece.append(passage)
        used += size
    yield piece


@dataclass
class ModelSummariser:
    model: Session
    material: Material
    question: str
    shown: list[Passage] = field(default_factory=list)
    read: set[Message] = field(default_factory=set)
    """The messages of the stages that were summarised."""
    stages: int = 0
    refused: int = 0

    @property
    def clearance(self) -> Exposure:
        return self.model.endpoint.clearance

    def lines(self) -> list[Line]:
        """Raises `ModelFailed` unless at least one stage was summarised."""
        try:
            return self.staged()
        except TooLong:  # the endpoint's context is known now
            return self.staged()

    def staged(self) -> list[Line]:
        lines: list[Line] = []
        for stage in self.planned()[::-1]:  # should the budget end early, the latest has been read
            try:
                lines = self.written(stage) + lines
            except ModelFailed:
                if not self.stages:
                    raise
                break
        return self.chosen(lines) if self.stages > 1 else lines

    def passages(self) -> list[Passage]:
        material = self.material
        said = set(self.material.said)
        own = {fact for view in (*material.views, *material.commitments) for fact in view.step.facts}
        passages = [
            each
            for each in passages_in(material.evidence, self.clearance)
            if each.fact is None or each.fact in own or each.fact.amends_id or material.request.topic
        ]
        for each in passages:
            if each.message and each.message not in said:
                each.notes += [EARLIER]
        return passages

    def planned(self) -> list[list[Passage]]:
        """In time order. Where not all fits, the talk that settles or promises the most for its length is read."""
        overhead = tokens_of(with_schema(prompts.SUMMARY, ProposedSummary) + self.request_prompt())
        room = min(STAGE_TOKENS, self.model.prompt_room - overhead)
        if room < MIN_TOKENS:
            raise NotAsked("was not asked, as its context or this run's budget leaves no room for the messages")
        talks = (list(talk) for _, talk in groupby(self.passages(), key=lambda each: each.conversation))
        pieces = [piece for talk in talks for piece in pieces_of(talk, room)]
        stages = 1 if self.material.request.topic else MAX_STAGES
        left = max(room, min(stages * room, int(SHARE_FOR_READING * self.model.left_in_run()[0])))
        kept: list[int] = []
        for index in sorted(range(len(pieces)), key=lambda index: (-self.score(pieces[index]), -index)):
            if (size := size_of(pieces[index])) <= left:
                kept.append(index)
                left -= size
        planned: list[list[Passage]] = []
        used = room
        for piece in (pieces[index] for index in sorted(kept)):
            if used + size_of(piece) > room:
                planned.append([])
                used = 0
            planned[-1] += piece
            used += size_of(piece)
        return planned

    def score(self, piece: list[Passage]) -> float:
        stated = {view.fact.message_id for view in self.material.views} | {
            h.message.pk for h in self.material.evidence.hits
        }
        facts = sum(each.message is None or each.message.pk in stated for each in piece)
        cues = sum(bool(SETTLES.search(each.text) or PROMISES.search(each.text)) for each in piece)
        return (2 * facts + cues + len({each.author for each in piece}) / 2) / math.sqrt(size_of(piece))

    def request_prompt(self) -> str:
        material, request = self.material, self.material.request
        reader = material.actor.person if request.kind in (SummaryKind.PERIOD, SummaryKind.OPEN) else None
        about = " or ".join(plain(each.name) for each in request.people) or for_prompt(request.topic)
        lines = [
            f"Today is {material.today}.",
            f"The period is {period_words(material.period)}." if material.period else "",
            f"The reader is {plain(reader.name)}." if reader else "",
            f"Request: {for_prompt(self.question)}" if self.question else "",
            f"It is about: {about}" if about else "",
            prompts.TASKS_BY_KIND[request.kind],
        ]
        return "\n".join(filter(None, lines))

    def exposure(self, passages: list[Passage]) -> Exposure:
        return max([exposure_of_question(self.material.actor), *(each.exposure for each in passages)])

    def written(self, stage: list[Passage]) -> list[Line]:
        passages = numbered(stage)
        evidence = self.material.evidence
        self.shown += stage
        proposed = self.model.structured(
            ProposedSummary,
            purpose="summary",
            exposure=self.exposure(stage),
            system=prompts.SUMMARY,
            prompt=f"{transcript(stage, evidence.adjacent or None)}\n\n{self.request_prompt()}",
        )
        checker = Checker(passages, f"{self.question} {self.request_prompt()}", self.material.today)
        decisions = decisions_in(evidence)
        lines = []
        for each in proposed.lines[:MAX_LINES]:
            with suppress(Refused):
                checked = checker.check(each.text, each.cited)
                if each.section == "history" or not any(contradicts(checked, decision) for decision in decisions):
                    lines.append(self.line_of(checked, each.section))
        self.refused += len(proposed.lines[:MAX_LINES]) - len(lines)
        if proposed.lines and not lines:
            raise NotAsked("said nothing that the sources bear out")
        lines += self.quotations_for_refused(proposed, checker, lines)
        self.stages += 1
        self.read |= {each.message for each in stage if each.message}
        return lines

    def quotations_for_refused(self, proposed: ProposedSummary, checker: Checker, lines: list[Line]) -> list[Line]:
        """A line that failed on one word may be about what mattered most, so its message is quoted."""
        cited = {message for line in lines for message in line.messages}
        quotations = []
        for each in (line for line in proposed.lines[:MAX_LINES] if line.sources):
            with suppress(Refused):
                passage = checker.citation(*each.cited[0]).passage
                if (
                    (message := passage.message)
                    and message not in cited
                    and not passage.notes
                    and has_substance(message)
                ):
                    cited.add(message)
                    text = quoted(message, best_sentence(message, query_terms(each.cited[0][1])))
                    quotations.append(Line.quoting(Section.FACTS, text, message))
        return quotations

    def line_of(self, checked: Checked, section: str) -> Line:
        main_source = checked.passages[0]
        text = full_stop(checked.text)
        views = [
            view for view in (*self.material.commitments, *self.material.views) if states(main_source, [view.fact])
        ]
        is_replaced = views and all(view.step in view.chain.replaced for view in views)
        if is_replaced and section in ("decision", "outcome", "now"):
            text = f"{text} {CHANGED_SINCE}"
        messages = [each.message for each in checked.passages if each.message]
        facts = [view.fact for view in views if len(views) == 1 and section in ("decision", "task")]
        return Line(prompts.SECTIONS[section], text, checked.sources, messages, facts)

    def chosen(self, lines: list[Line]) -> list[Line]:
        """The last stage only picks among checked lines, so it can add nothing."""
        listed = (f"[{n}] {line.at.date()}, {line.section}: {line.text}" for n, line in enumerate(lines, 1))
        with suppress(ModelFailed):
            keep = self.model.structured(
                Choice,
                purpose="summary",
                exposure=self.exposure(self.shown),
                system=prompts.CHOICE,
                prompt="\n".join(listed),
            ).keep
            return [lines[n - 1] for n in dict.fromkeys(keep) if 1 <= n <= len(lines)] or lines
        return lines
