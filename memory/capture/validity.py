"""The days from and until which a statement says that its value holds."""

import re
from datetime import date

from memory.capture.passages import spoken
from memory.models import Fact
from memory.text.dates import Period, periods_in
from memory.text.values import ValueType

NEXT_CLAUSE = re.compile(r"(?<=[a-z\d%][.!?]) (?=[A-Z])|[;\n]|,? (?:and |but )?(?:then|after that)\b(?!\W*$)")
OWN_PREPOSITION = re.compile(r"(?:in|from|since|until|by|to|of|during) ", re.IGNORECASE)
STARTS = re.compile(
    r"\b(?:(?:starting|starts|beginning|effective|with effect|takes? effect)(?: from| on| in| as of)?|as (?:of|from)"
    r"|(?P<past>since|back (?:on|in))|(?P<bare>from)|(?P<moment>on|in))(?: \w{3,9}day,?)?(?: the)? $",
    re.IGNORECASE,
)
ENDS = re.compile(
    r"\b(?:until|till?|through|thru|up to|(?:ends|ending|expires)(?: on)?)(?: and including)?"
    r"(?: \w{3,9}day,?)?(?: the)? $",
    re.IGNORECASE,
)
TO = re.compile(r" ?(?:to|[-–]) ?(?:the )?")
WILL_CHANGE = re.compile(
    r"\b(?:(?:will|going to) (?:be(?! \w+ing\b)|cost|charge|go|rise|increase|drop|change|move|switch)|"
    r"becomes?|go(?:es|ing)? (?:up|down|to)|(?:ris|increas|decreas|chang|mov)(?:es|ing)"
    r"|drop(?:s|ping)|switch(?:es|ing)|tak(?:es|ing) over)\b",
    re.IGNORECASE,
)
HAS_CHANGED = re.compile(
    r"\b(?:went|rose|became|(?:rais|increas|decreas|chang|dropp|switch|lower|reduc|mov)ed|took over|has been)\b", re.I
)
NOT_YET = re.compile(r"\b(?:not|cannot)\b|n['’]t\b", re.IGNORECASE)
LEAD = 40


def validity_in(text: str, today: date, value: str = "") -> tuple[date | None, date | None]:
    """The first and last day that a text, said on `today`, gives its value. Only the value's own clause counts."""
    clauses = NEXT_CLAUSE.split(spoken(text))
    place = next((number for number, each in enumerate(clauses) if value and value in each), None)
    clause = " ".join(clauses) if place is None else clauses[place]
    if place is not None and place + 1 < len(clauses) and re.match(r"Effective|Start|As of", clauses[place + 1]):
        clause += f" {clauses[place + 1]}"
    first = last = None
    first_ends = -1
    looking_back = {period.span: period for period in periods_in(clause, today, past=True)}
    for period in sorted(periods_in(clause, today), key=lambda period: period.span):
        own = OWN_PREPOSITION.match(clause, *period.span)
        at = own.end() if own else period.span[0]
        lead = clause[max(0, at - LEAD) : at]
        if first and TO.fullmatch(clause, first_ends, at):
            if period.is_relative:  # "from Monday to Friday" is a routine
                return None, None
            last = period.last
        elif ENDS.search(lead) and not NOT_YET.search(clause, 0, at):
            last = last or period.last
        elif not first and (start := STARTS.search(lead)):
            is_past = start["past"] or (HAS_CHANGED.search(clause) and start["moment"])
            if is_past or is_start(start, period, clause):
                first, first_ends = (looking_back.get(period.span, period) if is_past else period).first, period.span[1]
    is_over = last and last < (first or today)
    return first, None if is_over else last


def is_start(words: re.Match[str], period: Period, clause: str) -> bool:
    """ "On 1 March" and "from Tuesday" date many things, such as a meeting or its notes."""
    if words["moment"]:
        return period.first == period.last and bool(WILL_CHANGE.search(clause))
    named = clause[slice(*period.span)]
    is_exact = re.search(r"\d|next|today|tomorrow", named, re.IGNORECASE)
    opens_clause = re.search(r"(?:^|[,:\d] ?)\W*$", words.string[: words.start()][-3:])
    return bool(not words["bare"] or is_exact or opens_clause or WILL_CHANGE.search(clause))


def set_validity(fact: Fact, today: date) -> None:
    """The dates in a promise, a deadline or a calling-off are what it is about, and not when it holds."""
    is_about_a_date = fact.kind == Fact.Kind.COMMITMENT or fact.value_type == ValueType.DATE
    if not is_about_a_date and fact.signal != Fact.Signal.CANCELLATION:
        fact.holds_from, fact.holds_until = validity_in(fact.text, today, fact.value)
