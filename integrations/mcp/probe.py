"""Test an integration against its server, for the Test button."""

from dataclasses import dataclass, field

from integrations.mcp.client import CallFailed, ServerTool, call, list_tools
from integrations.mcp.models import Integration
from integrations.mcp.results import findings_in
from memory.access import Actor
from memory.armor import instructs
from memory.audit import audit
from memory.models import Role
from memory.screening.redact import screen

MAX_LISTED = 100


@dataclass
class Probe:
    ok: bool
    output: str = ""
    notices: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    """Each as `name(argument, optional?)`."""


def probe(actor: Actor, integration: Integration, question: str) -> Probe:
    """Lists the server's tools and, only if it is marked read-only, calls the chosen one.

    A stored integration's results are shown only to an operator who may use it.
    """
    actor.require_role(Role.OPERATOR)
    audit(actor=actor, event="integration.tested", target=integration if integration.pk else actor.workspace)
    is_hidden = integration.pk and not Integration.objects.visible_to(actor).filter(pk=integration.pk).exists()
    found = Probe(ok=False)
    try:
        tools = {each.name: each for each in list_tools(integration).result()}
        found.tools = [signature(each) for each in list(tools.values())[:MAX_LISTED]]
        found.notices = mistakes(integration, tools.get(integration.tool))
        if found.notices:
            return found
        if not integration.is_read_only:
            found.notices.append("Its tool was not called, since it is not marked read-only.")
        elif is_hidden:
            found.notices.append("Its tool was not called, since you are in none of its groups.")
        else:
            output = call(integration, integration.arguments_for(screen(question).strip() or "test")).result()
            found.output = "\n".join(each.text for each in findings_in(output, integration.most_characters))
            found.notices += remarks(found.output, tools[integration.tool])
        found.ok = True
    except CallFailed as failure:
        found.output = failure.said
        found.notices = [str(failure)]
    return found


def arguments_of(tool: ServerTool) -> dict[str, bool]:
    """Whether each is required."""
    properties = tool.schema.get("properties")
    required = tool.schema.get("required")
    names = properties if isinstance(properties, dict) else {}
    return {name: isinstance(required, list) and name in required for name in names}


def signature(tool: ServerTool) -> str:
    names = (name if is_required else f"{name}?" for name, is_required in arguments_of(tool).items())
    return screen(f"{tool.name}({', '.join(names)})")[:300]


def mistakes(integration: Integration, tool: ServerTool | None) -> list[str]:
    if tool is None:
        return [
            f"The server has no tool called {integration.tool}." if integration.tool else "Choose one of its tools."
        ]
    known = arguments_of(tool)
    given = integration.arguments_for("")
    unknown = [f"{tool.name} has no argument called {name}." for name in given if known and name not in known]
    missing = [name for name, is_required in known.items() if is_required and name not in given]
    return unknown + [f"{tool.name} also needs {screen(name)}. Add it to the fixed arguments." for name in missing]


def remarks(output: str, tool: ServerTool) -> list[str]:
    found = []
    if not tool.claims_to_only_read:
        found.append("The server does not say that this tool only reads. Be sure of it.")
    if not output:
        found.append("It found nothing for that question.")
    if instructs(output):
        found.append("This output tries to give instructions, so an answer would leave it out.")
    return found
