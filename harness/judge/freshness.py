"""Was the value the current one when the question was asked?"""

from harness.judge.inputs import Check, JudgedAnswer, Match
from memory.capture.link_model import link_odds
from memory.facts.selectors import fact_views
from memory.neural.feature_model import sigmoid
from memory.text.values import comparable, same_value
from memory.timeline.chain import Status
from research.questions.intent import Wants

NAME = "current"
# The stored timeline is itself a reading, so going against it is a fault but not a certain one.
AGAINST_THE_TIMELINE = 0.3


def check_freshness(judged: JudgedAnswer) -> Check:
    main_statement = judged.main_statement
    if main_statement is None or judged.intent.wants != Wants.VALUE:
        return Check(NAME, 1, "It gives no stored value as the current one.")
    checks = [against_timeline(judged, main_statement), against_later_statements(judged, main_statement)]
    return min(checks, key=lambda check: check.confidence)


def against_timeline(judged: JudgedAnswer, main_statement: Match) -> Check:
    view = fact_views(actor=judged.actor, fact_ids=[main_statement.fact.pk], before=judged.before).get(
        main_statement.fact.pk
    )
    standing = [step.first.value_key for step in view.chain.standing] if view else []
    if view and view.step.successor and not any(same_value(main_statement.fact.value_key, each) for each in standing):
        return Check(NAME, AGAINST_THE_TIMELINE, "The stored timeline had already replaced that value.")
    if view and view.step.status == Status.DISPUTED and judged.answer["status"] != "disputed":
        return Check(NAME, AGAINST_THE_TIMELINE, "That value was disputed, and the answer does not say so.")
    return Check(NAME, 1, "Nothing had replaced its value.")


def against_later_statements(judged: JudgedAnswer, main_statement: Match) -> Check:
    """A change that was never linked to the old value is in no timeline."""
    fact = main_statement.fact
    later = [
        rival
        for rival in judged.rivals
        if rival.fact.said_at > fact.said_at
        and comparable(fact.value_type, rival.fact.value_type)
        and not same_value(fact.value_key, rival.fact.value_key)
    ]
    links = link_odds([(fact, rival.fact) for rival in later])
    doubt = max((sigmoid((link + each.log_odds) / 2 - 1) for each, link in zip(later, links, strict=True)), default=0)
    if doubt > 0.5:
        return Check(NAME, 1 - doubt, "A later statement on the subject gives another value.")
    return Check(NAME, 1 - doubt, "Nothing had replaced its value.")
