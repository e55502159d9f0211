"""What reading a message again must leave alone: the facts that a person dismissed, or picked out by their words."""

from collections.abc import Iterable

from memory.capture.passages import collapse_spaces
from memory.models import Fact, Message
from memory.text.terms import index_terms
from memory.text.values import same_value

QUOTED = "#quoted-"
"""In the anchor of a fact that is a passage of its message, and that no reader made."""
MIN_SHARED = 0.5
ONE_THOUGHT = 60  # characters


def is_protected(stored: Fact, message: Message) -> bool:
    """A quotation goes when an edit takes its words out of the message."""
    return stored.state == Fact.State.DISMISSED or (
        QUOTED in stored.anchor and stored.text in collapse_spaces(message.text)
    )


def says_the_same(a: str, b: str) -> bool:
    first, second = set(index_terms(a)), set(index_terms(b))
    return len(first & second) >= MIN_SHARED * min(len(first), len(second))


def is_about_quote(fact: Fact, message: Message, quote: str) -> bool:
    """Whether a fact of a message is about these words of it. A long message may have facts about other things."""
    return not quote or len(message.text) <= ONE_THOUGHT or says_the_same(fact.quote or fact.text, quote)


def is_ruled_out(new: Fact, protected: Iterable[Fact]) -> bool:
    """Whether a person has already dismissed or picked out this reading, in these words or in another reader's."""
    for old in protected:
        if old.message_id == new.message_id:
            is_edited = old.edited_at != new.edited_at and old.text != new.text
            is_whole = old.message is not None and old.text == collapse_spaces(old.message.text)
            is_alike = not is_edited and (is_whole or says_the_same(old.quote or old.text, new.quote or new.text))
            if old.pk == new.pk or same_value(old.value_key, new.value_key) or is_alike:
                return True
    return False
