"""Answers that are lists: what changed, what someone has committed to, and what is overdue."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from itertools import islice

from memory.access import Actor
from memory.dates import Period, spelled
from memory.facts.selectors import change_list, commitment_list
from memory.models import Person
from memory.search.query import people_called
from memory.sources import sources_of
from memory.timeline.reading import FactView
from research.answering.answer import Answer, Claim, shortened
from research.answering.intent import Intent, Wants, list_owner
from research.answering.wording import day_of, messages_of, speaker, value_of

MOST_ITEMS = 20
RECENTLY = timedelta(days=7)


def list_answer(actor: Actor, intent: Intent, today: date, before: datetime | None) -> Answer | None:
    """None where the question turns out to name no person, and so is not a list question after all."""
    if intent.wants == Wants.CHANGES:
        return changes(actor, intent.period or Period(today - RECENTLY, today))
    name, owners = list_owner(intent.topic).lower().removeprefix("@"), None
    if name in ("i", "my", "me"):
        owners = [actor.person] if actor.person else []
    elif name not in ("", "we", "our", "us", "all", "everyone"):
        people = Person.objects.filter(pk__in=people_called(actor, [name, name.split()[0]]))
        if not (owners := [person for person in people if " " not in name or person.name.lower() == name]):
            return None
    views = commitment_list(actor=actor, owners=owners, before=before)
    whose = f" for {' or '.join(person.name for person in owners)}" if owners else ""
    if intent.wants == Wants.OVERDUE:
        late = (view for view in views if view.fact.due_on and view.fact.due_on < today)
        return listing(actor, late, f"overdue commitment{{s}}{whose}")
    return listing(actor, views, f"open commitment{{s}}{whose}")


def changes(actor: Actor, period: Period) -> Answer:
    since, until = (
        datetime.combine(day, time.min, actor.zone) for day in (period.first, period.last + timedelta(days=1))
    )
    when = (
        f"on {spelled(period.first)}"
        if period.first == period.last
        else f"from {spelled(period.first)} to {spelled(period.last)}"
    )
    return listing(actor, change_list(actor=actor, since=since, until=until), f"new or changed fact{{s}} {when}")


def listing(actor: Actor, found: Iterable[FactView], what: str) -> Answer:
    views = list(islice(found, MOST_ITEMS + 1))
    count = f"Over {MOST_ITEMS}" if len(views) > MOST_ITEMS else str(len(views))
    title, views = what.replace("{s}", "" if len(views) == 1 else "s"), views[:MOST_ITEMS]
    if not views:
        return Answer("unknown", [Claim(f"I know of no {title}.")])
    facts = [view.fact for view in views]
    replaced = [step.first for view in views for step in view.replaces]
    items = [
        Claim(f"{summary(view)} ({speaker(fact)}, {day_of(fact.said_at, actor.zone)})", sources_of([fact]))
        for view, fact in zip(views, facts, strict=True)
    ]
    return Answer(
        status="answered",
        claims=[Claim(f"{count} {title}:"), *items],
        summary=f"{count} {title}: {'; '.join(map(summary, views))}",
        citations=sources_of(facts),
        history=sources_of(replaced),
        facts=facts + replaced,
        messages=messages_of(facts + replaced),
    )


def summary(view: FactView) -> str:
    fact = view.fact
    text = (
        f"{shortened(fact.subject, 60)}: {value_of(fact)}"
        if fact.subject and fact.value
        else shortened(view.sentence, 140)
    )
    was = f", was {value_of(view.replaces[-1].first)}" if view.replaces else ""
    days = (("from", view.step.starts_on), ("until", view.step.ends_on))
    text += "".join(f" {word} {spelled(day)}" for word, day in days if day and fact.subject and fact.value)
    return text + was + (f" [{view.status}]" if view.status not in ("current", "faded") else "")
