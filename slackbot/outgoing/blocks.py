"""Block Kit, kept within Slack's limits. Pass every word that Lore did not write through `escape` or `quote`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote as percent_encoded
from uuid import UUID

from memory.citations.sources import Source
from memory.models import Fact, Message
from research.answering.answer import Answer, shortened
from slackbot.markup import escaped

Block = dict[str, Any]

MAX_BLOCKS = 50
MAX_TEXT = 3000
MAX_LINK = 1000
CUT_TOKEN = re.compile(r"<[^>]*$|&[a-z]{0,3}$")


@dataclass
class Card:
    text: str
    """For notifications and screen readers, in mrkdwn."""
    blocks: list[Block]
    message_ids: set[int] = field(default_factory=set)
    fact_ids: set[UUID] = field(default_factory=set)
    """What its words came from. The card is made afresh, or withdrawn, when one is edited, erased or forgotten."""
    read_message_ids: set[int] = field(default_factory=set)
    read_fact_ids: set[UUID] = field(default_factory=set)
    """What else its language model was shown. Erasing or forgetting one counts as above, but an edit does not."""
    live_from: set[str] = field(default_factory=set)
    """The names of the integrations whose results it holds."""

    def citing(
        self, facts: Iterable[Fact] = (), messages: Iterable[Message] = (), sources: Iterable[Source] = ()
    ) -> "Card":
        """Record the sources that the card's words came from."""
        self.live_from |= {source["live"] for source in sources if "live" in source}
        for fact in facts:
            self.message_ids |= {pk for pk in (fact.message_id, fact.proposal_id) if pk}
            if fact.is_saved:
                self.fact_ids.add(fact.pk)
        self.message_ids |= {message.pk for message in messages}
        return self

    def citing_answer(self, answer: Answer) -> "Card":
        """Record an answer's sources, and whatever else its language model was shown."""
        self.citing(answer.facts, answer.messages, answer.citations)
        self.read_message_ids = {message.pk for message in answer.all_messages} - self.message_ids
        self.read_fact_ids = {each.fact.pk for each in answer.shown if each.fact}
        return self

    def content(self) -> dict[str, Any]:
        blocks = self.blocks
        if len(blocks) > MAX_BLOCKS:
            blocks = [*blocks[: MAX_BLOCKS - 1], context("The rest is too long for one Slack message.")]
        # An update cannot switch unfurling off, so the notification holds no address that Slack would recognise.
        return {"text": fit(self.text.replace("://", ":\u200b//")), "blocks": blocks}


def escape(text: str, most: int | None = None) -> str:
    """Text that can neither ping nor link. With `most`, on one line and cut to that length."""
    return escaped(shortened(text, most) if most else text)


def quote(text: str, most: int = 400) -> str:
    return f"> {escape(text, most)}"


def link(url: str, label: str) -> str:
    if not url.startswith(("https://", "http://")) or len(url) > MAX_LINK:
        return escape(label, 200)
    return f"<{escaped(percent_encoded(url, safe="%/:?#=&@+,;!$'()*~[]"))}|{escape(label, 200)}>"


def fit(markup: str, most: int = MAX_TEXT) -> str:
    """Cut markup, but never through a link or an entity."""
    return markup if len(markup) <= most else CUT_TOKEN.sub("", markup[: most - 1]) + "…"


def mrkdwn(markup: str) -> Block:
    # Without `verbatim`, Slack would turn a bare @here into a ping.
    return {"type": "mrkdwn", "text": fit(markup) if markup.strip() else "…", "verbatim": True}


def plain(text: str, most: int) -> Block:
    return {"type": "plain_text", "text": shortened(text, most) or "…"}


def section(markup: str, accessory: Block | None = None) -> Block:
    return {"type": "section", "text": mrkdwn(markup)} | ({"accessory": accessory} if accessory else {})


def sections(lines: Iterable[str]) -> list[Block]:
    """As few sections as hold these lines."""
    texts: list[str] = []
    for line in lines:
        if texts and len(texts[-1]) + len(line) < MAX_TEXT:
            texts[-1] += f"\n{line}"
        else:
            texts.append(line)
    return [section(text) for text in texts]


def context(markup: str) -> Block:
    return {"type": "context", "elements": [mrkdwn(markup)]}


def button(label: str, action_id: str, value: str, *, style: str = "", confirm: str = "") -> Block:
    """Two buttons of one block need two action_ids: add a colon and anything, which handlers ignore."""
    block: Block = {"type": "button", "text": plain(label, 75), "action_id": action_id, "value": value}
    if style:
        block["style"] = style
    if confirm:
        block["confirm"] = {
            "title": plain(f"{label}?", 100),
            "text": plain(confirm, 300),
            "confirm": plain(label, 30),
            "deny": plain("Cancel", 30),
        }
    return block


def actions(*buttons: Block) -> Block:
    return {"type": "actions", "elements": list(buttons)}


def text_input(name: str, label: str, *, optional: bool = False) -> Block:
    element = {"type": "plain_text_input", "action_id": name, "max_length": 1000}
    return {"type": "input", "block_id": name, "label": plain(label, 2000), "element": element, "optional": optional}


def select_input(name: str, label: str, choices: dict[str, str]) -> Block:
    """`choices` has each option's words by its value. The first is chosen at the start."""
    options = [{"text": plain(words, 75), "value": value} for value, words in choices.items()][:100]
    element = {"type": "static_select", "action_id": name, "options": options, "initial_option": options[0]}
    return {"type": "input", "block_id": name, "label": plain(label, 2000), "element": element}


def modal(title: str, blocks: Sequence[Block], *, callback_id: str = "", submit: str = "") -> Block:
    view = {"type": "modal", "title": plain(title, 24), "close": plain("Close", 24), "blocks": list(blocks)}
    return view | ({"callback_id": callback_id, "submit": plain(submit, 24)} if submit else {})


def notice(text: str) -> Card:
    return Card(escape(text), [section(escape(text))])
