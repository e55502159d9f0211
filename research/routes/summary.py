"""The route of a request to be caught up."""

from datetime import date
from itertools import islice

from django.db.models import Q
from django.utils import timezone

from memory.access import Actor
from memory.citations.sources import sources_of
from memory.conversations.pages import readable
from memory.models import Channel
from research.answering.answer import Answer, Claim
from research.answering.ask import end_of
from research.models import Run
from research.questions.summary_request import Kind, Request, request_in
from research.reader.best_answer import obstacle_to_model
from research.reports.report import Report
from research.reports.sections import counted
from research.runs.context import Asking
from research.runs.reply import Reply
from research.summaries.decision_log import DecisionLog
from research.summaries.summary import QUOTED, summarise

MOST_ENTRIES = 60


def request_for(
    actor: Actor, question: str, as_of: date | None = None, conversation: str = "", here: Channel | None = None
) -> Request | None:
    """None for an ordinary question. A conversation that is named `CHANNEL_ID/ts` is the thread where it was asked."""
    channel, _, ts = conversation.partition("/")
    in_thread = readable(actor).filter(Q(ts=ts) | Q(thread_ts=ts), channel__slack_id=channel, document=None)
    here = here and Channel.objects.visible_to(actor).filter(pk=here.pk).first()
    today = as_of or timezone.localdate(timezone=actor.zone)
    return request_in(actor, question, today, here=here, thread=in_thread.order_by("at").first() if ts else None)


def catch_up(asking: Asking, request: Request) -> Reply:
    actor, model, before = asking.actor, asking.model, end_of(asking.as_of, asking.actor)
    asking.run.rung = Run.Rung.SUMMARY
    if request.kind == Kind.LOG and not request.obstacle:
        answer = log_answer(DecisionLog(actor, request.channels, request.topic, request.period, before))
    else:
        if model and (obstacle := obstacle_to_model(asking)):
            model = None
            asking.notices.append(f"{obstacle} {QUOTED}")
        question = " ".join(dict.fromkeys([asking.question, asking.run.question]))
        today = asking.as_of or timezone.localdate(timezone=actor.zone)
        answer = summarise(actor, request, today=today, before=before, model=model, question=question)
    asking.shown += answer.shown
    asking.trace.ended(Run.Rung.SUMMARY.label, f"Wrote {counted(len(answer.details), 'line')}.")
    reply = Reply.of(answer)
    reply.report = Report.of(answer.lead, answer.details) if answer.details else None
    return reply


def log_answer(log: DecisionLog) -> Answer:
    entries = list(islice(log.entries(), MOST_ENTRIES + 1))
    if not entries:
        return Answer("unknown", [Claim(f"I know of no d{log.title[1:]}.")])
    more = f"These are the latest {MOST_ENTRIES}. Name a period, or open the console's Decision log for all of them."
    notices, entries = [more] if entries[MOST_ENTRIES:] else [], entries[:MOST_ENTRIES]
    replaced = [fact for entry in entries for fact in entry.replaced]
    return Answer(
        "answered",
        [Claim(log.title), *map(log.claim, entries)],
        citations=sources_of(entry.view.fact for entry in entries),
        history=sources_of(replaced),
        notices=notices,
        facts=[*(entry.view.fact for entry in entries), *replaced],
        messages=[message for entry in entries for message in entry.messages],
    )
