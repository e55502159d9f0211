"""The simple route. Where the thread or the conversation so far holds the answer, Lore gathers no more than that."""

from django.db.models import Q, QuerySet

from memory.models import Fact, Message
from memory.search.query import FILTER
from memory.text.terms import query_terms
from research.answering.ask import end_of
from research.answering.evidence import EvidenceBuilder, searched
from research.models import Run
from research.reader.best_answer import best_answer
from research.runs.context import Asking
from research.runs.live_search import fresh_results
from research.runs.reply import Reply

MESSAGES_AT_HAND = 12
RUNS_RECALLED = 5
AT_HAND_WEIGHT = 0.6
LEAST_SHARE_OF_TERMS = 0.6
SUMMARIES = {
    Run.Rung.CONTEXT: "Read this thread. Nothing said since bears on it.",
    Run.Rung.HISTORY: "Read the sources given earlier in this conversation. Nothing said since bears on them.",
    Run.Rung.RETRIEVAL: "Searched stored history.",
}


def climb(asking: Asking) -> Reply:
    actor, question, asked_in = asking.actor, asking.question, asking.run.asked_in
    near = at_hand(asking)
    if rung := next((rung for rung, messages in near.items() if suffices(asking, messages)), None):
        builder = EvidenceBuilder(actor, question, asked_in=asked_in)
        builder.add({each.pk: 0 for each in near[rung]})
        reached(asking, rung)
        if (answer := best_answer(asking, builder)).status != "unknown":
            return Reply.of(answer)
    builder = with_conversation(searched(actor, question, end_of(asking.as_of, actor), asked_in), near)
    live = [] if asking.as_of else fresh_results(actor, asking.live, question)
    reached(asking, Run.Rung.RETRIEVAL)
    reply = Reply.of(best_answer(asking, builder))
    reply.live = live
    return reply


def reached(asking: Asking, rung: Run.Rung) -> None:
    asking.run.rung = rung
    asking.trace.ended(rung.label, SUMMARIES[rung])


def with_conversation(builder: EvidenceBuilder, near: dict[Run.Rung, list[Message]]) -> EvidenceBuilder:
    """A follow-up may name nothing that a search could find."""
    for messages in near.values():
        builder.add({each.pk: 0 for each in messages}, AT_HAND_WEIGHT, whole=1)
    return builder


def at_hand(asking: Asking) -> dict[Run.Rung, list[Message]]:
    """The latest messages of the thread in which the question was asked, and the sources of earlier answers."""
    if not (conversation := asking.run.conversation) or FILTER.search(asking.question):
        return {}
    channel, _, thread = conversation.partition("/")
    earlier = Run.objects.visible_to(asking.actor).filter(conversation=conversation).order_by("-asked_at")
    sources = earlier.values_list("answer__citations", flat=True)[:RUNS_RECALLED]
    refs = [each["message"].split("/") for citations in sources for each in citations or [] if "message" in each]
    conditions = {
        Run.Rung.CONTEXT: Q(Q(ts=thread) | Q(thread_ts=thread), channel__slack_id=channel) if thread else Q(),
        Run.Rung.HISTORY: Q(*(Q(channel__slack_id=channel, ts=ts) for channel, ts in refs), _connector=Q.OR),
    }
    messages = others_messages(asking).order_by("-at")
    return {rung: list(messages.filter(each)[:MESSAGES_AT_HAND]) for rung, each in conditions.items() if each}


def others_messages(asking: Asking) -> QuerySet[Message]:
    messages = Message.objects.visible_to(asking.actor).exclude(ts=asking.run.asked_in.partition("/")[2])
    return messages.filter(at__lt=before) if (before := end_of(asking.as_of, asking.actor)) else messages


def suffices(asking: Asking, messages: list[Message]) -> bool:
    """Whether these hold most of the question's words, and there is no sign of a change elsewhere."""
    terms = set(query_terms(asking.question))
    bearing = [each for each in messages if terms & set(each.terms)]
    held = terms & {term for each in bearing for term in each.terms}
    if asking.as_of or not bearing or len(held) < LEAST_SHARE_OF_TERMS * len(terms):
        return False
    since, own = min(each.at for each in bearing), [each.pk for each in messages]
    related = Q(terms__overlap=list(terms)) | Q(thread_ts__in=[each.thread_ts or each.ts for each in bearing])
    later = others_messages(asking).filter(bot_name="", at__gte=since).exclude(pk__in=own)
    facts = Fact.objects.visible_to(asking.actor).filter(said_at__gte=since).exclude(message__in=own)
    return not (
        later.filter(related | Q(unread__gt=0)).exists()
        or facts.filter(Q(is_linked=False) | Q(terms__overlap=list(terms))).exists()
    )
