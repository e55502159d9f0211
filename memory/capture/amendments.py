"""Read a correction or a dispute: its new value, never the old one that it names, and what it keeps of the fact."""

import re
from collections.abc import Callable
from dataclasses import replace

from memory.capture.details import Statement, clipped_quote, set_person
from memory.capture.passages import clipped, collapse_spaces, passage
from memory.capture.utterances import Utterance
from memory.capture.validity import validity_in
from memory.capture.value_spans import moved_date
from memory.models import Fact, Person
from memory.text.values import ValueType, name_key, read_value, same_value

# Words this few are the value itself, not a sentence about it.
BARE_VALUE_WORDS = 4
SUBJECT_WORDS = 14
GIVEN_UP = r"(?:[,;(]? ?\b(?:(?:and |but )?not|from|instead of|rather than|replac\w+|was|no longer|used to be) )?"
LEAD_IN = re.compile(r"^(?:(?:no|actually|it['’]s|it is|now|should be|make (?:it|that))\b[,:]? )+", re.IGNORECASE)
CAPITALISED = re.compile(r"@?\b[A-Z][\w-]+")
HANDOVER = re.compile(r"\b(?:t(?:ook|akes?|aken|aking)\b.{0,30}\bover|hand(?:ed|ing)|owns|owner|assigned)\b", re.I)
WHO_IN_A_SENTENCE = re.compile(rf"{HANDOVER.pattern}|\b(?:is|has|does|runs|leads|now)\b", re.IGNORECASE)
NOT_NAMES = frozenset("no not now it this that the actually we as since from".split())


def amendment(said: Utterance, amended: Fact, read: Callable[[Utterance], Statement]) -> Statement:
    words = without_old_value(said.text, amended)
    is_about_who = amended.kind == Fact.Kind.OWNER or amended.value_type == ValueType.PERSON
    is_handover = amended.kind == Fact.Kind.COMMITMENT and HANDOVER.search(words)
    person = person_named(words, amended) if is_about_who or is_handover else None
    if is_about_who and not person and WHO_IN_A_SENTENCE.search(words):
        words = only_name(words, amended) or words
    is_bare = person or len(words.split()) <= BARE_VALUE_WORDS
    statement = bare_value(said, words, amended) if is_bare else read(replace(said, text=words))
    fact = statement.fact
    fact.amends, fact.kind, fact.subject = amended, amended.kind, subject_of(amended) or fact.subject
    if fact.kind != Fact.Kind.OWNER:
        fact.owner = amended.owner
    elif fact.value_type != ValueType.PERSON:
        fact.owner = None
    if person:
        set_person(fact, person)
        fact.owner, fact.due_on, statement.names_person = person, amended.due_on, False
    if same_value(amended.value_key, fact.value_key) and len(said.text.split()) > BARE_VALUE_WORDS:
        fact.value, fact.value_type, fact.value_key = "", "", name_key(said.text)  # the sentence must speak for itself
    if fact.value_type != ValueType.DATE and fact.kind != Fact.Kind.COMMITMENT:
        first, last = validity_in(said.text, said.day, fact.value)
        still_ahead = [day if day and day >= said.day else None for day in (amended.holds_from, amended.holds_until)]
        fact.holds_from, fact.holds_until = first or still_ahead[0], last or still_ahead[1]
    fact.passage = passage(said.channel, said.turn.author, f"{fact.subject}: {clipped_quote(said.text)}", [])
    return statement


def without_old_value(text: str, amended: Fact) -> str:
    """ "Mateo took this over from Yuki" names Yuki only to give her up."""
    spellings = [amended.value]
    if amended.value_type in (ValueType.PERSON, ValueType.MONEY, ValueType.PERCENT):
        spellings += amended.value.split()[:1]  # a first name, or an amount without its period
    old = "|".join(re.escape(each) for each in spellings if each)
    if amended.value_type == ValueType.PERSON:
        pattern = rf"{GIVEN_UP}@?\b(?:{old})\b(?! [A-Z]| and )"
    else:
        pattern = rf"{GIVEN_UP.removesuffix('?')}(?:{old})(?![\w]|[.,]\d)\)?"
    words = collapse_spaces(re.sub(pattern, " ", text, flags=re.IGNORECASE) if old else text)
    return LEAD_IN.sub("", words).strip(" .,;") or text


def subject_of(amended: Fact) -> str:
    """A fact with no subject of its own is known by its sentence."""
    sentence = amended.text.replace(amended.value, "…") if amended.value else amended.text
    return amended.subject or (clipped(sentence, SUBJECT_WORDS) if sentence != "…" else "")


def person_named(words: str, amended: Fact) -> Person | None:
    """The one person of the workspace whom the words name, by whole name, or else by first name or handle."""
    people = Person.objects.filter(workspace=amended.workspace_id, is_bot=False).exclude(name="")
    people = people.exclude(pk=amended.owner_id) if amended.owner_id and " and " not in words else people
    if not (names := {name.lstrip("@").lower() for name in CAPITALISED.findall(words) + re.findall(r"@\w+", words)}):
        return None
    called = list(
        people.filter(name__iregex=rf"^({'|'.join(map(re.escape, names))})( |$)") | people.filter(handle__in=names)
    )
    named = [each for each in called if each.name.lower() in words.lower() and " " in each.name]
    others = [each for each in called if not any(each.name.split()[0] in whole.name.split() for whole in named)]
    return (named + others)[0] if len(named + others) == 1 else None


def only_name(words: str, amended: Fact) -> str:
    """The one name in a sentence, for an owner who is not in Slack."""
    known = NOT_NAMES | set(f"{amended.subject} {amended.text}".lower().split())
    runs = re.findall(r"\b[A-Z][\w-]+(?: [A-Z][\w-]+)?", words)
    names = [name for name in runs if name.lower() not in known]
    return names[0] if len(names) == 1 else ""


def bare_value(said: Utterance, words: str, amended: Fact) -> Statement:
    value = moved_date(words, said.text, said.day, [amended.due_on]) if amended.due_on else read_value(words, said.day)
    fact = Fact(author=said.author, said_at=said.at, value=value.shown, value_type=value.type, value_key=value.key)
    fact.due_on = value.day if amended.kind in (Fact.Kind.COMMITMENT, Fact.Kind.DEADLINE) else None
    return Statement(fact, names_person=True)
