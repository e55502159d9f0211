"""Work through the conversations that wait for a language model, as `memory.capture.language_model` describes."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import batched

from django.utils import timezone

from integrations.llm.endpoints import configured_endpoint, default_endpoint
from integrations.llm.models import Call, Endpoint
from integrations.llm.session import CHARACTERS_PER_TOKEN, Session, tokens_of, with_schema
from integrations.llm.wire import ModelFailed, Nonsense, NotAsked, TooLong
from memory.capture.language_model import NotRead
from memory.capture.readings import reading_store
from memory.capture.windows import LONGEST_MESSAGE, PAUSE, WINDOW_CHARACTERS, Window, awaiting_model, next_windows
from memory.models import Fact, Message, Workspace
from memory.models.exposure import Exposure
from memory.pipeline import add_fact_vectors
from memory.work.jobs import give_way_if_stopping
from memory.work.progress import Advance, Meter
from research.capture.facts import passages_in, proposed_for, statements_from
from research.capture.links import Pair, awaiting_links, calls_for, links_store, pairs_for, relations_of
from research.capture.prompts import CAPTURE, ProposedFacts
from research.threads import start_in_thread

CALLS_AT_ONCE = 4
FACTS_AT_ONCE = 200
SECONDS_AFTER_FAILURE = 120
# Measured on real chat: the tokens of context and linking, and of replies, for each token of messages.
FURTHER_INPUT = 0.25
OUTPUT = 0.15


def endpoint_of(workspace: Workspace | None) -> Endpoint | None:
    return default_endpoint(workspace) if workspace else configured_endpoint(Workspace())


def clearance(workspace: Workspace | None) -> Exposure | None:
    return endpoint.clearance if (endpoint := endpoint_of(workspace)) else None


def estimate(workspace: Workspace | None, characters: int) -> tuple[int, float]:
    if (endpoint := endpoint_of(workspace)) is None:
        return 0, 0
    tokens = characters / CHARACTERS_PER_TOKEN
    calls = math.ceil(characters / WINDOW_CHARACTERS)
    sent = round(tokens * (1 + FURTHER_INPUT)) + calls * instruction_tokens()
    received = round(tokens * OUTPUT)
    return sent + received, round(float(Session(endpoint).price_of(sent, received)), 2)


def instruction_tokens() -> int:
    return tokens_of(with_schema(CAPTURE, ProposedFacts))


def read(workspace: Workspace, meter: Meter) -> None:
    if (endpoint := default_endpoint(workspace)) is None:
        return
    model = Session(endpoint, background=True)
    try:
        if waiting := awaiting_model(workspace, endpoint.clearance).count():
            with meter("Reading conversations", waiting) as advance:
                read_conversations(model, workspace, advance)
        link_facts(model, workspace, meter)
    except ModelFailed as error:
        raise NotRead(str(error), error.retry_after or SECONDS_AFTER_FAILURE) from None


def window_size_for(model: Session) -> int:
    room = (model.prompt_room - instruction_tokens()) * CHARACTERS_PER_TOKEN
    return max(min(WINDOW_CHARACTERS, room), LONGEST_MESSAGE)


def read_conversations(model: Session, workspace: Workspace, advance: Advance) -> None:
    """The newest first, and planned afresh after each few calls, so that live talk never waits behind old history."""
    waiting = awaiting_model(workspace, model.endpoint.clearance)
    pausing = set[int]()
    failed: dict[int, ModelFailed] = {}
    try:
        while True:
            room = window_size_for(model)
            started = timezone.now()
            windows, later = next_windows(waiting.exclude(pk__in=[*pausing, *failed]), started, room)
            if not windows and not later:
                break
            pausing |= {each.pk for each in later}
            for batch in batched(windows, CALLS_AT_ONCE):
                failed |= read_windows(model, batch, room, advance)
                if stop := next((error for error in failed.values() if isinstance(error, NotAsked)), None):
                    raise stop
                give_way_if_stopping()
                if (
                    window_size_for(model) < room
                    or waiting.filter(at__gt=started, at__lt=timezone.now() - PAUSE).exists()
                ):
                    pausing.clear()
                    break
    finally:
        # Where the endpoint reads other windows, a refusal or a timeout is that window's, and would come again.
        if any(call.outcome == Call.Outcome.ANSWERED for call in model.calls):
            refused = [pk for pk, error in failed.items() if not (error.may_retry or isinstance(error, NotAsked))]
            Message.objects.filter(pk__in=refused).update(awaits_model=False)
    if failed:
        raise next(iter(failed.values()))


def read_windows(model: Session, windows: Sequence[Window], room: int, advance: Advance) -> dict[int, ModelFailed]:
    """Returns, by message, why the model did not read it."""
    shown = [passages_in(window) for window in windows]
    calls = [partial(proposed_for, model, *each) for each in zip(windows, shown, strict=True)]
    failed: dict[int, ModelFailed] = {}
    for window, passages, future in zip(windows, shown, in_parallel(calls), strict=True):
        try:
            if reading_store(window, statements_from(future.result(), passages, window), model.endpoint.label):
                advance(sum(each.awaits_model for each in window.read.values()))
        except (Nonsense, TooLong):
            if window_size_for(model) >= room:  # asking again would get the same, so the local reader has these
                Message.objects.filter(pk__in=window.read).update(awaits_model=False)
                advance(len(window.read))
        except ModelFailed as error:
            failed |= dict.fromkeys(window.read, error)
    return failed


def in_parallel[T](calls: Sequence[Callable[[], T]]) -> Iterator[Future[T]]:
    for batch in batched(calls, CALLS_AT_ONCE):
        yield from [start_in_thread(call) for call in batch]


def link_facts(model: Session, workspace: Workspace, meter: Meter) -> None:
    add_fact_vectors(workspace, meter)
    waiting = awaiting_links(workspace, model.endpoint.clearance).order_by("said_at", "anchor")
    if not (ids := list(waiting.values_list("pk", flat=True))):
        return
    with meter("Linking facts", len(ids)) as advance:
        for batch in batched(ids, FACTS_AT_ONCE):
            rows = Fact.objects.filter(pk__in=batch).select_related("channel", "author").defer("vector", "terms")
            facts = list(rows.order_by("said_at", "anchor"))
            calls = list(calls_for(pairs_for(facts, model.endpoint.clearance), window_size_for(model)))
            relations: dict[Pair, str] = {}
            unjudged: list[Pair] = []
            try:
                futures = in_parallel([partial(relations_of, model, pairs) for pairs in calls])
                for pairs, future in zip(calls, futures, strict=True):
                    try:
                        relations |= future.result()
                    except (Nonsense, TooLong):
                        unjudged += pairs
            finally:
                links_store(workspace, facts, relations, unjudged)
            advance(len(batch))
            give_way_if_stopping()
