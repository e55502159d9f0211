"""Read a whole conversation, or a channel's talk in a period, a page at a time."""

import re
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Q, QuerySet

from memory.access import NOTHING, Actor
from memory.citations.references import message_named
from memory.conversations.grouping import PAUSE, grouped
from memory.errors import InvalidInput, NotFound
from memory.models import Channel, Fact, Message
from memory.screening.redact import clean

PAGE_MESSAGES, PAGE_CHARACTERS = 80, 24_000
LEAD_IN = 25
CURSOR = re.compile(r"(?P<way>earlier|later):(?P<pk>\d{1,18})")
DOCUMENT_LINK = re.compile(r"/console/documents/(?P<pk>\d{1,18})/(?:#page=(?P<page>\d{1,6}))?")
FACT_LINK = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class Page:
    messages: list[Message]
    """Oldest first."""
    replies: dict[int, int]
    """How many replies each message that opens a thread has."""
    earlier: str | None
    later: str | None
    """The cursors of the pages beside it."""

    @property
    def conversations(self) -> list[list[Message]]:
        return grouped(self.messages, [(each.channel_id, each.ts) for each in self.messages if each.pk in self.replies])


def readable(actor: Actor) -> QuerySet[Message]:
    return Message.objects.visible_to(actor).select_related("channel__workspace", "author", "document").defer("terms")


def message_get(actor: Actor, ref: str) -> Message:
    """By its permalink or CHANNEL_ID/ts; a passage by its id or its document's link; or the source of a fact."""
    if message := readable(actor).filter(condition_for(actor, ref.strip()[:2000])).order_by("at").first():
        return message
    raise NotFound("There is no such message. Give a permalink, CHANNEL_ID/ts, a passage's id or a fact's id.")


def condition_for(actor: Actor, ref: str) -> Q:
    if named := message_named(ref):
        return named
    if re.fullmatch(r"\d{1,18}", ref, re.ASCII):
        return Q(pk=int(ref), document__isnull=False)
    if link := DOCUMENT_LINK.search(ref):
        return Q(document=int(link["pk"]), page__gte=int(link["page"] or 0))
    if fact := FACT_LINK.search(ref):
        return Q(pk__in=Fact.objects.visible_to(actor).filter(pk=UUID(fact[0])).values("message"))
    if shared := re.fullmatch(r"(?P<link>https://[!-~]+?)(?:#page=(?P<page>\d{1,6}))?", ref):
        return Q(document__link=shared["link"], page__gte=int(shared["page"] or 0))
    return NOTHING


def conversation_read(*, actor: Actor, ref: str, cursor: str | None = None) -> Page:
    """The thread, the run of channel talk or the document that holds a message. The first page is around it."""
    message = message_get(actor, ref)
    in_channel, thread = readable(actor).filter(channel=message.channel_id), message.thread_ts or message.ts
    is_run = not message.thread_ts and not in_channel.filter(thread_ts=thread).exists()
    if message.document_id:
        lane = in_channel.filter(document=message.document_id)
    else:
        lane = in_channel.filter(Q(thread_ts="") if is_run else Q(ts=thread) | Q(thread_ts=thread))
    if cursor:
        return page_at(lane, cursor, stops_at_pause=is_run)
    before, has_earlier = stretch(lane, message, "earlier", LEAD_IN, PAGE_CHARACTERS // 3, is_run)
    after, has_later = stretch(lane, message, "later", PAGE_MESSAGES - len(before), 2 * PAGE_CHARACTERS // 3, is_run)
    return page_of([*before[::-1], message, *after], has_earlier, has_later)


def history_read(
    *, actor: Actor, channel: str, after: datetime | None, before: datetime | None, cursor: str | None = None
) -> Page:
    """From `after` onwards or, with none, back from the end."""
    name = clean(channel).strip().removeprefix("#")
    if not (found := Channel.objects.visible_to(actor).filter(Q(name__iexact=name) | Q(slack_id=name)).first()):
        raise NotFound("There is no such channel. Leave the channel out to list them.")
    period = {name: at for name, at in (("at__gte", after), ("at__lt", before)) if at}
    lane = readable(actor).filter(channel=found, document=None, **period)
    if cursor:
        page = page_at(lane, cursor, stops_at_pause=False)
    else:
        messages, has_more = stretch(lane, None, "later" if after else "earlier", PAGE_MESSAGES, PAGE_CHARACTERS, False)
        page = page_of(messages if after else messages[::-1], has_more and not after, has_more and bool(after))
    # A reply makes little sense without the message that it answers.
    openings = {each.thread_ts for each in page.messages} - {each.ts for each in page.messages}
    page.messages = [*readable(actor).filter(channel=found, ts__in=openings).order_by("at"), *page.messages]
    return page


def page_at(lane: QuerySet[Message], cursor: str, *, stops_at_pause: bool) -> Page:
    match = CURSOR.fullmatch(cursor)
    if not match or not (start := lane.filter(pk=int(match["pk"])).first()):
        raise InvalidInput(
            "That cursor is not from this conversation, or its message has gone. Start again without it."
        )
    messages, has_more = stretch(lane, start, match["way"], PAGE_MESSAGES, PAGE_CHARACTERS, stops_at_pause)
    if match["way"] == "later":
        return page_of(messages, False, has_more)
    return page_of(messages[::-1], has_more, False)


def stretch(
    lane: QuerySet[Message], start: Message | None, way: str, most: int, room: int, stops_at_pause: bool
) -> tuple[list[Message], bool]:
    """The messages that come before or after one, nearest first, and whether there are more."""
    beyond, order = ("gt", ("at", "pk")) if way == "later" else ("lt", ("-at", "-pk"))
    if start:
        lane = lane.filter(Q(**{f"at__{beyond}": start.at}) | Q(at=start.at, **{f"pk__{beyond}": start.pk}))
    taken: list[Message] = []
    for message in lane.order_by(*order)[: most + 1]:
        if stops_at_pause and start and abs(message.at - start.at) > PAUSE:
            break
        room -= len(message.text)
        if len(taken) == most or (taken and room < 0):
            return taken, True
        taken.append(start := message)
    return taken, False


def page_of(messages: list[Message], has_earlier: bool, has_later: bool) -> Page:
    if not messages:
        return Page([], {}, None, None)
    openers = {each.ts: each.pk for each in messages if not each.thread_ts}
    threads = Message.objects.live().filter(channel=messages[0].channel_id, thread_ts__in=openers)
    counts = threads.values_list("thread_ts").annotate(Count("pk"))
    earlier, later = f"earlier:{messages[0].pk}", f"later:{messages[-1].pk}"
    return Page(
        messages, {openers[ts]: n for ts, n in counts}, earlier if has_earlier else None, later if has_later else None
    )
