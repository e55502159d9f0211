from datetime import datetime
from typing import Literal, Self

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from harness.models import Proposal
from harness.proposals.descriptions import Description, description_of, worsened
from harness.proposals.findings import finding_list, improvement_seek
from harness.proposals.services import proposal_accept, proposal_get, proposal_list, proposal_reject, proposal_roll_back
from harness.suites.schemas import Comparison, ResultOut, Totals
from memory.access import Actor
from memory.rest.actors import reader, writer
from memory.rest.pagination import Page, Paging

router = Router(tags=["Harness"])


class FindingOut(BaseModel, from_attributes=True):
    id: int
    cause: str
    evidence: str
    noticed_at: datetime
    conclusion: str = Field(description="Empty while the search goes on")


class ProposalOut(BaseModel):
    id: int
    status: str
    change: Description
    undoes_id: int | None = Field(description="The accepted proposal that it would roll back")
    finding: FindingOut
    before: Totals = Field(description="The replay, on cases that played no part in choosing the change")
    after: Totals
    comparison: Comparison
    worse: list[ResultOut] = Field(description="Those of the cases that got worse which you may see")
    decided_at: datetime | None

    @classmethod
    def of(cls, actor: Actor, proposal: Proposal) -> Self:
        own = ("id", "status", "undoes_id", "finding", "before", "after", "decided_at")
        return cls(
            **{name: getattr(proposal, name) for name in own},
            change=description_of(actor, proposal),
            comparison=Comparison.model_validate(proposal.difference),
            worse=[ResultOut.of(each) for each in worsened(actor, proposal)],
        )


@router.get("/findings", response=Page[FindingOut])
def list_findings(request: HttpRequest, paging: Query[Paging]) -> Page[FindingOut]:
    """What the harness noticed, and how each search for a change ended. Latest first."""
    return paging.page(finding_list(reader(request)), FindingOut.model_validate)


@router.post("/findings", response={202: FindingOut})
def look_for_improvements(request: HttpRequest) -> Status[FindingOut]:
    """Search now. While a search or its proposal is open, this returns that one."""
    return Status(202, FindingOut.model_validate(improvement_seek(actor=writer(request))))


@router.get("/proposals", response=Page[ProposalOut])
def list_proposals(
    request: HttpRequest,
    paging: Query[Paging],
    status: Literal["open", "accepted", "rejected", "withdrawn", "rolled_back"] | None = None,
) -> Page[ProposalOut]:
    """Latest first."""
    proposals = proposal_list(actor := reader(request))
    return paging.page(proposals.filter(status=status) if status else proposals, lambda row: ProposalOut.of(actor, row))


@router.get("/proposals/{id}", response=ProposalOut)
def get_proposal(request: HttpRequest, id: int) -> ProposalOut:
    """The change, with its replay."""
    return ProposalOut.of(actor := reader(request), proposal_get(actor, id))


@router.post("/proposals/{id}/accept", response=ProposalOut)
def accept_proposal(request: HttpRequest, id: int) -> ProposalOut:
    """Make the change."""
    return ProposalOut.of(actor := writer(request), proposal_accept(actor=actor, proposal_id=id))


@router.post("/proposals/{id}/reject", response=ProposalOut)
def reject_proposal(request: HttpRequest, id: int) -> ProposalOut:
    """It is not proposed again for 30 days."""
    return ProposalOut.of(actor := writer(request), proposal_reject(actor=actor, proposal_id=id))


@router.post("/proposals/{id}/roll-back", response=ProposalOut)
def roll_back_proposal(request: HttpRequest, id: int) -> ProposalOut:
    """Undo an accepted change, unless the same thing has been changed again since."""
    return ProposalOut.of(actor := writer(request), proposal_roll_back(actor=actor, proposal_id=id))
