"""The one way to call a language model: access, masking, budgets, retries and the record are all applied here."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from django.conf import settings
from django.utils import timezone

from integrations.llm.context import CHARACTERS_PER_TOKEN as CHARACTERS_PER_TOKEN
from integrations.llm.context import reply_share, tokens_in
from integrations.llm.context import tokens_of as tokens_of
from integrations.llm.endpoints import default_endpoint
from integrations.llm.limits import capacity_of, cooldown_seconds, require_daily_budget
from integrations.llm.models import Call, Endpoint
from integrations.llm.replies import final_json, safe_so_far, without_reasoning
from integrations.llm.schemas import Shape as Shape
from integrations.llm.schemas import described_schema, strict_schema
from integrations.llm.transport import send
from integrations.llm.wire import (
    MAX_REPLY_TOKENS,
    Completion,
    ModelFailed,
    Nonsense,
    NotAsked,
    ReplyLimit,
    Request,
    TimedOut,
    Tool,
    TooLong,
    Turn,
)
from memory.armor import mask
from memory.models import Person, Workspace
from memory.models.exposure import Exposure
from memory.monitoring.tracing import record_step
from memory.screening.redact import clean, screen

MAX_ATTEMPTS = 3
FIRST_PAUSE = 0.25
# Someone is waiting. A longer Retry-After opens the circuit breaker instead.
LONGEST_PAUSE = 5
# OpenAI refuses a lower limit.
MIN_REPLY_TOKENS = 16
BACKGROUND_TIMEOUT_FACTOR = 4


class Session:
    """The calls of one run or one job, which share a budget. Every method raises `ModelFailed`."""

    def __init__(
        self,
        endpoint: Endpoint,
        *,
        person: Person | None = None,
        background: bool = False,
        uses_breaker: bool = True,
        calls: list[Call] | None = None,
    ) -> None:
        """The calls count towards `person`'s share of the day. Sessions with one list of `calls` share a run's budget.

        `background` is for bulk work that nobody waits for. It has no run's budget and a longer timeout, and stops
        short of what is kept for questions.
        """
        self.endpoint = endpoint
        self.person = person
        self.background = background
        self.uses_breaker = uses_breaker
        self.calls = [] if calls is None else calls

    @property
    def tokens(self) -> int:
        return sum(call.input_tokens + call.output_tokens for call in self.calls)

    @property
    def cost(self) -> Decimal:
        return sum((call.cost for call in self.calls), Decimal(0))

    @property
    def prompt_room(self) -> int:
        """How large the next prompt may be, system text and schema included, as `tokens_of` counts."""
        room = capacity_of(self.endpoint).prompt_room
        if self.background:
            return room
        tokens, dollars = self.left_in_run()
        reply = reply_share(tokens)
        room = min(room, tokens - reply)
        if self.endpoint.input_price:
            room = min(room, int((dollars - min(self.price_of(0, reply), dollars / 2)) / self.price_of(1, 0)))
        return max(0, room)

    def chat(
        self,
        *,
        purpose: str,
        exposure: Exposure,
        system: str,
        turns: Sequence[Turn],
        tools: Sequence[Tool] = (),
        on_text: Callable[[str], None] | None = None,
    ) -> Completion:
        """`exposure` is that of the most private text in the turns. `on_text` is called with the reply so far."""

        def checked(reply: Completion) -> Completion:
            if {call.name for call in reply.tool_calls} - {tool.name for tool in tools}:
                raise Nonsense("called a tool that was not on offer")
            return reply

        request = Request(system, list(turns), list(tools), streams=on_text is not None)
        return self.call_with_retries(purpose, exposure, request, checked, on_text)

    def structured[S: Shape](self, shape: type[S], *, purpose: str, exposure: Exposure, system: str, prompt: str) -> S:
        request = Request(with_schema(system, shape), [Turn("user", prompt)], schema=strict_schema(shape))
        return self.call_with_retries(purpose, exposure, request, lambda reply: final_json(reply.text, shape), None)

    def call_with_retries[T](
        self,
        purpose: str,
        exposure: Exposure,
        request: Request,
        read: Callable[[Completion], T],
        on_text: Callable[[str], None] | None,
    ) -> T:
        if not self.endpoint.may_read(exposure):
            raise NotAsked("may not read this text")
        if self.uses_breaker and (seconds := cooldown_seconds(self.endpoint)):
            raise NotAsked("is being rested after a failure", retry_after=seconds)
        turns = [replace(turn, text=mask(screen(turn.text))) for turn in request.turns]
        request = replace(request, system=mask(screen(request.system)), turns=turns)
        attempt = 0
        while True:
            try:
                return self.call_once(purpose, request, read, on_text)
            except ModelFailed as error:
                pause = FIRST_PAUSE * 2**attempt if error.retry_after is None else error.retry_after
                attempt += 1
                most = 2 if isinstance(error, Nonsense) else MAX_ATTEMPTS
                if not error.may_retry or attempt >= most or pause > LONGEST_PAUSE:
                    raise
                time.sleep(pause)

    def call_once[T](
        self, purpose: str, request: Request, read: Callable[[Completion], T], on_text: Callable[[str], None] | None
    ) -> T:
        estimate = tokens_in(request)
        capacity = capacity_of(self.endpoint)
        if capacity.reply_room(estimate) < MIN_REPLY_TOKENS:
            raise TooLong(capacity.context)
        request = replace(request, most_tokens=min(capacity.reply_room(estimate), self.room_after(estimate)))
        endpoint = self.endpoint
        started = time.perf_counter()
        call = Call(
            workspace=endpoint.workspace,
            endpoint=endpoint.name,
            model=endpoint.label,
            purpose=purpose,
            person=self.person,
        )
        timeout = settings.LORE_MODELS.model_timeout * (BACKGROUND_TIMEOUT_FACTOR if self.background else 1)

        def pass_on(text: str) -> None:
            if on_text and (shown := clean(safe_so_far(text))):
                on_text(shown)

        try:
            reply = send(endpoint, request, timeout, pass_on)
            call.input_tokens = reply.input_tokens or estimate
            call.output_tokens = reply.output_tokens or tokens_of(reply.text)
            result = read(finished(reply))
            call.outcome = Call.Outcome.ANSWERED
            return result
        except ModelFailed as error:
            call.outcome = outcome_of(error)
            call.error = str(error)
            if isinstance(error, TooLong):
                call.context_tokens = capacity.context_after_overflow(error.context_tokens, estimate)
                error.may_retry = (
                    bool(error.context_tokens)
                    and estimate <= replace(capacity, context=call.context_tokens).prompt_room
                )
            elif isinstance(error, ReplyLimit):
                call.reply_tokens, error.may_retry = error.reply_tokens, True
            call.retry_at = timezone.now() + timedelta(seconds=error.retry_after) if error.retry_after else None
            raise
        finally:
            call.outcome = call.outcome or Call.Outcome.ANSWERED  # the listener stopped it
            call.at = timezone.now()
            call.ms = round((time.perf_counter() - started) * 1000, 1)
            call.cost = self.price_of(call.input_tokens, call.output_tokens)
            call.save()
            self.calls.append(call)
            record_step("model_call", purpose, call.outcome, call.ms / 1000)

    def price_of(self, input_tokens: int, output_tokens: int) -> Decimal:
        return Decimal(input_tokens * self.endpoint.input_price + output_tokens * self.endpoint.output_price) / 10**6

    def left_in_run(self) -> tuple[int, Decimal]:
        return settings.LORE_MODELS.run_tokens - self.tokens, settings.LORE_MODELS.run_dollars - self.cost

    def room_after(self, input_tokens: int) -> int:
        """How many tokens the reply may take within the budgets."""
        cost = self.price_of(input_tokens, 0)
        workspace = self.endpoint.workspace
        require_daily_budget(workspace, input_tokens, cost, person=self.person, background=self.background)
        if self.background:
            return MAX_REPLY_TOKENS
        tokens, dollars = self.left_in_run()
        room, dollars = tokens - input_tokens, dollars - cost
        if self.endpoint.output_price:
            room = min(room, int(dollars / self.price_of(0, 1)))
        if room < MIN_REPLY_TOKENS or dollars < 0:
            raise NotAsked("was not asked, as this run has spent its budget")
        return room


def with_schema(system: str, shape: type[Shape]) -> str:
    """Local servers enforce a schema without showing it to the model, and some ignore it."""
    schema = json.dumps(described_schema(shape), separators=(",", ":"), ensure_ascii=False)
    return f"{system}\nReply with one JSON object of this schema, with every key, and nothing else: {schema}"


def outcome_of(error: ModelFailed) -> Call.Outcome:
    if isinstance(error, TooLong | ReplyLimit):
        return Call.Outcome.TOO_LONG
    return {Nonsense: Call.Outcome.NONSENSE, TimedOut: Call.Outcome.TIMED_OUT}.get(type(error), Call.Outcome.FAILED)


def finished(reply: Completion) -> Completion:
    # Asking again would end the same way, and be paid for twice.
    if reply.is_declined:
        raise Nonsense("declined to answer", may_retry=False)
    if reply.is_cut_off:
        raise Nonsense("was cut off", may_retry=False)
    text = clean(without_reasoning(reply.text)).strip()
    if not text and not reply.tool_calls:
        raise Nonsense("gave no answer")
    return replace(reply, text=text)


def session_for(workspace: Workspace, *, background: bool = False) -> Session | None:
    """None where no model is set."""
    return Session(endpoint, background=background) if (endpoint := default_endpoint(workspace)) else None
