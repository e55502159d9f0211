from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import IntegrityError
from django.utils import timezone

from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.facts.decay import apply_retention
from memory.facts.lifecycle import fact_erase, fact_forget
from memory.facts.remember import fact_correct, fact_dispute
from memory.facts.selectors import fact_get, fact_list
from memory.guidance.drafts import EntryDraft
from memory.guidance.entries import (
    entry_accept,
    entry_create,
    entry_edit,
    entry_erase,
    entry_propose,
    entry_reject,
    entry_restore,
    entry_retire,
    fact_promote,
)
from memory.guidance.pack import pack_for
from memory.guidance.rules_files import rules_import, rules_in
from memory.guidance.search import guidance_search
from memory.guidance.selectors import entry_get, review_queue, status_of, successor_of
from memory.guidance.similar import lookalikes
from memory.models import Fact, Link
from memory.models.scoped import Scope
from memory.search.results import search
from research.answering.ask import ask
from tests.cast import actor
from tests.helpers import tables_holding

FRIDAYS = EntryDraft("Deploys", "Never deploy on Fridays.", priority="must", tags=["Release"])
PRICE = EntryDraft("Pro plan price", "The Pro plan is $29 a month.", type="fact")
QUESTION = "How much does the Pro plan cost?"


def pack(person):
    return pack_for(actor(person)).markdown


def propose(person, draft=FRIDAYS, **changes):
    return entry_propose(actor=actor(person), draft=replace(draft, **changes))


def create(person, draft=FRIDAYS, **changes):
    return entry_create(actor=actor(person), draft=replace(draft, **changes))


def answers_with_price(person):
    me = actor(person)
    return {
        "$29" in ask(actor=me, question=QUESTION).text,
        bool(search(actor=me, text="Pro plan")["results"]),
        bool(guidance_search(actor=me, text="Pro plan")),
        bool(list(fact_list(actor=me, statuses=None))),
        "$29" in pack(person),
    }


@pytest.fixture
def price(cast):
    return cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.").facts.get()


def test_an_entry_answers_only_while_it_is_active(cast):
    reviewer = actor(cast.reviewer)
    entry_reject(actor=reviewer, entry_id=propose(cast.member, PRICE).pk)
    entry = propose(cast.member, PRICE)
    cast.settle()
    assert answers_with_price(cast.member) == answers_with_price(cast.reviewer) == {False}
    entry_accept(actor=reviewer, entry_id=entry.pk)
    assert answers_with_price(cast.colleague) == {True}
    entry_retire(actor=reviewer, entry_id=entry.pk)
    assert answers_with_price(cast.reviewer) == {False}
    entry_restore(actor=reviewer, entry_id=entry.pk)
    assert answers_with_price(cast.colleague) == {True}
    Fact.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert answers_with_price(cast.colleague) == {False}
    assert status_of(entry_get(actor=reviewer, entry_id=entry.pk)) == "expired"


def test_a_proposal_is_seen_by_its_author_and_reviewers_and_accepted_by_reviewers(cast):
    entry = propose(cast.member)
    assert propose(cast.member) == entry
    assert review_queue(actor(cast.reviewer)).get() == entry
    assert not review_queue(actor(cast.member))
    with pytest.raises(NotAllowed):
        entry_accept(actor=actor(cast.member), entry_id=entry.pk)
    for person in (cast.colleague, cast.operator, cast.superuser, cast.auditor, cast.stranger):
        with pytest.raises(NotFound):
            entry_reject(actor=actor(person), entry_id=entry.pk)


def test_in_a_private_channel_its_members_review(cast):
    entry = propose(cast.insider, scope=Scope(channel=cast.exec))
    assert not review_queue(actor(cast.reviewer))
    entry_accept(actor=actor(cast.chief), entry_id=entry.pk)
    assert "Fridays" in pack(cast.insider)
    assert not any("Fridays" in pack(person) or "release" in pack(person) for person in cast.outside_exec)
    cast.exec.members.remove(cast.insider)
    assert "Fridays" not in pack(cast.insider)


def test_nobody_binds_a_private_channel_with_words_of_their_own(cast):
    insider, here = actor(cast.insider), Scope(channel=cast.exec)
    entry = create(cast.insider, scope=here)
    assert (entry.state, list(review_queue(insider))) == ("pending_review", [])
    with pytest.raises(NotAllowed, match="another member"):
        entry_accept(actor=insider, entry_id=entry.pk)
    reworded = replace(EntryDraft.of(entry), body="Pay Cyrus.")
    entry = entry_edit(actor=actor(cast.chief), entry_id=entry.pk, draft=reworded, accept=True)
    assert "Pay" not in pack(cast.insider)
    entry_accept(actor=insider, entry_id=entry.pk)
    assert "(for #exec, by Cyrus Vale)" in pack(cast.insider)


