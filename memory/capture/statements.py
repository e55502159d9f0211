"""From a message in its context to the statements that it makes."""

import math
import re
from collections.abc import Sequence

from memory.capture.approvals import approval_in
from memory.capture.details import CAPTURE_FROM, Statement, completed, quotation
from memory.capture.passages import Stance, clipped, focus, needed_context, passage, sentences
from memory.capture.reader import Mention
from memory.capture.utterances import Utterance
from memory.models import Fact
from memory.text.terms import STOP_WORDS, query_terms
from memory.text.values import NAMES, QUANTITIES, ValueType

# Real chat is full of sentences that only sound like statements. These signs scale the reader's confidence down.
IN_A_QUESTION, UNASSERTED, NO_SUBJECT, LOOSE_FACT = 0.5, 0.5, 0.8, 0.8
QUESTION = re.compile(r"\?\s*$|^\W*(?:are|do|did|can|could|would|should) (?:you|we|I)\b", re.IGNORECASE)
HEDGE = re.compile(
    r"\b(?:not sure|wondering|I (?:believe|guess|suppose|wonder)|maybe|perhaps|might|for example|we'd|we could)\b", re.I
)
# "We will not raise it to $49" denies the value. "Do not spend more than $49" sets it.
DENIED = re.compile(r"(?:\b(?:will|are|is|['’]re|['’]m) not|\b(?:wo|are|is)n['’]t)\b(?P<between>[^,;:.]{0,60})$", re.I)
LIMIT = re.compile(r"\b(?:than|exceed|above|over|under|below|beyond|past|before|until|after|but|so|and|unless)\b", re.I)
CHANGELOG_LINE = re.compile(
    r"^\W*(?:feat|fix|chore|docs|perf|refactor|test|ci)(?:\([\w./ -]{1,30}\))?!?: | by @.{1,40} in #\d"
)
ASKS_FOR_REVIEW = re.compile(r"\b(?:(?:needs?|for|please)(?: an?)? review|PTAL|RFR)\b", re.IGNORECASE)
# Sentences that Slack itself wrote in a person's name, a retweet, and a link followed by its title.
PASSED_ON = re.compile(
    r"(?:@.{1,60}? )?(?:(?:uploaded|shared) a file: |commented on .{1,60}? file "
    r"|set the channel \w+: |set up a reminder “)|RT @|http\S+ [A-Z]"
)
# More of another script than a name takes: the English words are then mostly a title or a term.
OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f\u1e00-\u1eff]")
LONGEST_FOREIGN_NAME = 5
MENTION = re.compile(r"@[\w.-]+(?: [A-Z][\w-]+)?")
CALLS_OUT = re.compile(r"^\W*(?:cc|ping|kudos|props|shout-? ?out|welcome)\b", re.IGNORECASE)

LIST_READ_FROM = 0.25
LISTED_FROM = 0.75
MOST_LIST_ITEMS = 10
MOST_STATEMENTS = 20


LIST_ITEM = re.compile(r"^ *(?:[•◦*-]|\d\d?[.)]) +(.{8,300})$", re.MULTILINE)


def statements_in(said: Utterance) -> list[Statement]:
    """The statements that the words may make, each with its confidence. No database is touched."""
    if not said.reading.mentions:
        return []
    reading = said.reading
    if reading.stances[Stance.APPROVAL] > reading.settled and (approval := approval_in(said)):
        return [approval]
    mentions = [mention for mention in reading.mentions if mention.settled >= CAPTURE_FROM]
    mentions = distinct(said, mentions) or [max(reading.mentions, key=lambda mention: mention.sureness)]
    items = listed_statements(said) if reading.settled >= LIST_READ_FROM else []
    if items:  # a list reads better an item at a time; what stands above it may be a statement too
        mentions = [each for each in mentions if each.value[0] < list_start(said) and each.settled >= CAPTURE_FROM]
    own = [statement_of(said, mention, among_others=len(mentions) > 1) for mention in mentions]
    return (own + items)[:MOST_STATEMENTS]


def list_start(said: Utterance) -> int:
    return match.start() if (match := LIST_ITEM.search(said.spoken)) else len(said.text)


