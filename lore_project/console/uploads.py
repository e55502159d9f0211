"""A Slack export that arrives through the console. It waits in `LORE_HOME` until a worker has imported it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from lore_project.console.live_updates import announce_change
from memory.access import Actor, Door
from memory.audit import audit
from memory.errors import InvalidInput
from memory.models import Job, Role
from memory.pipeline import catch_up, schedule_catch_up
from memory.work.jobs import give_way_if_stopping, job_add
from memory.work.progress import Advance, time_left
from slackbot.export.importer import Options, export_import, permalink_host

KIND = "lore.import_upload"
MAX_UPLOAD_BYTES = 2 * 2**30
SECONDS_BETWEEN_REPORTS = 1
SECONDS_TO_FINISH_SETUP = 24 * 3600  # Slack can take hours to prepare an export


def uploads_folder() -> Path:
    return Path(settings.CONFIG.home, "uploads")


def upload_path(key: str) -> Path:
    return uploads_folder() / f"{key}.zip"


def uploads_of(actor: Actor) -> QuerySet[Job]:
    """An import's summary may name private channels, so it is for the person who held the export."""
    mine = Job.objects.filter(workspace=actor.workspace, kind=KIND, payload__person=actor.require_person().pk)
    return mine.order_by("-pk")


def export_file(request: HttpRequest) -> "UploadedFile[Any]":
    if (file := request.FILES.get("export")) is None:
        raise InvalidInput("Choose the export's ZIP file.")
    if (file.size or 0) > MAX_UPLOAD_BYTES:
        raise InvalidInput(
            f"An upload holds at most {MAX_UPLOAD_BYTES >> 30} GiB. Import a larger one on Lore's machine."
        )
    return file


def upload_store(file: "UploadedFile[Any]") -> str:
    """Returns the key of the stored copy."""
    uploads_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    key = uuid4().hex
    with upload_path(key).open("wb") as stored:
        stored.writelines(file.chunks())
    return key


def export_upload(*, actor: Actor, file: "UploadedFile[Any]", domain: str, partial: bool) -> Job:
    actor.require_role(Role.SUPERUSER)  # an export's member lists decide who may read each channel
    return import_queue(actor=actor, domain=permalink_host(domain), partial=partial, key=upload_store(file))


@transaction.atomic
def import_queue(*, actor: Actor, key: str, domain: str, partial: bool) -> Job:
    payload = {"person": actor.require_person().pk, "domain": domain, "partial": partial}
    job = job_add(workspace=actor.workspace, kind=KIND, key=key, payload=payload)
    audit(actor=actor, event="export.uploaded", target=job)
    return job


def remove_abandoned_uploads() -> None:
    """A set-up that was left half done has stored an export, and queued no import of it."""
    queued = set(Job.objects.filter(kind=KIND).values_list("key", flat=True))
    for path in uploads_folder().glob("*.zip"):
        if path.stem not in queued and time.time() - path.stat().st_mtime > SECONDS_TO_FINISH_SETUP:
            path.unlink(missing_ok=True)


def import_upload(job: Job) -> None:
    path = upload_path(job.key)

    def report(**state: Any) -> None:
        job.payload |= state
        Job.objects.filter(pk=job.pk).update(payload=job.payload)
        announce_change(job.workspace_id)

    @contextmanager
    def meter(stage: str, total: int) -> Iterator[Advance]:
        done = 0
        started = reported_at = time.monotonic()

        def advance(count: int) -> None:
            nonlocal done, reported_at
            give_way_if_stopping()
            done += count
            if time.monotonic() - reported_at > SECONDS_BETWEEN_REPORTS:
                reported_at = time.monotonic()
                report(done=min(done, total), left=time_left(done, total, reported_at - started))

        report(stage=stage, done=0, total=total, left="")
        yield advance

    if not {"summary", "problem"} & job.payload.keys():
        try:
            options = Options(job.workspace.slug, job.payload["domain"], partial=job.payload.get("partial", False))
            _, summary = export_import(path=path, options=options, door=Door.CONSOLE, meter=meter)
        except InvalidInput as error:
            report(problem=str(error).replace(str(path), "The file"))
        else:
            if waiting := catch_up(job.workspace, meter=meter):
                schedule_catch_up(job.workspace)
            report(summary=[line.strip() for line in summary.lines(has_flags=False) + waiting])
    path.unlink(missing_ok=True)
