"""The commands `help`, `search`, `console` and `capture`, and how any command names a channel."""

import re

from memory.auth.signin import LINK_MINUTES, sign_in_link
from memory.errors import InvalidInput, NotAllowed
from memory.models import Channel
from memory.search.results import search
from memory.workspaces.channels import channel_configure
from memory.workspaces.lookups import channel_find
from slackbot.answers.small_talk import HELP
from slackbot.asking.replying import ReplyCard, publish, reply, reply_privately
from slackbot.asking.request import COMMANDS, Request, command
from slackbot.cards.lists import search_card
from slackbot.models import Post
from slackbot.outgoing.blocks import Card, context, escape, link, notice, section, sections
from slackbot.outgoing.posts import builds

CHANNEL = r"(?:in )?(?:<#(?P<id>\w+)(?:\|[^>]*)?>|#(?P<name>[\w-]+)|(?P<here>here|this channel))"


@command(HELP, "help", "this list")
def show_help(request: Request, match: re.Match[str]) -> None:
    intro = "I remember what your team decided, and answer with the current value, what it replaced and its sources."
    lines = ["`/lore what does the Pro plan cost?`: an answer that only you see"]
    lines += [f"`/lore {escape(each.usage)}`: {each.about}" for each in sorted(COMMANDS, key=lambda each: each.usage)]
    outro = (
        "All of it works in a mention or a direct message too. To keep a message, choose *Remember this* in its menu."
    )
    publish(request, request.place, ReplyCard(Card(intro, [section(intro), *sections(lines), context(outro)])))


@command(
    r"search(?:\s+(?P<words>.+))?", "search WORDS", "matching messages; narrow with in:, from:, before: and after:"
)
def show_search(request: Request, match: re.Match[str]) -> None:
    if not (words := request.readable(match["words"] or "")):
        raise InvalidInput("Say what to search for, as in: /lore search pricing")
    reply(request, lambda actor: ReplyCard(search_card(actor, search(actor=actor, text=words, limit=8))))


def channel_meant(request: Request, match: re.Match[str]) -> Channel | None:
    if match["here"] and request.channel is None:
        raise InvalidInput("I can't tell which channel you mean. Name it, as in: changes #pricing")
    if named := match["id"] or match["name"]:
        return channel_find(request.actor, named)
    return request.channel if match["here"] else None


@command("console", "console", "a link that signs you in to the web console")
def send_console_link(request: Request, match: re.Match[str]) -> None:
    publish(request, request.private_place, ReplyCard(None, "console"))


@builds("console")
def console_card(post: Post) -> Card | None:
    """Made as it is sent, so that the link is never stored."""
    try:
        url = sign_in_link(actor=post.reader, person=post.reader.require_person())
    except NotAllowed:
        return None
    text = f"{link(url, 'Open the console')}. The link is yours alone, and works once within {LINK_MINUTES} minutes."
    return Card("Your link to the console", [section(text)])


@command(r"capture (?P<switch>on|off)", "capture on|off", "whether I capture in this channel unasked (for operators)")
def switch_capture(request: Request, match: re.Match[str]) -> None:
    if (channel := request.channel_asked_in) is None:
        raise InvalidInput("Say that in a channel that I am in.")
    is_on = match["switch"].lower() == "on"
    channel_configure(actor=request.actor, channel_id=channel.pk, slack_only=channel.slack_only, captures=is_on)
    off = "Capture is off here. I keep only the facts that I am asked to; messages can still be searched and quoted."
    reply_privately(request, notice("Capture is on here." if is_on else off))
