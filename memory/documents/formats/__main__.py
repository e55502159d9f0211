"""The process that parses one file: bytes on standard input, JSON on standard output. It does not load Django."""

import io
import json
import re
import resource
import sys
import unicodedata
import zipfile
from contextlib import suppress
from datetime import datetime
from importlib import import_module
from typing import Any

from memory.documents.errors import Cause, Unreadable, damaged, locked, require_within_limit, unsupported
from memory.documents.formats import PICTURES
from memory.documents.structure import Parsed

KINDS = {".pdf": "a PDF", ".docx": "a Word document", ".xlsx": "an Excel workbook", ".pptx": "a presentation"}
# Each library is loaded only for its own kind of file.
OFFICE_READERS = {"word": "word", "xl": "sheets", "ppt": "slides"}
OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"
PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")  # ligatures, and the joined shapes of Arabic
INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ue000-\uf8ff\U000f0000-\U0010ffff]")


def read(content: bytes, suffix: str, *, draws: bool) -> Parsed:
    """The first bytes say what kind of file it is. The suffix only tells the kinds of text apart."""
    if content.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in content[:1024]):
        from memory.documents.formats.pdf import read_pdf

        return read_pdf(content, draws=draws)
    if content.startswith(b"PK\x03\x04"):
        folders = {name.split("/")[0] for name in zipfile.ZipFile(io.BytesIO(content)).namelist()}
        for folder in folders & OFFICE_READERS.keys():
            parsed: Parsed = import_module(f"memory.documents.formats.{OFFICE_READERS[folder]}").read(content)
            return parsed
        raise unsupported()
    if content.startswith(OFFICE_CONTAINER):
        raise locked() if "EncryptedPackage".encode("utf-16-le") in content else unsupported()
    if suffix in KINDS:
        raise damaged(KINDS[suffix])
    if suffix in PICTURES:
        from memory.documents.formats.images import read_image

        return read_image(content)
    from memory.documents.formats.text import read_text

    return read_text(content, suffix)


def as_json(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime) else vars(value)


def outcome(content: bytes, suffix: str, *, draws: bool = False) -> str:
    try:
        text = INVISIBLE.sub("", json.dumps(read(content, suffix, draws=draws), default=as_json, ensure_ascii=False))
        require_within_limit(characters=len(text) // 3)  # a merged cell's text is there many times
        return PRESENTATION_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    except Unreadable as error:
        problem = error
    except MemoryError:
        problem = Unreadable(Cause.TOO_LARGE, "is too large: reading it takes more memory than Lore allows.")
    except Exception:  # a parser meets broken input with errors of every kind
        problem = damaged(KINDS.get(suffix, "an image" if suffix in PICTURES else "text"))
    return json.dumps({"cause": problem.cause, "predicate": str(problem)})


def main(suffix: str, draws: str, most_bytes: str, most_seconds: str) -> None:
    # The parent keeps the time too. This cap ends a parser whose parent was killed.
    for limit, most in ((resource.RLIMIT_AS, int(most_bytes)), (resource.RLIMIT_CPU, int(most_seconds) + 1)):
        with suppress(ValueError):  # the system's own cap is lower, or it has none of this kind
            resource.setrlimit(limit, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.stdout.buffer.write(outcome(sys.stdin.buffer.read(), suffix, draws=bool(draws)).encode(errors="ignore"))


if __name__ == "__main__":
    main(*sys.argv[1:])
