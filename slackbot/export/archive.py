"""Open a Slack export, a ZIP or a folder, without unpacking it."""

import io
import json
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from memory.errors import InvalidInput
from memory.text.decoding import text_from

MAX_FILES = 2_000_000
MAX_BYTES = 50 * 2**30
MAX_FILE_BYTES = 256 * 2**20
MAX_VALUES = 10_000_000  # each takes far more memory than its text
MAX_PACKING = 500  # chat packs about tenfold; past this, a large file is a bomb
DEEPEST_FOLDER = 8
UTF8_NAME_FLAG = 0x800
ENCRYPTED_FLAG = 0x1


class Damaged(Exception):
    """One file cannot be read. The rest of the export still can."""


@dataclass(frozen=True)
class Entry:
    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def upload_id(self) -> str:
        """slackdump keeps the text of a canvas at `__uploads/FILE_ID/NAME`."""
        return self.path.parent.name if self.path.parent.parent.name == "__uploads" else ""

    def content(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise Damaged(f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB for one file")
        try:
            with self.open() as file:
                return file.read(MAX_FILE_BYTES)
        except (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
            raise Damaged(f"unreadable ({error})") from None

    def records(self) -> list[Any]:
        data = self.content()
        if sum(map(data.count, b",[{")) > MAX_VALUES:
            raise Damaged(f"over the limit of {MAX_VALUES:,} values for one file")
        try:
            records = json.loads(text_from(data), strict=False)
        except json.JSONDecodeError as error:
            raise Damaged(f"not valid JSON at line {error.lineno}" if error.doc.strip() else "empty") from None
        except RecursionError:
            raise Damaged("nested too deeply") from None
        except ValueError as error:
            raise Damaged(f"unreadable ({error})") from None
        if not isinstance(records, list):
            raise Damaged("not a JSON list")
        return records


@contextmanager
def open_archive(path: Path) -> Iterator[list[Entry]]:
    """The export's JSON files, and the files that were shared, where it has them."""
    if path.is_dir():
        yield within_limits(folder_entries(path), path)
        return
    if not path.exists():
        raise InvalidInput(f"{path} does not exist.")
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, UnicodeDecodeError, NotImplementedError):
        raise InvalidInput(f"{path} is not a Slack export: it is neither a folder nor a whole ZIP file.") from None
    with archive:
        yield within_limits(zip_entries(archive, path), path)


def folder_entries(root: Path) -> Iterator[Entry]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(folder, name) for name in names):
            if path.is_file():
                yield Entry(normalised(str(path.relative_to(root))), path.stat().st_size, partial(io.FileIO, path))


def zip_entries(archive: zipfile.ZipFile, path: Path) -> Iterator[Entry]:
    for info in archive.infolist():
        if info.flag_bits & ENCRYPTED_FLAG:
            raise InvalidInput(f"{path} is locked with a password. Unpack it, and import the folder.")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack with no bound
            raise InvalidInput(f"{path} is packed in a way that Slack does not use. Unpack it, and import the folder.")
        if info.file_size > max(MAX_PACKING * info.compress_size, 16 * 2**20):
            raise InvalidInput(
                f"{path} holds a file that unpacks to over {MAX_PACKING} times its size, as no export does."
            )
        if not info.is_dir():
            yield Entry(normalised(zip_name(info)), info.file_size, partial(archive.open, info))


def zip_name(info: zipfile.ZipInfo) -> str:
    """Slack writes UTF-8 names without the flag that says so."""
    try:
        return info.filename if info.flag_bits & UTF8_NAME_FLAG else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


def normalised(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/")))


def within_limits(entries: Iterator[Entry], path: Path) -> list[Entry]:
    kept, total = [], 0
    for count, entry in enumerate(entries, 1):
        if count > MAX_FILES:
            raise InvalidInput(f"{path} holds more than the limit of {MAX_FILES:,} files.")
        if len(entry.path.parts) > DEEPEST_FOLDER + 1:
            raise InvalidInput(
                f"{path} is not a Slack export: its folders nest deeper than the limit of {DEEPEST_FOLDER}."
            )
        is_wanted = entry.path.suffix.lower() == ".json" or entry.upload_id
        if is_wanted and "__MACOSX" not in entry.path.parts and entry.path.name[0] != ".":
            kept.append(entry)
            total += 0 if entry.upload_id else entry.size
        if total > MAX_BYTES:
            raise InvalidInput(
                f"{path} unpacks to more than the limit of {MAX_BYTES >> 30} GiB. Export less at a time."
            )
    return kept
