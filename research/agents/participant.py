"""One agent in one run: its model, what it has been shown, and what it did."""

from dataclasses import dataclass, field

from integrations.llm.session import Session
from memory.armor import for_prompt
from memory.checker.claims import Checker
from memory.conversations.transcript import Passage
from memory.models.exposure import Exposure, exposure_of_question
from research.agents.evidence import SharedEvidence
from research.agents.positions import FORM, Position, Proposal, checked_position
from research.models import Agent
from research.reader.prompts import ABOUT_SOURCES, ABOUT_THE_MESSAGES
from research.runs.context import RunContext


@dataclass
class Participant:
    agent: Agent
    model: Session
    context: RunContext
    evidence: SharedEvidence
    seen: dict[int, Passage] = field(default_factory=dict)
    other_positions: list[Position] = field(default_factory=list)
    log: list[str] = field(default_factory=list)
    """Its tool calls, for the run's page."""

    @property
    def exposure(self) -> Exposure:
        read = [*(each.exposure for each in self.seen.values()), *(each.exposure for each in self.other_positions)]
        return max([exposure_of_question(self.context.actor), *read])

    @property
    def system(self) -> str:
        return f"You are the agent {self.agent.name}. {self.agent.prompt}\n{ABOUT_THE_MESSAGES} {FORM} {ABOUT_SOURCES}"

    def show(self, passages: list[Passage]) -> list[Passage]:
        """Add passages to its prompt, and return those that its model may read."""
        readable = [each for each in passages if self.model.endpoint.may_read(each.exposure)]
        self.seen |= {each.number: each for each in readable}
        self.context.shown += readable
        return readable

    def prompt(self) -> str:
        positions = [f"Position of {each}" for each in self.other_positions]
        question = f"Question: {for_prompt(self.context.question)}"
        return "\n".join([self.evidence.transcript(self.seen.values()), *positions, question])

    def position_from(self, proposal: Proposal) -> Position:
        return checked_position(
            proposal,
            agent=self.agent.name,
            checker=Checker(self.seen, self.context.question),
            decisions=self.evidence.decisions,
            exposure=self.exposure,
        )

    def state(self, purpose: str, task: str) -> Position:
        """Ask for its position on everything that it has been shown, with no more use of tools."""
        system = f"{self.system}\n{task}"
        return self.position_from(
            self.model.structured(
                Proposal, purpose=purpose, exposure=self.exposure, system=system, prompt=self.prompt()
            )
        )

    def respond_to_positions(self, positions: list[Position], purpose: str, task: str) -> Position:
        self.other_positions = [each for each in positions if self.model.endpoint.may_read(each.exposure)]
        self.show([item for each in self.other_positions for item in each.cited])
        return self.state(purpose, task)
