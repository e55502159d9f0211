import hashlib
from datetime import date, datetime
from typing import Annotated, Self

from django.http import HttpRequest
from ninja import File, Form, Query, Router, Status, UploadedFile
from pydantic import BaseModel, Field

from memory.access import Actor
from memory.documents.services import document_delete
from memory.documents.uploads import document_upload
from memory.errors import NotFound
from memory.models import Document, Message
from memory.rest.actors import reader, writer
from memory.rest.idempotency import IdempotencyKey, once
from memory.rest.pagination import Page, Paging

router = Router(tags=["Documents"])


class DocumentOut(BaseModel):
    id: int
    name: str
    channel: str
    pages: int
    author: str | None
    at: datetime = Field(description="Its date or, where it has none, when it was added")
    dating: Document.Dating = Field(description="Where `at` comes from")
    replaced_by: int | None = Field(description="The later version that answers in its place")
    notices: list[str] = Field(description="What was left out of it")
    permalink: str

    @classmethod
    def of(cls, document: Document) -> Self:
        plain = {
            name: getattr(document, name) for name in ("id", "name", "pages", "at", "dating", "notices", "permalink")
        }
        plain["replaced_by"] = document.replaced_by_id
        return cls(**plain, channel=document.channel.name, author=document.author.name if document.author else None)


class Passage(BaseModel):
    page: int
    section: str
    text: str


def document_get(actor: Actor, document_id: int) -> Document:
    if document := Document.objects.visible_to(actor).filter(pk=document_id).first():
        return document
    raise NotFound("There is no such document.")


@router.get("/documents", response=Page[DocumentOut])
def list_documents(request: HttpRequest, paging: Query[Paging]) -> Page[DocumentOut]:
    """Latest first."""
    documents = Document.objects.visible_to(reader(request)).files().select_related("channel", "author")
    return paging.page(documents.order_by("-at", "pk"), DocumentOut.of)


@router.post("/documents", response={201: DocumentOut})
def add_document(
    request: HttpRequest,
    file: File[UploadedFile],
    channel: Annotated[str, Form(description="Only for those who may read it. Default: every full member")] = "",
    date: Annotated[date | None, Form(description="When it was written. Default: the document's own date")] = None,
    key: IdempotencyKey = None,
) -> Status[DocumentOut]:
    """Add a PDF, DOCX, XLSX, PPTX, HTML, Markdown, CSV or text file. It is searchable at once.

    The same file is stored once. A new version replaces the old one.
    """
    actor = writer(request)
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    asked = file.name, channel, date, digest.digest()
    (pk,) = once(request, key, asked, lambda: [document_upload(actor=actor, file=file, channel=channel, day=date)])
    return Status(201, DocumentOut.of(document_get(actor, int(pk))))


@router.get("/documents/{id}", response=DocumentOut)
def get_document(request: HttpRequest, id: int) -> DocumentOut:
    """Its details. Lore keeps a file's text, and not its bytes."""
    return DocumentOut.of(document_get(reader(request), id))


@router.get("/documents/{id}/passages", response=Page[Passage])
def list_passages(request: HttpRequest, id: int, paging: Query[Paging]) -> Page[Passage]:
    """Its text, in order."""
    actor = reader(request)
    passages = Message.objects.visible_to(actor).filter(document=document_get(actor, id)).order_by("at")
    return paging.page(passages, lambda passage: Passage.model_validate(passage, from_attributes=True))


@router.delete("/documents/{id}", response={204: None})
def delete_document(request: HttpRequest, id: int) -> Status[None]:
    """Erase it, with all that came from it. For the person who shared it."""
    document_delete(actor=writer(request), document_id=id)
    return Status(204, None)
