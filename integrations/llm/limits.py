"""A workspace's budget, and each endpoint's circuit breaker and context size. All are read from the `Call` rows."""

from datetime import timedelta
from decimal import Decimal

from django.db.models import F, Min, QuerySet, Sum
from django.utils import timezone

from integrations.llm.context import Capacity
from integrations.llm.models import Call, Endpoint
from integrations.llm.wire import MAX_REPLY_TOKENS, NotAsked
from memory.models import Person, Workspace

FAILURES_TO_OPEN = 3
OPEN_FOR = timedelta(minutes=1)
BUDGET_WINDOW = timedelta(days=1)
PERSONS_SHARE = 0.25
# Background work stops once this much of the day's budget is spent. The rest is kept for questions.
BACKGROUND_SHARE = 0.5
USUAL_CONTEXT = 128_000


def spent_today(workspace: Workspace, person: Person | None = None) -> tuple[int, Decimal]:
    calls = Call.objects.filter(workspace=workspace, at__gt=timezone.now() - BUDGET_WINDOW)
    if person:
        calls = calls.filter(person=person)
    spent = calls.aggregate(tokens=Sum(F("input_tokens") + F("output_tokens")), cost=Sum("cost"))
    return spent["tokens"] or 0, spent["cost"] or Decimal(0)


def require_daily_budget(
    workspace: Workspace, tokens: int, cost: Decimal, *, person: Person | None, background: bool
) -> None:
    limits = workspace.policy

    def is_past(share: float, spent: tuple[int, Decimal]) -> bool:
        return spent[0] + tokens > share * limits.tokens_per_day or spent[1] + cost > share * limits.dollars_per_day

    if not limits.language_models:  # an agent may name an endpoint of its own
        raise NotAsked("was not asked, as this workspace has switched language models off")
    spent = spent_today(workspace)
    if is_past(1, spent):
        raise NotAsked("was not asked, as this workspace has spent its daily budget", retry_after=3600)
    if background and is_past(BACKGROUND_SHARE, spent):
        raise NotAsked("was not asked, as the rest of the daily budget is kept for questions", retry_after=3600)
    if person and is_past(PERSONS_SHARE, spent_today(workspace, person)):
        raise NotAsked("was not asked, as you have spent your share of the daily budget", retry_after=3600)


def latest_calls(endpoint: Endpoint) -> QuerySet[Call]:
    calls = Call.objects.filter(workspace=endpoint.workspace, endpoint=endpoint.name, model=endpoint.label)
    return calls.filter(at__gt=timezone.now() - BUDGET_WINDOW).order_by("-at")


def capacity_of(endpoint: Endpoint) -> Capacity:
    """The smaller of the configured context and what the server has shown in the last day.

    Older signs are ignored, as the server may have been given more since.
    """
    shown = latest_calls(endpoint).aggregate(context=Min("context_tokens"), reply=Min("reply_tokens"))
    context = min(filter(None, [shown["context"], endpoint.context_tokens]), default=USUAL_CONTEXT)
    return Capacity(context, shown["reply"] or MAX_REPLY_TOKENS)


def forget_capacity(endpoint: Endpoint) -> None:
    latest_calls(endpoint).filter(outcome=Call.Outcome.TOO_LONG).update(context_tokens=None, reply_tokens=None)


def cooldown_seconds(endpoint: Endpoint) -> float:
    """How long the circuit breaker stays open: as long as the endpoint asked, or a minute after a timeout or several
    failures.

    After that, one call tries it again.
    """
    latest = list(latest_calls(endpoint)[:FAILURES_TO_OPEN])
    if not latest:
        return 0
    until = latest[0].retry_at or latest[0].at
    failures = sum(call.outcome in Call.FAILURES for call in latest)
    if latest[0].outcome == Call.Outcome.TIMED_OUT or failures == FAILURES_TO_OPEN:
        until = max(until, latest[0].at + OPEN_FOR)
    return max(0, (until - timezone.now()).total_seconds())
