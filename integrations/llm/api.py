"""REST routes for model endpoints."""

from decimal import Decimal
from typing import Annotated, Self

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from integrations.llm import endpoints
from integrations.llm.models import Endpoint
from integrations.llm.probe import probe
from integrations.secrets import MASK
from memory.access import Actor
from memory.errors import NotFound
from memory.models import Role
from memory.rest.actors import reader, writer
from memory.rest.fields import Body, Id, Text
from memory.rest.idempotency import IdempotencyKey, once
from memory.rest.pagination import Page, Paging

router = Router(tags=["Models"])

Price = Annotated[Decimal, Field(ge=0, le=10_000, description="US dollars for a million tokens")]


class EndpointIn(Body):
    name: Text
    provider: Endpoint.Provider = Endpoint.Provider.OPENAI_COMPAT
    base_url: Text = ""
    model: Text
    api_key: Text = Field(MASK, description="Never returned. `***` keeps the stored one, unless the address changes")
    reads_private: bool = False
    is_default: bool = False
    context_tokens: int = Field(0, ge=0, le=100_000_000, description="With 0, Lore finds out what the server holds")
    input_price: Price = Decimal(0)
    output_price: Price = Decimal(0)


class EndpointOut(BaseModel):
    id: int = Field(description="0 for the one in the server's environment, which can only be read and tested")
    name: str
    provider: str
    base_url: str
    model: str
    api_key: str = Field(description="`***` where one is stored")
    reads_private: bool
    is_default: bool
    context_tokens: int
    input_price: float
    output_price: float

    @classmethod
    def of(cls, endpoint: Endpoint) -> Self:
        shown = {name: getattr(endpoint, name) for name in endpoints.FIELDS}
        return cls(id=endpoint.pk or 0, api_key=MASK if endpoint.api_key else "", **shown)


class Probe(BaseModel):
    ok: bool
    output: str


def known(actor: Actor, pk: int) -> Endpoint:
    if endpoint := next((each for each in endpoints.known_endpoints(actor) if (each.pk or 0) == pk), None):
        return endpoint
    raise NotFound("There is no such model endpoint.")


@router.get("/models", response=Page[EndpointOut])
def list_models(request: HttpRequest, paging: Query[Paging]) -> Page[EndpointOut]:
    """The workspace's model endpoints. An operator reads and tests them, and a superuser changes them."""
    return paging.page(endpoints.known_endpoints(reader(request)), EndpointOut.of)


@router.post("/models", response={201: EndpointOut})
def create_model(request: HttpRequest, body: EndpointIn, key: IdempotencyKey = None) -> Status[EndpointOut]:
    """Register an endpoint."""
    actor = writer(request)
    actor.require_role(Role.SUPERUSER)
    (pk,) = once(request, key, body, lambda: [endpoints.endpoint_save(actor=actor, **dict(body))])
    return Status(201, EndpointOut.of(known(actor, int(pk))))


@router.get("/models/{id}", response=EndpointOut)
def get_model(request: HttpRequest, id: int) -> EndpointOut:
    """One endpoint, without its key."""
    return EndpointOut.of(known(reader(request), id))


@router.put("/models/{id}", response=EndpointOut)
def update_model(request: HttpRequest, id: Id, body: EndpointIn) -> EndpointOut:
    """Replace its settings."""
    return EndpointOut.of(endpoints.endpoint_save(actor=writer(request), endpoint_id=id, **dict(body)))


@router.delete("/models/{id}", response={204: None})
def delete_model(request: HttpRequest, id: Id) -> Status[None]:
    """Remove it, with its key."""
    endpoints.endpoint_delete(actor=writer(request), endpoint_id=id)
    return Status(204, None)


@router.post("/models/{id}/test", response=Probe)
def test_model(request: HttpRequest, id: int) -> Probe:
    """Try a schema, a tool and a full-sized prompt, with none of the workspace's text."""
    found = probe(known(writer(request), id))
    return Probe(ok=found.ok, output=found.output)
