"""The outbox. A post is recorded under a key in the caller's transaction, and a job sends it once."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from django.db import transaction
from django.db.models import F, QuerySet

from integrations.secrets import encrypt
from memory.models import Channel, Fact, Message, Person, Workspace
from memory.work.jobs import job_add
from slackbot.models import Post
from slackbot.outgoing.blocks import Card

Builder = Callable[[Post], Card | None]
BUILDERS: dict[str, Builder] = {}


@dataclass(frozen=True)
class Place:
    """Where a post goes, and so whose access decides what it may hold."""

    workspace: Workspace
    audience: Channel | None = None
    person: Person | None = None
    channel_slack_id: str = ""
    thread_ts: str = ""
    is_ephemeral: bool = False
    response_url: str = ""

    @classmethod
    def in_channel(cls, channel: Channel, thread_ts: str = "", asker: Person | None = None) -> Self:
        return cls(channel.workspace, channel, asker, channel.slack_id, thread_ts)

    @classmethod
    def direct(cls, person: Person, channel_slack_id: str = "", thread_ts: str = "") -> Self:
        """A direct message. Unlike an ephemeral one, it can be updated when a source goes."""
        return cls(person.workspace, None, person, channel_slack_id, thread_ts)

    @classmethod
    def only_for(cls, person: Person, channel_slack_id: str, thread_ts: str = "", response_url: str = "") -> Self:
        """An ephemeral message. Where Slack will not show one, it becomes a direct message."""
        is_ephemeral = bool(channel_slack_id or response_url)
        return cls(person.workspace, None, person, channel_slack_id, thread_ts, is_ephemeral, response_url)


def builds(name: str) -> Callable[[Builder], Builder]:
    """Register what makes a card from `post.arguments`, reading as `post.reader`, at the moment of sending.

    It runs again whenever a source of the card changes. Returning None sends nothing, or withdraws what was sent.
    """

    def register(builder: Builder) -> Builder:
        BUILDERS[name] = builder
        return builder

    return register


@transaction.atomic
def post_add(
    *, key: str, place: Place, card: Card | None = None, builder: str = "", arguments: dict[str, Any] | None = None
) -> Post:
    """Post once for each key: the `card`, or else what the `builder` makes. A card is sent only if its reader can
    still see all of its sources."""
    fields = vars(place) | {"response_url": encrypt(place.response_url)}
    fields |= {"content": card.content() if card else None, "builder": builder, "arguments": arguments or {}}
    post, is_new = Post.objects.get_or_create(workspace=place.workspace, key=key, defaults=fields)
    if is_new:
        if card:
            link_sources(post, card)
        schedule_post(post)
    return post


@transaction.atomic
def post_replace(post: Post, card: Card | None, *, builder: str = "", arguments: dict[str, Any] | None = None) -> None:
    """Have a post show another card, whether or not it has been sent yet."""
    Post.objects.filter(pk=post.pk).update(
        content=card.content() if card else None, builder=builder, arguments=arguments or {}, revision=F("revision") + 1
    )
    if card:
        link_sources(post, card)
    schedule_post(post)


@transaction.atomic
def posts_refresh(posts: QuerySet[Post]) -> None:
    """Have these posts built afresh, or withdrawn if they have no builder. Any text that waits here goes now."""
    beyond_reach = {"is_ephemeral": True, "sent_at__isnull": False}
    for post in posts.exclude(**beyond_reach).select_related("workspace").distinct().order_by("pk"):
        Post.objects.filter(pk=post.pk).update(content=None, revision=F("revision") + 1)
        schedule_post(post)
        canvas_release(post)


@transaction.atomic
def canvas_release(post: Post) -> None:
    """A canvas would outlive its sources. It goes even where Lore can no longer reach the message that links to it."""
    if canvas := post.arguments.pop("canvas", ""):
        Post.objects.filter(pk=post.pk).update(arguments=post.arguments)
        schedule_canvas(post.workspace, canvas)


def schedule_canvas(workspace: Workspace, canvas: str, at: datetime | None = None) -> None:
    job_add(workspace=workspace, kind="slack.canvas", key=canvas, run_after=at, urgent=True, again=True)


def link_sources(post: Post, card: Card) -> None:
    post.messages.set(Message.objects.filter(pk__in=card.message_ids | card.read_message_ids).only("pk"))
    post.facts.set(Fact.objects.filter(pk__in=card.fact_ids | card.read_fact_ids).only("pk"))
    Post.objects.filter(pk=post.pk).update(unquoted=sorted(card.read_message_ids))


def schedule_post(post: Post) -> None:
    job_add(workspace=post.workspace, kind="slack.post", key=str(post.pk), urgent=True, again=True)
