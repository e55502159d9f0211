from uuid import uuid4

from django.test import Client
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit
from memory.auth.signin import sign_in_link
from memory.models import Fact


def link_for(person, next_path=""):
    return sign_in_link(actor=Actor.system(person.workspace), person=person, next_path=next_path)


def browser(person):
    """A client that has followed this person's sign-in link."""
    client = Client()
    assert client.post(link_for(person)).status_code == 302
    return client


def screens(client):
    return {screen.entry.title: screen.url for screen in client.get("/console/").context["screens"]}


def stated(channel, person, text, **more):
    """A stored fact that no model has read, for tests of screens and not of capture."""
    columns = {"workspace": channel.workspace, "anchor": uuid4().hex, "said_at": timezone.now(), "is_linked": True}
    columns["learned_at"] = more.get("said_at", columns["said_at"])
    fact = Fact.objects.create(channel=channel, author=person, text=text, **columns | more)
    audit(actor=Actor.system(channel.workspace), event="fact.captured", target=fact)
    return fact