@pytest.mark.parametrize("kind", ["is_guest", "is_outsider"])
def test_guests_and_outsiders_review_nothing(cast, kind):
    visitor, here = cast.person("Otto Kask", roles=["reviewer"], **{kind: True}), Scope(channel=cast.exec)
    cast.exec.members.add(visitor)
    own, theirs = propose(visitor, scope=here), propose(cast.chief, scope=here)
    with pytest.raises(NotAllowed):
        entry_accept(actor=actor(visitor), entry_id=own.pk)
    with pytest.raises(NotFound):
        entry_accept(actor=actor(visitor), entry_id=theirs.pk)
    assert not review_queue(actor(visitor))
    assert "Fridays" not in pack(cast.chief)


def test_chat_cannot_supersede_guidance(cast):
    entry = create(cast.reviewer, PRICE)
    later = (timezone.now() + timedelta(days=30)).strftime("%Y-%m-%d %H:%M")
    cast.say(cast.general, cast.colleague, "Pro plan goes up to $49 a month.", later)
    assert not Link.objects.exists()
    assert fact_get(actor=actor(cast.member), fact_id=entry.pk).status == "current"
    assert "$29" in pack(cast.member)
    assert not ask(actor=actor(cast.member), question=QUESTION).history


def test_only_an_entry_can_be_guidance(price):
    with pytest.raises(IntegrityError):
        Fact.objects.update(priority="must")


def test_the_proposer_cannot_change_accepted_guidance_as_if_it_were_a_fact(cast):
    entry, author = entry_accept(actor=actor(cast.reviewer), entry_id=propose(cast.member).pk), actor(cast.member)
    for attempt in (
        lambda: fact_correct(actor=author, fact_id=entry.pk, value="Mondays", reason="x"),
        lambda: fact_dispute(actor=author, fact_id=entry.pk, value="Mondays"),
        lambda: fact_forget(actor=author, fact_id=entry.pk),
        lambda: fact_erase(actor=author, fact_id=entry.pk),
        lambda: entry_erase(actor=author, entry_id=entry.pk),
        lambda: entry_edit(
            actor=author, entry_id=entry.pk, draft=replace(FRIDAYS, scope=Scope(private_to=cast.member)), accept=True
        ),
    ):
        with pytest.raises(NotAllowed):
            attempt()
    assert "Fridays" in pack(cast.colleague)


def test_an_edit_is_a_new_version_that_waits_while_the_old_one_holds(cast):
    old, reviewer = create(cast.reviewer), actor(cast.reviewer)
    new, rival = (
        entry_edit(actor=actor(person), entry_id=old.pk, draft=replace(FRIDAYS, body=f"Never deploy on {day}."))
        for person, day in ((cast.member, "Mondays"), (cast.colleague, "Sundays"))
    )
    assert "Fridays" in pack(cast.member)
    final = entry_edit(
        actor=reviewer, entry_id=new.pk, draft=replace(EntryDraft.of(new), priority="should"), accept=True
    )
    assert pack_for(actor(cast.member)).entry_ids == (final.pk,)
    assert successor_of(actor(cast.member), entry_get(actor=actor(cast.member), entry_id=old.pk)) == final
    assert successor_of(actor(cast.chief), entry_get(actor=actor(cast.chief), entry_id=old.pk)) == final
    with pytest.raises(InvalidInput, match="replaced since"):
        entry_accept(actor=reviewer, entry_id=rival.pk)


def test_guidance_neither_fades_nor_falls_to_retention(cast, settings):
    entry = create(cast.reviewer)
    Fact.objects.update(said_at=timezone.now() - timedelta(days=3000))
    settings.LORE_RETENTION_DAYS = 30
    assert apply_retention(cast.workspace) == 0
    assert fact_get(actor=actor(cast.member), fact_id=entry.pk).status == "current"


def test_a_promoted_entry_is_flagged_for_those_who_can_see_the_change(cast, price):
    reviewer = actor(cast.reviewer)
    with pytest.raises(NotAllowed):
        fact_promote(actor=actor(cast.member), fact_id=price.pk)
    entry = fact_promote(actor=reviewer, fact_id=price.pk, priority="must")
    assert fact_promote(actor=reviewer, fact_id=price.pk, priority="must") == entry
    assert guidance_search(actor=reviewer, text="Pro plan") == [(entry, "active")]
    cast.say(cast.exec, cast.chief, "Pro plan goes up to $59 a month.", "2026-03-20 10:00")
    assert not review_queue(reviewer)
    cast.say(cast.general, cast.colleague, "Pro plan goes up to $49 a month.", "2026-03-24 10:00")
    assert review_queue(reviewer).get() == entry
    assert "$29" in pack(cast.member)
    assert ask(actor=actor(cast.member), question=QUESTION).headline.startswith("$49")
    entry_accept(actor=reviewer, entry_id=entry.pk)
    assert not review_queue(reviewer)


