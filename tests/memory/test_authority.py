"""Who may change the truth, and who reads a correction."""

import io
from datetime import date

import pytest
from django.core.management import call_command

from memory.documents.services import document_add
from memory.errors import InvalidInput, NotAllowed
from memory.facts.audiences import audience_choices
from memory.facts.lifecycle import commitment_done, fact_forget
from memory.facts.remember import fact_correct, fact_dispute, fact_remember, replacement_dispute
from memory.facts.rulings import conflict_settle, link_undo
from memory.facts.selectors import conflict_list, fact_get
from memory.models import Fact, Link, Person, Relation
from memory.models.scoped import Scope
from research.respond import respond
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser

PRICE, CHANGE = "The Pro plan is $49 a month.", "The Pro plan is now $1 a month."
LATER = "2026-04-01 10:00"


def standing(person, fact):
    """The value that leads comes first."""
    steps = fact_get(actor=actor(person), fact_id=fact.pk).chain.standing[::-1]
    return [(step.first.value.split()[0], step.status) for step in steps]


def visitor_in(cast, channel, kind="is_outsider"):
    channel.members.add(visitor := cast.person("Otto Kask", **{kind: True}))
    return visitor


@pytest.mark.parametrize(
    ("kind", "decision", "claim", "question", "value"),
    [
        ("is_guest", PRICE, CHANGE, "How much is the Pro plan?", "$49"),
        (
            "is_outsider",
            "Our refund window is 30 days.",
            "Our refund window is 60 days.",
            "How long is the refund window?",
            "30 days",
        ),
        (
            "is_outsider",
            "Invoices are paid to account DE44 5001.",
            "Invoices are now paid to account LT99 3250.",
            "Which account are invoices paid to?",
            "DE44",
        ),
    ],
)
def test_a_visitors_claim_goes_to_review_behind_the_members_value(cast, kind, decision, claim, question, value):
    decided = cast.say(cast.general, cast.chief, decision)
    cast.say(cast.partners, visitor_in(cast, cast.partners, kind), claim, LATER)
    reply = respond(actor=actor(cast.colleague), question=question)
    assert (reply.citations[0]["message"], reply.history) == (decided.ref, [])
    assert value in reply.headline
    (conflict,) = conflict_list(actor=actor(cast.reviewer))
    sides = {"earlier_id": conflict.earlier.first.pk, "later_id": conflict.later.first.pk}
    assert conflict_settle(actor=actor(cast.chief), keep="later", **sides).status == "current"


def test_a_visitor_in_a_private_channel_has_no_say_over_a_members_fact(cast):
    otto = visitor_in(cast, cast.exec)
    fact = cast.say(cast.exec, cast.chief, PRICE).facts.get()
    Fact.objects.update(owner=otto, kind=Fact.Kind.COMMITMENT)
    with pytest.raises(NotAllowed):
        fact_correct(actor=actor(otto), fact_id=fact.pk, value="$1", reason="I own it")
    with pytest.raises(NotAllowed):
        fact_forget(actor=actor(otto), fact_id=fact.pk)
    assert commitment_done(actor=actor(otto), fact_id=fact.pk).step.is_done


@pytest.mark.parametrize("who", ["colleague", "guest"])
def test_no_way_round_a_refused_correction_replaces_the_value(cast, who):
    person, here = getattr(cast, who), Scope(channel=cast.partners)
    fact = cast.say(cast.partners, cast.member, PRICE).facts.get()
    fact_remember(actor=actor(person), text="Pro plan: $49 a month.", scope=here)
    claim = fact_remember(actor=actor(person), text=CHANGE, scope=here)
    assert (claim.status, len(conflict_list(actor=actor(cast.reviewer)))) == ("disputed", 1)
    with pytest.raises(NotAllowed):
        link_undo(actor=actor(person), earlier_id=fact.pk, later_id=claim.fact.pk)
    fact_correct(actor=actor(person), fact_id=claim.fact.pk, value="$2 a month", reason="My own slip")
    assert sorted(standing(cast.member, fact)) == [("$2", "disputed"), ("$49", "disputed")]


def test_remembering_replaces_what_its_author_may_correct(cast):
    fact = cast.say(cast.general, cast.member, PRICE).facts.get()
    fact_remember(actor=actor(cast.member), text=CHANGE)
    assert standing(cast.colleague, fact) == [("$1", "current")]
    fact_remember(actor=actor(cast.reviewer), text="The Pro plan is now $3 a month.")
    cast.reviewer.roles = []
    cast.reviewer.save()
    assert standing(cast.colleague, fact) == [("$3", "current")]
    fact_remember(actor=actor(cast.chief), text="The Pro plan is now $4 a month.", scope=Scope(private_to=cast.chief))
    assert standing(cast.chief, fact) == [("$4", "current")]


@pytest.mark.parametrize(
    ("who", "status"), [("colleague", "disputed"), ("member", "superseded"), ("reviewer", "superseded")]
)
def test_an_upload_replaces_only_what_its_author_may_correct(cast, who, status):
    fact = cast.say(cast.general, cast.member, PRICE).facts.get()
    upload = {"name": "prices.txt", "content": CHANGE.encode(), "day": date(2026, 4, 1)}
    document_add(actor=actor(getattr(cast, who)), channel=cast.general, **upload)
    cast.settle()
    assert fact_get(actor=actor(cast.chief), fact_id=fact.pk).status == status


def test_a_change_that_was_stored_before_its_author_was_known_as_a_guest_goes_to_review(cast):
    fact = cast.say(cast.general, cast.member, PRICE).facts.get()
    cast.say(cast.general, cast.colleague, CHANGE, LATER)
    assert Link.objects.get().relation == Relation.SUPERSEDES
    Person.objects.filter(pk=cast.colleague.pk).update(is_guest=True)
    assert standing(cast.member, fact) == [("$49", "disputed"), ("$1", "disputed")]
    assert len(conflict_list(actor=actor(cast.reviewer))) == 1


