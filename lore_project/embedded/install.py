"""Install conda-forge's PostgreSQL, pgvector and Valkey into the cache, once."""

import asyncio
import os
import shutil
from pathlib import Path

from memory.errors import LoreError
from memory.work.locks import file_lock
from memory.work.progress import notice

# A data folder belongs to one major version of Postgres.
PACKAGES = ["postgresql 18.*", "pgvector >=0.8", "valkey-server >=8"]
PREFIX = "servers-pg18"


def server_programs(cache: Path) -> Path:
    """Return the folder that holds the servers' programs, installing them first where needed."""
    prefix = cache / PREFIX
    complete = prefix / ".complete"
    if not complete.exists():
        umask = os.umask(0o022)  # under root, another account runs these programs
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with file_lock(cache / f"{PREFIX}.lock"):
                if not complete.exists():
                    shutil.rmtree(prefix, ignore_errors=True)
                    install_packages(prefix, cache / "downloads")
                    complete.touch()
        finally:
            os.umask(umask)
    return prefix / "bin"


def install_packages(prefix: Path, downloads: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve  # slow to import, and needed only once

    async def fetch() -> None:
        gateway = Gateway(cache_dir=downloads / "index")
        records = await solve(["conda-forge"], PACKAGES, gateway=gateway, virtual_packages=VirtualPackage.detect())
        await install(records, target_prefix=prefix, cache_dir=downloads, show_progress=os.isatty(2))

    notice(f"Installing PostgreSQL and Valkey into {prefix} (once, about 55 MB)...")
    try:
        asyncio.run(fetch())
    except Exception as error:  # rattler's errors share no base class
        raise LoreError(
            f"Could not install the embedded servers from conda-forge ({str(error).splitlines()[0]}). "
            "Check the network, or set LORE_DATABASE_URL and LORE_REDIS_URL."
        ) from error
    shutil.rmtree(downloads, ignore_errors=True)
