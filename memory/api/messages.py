from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel

from memory.privacy.messages import message_erase
from memory.rest.actors import writer

router = Router(tags=["Messages"])


class Erased(BaseModel):
    message: str


@router.delete("/messages/{channel}/{ts}", response=Erased)
def erase_message(request: HttpRequest, channel: str, ts: str) -> Erased:
    """Remove for good a message, named as in a source's `message`, and all that came from it.

    For its author or a reviewer. Slack keeps its own copy.
    """
    return Erased(message=message_erase(actor=writer(request), reference=f"{channel}/{ts}").ref)
