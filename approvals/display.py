"""What one reader is shown of an approval, the same in Slack, the console and REST."""

from dataclasses import dataclass
from typing import Self

from approvals.approvers import approvers_of
from approvals.models import Approval
from memory.access import Actor
from memory.citations.sources import Source
from memory.models import Fact, Message, Person

Status = Approval.Status


@dataclass(frozen=True)
class Shown:
    approval: Approval
    advice: list[str]
    sources: list[Source]
    output: str
    approvers: list[Person]
    """While it is open."""
    may_approve: bool
    may_reject: bool

    @classmethod
    def to(cls, actor: Actor, approval: Approval) -> Self:
        is_briefed = not (
            approval.messages.exclude(pk__in=Message.objects.visible_to(actor)).exists()
            or approval.facts.exclude(pk__in=Fact.objects.visible_to(actor)).exists()
        )
        briefing = approval.briefing if is_briefed else {}
        approvers = list(approvers_of(approval)) if approval.is_open else []
        is_own = actor.person == approval.asker
        may_read_output = (approval.is_output_shared and actor.reads_public) or (is_own and actor.audience is None)
        return cls(
            approval=approval,
            advice=briefing.get("advice", []),
            sources=[each for each in briefing.get("sources", []) if actor.reads_public or "live" not in each],
            output=approval.output if may_read_output else "",
            approvers=approvers,
            may_approve=actor.person in approvers,
            may_reject=actor.person in approvers or (is_own and approval.is_open),
        )

    @property
    def summary(self) -> str:
        return summary_of(self.approval)


def summary_of(approval: Approval) -> str:
    """The approval's status, in a sentence. Only the one for `done` claims that anything was done."""
    who = approval.decided_by.name if approval.decided_by else "someone"
    nothing = approval.outcome or "Nothing was done."
    sentences = {
        Status.PENDING: f"This waits for approval. {approval.outcome or 'Nothing has been done yet.'}",
        Status.REJECTED: f"Rejected by {who}. {nothing}" if approval.decided_at else f"Withdrawn. {nothing}",
        Status.EXPIRED: f"Nobody approved it in time, so it was rejected. {nothing}",
        Status.APPROVED: f"Approved by {who}. It is about to run.",
        Status.RUNNING: f"Approved by {who}. It is running.",
        Status.DONE: f"Approved by {who}, and done.",
        Status.FAILED: f"Approved by {who}, but it failed. {approval.outcome}",
        Status.UNKNOWN: f"Approved by {who}, but the outcome is unknown. {approval.outcome} It may have run, so Lore "
        "will not try again: check before you ask again.",
        Status.NOT_RUN: f"Approved by {who}, but not run. {approval.outcome}",
    }
    return sentences[approval.state]
