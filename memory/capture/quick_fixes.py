"""A short reply in which someone changes the value that they gave at the top of the thread: "ok, 30 then".

Such a reply reads as chatter by itself. It counts because of who says it and where.
"""

from memory.capture.reader import Mention
from memory.capture.utterances import Utterance
from memory.models import Fact
from memory.text.values import Likeness, comparable, compare_values
from memory.timeline.relations import are_of_one_kind

MAX_WORDS = 15
MIN_SURENESS = 0.6


def is_short_reply(said: Utterance) -> bool:
    is_reply = said.message is not None and said.message.thread_ts not in ("", said.message.ts)
    return is_reply and len(said.spoken.split()) <= MAX_WORDS and "?" not in said.spoken


def may_fix_opening(said: Utterance) -> bool:
    """Whether the author of a thread's opening statement is briefly answering someone else."""
    if not (said.context and is_short_reply(said)):
        return False
    opening, previous = said.context[0], said.context[-1]
    return opening.is_parent and opening.author == said.author != previous.author and opening.is_worth_keeping


def bare_change(said: Utterance) -> Mention | None:
    """The new value, where the words give one as a change and name no subject of their own."""
    mention = max(said.reading.mentions, key=lambda each: each.sureness)
    is_change = mention.signal == Fact.Signal.CHANGE and mention.sureness >= MIN_SURENESS
    return mention if is_change and mention.subject is None else None


def could_replace(old: Fact, new: Fact) -> bool:
    differs = compare_values(old.value_key, new.value_key) is Likeness.DIFFERENT
    return differs and are_of_one_kind(old, new) and comparable(old.value_type, new.value_type)
