"""From a message in its context to the statements that it makes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memory.capture.approvals import approval_in
from memory.capture.details import CAPTURE_FROM, Statement, completed, quotation
from memory.capture.passages import Stance, clipped, focus, needed_context, passage
from memory.capture.quick_fixes import bare_change, could_replace, may_fix_opening
from memory.capture.reader import Mention
from memory.capture.utterances import Utterance
from memory.models import Fact

LIST_READ_FROM = 0.25
LISTED_FROM = 0.75
MAX_LIST_ITEMS = 10
MAX_STATEMENTS = 20
LIST_ITEM = re.compile(r"^ *(?:[•◦*-]|\d\d?[.)]) +(.{8,300})$", re.MULTILINE)


def statements_in(said: Utterance) -> list[Statement]:
    """The statements that the words may make, settled or not. No database is touched."""
    if not said.reading.mentions:
        return []
    if fix := quick_fix_in(said):
        return [fix]
    reading = said.reading
    is_approval = reading.stances[Stance.APPROVAL] > reading.settled
    if is_approval and (approval := approval_in(said)):
        approval.is_settled = said.is_worth_keeping and approval.fact.confidence >= CAPTURE_FROM
        return [approval]
    mentions = [mention for mention in reading.mentions if mention.settled >= CAPTURE_FROM]
    mentions = distinct(said, mentions) or [max(reading.mentions, key=lambda mention: mention.sureness)]
    items = listed_statements(said) if said.is_promising and reading.settled >= LIST_READ_FROM else []
    if items:  # a list reads better an item at a time; what stands above it may be a statement too
        mentions = [each for each in mentions if each.value[0] < list_start(said) and each.settled >= CAPTURE_FROM]
    own = [statement_of(said, mention, among_others=len(mentions) > 1) for mention in mentions]
    for statement in own:
        statement.is_settled = said.is_worth_keeping and not is_approval
    return (own + items)[:MAX_STATEMENTS]


def may_be_settled(said: Utterance) -> bool:
    """Where it cannot, `statements_in` would read the earlier messages for nothing."""
    return said.is_worth_keeping or LIST_ITEM.search(said.spoken) is not None or may_fix_opening(said)


def quick_fix_in(said: Utterance) -> Statement | None:
    """It takes its subject, its kind and its confidence from the one statement that opened the thread."""
    if not (may_fix_opening(said) and (mention := bare_change(said))):
        return None
    stated = [each.fact for each in statements_in(said.context[0]) if each.is_settled]
    if len(stated) != 1:
        return None
    fix = statement_of(
        said, replace(mention, kind=Stance(stated[0].kind)), among_others=False, subject=stated[0].subject
    )
    fix.fact.confidence, fix.is_settled = stated[0].confidence, True
    return fix if could_replace(stated[0], fix.fact) else None


def list_start(said: Utterance) -> int:
    return match.start() if (match := LIST_ITEM.search(said.spoken)) else len(said.text)


def listed_statements(said: Utterance) -> list[Statement]:
    """The settled items of a short list, such as a meeting's notes. Under an announcement a list is only detail."""
    spans = [match.span(1) for match in LIST_ITEM.finditer(said.spoken)]
    if not 2 <= len(spans) <= MAX_LIST_ITEMS:
        return []
    heading = Utterance(said.text[: list_start(said)], said.author, said.at)
    if heading.reading.settled >= LISTED_FROM:
        return []
    items = (Utterance(said.text[slice(*span)], said.author, said.at, said.channel) for span in spans)
    return [
        each
        for item in items
        if item.is_promising
        for each in statements_in(item)
        if each.is_settled and each.fact.confidence >= LISTED_FROM and each.fact.subject
    ]


def distinct(said: Utterance, mentions: list[Mention]) -> list[Mention]:
    """Values that share a subject are one statement, and the surest of them is its value."""
    surest = {mention.subject: mention for mention in sorted(mentions, key=lambda mention: mention.sureness)}
    return sorted(surest.values(), key=lambda mention: mention.value)


def statement_of(said: Utterance, mention: Mention, *, among_others: bool, subject: str = "") -> Statement:
    turns = needed_context([each.turn for each in said.context], names_subject=mention.subject is not None)
    context = [each for each in said.context if any(each.turn is turn for turn in turns)]
    fact = Fact(
        kind=mention.kind.value,
        signal=mention.signal,
        text=quotation(said, mention, among_others=among_others),
        subject=said.words(mention.subject) or subject or borrowed_subject(context),
        confidence=said.reading.settled,
        passage=passage(
            said.channel, said.turn.author, focus(said.spoken, mention.value, among_others=among_others), turns
        ),
    )
    return completed(Statement(fact, [each.message for each in context if each.message]), said, said, mention)


def borrowed_subject(context: Sequence[Utterance]) -> str:
    """The subject of the nearest earlier message that settles, proposes or asks something."""
    for earlier in sorted(
        context, key=lambda each: (each.reading.stances[Stance.CHATTER] < 0.5, each.at), reverse=True
    ):
        if named := next((mention.subject for mention in earlier.reading.mentions if mention.subject), None):
            return earlier.words(named)
    return clipped(context[-1].spoken, 12) if context else ""
