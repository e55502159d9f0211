"""Screen what is already stored. A migration asks for this whenever the rules have come to catch more."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import batched
from typing import Any

from django.apps import apps
from django.contrib.postgres.fields import ArrayField
from django.db import models, transaction

from memory.access import Actor
from memory.audit import audit
from memory.capture.linking import unlink
from memory.ingest.messages import save_changed, set_text
from memory.models import Fact, Job, Message, Workspace
from memory.models.scoped import Scoped
from memory.pipeline import schedule_catch_up
from memory.screening.redact import REDACTED, credentials_in, screen
from memory.text.terms import index_terms
from memory.work.locks import lock_channel
from memory.work.progress import Meter

KIND = "memory.screen_stored"
BATCH = 2000
TEXTUAL = (models.TextField, models.CharField, models.JSONField, ArrayField)


def screen_if_due(meter: Meter) -> None:
    """Every command calls this before it reads anything. If it is cut off, the next one starts again."""
    for job in Job.objects.filter(kind=KIND).exclude(status=Job.Status.DONE):
        screen_stored(job.workspace, meter)
        Job.objects.filter(pk=job.pk).update(status=Job.Status.DONE)


def screen_stored(workspace: Workspace, meter: Meter) -> None:
    actor = Actor.system(workspace)
    stored = Message.objects.filter(channel__workspace=workspace).exclude(state=Message.State.ERASED)
    with meter("Screening for secrets", stored.count()) as advance:
        for rows in batched(stored.values_list("pk", "text", "revisions").iterator(BATCH), BATCH):
            for pk, text, revisions in rows:
                if secrets := secrets_in([text, revisions]):
                    redact_message(actor, stored.get(pk=pk), secrets)
            advance(len(rows))
    for model in scoped_models():
        for row in model._default_manager.filter(workspace=workspace).iterator(BATCH):
            if secrets := secrets_in(texts_of(row)):
                redact_row(actor, row, secrets)


@transaction.atomic
def redact_message(actor: Actor, message: Message, secrets: Collection[str]) -> None:
    lock_channel(message.channel)
    old_terms = {message.ts: message.terms}
    message.revisions = [[at, screen(wording)] for at, wording in message.revisions]
    set_text(message, screen(message.text))
    save_changed(message.channel, [message], old_terms)
    audit(actor=actor, event="message.redacted", target=message)
    for row in derived_from(message):
        redact_row(actor, row, secrets)
    schedule_catch_up(actor.workspace)


@transaction.atomic
def redact_row(actor: Actor, row: Scoped, secrets: Collection[str]) -> None:
    """A fact's value, or a run's headline, may hold the secret without the label that gave it away."""
    longest_first = "|".join(map(re.escape, sorted(secrets, key=len, reverse=True)))
    pattern = re.compile(f"(?<![a-z0-9])(?:{longest_first})(?![a-z0-9])", re.IGNORECASE)
    before = texts_of(row)
    if (after := mapped(before, lambda text: pattern.sub(REDACTED, screen(text)))) == before:
        return
    if isinstance(row, Fact):
        unlink(actor.workspace, [row.pk])
        for name in ("subject", "value", "value_key"):  # the reader may have taken only a part of the secret
            if any(word in each.lower() for each in secrets for word in re.findall(r"\w{3,}", after[name].lower())):
                after[name] = ""
        words = [after["title"], after["subject"], after["text"], *after["tags"]]
        after |= {"terms": index_terms(" ".join(words)), "vector": None}
        schedule_catch_up(actor.workspace)
    type(row)._default_manager.filter(pk=row.pk).update(**after)
    for derived in derived_from(row):
        redact_row(actor, derived, secrets)


def scoped_models() -> list[type[Scoped]]:
    return [each for each in apps.get_models() if issubclass(each, Scoped)]


def derived_from(source: models.Model) -> Iterator[Scoped]:
    """The rows of any app that link to it."""
    for model in scoped_models():
        for link in (*model._meta.concrete_fields, *model._meta.many_to_many):
            if link.related_model is type(source):
                yield from model._default_manager.filter(**{link.name: source})


def texts_of(row: models.Model) -> dict[str, Any]:
    fields = (each for each in row._meta.concrete_fields if isinstance(each, TEXTUAL) and not each.choices)
    return {each.attname: getattr(row, each.attname) for each in fields}


def mapped(value: Any, change: Callable[[str], str]) -> Any:
    """With each string in it changed."""
    if isinstance(value, dict):
        return {key: mapped(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [mapped(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def secrets_in(value: Any) -> set[str]:
    if isinstance(value, dict | list):
        return set().union(*map(secrets_in, value.values() if isinstance(value, dict) else value))
    return {value[start:end] for start, end in credentials_in(value)} if isinstance(value, str) else set()
