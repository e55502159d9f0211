"""The timeline of one subject. `memory.timeline.resolver` makes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from zoneinfo import ZoneInfo

from memory.models import Fact, Ruling
from memory.timeline.authority import may_replace, within_authority
from memory.timeline.relations import Judgement, relate

Rulings = Mapping[frozenset[str], Ruling]


class Status(StrEnum):
    CURRENT = "current"
    SUPERSEDED = "superseded"
    DISPUTED = "disputed"
    UPCOMING = "upcoming"
    EXPIRED = "expired"


@dataclass(eq=False)
class Step:
    """One value of a subject, with every statement of it. People see this as one fact with its sources."""

    facts: list[Fact]
    why: Judgement | None = None
    """How it follows the step before."""
    successor: "Step | None" = None
    """What took its place, for whatever cause."""
    rivals: list["Step"] = field(default_factory=list)
    was: list["Step"] = field(default_factory=list)
    """The values that held just before it. Not a typo, a claim that lost, or a step that is linked in doubt."""
    interruptions: list["Step"] = field(default_factory=list)
    """Values that held in its place for a stated time, after which it held again."""
    timing: Status = Status.CURRENT
    """Whether its own dates have come and gone."""
    starts_on: date | None = None
    """Its first day, where that is not simply the day on which it was said."""

    @property
    def first(self) -> Fact:
        """The statement that established the value. Its id is the step's."""
        return self.facts[0]

    @property
    def status(self) -> Status:
        if self.successor:
            return Status.SUPERSEDED
        return Status.DISPUTED if self.timing != Status.EXPIRED and self.open_rivals else self.timing

    @property
    def is_edited_out(self) -> bool:
        """Whether it is an earlier wording of its message."""
        return self.successor is not None and any(fact.anchor == self.first.anchor for fact in self.successor.facts)

    @property
    def open_rivals(self) -> list["Step"]:
        return [rival for rival in self.rivals if rival.successor is None and rival.timing != Status.EXPIRED]

    @property
    def latest_successor(self) -> "Step | None":
        step = self.successor
        while step and step.successor:
            step = step.successor
        return step

    @property
    def history(self) -> list["Step"]:
        """The steps that can be shown as earlier values of this one, the latest first."""
        found = self.interruptions[::-1] + self.was[::-1]
        seen = {self, *found}
        for step in found:
            found += [each for each in step.was[::-1] if each not in seen]
            seen.update(step.was)
        return [step for step in found if step.successor]  # one that was interrupted holds again

    @property
    def ends_on(self) -> date | None:
        """Its last day, by the latest statement that gives any date."""
        dated = [fact for fact in self.authoritative if fact.holds_from or fact.holds_until]
        return dated[-1].holds_until if dated else None

    @property
    def authoritative(self) -> list[Fact]:
        """Its statements, without those whose authors could not have replaced it.

        Repeating a value gives no authority over it.
        """
        return [fact for fact in self.facts if may_replace(fact, self.facts)] or self.facts[:1]

    @property
    def is_by_visitors(self) -> bool:
        return all(fact.is_by_visitor for fact in self.facts)

    def since(self, zone: ZoneInfo) -> date:
        return self.starts_on or self.first.said_at.astimezone(zone).date()

    @property
    def is_done(self) -> bool:
        return any(fact.done_at for fact in self.facts)


@dataclass(eq=False)
class Chain:
    steps: list[Step]
    """Oldest first."""

    @property
    def standing(self) -> list[Step]:
        """The steps that an answer gives first: one step, several that all hold, or the sides of a dispute.

        If nothing holds today, it is the next step that will hold or the last that did, and its status says so.
        """
        remaining = [step for step in self.steps if step.successor is None]
        holding = [step for step in remaining if step.timing == Status.CURRENT]
        holding.sort(key=lambda step: not step.is_by_visitors)  # an answer starts with the last, so members go last
        return holding or self.upcoming[:1] or remaining[-1:]

    @property
    def upcoming(self) -> list[Step]:
        """What is decided and does not hold yet, the soonest first."""
        coming = (step for step in self.steps if step.timing == Status.UPCOMING and step.successor is None)
        return sorted(coming, key=lambda step: step.starts_on or date.max)

    @property
    def replaced(self) -> list[Step]:
        """The earlier values of what stands, oldest first. Other steps with a successor are not history."""
        return list(dict.fromkeys(step for each in self.standing[::-1] for step in each.history))[::-1]

    @property
    def facts(self) -> list[Fact]:
        return [fact for step in self.steps for fact in step.facts]

    def step_of(self, fact: Fact) -> Step:
        return next(step for step in self.steps if fact in step.facts)


def when_said(fact: Fact) -> tuple[datetime, datetime, str]:
    return fact.said_at, fact.edited_at or fact.said_at, fact.anchor


def ruling_on(a: Fact, b: Fact, rulings: Rulings) -> Ruling | None:
    return rulings.get(frozenset((a.anchor, b.anchor)))


def judge(step: Step, fact: Fact, chosen: Judgement | None = None) -> Judgement:
    """What a statement does to a step.

    The value is taken from the step's first statement, and the author and time from its last.
    """
    return within_authority(relate(step.authoritative[-1], fact, chosen, value_of=step.first), fact, step.facts)
