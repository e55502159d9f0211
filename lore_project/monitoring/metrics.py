"""`/metrics`, for Prometheus. Every web process gives the figures of the whole installation."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from django.conf import settings
from django.db import Error, connection
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from integrations.credentials.authentication import bearer_of
from lore_project.monitoring.backlog import backlog
from lore_project.monitoring.healthz import database_takes_writes
from lore_project.serving.presence import PARTS, broker_answers, running_parts, shared_tally
from memory.models import Outage
from memory.monitoring.tracing import BUCKET_SECONDS

STEPS = {
    "request": "HTTP requests, by interface and status.",
    "event": "Slack events, from arrival to commit.",
    "question": "Questions, by interface and outcome.",
    "job": "Attempts at jobs, by kind and outcome.",
    "model_call": "Calls to a language model, by purpose and outcome.",
}


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not (key := settings.CONFIG.metrics_key):
        raise Http404
    if not constant_time_compare(bearer_of(request.headers.get("Authorization", "")), key):
        headers = {"WWW-Authenticate": "Bearer"}
        return HttpResponse("Send LORE_METRICS_KEY as a bearer token.\n", "text/plain", 401, headers=headers)
    return HttpResponse(generate_latest(Installation()), CONTENT_TYPE_PLAIN_0_0_4)


class Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        running = running_parts()
        servers = {"database": database_takes_writes(), "broker": broker_answers()}
        yield gauges("server_up", "Whether the server answers and, for the database, takes writes.", "server", servers)
        yield gauges("processes", "Running processes.", "part", {part: running[part] for part in PARTS})
        yield from timings()
        try:
            yield from stored()
        except Error:  # the scrape still says which server is down
            return


def gauges(name: str, about: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"lore_{name}", about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def timings() -> Iterator[Metric]:
    series: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for name, count in sorted(shared_tally().items()):
        *key, bucket = name.split("|")
        series[tuple(key)][bucket] = count
    bounds = [*map(str, map(float, BUCKET_SECONDS)), "+Inf"]
    for step, about in STEPS.items():
        family = HistogramMetricFamily(f"lore_{step}_seconds", about, labels=["kind", "outcome"])
        for (its_step, *labels), counts in series.items():
            if its_step == step:
                totals = accumulate(counts.get(str(number), 0) for number in range(len(bounds)))
                family.add_metric(labels, list(zip(bounds, totals, strict=True)), counts.get("ms", 0) / 1000)
        yield family


def stored() -> Iterator[Metric]:
    waiting = backlog()
    yield gauges("jobs", "Jobs that wait.", "state", {"due": waiting.due_jobs, "parked": waiting.parked_jobs})
    yield GaugeMetricFamily("lore_job_wait_seconds", "The longest wait of a job not yet begun.", waiting.longest_wait)
    yield gauges("backlog", "Messages or facts that wait for a stage.", "stage", waiting.stages)
    down = Outage.objects.filter(ended_at=None).values_list("part").annotate(Count("pk"))
    yield gauges("outages", "Workspaces for which a part is down.", "part", dict.fromkeys(Outage.Part, 0) | dict(down))
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_database_size(datid), numbackends FROM pg_stat_database WHERE datname = current_database()"
        )
        size, connections = cursor.fetchone()
    yield GaugeMetricFamily("lore_database_bytes", "The size of the database.", size)
    yield GaugeMetricFamily("lore_database_connections", "Connections to the database.", connections)
    if not settings.CONFIG.database_url:
        free = shutil.disk_usage(settings.CONFIG.home).free
        yield GaugeMetricFamily("lore_disk_free_bytes", "Room on the embedded database's disk.", free)
