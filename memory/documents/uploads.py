"""A file that a person hands to Lore, in the console or over REST."""

from datetime import date

from django.core.files.uploadedfile import UploadedFile

from memory.access import Actor
from memory.documents.errors import Unreadable
from memory.documents.parser import require_readable
from memory.documents.services import document_add, library_of, shown_name
from memory.errors import InvalidInput
from memory.models import Document
from memory.workspaces.lookups import channel_find


def document_upload(*, actor: Actor, file: "UploadedFile[bytes]", channel: str, day: date | None) -> Document:
    """With no channel, it is for every full member."""
    destination = channel_find(actor, channel) if channel else library_of(actor.workspace)
    name = file.name or ""
    try:
        require_readable(name, file.size or 0)
        file.seek(0)
        return document_add(actor=actor, channel=destination, name=name, content=file.read(), day=day)[0]
    except Unreadable as error:
        raise InvalidInput(error.notice(shown_name(name))) from None
