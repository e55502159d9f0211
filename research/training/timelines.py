"""Score the stored timelines of a story set against those that its questions give."""

from collections.abc import Iterable
from statistics import mean

from memory.access import Actor
from memory.models import Fact
from memory.timeline.chain import Chain, Status, Step
from memory.timeline.selectors import chains_of
from research.training.story_sets import Question, StorySet


def final_questions(stories: StorySet) -> list[Question]:
    """One question for each subject: that which asks for its last value."""
    replaced = {ref for each in stories.questions for ref in each.was}
    return list(
        {each.lead[0]: each for each in stories.questions if each.lead and each.lead[0] not in replaced}.values()
    )


def refs_of(facts: Iterable[Fact]) -> set[str]:
    return {message.ref for fact in facts for message in (fact.message, fact.proposal) if message}


def are_among(steps: Iterable[Step], refs: Iterable[str]) -> bool:
    return not any(refs_of(step.facts).isdisjoint(refs) for step in steps)


def hold_all(steps: Iterable[Step], refs: Iterable[str]) -> bool:
    return refs_of(fact for step in steps for fact in step.facts).issuperset(refs)


def has_wrong_link(chain: Chain, question: Question) -> bool:
    return not (are_among(chain.standing, question.lead + question.also) and are_among(chain.replaced, question.was))


def is_exact(chain: Chain, question: Question) -> bool:
    is_whole = hold_all(chain.standing, question.also) and hold_all(chain.replaced, question.was)
    has_status = (chain.standing[0].status == Status.DISPUTED) == (question.status == "disputed")
    return is_whole and has_status and not has_wrong_link(chain, question)


def timeline_figures(stories: StorySet) -> dict[str, float]:
    """Shares of the subjects. `stale` is a share of those whose value changed."""
    ids = Fact.objects.filter(workspace=stories.workspace).values_list("pk", flat=True)
    chains = {chain: refs_of(chain.facts) for chain in chains_of(Actor.system(stories.workspace), ids)}
    standing = refs_of(fact for chain in chains for step in chain.standing for fact in step.facts)
    asked = [(each, [c for c in chains if chains[c].intersection(each.lead)]) for each in final_questions(stories)]
    return {
        "exact": mean(any(is_exact(chain, each) for chain in its) for each, its in asked),
        "wrong": mean(bool(its) and all(has_wrong_link(chain, each) for chain in its) for each, its in asked),
        "stale": mean(not standing.isdisjoint(each.was) for each, _ in asked if each.was),
    }
