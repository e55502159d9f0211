import re

from memory.facts.remember import fact_remember
from memory.models import Fact
from research.models import Run
from research.respond import respond
from research.runs.statistics import retrievals_saved
from tests.cast import actor

PRICE = "How much is the Pro plan?"


def ask(cast, question=PRICE, conversation="chat", person=None):
    reply = respond(actor=actor(person or cast.member), question=question, conversation=conversation)
    return Run.objects.get(pk=reply.run_id).rung, reply.headline


def test_the_thread_and_then_the_conversation_save_a_retrieval(cast):
    message = cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    answers = [ask(cast, conversation=message.ref), ask(cast), ask(cast)]
    assert [rung for rung, _ in answers] == ["context", "retrieval", "history"]
    assert all(headline.startswith("$29") for _, headline in answers)
    assert ask(cast, "When is the launch?")[0] == "retrieval"
    assert retrievals_saved(actor(cast.operator)) == {"asked": 4, "saved": 2}


def test_an_early_rung_never_serves_a_replaced_value(cast):
    thread = cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.").ref

    def assert_current(value):
        for conversation in (thread, "chat"):
            assert re.search(r"\$\d+", ask(cast, conversation=conversation)[1])[0] == value

    assert_current("$29")
    change = cast.post(cast.general, cast.member, "We changed the Pro plan to $49 a month.", "2026-03-24 10:00")
    assert_current("$49")  # before capture
    cast.settle()
    assert_current("$49")
    Fact.objects.filter(message=change).delete()
    assert_current("$49")  # as if capture had missed it
    fact_remember(actor=actor(cast.member), text="We changed the Pro plan to $59 a month.")
    assert_current("$59")


def test_naming_a_private_thread_opens_nothing(cast):
    thread = cast.say(cast.exec, cast.chief, "The Pro plan is $79 a month.").ref
    assert "$79" in ask(cast, conversation=thread, person=cast.chief)[1]
    for question in (PRICE, "How much is it?"):
        assert "$79" not in ask(cast, question, thread)[1]


def test_a_follow_up_takes_its_subject_from_the_conversation(cast):
    cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    cast.say(cast.pricing, cast.member, "We changed the Pro plan to $49 a month.", "2026-03-24 10:00")
    ask(cast)
    assert ask(cast, "What was it originally?")[1].startswith("$29")


def test_asking_who_said_it_gets_the_source_of_the_last_answer(cast):
    cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    cast.say(cast.pricing, cast.colleague, "We changed the Pro plan to $49 a month.", "2026-03-24 10:00")
    ask(cast)
    for question in ("and who decided that?", "When was that decided?"):
        assert "Bo Lund" in ask(cast, question)[1]
    ask(cast, "What was it originally?")
    assert "Mina Park" in ask(cast, "Who said so?")[1]


def test_a_request_to_act_is_never_said_to_be_done(cast):
    reply = respond(actor=actor(cast.member), question="Delete the staging database", deep=True)
    assert reply.route == "high_consequence"
    assert "Nothing has been done" in reply.headline
