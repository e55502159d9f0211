from typing import Annotated

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router

from memory.api import conversations, lookups
from memory.api.conversations import Conversations
from memory.api.schemas import AnyType, Found, Hits, Identity, Item, PackOut
from memory.rest.actors import caller_of, reader

router = Router(tags=["Search"])


@router.get("/whoami", response=Identity)
def whoami(request: HttpRequest) -> Identity:
    """Who the credential stands for, and what it may do."""
    return lookups.identity(caller_of(request))


@router.get("/pack", response={200: PackOut, 304: None})
def get_pack(request: HttpRequest, response: HttpResponse) -> PackOut | HttpResponse:
    """Your `must` and `should` guidance as Markdown, in about 1,500 tokens. Honours `If-None-Match`."""
    pack = lookups.pack(reader(request))
    response["ETag"] = tag = f'"{pack.version}"'
    return HttpResponse(status=304, headers={"ETag": tag}) if request.headers.get("If-None-Match") == tag else pack


@router.get("/search", response=Found)
def search(request: HttpRequest, q: str, limit: int = 10, cursor: str | None = None) -> Found:
    """Facts, messages and documents. `q` may hold `in:#channel`, `from:@person`, `before:DATE` and `after:DATE`."""
    return lookups.everything_about(reader(request), q, limit, cursor)


@router.get("/conversation", response=Conversations)
def read_conversation(request: HttpRequest, ref: str, cursor: str | None = None) -> Conversations:
    """The whole conversation around a message or a passage. `ref` is a permalink, CHANNEL_ID/ts or a `passage_id`."""
    return conversations.conversation(reader(request), ref, cursor)


@router.get("/history", response=Conversations)
def read_history(
    request: HttpRequest,
    channel: str | None = None,
    after: str | None = None,
    before: str | None = None,
    cursor: str | None = None,
) -> Conversations:
    """A channel's conversations from `after` until just before `before`. With no channel, those that you may read."""
    return conversations.history(reader(request), channel, after, before, cursor)


@router.get("/guidance", response=Hits)
def search_guidance(
    request: HttpRequest,
    q: str,
    tags: Annotated[list[str], Query(default_factory=list)],
    type: AnyType | None = None,
    limit: int = 5,
) -> Hits:
    """Active entries and standing facts, by relevance with a boost for priority."""
    return lookups.hits(reader(request), q, tags, type, limit)


@router.get("/guidance/{id}", response=Item)
def get_guidance(request: HttpRequest, id: str) -> Item:
    """An entry or a fact in full, with its provenance and any successor."""
    return lookups.item(reader(request), id)
