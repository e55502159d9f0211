"""Make a follow-up question able to stand alone."""

import re
from datetime import timedelta

from django.utils import timezone

from memory.access import Actor
from memory.search.query import MOST_CHARACTERS
from memory.text.terms import query_terms
from research.glossary.lookup import names_in
from research.models import Run
from research.questions.plan import PRONOUN, following_on, subject_of

MOST_OWN_TERMS = 3
LONGEST_PAUSE = timedelta(days=1)
SETTLED = "decided?|said|says?|set|chose|chosen|agreed?|announced?|approved?"
# Every answer names who said it, where and when, so the earlier question answers these too.
ABOUT_THE_SOURCE = re.compile(
    rf"(?:(?:and|but|so|ok|okay)\W+)?(?:who|when|where) (?:(?:was|did|we|they|that|this|it) )*(?:{SETTLED})"
    r"(?: (?:on )?(?:that|this|it|so))?\W*|(?:says who|according to whom?|sources?|whose (?:idea|call) was (?:that|"
    r"it))\W*",
    re.IGNORECASE,
)
# "When did the migration start?" is about the migration.
LAST_VERB = re.compile(r"^(\w+ (?:did|does|will) (?!we\b)(?:\S+ ){2,})\w+\W*$", re.IGNORECASE)
STATE = "fixed|sorted|done|resolved|solved|merged|finished|ready|shipped|released|out"
HOW_IT_STANDS = re.compile(
    rf"(?:(?:and|but|so|ok|okay)\W+)?(?:(?:(?:is|was|has|did|are) (?:that|this|it|they) )?(?:(?:all|been|get|ever) )*"
    rf"(?:{STATE})(?: now| yet| since)?|any (?:updates?|news|progress)(?: on (?:that|this|it)| since)?)\W*",
    re.IGNORECASE,
)


def leans_back(question: str) -> bool:
    terms = query_terms(question)
    is_bare = ABOUT_THE_SOURCE.fullmatch(question) or HOW_IT_STANDS.fullmatch(question) or not terms
    return bool(is_bare or (PRONOUN.search(question) and len(terms) <= MOST_OWN_TERMS)) and not names_in(question)


def standing_alone(actor: Actor, run: Run) -> str:
    """Sets `run.follows`, whose question a language model is shown too, so that erasing that run reaches this one."""
    earlier = Run.objects.visible_to(actor).filter(
        conversation=run.conversation, asked_at__gt=timezone.now() - LONGEST_PAUSE
    )
    if not run.conversation or (last := earlier.order_by("asked_at").last()) is None:
        return run.question
    keeps_subject = ABOUT_THE_SOURCE.fullmatch(run.question)
    while last.follows and (ABOUT_THE_SOURCE.fullmatch(last.question) if keeps_subject else leans_back(last.question)):
        last = last.follows
    run.follows = last
    return whole_question(run)


def whole_question(run: Run) -> str:
    if run.follows is None or not leans_back(run.question):
        return run.question
    if ABOUT_THE_SOURCE.fullmatch(run.question):
        return whole_question(run.follows)
    if HOW_IT_STANDS.fullmatch(run.question):
        matter = subject_of(LAST_VERB.sub(r"\1", run.follows.question))
        return f"What is the status of {matter}?"[:MOST_CHARACTERS]
    return f"{following_on(run.question.strip(' ?'), run.follows.question)}?"[:MOST_CHARACTERS]