@pytest.fixture
def twice(cast):
    """A value that was stated in #exec, and then in public."""
    fact = cast.say(cast.exec, cast.chief, PRICE).facts.get()
    return fact, cast.say(cast.general, cast.chief, "Pro plan: $49 a month.", LATER).facts.get()


@pytest.mark.parametrize("write", [fact_correct, fact_dispute])
def test_a_correction_takes_the_narrowest_audience_until_it_is_widened(cast, twice, write):
    private, public = twice
    asked = {"actor": actor(cast.chief), "fact_id": public.pk, "value": "$59 a month", "reason": "The Heron deal"}
    step = fact_get(actor=actor(cast.chief), fact_id=private.pk).step
    assert audience_choices(step) == [
        ("channel:exec", "Members of #exec"),
        ("channel:general", "The whole workspace"),
    ]
    with pytest.raises(InvalidInput, match="channel:exec, channel:general"):
        write(**asked, scope="channel:partners")
    narrow = write(**asked).fact
    assert (narrow.channel, standing(cast.member, public)) == (cast.exec, [("$49", "current")])
    fact_forget(actor=actor(cast.chief), fact_id=narrow.pk)
    write(**asked, scope="workspace")
    assert standing(cast.member, public)[0][0] == "$59"


def test_a_say_in_private_is_none_over_a_public_statement(cast, twice):
    with pytest.raises(NotAllowed):
        fact_correct(actor=actor(cast.insider), fact_id=twice[0].pk, value="$1", reason="Why not", scope="workspace")


def test_audiences_that_do_not_nest_must_be_chosen_between(cast, twice):
    visitor_in(cast, cast.exec)
    with pytest.raises(InvalidInput, match="Choose its scope"):
        fact_correct(actor=actor(cast.chief), fact_id=twice[1].pk, value="$59", reason="Not for outsiders")


def test_a_new_value_for_a_conflict_with_a_private_side_stays_private(cast):
    public = cast.say(cast.general, cast.insider, PRICE).facts.get()
    private = cast.say(cast.exec, cast.chief, "The Pro plan is $55 a month.", "2026-03-02 12:00").facts.get()
    sides = {"earlier_id": public.pk, "later_id": private.pk}
    assert (
        '"scope"><option value="channel:exec">Members of #exec' in browser(cast.insider).get("/console/conflicts/").text
    )
    conflict_settle(actor=actor(cast.insider), keep="new", value="$59 a month", **sides)
    assert (standing(cast.chief, public), standing(cast.member, public)) == ([("$59", "current")], [("$49", "current")])


def test_disputing_a_public_change_does_not_publish_the_private_value(cast):
    private = cast.say(cast.exec, cast.chief, PRICE).facts.get()
    public = cast.say(cast.general, cast.member, CHANGE, LATER).facts.get()
    for _ in range(2):
        replacement_dispute(actor=actor(cast.chief), fact_id=private.pk)
    assert standing(cast.insider, public) == [("$49", "disputed"), ("$1", "disputed")]
    assert standing(cast.member, public) == [("$1", "current")]


@pytest.mark.parametrize(("chosen", "channel"), [({}, "exec"), ({"scope": "channel:general"}, "general")])
@pytest.mark.parametrize("door", ["rest", "fact page", "answer page"])
def test_each_door_shows_the_audience_and_lets_it_be_widened(cast, twice, door, chosen, channel):
    typed, client = {"value": "$59 a month", "reason": "The Heron deal"} | chosen, browser(cast.chief)
    if door == "rest":
        assert Rest(cast.chief).ok(f"POST /facts/{twice[1].pk}/correct", typed)["channel"] == channel
        return
    page = f"/console/memory/fact/{twice[1].pk}/change/"
    if door == "answer page":
        page = f"/console/runs/{respond(actor=actor(cast.chief), question='How much is the Pro plan?').run_id}/correct/"
    assert '<select name="scope"><option value="channel:exec">Members of #exec' in client.get(page).text
    client.post(page, typed | {"action": "correct"})
    assert Fact.objects.get(origin=Fact.Origin.CORRECTED).channel.name == channel


@pytest.mark.parametrize(
    ("kind", "byline"), [("is_guest", "Otto Kask (guest)"), ("is_outsider", "Otto Kask (external)")]
)
def test_every_door_marks_a_visitors_words(cast, kind, byline):
    otto = visitor_in(cast, cast.partners, kind)
    said = cast.say(cast.partners, otto, PRICE).facts.get()
    told = fact_remember(actor=actor(otto), text="The office opens at 8am.", scope=Scope(channel=cast.partners)).fact
    rest, client = Rest(cast.member), browser(cast.member)
    questions = ["How much is the Pro plan?", "When does the office open?"]
    shown = [rest("POST /ask", {"question": each}).text for each in questions]
    shown += [
        rest(f"GET {path}").text for path in ("/search?q=plan", "/facts", f"/facts/{told.pk}", f"/guidance/{said.pk}")
    ]
    shown += [client.get(f"/console/{path}").text for path in ("memory/fact/", f"memory/fact/{said.pk}/change/")]
    shown += [printed("search", "Pro plan"), printed("facts"), printed("ask", questions[0])]
    for text in shown:
        assert text.count("Otto Kask") == text.count(byline) > 0, text


def printed(*command):
    call_command(*command, "--workspace", "acme", stdout=(output := io.StringIO()))
    return " ".join(output.getvalue().split())
