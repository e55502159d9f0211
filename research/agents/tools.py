"""The tools that an agent may be given. Each acts as the asker."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings

from integrations.llm.wire import Tool
from integrations.mcp.client import call
from integrations.mcp.models import Integration
from memory.checker.quotations import quotation_in
from memory.conversations.transcript import Passage
from memory.errors import NotAllowed, NotFound
from memory.facts.remember import fact_remember
from memory.models.exposure import Exposure
from memory.models.scoped import Scope
from memory.search.query import MOST_CHARACTERS
from memory.text.terms import query_terms
from research.actions.tool_choice import action_on, terms_in
from research.agents import web
from research.agents.participant import Seat
from research.models import ToolName
from research.routing import REQUEST

TOOL_SECONDS = 10
ASKS_TO_REMEMBER = re.compile(
    rf"{REQUEST}(?:remember|note down|make a note|keep in mind)\b(?! (?:when|what|who|why|how|if|whether)\b):?"
    r"(?: that\b)?(?P<words>.+)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Offer:
    name: str
    description: str
    arguments: dict[str, str]
    """Each is a required string, with its description."""
    run: Callable[..., list[Passage] | str]
    """Takes the seat and the arguments. It gives evidence, or a note that cannot be cited."""
    seconds: float = TOOL_SECONDS

    @property
    def tool(self) -> Tool:
        properties = {name: {"type": "string", "description": about} for name, about in self.arguments.items()}
        schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
        return Tool(self.name, self.description, schema)


def offers_for(seat: Seat) -> list[Offer]:
    """Of the agent's tools, those that can be used for this question."""
    asking, offers = seat.asking, [SEARCH_MEMORY]
    if asking.may_write and ASKS_TO_REMEMBER.search(asking.run.question):
        offers.append(REMEMBER_FACT)
    if integrations := integrations_for(seat):
        listed = "; ".join(
            f"{each.name} ({each.description or each.tool}{'' if each.is_read_only else '; waits for approval'})"
            for each in integrations
        )
        arguments = {"integration": f"One of: {listed}", "query": "What to look for, or to do."}
        seconds = max(each.timeout for each in integrations) + TOOL_SECONDS  # the call itself ends at its own timeout
        about = "Ask one of the team's other systems."
        offers.append(Offer(ToolName.GET_MCP_ARTIFACT, about, arguments, get_mcp_artifact, seconds))
    if settings.LORE_SEARXNG_URL and web.may_search(seat):
        offers.append(SEARCH_INTERNET)
    if settings.LORE_FETCH_URLS:
        offers.append(FETCH_URL)
    return [each for each in offers if each.name in seat.agent.tools]


def search_memory(seat: Seat, query: str) -> list[Passage]:
    return seat.evidence.look_up(query)


def integrations_for(seat: Seat) -> list[Integration]:
    """One that writes is on offer only where the asker's own words point to it, so no other text can set it off."""
    asking, words = seat.asking, set(query_terms(seat.asking.run.question))
    named = [each for each in asking.lookups.writers if words & terms_in(f"{each.name} {each.tool}")]
    readable = [each for each in asking.lookups.readers if seat.model.endpoint.may_read(each.exposure)]
    return readable + (named if asking.may_write else [])


def get_mcp_artifact(seat: Seat, integration: str, query: str) -> list[Passage] | str:
    asking, evidence = seat.asking, seat.evidence
    if (chosen := next((each for each in integrations_for(seat) if each.name == integration), None)) is None:
        raise NotFound("There is no such integration.")
    arguments = chosen.arguments_for(query[:MOST_CHARACTERS])
    if chosen.is_read_only:
        found = asking.lookups.read(call(chosen, arguments))
        return evidence.add(passage for each in found for passage in each.passages(query))
    if not asking.actor.audience and any(each.exposure > Exposure.PUBLIC for each in seat.seen.values()):
        raise NotAllowed("Its approvers may not read this run's private evidence. The asker must ask for it outright.")
    with evidence.lock:
        if evidence.wanted:
            return "Another call already waits for approval. Nothing has been done."
        evidence.wanted = action_on(chosen, arguments)
    return "That call waits for a person's approval. Nothing has been done."


def remember_fact(seat: Seat, text: str) -> str:
    """The fact stands in the asker's name, so it must be their words, from the part that asked to keep them."""
    asking, actor = seat.asking, seat.asking.actor
    asked = ASKS_TO_REMEMBER.search(asking.run.question)
    if not asked or "…" in (words := quotation_in(asked["words"], text) or "…"):
        raise NotAllowed("Only the asker's own words can be remembered. Copy them exactly.")
    scope = Scope(channel=actor.audience) if actor.audience else Scope(private_to=actor.person)
    fact = fact_remember(actor=actor, text=words, scope=scope).fact
    asking.notices.append(f"Remembered {'in this channel' if actor.audience else 'for you alone'}: “{fact.text}”")
    return "Remembered."


SEARCH_MEMORY = Offer(
    ToolName.SEARCH_MEMORY,
    "Search the team's decisions, messages and documents.",
    {"query": "A short question that names its subject."},
    search_memory,
)
REMEMBER_FACT = Offer(
    ToolName.REMEMBER_FACT,
    "Keep what the asker has asked you to remember.",
    {"text": "The asker's own words, copied exactly."},
    remember_fact,
)
SEARCH_INTERNET = Offer(
    ToolName.SEARCH_INTERNET, "Search the public web.", {"query": "A few words."}, web.search_internet
)
FETCH_URL = Offer(
    ToolName.FETCH_URL,
    "Read a public web page.",
    {"url": "An address copied exactly from the question or the evidence."},
    web.fetch_url,
)