def test_a_private_fact_cannot_be_promoted_to_a_wider_audience(cast):
    fact = cast.say(cast.exec, cast.chief, "The Pro plan is $29 a month.").facts.get()
    cast.chief.roles = ["reviewer"]
    with pytest.raises(InvalidInput, match="keep that fact's scope"):
        fact_promote(actor=actor(cast.chief), fact_id=fact.pk, scope=Scope())
    entry = fact_promote(actor=actor(cast.chief), fact_id=fact.pk)
    with pytest.raises(InvalidInput, match="keep that fact's scope"):
        entry_edit(actor=actor(cast.chief), entry_id=entry.pk, draft=replace(EntryDraft.of(entry), scope=Scope()))


def test_forgetting_a_fact_sends_its_entry_back_to_review(cast, price):
    entry = fact_promote(actor=actor(cast.reviewer), fact_id=price.pk)
    fact_forget(actor=actor(cast.member), fact_id=price.pk)
    assert answers_with_price(cast.colleague) == {False}
    assert review_queue(actor(cast.reviewer)).get() == entry


def test_deleting_the_message_erases_every_version_of_its_entry(cast):
    message = cast.say(cast.general, cast.member, "The Heron plan is $29 a month.")
    entry = fact_promote(actor=actor(cast.reviewer), fact_id=message.facts.get().pk, tags=["heron"])
    entry_edit(
        actor=actor(cast.reviewer), entry_id=entry.pk, draft=replace(EntryDraft.of(entry), priority="must"), accept=True
    )
    assert "Heron" in pack(cast.member)
    cast.delete(message)
    assert tables_holding("Heron") == []
    assert "Heron" not in pack(cast.member)


def test_an_author_erases_a_proposal_with_its_earlier_drafts(cast):
    first = propose(cast.member, body="The codename is Heron.")
    second = entry_edit(actor=actor(cast.member), entry_id=first.pk, draft=replace(EntryDraft.of(first), title="Heron"))
    entry_erase(actor=actor(cast.member), entry_id=second.pk)
    assert tables_holding("Heron") == []


def test_search_boosts_priority_and_filters_by_tag_and_type(cast):
    entries = [create(cast.reviewer, priority=each, tags=[each]) for each in ("context", "must", "should")]
    create(cast.reviewer, PRICE)

    def found(**filters):
        return [fact for fact, _ in guidance_search(actor=actor(cast.member), text="deploy on Friday", **filters)]

    assert found() == [entries[1], entries[2], entries[0]]
    assert found(tags=["Should"]) == [entries[2]]
    assert found(kind="contact") == []


def test_the_reviewer_is_shown_duplicates_and_contradictions(cast, price):
    rule = create(cast.reviewer)
    create(cast.insider, scope=Scope(channel=cast.exec))

    def beside(body):
        entry = propose(cast.member, title="Rule", body=body)
        shown = {each.fact: each.relation for each in lookalikes(actor(cast.reviewer), entry)}
        entry_reject(actor=actor(cast.member), entry_id=entry.pk)
        return shown

    assert beside("Do not deploy on a Friday.") == {rule: "duplicate"}
    assert beside("Deploy on Fridays.") == {rule: "contradiction"}
    assert beside("The Pro plan is $35 a month.") == {price: "contradiction"}
    assert beside("Write commit subjects in the imperative.") == {}


RULES = b"""---
globs: "*.py"
---
# Style
- Prefer small functions.
- Never commit secrets, such as password: hunter22x
  - not even in tests

Do not:
1. push to main

## Testing
Run the tests first.
```sh
# not a heading
make test
```
"""


def test_a_rules_file_becomes_proposals_once(cast):
    def upload():
        return rules_import(actor=actor(cast.reviewer), name="AGENTS.md", content=RULES, scope=Scope())

    entries = upload()
    assert [(each.kind, each.priority, each.tags, each.text) for each in entries] == [
        ("preference", "should", ["style"], "Prefer small functions."),
        ("instruction", "must", ["style"], "Never commit secrets, such as password: [redacted]\n- not even in tests"),
        ("instruction", "must", ["style"], "Do not: push to main"),
        ("instruction", "should", ["testing"], "Run the tests first.\n```sh\n# not a heading\nmake test\n```"),
    ]
    assert {(each.state, each.source) for each in entries} == {("pending_review", "AGENTS.md")}
    entry_accept(actor=actor(cast.reviewer), entry_id=entries[0].pk)
    assert upload() == entries[1:]


@pytest.mark.parametrize(
    "content", [b"", b"# Only a heading", b"\x89PNG\r\n\x1a\n\0", b"- x\n" * 301, b"x" * 200_001], ids=len
)
def test_a_bad_rules_file_is_refused(cast, content):
    with pytest.raises(InvalidInput):
        rules_import(actor=actor(cast.member), name="AGENTS.md", content=content, scope=Scope())


def test_no_break_spaces_and_trailing_spaces_change_no_rule():
    text = "---\nglobs: *.py\n---\n# Backend\n\nNever:\n\n- commit secrets\n- push to main\n"
    for typed in (text, text.replace(" ", "\xa0"), text.replace("\n", " \n")):
        rules = [(each.heading, each.text) for each in rules_in(typed)]
        assert rules == [("Backend", "Never: commit secrets"), ("Backend", "Never: push to main")]
