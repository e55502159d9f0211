"""Any answer can be corrected from where it is shown, and the correction is what comes next."""

import pytest

from memory.errors import NotFound
from memory.facts.selectors import conflict_list, fact_list
from memory.models import Fact, Message
from research.respond import respond
from research.runs.corrections import run_correct
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser
from tests.helpers import tables_holding
from tests.playing import answers
from tests.scripted import ScriptedModel

QUESTION = "Which queue does the Kestrel importer use?"
NOTES = "The Pro plan is $29 a month. We also spent a long while on queues. "
NOTES += "Long story short, the Kestrel importer queue ended up being sqs."
SQS = ("It uses SQS.", "the Kestrel importer queue ended up being sqs")


@pytest.fixture
def model(settings):
    with ScriptedModel(settings) as scripted:
        yield scripted


@pytest.fixture
def notes(cast, model):
    """A message with a stored fact about something else."""
    message = cast.say(cast.general, cast.member, NOTES)
    message.facts.exclude(value__startswith="$29").delete()
    message.facts.update(text="The Pro plan is $29 a month.")
    model.configure(model_provider="openai_compat", model_reads_private=True)
    return message


def ask(person, model):
    model.will(answers(SQS), answers(SQS))
    return respond(actor=actor(person), question=QUESTION)


def standing(cast):
    return sorted(view.fact.value for view in fact_list(actor=actor(cast.member)))


def test_an_answer_from_a_passage_is_corrected_and_other_facts_of_its_message_stand(cast, model, notes):
    first = ask(cast.member, model)
    assert (first.headline, first.fact_id) == (SQS[0], None)
    views = [run_correct(actor=actor(cast.member), run_id=first.run_id, value="Kafka", reason="We moved") for _ in "12"]
    assert views[0].fact == views[1].fact
    assert standing(cast) == ["$29 a month", "Kafka"]
    assert ask(cast.colleague, model).headline.startswith("Kafka")  # although the model says SQS again
    Message.objects.update(unread=1)
    cast.settle()
    assert views[0].fact.amends == Fact.objects.get(amendments__isnull=False)
    cast.delete(notes)
    assert tables_holding("sqs") == []


def test_someone_else_opens_a_dispute_in_the_console(cast, model, notes):
    client = browser(cast.colleague)
    model.will(answers(SQS))
    page = client.post("/console/ask/", {"question": QUESTION}, follow=True)
    path = f"/console/runs/{page.context['run'].pk}/correct/"
    assert f'href="{path}"' in page.text
    assert "Dispute</button>" in client.get(path).text
    assert "Disputed, with “Kafka”. A conflict" in client.post(path, {"value": "Kafka"}, follow=True).text
    assert len(conflict_list(actor=actor(cast.member))) == 1
    with pytest.raises(NotFound):
        run_correct(actor=actor(cast.chief), run_id=page.context["run"].pk, value="Kafka", reason="")


def test_an_answer_about_the_past_corrects_what_stands_over_rest(cast):
    cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    cast.say(cast.pricing, cast.member, "We changed the Pro plan to $49 a month.", "2026-03-24 10:00")
    rest = Rest(cast.member)
    run = rest.ok("POST /ask", {"question": "How much is the Pro plan?", "as_of": "2026-03-10"})["run_id"]
    assert rest(f"POST /runs/{run}/correct", {"value": "$39", "reason": "A slip", "citation": 7}).status_code == 400
    assert rest.ok(f"POST /runs/{run}/correct", {"value": "$39", "reason": "A slip"})["was"] == ["$49 a month"]
    assert rest.ok("POST /ask", {"question": "How much is the Pro plan?"})["headline"].startswith("$39")


def test_where_an_answer_rests_on_nothing_the_words_are_remembered_for_the_questions_audience(cast):
    run_id = respond(actor=actor(cast.member), question=QUESTION).run_id
    view = run_correct(actor=actor(cast.member), run_id=run_id, value="The Kestrel importer uses Kafka", reason="")
    assert (view.fact.origin, view.fact.private_to) == ("remembered", cast.member)


def test_a_correction_holds_for_a_question_in_another_script(cast):
    cast.say(cast.general, cast.member, "新しい倉庫の開始日は6月19日です")
    asked = {"actor": actor(cast.member), "question": "新しい倉庫の開始日"}
    first = respond(**asked)
    assert "6月19日" in first.headline
    run_correct(actor=asked["actor"], run_id=first.run_id, value="7月1日", reason="延期")
    assert respond(**asked).headline.startswith("7月1日")
