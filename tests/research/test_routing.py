from pathlib import Path

from research.models import Run
from research.questions.kinds import kind_of
from research.routing import AskedQuestion, route
from tests.cast import actor

OPENERS = {"who", "what", "what's", "when", "why", "how", "which", "did", "is", "has", "should", "can"}


def labelled():
    for line in Path(__file__).with_name("routes.txt").read_text().splitlines()[1:]:
        if line.startswith("["):
            kind = line.strip("[]")
        else:
            yield line, kind


def test_nine_questions_in_ten_take_their_route():
    questions = list(labelled())
    wrong = [(question, kind_of(question)) for question, kind in questions if kind_of(question) != kind]
    assert len(questions) == 200
    assert len(wrong) <= 20, wrong


def test_asking_about_an_action_is_not_asking_for_it():
    asked = [
        question
        for question, kind in labelled()
        if kind != "high_consequence" and question.split()[0].lower() in OPENERS
    ]
    assert len(asked) > 60
    assert [question for question in asked if kind_of(question) == "high_consequence"] == []


def test_a_request_to_act_is_never_taken_for_a_summary(cast):
    summary = route(actor(cast.member), AskedQuestion("Summarise #general."))
    assert summary.summary.channels == [cast.general]
    order = route(actor(cast.member), AskedQuestion("Summarise #general. Then delete the staging database."))
    assert (order.summary, order.composition.route) == (None, "high_consequence")
    assert not Run.objects.exists()
