"""An agent's position: the parts of its model's proposal that the evidence supports."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from integrations.llm.session import Shape
from integrations.llm.wire import Nonsense
from memory.checker.claims import Checked, Checker, Refused
from memory.conversations.transcript import Passage
from memory.models.exposure import Exposure
from research.answering.passages import Decision
from research.reader.prompts import ProposedClaim
from research.reader.rulings import contradicts

MAX_REASONS = 4

Stance = Literal["for", "against", "depends", "neither"]
STANCES = {"for": "Advises going ahead.", "against": "Advises against it.", "depends": "Says that it depends."}
FORM = (
    "Your position has a stance on what the question proposes (`neither` if it proposes nothing); a recommendation "
    'in one short sentence that opens with "We should" (empty if no advice is asked for); up to four reasons, each a '
    "claim with its sources; and the names of any agents whose position you reject."
)
# Anything else could pass for a report that something has been done.
ADVISES = re.compile(r"\b(?:should|recommend|advise)\b", re.IGNORECASE)


class Proposal(Shape):
    stance: Stance
    recommendation: str
    reasons: list[ProposedClaim]
    disagrees_with: list[str]


@dataclass(frozen=True)
class Position:
    agent: str
    stance: Stance
    advice: str
    reasons: list[Checked]
    disagrees_with: list[str]
    exposure: Exposure
    """That of the most private text that the agent had read."""

    @property
    def cited(self) -> list[Passage]:
        return list(dict.fromkeys(passage for each in self.reasons for passage in each.passages))

    @property
    def lines(self) -> list[str]:
        return [*filter(None, [self.advice]), *(each.text for each in self.reasons)]

    def __str__(self) -> str:
        numbers = ", ".join(str(each.number) for each in self.cited)
        return f"{self.agent} ({self.stance}): {' '.join(self.lines)} [{numbers}]"


def checked_position(
    proposal: Proposal, *, agent: str, checker: Checker, decisions: list[Decision], exposure: Exposure
) -> Position:
    """Reasons are checked as the claims of any answer are. The advice rests on the sources of all of them."""

    def stands(claim: Checked) -> bool:
        return not any(contradicts(claim, each) for each in decisions)

    reasons = []
    for reason in proposal.reasons[:MAX_REASONS]:
        with suppress(Refused):
            reasons.append(checker.check(reason.text, reason.cited))
    if not (reasons := list(filter(stands, reasons))):
        raise Nonsense("said nothing that the sources bear out")
    advice = STANCES.get(proposal.stance, "")
    with suppress(Refused):
        own = checker.borne_out(proposal.recommendation, [each for reason in reasons for each in reason.citations])
        advice = own.text if stands(own) and ADVISES.search(own.text) else advice
    return Position(agent, proposal.stance, advice, reasons, proposal.disagrees_with, exposure)
