"""The tools that an agent may be given. Each acts as the asker."""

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
from memory.search.query import MAX_CHARACTERS
from memory.text.terms import query_terms
from research.actions.tool_choice import action_on
from research.agents import web
from research.agents.participant import Participant
from research.models import ToolName
from research.questions.instructions import terms_of_name, words_to_remember

TOOL_SECONDS = 10


@dataclass(frozen=True)
class AgentTool:
    name: str
    description: str
    arguments: dict[str, str]
    """Each is a required string, with its description."""
    run: Callable[..., list[Passage] | str]
    """Takes the participant and the arguments. It gives evidence, or a note that cannot be cited."""
    seconds: float = TOOL_SECONDS

    @property
    def definition(self) -> Tool:
        properties = {name: {"type": "string", "description": about} for name, about in self.arguments.items()}
        schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
        return Tool(self.name, self.description, schema)


def tools_for(participant: Participant) -> list[AgentTool]:
    """Those of the agent's tools that can be used for this question."""
    context, tools = participant.context, [SEARCH_MEMORY]
    if context.may_write and words_to_remember(context.run.question):
        tools.append(REMEMBER_FACT)
    if integrations := integrations_for(participant):
        listed = "; ".join(
            f"{each.name} ({each.description or each.tool}{'' if each.is_read_only else '; waits for approval'})"
            for each in integrations
        )
        arguments = {"integration": f"One of: {listed}", "query": "What to look for, or to do."}
        seconds = max(each.timeout for each in integrations) + TOOL_SECONDS  # the call itself ends at its own timeout
        about = "Ask one of the team's other systems."
        tools.append(AgentTool(ToolName.GET_MCP_ARTIFACT, about, arguments, get_mcp_artifact, seconds))
    if settings.LORE_SEARXNG_URL and web.may_search(participant):
        tools.append(SEARCH_INTERNET)
    if settings.LORE_FETCH_URLS:
        tools.append(FETCH_URL)
    return [each for each in tools if each.name in participant.agent.tools]


def search_memory(participant: Participant, query: str) -> list[Passage]:
    return participant.evidence.look_up(query)


def integrations_for(participant: Participant) -> list[Integration]:
    """An integration that writes is offered only if the question names it, so no other text can set it off."""
    context = participant.context
    words = set(query_terms(participant.context.run.question))
    named = [each for each in context.lookups.writers if words & terms_of_name(f"{each.name} {each.tool}")]
    readable = [each for each in context.lookups.readers if participant.model.endpoint.may_read(each.exposure)]
    return readable + (named if context.may_write else [])


def get_mcp_artifact(participant: Participant, integration: str, query: str) -> list[Passage] | str:
    context, evidence = participant.context, participant.evidence
    if (chosen := next((each for each in integrations_for(participant) if each.name == integration), None)) is None:
        raise NotFound("There is no such integration.")
    arguments = chosen.arguments_for(query[:MAX_CHARACTERS])
    if chosen.is_read_only:
        found = context.lookups.read(call(chosen, arguments))
        return evidence.add(passage for each in found for passage in each.passages(query))
    if not context.actor.audience and any(each.exposure > Exposure.PUBLIC for each in participant.seen.values()):
        raise NotAllowed("Its approvers may not read this run's private evidence. The asker must ask for it outright.")
    with evidence.lock:
        if evidence.requested_action:
            return "Another call already waits for approval. Nothing has been done."
        evidence.requested_action = action_on(chosen, arguments)
    return "That call waits for a person's approval. Nothing has been done."


def remember_fact(participant: Participant, text: str) -> str:
    """The fact stands in the asker's name, so it must be their words, from the part that asked to keep them."""
    context, actor = participant.context, participant.context.actor
    words = quotation_in(words_to_remember(context.run.question), text)
    if not words or "…" in words:
        raise NotAllowed("Only the asker's own words can be remembered. Copy them exactly.")
    scope = Scope(channel=actor.audience) if actor.audience else Scope(private_to=actor.person)
    fact = fact_remember(actor=actor, text=words, scope=scope).fact
    context.notices.append(f"Remembered {'in this channel' if actor.audience else 'for you alone'}: “{fact.text}”")
    return "Remembered."


SEARCH_MEMORY = AgentTool(
    ToolName.SEARCH_MEMORY,
    "Search the team's decisions, messages and documents.",
    {"query": "A short question that names its subject."},
    search_memory,
)
REMEMBER_FACT = AgentTool(
    ToolName.REMEMBER_FACT,
    "Keep what the asker has asked you to remember.",
    {"text": "The asker's own words, copied exactly."},
    remember_fact,
)
SEARCH_INTERNET = AgentTool(
    ToolName.SEARCH_INTERNET, "Search the public web.", {"query": "A few words."}, web.search_internet
)
FETCH_URL = AgentTool(
    ToolName.FETCH_URL,
    "Read a public web page.",
    {"url": "An address copied exactly from the question or the evidence."},
    web.fetch_url,
)
