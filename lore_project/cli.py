"""The `lore` command: Django's management commands, with their servers started and failures told in one line."""

import gc
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

import django
from django.core.management import (
    BaseCommand,
    CommandError,
    execute_from_command_line,
    get_commands,
    load_command_class,
)
from django.db import DatabaseError

from lore_project.config import Core, load
from lore_project.startup.platforms import require_platform
from memory.errors import LoreError

# Django's own commands that run without the schema, or manage it themselves.
WITHOUT_SERVERS = {"check", "collectstatic", "diffsettings", "findstatic", "startapp"}
WITHOUT_MIGRATING = {"dbshell", "makemigrations", "migrate", "showmigrations", "sqlmigrate"}
REPEATED_SIGNAL_SECONDS = 2


def main() -> None:
    with reporting_failures(), ExitStack() as stack:
        if sys.argv[1:2] == ["demo"] or (sys.argv[1:2] == ["benchmark"] and "--here" not in sys.argv):
            # Under root, the database's account could not enter a private TMPDIR.
            enter_demo_home(stack.enter_context(tempfile.TemporaryDirectory(prefix="lore-demo-", dir="/tmp")))
        run(sys.argv[1:] or ["help"])


def set_up_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "lore_project.settings"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's spare threads would only spin, on such small arrays
    with importing():
        django.setup()


@contextmanager
def importing() -> Iterator[None]:
    """What an import makes lasts, and searching it for garbage only slows the start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def reporting_failures() -> Iterator[None]:
    try:
        require_platform()
        exit_on_signals()
        yield
    except BrokenPipeError:  # as in `lore facts | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (LoreError, CommandError, DatabaseError, OSError) as error:
        if "--traceback" in sys.argv:
            raise
        sys.exit(f"lore: {describe(error)}")


def exit_on_signals() -> None:
    """A wrapper such as `uv run` forwards a signal that Lore has already received.

    The repeat must not interrupt the clean-up.
    """
    ignore_until = 0.0

    def leave(number: int, frame: FrameType | None) -> None:
        nonlocal ignore_until
        if time.monotonic() > ignore_until:
            ignore_until = time.monotonic() + REPEATED_SIGNAL_SECONDS
            sys.exit(128 + number)

    signal.signal(signal.SIGINT, leave)
    signal.signal(signal.SIGTERM, leave)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        signal.signal(signal.SIGHUP, leave)


def describe(error: Exception) -> str:
    text = " ".join(str(error).split()).removeprefix("Error: ")
    return f"The database failed: {text}" if isinstance(error, DatabaseError) else text


def run(arguments: list[str]) -> None:
    name = arguments[0]
    set_up_django()
    if arguments in (["help"], ["--help"], ["-h"]):
        print_commands()
    elif name in ("help", "version", "--version") or name in WITHOUT_SERVERS or {"--help", "-h"} & set(arguments):
        execute_from_command_line(["lore", *arguments])
    elif name not in get_commands():
        raise CommandError(f"There is no command {name!r}. `lore help` lists them.")
    else:
        run_with_servers(name, arguments[1:])


def run_with_servers(name: str, arguments: list[str]) -> None:
    from lore_project.startup.servers import migrate, running_servers  # these need Django set up
    from memory.cli.base import LoreCommand

    command = load_command(name)
    options = vars(command.create_parser("lore", name).parse_args(arguments))
    ours = command if isinstance(command, LoreCommand) else None
    with ExitStack() as stack:
        if not (ours and ours.manages_servers):
            stack.enter_context(running_servers(long_running=bool(ours and ours.long_running)))
            if name not in WITHOUT_MIGRATING:
                migrate()
        command.execute(*options.pop("args", ()), **options)


def load_command(name: str) -> BaseCommand:
    with importing():
        return load_command_class(get_commands()[name], name)


def print_commands() -> None:
    from memory.cli.base import LoreCommand

    print("usage: lore COMMAND [--help]\n")
    for name, app in sorted(get_commands().items()):
        if not app.startswith("django") and isinstance(command := load_command(name), LoreCommand):
            print(f"  {name:<13}{command.help}")


def enter_demo_home(home: str) -> None:
    """The demo keeps only the model and cache settings, so it cannot reach a real database or Slack."""
    real = load(Core)
    for name in [name for name in os.environ if name.upper().startswith("LORE_")]:
        del os.environ[name]
    os.environ.update(
        LORE_ENV_FILE=os.devnull,
        LORE_HOME=home,
        LORE_CACHE=str(real.cache),
        LORE_EMBEDDING_MODEL=real.embedding_model,
        LORE_MODELS_DIR=str(real.models_dir or ""),
    )
