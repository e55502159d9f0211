"""Turn a `LoreError` into an HTTP status and a body."""

from typing import Any

from memory.auth.callers import NotSignedIn
from memory.errors import Busy, InvalidInput, LoreError, NotAllowed, NotFound, OverLimit
from memory.rest.idempotency import KeyReused

STATUS_AND_CODE = [
    (NotSignedIn, 401, "not_signed_in"),
    (NotAllowed, 403, "not_allowed"),
    (NotFound, 404, "not_found"),
    (KeyReused, 409, "key_reused"),
    (OverLimit, 429, "over_limit"),
    (InvalidInput, 400, "invalid_input"),
    (Busy, 503, "busy"),
    (LoreError, 503, "unavailable"),
]


def failure_of(error: LoreError) -> tuple[int, dict[str, Any]]:
    """The HTTP status for an error, and the body, which has one shape for every error."""
    status, code = next((status, code) for kind, status, code in STATUS_AND_CODE if isinstance(error, kind))
    return status, {"error": {"code": code, "message": str(error)}}
