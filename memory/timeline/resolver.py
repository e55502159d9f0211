"""The resolver turns the statements about one subject into their timeline.

It replays the statements in the order in which they were said. Between them, it starts and ends values on their stated
dates, and applies each ruling at the time when it was made. It is pure, and the order of arrival does not matter.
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
from memory.timeline.edges import FIRM_ACROSS_KINDS, SAME_SUBJECT, Edge, Edges, edges_by_fact
from memory.timeline.relations import EDITED, Judgement, are_of_one_kind, likeness_of

CERTAIN = Edge(1)
CONTRARY = (Relation.SUPERSEDES, Relation.CONFLICTS)
DOUBTFUL = Edge(SAME_SUBJECT)
STILL_DISPUTED = Judgement(Relation.CONFLICTS, "It gives another value while the conflict is open.")
REPEATS_OVERRULED = Judgement(Relation.CONFLICTS, "It repeats a value that a person had overruled.")
AWAITS_RULING = Judgement(Relation.CONFLICTS, "They give different values.")
TAKES_EFFECT = Judgement(Relation.SUPERSEDES, "It holds from the date that it gives.", is_explicit=True)
SETTLEMENTS: dict[str, Judgement] = {
    Ruling.Verdict.KEEP_EARLIER: Judgement(Relation.CONFLICTS, "A person settled the conflict for the earlier value."),
    Ruling.Verdict.KEEP_LATER: Judgement(Relation.SUPERSEDES, "A person settled the conflict for this value."),
    Ruling.Verdict.KEEP_BOTH: Judgement(Relation.ADDS, "A person ruled that both hold."),
}


def resolve(facts: Iterable[Fact], rulings: Rulings, edges: Edges, today: date) -> Chain:
    facts = sorted(facts, key=when_said)
    last_wordings = {fact.anchor: fact for fact in facts}
    final = {fact.pk: last_wordings[fact.anchor] for fact in facts}
    # What is linked to an earlier wording of a message is linked to its last one.
    pairs = sorted(
        (pair for pair in edges if pair[0] in final and pair[1] in final), key=lambda pair: edges[pair].weight
    )
    replay = Replay(rulings, {(final[a].pk, final[b].pk): edges[a, b] for a, b in pairs}, final)
    for fact in [fact for fact in facts if final[fact.pk] is fact]:
        replay.advance(min(fact.said_at.date(), today), fact.said_at)
        replay.add(fact)
    replay.advance(today)
    # Each earlier wording of an edited message becomes a step just before its last wording.
    for fact in [fact for fact in facts if final[fact.pk] is not fact]:
        step = replay.step_of[final[fact.pk].pk]
        step.why = step.why or EDITED
        replay.steps.insert(replay.steps.index(step), Step([fact], successor=step))
    return Chain(replay.steps)


@dataclass(frozen=True)
class Effect:
    """What a statement does to one step that holds or will hold."""

    step: Step
    judgement: Judgement
    is_firm: bool
    is_disputed: bool


class Replay:
    """The state of a timeline while its statements are replayed. A step is open while it holds or has yet to hold."""

    def __init__(self, rulings: Rulings, edges: Edges, final: dict[UUID, Fact]) -> None:
        self.edges = edges_by_fact(edges)
        self.final = final
        self.steps: list[Step] = []
        self.open: list[Step] = []  # those that hold or will hold
        self.step_of: dict[UUID, Step] = {}
        self.by_anchor: dict[str, Step] = {}
        self.overruled: dict[Step, list[Step]] = defaultdict(list)  # by the step that a person chose instead
        self.doubtful: set[Step] = set()  # those that took another's place on a weak link
        self.waiting: list[Ruling] = []
        self.rulings: dict[str, list[Ruling]] = defaultdict(list)
        for pair, ruling in rulings.items():
            for anchor in pair if ruling.verdict in SETTLEMENTS else ():
                self.rulings[anchor].append(ruling)

    def add(self, fact: Fact) -> None:
        """Add the next statement: to the step whose value it repeats, or as a new step."""
        due = [each for each in self.rulings[fact.anchor] if {each.earlier, each.later} & self.by_anchor.keys()]
        self.waiting += due
        ruled = [self.by_anchor.get(each.earlier) or self.by_anchor[each.later] for each in due]
        edges = self.direct_edges(fact) | dict.fromkeys(ruled, CERTAIN)
        effects = [
            replace(each, judgement=AWAITS_RULING) if each.step in ruled and not restates(each) else each
            for each in self.effects_of(fact, edges)
        ]
        is_objected_to = any(each.judgement.relation == Relation.CONFLICTS and holds(each.step) for each in effects)
        is_for_later = bool(fact.holds_from and fact.holds_from > fact.said_at.date()) and not is_objected_to
        effects = [each for each in effects if concerns_same_time(each, fact, is_for_later)]
        if step := next((each.step for each in effects if restates(each)), None):
            self.repeat(step, fact, effects)
        elif step := repeated_old_step(fact, edges, effects):
            step.facts.append(fact)
        else:
            step = Step([fact], starts_on=fact.holds_from, timing=Status.UPCOMING if is_for_later else Status.CURRENT)
            self.steps.append(step)
            self.open.append(step)
            self.apply_effects(step, effects, edges)
        self.step_of[fact.pk] = self.by_anchor[fact.anchor] = step

    def direct_edges(self, fact: Fact) -> dict[Step, Edge]:
        """The steps that a statement was compared with, oldest first, each with its strongest edge."""
        if fact.amends_id in self.final and (amended := self.step_of.get(self.final[fact.amends_id].pk)):
            return {amended: CERTAIN}
        own = sorted(self.edges[fact.pk].items(), key=lambda item: item[1].weight)
        edges = {self.step_of[pk]: edge for pk, edge in own if pk in self.step_of}
        return {step: edges[step] for step in sorted(edges, key=lambda step: when_said(step.first))}

    def effects_of(self, fact: Fact, edges: dict[Step, Edge]) -> list[Effect]:
        """What a statement does to each open step: those that it is linked to, their successors, and their rivals."""
        reached: dict[Step, Edge] = {}
        for step in (step for step in edges if edges[step].joins):
            stands = step.latest_successor or step
            edge = edges.get(stands)
            # A language model calls a pair unrelated when in doubt, so a link that it did make counts for more.
            if edge is None or (edge.relation == Relation.UNRELATED and edges[step].relation in CONTRARY):
                edge = self.inherited_edge(edges[step], stands, fact)
            reached[stands] = max(edge, reached.get(stands, edge), key=lambda each: each.weight)
        best = Edge(max((edge.score for edge in edges.values()), default=SAME_SUBJECT))
        reaches_what_holds = any(holds(step) for step in reached)
        rivals = {rival for step in reached for rival in step.open_rivals}
        for step in self.open:
            is_open_to_it = not fact.amends_id and not (holds(step) and (reaches_what_holds or not reached))
            if step in rivals or is_open_to_it:
                edge = reached.get(step) or edges.get(step, best)
                reached[step] = best if step in rivals and not edge.relation else edge
        return [
            self.effect_on(step, fact, reached[step])
            for step in self.open
            if step in reached and reached[step].relation != Relation.UNRELATED and step.first is not fact
        ]

    def inherited_edge(self, edge: Edge, stands: Step, fact: Fact) -> Edge:
        """When a statement is linked to a step that has been replaced, the edge that it has to the successor."""
        if stands in self.doubtful:
            return DOUBTFUL
        is_for_rules = edge.relation == Relation.RESTATES or likeness_of(stands.first, fact) is Likeness.SAME
        return Edge(edge.score) if is_for_rules else edge

    def effect_on(self, step: Step, fact: Fact, edge: Edge) -> Effect:
        chosen = Judgement(edge.relation, edge.reason, edge.relation == Relation.SUPERSEDES) if edge.relation else None
        judgement = judge(step, fact, chosen)
        is_disputed = bool(step.open_rivals)
        is_firm = edge.is_firm and bool(chosen or are_of_one_kind(step.first, fact) or edge.score >= FIRM_ACROSS_KINDS)
        if judgement.relation == Relation.SUPERSEDES:
            is_own_side = fact.author_id == step.first.author_id and is_firm
            if is_disputed and not (judgement.is_explicit and is_firm) and not is_own_side:
                judgement = STILL_DISPUTED
            elif not judgement.is_explicit and any(
                likeness_of(each.first, fact) is Likeness.SAME for each in self.overruled.get(step, ())
            ):
                judgement = REPEATS_OVERRULED
        if judgement.relation == Relation.CONFLICTS and not edge.is_firm:
            judgement = Judgement(Relation.ADDS, "It may be about another subject.")
        return Effect(step, judgement, is_firm, is_disputed)

    def repeat(self, step: Step, fact: Fact, effects: list[Effect]) -> None:
        """Add a statement to the step that it repeats.

        That ends a dispute only if it is by the other side's author, who is then giving way.
        """
        step.facts.append(fact)
        if not holds(step) and may_replace(fact, step.facts):
            step.starts_on = fact.holds_from or step.starts_on
        for each in (each for each in effects if each.step is not step and holds(each.step) == holds(step)):
            edge = self.direct_edges(fact).get(each.step)
            is_decided = edge and edge.relation == each.judgement.relation == Relation.SUPERSEDES
            gives_way = each.step in step.rivals and fact.author_id == each.step.first.author_id
            if (is_decided or gives_way) and may_replace(fact, each.step.facts):
                self.close(each.step, step)
                step.was = step.was or each.step.was

    def apply_effects(self, step: Step, effects: list[Effect], edges: dict[Step, Edge]) -> None:
        """For a new step: open its conflicts, and close the steps that it supersedes."""
        for each in effects:
            earlier, step.why = each.step, each.judgement
            if each.judgement.relation == Relation.CONFLICTS:
                earlier.rivals.append(step)
                step.rivals.append(earlier)
            elif each.judgement.relation == Relation.SUPERSEDES and is_backdated_before(step, earlier):
                self.close(step, earlier)
                return
            elif each.judgement.relation == Relation.SUPERSEDES:
                step.was += self.earlier_values(each, edges)
                self.close(earlier, step)
                if step.first.origin == Fact.Origin.CORRECTED:
                    self.overruled[step].append(earlier)
                if not each.is_firm and not step.was:
                    self.doubtful.add(step)

    def earlier_values(self, effect: Effect, edges: dict[Step, Edge]) -> list[Step]:
        """The steps to show as "was" for a value that supersedes another."""
        earlier = effect.step
        if effect.is_disputed or not holds(earlier):
            return []
        if effect.is_firm:
            return [earlier] if effect.judgement.tells_was else earlier.was
        # A stray statement may have come between two that belong together.
        return [
            step
            for step, edge in edges.items()
            if edge.is_firm and step.successor is earlier and earlier in self.doubtful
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
            if holds(step):
                self.expire(step)
            else:
                self.take_effect(step)

    def settle(self, ruling: Ruling) -> None:
        """Apply a person's ruling on a conflict."""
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
        """An upcoming step's first day has come, so it replaces what held until then."""
        fact = step.first
        while fact.amends_id in self.final:  # a correction takes the place that the corrected statement would have
            fact = self.final[fact.amends_id]
        edges = {each: edge for each, edge in self.direct_edges(fact).items() if each is not step}
        effects = [each for each in self.effects_of(fact, edges) if holds(each.step) and each.step not in step.rivals]
        if fact is step.first and (same := next((each.step for each in effects if restates(each)), None)):
            self.merge(step, same)
            return
        step.timing = Status.CURRENT
        self.steps.append(self.steps.pop(self.steps.index(step)))
        replaced = [each for each in effects if each.judgement.relation != Relation.ADDS]
        effects = [replace(each, judgement=within_authority(TAKES_EFFECT, fact, each.step.facts)) for each in replaced]
        self.apply_effects(step, effects, edges)

    def merge(self, step: Step, same: Step) -> None:
        same.facts += step.facts
        self.step_of |= {each.pk: same for each in step.facts}
        self.by_anchor |= {each.anchor: same for each in step.facts}
        self.close(step, same)
        self.steps.remove(step)
        for each in self.steps:
            if each.successor is step:
                each.successor = same

    def expire(self, step: Step) -> None:
        """A temporary value has ended, so the value that it interrupted holds again."""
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


