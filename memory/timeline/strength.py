"""How well supported and how fresh a value is, from the statements and confirmations that a reader may see."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from memory.models import Confirmation, Fact
from memory.models.policy import Policy

FIRST_PERSON_SUPPORT = 0.6
# Each further person closes this share of the gap to 1.
FURTHER_PERSON_SUPPORT = 0.5


@dataclass(frozen=True)
class Strength:
    value: float
    touched_at: datetime
    policy: Policy
    is_newly_learned: bool
    """Nobody has yet had the time to confirm it, as after an import of older history."""

    @property
    def is_old(self) -> bool:
        return self.value < self.policy.faded_below

    @property
    def is_faded(self) -> bool:
        return self.is_old and not self.is_newly_learned

    @property
    def is_fading(self) -> bool:
        return not self.is_old and self.value < self.policy.fading_below


def strength_of(facts: list[Fact], confirmations: Iterable[Confirmation], now: datetime, policy: Policy) -> Strength:
    mentions = [(fact.author_id, fact.said_at) for fact in facts] + [
        (each.person_id, each.at) for each in confirmations
    ]
    further_people = len({person for person, _ in mentions}) - 1
    support = 1 - (1 - FIRST_PERSON_SUPPORT) * (1 - FURTHER_PERSON_SUPPORT) ** further_people
    touched_at = max(at for _, at in mentions)
    # What is not yet due has not begun to age.
    ages_from = max([touched_at, *(datetime.combine(fact.due_on, time.min, UTC) for fact in facts if fact.due_on)])
    half_life = timedelta(days=policy.half_life_days)
    half_lives = max(now - ages_from, timedelta()) / half_life
    # An old commitment fades even if Lore has only just imported it.
    stored = (fact for fact in facts if fact.is_saved)
    is_new = all(now - fact.learned_at < half_life and fact.kind != Fact.Kind.COMMITMENT for fact in stored)
    is_guidance = any(fact.is_entry for fact in facts)  # it holds until it expires or is retired
    return Strength(support if is_guidance else support * 0.5**half_lives, touched_at, policy, is_new)
