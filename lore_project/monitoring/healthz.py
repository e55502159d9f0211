from django.db import Error, connection, transaction
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from lore_project.serving.presence import broker_answers

WRITE_PROBE = "SELECT NOT current_setting('transaction_read_only')::boolean, count(*) FROM generate_series(1, 10000)"


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Open to all, so it names no cause. Without the broker Lore still answers, and work waits in the database."""
    database = database_takes_writes()
    broker = broker_answers()
    status = "ok" if broker else "degraded"
    if not database:
        status = "down"
    return JsonResponse({"status": status, "database": database, "broker": broker}, status=200 if database else 503)


def database_takes_writes() -> bool:
    """Every answer is recorded, so a database that is full or read-only is of no use."""
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            # With so little memory the rows spill into a temporary file, which tries the disk and leaves nothing.
            cursor.execute("SET LOCAL work_mem = '64kB'")
            cursor.execute(WRITE_PROBE)
            return bool(cursor.fetchone()[0])
    except Error:
        return False
