"""How people and programs name a message: by its permalink, or as CHANNEL_ID/ts."""

import re

from django.db.models import Q

NAME = re.compile(r"([\w.:-]{1,64})/(\d{1,10}(?:\.\d{1,9})?)", re.ASCII)
PERMALINK = re.compile(r"https://[^\s/]+/archives/([\w.:-]{1,64})/p(\d{10})(\d{1,9})/?(?:[?#]\S*)?", re.ASCII)


def message_named(reference: str) -> Q | None:
    """The condition on `Message` rows, or None if this names no message."""
    reference = reference.strip().removeprefix("<").removesuffix(">")
    if match := NAME.fullmatch(reference):
        return Q(channel__slack_id=match[1], ts=match[2], document=None)
    if match := PERMALINK.fullmatch(reference):
        return Q(channel__slack_id=match[1], ts=f"{match[2]}.{match[3]}", document=None)
    return None
