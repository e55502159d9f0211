"""Whether a reply is what its case expects. No model takes part."""

import re
from datetime import date

from harness.models import Case, Result
from memory.capture.value_spans import whole_value
from memory.models import Fact, Message
from memory.text.numbers import NUMBER, numbers_in
from memory.text.terms import fold
from memory.text.values import QUANTITIES, Likeness, ValueType, compare_values, read_value, same_value
from research.answering.answer import Answer
from research.answering.from_timeline import value_of

FIRST_CITATIONS = 5
ANY_DAY = date(2026, 1, 1)  # both sides are read as of the same one
STATUS_FAULTS: dict[str, str] = {
    Case.Status.ANSWERED: "It gave an answer",
    Case.Status.DISPUTED: "It reported a dispute",
    Case.Status.UNKNOWN: "It said that it does not know",
}


def grade(case: Case, sources: list[Message | Fact], reply: Answer) -> tuple[Result.Outcome, str]:
    if not (fault := fault_of(case, sources, reply)):
        return Result.Outcome.PASSED, ""
    # A replay sees the whole of the case's day, and messages as they read now.
    edits = [each.edited_at for each in (*sources, *reply.facts[:1])]
    standing = [step.first for step in reply.chain.standing] if reply.chain else reply.facts
    if any(at and at > case.at for at in (*edits, *(fact.said_at for fact in standing))):
        return Result.Outcome.SKIPPED, "What it rests on changed after its date."
    return Result.Outcome.FAILED, fault


def fault_of(case: Case, sources: list[Message | Fact], reply: Answer) -> str:
    if reply.status != case.status:
        return f"{STATUS_FAULTS[reply.status]}, where the case expects “{case.status}”."
    if case.expected and not any(gives(reply, value, case) for value in case.expected):
        return "It does not give the expected value."
    cited = {each.get("fact") or each["permalink"] for each in reply.citations[:FIRST_CITATIONS]}
    if sources and not cited & {each.permalink if isinstance(each, Message) else str(each.pk) for each in sources}:
        return "It cites none of the expected sources."
    return ""


def gives(reply: Answer, value: str, case: Case) -> bool:
    """In "$49 since 14 March, was $29", neither "$29" nor "14" is given."""
    if not reply.chain or not reply.facts:
        return contains_value(reply.headline, value)
    given_step = reply.chain.step_of(reply.facts[0])
    given = [step.first for step in ([given_step] if given_step.successor else reply.chain.standing)]
    typed = read_value(value, case.at.date())
    if typed.type != ValueType.NAME and any(same_value(fact.value_key, typed.key) for fact in given):
        return True
    if any(contains_value(value_of(fact), value) for fact in given):
        return contains_value(reply.headline, value)
    is_another_steps = any(contains_value(step.first.value, value) for step in reply.chain.steps)
    return (
        not is_another_steps
        and contains_value(reply.headline, value)
        and any(contains_value(fact.text, value) for fact in given)
    )


def contains_value(text: str, value: str) -> bool:
    """A value must stand whole, so "$129" does not hold "29", nor "-18°C" "18°C". A word may go on: "cancelled"."""
    text, value = (" ".join(fold(each).split()) for each in (text, value))
    start = r"(?<!\d)(?<!\d[.,])" if value[:1].isdigit() else r"(?<![a-z])" if value[:1].isalpha() else ""
    end = r"(?![.,]?\d)" if value[-1:].isdigit() else r"(?![a-z])" if len(value) <= 3 else ""
    matches = re.finditer(start + re.escape(value) + end, text, re.IGNORECASE)
    return any(not differs(text[slice(*whole_value(text, each.span(), ANY_DAY))], value) for each in matches)


def differs(whole: str, part: str) -> bool:
    given = read_value(whole, ANY_DAY)
    expected = read_value(part, ANY_DAY)
    if not {given.type, expected.type} <= QUANTITIES:
        return False
    if NUMBER.fullmatch(part):  # a bare number stands for itself in any unit
        return next(numbers_in(whole), None) != next(numbers_in(part)) or ".." in given.key
    return compare_values(given.key, expected.key) is Likeness.DIFFERENT
