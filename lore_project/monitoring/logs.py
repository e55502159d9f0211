"""Log lines, as text or JSON. Erasure cannot reach a log, so what might quote a message or a secret is left out."""

import json
import logging
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lore_project.apps import APPS
from memory.errors import LoreError
from memory.monitoring.tracing import current_trace
from memory.screening.redact import screen

# These libraries log a template and its values separately. For any other, only the file and line are logged.
TEMPLATED = ("django", "celery", "django_celery_beat", "kombu", "daphne")
DEEPEST_CAUSE = 5


def is_ours(record: logging.LogRecord) -> bool:
    return record.name.split(".")[0] in APPS and record.name != "slackbot.sdk"


def worth_logging(record: logging.LogRecord) -> bool:
    """Below a warning, libraries log whole payloads. Each refused request has a line of Lore's own."""
    if record.name == "django.request":
        return bool(record.exc_info) and record.levelno >= logging.ERROR
    return is_ours(record) or record.levelno >= logging.WARNING


def safe_value(value: object) -> object:
    if isinstance(value, (int, float, LoreError)):
        return value
    return type(value).__name__ if isinstance(value, BaseException) else "..."


def message_of(record: logging.LogRecord) -> str:
    if is_ours(record):
        return record.getMessage()
    values, template = record.args, record.msg
    if record.name.split(".")[0] not in TEMPLATED or not isinstance(template, str) or "Traceback" in template:
        return f"Reported by {record.funcName} ({record.filename}:{record.lineno})."
    if isinstance(values, Mapping):
        return template % {name: safe_value(value) for name, value in values.items()}
    return template % tuple(map(safe_value, values)) if values else template


def failure_lines(error: BaseException | None) -> list[str]:
    """Where each exception arose, without its message."""
    lines: list[str] = []
    for _ in range(DEEPEST_CAUSE):
        if error is None:
            break
        code = getattr(error, "sqlstate", None) or getattr(error, "errno", None)
        lines.append(
            type(error).__name__ + (f": {error}" if isinstance(error, LoreError) else f" {code or ''}".rstrip())
        )
        for frame in traceback.extract_tb(error.__traceback__):
            lines.append(f"  {Path(*Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}")
        error = error.__cause__ or error.__context__
    return lines


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message = " ".join(screen(message_of(record)).split())
        fields: dict[str, Any] = {"trace": current_trace(), **(vars(record).get("fields") or {})}
        fields = {name: value for name, value in fields.items() if value != ""}
        failure = failure_lines(record.exc_info[1] if record.exc_info else None)
        if not self.as_json:
            pairs = "".join(f" {name}={value}" for name, value in fields.items())
            return "\n".join([f"{record.levelname} {record.name}: {message}{pairs}", *failure])
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"at": at, "level": record.levelname, "logger": record.name, "pid": record.process, "message": message}
        return json.dumps(head | fields | ({"failure": failure} if failure else {}))


def handler(as_json: bool) -> logging.Handler:
    stream = logging.StreamHandler()
    stream.setFormatter(Formatter(as_json))
    stream.addFilter(worth_logging)
    return stream
