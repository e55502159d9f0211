import pytest

from memory.access import Actor, Door
from memory.facts.lifecycle import fact_erase, fact_forget
from memory.facts.remember import fact_remember
from research.models import Run
from research.respond import answer_routed, respond
from research.routing import AskedQuestion, route
from research.runs.trace import Stopped
from tests.cast import actor
from tests.helpers import tables_holding

PRICE = "How much is the Pro plan?"


def readers(cast):
    return {person for person in [*cast.staff, cast.guest, cast.stranger] if Run.objects.visible_to(actor(person))}


def test_a_question_is_recorded_with_its_evidence(cast):
    message = cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    reply = respond(actor=actor(cast.member), question=PRICE)
    run = Run.objects.get(pk=reply.run_id)
    assert (run.route, run.outcome, run.question) == ("simple", "answered", PRICE)
    assert "$29" in run.answer["headline"]
    assert list(run.messages.all()) == [message]
    assert run.steps


def test_a_question_asked_in_private_is_its_askers_alone(cast):
    respond(actor=actor(cast.member), question=PRICE)
    assert readers(cast) == {cast.member}


def test_a_question_asked_in_a_channel_has_that_channels_audience(cast):
    respond(actor=actor(cast.insider, Door.SLACK).speaking_in(cast.exec), question=PRICE)
    assert readers(cast) == {cast.insider, cast.chief}


def test_a_question_from_the_hosts_shell_is_for_operators(cast):
    respond(actor=Actor(cast.workspace, None, Door.CLI), question=PRICE)
    assert readers(cast) == {cast.operator, cast.superuser}


def test_leaving_a_channel_hides_the_runs_that_drew_on_it(cast):
    cast.say(cast.exec, cast.chief, "The Pro plan is $29 a month.")
    respond(actor=actor(cast.insider), question=PRICE)
    assert readers(cast) == {cast.insider}
    cast.exec.members.remove(cast.insider)
    assert readers(cast) == set()


def test_forgetting_hides_a_run_and_erasing_removes_it(cast):
    me = actor(cast.member)
    fact = fact_remember(actor=me, text="The project codename is Heron.").fact
    assert "Heron" in respond(actor=me, question="What is the project codename?").text
    fact_forget(actor=me, fact_id=fact.pk)
    assert readers(cast) == set()
    fact_erase(actor=me, fact_id=fact.pk)
    assert tables_holding("Heron") == []


def test_deleting_a_source_or_the_question_removes_the_run(cast):
    source = cast.say(cast.general, cast.member, "The project codename is Heron.")
    asking = cast.post(cast.general, cast.member, "Who feeds the axolotl?")
    respond(actor=actor(cast.member), question="What is the project codename?")
    cast.delete(source)
    answer_routed(route(actor(cast.member), AskedQuestion(asking.text, asked_in=asking.ref)))
    cast.delete(asking)
    assert tables_holding("Heron") == tables_holding("axolotl") == []


def test_a_message_erased_while_the_question_runs_leaves_nothing(cast):
    source = cast.say(cast.general, cast.member, "The project codename is Heron.")

    def delete_once_found(phase):
        if phase.name == "Retrieval":
            cast.delete(source)

    respond(actor=actor(cast.member), question="What is the project codename?", listener=delete_once_found)
    assert tables_holding("Heron") == []


def test_a_credential_in_a_question_is_not_stored(cast):
    respond(actor=actor(cast.member), question="Is ghp_abcdefghijklmnopqrstuvwx still valid?")
    assert tables_holding("ghp_abc") == []


def test_a_listener_can_stop_the_run(cast):
    def stop(phase):
        raise Stopped

    with pytest.raises(Stopped):
        respond(actor=actor(cast.member), question=PRICE, listener=stop)
    assert Run.objects.get().outcome == "stopped"
