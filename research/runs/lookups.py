"""Live results from the workspace's read-only integrations, asked while memory is being searched."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.conf import settings
from django.utils import timezone

from integrations.mcp.client import CallFailed, Exchange, call, note_outcome
from integrations.mcp.models import Integration, IntegrationQuerySet
from integrations.mcp.results import findings_in
from memory.access import Actor
from memory.armor import WITHHELD, for_prompt, instructs
from memory.citations.sources import Source
from memory.conversations.excerpts import excerpt
from memory.conversations.transcript import Passage
from memory.models.exposure import Exposure, exposure_of_question
from memory.search.query import FILTER
from memory.text.numbers import count_with_noun
from memory.text.terms import index_terms, query_terms
from research.answering.answer import Claim, shortened
from research.answering.local.reader import MIN_SHARED_WORDS
from research.models import Run
from research.runs.reply import Reply
from research.runs.trace import Trace

LIVE = "Live results"
QUOTED = 300
LONGEST_LIVE = 1400


@dataclass(frozen=True)
class LookupResult:
    integration: Integration
    source: Source

    def passages(self, question: str) -> list[Passage]:
        return live_passages(self.source, self.integration.exposure, question)


def live_passages(source: Source, exposure: Exposure, question: str, most: int = LONGEST_LIVE) -> list[Passage]:
    """The result as evidence. A text that tries to give a model instructions yields no passage."""
    text = for_prompt(excerpt(source["text"], dict.fromkeys(query_terms(question), 1), most))
    heading = f"a live result from {source['url']}"
    return [] if text == WITHHELD else [Passage(source | {"text": text}, text, heading, object(), exposure)]


def live_source(name: str, text: str, url: str) -> Source:
    at = timezone.now().isoformat()
    return {
        "url": url,
        "live": name,
        "text": text,
        "author": f"{name} (live)",
        "channel": None,
        "at": at,
        "permalink": url,
    }


def integrations_for(actor: Actor) -> IntegrationQuerySet:
    """Nothing that is asked in a "Slack only" channel goes to an integration."""
    is_slack_only = exposure_of_question(actor) == Exposure.SLACK_ONLY
    return Integration.objects.none() if is_slack_only else Integration.objects.all()


def writing_integrations(actor: Actor) -> list[Integration]:
    """A group's member may ask for its action even in a channel. Only they then see what the tool says."""
    return list(integrations_for(actor).usable_by(replace(actor, audience=None)).filter(is_read_only=False))


class Lookups:
    """One question's calls to the integrations. Their results are never cached."""

    def __init__(self, actor: Actor, run: Run, notices: list[str]) -> None:
        self.actor = actor
        self.run = run
        self.notices = notices
        self.readers = [] if run.as_of else list(integrations_for(actor).usable_by(actor).filter(is_read_only=True))
        self.pending: list[Exchange[str]] = []
        self.found: list[LookupResult] = []
        self.used: set[Integration] = set()

    @cached_property
    def writers(self) -> list[Integration]:
        return writing_integrations(self.actor)

    def begin(self, question: str) -> None:
        if question := FILTER.sub("", question).strip():
            self.pending = [call(each, each.arguments_for(question)) for each in self.readers]

    def results(self, trace: Trace) -> list[LookupResult]:
        """Wait for the calls that `begin` made. A broken integration becomes a notice."""
        pending, self.pending = self.pending, []
        details = []
        for exchange in pending:
            try:
                found = self.read(exchange)
                self.found += found
                details.append(f"{exchange.integration}: {count_with_noun(len(found), 'result')}")
            except CallFailed as failure:
                self.notices.append(f"{failure} This answer goes without it.")
                details.append(str(failure))
        if pending:
            trace.ended(
                "Integrations", f"Asked {len(pending)}, and got {count_with_noun(len(self.found), 'result')}.", details
            )
        return self.found

    def read(self, exchange: Exchange[str]) -> list[LookupResult]:
        integration = exchange.integration
        try:
            findings = findings_in(exchange.result(), integration.most_characters)
        except CallFailed as failure:
            note_outcome(integration, failure)
            raise
        note_outcome(integration, None)
        kept = [each for each in findings if not instructs(each.text)]
        if len(kept) < len(findings):
            self.notices.append(f"A result from {integration} tried to give Lore instructions, and was left out.")
        if kept:
            self.used.add(integration)
        here = f"{settings.LORE_PUBLIC_URL}/console/runs/{self.run.pk}/#{integration}"
        return [
            LookupResult(integration, live_source(integration.name, each.text, each.url or f"{here}-{number}"))
            for number, each in enumerate(kept, 1)
        ]


def add_lookup_results(reply: Reply, question: str, found: list[LookupResult]) -> None:
    """Add live results to a reply. If memory has no answer, one that holds most of the question's words answers."""
    cited = {source["permalink"] for source in reply.citations}
    sources = [each.source for each in found if each.source["permalink"] not in cited]
    asked = set(query_terms(question))

    def shared(source: Source) -> int:
        return len(asked & set(index_terms(source["text"])))

    best = max(sources, key=shared, default=None)
    is_open = reply.status == "unknown" and not reply.worded_by  # a model has read the results for itself
    if is_open and best and asked and shared(best) >= MIN_SHARED_WORDS * len(asked):
        sources.sort(key=lambda source: source is not best)
        reply.status = "answered"
        reply.summary = ""
        reply.nearest = []
        reply.claims = [Claim(quoted(source), [source]) for source in sources]
    else:
        reply.quotations = [*reply.quotations, *map(quoted, sources)]
    reply.citations = [*reply.citations, *sources]
    if report := reply.report:
        for source in sources:
            report.add(LIVE, quoted(source), [source])


def quoted(source: Source) -> str:
    return f"Live from {source['live']}: “{shortened(source['text'], QUOTED)}”"
