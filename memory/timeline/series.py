"""Tell the members of a series apart: each meeting, release, year or ticket is a subject of its own."""

import re
from datetime import timedelta
from functools import lru_cache

from memory.models import Fact
from memory.text.dates import MONTHS
from memory.text.values import ValueType, day_in_key

# After "from" or "since", a year or a month says when a value holds, and not which one it is.
NOT_A_START = "".join(f"(?<!{word} )" for word in "from since until of by starting effective before after".split())
LABELS = {
    "year": rf"{NOT_A_START}(?<![\d$€£.,/-])(?:fy ?)?20([0-4]\d)(?![.,/-]?\d)|fy ?(\d\d)",
    "quarter": rf"{NOT_A_START}([qh][1-4])",
    "month": rf"{NOT_A_START}(?<!\d )(?-i:({'|'.join(month.title() for month in MONTHS)}))(?! \d\d?\b)",
    "release": r"v(\d{1,4}(?:\.\d{1,4}){0,3})|(?<![\d$€£.])(\d{1,4}(?:\.\d{1,4}){1,3})(?!\.?\d| ?%)",
    "ticket": r"(?-i:([A-Z]{2,10}-\d{1,6}))|(?:(?<=#)|(?:pr|issue|ticket|rfc) )(\d{1,6})",
    "round": r"(?:sprint|phase|week|round|wave|batch|cohort|season|episode|release|version) (\d{1,3})(?!\.\d)",
}
PATTERNS = {kind: re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE) for kind, pattern in LABELS.items()}
WORDS_BEFORE = re.compile(r"(?:[^\s.!?;:,()]{1,30}(?:\.\d{1,4}){0,3}[:,]? ){1,3}$")
WORDS_AFTER = re.compile(r"(?: [^\s.!?;:,()]{1,30}(?:\.\d{1,4}){0,3}){1,2}")
FOR_WHICH = re.compile(r"\bfor (?:the )?\S{1,12}")
NEAR = 100
RECURS = re.compile(
    r"\b(?:meeting|meetup|sync|call|stand-?up|retro|office hours|webinar|session|all-hands|town ?hall|release"
    r"|next|this (?:week|month|quarter|year)|weekly|monthly|quarterly|annual)",
    re.IGNORECASE,
)
IS_OUT = re.compile(r"\b(?:release[ds]?|shipped|published|tagged|is (?:now )?(?:out|available|live))\b", re.IGNORECASE)
WHICHEVER_IS_NEWEST = re.compile(r"\b(?:latest|current|newest|supported|minimum)\b", re.IGNORECASE)
# For this long after a date has passed, a new date postpones it. After that, a new date is a new occasion.
SLIPS_WITHIN = timedelta(days=45)
RECURRING_SLIPS_WITHIN = timedelta(days=7)


def are_siblings(earlier: Fact, later: Fact) -> bool:
    """Whether two statements are about different members of one series."""
    if have_other_labels(earlier, later):
        return True
    if earlier.value_type == later.value_type == ValueType.VERSION and earlier.value_key != later.value_key:
        return all(
            IS_OUT.search(fact.text) and not WHICHEVER_IS_NEWEST.search(fact.subject) for fact in (earlier, later)
        )
    return is_next_occasion(earlier, later)


def have_other_labels(a: Fact, b: Fact) -> bool:
    first = labels_in(a)
    second = labels_in(b)
    return any(first[kind].isdisjoint(second[kind]) for kind in first.keys() & second.keys())


def labels_in(fact: Fact) -> dict[str, frozenset[str]]:
    return labels_of(fact.subject, fact.text, fact.value)


def is_next_occasion(earlier: Fact, later: Fact) -> bool:
    day, next_day = (fact.due_on or day_in_key(fact.value_key) for fact in (earlier, later))
    if not day or day == next_day:
        return False
    passed = later.said_at.date() - day
    is_dated = next_day or later.signal == Fact.Signal.CANCELLATION
    if not is_dated or not any(RECURS.search(f"{fact.subject} {fact.text}") for fact in (earlier, later)):
        return passed > SLIPS_WITHIN
    return passed > RECURRING_SLIPS_WITHIN if later.signal == Fact.Signal.CHANGE else passed >= timedelta()


@lru_cache(maxsize=4096)
def labels_of(subject: str, text: str, value: str) -> dict[str, frozenset[str]]:
    """The years, releases and tickets that name a subject. One that is only cited further off does not count."""
    text = text.replace(value, "_") if value else text
    naming = [subject, *FOR_WHICH.findall(text)]
    if (at := text.find(subject or "_")) >= 0:
        before = WORDS_BEFORE.search(text[max(0, at - NEAR) : at])
        after = WORDS_AFTER.match(text, at + len(subject))
        naming[0] = f"{before[0] if before else ''}{subject}{after[0] if after and subject else ''}"
    words = " ; ".join(naming)
    found = {
        kind: frozenset(m[m.lastindex or 0].lower() for m in each.finditer(words)) for kind, each in PATTERNS.items()
    }
    return {kind: labels for kind, labels in found.items() if labels}
