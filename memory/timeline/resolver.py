"""The resolver: from the statements about one subject to their timeline. Pure, and blind to order of arrival.

It replays the statements in the order in which they were said. Between them it lets stated dates come and go, and
applies each ruling at the moment when it was made.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from uuid import UUID

from memory.models import Fact, Relation, Ruling
from memory.text.values import Likeness
from memory.timeline.authority import may_replace, within_authority
from memory.timeline.chain import Chain, Rulings, Status, Step, judge, when_said
from memory.timeline.relations import EDITED, Judgement, are_of_one_kind, likeness_of
from memory.timeline.ties import FIRM_ACROSS_KINDS, SAME_SUBJECT, Tie, Ties, ties_by_fact

CERTAIN = Tie(1)
CONTRARY = (Relation.SUPERSEDES, Relation.CONFLICTS)
DOUBTFUL = Tie(SAME_SUBJECT)
STILL_DISPUTED = Judgement(Relation.CONFLICTS, "It gives another value while the conflict is open.")
REPEATS_OVERRULED = Judgement(Relation.CONFLICTS, "It repeats a value that a person had overruled.")
AWAITS_RULING = Judgement(Relation.CONFLICTS, "They give different values.")
TAKES_EFFECT = Judgement(Relation.SUPERSEDES, "It holds from the date that it gives.", is_explicit=True)
SETTLEMENTS: dict[str, Judgement] = {
    Ruling.Verdict.KEEP_EARLIER: Judgement(Relation.CONFLICTS, "A person settled the conflict for the earlier value."),
    Ruling.Verdict.KEEP_LATER: Judgement(Relation.SUPERSEDES, "A person settled the conflict for this value."),
    Ruling.Verdict.KEEP_BOTH: Judgement(Relation.ADDS, "A person ruled that both hold."),
}


def resolve(facts: Iterable[Fact], rulings: Rulings, ties: Ties, today: date) -> Chain:
    facts = sorted(facts, key=when_said)
    last_wordings = {fact.anchor: fact for fact in facts}
    final = {fact.pk: last_wordings[fact.anchor] for fact in facts}
    # What is tied to an earlier wording of a message is tied to its last one.
    pairs = sorted((pair for pair in ties if pair[0] in final and pair[1] in final), key=lambda pair: ties[pair].weight)
    replay = Replay(rulings, {(final[a].pk, final[b].pk): ties[a, b] for a, b in pairs}, final)
    for fact in (fact for fact in facts if final[fact.pk] is fact):
        replay.advance(min(fact.said_at.date(), today), fact.said_at)
        replay.add(fact)
    replay.advance(today)
    for fact in (fact for fact in facts if final[fact.pk] is not fact):
        step = replay.placed[final[fact.pk].pk]
        step.why = step.why or EDITED
        replay.steps.insert(replay.steps.index(step), Step([fact], successor=step))
    return Chain(replay.steps)


@dataclass(frozen=True)
class Bearing:
    """What a statement does to one step that holds or will hold."""

    step: Step
    judgement: Judgement
    is_firm: bool
    is_disputed: bool


class Replay:
    def __init__(self, rulings: Rulings, ties: Ties, final: dict[UUID, Fact]) -> None:
        self.ties = ties_by_fact(ties)
        self.final = final
        self.steps: list[Step] = []
        self.open: list[Step] = []  # those that hold or will hold
        self.placed: dict[UUID, Step] = {}
        self.by_anchor: dict[str, Step] = {}
        self.overruled: dict[Step, list[Step]] = defaultdict(list)  # by the step that a person chose instead
        self.doubtful: set[Step] = set()  # those that took another's place on a weak link
        self.waiting: list[Ruling] = []
        self.rulings: dict[str, list[Ruling]] = defaultdict(list)
        for pair, ruling in rulings.items():
            for anchor in pair if ruling.verdict in SETTLEMENTS else ():
                self.rulings[anchor].append(ruling)

    def add(self, fact: Fact) -> None:
        due = [each for each in self.rulings[fact.anchor] if {each.earlier, each.later} & self.by_anchor.keys()]
        self.waiting += due
        ruled = [self.by_anchor.get(each.earlier) or self.by_anchor[each.later] for each in due]
        ties = self.direct_ties(fact) | dict.fromkeys(ruled, CERTAIN)
        bearings = [
            replace(each, judgement=AWAITS_RULING) if each.step in ruled and not restates(each) else each
            for each in self.bearings(fact, ties)
        ]
        is_objected_to = any(each.judgement.relation == Relation.CONFLICTS and holds(each.step) for each in bearings)
        is_for_later = bool(fact.holds_from and fact.holds_from > fact.said_at.date()) and not is_objected_to
        bearings = [each for each in bearings if is_about_its_time(each, fact, is_for_later)]
        if step := next((each.step for each in bearings if restates(each)), None):
            self.repeat(step, fact, bearings)
        elif step := echoed(fact, ties, bearings):
            step.facts.append(fact)
        else:
            step = Step([fact], starts_on=fact.holds_from, timing=Status.UPCOMING if is_for_later else Status.CURRENT)
            self.steps.append(step)
            self.open.append(step)
            self.take_place(step, bearings, ties)
        self.placed[fact.pk] = self.by_anchor[fact.anchor] = step

    def direct_ties(self, fact: Fact) -> dict[Step, Tie]:
        """The steps that a statement was judged against, oldest first, each with its weightiest tie."""
        if fact.amends_id in self.final and (amended := self.placed.get(self.final[fact.amends_id].pk)):
            return {amended: CERTAIN}
        own = sorted(self.ties[fact.pk].items(), key=lambda item: item[1].weight)
        ties = {self.placed[pk]: tie for pk, tie in own if pk in self.placed}
        return {step: ties[step] for step in sorted(ties, key=lambda step: when_said(step.first))}

    def bearings(self, fact: Fact, ties: dict[Step, Tie]) -> list[Bearing]:
        """A statement bears on what stands in place of the steps that it is tied to, and on their rivals."""
        reached: dict[Step, Tie] = {}
        for step in (step for step in ties if ties[step].joins):
            stands = step.latest_successor or step
            tie = ties.get(stands)
            # A language model leaves out a pair when in doubt, so what it did link counts for more.
            if tie is None or (tie.relation == Relation.UNRELATED and ties[step].relation in CONTRARY):
                tie = self.carried(ties[step], stands, fact)
            reached[stands] = max(tie, reached.get(stands, tie), key=lambda each: each.weight)
        best = Tie(max((tie.score for tie in ties.values()), default=SAME_SUBJECT))
        reaches_what_holds = any(holds(step) for step in reached)
        rivals = {rival for step in reached for rival in step.open_rivals}
        for step in self.open:
            is_open_to_it = not fact.amends_id and not (holds(step) and (reaches_what_holds or not reached))
            if step in rivals or is_open_to_it:
                tie = reached.get(step) or ties.get(step, best)
                reached[step] = best if step in rivals and not tie.relation else tie
        return [
            self.bearing(step, fact, reached[step])
            for step in self.open
            if step in reached and reached[step].relation != Relation.UNRELATED and step.first is not fact
        ]

    def carried(self, tie: Tie, stands: Step, fact: Fact) -> Tie:
        """A tie to a replaced step, as it bears on the step that stands in its place."""
        if stands in self.doubtful:
            return DOUBTFUL
        is_for_rules = tie.relation == Relation.RESTATES or likeness_of(stands.first, fact) is Likeness.SAME
        return Tie(tie.score) if is_for_rules else tie

    def bearing(self, step: Step, fact: Fact, tie: Tie) -> Bearing:
        chosen = Judgement(tie.relation, tie.reason, tie.relation == Relation.SUPERSEDES) if tie.relation else None
        judgement = judge(step, fact, chosen)
        is_disputed = bool(step.open_rivals)
        is_firm = tie.is_firm and bool(chosen or are_of_one_kind(step.first, fact) or tie.score >= FIRM_ACROSS_KINDS)
        if judgement.relation == Relation.SUPERSEDES:
            is_own_side = fact.author_id == step.first.author_id and is_firm
            if is_disputed and not (judgement.is_explicit and is_firm) and not is_own_side:
                judgement = STILL_DISPUTED
            elif not judgement.is_explicit and any(
                likeness_of(each.first, fact) is Likeness.SAME for each in self.overruled.get(step, ())
            ):
                judgement = REPEATS_OVERRULED
        if judgement.relation == Relation.CONFLICTS and not tie.is_firm:
            judgement = Judgement(Relation.ADDS, "It may be about another subject.")
        return Bearing(step, judgement, is_firm, is_disputed)

    def repeat(self, step: Step, fact: Fact, bearings: list[Bearing]) -> None:
        """Saying one side again ends a dispute only when the other side's author says it, and so gives way."""
        step.facts.append(fact)
        if not holds(step) and may_replace(fact, step.facts):
            step.starts_on = fact.holds_from or step.starts_on
        for each in (each for each in bearings if each.step is not step and holds(each.step) == holds(step)):
            tie = self.direct_ties(fact).get(each.step)
            is_decided = tie and tie.relation == each.judgement.relation == Relation.SUPERSEDES
            gives_way = each.step in step.rivals and fact.author_id == each.step.first.author_id
            if (is_decided or gives_way) and may_replace(fact, each.step.facts):
                self.close(each.step, step)
                step.was = step.was or each.step.was

    def take_place(self, step: Step, bearings: list[Bearing], ties: dict[Step, Tie]) -> None:
        for each in bearings:
            earlier, step.why = each.step, each.judgement
            if each.judgement.relation == Relation.CONFLICTS:
                earlier.rivals.append(step)
                step.rivals.append(earlier)
            elif each.judgement.relation == Relation.SUPERSEDES and is_older_news(step, earlier):
                self.close(step, earlier)
                return
            elif each.judgement.relation == Relation.SUPERSEDES:
                step.was += self.earlier_values(each, ties)
                self.close(earlier, step)
                if step.first.origin == Fact.Origin.CORRECTED:
                    self.overruled[step].append(earlier)
                if not each.is_firm and not step.was:
                    self.doubtful.add(step)

    def earlier_values(self, bearing: Bearing, ties: dict[Step, Tie]) -> list[Step]:
        earlier = bearing.step
        if bearing.is_disputed or not holds(earlier):
            return []
        if bearing.is_firm:
            return [earlier] if bearing.judgement.tells_was else earlier.was
        # A stray statement may have come between two that belong together.
        return [
            step for step, tie in ties.items() if tie.is_firm and step.successor is earlier and earlier in self.doubtful
        ]

    def close(self, step: Step, successor: Step) -> None:
        step.successor = successor
        if step in self.open:
            self.open.remove(step)

    def advance(self, today: date, now: datetime | None = None) -> None:
        """Apply what has happened by then. With no `now`, every ruling that is left."""
        due = [each for each in self.waiting if now is None or each.at <= now]
        self.waiting = [each for each in self.waiting if each not in due]
        for ruling in sorted(due, key=lambda ruling: (ruling.at, ruling.earlier, ruling.later)):
            self.settle(ruling)
        while (step := min(self.open, key=next_event, default=None)) and next_event(step)[0] <= today:
            self.expire(step) if holds(step) else self.take_effect(step)

    def settle(self, ruling: Ruling) -> None:
        earlier, later = self.by_anchor[ruling.earlier], self.by_anchor[ruling.later]
        if earlier is later:
            return
        later.why = SETTLEMENTS[ruling.verdict]
        winner, loser = (earlier, later) if ruling.verdict == Ruling.Verdict.KEEP_EARLIER else (later, earlier)
        for step, other in ((earlier, later), (later, earlier)):
            is_kept = step is winner or ruling.verdict == Ruling.Verdict.KEEP_BOTH
            if is_kept and step.successor is other and step.timing != Status.EXPIRED:
                step.successor, other.was = None, [each for each in other.was if each is not step]
                self.open.append(step)
        if ruling.verdict == Ruling.Verdict.KEEP_BOTH:
            earlier.rivals = [each for each in earlier.rivals if each is not later]
            later.rivals = [each for each in later.rivals if each is not earlier]
        elif loser.successor is None and winner.latest_successor is not loser:
            self.close(loser, winner)
            self.overruled[winner].append(loser)
            winner.was = winner.was or loser.was

    def take_effect(self, step: Step) -> None:
        fact = step.first
        while fact.amends_id in self.final:  # a correction takes the place that the corrected statement would have
            fact = self.final[fact.amends_id]
        ties = {each: tie for each, tie in self.direct_ties(fact).items() if each is not step}
        bearings = [each for each in self.bearings(fact, ties) if holds(each.step) and each.step not in step.rivals]
        if fact is step.first and (same := next((each.step for each in bearings if restates(each)), None)):
            self.merge(step, same)
            return
        step.timing = Status.CURRENT
        self.steps.append(self.steps.pop(self.steps.index(step)))
        replaced = [each for each in bearings if each.judgement.relation != Relation.ADDS]
        effects = [replace(each, judgement=within_authority(TAKES_EFFECT, fact, each.step.facts)) for each in replaced]
        self.take_place(step, effects, ties)

    def merge(self, step: Step, same: Step) -> None:
        same.facts += step.facts
        self.placed |= {each.pk: same for each in step.facts}
        self.by_anchor |= {each.anchor: same for each in step.facts}
        self.close(step, same)
        self.steps.remove(step)
        for each in self.steps:
            if each.successor is step:
                each.successor = same

    def expire(self, step: Step) -> None:
        """A value that was given for a time gives its place back to the one that it interrupted."""
        day = next_event(step)[0]
        step.timing = Status.EXPIRED
        self.open.remove(step)
        before = step
        while before is step or next_event(before)[0] <= day:
            if not (before.first.holds_until and before.was):
                return
            before = before.was[-1]
        if before.latest_successor is step:
            before.successor, before.starts_on, step.successor = None, day, before
            before.interruptions.append(step)
            self.open.append(before)
            self.steps.append(self.steps.pop(self.steps.index(before)))


