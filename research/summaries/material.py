"""What there is to summarise: the messages and facts of some channels and a period, as the reader may see them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import islice
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import TruncDate

from memory.access import Actor
from memory.conversations.excerpts import excerpt, wording_before
from memory.conversations.grouping import grouped
from memory.conversations.pages import readable
from memory.facts.selectors import commitment_list, fact_list
from memory.models import Fact, Message
from memory.search.query import Query
from memory.text.dates import Period
from memory.text.terms import index_terms, query_terms
from memory.timeline.selectors import FactView
from research.answering.evidence import Evidence, searched
from research.questions.summary_request import SummaryKind, SummaryRequest

MAX_MESSAGES = 3000
MAX_FACTS = 300
LONGEST_MESSAGE = 1200
TOPIC_CHARACTERS = 26_000
USUAL_DAYS = {SummaryKind.OPEN: 30, SummaryKind.ACTIVITY: 30}
WEEK = 7
LONGEST_ABSENCE = 21
MIN_IN_A_MEETING = 15
IN_CONTEXT = 8
MAX_ON_TOPIC = 400
LATEST_ON_TOPIC = 20
# The share of a topic's words, weighted by rarity, that a message about it holds.
MIN_SHARE = 0.55
RELEVANCE_BY_CONTEXT = 0.5
OPENING = 200


@dataclass
class Material:
    request: SummaryRequest
    evidence: Evidence
    today: date
    period: Period | None = None
    said: list[Message] = field(default_factory=list)
    """The messages of the period. The evidence also holds the earlier ones that their threads began with."""
    views: list[FactView] = field(default_factory=list)
    """The facts stated there, oldest first."""
    commitments: list[FactView] = field(default_factory=list)
    """Those still open."""
    notices: list[str] = field(default_factory=list)
    relevance: dict[Message, float] = field(default_factory=dict)
    """For a topic: the messages about it, and how relevant each is."""

    @property
    def actor(self) -> Actor:
        return self.evidence.actor


def start_of(day: date, actor: Actor) -> datetime:
    return datetime.combine(day, time.min, actor.zone)


def talk_in(actor: Actor, request: SummaryRequest, before: datetime | None) -> QuerySet[Message]:
    """What people said there. Apps count only within a thread that is asked about."""
    messages = readable(actor).filter(document=None, **({"at__lt": before} if before else {})).exclude(text="")
    if thread := request.thread:
        root = thread.thread_ts or thread.ts
        return messages.filter(Q(ts=root) | Q(thread_ts=root), channel=thread.channel_id)
    messages = messages.filter(Q(bot_name="") | Q(subtype=Message.Kind.WORKFLOW))
    return messages.filter(channel__in=request.channels) if request.channels else messages


def usual_period(actor: Actor, request: SummaryRequest, talk: QuerySet[Message], today: date) -> Period:
    """The last meeting, the time since the reader last spoke, or else the last week or month in which anyone did."""
    if request.is_last_meeting:
        days = talk.annotate(day=TruncDate("at", tzinfo=actor.zone)).values("day").annotate(count=Count("pk"))
        if busy := days.filter(count__gte=MIN_IN_A_MEETING).order_by("-day").first():
            return Period(busy["day"], busy["day"])

    def last_day(messages: QuerySet[Message]) -> date | None:
        at = messages.order_by("-at").values_list("at", flat=True).first()
        return at and at.astimezone(actor.zone).date()

    length = timedelta(days=USUAL_DAYS.get(request.kind, WEEK))
    spoke = last_day(talk.filter(author=actor.person)) if request.kind == SummaryKind.PERIOD and actor.person else None
    if spoke and WEEK < (today - spoke).days <= LONGEST_ABSENCE:
        return Period(spoke + timedelta(days=1), today)
    latest = last_day(talk.filter(author__in=request.people) if request.kind == SummaryKind.ACTIVITY else talk)
    is_quiet = latest and latest < today - length and request.kind in (SummaryKind.PERIOD, SummaryKind.ACTIVITY)
    return Period((latest if latest and is_quiet else today) - length, today)


def material_for(
    actor: Actor, request: SummaryRequest, today: date, before: datetime | None, since: datetime | None = None
) -> Material:
    """`since` starts the period within a day, as a digest does."""
    if request.topic and not request.thread:
        return about_topic(actor, request, today, before)
    talk = talk_in(actor, request, before)
    facts = Fact.objects.all()
    period = None
    if request.thread:
        within = talk
        facts = facts.filter(message__in=talk.values("pk"))
    else:
        period = request.period or usual_period(actor, request, talk, today)
        start = since or start_of(period.first, actor)
        end = start_of(period.last + timedelta(days=1), actor)
        within = talk.filter(at__gte=start, at__lt=end)
        facts = facts.filter(said_at__gte=start, said_at__lt=min(end, before or end))
        facts = facts.filter(channel__in=request.channels) if request.channels else facts
    said = list(within.order_by("-at", "-ts")[: MAX_MESSAGES + 1])[::-1]
    notices = []
    if len(said) > MAX_MESSAGES:
        said = said[-MAX_MESSAGES:]
        notices.append(f"Only the last {MAX_MESSAGES:,} messages were read. Ask about a shorter period for the rest.")
    stated = set(facts.exclude(message__document__is_imported=True).visible_to(actor).values_list("pk", flat=True))
    found = fact_list(actor=actor, among=Fact.objects.filter(pk__in=stated), statuses=None, before=before)
    views = [view for view in islice(found, MAX_FACTS) if view.fact.pk in stated][::-1]
    commitments = open_commitments(actor, request, before, None if is_a_list(request) else stated)
    earlier = Q(pk__in=[view.fact.message_id for view in commitments if view.fact.message_id])
    threads = [*(each.thread_ts for each in said), *(v.fact.message.thread_ts for v in commitments if v.fact.message)]
    context = talk.filter(earlier | Q(ts__in=set(threads) - {""})).exclude(pk__in=[each.pk for each in said])
    messages = sorted([*context, *said], key=lambda each: (each.at, each.ts))
    for message in messages:
        message.text = wording_before(message, before)
    conversations = [near_people(each, request) for each in grouped(messages)]
    conversations = [each for each in conversations if each]
    excerpts = {each.pk: excerpt(each.text, {}, LONGEST_MESSAGE) for each in messages}
    chains = list(dict.fromkeys(view.chain for view in (*views, *commitments)))
    evidence = Evidence(actor, "", Query("", []), before, [], conversations, excerpts, set(), chains, {})
    return Material(request, evidence, today, period, said, views, commitments, notices)


def is_a_list(request: SummaryRequest) -> bool:
    """Whether to list every open commitment, however old. Only a period that was asked for narrows the list."""
    return request.kind in (SummaryKind.OPEN, SummaryKind.OVERDUE) and not request.period and not request.thread


def open_commitments(
    actor: Actor, request: SummaryRequest, before: datetime | None, among: set[UUID] | None
) -> list[FactView]:
    """Soonest due first, then the latest."""
    if request.kind in (SummaryKind.CHANGES, SummaryKind.ACTIVITY):
        return []
    promised = Fact.objects.filter(channel__in=request.channels) if request.channels else Fact.objects.all()
    promised = promised if among is None else promised.filter(pk__in=among)
    views = commitment_list(actor=actor, owners=request.people or None, before=before, among=promised)
    return sorted(islice(views, MAX_FACTS), key=lambda view: view.fact.due_on or date.max)


def involves_people(message: Message, request: SummaryRequest) -> bool:
    return any(
        message.author_id == each.pk or re.search(rf"\b{re.escape(each.name.partition(' ')[0])}\b", message.text)
        for each in request.people
    )


def near_people(conversation: list[Message], request: SummaryRequest) -> list[Message]:
    """Where the request is about someone, the talk around what they said or what was said to them."""
    if not request.people:
        return conversation
    indexes = [index for index, each in enumerate(conversation) if involves_people(each, request)]
    near = (
        {0, *(index + step for index in indexes for step in range(-IN_CONTEXT, IN_CONTEXT + 1))} if indexes else set()
    )
    return [each for index, each in enumerate(conversation) if index in near]


def about_topic(actor: Actor, request: SummaryRequest, today: date, before: datetime | None) -> Material:
    filters = [f"in:{each.slack_id}" for each in request.channels]
    if period := request.period:
        filters += [f"after:{period.first - timedelta(days=1)}", f"before:{period.last + timedelta(days=1)}"]
    builder = searched(actor, " ".join([request.topic, *filters]), before)
    talk = talk_in(actor, request, builder.before)
    talk = talk.filter(at__gte=builder.query.after) if builder.query.after else talk
    relevance = relevance_to(request.topic, builder.weights, talk)
    # Ranking knows nothing of "latest", and the latest is what a status rests on.
    builder.add(dict.fromkeys([each.pk for each in relevance][:LATEST_ON_TOPIC], 0), whole=3)
    evidence = builder.build(TOPIC_CHARACTERS)
    for message in relevance:
        message.text = wording_before(message, builder.before)
    stated = Fact.objects.filter(message__in=[*(hit.message for hit in evidence.hits), *relevance])
    views = list(islice(fact_list(actor=actor, among=stated, statuses=None, before=before), MAX_FACTS))[::-1]
    among = {view.fact.pk for view in views}
    commitments = open_commitments(actor, request, before, among) if request.kind == SummaryKind.OPEN else []
    return Material(
        request, evidence, today, period, evidence.messages, views, commitments, evidence.notices, relevance
    )


def relevance_to(topic: str, weights: Mapping[str, float], talk: QuerySet[Message]) -> dict[Message, float]:
    """The latest messages about a topic, each scored by its own words or else by its thread's or its channel's name."""
    known = {term: weights[term] for term in query_terms(topic) if term in weights}
    total = sum(known.values()) + len(set(query_terms(topic)) - known.keys()) * min(known.values(), default=1)

    def share(text: str) -> float:
        held = {form for term in index_terms(text) for form in (term, term.removesuffix(".0"))}
        return sum(weight for term, weight in known.items() if term in held) / total if known else 0

    informative = [term for term in known if known[term] >= max(known.values()) / 2]
    naming = talk.filter(terms__overlap=[form for term in informative for form in (term, f"{term}.0")])
    found = {each: share(each.text) for each in naming.order_by("-at", "ts")[:MAX_ON_TOPIC]}
    found = {each: relevance for each, relevance in found.items() if relevance >= MIN_SHARE}
    threads = {each.ts for each in found if not each.thread_ts and share(each.text[:OPENING]) >= MIN_SHARE}
    channels = talk.order_by().values_list("channel", "channel__name").distinct()
    topic_channels = [pk for pk, name in channels if share(name) >= MIN_SHARE] if len(channels) > 1 else []
    beside = talk.filter(Q(thread_ts__in=threads) | Q(channel__in=topic_channels)).order_by("-at", "ts")[:MAX_ON_TOPIC]
    found = dict.fromkeys(beside, RELEVANCE_BY_CONTEXT) | found
    return dict(sorted(found.items(), key=lambda each: each[0].at, reverse=True))
