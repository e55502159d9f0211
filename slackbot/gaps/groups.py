"""Gaps that ask the same thing, put together so that one answer fills them all."""

import re
from collections import defaultdict
from collections.abc import Collection

from django.db import transaction

from memory.access import Actor
from memory.audit import audit_each
from memory.errors import NotFound
from memory.models import Fact, Role
from memory.text.terms import query_terms
from slackbot.gaps.services import gap_answer, gap_fill, gap_list
from slackbot.models import Gap

LATEST_GAPS = 500
WORDS_OF_ASKING = "hi hey anyone anybody someone somebody know remember remind tell please thanks again"
QUESTION_WORD = re.compile(r"\b(?:who|when|where|why|how(?: much| many| long| often)?|not)\b")


def open_gaps(actor: Actor) -> list[Gap]:
    """Those asked in a channel. A question put in private is its asker's alone."""
    return list(gap_list(actor=actor).exclude(channel=None)[:LATEST_GAPS])


def gap_groups(actor: Actor) -> list[list[Gap]]:
    """The most asked first. An answer takes its question's audience, so a private channel's gaps stay apart."""
    groups = defaultdict(list)
    for gap in open_gaps(actor):
        audience = gap.channel_id if gap.channel and gap.channel.is_private else None
        groups[audience, meaning_of(gap.text)].append(gap)
    return sorted(groups.values(), key=len, reverse=True)


def meaning_of(question: str) -> frozenset[str]:
    """One word, such as "iOS" for "Android" or "where" for "when", makes another question."""
    terms = set(query_terms(question)) - set(query_terms(WORDS_OF_ASKING))
    return frozenset(terms | set(QUESTION_WORD.findall(question.casefold())) if terms else [question])


@transaction.atomic
def gaps_answer(*, actor: Actor, gap_ids: Collection[int], text: str) -> None:
    """The answer is kept once for each audience that could not read it otherwise, and every asker is told."""
    if not (gaps := list(gap_list(actor=actor).filter(pk__in=gap_ids).exclude(channel=None))):
        raise NotFound("That question is gone, or has been answered.")
    for gap in gaps:
        listeners = Actor(actor.workspace, None, actor.door, audience=gap.channel)
        given = Gap.objects.filter(pk__in=[each.pk for each in gaps]).values("answer")
        if fact := Fact.objects.visible_to(listeners).filter(pk__in=given).first():
            gap_fill(actor=actor, gap=gap, fact=fact)
        else:
            gap_answer(actor=actor, gap_id=gap.pk, text=text)


@transaction.atomic
def gaps_dismiss(*, actor: Actor, gap_ids: Collection[int]) -> None:
    actor.require_role(Role.REVIEWER)
    gaps = gap_list(actor=actor).filter(pk__in=gap_ids).exclude(channel=None)
    audit_each(actor=actor, event="gap.dismissed", targets=gaps)
    gaps.delete()
