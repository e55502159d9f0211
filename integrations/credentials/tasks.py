from datetime import timedelta

from celery import shared_task
from django.utils import timezone
from oauth2_provider.models import Application, clear_expired

from integrations.credentials.models import RateWindow

SCHEDULES = {"credentials.tidy": timedelta(days=1)}
UNUSED_CLIENT_LIFETIME = timedelta(days=7)


@shared_task(name="credentials.tidy")  # type: ignore[untyped-decorator]
def tidy() -> None:
    """Anyone may register a client, so one that nobody has ever let in is removed."""
    clear_expired()
    Application.objects.filter(consents=None, created__lt=timezone.now() - UNUSED_CLIENT_LIFETIME).delete()
    RateWindow.objects.filter(ends_at__lt=timezone.now()).delete()
