"""Postgres refuses to run as root, so under root the servers run as an unprivileged account."""

import os
import pwd
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memory.errors import InvalidInput


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    def popen_options(self) -> dict[str, Any]:
        return {"user": self.uid, "group": self.gid, "extra_groups": []}

    def can_enter(self, folder: Path) -> bool:
        status = folder.stat()
        if status.st_uid == self.uid:
            return bool(status.st_mode & stat.S_IXUSR)
        return bool(status.st_mode & (stat.S_IXGRP if status.st_gid == self.gid else stat.S_IXOTH))

    def admit(self, folder: Path, setting: str) -> None:
        """Let the account pass through a folder of Lore's own. Its ancestors are never changed."""
        for ancestor in folder.parents:
            if not self.can_enter(ancestor):
                raise InvalidInput(
                    f"{setting}: PostgreSQL cannot run as root, and its account may not enter {ancestor}. "
                    f"Set {setting} to a folder outside it, or run Lore as an ordinary user."
                )
        if not self.can_enter(folder):
            folder.chmod(folder.stat().st_mode | stat.S_IXOTH | stat.S_IXGRP)


def server_account(home: Path) -> Account | None:
    if os.geteuid() != 0:
        return None
    if (home / "postgres").exists() and (status := (home / "postgres").stat()).st_uid != 0:
        return Account(status.st_uid, status.st_gid)
    try:
        entry = pwd.getpwnam("lore")
    except KeyError:
        entry = pwd.getpwnam("nobody")
    return Account(entry.pw_uid, entry.pw_gid)


def make_private_folder(folder: Path, account: Account | None) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid not in (os.geteuid(), account and account.uid):
        raise InvalidInput(f"{folder} belongs to someone else. Remove it, or choose another LORE_HOME.")
    folder.chmod(0o700)
    if account:
        os.chown(folder, account.uid, account.gid)
