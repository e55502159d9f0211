"""Facts that were stored with the keys of version 0.1.0."""

from datetime import date
from importlib import import_module
from pathlib import Path

from django.apps import apps

from memory.facts.selectors import fact_list
from memory.models import Fact, Link, Message
from tests.cast import actor

(MIGRATION,) = Path(apps.get_app_config("memory").path, "migrations").glob("*_whole_values.py")


def migrate():
    import_module(f"memory.migrations.{MIGRATION.stem}").make_values_whole(apps, None)


def test_a_change_that_was_stored_as_a_restatement_becomes_a_change(cast):
    cast.say(cast.pricing, cast.member, "The Pro plan is $49 per month")
    cast.say(cast.pricing, cast.member, "The Pro plan is $49 per year until 30 June 2099", "2026-04-02 10:00")
    Fact.objects.update(value="$49", value_key="49 USD", holds_until=None)
    Link.objects.update(relation="restates")
    migrate()
    (view,) = fact_list(actor=actor(cast.member))
    assert [step.first.value for step in view.chain.steps] == ["$49 per month", "$49 per year"]
    assert view.fact.holds_until == date(2099, 6, 30)


def test_a_fact_keeps_its_id_when_its_message_is_read_again(cast):
    fact = cast.say(cast.pricing, cast.member, "The Pro plan is $49 per month").facts.get()
    fact.delete()
    fact.pk, fact.value, fact.value_key = "0b0e8a52-3c51-5d0c-9a51-0d6f4f1f7c11", "$49", "49 USD"
    fact.save()
    migrate()
    Message.objects.update(unread=1)
    cast.settle()
    assert [str(each.pk) for each in Fact.objects.all()] == [fact.pk]


def test_stored_dates_are_mended_or_kept(cast):
    def stored(text, value, key):
        known = {"workspace": cast.workspace, "said_at": "2026-02-10 10:00Z", "kind": "deadline", "value_type": "date"}
        return Fact.objects.create(text=text, value=value, value_key=key, due_on=key[:10], **known)

    bold = stored("The talk is on *March 19th.*", "19 February 2026 (19th)", "2026-02-19")
    moved = stored("make that the 20th at 9am", "20 October 2026 (the 20th at 9am)", "2026-10-20 09:00")
    migrate()
    assert [Fact.objects.values_list("value_key", "due_on").get(pk=each.pk) for each in (bold, moved)] == [
        ("2026-03-19", date(2026, 3, 19)),
        ("2026-10-20 at=09:00", date(2026, 10, 20)),
    ]
