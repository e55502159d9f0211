"""REST routes for integrations. No secret is ever returned."""

from typing import Any, Self

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import Field

from integrations.mcp import services
from integrations.mcp.models import Integration
from integrations.mcp.probe import Probe, probe
from memory.models import Role
from memory.rest.actors import reader, writer
from memory.rest.fields import Body, Id, RowId, Text
from memory.rest.idempotency import IdempotencyKey, once
from memory.rest.pagination import Page, Paging

router = Router(tags=["Integrations"])
SECRET = "Values come back as `***`, which keeps a stored one unless the destination changes"


class IntegrationIn(Body):
    name: Text
    description: Text = ""
    transport: Integration.Transport = Integration.Transport.HTTP
    url: Text = ""
    headers: dict[str, str] = Field({}, description=SECRET)
    command: Text = Field("", description="Only a superuser sets this, its arguments and its environment")
    arguments: list[Text] = []
    environment: dict[str, str] = Field({}, description=SECRET)
    tool: Text = ""
    query_argument: Text = "query"
    query_template: Text = "{question}"
    fixed_arguments: dict[str, Any] = {}
    is_read_only: bool = Field(False, description="Otherwise each call waits for approval")
    group_ids: list[RowId] = Field([], description="With none, every full member may use it")
    timeout: float = Field(15, allow_inf_nan=False)
    most_characters: int = 2000
    is_enabled: bool = True


class IntegrationOut(IntegrationIn):
    id: int
    for_everyone: bool
    failure: str = Field(description="Why its latest call failed")

    @classmethod
    def of(cls, row: Integration) -> Self:
        shown = {name: getattr(row, name) for name in (*services.FIELDS, "id", "for_everyone", "failure")}
        shown["environment" if row.is_stdio else "headers"] = services.masked_secrets(row)
        return cls(group_ids=[each.pk for each in row.groups.all()], **shown)


class Trial(IntegrationIn):
    id: RowId | None = Field(None, description="The stored integration whose secrets `***` stands for")
    question: Text = ""


@router.get("/integrations", response=Page[IntegrationOut])
def list_integrations(request: HttpRequest, paging: Query[Paging]) -> Page[IntegrationOut]:
    """The workspace's MCP integrations."""
    return paging.page(services.integration_list(reader(request)), IntegrationOut.of)


@router.post("/integrations", response={201: IntegrationOut})
def create_integration(request: HttpRequest, body: IntegrationIn, key: IdempotencyKey = None) -> Status[IntegrationOut]:
    """It is in use from the next question."""
    actor = writer(request)
    actor.require_role(Role.OPERATOR)
    (pk,) = once(request, key, body, lambda: [services.integration_save(actor=actor, **dict(body))])
    return Status(201, IntegrationOut.of(services.integration_get(actor, int(pk))))


@router.post("/integrations/test", response=Probe)
def test_integration(request: HttpRequest, body: Trial) -> Probe:
    """Probe the real server before saving: list its tools and, if this one is marked read-only, call it."""
    actor = writer(request)
    return probe(actor, services.integration_draft(actor, body.id, **dict(body)), body.question)


@router.get("/integrations/{id}", response=IntegrationOut)
def get_integration(request: HttpRequest, id: Id) -> IntegrationOut:
    """One integration, with the names of its secrets."""
    return IntegrationOut.of(services.integration_get(reader(request), id))


@router.put("/integrations/{id}", response=IntegrationOut)
def update_integration(request: HttpRequest, id: Id, body: IntegrationIn) -> IntegrationOut:
    """Replace its settings."""
    return IntegrationOut.of(services.integration_save(actor=writer(request), integration_id=id, **dict(body)))


@router.delete("/integrations/{id}", response={204: None})
def delete_integration(request: HttpRequest, id: Id) -> Status[None]:
    """Remove it, with its secrets."""
    services.integration_delete(actor=writer(request), integration_id=id)
    return Status(204, None)
