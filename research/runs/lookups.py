"""Live results from the workspace's read-only integrations, asked while memory is being searched."""

from dataclasses import dataclass, replace

from django.conf import settings
from django.utils import timezone

from integrations.mcp.client import CallFailed, Exchange, call, note_outcome
from integrations.mcp.models import Integration
from integrations.mcp.results import findings_in
from memory.access import Actor
from memory.armor import WITHHELD, for_prompt, instructs
from memory.citations.sources import Source
from memory.conversations.excerpts import excerpt
from memory.conversations.transcript import Passage
from memory.models.exposure import Exposure, exposure_of_question
from memory.search.query import FILTER
from memory.text.terms import index_terms, query_terms
from research.answering.answer import Claim, shortened
from research.answering.local.reader import LEAST_SHARED_WORDS
from research.models import Run
from research.reports.sections import counted
from research.runs.reply import Reply
from research.runs.trace import Trace

LIVE = "Live results"
QUOTED = 300
LONGEST_LIVE = 1400


@dataclass(frozen=True)
class Found:
    integration: Integration
    source: Source

    def passages(self, question: str) -> list[Passage]:
        return live_passages(self.source, self.integration.exposure, question)


def live_passages(source: Source, exposure: Exposure, question: str, most: int = LONGEST_LIVE) -> list[Passage]:
    """None for a text that tries to give a model instructions."""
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


class Lookups:
    """Integrations are read afresh for each question. Nothing asked in a "Slack only" channel goes to one."""

    def __init__(self, actor: Actor, run: Run, notices: list[str]) -> None:
        self.run, self.notices = run, notices
        is_kept_in = exposure_of_question(actor) == Exposure.SLACK_ONLY
        integrations = Integration.objects.none() if is_kept_in else Integration.objects.all()
        self.readers = [] if run.as_of else list(integrations.usable_by(actor).filter(is_read_only=True))
        # A group's member may ask for its action in a channel. What the tool says is then theirs alone.
        self.writers = list(integrations.usable_by(replace(actor, audience=None)).filter(is_read_only=False))
        self.pending: list[Exchange[str]] = []
        self.opening: list[Found] = []
        self.used: set[Integration] = set()

    def begin(self, question: str) -> None:
        if question := FILTER.sub("", question).strip():
            self.pending = [call(each, each.arguments_for(question)) for each in self.readers]

    def results(self, trace: Trace) -> list[Found]:
        """Of the calls that `begin` made. A broken integration becomes a notice."""
        pending, self.pending, details = self.pending, [], []
        for exchange in pending:
            try:
                self.opening += (found := self.read(exchange))
                details.append(f"{exchange.integration}: {counted(len(found), 'result')}")
            except CallFailed as failure:
                self.notices.append(f"{failure} This answer goes without it.")
                details.append(str(failure))
        if pending:
            trace.ended(
                "Integrations", f"Asked {len(pending)}, and got {counted(len(self.opening), 'result')}.", details
            )
        return self.opening

    def read(self, exchange: Exchange[str]) -> list[Found]:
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
        self.used |= {integration} if kept else set()
        here = f"{settings.LORE_PUBLIC_URL}/console/runs/{self.run.pk}/#{integration}"
        return [
            Found(integration, live_source(integration.name, each.text, each.url or f"{here}-{place}"))
            for place, each in enumerate(kept, 1)
        ]


def merge(reply: Reply, question: str, found: list[Found]) -> None:
    """Beside memory's answer. Where memory has none, a result that holds most of the question's words is the answer."""
    cited = {source["permalink"] for source in reply.citations}
    sources = [each.source for each in found if each.source["permalink"] not in cited]
    asked = set(query_terms(question))

    def shared(source: Source) -> int:
        return len(asked & set(index_terms(source["text"])))

    best = max(sources, key=shared, default=None)
    is_open = reply.status == "unknown" and not reply.worded_by  # a model has read the results for itself
    if is_open and best and asked and shared(best) >= LEAST_SHARED_WORDS * len(asked):
        sources.sort(key=lambda source: source is not best)
        reply.status, reply.summary, reply.nearest = "answered", "", []
        reply.claims = [Claim(quoted(source), [source]) for source in sources]
    else:
        reply.quotations = [*reply.quotations, *map(quoted, sources)]
    reply.citations = [*reply.citations, *sources]
    if report := reply.report:
        for source in sources:
            report.add(LIVE, quoted(source), [source])


def quoted(source: Source) -> str:
    return f"Live from {source['live']}: “{shortened(source['text'], QUOTED)}”"
