"""Parse a file in a process of its own, so that a broken one costs a bounded time and memory, and nothing else."""

import json
import subprocess
import sys
from pathlib import Path, PurePath

from django.conf import settings
from pydantic import TypeAdapter

import memory
from memory.documents.errors import Cause, Unreadable, unsupported
from memory.documents.formats import DOCUMENTS, PICTURES
from memory.documents.structure import Parsed

MEGABYTE = 1 << 20


def suffix_of(name: str) -> str:
    suffix = PurePath(name).suffix.lower()
    return suffix if suffix[1:2].isalpha() and suffix[1:].isalnum() else ""  # "Notes v1.2" has none


def most_bytes() -> int:
    return int(settings.LORE_FILE_MEGABYTES * MEGABYTE)


def require_readable(name: str, size: int) -> None:
    """What can be refused before a file is opened or fetched."""
    if suffix_of(name) not in DOCUMENTS | (PICTURES if settings.LORE_PICTURE_READER else set()):
        raise unsupported()
    if size > most_bytes():
        raise Unreadable(Cause.TOO_LARGE, f"is too large: the limit is {settings.LORE_FILE_MEGABYTES} MB.")


def parse(name: str, content: bytes) -> Parsed:
    require_readable(name, len(content))
    if not content:
        raise Unreadable(Cause.NO_TEXT, "is empty.")
    seconds = settings.LORE_PARSE_SECONDS
    draws = "yes" if settings.LORE_PICTURE_READER else ""
    limits = str(settings.LORE_PARSE_MEGABYTES * MEGABYTE), str(int(seconds))
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "memory.documents.formats", suffix_of(name), draws, *limits],
            input=content,
            capture_output=True,
            timeout=seconds,
            # None of Lore's secrets. openpyxl loads numpy, whose threads would each reserve memory.
            env={"PYTHONPATH": str(Path(memory.__file__).parent.parent), "OPENBLAS_NUM_THREADS": "1"},
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(Cause.TOO_LARGE, f"is too large or complex: reading it took over {seconds} s.") from None
    except subprocess.CalledProcessError:
        raise Unreadable(Cause.DAMAGED, "is damaged, or takes more memory to read than Lore allows.") from None
    return parsed_from(done.stdout)


def parsed_from(output: str | bytes) -> Parsed:
    outcome = json.loads(output)
    if "cause" in outcome:
        raise Unreadable(Cause(outcome["cause"]), outcome["predicate"])
    return TypeAdapter(Parsed).validate_python(outcome)
