"""The files and folders inside `LORE_HOME`."""

import hashlib
import os
import re
import secrets
import tempfile
from pathlib import Path

from memory.errors import InvalidInput

DEFAULT_PORT = 8096


def local_address(home: Path) -> str:
    """Where `runlore` last served this home, so that links are right after `--port` with no LORE_PUBLIC_URL."""
    try:
        return (home / "address").read_text()
    except OSError:
        return f"http://127.0.0.1:{DEFAULT_PORT}"


def socket_folder(home: Path) -> Path:
    """A socket's path holds about 100 bytes and goes into URLs, so an awkward home keeps its sockets elsewhere."""
    if re.fullmatch(r"[\w./-]{1,70}", str(home), re.ASCII):
        return home / "run"
    return Path("/tmp", f"lore-{hashlib.sha256(os.fsencode(home)).hexdigest()[:16]}")


def stored_secret_key(home: Path) -> str:
    path = home / "secret-key"
    try:
        if not path.exists():
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=home) as draft:
                draft.write(secrets.token_urlsafe(48))
                draft.flush()
                os.fsync(draft.fileno())
                try:
                    path.hardlink_to(draft.name)
                except FileExistsError:  # another command got there first, and its key stands
                    return path.read_text()
        return path.read_text()
    except OSError as error:
        raise InvalidInput(f"LORE_HOME: cannot use {home} ({error.strerror}). Choose a folder that you own.") from None
