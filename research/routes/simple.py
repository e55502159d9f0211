"""The simple route. It tries the thread, then the sources of earlier answers, and only then searches all history."""

from django.db.models import Q, QuerySet

from memory.access import any_of
from memory.models import Fact, Message
from memory.search.query import FILTER
from memory.text.terms import query_terms
from research.answering.ask import end_of
from research.answering.evidence import EvidenceBuilder, searched
from research.models import Run
from research.reader.best_answer import best_answer
from research.runs.context import RunContext
from research.runs.live_search import fresh_results
from research.runs.reply import Reply

MAX_NEARBY_MESSAGES = 12
RUNS_RECALLED = 5
NEARBY_WEIGHT = 0.6
MIN_SHARE_OF_TERMS = 0.6
SUMMARIES = {
    Run.Stage.CONTEXT: "Read this thread. Nothing said since bears on it.",
    Run.Stage.HISTORY: "Read the sources given earlier in this conversation. Nothing said since bears on them.",
    Run.Stage.RETRIEVAL: "Searched stored history.",
}


def answer_simply(context: RunContext) -> Reply:
    actor = context.actor
    question = context.question
    asked_in = context.run.asked_in
    nearby = nearby_messages(context)
    stage = next((stage for stage, messages in nearby.items() if is_enough(context, messages)), None)
    if stage:
        builder = EvidenceBuilder(actor, question, asked_in=asked_in)
        builder.add({each.pk: 0 for each in nearby[stage]})
        note_stage(context, stage)
        if (answer := best_answer(context, builder)).status != "unknown":
            return Reply.of(answer)
    builder = with_conversation(searched(actor, question, end_of(context.as_of, actor), asked_in), nearby)
    live = [] if context.as_of else fresh_results(actor, context.live, question)
    note_stage(context, Run.Stage.RETRIEVAL)
    reply = Reply.of(best_answer(context, builder))
    reply.live = live
    return reply


def note_stage(context: RunContext, stage: Run.Stage) -> None:
    context.run.rung = stage
    context.trace.ended(stage.label, SUMMARIES[stage])


def with_conversation(builder: EvidenceBuilder, nearby: dict[Run.Stage, list[Message]]) -> EvidenceBuilder:
    """Add the nearby messages to the evidence, since a follow-up may name nothing that a search could find."""
    for messages in nearby.values():
        builder.add({each.pk: 0 for each in messages}, NEARBY_WEIGHT, whole=1)
    return builder


def nearby_messages(context: RunContext) -> dict[Run.Stage, list[Message]]:
    """The latest messages of the thread in which the question was asked, and the sources of earlier answers."""
    if not (conversation := context.run.conversation) or FILTER.search(context.question):
        return {}
    channel, _, thread = conversation.partition("/")
    earlier = Run.objects.visible_to(context.actor).filter(conversation=conversation).order_by("-asked_at")
    sources = earlier.values_list("answer__citations", flat=True)[:RUNS_RECALLED]
    refs = [each["message"].split("/") for citations in sources for each in citations or [] if "message" in each]
    conditions = {
        Run.Stage.CONTEXT: Q(Q(ts=thread) | Q(thread_ts=thread), channel__slack_id=channel) if thread else Q(),
        Run.Stage.HISTORY: any_of(Q(channel__slack_id=channel, ts=ts) for channel, ts in refs) if refs else Q(),
    }
    messages = other_messages(context).order_by("-at")
    return {stage: list(messages.filter(each)[:MAX_NEARBY_MESSAGES]) for stage, each in conditions.items() if each}


def other_messages(context: RunContext) -> QuerySet[Message]:
    """The messages that the asker may see, apart from the question itself."""
    messages = Message.objects.visible_to(context.actor).exclude(ts=context.run.asked_in.partition("/")[2])
    return messages.filter(at__lt=before) if (before := end_of(context.as_of, context.actor)) else messages


def is_enough(context: RunContext, messages: list[Message]) -> bool:
    """Whether these messages hold most of the question's words, and nothing said since may change the answer."""
    terms = set(query_terms(context.question))
    matching = [each for each in messages if terms & set(each.terms)]
    matched_terms = terms & {term for each in matching for term in each.terms}
    if context.as_of or not matching or len(matched_terms) < MIN_SHARE_OF_TERMS * len(terms):
        return False
    since = min(each.at for each in matching)
    own = [each.pk for each in messages]
    related = Q(terms__overlap=list(terms)) | Q(thread_ts__in=[each.thread_ts or each.ts for each in matching])
    later = other_messages(context).filter(bot_name="", at__gte=since).exclude(pk__in=own)
    facts = Fact.objects.visible_to(context.actor).filter(said_at__gte=since).exclude(message__in=own)
    return not (
        later.filter(related | Q(unread__gt=0)).exists()
        or facts.filter(Q(is_linked=False) | Q(terms__overlap=list(terms))).exists()
    )
