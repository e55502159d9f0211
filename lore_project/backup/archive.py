"""A backup's file: a ZIP whose comment, the last bytes of the file, is the SHA-256 of all the bytes before it."""

import fcntl
import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import BaseModel, Field, ValidationError

from lore_project.startup.schema import Name, unknown_migrations
from memory.errors import InvalidInput

FORMAT = 1
MANIFEST = "lore-backup.json"
MAX_MANIFEST_BYTES = 2**22
CHECKSUM_BYTES = 64
BLOCK = 2**20
DRAFT_PREFIX = ".lore-backup-"
DRAFT_SUFFIX = ".partial"
UNREADABLE = (BadZipFile, KeyError, ValueError, EOFError, RuntimeError, OSError, OverflowError, zlib.error)


class Table(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: int
    lore: str
    taken_at: datetime
    migrations: list[Name]
    tables: dict[str, Table]
    sequences: dict[str, int]
    uploads: list[Annotated[str, Field(pattern=r"^\w+\.zip$")]]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def table_member(name: str) -> str:
    return f"tables/{name}.copy"


def upload_member(name: str) -> str:
    return f"uploads/{name}"


def digest_of(file: IO[bytes]) -> bytes:
    """The SHA-256 of the file up to its checksum. The file is left positioned at the checksum."""
    left = file.seek(0, os.SEEK_END) - CHECKSUM_BYTES
    digest = hashlib.sha256()
    file.seek(0)
    while left > 0 and (block := file.read(min(BLOCK, left))):
        digest.update(block)
        left -= len(block)
    return digest.hexdigest().encode()


def require_writable(path: Path) -> None:
    if not path.parent.is_dir():
        raise InvalidInput(f"There is no folder {path.parent}.")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_backup(path))):
        raise InvalidInput(f"{path} exists and is not a Lore backup, so it stays. Name another file.")


def is_backup(path: Path) -> bool:
    with suppress(*UNREADABLE), ZipFile(path) as archive:
        return MANIFEST in archive.namelist()
    return False


@contextmanager
def open_for_writing(path: Path) -> Iterator[ZipFile]:
    """The file gets its name once it is whole and on the disk, so a failure leaves an earlier backup as it was."""
    remove_abandoned_drafts(path.parent)
    handle, draft = tempfile.mkstemp(DRAFT_SUFFIX, DRAFT_PREFIX, path.parent)
    try:
        with os.fdopen(handle, "w+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                archive.comment = bytes(CHECKSUM_BYTES)
                yield archive
            file.write(digest_of(file))
            file.flush()
            os.fsync(file.fileno())
            Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def remove_abandoned_drafts(folder: Path) -> None:
    """A killed backup leaves its draft, unlocked. An empty one may be just about to be locked."""
    for draft in folder.glob(f"{DRAFT_PREFIX}*{DRAFT_SUFFIX}"):
        with suppress(OSError):
            if draft.stat().st_size:
                with draft.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    draft.unlink()


@contextmanager
def open_for_reading(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """A backup that is whole, and that this version of Lore can restore."""
    if not path.is_file():
        raise InvalidInput(f"There is no file {path}.")
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            with archive.open(MANIFEST) as member:
                described = json.loads(member.read(MAX_MANIFEST_BYTES))
            is_newer = described["format"] > FORMAT
        except (*UNREADABLE, TypeError):
            raise InvalidInput(f"{path} is not a Lore backup, or it is damaged or cut short.") from None
        if is_newer:
            raise InvalidInput(
                f"{path} has the newer format {described['format']}, and this Lore reads format {FORMAT}. Upgrade Lore."
            )
        if digest_of(file) != file.read():
            raise InvalidInput(f"{path} is damaged: its checksum does not match. Use another copy.")
        try:
            manifest = Manifest.model_validate(described)
        except ValidationError:
            raise InvalidInput(f"{path} is damaged: its list of contents cannot be read.") from None
        if unknown := unknown_migrations(manifest.migrations):
            raise InvalidInput(f"{path} comes from a newer Lore ({manifest.lore}, with {unknown[0]}). Upgrade Lore.")
        yield archive, manifest