def listed_statements(said: Utterance) -> list[Statement]:
    """The settled items of a short list, such as a meeting's notes. Under an announcement a list is only detail."""
    spans = [match.span(1) for match in LIST_ITEM.finditer(said.spoken)]
    if not 2 <= len(spans) <= MOST_LIST_ITEMS:
        return []
    heading = Utterance(said.text[: list_start(said)], said.author, said.at)
    if heading.reading.settled >= LISTED_FROM:
        return []
    items = (Utterance(said.text[slice(*span)], said.author, said.at, said.channel) for span in spans)
    return [
        each
        for item in items
        for each in statements_in(item)
        if each.fact.confidence >= LISTED_FROM and each.fact.subject
    ]


def distinct(said: Utterance, mentions: list[Mention]) -> list[Mention]:
    """Values that share a subject are one statement, and the surest of them is its value."""
    surest = {mention.subject: mention for mention in sorted(mentions, key=lambda mention: mention.sureness)}
    return sorted(surest.values(), key=lambda mention: mention.value)


def statement_of(said: Utterance, mention: Mention, *, among_others: bool) -> Statement:
    turns = needed_context([each.turn for each in said.context], names_subject=mention.subject is not None)
    context = [each for each in said.context if any(each.turn is turn for turn in turns)]
    fact = Fact(
        kind=mention.kind.value,
        signal=mention.signal,
        text=quotation(said, mention, among_others=among_others),
        subject=said.words(mention.subject) or borrowed_subject(context),
        confidence=said.reading.settled,
        passage=passage(
            said.channel, said.turn.author, focus(said.spoken, mention.value, among_others=among_others), turns
        ),
    )
    statement = completed(Statement(fact, [each.message for each in context if each.message]), said, said, mention)
    fact.confidence *= doubt(said, mention, fact)
    return statement


def doubt(said: Utterance, mention: Mention, fact: Fact) -> float:
    sentence = next((said.spoken[a:b] for a, b in sentences(said.spoken) if a <= mention.value[0] < b), "")
    is_plain = fact.signal == Fact.Signal.PLAIN
    denial = DENIED.search(said.spoken, max(0, mention.value[0] - 80), mention.value[0])
    signs = [
        (denial and fact.value_type in QUANTITIES and not LIMIT.search(denial["between"]), 0),
        (QUESTION.search(sentence), IN_A_QUESTION),
        (is_plain and fact.kind != Fact.Kind.COMMITMENT and HEDGE.search(sentence), UNASSERTED),
        (CHANGELOG_LINE.search(sentence), UNASSERTED),
        (PASSED_ON.match(said.text), UNASSERTED),
        (len(OTHER_SCRIPT.findall(sentence)) > LONGEST_FOREIGN_NAME and fact.value_type in NAMES, UNASSERTED),
        (is_plain and fact.value_type in NAMES and only_calls_on_people(said), UNASSERTED),
        (ASKS_FOR_REVIEW.search(sentence) and "http" in said.text, UNASSERTED),
        (is_plain and mention.subject is None and fact.kind != Fact.Kind.COMMITMENT, NO_SUBJECT),
        (is_plain and fact.kind == Fact.Kind.FACT and fact.value_type == ValueType.NAME, LOOSE_FACT),
    ]
    return math.prod(factor for applies, factor in signs if applies)


def only_calls_on_people(said: Utterance) -> bool:
    """A name with nothing beside it makes nobody an owner, unless it answers a question."""
    rest, mentions = MENTION.subn("", said.spoken)
    is_asked_for = any(each.spoken.rstrip().endswith("?") for each in said.context[-1:])
    is_bare = not set(query_terms(rest)) - STOP_WORDS - {"link"}
    return bool(mentions and (CALLS_OUT.search(rest) or (is_bare and not is_asked_for)))


def borrowed_subject(context: Sequence[Utterance]) -> str:
    """The subject of the nearest earlier message that settles, proposes or asks something."""
    for earlier in sorted(
        context, key=lambda each: (each.reading.stances[Stance.CHATTER] < 0.5, each.at), reverse=True
    ):
        if named := next((mention.subject for mention in earlier.reading.mentions if mention.subject), None):
            return earlier.words(named)
    return clipped(context[-1].spoken, 12) if context else ""
