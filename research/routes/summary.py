"""The route of a request for a summary, a list of open items or the decision log."""

from itertools import islice

from memory.citations.sources import sources_of
from memory.text.numbers import count_with_noun
from research.answering.answer import Answer, Claim
from research.answering.ask import end_of
from research.models import Run
from research.questions.summary_request import SummaryKind, SummaryRequest
from research.reader.best_answer import obstacle_to_model
from research.reports.report import Report
from research.runs.context import RunContext
from research.runs.reply import Reply
from research.summaries.decision_log import DecisionLog
from research.summaries.summary import QUOTED, summarise

MAX_ENTRIES = 60


def answer_with_summary(context: RunContext, request: SummaryRequest) -> Reply:
    actor = context.actor
    model = context.model
    before = end_of(context.as_of, context.actor)
    context.run.rung = Run.Stage.SUMMARY
    if request.kind == SummaryKind.LOG and not request.obstacle:
        answer = log_answer(DecisionLog(actor, request.channels, request.topic, request.period, before))
    else:
        if model and (obstacle := obstacle_to_model(context)):
            model = None
            context.notices.append(f"{obstacle} {QUOTED}")
        question = " ".join(dict.fromkeys([context.question, context.run.question]))
        answer = summarise(actor, request, today=context.today, before=before, model=model, question=question)
    context.shown += answer.shown
    context.trace.ended(Run.Stage.SUMMARY.label, f"Wrote {count_with_noun(len(answer.details), 'line')}.")
    reply = Reply.of(answer)
    reply.report = Report.of(answer.lead, answer.details) if answer.details else None
    return reply


def log_answer(log: DecisionLog) -> Answer:
    entries = list(islice(log.entries(), MAX_ENTRIES + 1))
    if not entries:
        return Answer("unknown", [Claim(f"I know of no d{log.title[1:]}.")])
    more = f"These are the latest {MAX_ENTRIES}. Name a period, or open the console's Decision log for all of them."
    notices = [more] if len(entries) > MAX_ENTRIES else []
    entries = entries[:MAX_ENTRIES]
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
