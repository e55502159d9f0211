from datetime import timedelta

from celery import shared_task
from django.core.management import call_command

from lore_project.console.uploads import KIND, import_upload, remove_abandoned_uploads
from memory.work.jobs import handles

SCHEDULES = {"lore.clear_sessions": timedelta(days=1)}

handles(KIND)(import_upload)


@shared_task(name="lore.clear_sessions")  # type: ignore[untyped-decorator]
def clear_sessions() -> None:
    call_command("clearsessions")
    remove_abandoned_uploads()
