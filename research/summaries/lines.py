"""The lines of a summary, and the one way in which a list words a fact."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from django.db.models import Q

from memory.access import Actor
from memory.citations.sources import Source, message_source, sources_of
from memory.models import Fact, Message
from memory.text.dates import spelled
from memory.timeline.chain import Status
from memory.timeline.selectors import FactView
from research.answering.answer import shortened
from research.answering.from_timeline import is_crisp, messages_of, speaker, value_of
from research.summaries import cues
from research.summaries.quotations import MIN_TERMS, best_sentence, terms_in, words_of

MIN_WORDS = 3
LONGEST_SENTENCE = 400
LONGEST_CONTEXT = 140
CHANGED_SINCE = "This has changed since."

Openers = dict[tuple[int, str], Message]


class Section(StrEnum):
    """In the order in which they are shown. What only a rule picked out stands under a heading that claims less."""

    OPENING = "How it began"
    OUTCOME = "Outcome"
    NOW = "Where it stands"
    LATEST = "The latest word"
    DECISIONS = "Decisions and changes"
    SOUNDS_SETTLED = "Sounded settled when it was said"
    POINTS = "Main points"
    WHY = "Why"
    HISTORY = "How it got there"
    BLOCKERS = "What blocks it"
    HELD_UP = "Said to hold it up"
    FOR_YOU = "Needs you"
    TASKS = "Who does what"
    PROMISED = "Offered or promised, and perhaps done since"
    OPEN = "Still open"
    ASKED = "Asked, with no reply in its conversation"
    FACTS = "Worth knowing"
    PEOPLE = "People"
    TOPICS = "Main discussions"


@dataclass(eq=False)
class Line:
    section: Section
    text: str
    sources: list[Source]
    """The one that says it most directly comes first."""
    messages: list[Message] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    """The fact that it states, then those that this replaced."""

    @classmethod
    def quoting(cls, section: Section, text: str, *messages: Message) -> "Line":
        return cls(section, text, [message_source(each) for each in messages], list(messages))

    @property
    def at(self) -> datetime:
        return datetime.fromisoformat(self.sources[0]["at"])


def is_in_own_words(fact: Fact) -> bool:
    """Whether its text was cut from a message. Otherwise a person or a language model wrote it to stand alone."""
    return fact.origin == Fact.Origin.CAPTURED and not fact.quote


def is_listable(view: FactView) -> bool:
    """Whether a list should show it: no fragment, question, guess or lunch."""
    fact = view.fact
    if fact.origin != Fact.Origin.CAPTURED:
        return True
    if cues.SOCIAL.search(fact.text) or cues.ABOUT_THE_MEETING.search(fact.text):
        return False
    if not is_in_own_words(fact) or fact.proposal_id:
        return True
    text = fact.text
    if "?" in text or (len(re.findall(r"[^\W\d]+", text)) < MIN_WORDS and not view.replaces):
        return False
    if fact.kind == Fact.Kind.COMMITMENT:
        return bool(
            cues.PROMISES.search(text) or (fact.due_on and cues.AHEAD.search(text) and not cues.UNSURE.search(text))
        )
    if cues.HEDGES.search(text) or cues.UNSURE.search(text):
        return False
    return bool(cues.SETTLES.search(text) or (is_crisp(fact) and cues.STATES.search(text)))


def is_decision(view: FactView) -> bool:
    """A plain fact that someone changed, or told Lore to keep, has been decided."""
    kinds = (Fact.Kind.DECISION, Fact.Kind.DEADLINE, Fact.Kind.OWNER)
    is_changed = bool(view.replaces) or view.fact.signal != Fact.Signal.PLAIN
    return view.chain.facts[0].kind in kinds or (view.chain.facts[0].kind == Fact.Kind.FACT and is_changed)


def openers_of(actor: Actor, facts: Iterable[Fact]) -> Openers:
    threads = {(each.channel_id, each.thread_ts) for each in messages_of(list(facts)) if each.thread_ts}
    named = Q(channel__in={channel for channel, _ in threads}, ts__in={ts for _, ts in threads}, document=None)
    rows = Message.objects.visible_to(actor).filter(named).select_related("author", "channel__workspace")
    return {(each.channel_id, each.ts): each for each in rows.defer("terms")}


def fact_sentence(view: FactView, openers: Openers) -> tuple[str, list[Message]]:
    """A whole sentence, and any further message that it quotes. A short reply gets the start of its thread."""
    fact, message = view.fact, view.fact.message
    if not is_in_own_words(fact):
        return shortened(view.sentence, LONGEST_SENTENCE), []
    is_readable = message and message.state == Message.State.LIVE and message.edited_at == fact.edited_at
    own = words_of(message, best_sentence(message, terms_in(fact.text)), most=160) if message and is_readable else ""
    said = f"{speaker(fact)}: “{own or shortened(fact.text, LONGEST_SENTENCE)}”"
    if fact.proposal and fact.proposal.state == Message.State.LIVE:
        return f"{fact.proposal.author_name}: “{words_of(fact.proposal)}” Agreed by {speaker(fact)}.", []
    opener = openers.get((message.channel_id, message.thread_ts)) if message else None
    if opener and (len(terms_in(own)) < 2 * MIN_TERMS or cues.POINTS_BACK.search(own)) and words_of(opener):
        return f"{said} In reply to “{words_of(opener, most=LONGEST_CONTEXT)}”", [opener]
    subject = view.chain.facts[0].subject
    is_unnamed = view.replaces and subject and not terms_in(subject) & terms_in(own)
    return f"On “{subject}”, {said}" if is_unnamed else said, []


def full_stop(text: str) -> str:
    return text if re.search(r"[.!?”…。]$", text) else f"{text}."


def notes_on(view: FactView, sentence: str) -> list[str]:
    fact, notes = view.fact, []
    if view.replaces and is_crisp(old := view.replaces[-1].first) and old.value not in sentence:
        notes.append(f"It was {value_of(old)}.")
    if fact.kind == Fact.Kind.COMMITMENT:
        notes += commitment_notes(view, sentence)
    if view.step.status == Status.DISPUTED:
        notes.append("This is disputed.")
    elif view.step.status == Status.EXPIRED:
        notes.append("This has ended.")
    if view.step in view.chain.replaced:
        notes.append(CHANGED_SINCE)
    return notes


def commitment_notes(view: FactView, sentence: str) -> Iterator[str]:
    """Its owner and its due date, unless the sentence gives them."""
    facts = [view.fact, *(step.first for step in view.step.history)]
    owner = next((each.owner for each in facts if each.owner), None)
    if owner and owner.name.split()[0] not in sentence:
        yield f"Owner: {owner.name}."
    due = view.fact.due_on
    if due and not re.search(rf"\b{due.day} {due:%b}|{due:%b}\w* {due.day}\b", sentence):
        yield f"Due {spelled(due)}."


def fact_lines(actor: Actor, views: Sequence[FactView], section: Section = Section.DECISIONS) -> list[Line]:
    """A line for each, in the same order."""
    openers = openers_of(actor, (view.fact for view in views))
    lines = []
    for view in views:
        sentence, quoted = fact_sentence(view, openers)
        facts = [view.fact, *(step.first for step in view.replaces)]
        text = " ".join([full_stop(sentence), *notes_on(view, sentence)])
        lines.append(Line(section, text, sources_of([view.fact]), [*messages_of([view.fact]), *quoted], facts))
    return lines


def worth_listing(views: Iterable[FactView]) -> Iterator[FactView]:
    """The facts that a list should show, with each message and each sentence once."""
    seen: set[object] = set()
    for view in filter(is_listable, views):
        fact = view.fact
        keys = {fact.text.casefold(), *([fact.message_id] if is_in_own_words(fact) and not fact.document_id else [])}
        if seen.isdisjoint(keys):
            seen |= keys
            yield view
