"""The tool loop: the model calls tools and reads what they give, until it states a position or reaches a cap."""

import json
from collections import Counter
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError

from integrations.llm.replies import final_json
from integrations.llm.schemas import described_schema
from integrations.llm.wire import Nonsense, ToolCall, TooLong, Turn
from memory.errors import InvalidInput
from memory.screening.redact import screen
from memory.text.numbers import count_with_noun
from memory.work.jobs import describe_failure
from research.agents.participant import Participant
from research.agents.positions import Position, Proposal
from research.agents.tools import AgentTool, tools_for
from research.answering.answer import shortened
from research.threads import start_in_thread

MAX_STEPS = 5
MAX_CALLS_IN_A_STEP = 3
TOO_MANY = f"Not run: a step has at most {MAX_CALLS_IN_A_STEP} calls."
FAILURES_TO_DISABLE = 3
# The rest of the run's tokens is kept for stating positions and the verdict.
SHARE_FOR_TOOLS = 0.4
TASK = (
    "Call a tool if the evidence is not enough. When it is, reply with your position as one JSON object of this "
    f"schema, and nothing else: {json.dumps(described_schema(Proposal))}"
)


def investigate(participant: Participant, failures: Counter[str]) -> Position:
    """`failures` is shared by the run's agents. Raises `ModelFailed`."""
    tools = {each.name: each for each in tools_for(participant)}
    turns = [Turn("user", participant.prompt())]
    for _ in range(MAX_STEPS):
        is_usable = any(failures[name] < FAILURES_TO_DISABLE for name in tools)
        if not is_usable or participant.model.tokens > SHARE_FOR_TOOLS * settings.LORE_MODELS.run_tokens:
            break
        try:
            reply = participant.model.chat(
                purpose="agent",
                exposure=participant.exposure,
                system=f"{participant.system}\n{TASK}",
                turns=turns,
                tools=[each.definition for each in tools.values()],
            )
        except (Nonsense, TooLong):
            break
        if not reply.tool_calls:
            with suppress(Nonsense):
                return participant.position_from(final_json(reply.text, Proposal))
            break
        turns.append(reply.turn())
        for index, call in enumerate(reply.tool_calls):
            result_text = TOO_MANY
            if index < MAX_CALLS_IN_A_STEP:
                result_text = call_tool(participant, tools[call.name], call, failures)
            turns.append(Turn("tool", result_text, answers=call.id))
    return participant.state("agent", "State your position now.")


def call_tool(participant: Participant, tool: AgentTool, call: ToolCall, failures: Counter[str]) -> str:
    """Run one tool call, and return the text for the model. A failure is reported like any other result."""
    if failures[tool.name] >= FAILURES_TO_DISABLE:
        return "This tool is disabled."
    try:
        are_strings = all(isinstance(value, str) and value.strip() for value in call.arguments.values())
        if call.arguments.keys() != tool.arguments.keys() or not are_strings:
            raise InvalidInput(f"It takes these strings, and nothing else: {', '.join(tool.arguments)}.")
        arguments = {name: screen(value) for name, value in call.arguments.items()}
        result = start_in_thread(lambda: tool.run(participant, **arguments)).result(tool.seconds)
    except DatabaseError:
        raise
    except Exception as error:  # a tool reads strangers' text, and one that breaks on it must not fail the team
        failures[tool.name] += 1
        cause = "It took too long." if isinstance(error, TimeoutError) else describe_failure(error)
        result_text = outcome = f"Failed. {cause}"
        if failures[tool.name] == FAILURES_TO_DISABLE:
            outcome += " It is disabled for this run."
    else:
        if isinstance(result, str):
            result_text = outcome = result
        else:
            shown = participant.show(result)
            result_text = participant.evidence.transcript(shown) or "Nothing was found."
            outcome = count_with_noun(len(shown), "result")
    asked = shortened(screen(", ".join(map(str, call.arguments.values()))), 200)
    participant.log.append(f"{tool.name}({asked}): {outcome}")
    return result_text
