"""Questions for a newcomer, from what they may read. Each has been tried, so that a first question gets an answer."""

import hashlib
from itertools import chain, islice, zip_longest

from django.core.cache import cache
from django.db.models import Exists, OuterRef

from memory.access import Actor
from memory.facts.selectors import fact_list
from memory.models import Fact, Message
from research.answering.ask import ask

SUGGESTED = 3
TRIED = 16
FACTS_WEIGHED = 200
LONGEST_SUBJECT_WORDS = 4
SECONDS_REMEMBERED = 900
# One short sentence that opens with a question word, and points at nothing outside itself.
STANDS_ALONE = (
    r"^(what|when|where|who|which|how) (?!.*\m(it|this|that|these|those|you|your|i|my)\M)[^.?!\n@:]{15,90}\?$"
)


def suggested_questions(actor: Actor, *, tries: int) -> tuple[list[str], bool]:
    """Those found so far, and whether more may follow. A try takes about a second, so a page asks again and again."""
    found: list[str] = []
    candidates = filter(None, chain.from_iterable(zip_longest(about_facts(actor), asked_before(actor))))
    for question in islice(candidates, TRIED):
        key = hashlib.sha256(f"suggestion:{actor.require_person().pk}:{question}".encode()).hexdigest()
        if (is_answered := cache.get(key)) is None:
            if tries <= 0:
                return found, True
            tries -= 1
            is_answered = ask(actor=actor, question=question).status == "answered"  # no language model, so no cost
            cache.set(key, is_answered, SECONDS_REMEMBERED)
        if is_answered:
            found.append(question)
        if len(found) == SUGGESTED:
            break
    return found, False


def about_facts(actor: Actor) -> list[str]:
    """First the subjects that have changed, and then decisions, owners and deadlines."""
    plain = Fact.objects.exclude(subject="").exclude(value="").exclude(kind=Fact.Kind.COMMITMENT)
    views = islice(fact_list(actor=actor, among=plain, statuses=("current", "faded")), FACTS_WEIGHED)
    ranked = sorted(
        views,
        key=lambda view: (bool(view.replaces), view.fact.kind != Fact.Kind.FACT, view.fact.confidence),
        reverse=True,
    )
    subjects = {view.fact.subject.casefold(): view.fact.subject for view in ranked}.values()
    return [f"What did we decide about {each}?" for each in subjects if len(each.split()) <= LONGEST_SUBJECT_WORDS]


def asked_before(actor: Actor) -> list[str]:
    """What people asked, and got a reply to."""
    messages = Message.objects.visible_to(actor)
    replies = messages.filter(channel=OuterRef("channel"), thread_ts=OuterRef("ts"))
    questions = messages.filter(Exists(replies), text__iregex=STANDS_ALONE).order_by("-at")
    return list(dict.fromkeys(questions.values_list("text", flat=True)[:TRIED]))
