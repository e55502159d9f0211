"""REST routes for asking, and for the runs that it leaves."""

import asyncio
import threading
from collections.abc import AsyncIterator
from datetime import datetime
from itertools import groupby
from typing import Any, Literal
from uuid import UUID

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Query, Router, Status
from pydantic import BaseModel, ConfigDict, Field

from memory.access import Actor
from memory.api.conversations import ConversationOut, MessageOut
from memory.api.facts import Amendment
from memory.api.schemas import FactOut, Source, source_line
from memory.auth.callers import Capability
from memory.conversations.transcript import Passage
from memory.rest.actors import caller_of, reader, writer
from memory.rest.fields import Body, Day
from memory.rest.pagination import Page, Paging
from memory.rest.streams import KEEP_ALIVE, STREAM, event, event_stream
from memory.rest.threads import in_thread
from memory.search.query import checked_text
from memory.work.question_queue import require_room
from research.answering.evidence import Evidence
from research.answering.passages import passages_in
from research.models import Run
from research.respond import respond
from research.runs.corrections import run_correct, run_get
from research.runs.ratings import run_rate
from research.runs.trace import Listener, Phase, Stopped

router = Router(tags=["Ask"])
KEEP_ALIVE_SECONDS = 15


class Question(Body):
    question: str
    as_of: Day | None = Field(None, description="Answer as things stood at the end of this day")
    deep: bool = Field(False, description="Research it, which takes longer")
    conversation: str = Field(default="", description="Questions that share this name follow on from each other")


class Step(BaseModel):
    name: str
    summary: str
    details: list[str]
    ms: float


class ClaimOut(BaseModel):
    text: str
    sources: list[dict[str, str | None]] = Field(description="Each has a `permalink`, and a `quote` or null")


class AnswerOut(BaseModel):
    model_config = ConfigDict(extra="allow")

    status: Literal["answered", "disputed", "unknown"]
    headline: str
    text: str
    citations: list[Source]
    history: list[Source] = Field(description="The statements that it replaced")
    nearest: list[Source] = Field(description="With `unknown`: the closest things that were found")
    claims: list[ClaimOut] = Field(description="The point first, then the details, each with its sources")
    evidence: list[ConversationOut] = Field(description="The conversations that were read for it, in time order")
    notices: list[str]
    fact_id: UUID | None
    run_id: UUID | None
    route: str
    steps: list[Step]
    approval: dict[str, str] | None = Field(description="The `id` and `url` of what now waits for a person")

    def __str__(self) -> str:
        lines = [self.text, *self.notices]
        for title, sources in (("Sources:", self.citations), ("Replaced:", self.history), ("Nearest:", self.nearest)):
            lines += [title, *map(source_line, sources)] if sources else []
        lines += [f"(id:{self.fact_id})"] if self.fact_id else []
        lines += (
            [f"Status: {self.status}. The evidence follows, with gaps.", *map(str, self.evidence)]
            if self.evidence
            else []
        )
        return "\n".join(lines)


class RunOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    question: str
    asked_at: datetime
    door: str
    route: str
    outcome: str
    ms: float
    model: str
    tokens: int
    cost: float


class RunInFull(RunOut):
    steps: list[Step]
    answer: dict[str, Any]


def answer(actor: Actor, question: Question, listener: Listener | None = None, may_write: bool = False) -> AnswerOut:
    reply = respond(actor=actor, **dict(question), listener=listener, may_write=may_write)
    return AnswerOut(**reply.as_json(), evidence=conversations_in(reply.evidence) if reply.evidence else [])


def conversations_in(evidence: Evidence) -> list[ConversationOut]:
    """Not masked, as for a model that Lore calls: the caller could read all of it anyway."""

    def shown(passage: Passage) -> MessageOut:
        text = evidence.excerpts[passage.message.pk] if passage.message else passage.text
        return MessageOut.of(passage.source, text, passage.all_notes)

    talks = [list(talk) for _, talk in groupby(passages_in(evidence), key=lambda each: each.conversation)]
    return [ConversationOut(channel=talk[0].source["channel"], messages=list(map(shown, talk))) for talk in talks]


def holds_write(request: HttpRequest) -> bool:
    return Capability.WRITE in caller_of(request).capabilities


@router.post("/ask", response=AnswerOut)
def ask(request: HttpRequest, body: Question) -> AnswerOut:
    """The cited current answer, the same as in Slack. With the `write` scope, a request to act opens an approval."""
    return answer(reader(request), body, may_write=holds_write(request))


@router.post("/ask/stream", openapi_extra=STREAM)
def ask_with_trace(request: HttpRequest, body: Question) -> StreamingHttpResponse:
    """A `step` event as each phase of the run ends, then `answer` or `error`. Hanging up stops the run."""
    actor = reader(request)
    checked_text(body.question)
    require_room()  # while the refusal can still be an HTTP status
    return event_stream(traced(actor, body, holds_write(request)))


async def traced(actor: Actor, question: Question, may_write: bool) -> AsyncIterator[str]:
    loop, hung_up = asyncio.get_running_loop(), threading.Event()
    phases: asyncio.Queue[Phase | None] = asyncio.Queue()

    def listen(phase: Phase) -> None:
        if hung_up.is_set():
            raise Stopped
        loop.call_soon_threadsafe(phases.put_nowait, phase)

    run = asyncio.ensure_future(in_thread(lambda: answer(actor, question, listen, may_write)))
    run.add_done_callback(lambda _: phases.put_nowait(None))
    try:
        while True:
            try:
                if (phase := await asyncio.wait_for(phases.get(), KEEP_ALIVE_SECONDS)) is None:
                    break
                yield event("step", phase.as_json())
            except TimeoutError:
                yield KEEP_ALIVE
        yield event("answer", run.result().model_dump(mode="json"))
    finally:
        hung_up.set()
        run.cancel()


@router.get("/runs", response=Page[RunOut])
def list_runs(request: HttpRequest, paging: Query[Paging]) -> Page[RunOut]:
    """Your own questions, and those asked in channels that you may see. Latest first."""
    runs = Run.objects.visible_to(reader(request)).defer("steps", "answer").order_by("-asked_at", "pk")
    return paging.page(runs, RunOut.model_validate)


@router.get("/runs/{id}", response=RunInFull)
def get_run(request: HttpRequest, id: UUID) -> RunInFull:
    """A finished run, with its trace and its answer."""
    return RunInFull.model_validate(run_get(actor=reader(request), run_id=id))


class Correction(Amendment):
    citation: int | None = Field(None, ge=0, description="Which of the answer's citations is wrong. The first is 0")


@router.post("/runs/{id}/correct", response={201: FactOut})
def correct_answer(request: HttpRequest, id: UUID, body: Correction) -> Status[FactOut]:
    """Say what is right, whatever the answer rests on. Where you may not correct its source, this opens a dispute."""
    return Status(201, FactOut.of(run_correct(actor=writer(request), run_id=id, **dict(body))))


class Rating(Body):
    helpful: bool


@router.put("/runs/{id}/rating", response={204: None})
def rate_run(request: HttpRequest, id: UUID, body: Rating) -> Status[None]:
    """Say whether its answer helped. That outranks the judge's score."""
    run_rate(actor=writer(request), run_id=id, is_helpful=body.helpful)
    return Status(204, None)
