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
from memory.work.jobs import describe_failure
from research.agents.participant import Seat
from research.agents.positions import Position, Proposal
from research.agents.tools import Offer, offers_for
from research.answering.answer import shortened
from research.reports.sections import counted
from research.threads import begun

MOST_STEPS = 5
MOST_CALLS_IN_A_STEP = 3
TOO_MANY = f"Not run: a step has at most {MOST_CALLS_IN_A_STEP} calls."
FAILURES_TO_DISABLE = 3
# The rest of the run's tokens is kept for stating positions and the verdict.
SHARE_FOR_TOOLS = 0.4
TASK = (
    "Call a tool if the evidence is not enough. When it is, reply with your position as one JSON object of this "
    f"schema, and nothing else: {json.dumps(described_schema(Proposal))}"
)


def investigate(seat: Seat, failures: Counter[str]) -> Position:
    """`failures` is shared by the run's agents. Raises `ModelFailed`."""
    offers, turns = {each.name: each for each in offers_for(seat)}, [Turn("user", seat.prompt())]
    for _ in range(MOST_STEPS):
        is_usable = any(failures[name] < FAILURES_TO_DISABLE for name in offers)
        if not is_usable or seat.model.tokens > SHARE_FOR_TOOLS * settings.LORE_MODELS.run_tokens:
            break
        try:
            reply = seat.model.chat(
                purpose="agent",
                exposure=seat.exposure,
                system=f"{seat.system}\n{TASK}",
                turns=turns,
                tools=[each.tool for each in offers.values()],
            )
        except (Nonsense, TooLong):
            break
        if not reply.tool_calls:
            with suppress(Nonsense):
                return seat.position_from(final_json(reply.text, Proposal))
            break
        turns.append(reply.turn())
        for place, call in enumerate(reply.tool_calls):
            told = use(seat, offers[call.name], call, failures) if place < MOST_CALLS_IN_A_STEP else TOO_MANY
            turns.append(Turn("tool", told, answers=call.id))
    return seat.state("agent", "State your position now.")


def use(seat: Seat, offer: Offer, call: ToolCall, failures: Counter[str]) -> str:
    """What the model is told. A failure is told like any other result."""
    if failures[offer.name] >= FAILURES_TO_DISABLE:
        return "This tool is disabled."
    try:
        if call.arguments.keys() != offer.arguments.keys() or not all(
            isinstance(value, str) and value.strip() for value in call.arguments.values()
        ):
            raise InvalidInput(f"It takes these strings, and nothing else: {', '.join(offer.arguments)}.")
        arguments = {name: screen(value) for name, value in call.arguments.items()}
        result = begun(lambda: offer.run(seat, **arguments)).result(offer.seconds)
    except DatabaseError:
        raise
    except Exception as error:  # a tool reads strangers' text, and one that breaks on it must not fail the team
        failures[offer.name] += 1
        told = outcome = (
            f"Failed. {'It took too long.' if isinstance(error, TimeoutError) else describe_failure(error)}"
        )
        if failures[offer.name] == FAILURES_TO_DISABLE:
            outcome += " It is disabled for this run."
    else:
        if isinstance(result, str):
            told = outcome = result
        else:
            shown = seat.show(result)
            told, outcome = seat.evidence.transcript(shown) or "Nothing was found.", counted(len(shown), "result")
    asked = shortened(screen(", ".join(map(str, call.arguments.values()))), 200)
    seat.log.append(f"{offer.name}({asked}): {outcome}")
    return told
