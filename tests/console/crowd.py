"""Rows for every list of the console, made without any model."""

from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from approvals.models import Approval
from harness.models import Evaluation, Suite
from integrations.credentials.models import ApiKey
from memory.access import Actor
from memory.audit import audit_each
from memory.models import Channel, Document, Fact, Group, Job, Link, Person
from research.models import GlossaryEntry, Run
from slackbot.models import Gap, Presence

MAX_SUITES = 20


def add_to_every_list(cast, count):
    here, now, keys = {"workspace": cast.workspace}, timezone.now(), [uuid4().hex for _ in range(count)]
    people = Person.objects.bulk_create(Person(slack_id=key, handle=key, name=key, **here) for key in keys)
    channels = Channel.objects.bulk_create(Channel(slack_id=key, name=key, is_private=False, **here) for key in keys)
    groups = Group.objects.bulk_create(Group(name=key, **here) for key in keys)
    cast.member.groups.add(*groups)
    cast.member.channels.add(*channels)

    def add(model, columns):
        rows = zip(keys, people, channels, strict=True)
        return model.objects.bulk_create(model(**columns(key, person, channel)) for key, person, channel in rows)

    def facts(text, **more):
        said = here | {"text": text, "said_at": now, "is_linked": True, "author": cast.colleague} | more
        return add(
            Fact, lambda key, person, channel: said | {"anchor": uuid4().hex, "channel": channel, "owner": person}
        )

    price = {"subject": "price", "value_type": "money"}
    earlier = facts("It costs $1.", value="$1", value_key="1", **price)
    later = facts("It costs $2.", value="$2", value_key="2", author=cast.member, **price)
    Link.objects.bulk_create(
        Link(earlier=a, later=b, relation="conflicts", score=1) for a, b in zip(earlier, later, strict=True)
    )
    entry = {"origin": "governed", "title": "Deploys", "kind": "instruction", "priority": "must"}
    facts("Never deploy on Fridays.", accepted_at=now, **entry)
    facts("Deploy before noon.", state="pending_review", **entry)
    audit_each(actor=Actor.system(cast.workspace), event="fact.captured", targets=earlier)
    add(Run, lambda key, person, channel: here | {"asker": person, "channel": channel, "outcome": "unknown"})
    add(Gap, lambda key, person, channel: here | {"author": person, "channel": channel, "text": f"What is {key}?"})
    add(
        Document,
        lambda key, person, channel: {"author": person, "channel": channel, "pages": 1, "at": now, "added_at": now},
    )
    add(Job, lambda key, person, channel: here | {"kind": "memory.decay", "key": key, "status": "parked"})
    add(ApiKey, lambda key, person, channel: {"person": person, "digest": key, "scopes": ["read"]})
    add(GlossaryEntry, lambda key, person, channel: here | {"term": key, "meaning": key, "author": person})
    add(Presence, lambda key, person, channel: {"channel": channel})
    request = here | {"request": "Deploy billing", "expires_at": now + timedelta(days=1)}
    add(Approval, lambda key, person, channel: request | {"asker": person, "channel": channel})
    suites = Suite.objects.bulk_create(Suite(name=key, **here) for key in keys[:MAX_SUITES])
    passed = here | {"purpose": "history", "setup": {}, "case_ids": [], "finished_at": now, "passed": 1}
    Evaluation.objects.bulk_create(Evaluation(suite=suite, **passed) for suite in suites)
