"""The message that says what a write did, with the button that takes it back."""

import json

from django.contrib import messages
from django.http import HttpRequest


def tell(request: HttpRequest, text: str, *, undo_at: str, fields: dict[str, list[str]]) -> None:
    """Undo posts `fields` to `undo_at`."""
    messages.success(request, text, extra_tags=json.dumps({"url": undo_at, "fields": list(fields.items())}))
