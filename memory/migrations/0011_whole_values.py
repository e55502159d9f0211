"""Keys now hold a value's unit, period, zone and tax, and facts the days on which they hold."""

import re
from itertools import batched
from typing import Any
from zoneinfo import ZoneInfo

from django.db import migrations
from django.db.models import F

from memory.capture.validity import validity_in
from memory.capture.value_spans import whole_value
from memory.text.clock import zone_names
from memory.text.values import Likeness, compare_values, name_key, read_value

# As a relative date was shown: "6 March 2026 (next Friday)", "Friday (6 March 2026)" or "next week (by 15 March 2026)".
RESOLVED = re.compile(r"\d\d? \w+ \d{4} \((.+)\)|(.+) \((?:by )?\d\d? \w+ \d{4}\)")
FIELDS = ["value", "value_type", "value_key", "due_on", "holds_from", "holds_until"]


def read_again(fact: Any) -> None:
    zone = zone_names().get(fact.author.time_zone.lower() if fact.author else "", "UTC")
    today = fact.said_at.astimezone(ZoneInfo(zone)).date()
    if fact.value_type == "person":
        fact.value_key = name_key(fact.value)
    else:
        resolved = RESOLVED.fullmatch(fact.value)
        words = (resolved[1] or resolved[2]) if resolved else fact.value
        whole = words
        if (at := fact.text.find(words)) >= 0:
            whole = re.sub(r"[*`]", "", fact.text[slice(*whole_value(fact.text, (at, at + len(words)), today))])
        value = read_value(whole, today, is_due_date=fact.value_type == "date")
        if resolved and whole == words and value.day:  # it may have been counted from a date under discussion
            fact.value_key = " ".join([fact.value_key.split()[0], *value.key.split()[1:]])
        else:
            fact.value, fact.value_type, fact.value_key = value.shown, value.type, value.key
            if fact.kind in ("commitment", "deadline") and value.type == "date":
                fact.due_on = value.day
    if fact.kind != "commitment" and fact.value_type != "date" and fact.origin != "governed":
        fact.holds_from, fact.holds_until = validity_in(fact.text, today, fact.value)


def make_values_whole(apps: Any, schema_editor: Any) -> None:
    fact_model, link_model = apps.get_model("memory", "Fact"), apps.get_model("memory", "Link")
    facts = fact_model.objects.exclude(value="").exclude(signal="cancellation").select_related("author")
    for page in batched(facts.defer("vector", "terms", "passage").iterator(), 500):
        for fact in page:
            read_again(fact)
        fact_model.objects.bulk_update(page, FIELDS)
    # What was taken for a restatement may be a disagreement. Such links tell the list of conflicts where to look.
    repeats = link_model.objects.filter(relation="restates").exclude(earlier__author=F("later__author"))
    keys = repeats.values_list("pk", "earlier__value_key", "later__value_key")
    differing = [pk for pk, earlier, later in keys if compare_values(earlier, later) is Likeness.DIFFERENT]
    link_model.objects.filter(pk__in=differing).update(relation="conflicts", reason="They give different values.")


class Migration(migrations.Migration):
    dependencies = [("memory", "0010_missing_messages")]

    operations = [migrations.RunPython(make_values_whole, migrations.RunPython.noop)]