def holds(step: Step) -> bool:
    return step.timing == Status.CURRENT


def restates(bearing: Bearing) -> bool:
    return bearing.judgement.relation == Relation.RESTATES


def echoed(fact: Fact, ties: dict[Step, Tie], bearings: list[Bearing]) -> Step | None:
    """The replaced step that a language model says a statement repeats, where nothing shows a return to it."""
    repeated = [step for step, tie in ties.items() if tie.relation == Relation.RESTATES and step.successor]
    is_contrary = any(each.judgement.relation in CONTRARY for each in bearings)
    return repeated[-1] if repeated and not is_contrary and fact.signal == Fact.Signal.PLAIN else None


def next_event(step: Step) -> tuple[date, bool]:
    """The day on which a step begins or ceases to hold. Of two on one day, the beginning comes first."""
    if step.timing == Status.UPCOMING:
        return step.starts_on or date.max, False
    return (ends_on + timedelta(days=1) if (ends_on := step.ends_on) else date.max), True


def is_about_its_time(bearing: Bearing, fact: Fact, is_for_later: bool) -> bool:
    """A statement about today leaves plans alone, and one about a later day leaves today and other days alone."""
    step = bearing.step
    if holds(step):
        return not is_for_later
    if fact.amends_id or restates(bearing):
        return True
    return step.starts_on == fact.holds_from if is_for_later else fact.signal == Fact.Signal.CANCELLATION


def is_older_news(step: Step, standing: Step) -> bool:
    """ "It went up back on 1 March" does not undo a change that was announced in April."""
    first = standing.first
    is_a_change = first.holds_from or first.signal == Fact.Signal.CHANGE or first.amends_id
    since = standing.starts_on or first.said_at.date()
    is_backdated = step.starts_on and step.starts_on < min(since, step.first.said_at.date())
    return bool(is_backdated and is_a_change and not step.first.amends_id and may_replace(first, step.facts))
