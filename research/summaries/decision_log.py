"""The decision log: each decision with its date, who made it, why, and what it replaced, as one reader sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import batched

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from memory.access import Actor
from memory.citations.sources import Source, link_sources, sources_of, statement_source
from memory.errors import InvalidInput
from memory.facts.selectors import fact_list
from memory.models import Channel, Fact, Link, Message, Relation
from memory.models.facts import FactQuerySet
from memory.search.facts import search_facts
from memory.text.dates import Period, spelled
from memory.text.terms import query_terms
from memory.timeline.chain import Step
from memory.timeline.selectors import FactView
from research.answering.answer import Claim, shortened
from research.answering.from_timeline import messages_of, speaker
from research.questions.periods import EARLIEST, period_words
from research.reports.report import Report, escaped
from research.summaries.cues import BECAUSE
from research.summaries.lines import (
    LONGEST_SENTENCE,
    fact_sentence,
    full_stop,
    is_decision,
    is_in_own_words,
    openers_of,
    worth_listing,
)
from research.summaries.material import start_of
from research.summaries.quotations import sentences_in, sentences_of

TOPIC_RESULTS = 100
PAGE = 100
MAX_LINKS = 3


@dataclass(frozen=True)
class Entry:
    view: FactView
    day: date
    text: str
    why: str
    messages: list[Message]
    """Those whose words it holds."""

    @property
    def who(self) -> str:
        return speaker(self.view.fact)

    @property
    def words(self) -> str:
        """Its text without the speaker, for a column beside the name of who decided."""
        return self.text.removeprefix(f"{self.who}: ")

    @property
    def earlier(self) -> list[tuple[datetime, str]]:
        """When each statement that it replaced was made, and its words."""
        return [(each.said_at, shortened(" ".join(sentences_in(each.text)), 200)) for each in self.replaced]

    @property
    def month(self) -> str:
        return f"{self.day:%B %Y}"

    @property
    def replaced(self) -> list[Fact]:
        return [step.first for step in self.view.replaces]

    @property
    def successor(self) -> Step | None:
        """What replaced it, where that is certain enough to say."""
        return self.view.step.successor if self.view.step in self.view.chain.replaced else None

    @property
    def status(self) -> str:
        status = self.view.step.status.value
        return "current" if self.view.step.successor and not self.successor else status

    @property
    def sources(self) -> list[Source]:
        return sources_of([self.view.fact]) + link_sources([self.view.fact])[:MAX_LINKS]


@dataclass(frozen=True)
class DecisionLog:
    actor: Actor
    channels: Sequence[Channel] = ()
    topic: str = ""
    period: Period | None = None
    before: datetime | None = None

    @property
    def title(self) -> str:
        where = " and ".join(f"#{each.name}" for each in self.channels)
        when = period_words(self.period) if self.period else ""
        parts = [self.topic and f"on {self.topic}", where and f"in {where}", when]
        return " ".join(["Decisions", *filter(None, parts)])

    def views(self) -> Iterator[FactView]:
        """Latest first. A topic brings the whole timeline of each decision that names it."""
        among = candidates()
        among = among.filter(channel__in=self.channels) if self.channels else among
        if period := self.period:
            first = start_of(period.first, self.actor)
            end = start_of(period.last + timedelta(days=1), self.actor)
            among = among.filter(said_at__gte=first, said_at__lt=end)
        if self.topic:
            hits = search_facts(actor=self.actor, text=self.topic, limit=TOPIC_RESULTS)
            terms = query_terms(self.topic)
            chains = [hit.view.chain for hit in hits if 2 * len(terms_held(hit.view) & set(terms)) > len(terms)]
            among = among.filter(pk__in=[fact.pk for chain in chains for fact in chain.facts])
        # A restatement here would otherwise bring in the channel and the day of the first statement.
        wanted = set(among.visible_to(self.actor).values_list("pk", flat=True))
        found = fact_list(actor=self.actor, among=among, statuses=None, before=self.before)
        return worth_listing(each for each in found if each.fact.pk in wanted and belongs_in_log(each))

    def entries(self) -> Iterator[Entry]:
        for page in batched(self.views(), PAGE):
            openers = openers_of(self.actor, (view.fact for view in page))
            for view in page:
                text, quoted = fact_sentence(view, openers)
                day = view.fact.said_at.astimezone(self.actor.zone).date()
                yield Entry(
                    view, day, full_stop(text), reason_for(view.fact, text), [*messages_of([view.fact]), *quoted]
                )

    def claim(self, entry: Entry) -> Claim:
        sources = [*entry.sources, *map(statement_source, entry.replaced)]
        return Claim(self.entry_text(entry), sources, entry.month)

    def markdown(self) -> str:
        report = Report.of(self.title, map(self.claim, self.entries()))
        return f"# {escaped(self.title)}\n\n{report.markdown() or 'There are none.'}\n"

    def entry_text(self, entry: Entry) -> str:
        fact, zone = entry.view.fact, self.actor.zone
        where = f", #{fact.channel.name}" if fact.channel and len(self.channels) != 1 else ""
        parts = [f"{spelled(entry.day)}{where}: {entry.text}"]
        if not is_in_own_words(fact):
            parts.append(f"Decided by {entry.who}.")
        if entry.why:
            parts.append(f"Why: {full_stop(entry.why)}")
        parts += [f"It replaced “{words}”" for _, words in entry.earlier]
        if entry.successor:
            parts.append(f"It was replaced on {spelled(entry.successor.first.said_at.astimezone(zone).date())}.")
        if entry.status == "disputed":
            parts.append("This is disputed.")
        return " ".join(parts)


def candidates() -> FactQuerySet:
    """Plain facts that nothing changed are most of memory, and need not be resolved to be left out."""
    changes = Link.objects.filter(relation=Relation.SUPERSEDES)
    is_changed = Exists(changes.filter(earlier=OuterRef("pk"))) | Exists(changes.filter(later=OuterRef("pk")))
    is_plain = Q(kind=Fact.Kind.FACT, signal=Fact.Signal.PLAIN, origin=Fact.Origin.CAPTURED)
    facts = Fact.objects.exclude(kind=Fact.Kind.COMMITMENT).exclude(origin=Fact.Origin.GOVERNED)
    return facts.filter(~is_plain | is_changed)


def log_between(
    actor: Actor, channel: Channel | None, topic: str, first: date | None, last: date | None
) -> DecisionLog:
    if first and last and last < first:
        raise InvalidInput("The period ends before it begins.")
    today = timezone.localdate(timezone=actor.zone)
    period = Period(first or EARLIEST, last or max(today, first or today)) if first or last else None
    return DecisionLog(actor, [channel] if channel else [], topic.strip(), period)


def terms_held(view: FactView) -> set[str]:
    channel_names = " ".join(fact.channel.name for fact in view.chain.facts if fact.channel)
    return {*query_terms(channel_names), *(term for fact in view.chain.facts for term in fact.terms)}


def belongs_in_log(view: FactView) -> bool:
    """With what people told Lore to keep, and the first value of anything that was later changed."""
    return is_decision(view) or view.fact.origin != Fact.Origin.CAPTURED or view.step in view.chain.replaced


def reason_for(fact: Fact, sentence: str) -> str:
    message = fact.message
    if fact.reason or not (message and message.state == Message.State.LIVE and is_in_own_words(fact)):
        return fact.reason
    given = next((each for each in sentences_of(message) if BECAUSE.search(each) and each not in sentence), "")
    return given and f"“{shortened(given, LONGEST_SENTENCE)}”"
