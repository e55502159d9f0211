"""An office with twelve plain facts, and a suite that asks for each."""

import re
from datetime import timedelta

from django.db.models import F

from harness.models import Evaluation
from harness.suites.cases import CaseInput, case_add, suite_save
from harness.suites.evaluations import history_of
from harness.tasks import run_suites_and_watch_scores
from memory.work.jobs import run_due_jobs
from tests.cast import actor

FACTS = [
    ("The Pro plan is $49 a month.", "How much is the Pro plan?", "$49"),
    ("The free trial lasts 21 days.", "How long does the free trial last?", "21 days"),
    ("The API rate limit is 600 requests a minute.", "What is the API rate limit?", "600"),
    ("The nonprofit discount is 35%.", "What is the nonprofit discount?", "35%"),
    ("The laptop budget is $1,800 per person.", "What is the laptop budget?", "$1,800"),
    ("Log retention is 90 days.", "How long is log retention?", "90 days"),
    ("The referral bonus is $750.", "How much is the referral bonus?", "$750"),
    ("The uptime target is 99.5%.", "What is the uptime target?", "99.5%"),
    ("Parental leave is 16 weeks.", "How long is parental leave?", "16 weeks"),
    ("The upload size limit is 250 MB.", "What is the upload size limit?", "250"),
    ("The session timeout is 45 minutes.", "How long is the session timeout?", "45 minutes"),
    ("The sales commission is 8%.", "What is the sales commission?", "8%"),
]


def office_suite(cast):
    operator = actor(cast.operator)
    suite = suite_save(actor=operator, name="office")
    for day, (text, question, value) in enumerate(FACTS, 1):
        message = cast.post(cast.general, cast.member, text, f"2026-03-{day:02} 10:00")
        case_add(actor=operator, suite_id=suite.pk, given=CaseInput(question, [value], [message.ref]))
    return suite


def next_day(suite):
    """Beat's tick a day after the last evaluation, and all the work that follows from it."""
    Evaluation.objects.update(started_at=F("started_at") - timedelta(days=1))
    run_suites_and_watch_scores()
    run_due_jobs()
    return history_of(suite).first()


def restating(cue, is_careless):
    """An agent's position. When careless, it restates a fact that was not asked for."""
    right = next(text for text, question, _ in FACTS if f"Question: {question}" in cue.text)
    shown = [text for text, _, _ in FACTS if re.search(rf"^\[\d+\] .*{re.escape(text)}", cue.text, re.MULTILINE)]
    wrong = next(text for text in reversed(shown) if text != right)
    return cue.position("neither", "", wrong if is_careless else right)
