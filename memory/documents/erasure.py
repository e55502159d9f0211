"""Documents follow the erasure of their passages, and of the messages that they were shared in."""

from typing import Any

from django.dispatch import receiver

from memory.access import Actor
from memory.models import Document, Message, Share
from memory.signals import erased


@receiver(erased)
def erase_documents(actor: Actor, message_ids: list[int], **_: Any) -> None:
    for document in Document.objects.filter(passages__in=message_ids).distinct():
        if not document.passages.exclude(state=Message.State.ERASED).exists():
            Document.objects.filter(pk=document.pk).update(is_erased=True, name="", link="", notices=[])
            document.shares.all().delete()
    if shares := list(Share.objects.filter(message__in=message_ids)):
        from memory.documents.services import shares_remove  # it loads the pipeline, which start-up can do without

        shares_remove(actor=Actor.system(actor.workspace, actor.door), shares=shares)
