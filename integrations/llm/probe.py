"""Test an endpoint, even while its circuit breaker is open, with none of the workspace's text."""

from collections.abc import Callable
from dataclasses import dataclass, field

from integrations.llm.context import tokens_of
from integrations.llm.limits import capacity_of, forget_capacity
from integrations.llm.models import Endpoint
from integrations.llm.session import Session, Shape
from integrations.llm.wire import ModelFailed, Nonsense, Tool, TooLong, Turn
from memory.models.exposure import Exposure

PURPOSE = "test"
FULL_SIZED_TOKENS = 10_000
RECALL = "Give the number of the locker that the text names."
LOCKER = 4172
OPENING = f"The spare key is in locker {LOCKER}.\n"
FILLER = "The team met in the morning, went through the open work together, and left the rest for the following week.\n"
FIND_LOCKER = Tool(
    "find_locker",
    "Find which locker holds a thing.",
    {"type": "object", "properties": {"thing": {"type": "string"}}, "required": ["thing"]},
)


class Locker(Shape):
    locker: int


@dataclass
class Probe:
    is_usable: bool = False
    """It can answer questions, though it may lack tools or room."""
    passed: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.faults

    @property
    def output(self) -> str:
        return " ".join([*self.passed, *self.faults])

    def attempt(self, what: str, trial: Callable[[], str]) -> None:
        try:
            self.passed.append(trial())
        except ModelFailed as error:
            self.faults.append(f"{what}: {error}" + (f' Its server said: "{error.reason}"' if error.reason else ""))


def session_with(endpoint: Endpoint) -> Session:
    return Session(endpoint, uses_breaker=False)


def ping(endpoint: Endpoint) -> str:
    """The cheapest call. Raises `ModelFailed`."""
    session = session_with(endpoint)
    turns = [Turn("user", "Say OK.")]
    session.chat(purpose=PURPOSE, exposure=Exposure.PUBLIC, system="Reply with one word.", turns=turns)
    return f"{endpoint.label} answered in {session.calls[-1].ms:,.0f} ms."


def probe(endpoint: Endpoint) -> Probe:
    """Ask for what real work needs: a reply to a schema, a round of tools, and room for a full-sized prompt."""
    found = Probe()
    forget_capacity(endpoint)  # its server may have been given more
    is_fake = endpoint.provider == Endpoint.Provider.FAKE
    found.attempt("A short question failed", lambda: (ping if is_fake else try_schema)(endpoint))
    found.is_usable = found.ok
    if found.is_usable and not is_fake:
        found.attempt("Tools, which only agents need, failed", lambda: try_tool(endpoint))
        found.attempt("A full-sized prompt failed", lambda: try_full_size(endpoint))
    return found


def recall(session: Session, text: str) -> None:
    reply = session.structured(Locker, purpose=PURPOSE, exposure=Exposure.PUBLIC, system=RECALL, prompt=text)
    if reply.locker != LOCKER:
        raise Nonsense("did not find a number that the prompt's first line gave")


def try_schema(endpoint: Endpoint) -> str:
    session = session_with(endpoint)
    recall(session, OPENING)
    return f"{endpoint.label} answered in {session.calls[-1].ms:,.0f} ms, and followed a schema."


def try_tool(endpoint: Endpoint) -> str:
    session = session_with(endpoint)
    turns = [Turn("user", "Which locker holds the spare key?")]
    system = f"Call {FIND_LOCKER.name} once, then answer."
    reply = session.chat(purpose=PURPOSE, exposure=Exposure.PUBLIC, system=system, turns=turns, tools=[FIND_LOCKER])
    if not reply.tool_calls:
        raise Nonsense("did not call the tool")
    turns += [reply.turn(), *(Turn("tool", OPENING, answers=call.id) for call in reply.tool_calls)]
    session.chat(purpose=PURPOSE, exposure=Exposure.PUBLIC, system=system, turns=turns, tools=[FIND_LOCKER])
    return "It called a tool and read the result."


def try_full_size(endpoint: Endpoint) -> str:
    session = session_with(endpoint)
    try:
        recall(session, OPENING + FILLER * (FULL_SIZED_TOKENS // tokens_of(FILLER)))
    except TooLong as error:
        failure = ModelFailed(
            f"holds only about {capacity_of(endpoint).context:,} tokens, so Lore shows it less evidence. "
            "Give its server a context of 32,768 or more (for Ollama, set OLLAMA_CONTEXT_LENGTH)"
        )
        failure.reason = error.reason
        raise failure from None
    return f"It read a prompt of {session.calls[-1].input_tokens:,} tokens in {session.calls[-1].ms / 1000:,.1f} s."
