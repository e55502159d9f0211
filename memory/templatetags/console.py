import json
import unicodedata
from datetime import datetime
from decimal import Decimal
from typing import Any

from django import template
from django.contrib.messages.storage.base import Message
from django.utils import dateformat, timezone

from memory.models import Fact
from memory.models.documents import LIBRARY
from memory.models.scoped import Scoped
from memory.text.numbers import count_with_noun

register = template.Library()


@register.filter
def moment(at: datetime | str | None) -> str:
    """A time in the reader's zone. Sources carry theirs as ISO text."""
    if not at:
        return ""
    if isinstance(at, str):
        at = datetime.fromisoformat(at)
    return dateformat.format(timezone.localtime(at), "j M Y, H:i")


@register.filter
def web_link(url: str | None) -> bool:
    """Whether a link that someone pasted is safe in an `href`."""
    return bool(url and url.lower().startswith(("https://", "http://")))


@register.filter
def shown_value(fact: Fact) -> str:
    return "Called off" if fact.signal == Fact.Signal.CANCELLATION else fact.value or fact.text


@register.filter
def audience(row: Scoped) -> str:
    if row.channel:
        return "the workspace" if row.channel.slack_id == LIBRARY else str(row.channel)
    if row.private_to_id:
        return "personal"
    return "a group" if row.group_id else "the workspace"


@register.filter
def duration(ms: float | None) -> str:
    if ms is None:
        return ""
    return f"{ms:.0f} ms" if ms < 999.5 else f"{ms / 1000:,.1f} s"


@register.filter
def dollars(amount: float | Decimal | None) -> str:
    """One question can cost a fraction of a cent."""
    if not amount:
        return "$0"
    return f"${amount:.4f}" if amount < 1 else f"${amount:,.2f}"


@register.filter
def door(name: str) -> str:
    return {"cli": "Command line", "rest": "REST", "mcp": "MCP"}.get(name) or name.capitalize()


@register.filter
def composition(key: str) -> str:
    """A composition with no agents has its route's name as its key. One of those names needs plainer words."""
    return key.replace("high_consequence", "approval gate", 1) if key.startswith("high_consequence") else key


@register.filter
def arguments(given: dict[str, Any]) -> list[tuple[str, str]]:
    """An action's arguments, with invisible and text-reordering characters escaped."""

    def shown(value: Any) -> str:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        is_unseen = (each != "\n" and unicodedata.category(each) in ("Cc", "Cf") for each in text)
        return "".join(json.dumps(each)[1:-1] if unseen else each for each, unseen in zip(text, is_unseen, strict=True))

    return [(shown(name), shown(value)) for name, value in given.items()]


@register.filter
def words(name: str) -> str:
    """`person.roles_set` and its like, as people would write them."""
    return name.replace(".", " ").replace("_", " ").capitalize()


@register.filter
def task_title(name: str) -> str:
    """`memory.run_jobs` as "Memory: run jobs"."""
    app, _, task = name.partition(".")
    return f"{'Slack' if app.startswith('slack') else app.removesuffix('_project').capitalize()}: {words(task).lower()}"


@register.filter
def undo_form(message: Message) -> Any:
    """The Undo form that `memory.console.outcomes.tell` attached to a message, if any."""
    return json.loads(message.extra_tags) if message.extra_tags else None


register.filter(count_with_noun)
