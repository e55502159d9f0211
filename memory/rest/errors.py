"""Turn a `LoreError` into an HTTP status and a body."""

from typing import Any

from memory.auth.callers import NotSignedIn
from memory.errors import InvalidInput, LoreError, NotAllowed, NotFound, OverLimit
from memory.rest.idempotency import KeyReused


def failure_of(error: LoreError) -> tuple[int, dict[str, Any]]:
    """The status, and the one shape that every error takes."""
    kinds = [
        (NotSignedIn, 401, "not_signed_in"),
        (NotAllowed, 403, "not_allowed"),
        (NotFound, 404, "not_found"),
        (KeyReused, 409, "key_reused"),
        (OverLimit, 429, "over_limit"),
        (InvalidInput, 400, "invalid_input"),
    ]
    status, code = next(
        ((status, code) for kind, status, code in kinds if isinstance(error, kind)), (503, "unavailable")
    )
    return status, {"error": {"code": code, "message": str(error)}}
