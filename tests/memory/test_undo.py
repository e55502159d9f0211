"""Whatever door made a ruling, a forgetting or an acceptance, it can be taken back."""

import pytest

from memory.errors import NotAllowed, NotFound
from memory.facts.dismissal import fact_dismiss
from memory.facts.lifecycle import commitment_done, fact_forget, fact_restore
from memory.facts.remember import fact_correct, fact_dispute
from memory.facts.rulings import conflict_settle, link_undo
from memory.facts.selectors import conflict_list, fact_get, fact_list
from memory.guidance import entries
from memory.guidance.drafts import EntryDraft
from memory.guidance.selectors import entries_in_force
from memory.models import Fact, Message
from memory.undo import action_undo, actions_on
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import stated


@pytest.fixture
def price(cast):
    return cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.").facts.get()


def standing(person):
    return sorted((view.fact.value, view.status) for view in fact_list(actor=actor(person)))


def undo_latest(person, fact):
    return action_undo(actor=actor(person), action_id=actions_on(actor=actor(person), fact_id=fact.pk)[0].id)[1]


@pytest.mark.parametrize("keep", ["earlier", "later", "both", "new", "apart"])
def test_any_ruling_on_a_conflict_is_undone_over_rest(cast, price, keep):
    rival = fact_dispute(actor=actor(cast.colleague), fact_id=price.pk, value="$39 a month").fact
    before, pair = standing(cast.member), {"actor": actor(cast.reviewer), "earlier_id": price.pk, "later_id": rival.pk}
    link_undo(**pair) if keep == "apart" else conflict_settle(**pair, keep=keep, value="$35 a month")
    assert not conflict_list(actor=actor(cast.member))
    rest = Rest(cast.reviewer)
    latest = rest.ok(f"GET /facts/{price.pk}/actions")[0]
    assert latest["by"] == "Remy Stone"
    assert Rest(cast.chief)("POST /undo", {"action_id": latest["id"]}).status_code == 403
    rest.ok("POST /undo", {"action_id": latest["id"]})
    cast.settle()
    assert (standing(cast.member), len(conflict_list(actor=actor(cast.member)))) == (before, 1)
    assert rest("POST /undo", {"action_id": latest["id"]}).status_code == 404


def test_a_value_that_lost_can_be_disputed_again(cast, price):
    bo = actor(cast.colleague)
    rival = fact_dispute(actor=bo, fact_id=price.pk, value="$39 a month").fact
    conflict_settle(actor=actor(cast.reviewer), earlier_id=price.pk, later_id=rival.pk, keep="earlier")
    again = fact_dispute(actor=bo, fact_id=price.pk, value="$39 a month")
    assert (again.status, len(conflict_list(actor=bo))) == ("disputed", 1)
    assert fact_dispute(actor=bo, fact_id=price.pk, value="$39 a month").fact == again.fact


def test_a_correction_is_taken_back_by_whoever_made_it(cast, price):
    fact_correct(actor=actor(cast.member), fact_id=price.pk, value="$92 a month", reason="A slip")
    assert actions_on(actor=actor(cast.colleague), fact_id=price.pk) == []
    assert undo_latest(cast.member, price) == "“$92 a month” is taken back."
    assert standing(cast.colleague) == [("$29 a month", "current")]


@pytest.mark.parametrize("remove", [fact_forget, fact_dismiss])
def test_all_that_one_action_took_comes_back(cast, price, remove):
    cast.say(cast.general, cast.colleague, "The Pro plan is $29 a month.", at="2026-03-05 10:00")
    remy = actor(cast.reviewer)
    entry = entries.fact_promote(actor=remy, fact_id=price.pk, priority="must")
    assert len(remove(actor=remy, fact_id=price.pk)) == 2
    assert not entries_in_force(remy)
    undo_latest(cast.reviewer, price)
    assert len(fact_get(actor=remy, fact_id=price.pk).step.facts) == Message.objects.visible_to(remy).count() == 2
    assert list(entries_in_force(remy)) == [entry]


def test_a_member_undoes_their_own_forgetting_and_not_a_reviewers(cast, price):
    fact_forget(actor=actor(cast.member), fact_id=price.pk)
    undo_latest(cast.member, price)
    fact_forget(actor=actor(cast.reviewer), fact_id=price.pk)
    with pytest.raises(NotFound):
        fact_restore(actor=actor(cast.member), fact_id=price.pk)


def test_a_ruling_with_a_private_side_is_hidden_from_others(cast, price):
    secret = cast.say(cast.exec, cast.insider, "The Pro plan is now $79 a month.", at="2026-03-24 10:00").facts.get()
    link_undo(actor=actor(cast.insider), earlier_id=price.pk, later_id=secret.pk)
    (action,) = actions_on(actor=actor(cast.insider), fact_id=price.pk)
    assert actions_on(actor=actor(cast.reviewer), fact_id=price.pk) == []
    with pytest.raises(NotFound):
        action_undo(actor=actor(cast.reviewer), action_id=action.id)


def test_a_commitment_is_reopened(cast):
    promise = stated(cast.general, cast.member, "I will send the deck.", kind=Fact.Kind.COMMITMENT)
    commitment_done(actor=actor(cast.member), fact_id=promise.pk)
    undo_latest(cast.member, promise)
    assert not fact_get(actor=actor(cast.member), fact_id=promise.pk).step.is_done


def test_undoing_an_acceptance_brings_back_the_version_before(cast):
    remy = actor(cast.reviewer)
    first = entries.entry_create(actor=remy, draft=EntryDraft("Deploys", "Never on Fridays."))
    second = entries.entry_edit(actor=actor(cast.member), entry_id=first.pk, draft=EntryDraft("Deploys", "Any day."))
    entries.entry_accept(actor=remy, entry_id=second.pk)
    with pytest.raises(NotAllowed):
        entries.entry_reopen(actor=actor(cast.member), entry_id=second.pk)
    undo_latest(cast.reviewer, second)
    assert list(entries_in_force(remy)) == [first]
    entries.entry_reject(actor=remy, entry_id=second.pk)
    undo_latest(cast.reviewer, second)
    entries.entry_retire(actor=remy, entry_id=first.pk)
    entries.entry_accept(actor=remy, entry_id=second.pk)
    undo_latest(cast.reviewer, second)
    assert not entries_in_force(remy)  # the version before had been retired, and stays so
