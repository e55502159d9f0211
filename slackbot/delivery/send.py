"""Send and update posts. Slack has no idempotency key, so a post in doubt is looked for before it is sent again."""

import hashlib
import json
from datetime import timedelta
from http.client import HTTPException
from typing import Any

from django.db import transaction
from django.utils import timezone

from integrations.secrets import decrypt
from memory.models import Fact, Job, Message
from memory.work.jobs import RetryLater, handles
from slackbot import lanes
from slackbot.client import TIMEOUT_SECONDS, Slack, SlackRefused, SlackUnavailable, retry_after, tls
from slackbot.markup import mapping, mappings
from slackbot.models import Post
from slackbot.outgoing.blocks import notice
from slackbot.outgoing.posts import BUILDERS, link_sources
from slackbot.sync.channels import channel_watched

Content = dict[str, Any]

NO_PREVIEWS = {"unfurl_links": False, "unfurl_media": False}
# How long Slack may still be at work on a request whose sender died.
IN_FLIGHT = timedelta(seconds=5)
CLOCK_SKEW = timedelta(minutes=5)
WITHDRAWN = "I withdrew this, because what it was based on has been edited, deleted or forgotten. Ask me again."
NOWHERE_TO_POST = {
    *("channel_not_found", "not_in_channel", "is_archived", "user_not_in_channel", "cannot_reply_to_message"),
    *("user_not_found", "user_not_visible", "user_disabled", "cannot_dm_bot", "messages_tab_disabled"),
    *("message_not_found", "cant_update_message", "edit_window_closed", "thread_not_found"),
}


@handles("slack.post", lanes.POSTS)
def run_post(job: Job) -> None:
    post = Post.objects.select_related("workspace", "audience", "person").filter(pk=job.key).first()
    if post is None or post.shown_revision == post.revision:
        return
    if slack := Slack.of(job.workspace):
        try:
            show(slack, post)
        except SlackRefused as refusal:
            if refusal.code not in NOWHERE_TO_POST and not refusal.code.startswith("restricted_action"):
                raise
    Post.objects.filter(pk=post.pk, revision=post.revision).update(content=None, shown_revision=post.revision)


def save(post: Post, **changes: Any) -> None:
    Post.objects.filter(pk=post.pk).update(**changes)
    vars(post).update(changes)


def show(slack: Slack, post: Post) -> None:
    if post.audience:
        post.audience = channel_watched(slack, post.audience.slack_id, to_speak=True)
        if post.audience is None:
            return
    if post.attempted_at and not post.sent_at:
        find_if_sent(slack, post)
    if post.sent_at and post.is_ephemeral:
        return
    if (content := content_of(post)) is None:
        if not (post.sent_at or post.arguments.get("is_awaited")):
            return
        content = notice(WITHDRAWN).content()
    content["blocks"][0] = {**content["blocks"][0], "block_id": block_id_of(post)}
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    if post.ts and digest != post.digest:
        slack.call("chat.update", channel=post.channel_slack_id, ts=post.ts, parse="none", **content)
        save(post, digest=digest)
    elif not post.sent_at and post.reader.is_active:
        is_shown = post.is_ephemeral and send_ephemeral(slack, post, content)
        if not is_shown:
            send(slack, post, content, digest)


def content_of(post: Post) -> Content | None:
    if post.content and sees_every_source(post):
        return dict(post.content)
    card = BUILDERS[post.builder](post) if post.builder else None
    if card is None:
        return None
    with transaction.atomic():
        if Post.objects.select_for_update().filter(pk=post.pk, revision=post.revision).exists():
            link_sources(post, card)
    if not sees_every_source(post):  # one went while the card was being made
        raise RetryLater(1)
    return card.content()