def restates(effect: Effect) -> bool:
    return effect.judgement.relation == Relation.RESTATES


def repeated_old_step(fact: Fact, edges: dict[Step, Edge], effects: list[Effect]) -> Step | None:
    """The replaced step that a language model says a statement repeats, unless the statement brings that value back."""
    repeated = [step for step, edge in edges.items() if edge.relation == Relation.RESTATES and step.successor]
    is_contrary = any(each.judgement.relation in CONTRARY for each in effects)
    return repeated[-1] if repeated and not is_contrary and fact.signal == Fact.Signal.PLAIN else None


def next_event(step: Step) -> tuple[date, bool]:
    """The day on which a step begins or ceases to hold. Of two on one day, the beginning comes first."""
    if step.timing == Status.UPCOMING:
        return step.starts_on or date.max, False
    ends_on = step.ends_on
    return ends_on + timedelta(days=1) if ends_on else date.max, True


def concerns_same_time(effect: Effect, fact: Fact, is_for_later: bool) -> bool:
    """A statement about today does not affect plans. One about a later day affects only plans for that day."""
    step = effect.step
    if holds(step):
        return not is_for_later
    if fact.amends_id or restates(effect):
        return True
    return step.starts_on == fact.holds_from if is_for_later else fact.signal == Fact.Signal.CANCELLATION


def is_backdated_before(step: Step, standing: Step) -> bool:
    """ "It went up back on 1 March" does not undo a change that was announced in April."""
    first = standing.first
    is_a_change = first.holds_from or first.signal == Fact.Signal.CHANGE or first.amends_id
    since = standing.starts_on or first.said_at.date()
    is_backdated = step.starts_on and step.starts_on < min(since, step.first.said_at.date())
    return bool(is_backdated and is_a_change and not step.first.amends_id and may_replace(first, step.facts))
