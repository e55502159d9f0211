"""The reads and writes of suites and their cases."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from harness.models import Case, Suite
from memory.access import Actor, Door
from memory.audit import audit, audit_change, state_of
from memory.citations.references import message_named
from memory.errors import InvalidInput, NotFound
from memory.models import Fact, Message, Person, Role
from memory.screening.redact import clean, screen
from memory.search.query import checked_text
from memory.work.locks import take_turn_with_erasure
from research.models import Run
from research.runs.follow_ups import standalone_question

FEEDBACK_SUITE = "feedback"
MAX_FEEDBACK_CASES = 300
MAX_CASES = 2000
MAX_WORDINGS = MAX_SOURCES = 20
LONGEST_VALUE = 300
MAX_HOURS = 24 * 366
NAME = re.compile(r"\w[\w-]{0,59}")
FACT = re.compile(r"(?:\S+/)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:/change/)?")


class MissingSource(InvalidInput):
    """Absent, erased or hidden from the asker: these look the same."""


@dataclass
class CaseInput:
    question: str
    expected: Sequence[str] = ()
    sources: Sequence[str] = ()
    """Messages as CHANNEL_ID/ts or as Slack links, and facts by their ids or links."""
    status: str = Case.Status.ANSWERED
    asker: Person | None = None
    day: date | None = None


@dataclass
class CheckedCase:
    case: Case
    messages: list[Message]
    facts: list[Fact]
    is_dated: bool = True
    """One with no date of its own keeps the time when it was first stored, however often its file is read."""


def suite_list(actor: Actor) -> QuerySet[Suite]:
    actor.require_role(Role.OPERATOR)
    return Suite.objects.visible_to(actor).order_by("name")


def suite_get(actor: Actor, suite_id: int) -> Suite:
    if suite := suite_list(actor).filter(pk=suite_id).first():
        return suite
    raise NotFound("There is no such suite.")


def suite_named(actor: Actor, name: str) -> Suite:
    suites = {suite.name: suite for suite in suite_list(actor)}
    if name in suites:
        return suites[name]
    known = f"Choose from: {', '.join(suites)}." if suites else "Give a JSON Lines file of cases to make one."
    raise NotFound(f"There is no suite or file {name!r}. {known}")


def case_list(actor: Actor, suite: Suite) -> QuerySet[Case]:
    cases = Case.objects.visible_to(actor).filter(suite=suite).select_related("asker", "channel")
    return cases.prefetch_related("messages__channel__workspace", "facts").order_by("-at", "-pk")


@transaction.atomic
def suite_save(*, actor: Actor, name: str, every_hours: int | None = None) -> Suite:
    """Makes the suite of this name, or sets its schedule."""
    actor.require_role(Role.OPERATOR)
    if not NAME.fullmatch(name):
        raise InvalidInput("A suite's name holds up to 60 letters, digits, hyphens and underscores.")
    if every_hours is not None and not 0 <= every_hours <= MAX_HOURS:
        raise InvalidInput(f"A suite runs every 1 to {MAX_HOURS:,} hours or, with 0, only when someone starts it.")
    values = {} if every_hours is None else {"every_hours": every_hours}
    before = state_of(Suite.objects.filter(workspace=actor.workspace, name=name).first(), "every_hours")
    suite, _ = Suite.objects.update_or_create(workspace=actor.workspace, name=name, defaults=values)
    audit_change(actor=actor, event="suite.saved", target=suite, before=before, after=state_of(suite, "every_hours"))
    return suite


@transaction.atomic
def suite_delete(*, actor: Actor, suite_id: int) -> None:
    suite = suite_get(actor, suite_id)
    take_turn_with_erasure()
    audit(actor=actor, event="suite.deleted", target=suite)
    suite.delete()


@transaction.atomic
def case_add(*, actor: Actor, suite_id: int, given: CaseInput) -> Case:
    """It replaces a case with the same question, asker and day."""
    suite = suite_get(actor, suite_id)
    take_turn_with_erasure()
    case = case_store(checked_case(actor, suite, given, Case.Origin.WRITTEN))
    require_room(suite)
    audit(actor=actor, event="case.saved", target=case)
    return case


@transaction.atomic
def case_remove(*, actor: Actor, case_id: int) -> None:
    actor.require_role(Role.OPERATOR)
    take_turn_with_erasure()
    if (case := Case.objects.visible_to(actor).filter(pk=case_id).first()) is None:
        raise NotFound("There is no such case.")
    audit(actor=actor, event="case.removed", target=case)
    case.delete()


def case_from_run(run: Run, fact_ids: list[str], origin: Case.Origin, at: datetime) -> None:
    """A person has said that these statements answer the run's question. The case keeps the run's audience."""
    suite, _ = Suite.objects.get_or_create(workspace=run.workspace, name=FEEDBACK_SUITE)
    reader = Actor(run.workspace, run.asker, Door(run.door), run.channel)
    facts = list(Fact.objects.visible_to(reader).filter(pk__in=fact_ids).order_by("said_at"))
    if not facts:
        return
    case = Case(suite=suite, workspace=run.workspace, origin=origin, run=run, asker=run.asker, **run.scope.columns())
    case.question = standalone_question(run.question, run.follows)
    case.at = at
    case.expected = [*filter(None, [facts[0].value])]
    messages = [message for fact in facts for message in (fact.message, fact.proposal) if message]
    case_store(CheckedCase(case, messages, [fact for fact in facts if not fact.message]))
    oldest = suite.cases.exclude(run=None).order_by("-at")[MAX_FEEDBACK_CASES:]
    Case.objects.filter(pk__in=oldest).delete()


def require_room(suite: Suite) -> None:
    if suite.cases.count() > MAX_CASES:
        raise InvalidInput(f"A suite holds at most {MAX_CASES:,} cases.")


def checked_case(actor: Actor, suite: Suite, given: CaseInput, origin: Case.Origin) -> CheckedCase:
    is_host = actor.door == Door.CLI
    if given.asker not in (None, actor.person) and not is_host:
        # Whether such a case passed would tell its author what only the asker may know.
        raise InvalidInput("Here a case is asked as you or as any member. Only `lore evaluate` can ask as others.")
    case = Case(suite=suite, workspace=suite.workspace, origin=origin, asker=given.asker, status=given.status)
    case.question, case.at = screen(checked_text(given.question)), moment_of(given.day, case.actor)
    case.expected = expected_in(given)
    if not is_host or (case.expected and not given.sources):  # no source says who else may know its value
        case.private_to = given.asker
    sources = [source_named(clean(name).strip(), [actor, case.actor]) for name in given.sources]
    messages = [each for each in sources if isinstance(each, Message)]
    return CheckedCase(case, messages, [each for each in sources if isinstance(each, Fact)], given.day is not None)


def moment_of(day: date | None, asker: Actor) -> datetime:
    if day is None:
        return timezone.now()
    if not date(1970, 1, 1) <= day <= timezone.localdate() + timedelta(days=1):  # somewhere it is tomorrow already
        raise InvalidInput("A case's date lies between 1970 and today.")
    return min(datetime.combine(day, time.max, asker.zone), timezone.now())


def expected_in(given: CaseInput) -> list[str]:
    if given.status not in Case.Status.values:
        raise InvalidInput(f"A case's status is one of: {', '.join(Case.Status.values)}.")
    if len(given.expected) > MAX_WORDINGS or len(given.sources) > MAX_SOURCES:
        raise InvalidInput(f"A case has at most {MAX_WORDINGS} wordings and {MAX_SOURCES} sources.")
    if any(len(each) > LONGEST_VALUE for each in (*given.expected, *given.sources)):
        raise InvalidInput(f"An expected value or a source holds at most {LONGEST_VALUE} characters.")
    expected = [text for each in given.expected if (text := screen(each).strip())]
    if given.status == Case.Status.UNKNOWN and (expected or given.sources):
        raise InvalidInput("A case that expects `unknown` has no expected value and no source.")
    if given.status == Case.Status.ANSWERED and not (expected or given.sources):
        raise InvalidInput("A case needs an expected value or a source, unless its status is `unknown`.")
    return expected


def source_named(name: str, readers: list[Actor]) -> Message | Fact:
    rows: QuerySet[Message] | QuerySet[Fact]
    if named := message_named(name):
        rows = Message.objects.filter(named)
    elif match := FACT.fullmatch(name):
        rows = Fact.objects.filter(pk=UUID(match[1]))
    else:
        raise InvalidInput(f"{name[:80]!r} is no source. Give a link to a Slack message, CHANNEL_ID/ts or a fact's id.")
    for reader in readers:
        rows = rows.visible_to(reader)
    if (row := rows.first()) is None:
        raise MissingSource("One of its sources is not there for its asker.")
    return row.message or row if isinstance(row, Fact) else row


def case_store(checked: CheckedCase) -> Case:
    case = checked.case
    day = case.at.astimezone(case.actor.zone).date() if checked.is_dated else None
    named = (" ".join(case.question.casefold().split()), case.asker_id, case.channel_id, day)
    case.key = hashlib.sha256(ascii(named).encode()).hexdigest()
    existing = Case.objects.filter(suite=case.suite, key=case.key).first()
    if existing and (existing.status, existing.expected) != (case.status, case.expected):
        existing.delete()  # its results were graded against something else
    elif existing:
        case.pk, case.at = existing.pk, case.at if checked.is_dated else existing.at
    case.save()
    case.messages.set(checked.messages)
    case.facts.set(checked.facts)
    return case
