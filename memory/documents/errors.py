"""Why a file cannot be read."""

from enum import StrEnum

from memory.errors import InvalidInput

FORMATS = "PDF, DOCX, XLSX, PPTX, HTML, Markdown, CSV and text"
MAX_CHARACTERS = 20_000_000
MAX_PASSAGES = 100_000
MAX_CELLS = 5_000_000


class Cause(StrEnum):
    ENCRYPTED = "encrypted"
    NO_TEXT = "no_text"
    DAMAGED = "damaged"
    TOO_LARGE = "too_large"
    UNSUPPORTED = "unsupported"
    UNAVAILABLE = "unavailable"


class Unreadable(InvalidInput):
    """Its message follows the file's name: "plan.pdf is locked with a password"."""

    def __init__(self, cause: Cause, predicate: str) -> None:
        super().__init__(predicate)
        self.cause = cause

    def notice(self, name: str) -> str:
        return f"{name} {self}"


def locked() -> Unreadable:
    return Unreadable(Cause.ENCRYPTED, "is locked with a password. Save a copy without one.")


def damaged(kind: str) -> Unreadable:
    return Unreadable(Cause.DAMAGED, f"is damaged: it cannot be read as {kind}.")


def unsupported() -> Unreadable:
    return Unreadable(Cause.UNSUPPORTED, f"is of an unsupported type. Lore reads {FORMATS}.")


def require_within_limit(*, characters: int = 0, passages: int = 0, cells: int = 0) -> None:
    if characters > MAX_CHARACTERS:
        raise Unreadable(Cause.TOO_LARGE, f"is too large: it holds over {MAX_CHARACTERS:,} characters. Split it.")
    if cells > MAX_CELLS:
        raise Unreadable(Cause.TOO_LARGE, f"is too large: it has a table of over {MAX_CELLS:,} cells. Split it.")
    if passages > MAX_PASSAGES:
        raise Unreadable(Cause.TOO_LARGE, f"is too large: it holds over {MAX_PASSAGES:,} sentences or rows. Split it.")
