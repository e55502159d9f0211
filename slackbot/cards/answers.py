"""The answer card: the current value, what it replaced, the sources, and what a reader can do about it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Q
from django.utils import timezone

from memory.capture.passages import collapse_spaces
from memory.citations.sources import Source, is_dated, statement_source
from memory.conversations.excerpts import shown_text
from memory.facts.dismissal import is_dismissable
from memory.facts.selectors import fact_views, parse_id
from memory.models import Fact
from memory.timeline.selectors import FactView
from memory.work.jobs import RetryLater
from research.answering.answer import Answer
from research.answering.from_timeline import answer_from, day_of, value_of
from research.runs.reply import Reply
from slackbot.models import Post
from slackbot.outgoing.blocks import Block, Card, actions, button, context, escape, link, quote, section, sections
from slackbot.outgoing.posts import builds

MAX_SOURCES = 5
MAX_LISTED = 20
# How long a card waits for capture to read an edit, before it is withdrawn instead.
WAIT_FOR_CAPTURE = timedelta(seconds=30)
FORGET_WARNING = "Lore will stop using this fact and the message that it came from. A reviewer can restore it."


def byline(source: Source, zone: ZoneInfo) -> str:
    """Who said it, where and when, linked to the source."""
    if source.get("document"):
        who = source["author"]
    else:
        who = (source.get("author") or "Someone") + (f" in #{source['channel']}" if source.get("channel") else "")
    when = f", {day_of(datetime.fromisoformat(source['at']), zone)}" if is_dated(source) else ""
    return link(source.get("permalink") or "", who + when)


def source_line(source: Source, zone: ZoneInfo, most: int = 400) -> str:
    if source.get("url") and source["url"] == source.get("text"):
        return f"Linked: {link(source['url'], source['url'])}"
    return f"{byline(source, zone)}\n{quote(shown_text(source, most), most)}"


def source_blocks(title: str, sources: Sequence[Source], zone: ZoneInfo, most: int = MAX_SOURCES) -> list[Block]:
    if not sources:
        return []
    lines = [source_line(source, zone) for source in sources[:most]]
    more = [f"…and {len(sources) - most} more."] if len(sources) > most else []
    return sections([f"*{title}*", *lines, *more])


def answer_card(answer: Answer, zone: ZoneInfo) -> Card:
    details = [f"• {escape(claim.text)}" for claim in answer.details]
    if answer.chain or (answer.worded_by and answer.citations):
        blocks = [section(f"*{escape(answer.lead, 1000)}*"), *sections(details), *reason_blocks(answer)]
        blocks += source_blocks("Replaces", answer.history, zone)
        stored = [each for each in answer.citations if "live" not in each]
        blocks += source_blocks("Sources" if stored[1:] else "Source", stored, zone)
        blocks += source_blocks("Live", [each for each in answer.citations if "live" in each], zone)
    else:
        blocks = sections([escape(answer.lead), *details, *map(escape, answer.quotations)])[:30]
        blocks += source_blocks("Nearest", answer.nearest, zone)
        bylines = [f"{number}. {byline(each, zone)}" for number, each in enumerate(answer.citations[:MAX_LISTED], 1)]
        blocks += sections(["*Sources*", *bylines]) if bylines else []
    if answer.notices:
        blocks.append(context(escape(" ".join(answer.notices))))
    if fact := current_fact(answer):
        blocks.append(fact_buttons(fact))
    else:
        blocks += correct_button(answer)
    return Card(escape(answer.headline), blocks).citing_answer(answer)


def correct_button(answer: Answer) -> list[Block]:
    run_id = answer.run_id if isinstance(answer, Reply) and answer.status != "unknown" else None
    return [actions(button("Correct", "answer_correct", str(run_id)))] if run_id else []


def reason_blocks(answer: Answer) -> list[Block]:
    """A correction's reason has no message to show it in."""
    reasons = [fact.reason for fact in answer.facts[:1] if fact.reason]
    return [context(f"Reason given: {escape(reason, 500)}") for reason in reasons]


def current_fact(answer: Answer) -> Fact | None:
    """The fact that the buttons act on. An answer about the past has none."""
    standing = [fact for step in answer.chain.standing for fact in step.facts] if answer.chain else []
    return answer.facts[0] if answer.facts and answer.facts[0] in standing else None


def fact_buttons(fact: Fact) -> Block:
    # A statement that capture missed is stored, from its message, by the first click.
    value = str(fact.pk)
    if not fact.is_saved and fact.message:
        words = collapse_spaces(fact.text).strip("…")
        start = max(collapse_spaces(fact.message.text).find(words), 0)
        value += f" {fact.message_id} {start} {start + len(words)}"
    return actions(
        button("Confirm", "fact_confirm", value, style="primary"),
        button("Correct", "fact_correct", value),
        button("Follow", "fact_follow", value),
        *filter(None, [dismiss_button(fact)]),
        button("Forget", "fact_forget", value, style="danger", confirm=FORGET_WARNING),
    )


def dismiss_button(fact: Fact) -> Block | None:
    return button("Dismiss", "fact_dismiss", str(fact.pk)) if is_dismissable(fact) else None


def dismissable(markup: str, fact: Fact) -> Block:
    """A row of a list of facts."""
    return section(markup, dismiss_button(fact))


def rebuild_arguments(answer: Answer) -> dict[str, Any]:
    return {"fact": str(fact.pk)} if (fact := current_fact(answer)) else {}


@builds("answer")
def rebuilt_answer(post: Post) -> Card | None:
    """The same subject as it stands now, from the sources that are left."""
    if "fact" not in post.arguments or not is_caught_up(post):
        return None
    reader = post.reader
    main_id = parse_id(post.arguments["fact"])
    others = list(post.facts.order_by("-said_at").values_list("pk", flat=True))
    views = fact_views(actor=reader, fact_ids=[main_id, *others])
    if (view := next((views[pk] for pk in (main_id, *others) if pk in views), None)) is None:
        return None
    card = answer_card(answer_from("", view.chain, view.chain.standing, reader.zone, None), reader.zone)
    card.blocks.append(context("Updated, because a source of this answer changed."))
    return card


def is_caught_up(post: Post) -> bool:
    """Whether capture has read and linked the edits to the post's sources. It waits a little for that."""
    edited = post.messages.live().exclude(edited_at=None)
    unlinked = Q(facts__is_linked=False, facts__state=Fact.State.ACTIVE)
    behind = edited.filter(Q(unread__gt=0) | unlinked)
    if behind.filter(edited_at__gt=timezone.now() - WAIT_FOR_CAPTURE).exists():
        raise RetryLater(0.5)
    return not behind.filter(unread__gt=0).exists()


def audience_of(fact: Fact) -> str:
    if fact.private_to_id:
        return "for you alone"
    return f"in #{fact.channel.name}" if fact.channel else "for everyone"


def remembered_card(view: FactView, zone: ZoneInfo) -> Card:
    fact = max(view.step.facts, key=lambda each: each.learned_at)
    title = escape(f"Remembered {audience_of(fact)}.")
    blocks = [section(f":brain: *{title}*\n{source_line(statement_source(fact), zone)}")]
    replaced = [step.first for step in view.replaces]
    rivals = [step.first for step in view.step.rivals if step.successor is None]
    for words, facts in (("It replaces", replaced), ("It conflicts with", rivals)):
        if facts:
            blocks.append(context(f"{words} {escape(' and '.join(map(value_of, facts)))}."))
    if view.step.successor is None:
        blocks.append(fact_buttons(view.fact))
    return Card(title, blocks).citing([fact, view.fact, *replaced, *rivals])