def sees_every_source(post: Post) -> bool:
    reader = post.reader
    # A forgotten message can hold a second fact that still stands, and then only that fact is quoted.
    messages = Message.objects.filter(channel__in=reader.workspace.channels.visible_to(reader))
    return not (
        post.messages.exclude(pk__in=messages.exclude(state=Message.State.ERASED)).exists()
        or post.facts.exclude(pk__in=Fact.objects.visible_to(reader)).exists()
    )


def block_id_of(post: Post) -> str:
    return f"lore-{post.pk}"


def find_if_sent(slack: Slack, post: Post) -> None:
    """Look in Slack for a post whose sending was cut short. An ephemeral one cannot be found, so it is sent again."""
    if post.is_ephemeral or post.attempted_at is None:
        return
    if (wait := post.attempted_at + IN_FLIGHT - timezone.now()) > timedelta(0):
        raise RetryLater(wait.total_seconds())
    where = {"channel": post.channel_slack_id, "oldest": f"{(post.created_at - CLOCK_SKEW).timestamp():.6f}"}
    if post.thread_ts:
        recent = slack.items("conversations.replies", "messages", ts=post.thread_ts, **where)
    else:
        recent = slack.items("conversations.history", "messages", **where)
    for message in recent:
        if slack.is_own(message) and block_id_of(post) in (
            each.get("block_id") for each in mappings(message.get("blocks"))
        ):
            save(post, ts=message["ts"], sent_at=timezone.now(), attempted_at=None)
            return


def send(slack: Slack, post: Post, content: Content, digest: str) -> None:
    if not post.channel_slack_id and post.person:
        opened = slack.call("conversations.open", users=post.person.slack_id)
        save(post, channel_slack_id=mapping(opened.get("channel"))["id"])
    # A worker that lost its connection to Postgres lost its claim on the job too, and may still be here.
    unsent = Post.objects.filter(pk=post.pk, sent_at=None, attempted_at=post.attempted_at)
    if not unsent.update(attempted_at=timezone.now()):
        raise RetryLater(IN_FLIGHT.total_seconds())
    try:
        sent = slack.call(
            "chat.postMessage",
            channel=post.channel_slack_id,
            thread_ts=post.thread_ts,
            parse="none",
            **content | NO_PREVIEWS,
        )
    except (SlackRefused, RetryLater):
        save(post, attempted_at=None)
        raise
    save(post, ts=sent["ts"], sent_at=timezone.now(), attempted_at=None, digest=digest)


def send_ephemeral(slack: Slack, post: Post, content: Content) -> bool:
    """Show an ephemeral message. Where that cannot be done, the post becomes a direct message."""
    try:
        if post.response_url:
            send_to_response_url(
                decrypt(post.response_url), content | ({"thread_ts": post.thread_ts} if post.thread_ts else {})
            )
        elif post.person:
            where = {"channel": post.channel_slack_id, "user": post.person.slack_id, "thread_ts": post.thread_ts}
            slack.call("chat.postEphemeral", parse="none", **where | content)
    except SlackRefused:
        save(post, is_ephemeral=False, channel_slack_id="", thread_ts="", response_url="")
        return False
    save(post, sent_at=timezone.now(), response_url="")
    return True


def send_to_response_url(url: str, content: Content) -> None:
    from slack_sdk.errors import SlackClientError
    from slack_sdk.webhook import WebhookClient

    body = content | NO_PREVIEWS | {"response_type": "ephemeral", "replace_original": False}
    try:
        reply = WebhookClient(url, TIMEOUT_SECONDS, tls(), retry_handlers=[]).send_dict(body)
    except (OSError, HTTPException, SlackClientError):
        raise SlackUnavailable("Slack cannot be reached to answer a command or a click.") from None
    if reply.status_code == 429:
        raise RetryLater(retry_after(reply.headers))
    if reply.status_code >= 500:
        raise SlackUnavailable(f"Slack failed on a response (HTTP {reply.status_code}).")
    if reply.status_code != 200:
        raise SlackRefused("a response", {"error": "expired_url"})
