"""Server-sent events."""

import json
from collections.abc import AsyncIterator

from django.http import StreamingHttpResponse

from memory.errors import LoreError
from memory.rest.errors import failure_of

KEEP_ALIVE = ": still here\n\n"
STREAM = {"responses": {200: {"description": "Server-sent events", "content": {"text/event-stream": {}}}}}


def event(name: str, data: object, event_id: str = "") -> str:
    return f"event: {name}\n" + (f"id: {event_id}\n" if event_id else "") + f"data: {json.dumps(data)}\n\n"


def event_stream(events: AsyncIterator[str]) -> StreamingHttpResponse:
    async def ending_with_any_error() -> AsyncIterator[str]:
        try:
            async for each in events:
                yield each
        except LoreError as error:
            yield event("error", failure_of(error)[1])

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(ending_with_any_error(), content_type="text/event-stream", headers=headers)
